"""Dobrushin's condition, for sweeps in a fixed order."""

from __future__ import annotations

from fractions import Fraction
from itertools import count
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import (
    Array,
    Budget,
    Declined,
    Evidence,
    NotApplicable,
    OverBudget,
    Problem,
    Result,
    rates,
    show,
)
from mixwell.numbers import ROUNDOFF, round_up, steps_to_shrink, to_ball, upper

if TYPE_CHECKING:
    from mixwell.finite import Sparse
    from mixwell.proofs import Influences

_BYTES_PER_ENTRY = 100
# Each chance is kept above this share of their sum, so that all ratios exist and none underflows.
_FLOOR = 2.0**-200
_SMALLEST_TOTAL = 2.0**-600
# After this long, a further gain of under this share is not waited for.
_THOROUGH_SECONDS, _LEAST_GAIN = 0.01, 0.01


@mixwell.component
class ScanInfluence:
    """For systematic and checkerboard scans of single sites, at any size.

    Let R[u, v] bound how far v's value can move u's update, and p_u the chance that two coupled runs
    differ at u. An update sets p_u to Σ_v R[u, v] p_v, and d(t) ≤ Σp after t sweeps. That falls to 0
    if R has a spectral radius below 1 (after Dyer, Goldberg and Jerrum 2008).

    >>> ring = mixwell.LocalChain(mixwell.create("ising", graph="cycle:6", beta=0.4), scan="systematic")
    >>> mixwell.analyze(ring, bounds="scan-influence").mixing_time.upper
    5
    """

    def evaluate(self, problem: Problem) -> Result:
        from mixwell.proofs import Patches, influences_of

        seal, budget = mixwell.seal_of(problem.base), problem.budget
        if not (seal and seal.is_by_vertex and seal.visits is not None):
            raise NotApplicable("it is for sweeps of one vertex at a time")
        patches, graph = Patches(mixwell.unscheduled(problem.base), budget), seal.graph
        entries = graph.n + 2 * graph.m
        budget.require(
            entries * 2 * rates.SORT, "laying out a sweep", memory=entries * _BYTES_PER_ENTRY
        )
        influences = influences_of(patches)
        matrix = _matrix(influences)
        _refuse_if_too_strong(influences, matrix, budget.share(1 / 5))
        order = seal.visits
        decay = _follow(_Sweep(matrix[order][:, order]), problem)
        steps = decay.steps(problem)
        how = f"the chances of a disagreement add up to ε or less after {steps:,} sweeps"
        if decay.rate < 1:
            how += f", and fall by {show(problem.slowed(decay.rate), up=True)} in each"
        return Result(
            evidence=Evidence.CONDITIONAL if influences.condition else Evidence.PROVED,
            condition=influences.condition,
            upper=steps,
            how=how,
            details={
                "sweeps_followed": len(decay.totals),
                "rate": problem.slowed(decay.rate) if decay.rate < 1 else None,
            },
        )


def _matrix(influences: Influences) -> Sparse:
    from scipy.sparse import csr_array, diags_array

    table = np.array(influences.table, float)
    return csr_array(influences.across(table) + diags_array(table[influences.own]))


def _refuse_if_too_strong(influences: Influences, matrix: Sparse, budget: Budget) -> None:
    """The spectral radius is at most the largest row sum, and at least that of √(R ∘ Rᵀ)."""
    from mixwell.proofs import estimated_ends

    if matrix.sum(axis=1).max() < 1:
        return
    symmetric = matrix.multiply(matrix.T).sqrt().tocsr()
    radius = float(symmetric.sum()) / matrix.shape[0]
    if radius < 1:
        radius = estimated_ends(symmetric, budget)[1]
    if radius >= 1 - 1e-12:
        raise influences.refusal(radius, budget, {"spectral_radius": radius})


class _Sweep:
    """With the vertices in the order of their visits, a sweep takes p to the q with q = Lq + Up,
    where L is the part of R below the diagonal and U is the rest. No chance need be put above 1."""

    def __init__(self, matrix: Sparse) -> None:
        from scipy.sparse import eye_array, tril, triu
        from scipy.sparse.linalg import splu

        self.size = matrix.shape[0]
        self.seconds = 3 * rates.ARRAY_ROUND + (self.size + matrix.nnz) * 2 * rates.GATHER
        self.earlier, self.later = tril(matrix, -1, "csr"), triu(matrix, 0, "csr")
        self.rounding = 2 * (int(np.diff(matrix.indptr).max()) + 4) * ROUNDOFF
        self.padding = 1 + 8 * self.rounding
        system = (eye_array(self.size) - self.padding * self.earlier).tocsc()
        self.solve = splu(system, "NATURAL", 0.0, relax=1, panel_size=1).solve

    def __call__(self, chances: Array) -> Array:
        """At least q. The solver only proposes it: any vector above Lq + Up is above q."""
        inherited = np.minimum(self.later @ chances + _FLOOR * chances.sum(), 1)
        with np.errstate(all="ignore"):
            found: Array = self.solve(self.padding * inherited)
            needed = (self.earlier @ found + inherited) * (1 + self.rounding)
        if not (np.isfinite(found) & (found >= needed) & (found > 0)).all():
            raise Declined("the influences grow too fast along the sweep")
        return found


@attrs.frozen
class _Decay:
    """Σp is at most `totals[t − 1]` after t sweeps. A `rate` below 1 holds for each further one."""

    totals: list[float]
    rate: Fraction

    def steps(self, problem: Problem) -> int:
        if problem.slowed(Fraction(0)):
            # Held steps make the number of sweeps random, so one formula must serve every number.
            rate = to_ball(self.rate)
            start = max(
                upper(Fraction(total) / rate**t) for t, total in enumerate([1, *self.totals])
            )
            return steps_to_shrink(problem.slowed(self.rate), start, problem.eps)
        for sweeps, total in enumerate(self.totals, 1):
            if total <= problem.eps:
                return sweeps
        return len(self.totals) + steps_to_shrink(self.rate, Fraction(self.totals[-1]), problem.eps)


def _follow(sweep: _Sweep, problem: Problem) -> _Decay:
    """Sweeps until more would gain little. One that shrinks every p_u by a factor r is followed only
    by such sweeps, as it is linear and monotone."""
    chances, totals = np.ones(sweep.size), list[float]()
    lazy, budget = problem.slowed(Fraction(0)) > 0, problem.budget
    with budget.task("following the influences") as advance:
        for done in count(1):
            after = sweep(chances)
            rate = float((after / chances).max()) * (1 + 4 * ROUNDOFF)
            after = np.minimum(after, 1)
            total = float(after.sum()) * (1 + 2 * (sweep.size + 1) * ROUNDOFF)
            pace = after.sum() / chances.sum()
            chances, spent = after, done * sweep.seconds
            totals.append(total)
            if total <= problem.eps and (rate < 1 or not lazy):
                break
            if spent >= _THOROUGH_SECONDS and 1 - rate >= (1 - _LEAST_GAIN) * (1 - pace) > 0:
                break
            if total < _SMALLEST_TOTAL or not budget.allows(2 * spent):
                if rate < 1:
                    break
                raise OverBudget(f"the influences had not been seen to fall in {done:,} sweeps")
            advance(2 * spent / budget.seconds)
    short = round_up(Fraction(rate)) if 1e-3 < rate < 1 else Fraction(rate)
    return _Decay(totals, short)
