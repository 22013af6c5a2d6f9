"""Checks a certificate's claim against a chain. It shares no code with the search for proofs.

It takes from the certificate only choices that cannot be wrong, only useless: states, lengths,
plans and weights. Rows, influences, distances, the rate and the bound are computed afresh.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import cast

from mixwell.numbers import flint, show
from mixwell.proofs.checker.fields import Certificate, Facts, Rejected, fraction, need, whole
from mixwell.proofs.checker.pairs import PairsProof, check_pairs
from mixwell.proofs.checker.weights import check_weights
from mixwell.protocols import Chain

__all__ = ["Facts", "Rejected", "check"]

LONGEST_BLOCK = 1_000
_EXACT_BITS = 10**6


def check(
    certificate: Certificate, chain: Chain, others: Mapping[str, Callable[..., Facts]]
) -> Facts:
    """Raise `Rejected` unless the chain is within ε of its stationary law after the claimed steps.

    `others` has the checks of further kinds of proof, by name.
    """
    eps, claimed = fraction(certificate["eps"], "ε"), fraction(certificate["contraction"], "β")
    steps = whole(certificate["steps"], "the number of steps", 0)
    block = whole(certificate["block"], "the block", 1, LONGEST_BLOCK)
    need(0 < eps < 1, "ε must lie strictly between 0 and 1")
    need(0 <= claimed < 1, "β must be at least 0 and less than 1")
    proof = certificate["proof"]
    if check_one_step := {"weights": check_weights, **others}.get(str(proof["kind"])):
        need(block == 1, "a local proof takes one step at a time")
        facts = check_one_step(proof, chain, claimed)
    else:
        need(proof["kind"] == "pairs", "the kind of proof is unknown")
        facts = check_pairs(cast(PairsProof, proof), chain, claimed, block)
    need(
        _shrinks(claimed, steps // block, eps / facts["spread"]),
        f"{steps:,} steps are too few: at β = {show(claimed)}, a distance of "
        f"{show(facts['spread'])} does not shrink to {show(eps)} in that time",
    )
    return facts


def _shrinks(rate: Fraction, rounds: int, goal: Fraction) -> bool:
    """Whether rate ** rounds ≤ goal."""
    if rate == 0 or rounds * rate.denominator.bit_length() <= _EXACT_BITS:
        return rate**rounds <= goal if rate else rounds > 0 or goal >= 1
    arb = flint().arb
    shrinking = (arb(rate.numerator - rate.denominator) / rate.denominator).log1p()
    return bool(rounds * shrinking <= (arb(goal.numerator) / goal.denominator).log())
