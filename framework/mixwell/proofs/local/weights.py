"""Weights for which Hamming distance contracts: found in floats, checked in whole numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from mixwell.budget import Budget
from mixwell.finite import Sparse
from mixwell.finite.linalg import lanczos
from mixwell.graph import Array
from mixwell.proofs.local.influences import Influences
from mixwell.proofs.path_coupling.rows import common_denominator

_UNIT = 2**32
_HEAVIEST = 2**29
_DENSE_UP_TO = 150
# How far to stay from the critical rate, as a share of the gap. Closer means less even weights.
_SHARES = (1 / 16, 1 / 4, 1 / 64, 1 / 8, 1 / 32, 1 / 2, 1 / 256, 3 / 4, 15 / 16)


@attrs.frozen(eq=False)
class Weighting:
    """Weights on the vertices, with Σ_u weights[u] R[u, v] ≤ `load` × weights[v] at every v, and
    equality at `worst`.

    `radius` estimates the spectral radius of R from below, if it was needed. No weights do better.
    """

    weights: Array
    load: Fraction
    exact: bool
    worst: int
    radius: float | None

    @property
    def spread(self) -> Fraction:
        """The diameter over the least distance."""
        return Fraction(int(self.weights.sum()), int(self.weights.min()))


class _Loads:
    """Rᵀ in floats."""

    def __init__(self, influences: Influences, eps: Fraction) -> None:
        table = np.array(influences.table, float)
        self.own, self.across = table[influences.own], influences.across(table)
        self.log_eps = math.log(max(float(eps), 1e-300))

    @cached_property
    def transposed(self) -> Sparse:
        return self.across.T.tocsr()

    def __call__(self, weights: Array) -> Array:
        return np.asarray(self.across.T @ weights + self.own * weights)

    def score(self, weights: Array) -> tuple[float, float]:
        """Proportional to the bound that they give, and their load."""
        if not (weights.min() > 0 and weights.max() / weights.min() < _HEAVIEST):
            return math.inf, math.inf
        load, size = float((self(weights) / weights).max()), len(weights)
        if load >= 1:
            return math.inf, load
        rate = -math.log1p(-min((1 - load) / size, 1 - 1e-16))
        return (math.log(weights.sum() / weights.min()) - self.log_eps) / rate, load


def best_weights(influences: Influences, eps: Fraction, budget: Budget) -> Weighting:
    """The `Weighting` for these `influences` with the least bound, or else with the least load
    found."""
    loads, size = _Loads(influences, eps), influences.graph.n
    best, radius = np.ones(size), None
    first = loads(best)
    # Equal columns leave nothing to gain, and if all are too heavy no weights can help.
    least = max(first.min(), loads.own.max())
    if first.max() - first.min() > 1e-12 and least < 1:
        with budget.task("searching for weights") as progress:
            radius, score = _radius(loads), loads.score(best)
            for count, candidate in enumerate(_candidates(loads, radius)):
                if (found := loads.score(candidate)) < score:
                    best, score = candidate, found
                # Each further try gains a per cent or so, which is not worth a wait.
                if score[1] < 1 and (count + 1) * (size + influences.graph.m) > 300_000:
                    break
                progress(count / len(_SHARES))
    elif least >= 1:
        radius = float(least)
    return _checked(influences, _whole(best, loads), radius)


def _radius(loads: _Loads) -> float:
    """Of the symmetric matrix √(R ∘ Rᵀ): at most that of R, and equal for the usual chains."""
    symmetric = loads.across.copy()
    symmetric.data = np.sqrt(symmetric.data * loads.transposed.data)
    size = len(loads.own)
    if size <= _DENSE_UP_TO:
        return float(np.linalg.eigvalsh(symmetric.toarray() + np.diag(loads.own))[-1])

    from scipy.linalg import eigvalsh_tridiagonal

    # It must stop by its distance from 1, which ARPACK cannot be told.
    basis = lanczos(lambda vector: symmetric @ vector + loads.own * vector, np.ones(size))
    diagonal, beside, history = list[float](), list[float](), list[float]()
    for count, (_, on, below) in zip(range(1, 2_000), basis, strict=False):
        diagonal.append(on)
        history.append(eigvalsh_tridiagonal(diagonal, beside, "i", (count - 1, count - 1))[0])
        beside.append(below)
        gain = history[-1] - history[count * 2 // 3 - 1]
        if below < 1e-12 or (count >= 12 and gain < max(abs(1 - history[-1]) / 200, 1e-12)):
            break
    return float(history[-1])


def _candidates(loads: _Loads, radius: float) -> Iterator[Array]:
    """Solve (sI − Rᵀ) w = 1 for several s. The Perron vector itself has entries too tiny to use."""
    size = len(loads.own)
    for share in _SHARES if radius < 1 - 1e-12 else ():
        load = radius + share * (1 - radius)
        weights = _solve(loads, load)
        if weights.min() > 0:
            weights /= weights.min()
            # Lowering each weight to what its own condition needs keeps the others' true.
            for _ in range(min(100, 3 + 3_000_000 // (size + loads.across.nnz + 20_000))):
                weights = np.maximum(1, loads.transposed @ weights / (load - loads.own))
            yield weights


def _solve(loads: _Loads, load: float) -> Array:
    size, spare = len(loads.own), load - loads.own
    if size <= _DENSE_UP_TO:
        dense = np.diag(spare) - loads.transposed.toarray()
        return np.asarray(np.linalg.lstsq(dense, np.ones(size))[0])

    from scipy.sparse.linalg import LinearOperator, bicgstab

    def product(scaled: Array) -> Array:
        return np.asarray(scaled - loads.transposed @ (scaled / spare))

    with np.errstate(all="ignore"):
        # A residual below 1 everywhere is all that the weights need.
        system = LinearOperator((size, size), product, dtype=float)
        scaled = bicgstab(system, np.ones(size), rtol=0, atol=0.2, maxiter=3_000)[0]
    return np.nan_to_num(scaled / spare)  # type: ignore[no-any-return]


def _whole(weights: Array, loads: _Loads) -> Array:
    """The smallest whole numbers that do as well, for people read them."""
    if weights.min() == weights.max():
        return np.ones(len(weights), np.int64)
    weights = weights / weights.min()
    finest = np.rint(weights * (_HEAVIEST // weights.max()))
    wanted = loads.score(finest)[0] * (1 + 1e-3)
    for least in (1, 10, 100, 1_000, 10_000, 100_000):
        rounded = np.rint(weights * least)
        if rounded.max() <= _HEAVIEST and loads.score(rounded)[0] <= wanted:
            return np.asarray(rounded, np.int64)
    return np.asarray(finest, np.int64)


def _checked(influences: Influences, weights: Array, radius: float | None) -> Weighting:
    """The load in whole numbers, with R rounded up if its denominators are too many."""
    graph, unit = influences.graph, common_denominator(influences.table, _UNIT) or _UNIT
    units = np.array([math.ceil(value * unit) for value in influences.table], np.int64)
    exact = influences.exact and not any(unit % value.denominator for value in influences.table)
    across, own = influences.across(units).T, units[influences.own] * weights
    might_overflow = (graph.max_degree + 1) * unit * int(weights.max()) >= 2**62
    if might_overflow and (across @ weights.astype(float) + own).max() >= 2**62:
        # Whole numbers would overflow. Only a load far above 1 gets here; equal weights show it too.
        return _checked(influences, np.ones_like(weights), radius)
    sums = across @ weights + own
    ratios = sums / weights
    close = np.flatnonzero(ratios >= ratios.max() * (1 - 1e-12))
    close = close[np.lexsort((-sums[close], weights[close]))]
    rivals = close[np.diff(weights[close], prepend=0) > 0].tolist()
    load, worst = max((Fraction(int(sums[v]), int(weights[v]) * unit), -v) for v in rivals)
    return Weighting(weights, load, exact, -worst, radius)
