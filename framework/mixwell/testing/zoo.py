"""Awkward chains, on which a bound must be right or decline."""

from __future__ import annotations

from fractions import Fraction
from functools import cache, partial

from mixwell.budget import Budget
from mixwell.capabilities import Advice, Planning
from mixwell.compose.functions import chain_from_step
from mixwell.errors import Declined
from mixwell.finite import Mixing, enumerate_chain, mixing_time
from mixwell.problem import Problem
from mixwell.protocols import Bound, Chain, Draw
from mixwell.registry import installed
from mixwell.results import WORST, Evidence, Result
from mixwell.runner import create
from mixwell.testing.subject import Untested, Violation

EPSILONS = Fraction(1, 4), Fraction(1, 50), Fraction(3, 4)
# A bound that simulates spends whatever it is given.
_SECONDS, _SIMULATING_SECONDS = 5.0, 0.3
_MATRICES: dict[str, list[list[int]]] = {
    "one-state": [[1]],
    "mixed-at-once": [[1, 1], [1, 1]],
    "tie": [[3, 1], [1, 3]],
    "slow": [[99, 1], [1, 99]],
    "nearly-periodic": [[1, 99], [99, 1]],
    "periodic": [[0, 1], [1, 0]],
    "frozen": [[1, 0], [0, 1]],
    "lopsided": [[999, 1], [1, 1]],
    "absorbing": [[0, 1, 0], [1, 0, 1], [0, 0, 1]],
    "slow-transient": [[1, 1, 0], [1, 1, 0], [1, 0, 199]],
    "rotating": [[1, 9, 0], [0, 1, 9], [9, 0, 1]],
    "two-closed-classes": [[1, 0, 0, 0], [1, 1, 2, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
    "bottleneck": [[1, 1, 0, 0], [50, 49, 1, 0], [0, 3, 47, 50], [0, 0, 1, 1]],
    "zero-eigenvalues": [[int(y // 2 == x % 8) for y in range(16)] for x in range(16)],
    "drifting": [
        [9 * (y == x + 1) + (y == x - 1) + 10 * (y == x) for y in range(16)] for x in range(16)
    ],
}


def _by_row(rows: list[list[int]], x: int, draw: Draw) -> int:
    return draw.weighted(rows[x])


@cache
def zoo() -> dict[str, Chain]:
    """Awkward chains by name: small matrices, and then the `awkward_cases` of the installed chains."""
    chains = {
        name: chain_from_step(partial(_by_row, rows), states=range(len(rows)))
        for name, rows in _MATRICES.items()
    }
    for entry in installed().all("chain"):
        # A subclass may have other options than the cases that it inherits.
        if "awkward_cases" in vars(entry.component):
            for name, options in Advice.of(entry.component).awkward_cases().items():
                key = f"{entry.name}-{name}" if name in chains else name
                chains[key] = create(entry.name, **options)  # type: ignore[arg-type]
    return chains


def holds_on(bound: Bound, chain: Chain) -> None:
    """Hold the bound against the exact time. A statistical one may miss for a seed, not three."""
    listed = cache(partial(enumerate_chain, chain, Budget(10 * _SECONDS)))
    simulates, answered = Planning.of(bound).simulates, False
    seconds = _SIMULATING_SECONDS if simulates else _SECONDS
    # Runs that never mix spend their whole budget, and a false claim is likeliest at the widest ε.
    hopeless = simulates and not listed().structure.mixes
    for eps in [max(EPSILONS)] if hopeless else EPSILONS:
        for seed in range(3):
            try:
                result = bound.evaluate(Problem(chain, eps, budget=Budget(seconds), seed=seed))
            except Declined:
                break
            if not isinstance(result, Result):
                raise Violation(f"evaluate returned {result!r}, not a Result")
            answered = True
            if result.evidence is Evidence.ESTIMATE:
                if simulates:
                    return  # Nothing could be held against further runs.
                break
            finite = listed()
            truth = mixing_time(finite, eps) if finite.structure.mixes else None
            if not (fault := _fault(result, truth)):
                break
            if result.evidence is not Evidence.STATISTICAL or seed == 2:
                raise Violation(f"at ε = {eps} it says that {fault}", eps=eps, states=len(finite))
    if not answered:
        raise Untested("the bound declines")


def _fault(result: Result, truth: Mixing | None) -> str | None:
    if result.upper is not None and result.start == WORST:
        if truth is None:
            return f"τ ≤ {result.upper:,}, but the chain never mixes"
        if result.upper < truth.lower:
            return f"τ ≤ {result.upper:,}, but τ = {truth.lower:,}"
    if truth and truth.upper is not None and (result.lower or 0) > truth.upper:
        return f"τ ≥ {result.lower:,}, but τ = {truth.upper:,}"
    return None
