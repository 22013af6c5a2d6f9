"""A random test that no eigenvalue was missed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import Declined, Evidence, NotApplicable, OverBudget, Problem, Result, rates, show
from mixwell.numbers import ROUNDOFF

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain

_PROBES, _LEAST_OVERLAP = 4, 1e-3
_FAILURE = _LEAST_OVERLAP**_PROBES / 8
"""The chance that four normal variables have a length below `_LEAST_OVERLAP` is at most this."""


@mixwell.component
class SpectralProbe:
    """The spectral upper bound for reversible chains too large to certify, by a random test.

    Random vectors expose any eigenvalue that the solver missed, except with probability 2e-13.
    """

    def evaluate(self, problem: Problem) -> Result:
        if not problem.asked and any(row.details.get("nearly_sharp") for row in problem.findings):
            raise NotApplicable("not needed beside a closer bound; name it with --bound")
        finite = problem.mixing
        try:
            _ = finite.spectrum.ceiling
        except OverBudget:
            rate = probable_ceiling(finite, problem.seed)
        else:
            raise NotApplicable("not needed: spectral can certify the gap")
        return Result(
            evidence=Evidence.STATISTICAL,
            confidence=1 - 1.5 * _FAILURE,
            upper=finite.spectrum.steps_at_rate(rate, problem.eps),
            how=f"absolute gap at least {show(1 - rate)}",
            details={"rate": rate},
        )


def probable_ceiling(finite: FiniteChain, seed: int) -> float:
    """At least λ*, except with probability `_FAILURE`, for a reversible chain.

    A Chebyshev polynomial stays within ±1 up to the largest eigenvalue found, and soars past
    it. A missed eigenvalue would therefore blow up random vectors, unless they all but miss it.
    """
    spectrum, size, budget = finite.spectrum, len(finite), finite.budget
    if not spectrum.symmetric:
        raise Declined("the chain is not both reversible and irreducible")
    edge = max(spectrum.floor[0] + spectrum.slack, 0.1)
    if 1 - edge < 1e-9:
        raise Declined("the gap is too small for floating point")
    each = _PROBES * rates.SPARSE / 2 * (finite.matrix.nnz + 10 * size) + 1.5 * rates.ARRAY_ROUND
    # This degree gives up about half of the gap, and three times it a twentieth.
    needed = math.log(4 * math.sqrt(size) / _LEAST_OVERLAP) / math.sqrt(1 - edge)
    budget.require(needed * each, "testing the gap")
    degree = int(min(3 * needed, budget.seconds / each)) + 1
    older = np.random.default_rng(seed).standard_normal((size, _PROBES))
    newer, largest = spectrum.deflated(older) / edge, float(np.linalg.norm(older))
    with budget.task("testing the gap") as progress:
        for done in range(1, degree):
            older, newer = newer, spectrum.deflated(newer) * (2 / edge) - older
            largest = max(largest, float(np.linalg.norm(newer)))
            progress(done / degree)
    widest = int(np.diff(finite.matrix.indptr).max())
    # A step's rounding error grows at most `degree` times faster than the polynomial.
    rounding = 32 * degree**2 * (widest + math.sqrt(size) + 8) * ROUNDOFF * largest
    if not rounding < _LEAST_OVERLAP / 2:
        raise Declined("rounding errors could hide an eigenvalue from the test")
    growth = max(1.0, 2 * float(np.linalg.norm(newer)) / _LEAST_OVERLAP)
    return edge * math.cosh(math.acosh(growth) / degree) + spectrum.slack
