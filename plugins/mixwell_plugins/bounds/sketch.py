"""The distance from every start of a large listed chain, by random vectors."""

from __future__ import annotations

from fractions import Fraction

import attrs

import mixwell
from mixwell import Evidence, InputError, OverBudget, Problem, Result, rates
from mixwell.limits import STATES
from mixwell_plugins.bounds.geometric import described


def _needs(problem: Problem) -> dict[str, float]:
    """The budget for each step of τ and, if the states are still to be listed, for that."""
    if problem.enumerated is not None:
        return {"budget_a_step": 2 * problem.enumerated.product().seconds(1)}
    seal, space = mixwell.seal_of(problem.chain), problem.chain.space
    if not (seal and seal.picks_a_vertex and isinstance(space, mixwell.Assignments)):
        return {}
    sites, values = space.graph.n, len(space.values)
    if sites > 64 or (moves := values**sites * sites * values) > STATES * 5:
        return {}
    listing = moves * 5 * rates.COMPILED_STEP
    return {"budget_a_step": 3 * rates.SPARSE * moves, "estimated_seconds": listing}


@mixwell.component
class Sketched:
    """An upper bound near τ for any listed chain, from random vectors that test every start at once.

    If g has independent Cauchy entries, then (Pᵗg)(x) − π·g is Cauchy, and its scale is twice the
    distance from the start x. The starts that look slowest are followed exactly, which
    gives a `numerical` lower bound. The chain need not be reversible.

    >>> walk = mixwell.create("walk", graph="grid:20x20", lazy="1/2")
    >>> report = mixwell.analyze(walk, bounds="sketch")
    >>> report.mixing_time.lower <= report.answer.steps < 1.5 * report.mixing_time.lower
    True
    """

    confidence: Fraction = Fraction(99, 100)
    """The probability that the upper bound holds."""
    vectors: int | None = None
    """How many random vectors to test with. By default 32, or more if that is cheap."""
    rows: int = attrs.field(default=16, validator=mixwell.within(0, 16))
    """How many of the slowest starts to follow exactly, before the test and again after it."""

    order = -1
    continuous = True

    def __attrs_post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError("--confidence must lie strictly between 0 and 1")
        if self.vectors is not None and not (0 < self.vectors <= 4096 and self.vectors % 32 == 0):
            raise InputError("--vectors must be a multiple of 32, up to 4,096")

    def evaluate(self, problem: Problem) -> Result:
        problem.skip_if_settled("name it with --bound")
        try:
            return self._sketched(problem)
        except OverBudget as reason:
            raise OverBudget(str(reason), {**reason.details, **_needs(problem)}) from None

    def _sketched(self, problem: Problem) -> Result:
        finite = problem.mixing
        from mixwell.finite import for_sketching, sketch

        ticks = None
        if problem.timed:
            finite = for_sketching(finite, problem.eps)
            ticks = finite.ticks
        found = sketch(
            finite,
            problem.eps,
            float(1 - self.confidence),
            problem.seed,
            vectors=self.vectors,
            rows=self.rows,
            at_least=0 if ticks else problem.known.lower or 0,
        )
        followed = Result(
            evidence=Evidence.NUMERICAL,
            lower=found.lower,
            how="the distance from the starts that look slowest",
            details={"slowest_start": described(finite, found.worst)},
            transfer=ticks,
        )
        if found.upper is None:
            how = f"{followed.how}; no upper bound: {found.shortfall}"
            details = {**followed.details, "upper_confidence": float(self.confidence)}
            return attrs.evolve(followed, how=how, details=details)
        return Result(
            evidence=Evidence.STATISTICAL,
            confidence=float(self.confidence),
            upper=found.upper,
            how=f"every start passed a test with {found.vectors} random vectors",
            details={"vectors": found.vectors, "nearly_sharp": True},
            also={"slowest": followed} if found.lower else {},
            transfer=ticks,
        )
