"""Geometric decay, rounded to the safe side."""

from __future__ import annotations

import math
from fractions import Fraction

from mixwell.numbers.balls import Ball, Number, log, lower, to_arb, upper


def round_up(rate: Fraction) -> Fraction:
    """A short decimal, no smaller than the `rate`, that keeps nine digits of its distance from 1."""
    if rate == 1:
        return rate
    unit = 10 ** max(9, 9 - math.floor(log(abs(1 - rate)) / math.log(10)))
    return Fraction(math.ceil(rate * unit), unit)


def steps_to_shrink(rate: Number, start: Number, goal: Fraction) -> int:
    """The least t ≥ 0 with start × rate^t ≤ goal, for a rate below 1. Never too small.

    >>> steps_to_shrink(Fraction(1, 2), 4, Fraction(1, 4))
    4
    """
    rate = upper(rate)
    if rate and isinstance(start, Ball) and start.arb > 2**1000:
        return math.ceil(upper(_log_ratio(rate, start, goal)))
    start = upper(start)
    if start <= goal:
        return 0
    if rate == 0:
        return 1
    steps = math.ceil(upper(_log_ratio(rate, start, goal)))
    # Balls cannot see a tie, and a tie needs rate^t to be as short a fraction as goal / start.
    if steps <= (goal / start).denominator.bit_length() and start * rate ** (steps - 1) <= goal:
        return steps - 1
    return steps


def steps_still_above(rate: Number, start: Number, goal: Fraction) -> int:
    """The least t ≥ 0 with start × rate^t ≤ goal, for a rate below 1. Never too large."""
    rate, start = lower(rate), lower(start)
    if start <= goal:
        return 0
    return max(1, math.ceil(lower(_log_ratio(rate, start, goal)))) if rate > 0 else 1


def _log_ratio(rate: Fraction, start: Number, goal: Fraction) -> Ball:
    log_rate = to_arb(rate - 1).log1p() if 2 * rate > 1 else to_arb(rate).log()
    return Ball(to_arb(goal / start).log() / log_rate)
