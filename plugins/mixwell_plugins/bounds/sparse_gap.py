"""A certified gap for reversible chains that are listed, but too large for a dense matrix."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import (
    Declined,
    Evidence,
    NotApplicable,
    OverBudget,
    Problem,
    Result,
    proofs,
    rates,
    show,
)
from mixwell.numbers import ROUNDOFF, steps_still_above

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain

# Below this, `spectral` does as well with a dense matrix.
_LEAST_STATES = 10_000


@mixwell.component
class SparseGap:
    """d(t) ≤ ½ σᵗ √(1/π_min − 1), with σ certified on the sparse matrix of a reversible chain.

    Where the moves have small separators, as on a lattice or a road map, a sparse factorisation
    proves the gap to within a hundredth. Otherwise a function w > 0 with Pw ≤ (1 − γ)w, away from
    one state at which it is 0, proves a gap of γ.

    >>> walk = mixwell.create("walk", graph="cycle:400", lazy="1/2")
    >>> mixwell.analyze(walk, bounds="sparse-gap").mixing_time
    Bracket(lower=11237, upper=60385)
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        problem.skip_if_settled("name it with --bound")
        finite = problem.mixing
        if len(finite) < (2 if problem.asked else _LEAST_STATES):
            raise NotApplicable("not needed: with so few states, spectral does as well")
        if not finite.spectrum.symmetric:
            raise NotApplicable("it is for reversible chains")
        # No eigenvalue is below the least, over the rows, of twice the holding probability less 1.
        least = 2 * float(finite.matrix.diagonal().min()) - 1
        if least == -1:
            least = float(proofs.least_eigenvalue(finite.spectrum.scaled, problem.budget))
        negative = finite.spectrum.slack - least
        try:
            gap, floor, how = _by_inertia(finite)
        except OverBudget:
            gap, floor, how = _by_grounding(finite), 0.0, "from the times to hit one state"
        rate = max(1 - Fraction(gap), Fraction(negative), Fraction(0))
        lower = (
            steps_still_above(Fraction(floor), Fraction(1, 2), problem.eps) if floor > 0 else None
        )
        return Result(
            evidence=Evidence.NUMERICAL,
            lower=lower,
            upper=finite.spectrum.steps_at_rate(rate, problem.eps),
            also=problem.from_listed_rate(rate),
            how=f"a gap of at least {show(gap)}, {how}",
            details={"least_gap": gap}
            | ({"most_gap": math.nextafter(1 - floor, 2)} if lower else {}),
            transfer=finite.spectrum.decay(rate, f"the gap, {how}"),
        )


def _by_inertia(finite: FiniteChain) -> tuple[float, float, str]:
    """At most the gap, and at most the second largest modulus of an eigenvalue."""
    from scipy.sparse import eye_array

    spectrum = finite.spectrum
    laplacian = eye_array(len(finite), format="csr") - spectrum.scaled
    estimate, vector = proofs.slowest_mode(laplacian, finite.budget)
    second = proofs.second_eigenvalue(laplacian, finite.budget, estimate=estimate)
    gap = float(second) - spectrum.slack
    floor = np.linalg.norm(spectrum.deflated(vector)) / np.linalg.norm(vector) - spectrum.slack
    return gap, float(floor), "by counting a factorisation's negative pivots"


def _by_grounding(finite: FiniteChain) -> float:
    """Without one state, the chain's largest eigenvalue is at least its second one, by interlacing."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import cg

    matrix, root = finite.matrix, np.exp(finite.stationary.logs / 2)
    others, times = np.arange(len(finite)) != root.argmax(), np.zeros(len(finite))
    system = (eye_array(len(finite), format="csr") - finite.spectrum.scaled)[others][:, others]
    rounds = int(finite.budget.seconds / 4 / (3 * matrix.nnz * rates.SPARSE))
    with np.errstate(all="ignore"):
        solved = cg(system, root[others], rtol=0, atol=root.min() / 10, maxiter=max(1, rounds))[0]
        times[others] = solved / root[others]
        rounding = finite.error + (np.diff(matrix.indptr).max() + 4) * ROUNDOFF
        gap = float(1 - ((matrix @ times)[others] / times[others]).max() - 2 * rounding)
    if not (times[others].min() > 0 and gap > finite.spectrum.slack):
        raise Declined("no gap could be certified within the budget")
    return gap - finite.spectrum.slack
