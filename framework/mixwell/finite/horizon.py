"""Where a listed chain is after so many steps, and whether it has hit a set by then."""

from __future__ import annotations

import numpy as np

from mixwell import limits, rates
from mixwell.errors import InputError
from mixwell.finite.chances import Chances
from mixwell.graph import Array


def law_after(chances: Chances, start: Array, steps: int) -> Array:
    if _squaring_is_quicker(chances, steps):
        return np.asarray(start @ stochastic_power(chances.dense(np.arange(chances.size)), steps))
    laws = start[None]
    with chances.budget.task("following the chain") as progress:
        for done in range(steps):
            laws = chances.push(laws)
            progress(done / steps)
    return np.asarray(laws[0])


def hit_within(chances: Chances, targets: Array, steps: int) -> Array:
    """From each state, with time 0 counted."""
    hit = chances.full(chances.size)
    hit[targets] += 1
    if _squaring_is_quicker(chances, steps):
        moves = chances.dense(np.arange(chances.size))
        moves[targets] = 0
        moves[targets, targets] = 1
        return np.asarray(stochastic_power(moves, steps) @ hit)
    certain = hit[targets]
    with chances.budget.task("following the chain") as progress:
        for done in range(steps):
            hit = chances.by_state(chances.data * hit[chances.heads])
            hit[targets] = certain
            progress(done / steps)
    return hit


def _squaring_is_quicker(chances: Chances, steps: int) -> bool:
    """Declines if neither way fits the budget."""
    if not (isinstance(steps, int | np.integer) and 0 <= steps <= limits.STEPS):
        raise InputError(f"--time must be a whole number from 0 to {limits.STEPS:,}, not {steps}")
    move = 4 * rates.FRACTION if chances.exact else 2 * rates.GATHER
    stepping = steps * (rates.ARRAY_ROUND + move * len(chances.heads))
    squaring = 2 * int(steps).bit_length() * (rates.ARRAY_ROUND + rates.DENSE * chances.size**3)
    square = not chances.exact and squaring < stepping
    memory = 24 * chances.size**2 if square else 0
    chances.budget.require(squaring if square else stepping, "following the chain", memory=memory)
    return square


def stochastic_power(moves: Array, steps: int) -> Array:
    """Each row is rescaled as it goes, or the error in its sum would double with every squaring."""
    power = np.eye(len(moves))
    for bit in bin(steps)[2:]:
        power = power @ power @ moves if bit == "1" else power @ power
        power /= power.sum(axis=1, keepdims=True)
    return power
