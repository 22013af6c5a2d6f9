"""The checker's entry: a distance contracts, and so the chain mixes (Bubley and Dyer 1997)."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from mixwell.checker.claims import (
    Adviser,
    ByDegrees,
    ByMoves,
    ByPairs,
    ByRegions,
    ByWeights,
    ByWindows,
    need,
)
from mixwell.checker.degrees import check_degrees
from mixwell.checker.influences import check_weights
from mixwell.checker.pairs import check_pairs
from mixwell.checker.regions import check_regions
from mixwell.checker.traced import check_moves
from mixwell.checker.windows import check_windows
from mixwell.numbers import Number, flint, show
from mixwell.sealed.seal import Sealed

Rows: TypeAlias = Sequence[dict[int, Number]]
"""A listed chain's seal: for each state, the law of the next one's number."""
Reasoning: TypeAlias = ByWeights | ByRegions | ByMoves | ByDegrees | ByWindows | ByPairs
Facts: TypeAlias = dict[str, Any]
"""What the checker established. `spread` is the diameter over the least distance."""
_EXACT_BITS = 10**6


def check_rate(seal: Sealed | Rows, proof: Reasoning, rate: Fraction, adviser: Adviser) -> Facts:
    """Raise `Rejected` unless the proof's distance shrinks by `rate` in each step, or block of steps.

    In a theorem for all graphs the rate 1 − k stands for 1 − k/n.
    """
    need(0 <= rate < 1, "β must be at least 0 and less than 1")
    if isinstance(proof, ByPairs):
        assert not isinstance(seal, Sealed)
        return check_pairs(seal, proof, rate, adviser)
    assert isinstance(seal, Sealed)
    need(isinstance(proof, ByMoves) == bool(seal.moves), "the proof is about another kind of step")
    local = seal.is_by_target if seal.cases is None and not seal.moves else seal.rule is None
    need(local and seal.scan == "random", "the chain does not make one random local move at a time")
    need(0 < seal.moving <= 1, "the chance that a step moves must be above 0, and at most 1")
    for_all = seal.max_degree is not None
    need(isinstance(proof, ByDegrees) == for_all, "the proof is about other graphs")
    # Both copies hold together, so this much must be gained by a step that moves.
    gain = (1 - rate) / seal.moving
    if isinstance(proof, ByDegrees):
        return check_degrees(seal, proof, gain, adviser)
    if isinstance(proof, ByMoves):
        return check_moves(seal, proof, gain, adviser)
    if isinstance(proof, ByRegions):
        return check_regions(seal, proof, gain, adviser)
    need(seal.regions is None, "the chain does not update one vertex at a time")
    if isinstance(proof, ByWindows):
        return check_windows(seal, proof, gain, adviser)
    return check_weights(seal, proof, gain, adviser)


def check_steps(rate: Fraction, spread: Fraction, block: int, eps: Fraction, steps: int) -> None:
    """Raise `Rejected` unless a contraction that has passed brings the chain within `eps`."""
    need(
        steps >= 0 and _shrinks(rate, steps // block, eps / spread),
        f"{steps:,} steps are too few: at β = {show(rate)}, a distance of {show(spread)} does not "
        f"shrink to {show(eps)} in that time",
    )


def _shrinks(rate: Fraction, rounds: int, goal: Fraction) -> bool:
    """Whether rate ** rounds ≤ goal."""
    if rate == 0 or rounds * rate.denominator.bit_length() <= _EXACT_BITS:
        return rate**rounds <= goal if rate else rounds > 0 or goal >= 1
    arb = flint().arb
    shrinking = (arb(rate.numerator - rate.denominator) / rate.denominator).log1p()
    return bool(rounds * shrinking <= (arb(goal.numerator) / goal.denominator).log())
