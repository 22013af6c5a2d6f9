"""The stationary law in floating point, with a bound on its error.

The bounds rest on the Markov chain tree theorem: each stationary probability is proportional to a
sum of products of N − 1 moves, so changing every move by a factor e^±η changes it by at most e^±2Nη.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import attrs
import numpy as np
from scipy.sparse import eye_array
from scipy.sparse.csgraph import breadth_first_order

from mixwell import limits, rates
from mixwell.budget import Budget
from mixwell.errors import Declined, OverBudget
from mixwell.finite.linalg import eliminate, krylov_seconds
from mixwell.finite.structure import tails_of
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

if TYPE_CHECKING:
    from mixwell.finite.chain import Sparse

_ELIMINATE_UP_TO = 600
_POWER_ROUNDS = 300
_SUM_ROUNDINGS = 40
TRUSTED_LOG_ERROR = 1e-5
# With the seconds of an operation. Most platforms have a slower float with a far wider range.
_FLOATS = (np.float64, 0.6 * rates.CELL), (np.longdouble, 3 * rates.CELL)
_ENTRY_BYTES = 32


@attrs.frozen(eq=False)
class Stationary:
    """`logs` is within `log_error` of ln π at each recurrent state, and −∞ at transient ones.

    `probabilities` is within `distance_error` of π in total variation. `reversible` means that the
    recurrent states satisfy detailed balance to within rounding; the errors allow for that.
    """

    logs: Array
    log_error: float
    distance_error: float
    reversible: bool

    @property
    def probabilities(self) -> Array:
        return np.exp(self.logs)

    @property
    def has_small_masses(self) -> bool:
        """Whether even the smallest mass has a small relative error."""
        return self.log_error <= (1e-3 if self.reversible else TRUSTED_LOG_ERROR)


def advice_on_small_masses(size: int, budget: Budget) -> str:
    """Only elimination is sure to find them, and that needs a dense matrix."""
    if _ENTRY_BYTES * size**2 > limits.ARRAY_BYTES:
        return f", as a dense matrix would pass the limit of {limits.ARRAY_BYTES // 2**30} GB"
    seconds = size**3 * _FLOATS[-1][1]
    return "" if budget.allows(seconds) else f"; raise --budget to {math.ceil(seconds):,}"


def stationary_law(
    matrix: Sparse, closed: Array, error: float, budget: Budget, reverse: Sparse | None = None
) -> Stationary:
    """On one closed class. `reverse` is the transpose of its part of the matrix, if that is at hand."""
    inner = matrix if len(closed) == matrix.shape[0] else matrix[closed][:, closed]
    inner.sort_indices()
    law = _by_detailed_balance(inner, inner.T.tocsr() if reverse is None else reverse, error)
    if law is None and len(closed) <= _ELIMINATE_UP_TO:
        law = _by_elimination(inner, error, budget)
    if law is None:
        law = _by_iteration(inner, error, budget)
        if law is None or law.log_error > TRUSTED_LOG_ERROR:
            # Iterating may bound the total error only, and say nothing of the smallest masses.
            try:
                law = _by_elimination(inner, error, budget) or law
            except OverBudget:
                if law is None:
                    raise
    if law is None:
        raise Declined("the stationary law cannot be computed accurately in floating point")
    logs = np.full(matrix.shape[0], -np.inf)
    logs[closed] = law.logs
    return attrs.evolve(law, logs=logs)


def _normalised(logs: Array, log_error: float, *, reversible: bool) -> Stationary:
    logs = logs - logs.max()
    with np.errstate(under="ignore"):
        logs -= math.log(np.exp(logs).sum())
    log_error += 8 * ROUNDOFF * (float(-logs.min()) + len(logs))
    return Stationary(logs, log_error, math.expm1(min(log_error, 1)), reversible)


def _by_detailed_balance(matrix: Sparse, reverse: Sparse, error: float) -> Stationary | None:
    """Multiply ratios along a spanning tree, then test every other move."""
    size = matrix.shape[0]
    if not (
        np.array_equal(matrix.indptr, reverse.indptr)
        and np.array_equal(matrix.indices, reverse.indices)
    ):
        return None
    if np.array_equal(matrix.data, reverse.data):
        return _normalised(np.zeros(size), 2 * size * (8 * ROUNDOFF + 2 * error), reversible=True)
    ratios, tails = np.log(matrix.data / reverse.data), tails_of(matrix)
    parents = breadth_first_order(matrix, 0)[1]
    on_tree = parents.take(matrix.indices) == tails
    logs = np.zeros(size)
    logs[matrix.indices[on_tree]] = ratios[on_tree]
    parents[0] = 0
    while parents.any():
        logs, parents = logs + logs[parents], parents[parents]
    imbalance = float(np.abs(logs.take(tails) + ratios - logs.take(matrix.indices)).max())
    rounding = 8 * ROUNDOFF * (1 + float(np.abs(logs).max())) + 2 * error
    if imbalance > 1000 * rounding:
        return None
    return _normalised(logs, 2 * size * (imbalance + rounding), reversible=True)


def _by_elimination(matrix: Sparse, error: float, budget: Budget) -> Stationary | None:
    """Remove every state but the last, and then put them back, each with the mass that enters it."""
    size = matrix.shape[0]
    for kind, seconds in _FLOATS:
        budget.require(
            size**3 * seconds, "finding the stationary law", memory=_ENTRY_BYTES * size**2
        )
        moves: Array = matrix.toarray().astype(kind)
        weights: Array = np.ones(size, kind)
        with (
            suppress(FloatingPointError),
            np.errstate(all="raise"),
            budget.task("finding the stationary law") as progress,
        ):
            eliminate(moves, np.zeros(size, kind), progress)
            for k in reversed(range(size - 1)):
                weights[k] = (weights[k + 1 :] * moves[k + 1 :, k]).sum()
            # Each removal changes the remaining moves by three roundings and a pairwise sum.
            log_error = 2 * size * error + 2 * _SUM_ROUNDINGS * size * (size + 2) * ROUNDOFF
            return _normalised(np.log(weights).astype(float), log_error, reversible=False)
    return None


def _by_iteration(matrix: Sparse, error: float, budget: Budget) -> Stationary | None:
    """Solve approximately, then bound the error by the residual times a hitting time.

    Let one state be hit within H steps on average from every other. Then any law μ is within
    ‖μP − μ‖₁ H of π. Also π/μ is harmonic, but for the relative residual r, for the chain that μ
    makes by reversing P. So with that chain's H, the least π/μ is within a share 2rH of the greatest.
    """
    size, forward = matrix.shape[0], matrix.T.tocsr()
    law = np.full(size, 1 / size)
    for _ in range(_power_rounds(matrix, budget)):
        earlier, law = law, (law + 3 * (forward @ law)) / 4
        if settled := (np.abs(law - earlier) <= 16 * ROUNDOFF * law).all():
            break
    others = np.arange(size) != law.argmax()
    for _ in range(0 if settled else 2):
        entering = (forward @ (~others * law))[others]
        law[others] = _solve(_system(forward, others), entering, budget)
        # The state that looked likeliest may turn out rare, and so slow to hit.
        if not abs(law).max() > 100 * abs(law[~others][0]):
            break
        others, law = np.arange(size) != abs(law).argmax(), abs(law) / abs(law).sum()
    if not 0 < law.max() < np.inf:
        return None
    law = law.clip(min=1e-300)
    law /= law.sum()
    widest = max(np.diff(matrix.indptr).max(), np.diff(forward.indptr).max())
    rounding, after = error + (widest + 4) * ROUNDOFF, forward @ law
    residual = np.abs(after - law).sum() + 2 * rounding
    if not (distance := float(residual * _hitting_time(matrix, others, rounding, budget))) <= 1e-6:
        return None
    distance += (size + 1000) * ROUNDOFF
    relative = distance / law.min()
    if relative > TRUSTED_LOG_ERROR and after.min() > 1e-200:
        backward = forward.copy()
        backward.data *= law[forward.indices] / after[tails_of(forward)]
        unsettled = np.abs(law / after - 1).max() + 2 * rounding
        spread = 2 * unsettled * _hitting_time(backward, others, 3 * rounding, budget)
        relative = min(relative, float(spread) + (size + 1000) * ROUNDOFF)
    log_error = -math.log1p(-relative) if relative < 0.5 else math.inf
    return Stationary(np.log(law), log_error, distance, reversible=False)


def _system(matrix: Sparse, others: Array) -> Sparse:
    return (eye_array(len(others), format="csr") - matrix)[others][:, others]


def _hitting_time(matrix: Sparse, others: Array, rounding: float, budget: Budget) -> float:
    """If h ≥ 0 has h − Ph ≥ c at the `others`, they are left within max(h)/c steps on average."""
    if (times := _times_by_visits(matrix, others, budget)) is None:
        times, ones = np.zeros(len(others)), np.ones(len(others) - 1)
        times[others] = _solve(_system(matrix, others), ones, budget, enough=0.1)
    if not (np.isfinite(times).all() and times.min() >= 0):
        return math.inf
    pace = (times - matrix @ times)[others].min() - 2 * rounding * times.max()
    return float(times.max() / pace) if pace > 0 else math.inf


def _times_by_visits(matrix: Sparse, others: Array, budget: Budget) -> Array | None:
    """A multiple of the hitting times, roughly, if the chain mixes quickly. Let u count the visits
    to the one state before time t. Then h = max(u) − u has h − Ph = Pᵗ(·, that state) elsewhere."""
    chances, visits = (~others).astype(float), np.zeros(len(others))
    for _ in range(_power_rounds(matrix, budget)):
        visits += chances
        chances = matrix @ chances
        if chances.min() > chances.max() / 2:
            return np.asarray(visits.max() - visits)
    return None


def _power_rounds(matrix: Sparse, budget: Budget) -> int:
    return int(min(max(budget.seconds / 4 / (matrix.nnz * rates.SPARSE), 20), _POWER_ROUNDS))


def _solve(system: Sparse, right: Array, budget: Budget, enough: float = 0) -> Array:
    """A candidate only: the caller checks it, so it need not have converged."""
    from scipy.sparse.linalg import gcrotmk
    from threadpoolctl import threadpool_limits

    rounds = budget.seconds / 2 / (20 * krylov_seconds(system.nnz, len(right)))
    most = int(min(max(rounds, 1), 200))
    # Threads gain nothing on single vectors, and on a busy machine cost thirty times over.
    with (
        threadpool_limits(1, "blas"),
        np.errstate(all="ignore"),
        budget.task("finding the stationary law") as progress,
    ):
        return gcrotmk(
            system, right, rtol=1e-14, atol=enough, maxiter=most, callback=lambda _: progress(0)
        )[0]
