"""The conductance Φ: the least Q(S, S̄)/π(S) over 0 < π(S) ≤ ½, where Q(x, y) = π(x) P(x, y).

The flows into and out of a set are equal, so Φ is also the least Q(S, S̄)/min(π(S), π(S̄)) over all
cuts. That form needs no comparison with ½, which rounding could not settle. No flow is ever found
by subtraction, so a tiny one keeps its digits.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import attrs
import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import breadth_first_order

from mixwell import rates
from mixwell.errors import Declined
from mixwell.finite.flows import SMALLEST
from mixwell.finite.structure import tails_of
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain, Sparse

_SHARE_OF_BUDGET = 0.1
_DENSE_UP_TO = 300
_SITES_SWEPT = 4


@attrs.frozen(eq=False)
class Bottleneck:
    """A set S of states, by position, with π(S) = `mass` ≤ ½ and Q(S, S̄)/π(S) = `ratio`.

    Both are within a relative `error`. If `exact`, every set was tried and `ratio` is Φ.
    Otherwise it bounds Φ from above only.
    """

    members: Array
    ratio: float
    mass: float
    error: float
    exact: bool


def conductance(finite: FiniteChain) -> Bottleneck:
    """The narrowest cut that is found, as a `Bottleneck`. All sets are tried if the chain has up to
    about 26 states, and otherwise some sweep cuts.

    Transient states have no mass, and are left out. Declines unless π is unique.

    >>> import mixwell
    >>> found = conductance(mixwell.Problem(mixwell.create("hypercube", dimension=4)).finite)
    >>> round(found.ratio, 9), len(found.members), found.exact
    (0.125, 8, True)
    """
    law, closed = finite.stationary, finite.structure.closed[0]
    if len(closed) == 1:
        raise Declined("one state has all the stationary mass, so there is no cut")
    moves = finite.matrix if finite.structure.irreducible else finite.matrix[closed][:, closed]
    logs, flows = law.logs[closed], moves.copy()
    masses = np.exp(logs)
    flows.data *= masses[tails_of(flows)]
    seconds = 6 * rates.CELL * 2.0 ** min(len(closed) - 1, 99)
    exact = flows.data.min() > SMALLEST and finite.budget.allows(seconds / _SHARE_OF_BUDGET)
    if exact:
        inside = _best_of_all(flows.toarray(), masses, finite)
    else:
        sweeping = rates.SORT * (3 * moves.nnz + 20 * len(closed))
        finite.budget.require(sweeping, "sweeping for a bottleneck")
        with finite.budget.task("sweeping for a bottleneck"):
            cuts = (_sweep(flows, masses, order) for order in _orders(finite, moves, logs))
            inside = min(cuts, key=lambda cut: cut[0])[1]
    inside = ~inside if masses[inside].sum() > masses[~inside].sum() else inside
    weights = np.exp(logs[inside] - logs[inside].max())
    ratio = float(weights @ (moves @ ~inside)[inside] / weights.sum())
    rounding = 16 * (len(closed) + 800) * ROUNDOFF
    error = math.expm1(min(4 * law.log_error + 4 * finite.error + rounding, 700))
    if not ratio > SMALLEST:
        raise Declined("the conductance is too small for floating point")
    return Bottleneck(closed[inside], ratio, float(masses[inside].sum()), error, bool(exact))


def _subsets(size: int) -> Array:
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(float)


def _best_of_all(flows: Array, masses: Array, finite: FiniteChain) -> Array:
    """A set is a left part and a right part, so its flow is an entry of a matrix product."""
    size = len(masses)
    half = size // 2
    left, right = slice(half), slice(half, size)
    # A set and its complement make the same cut, so the last state stays outside.
    a, b = _subsets(half), _subsets(size - half)[: 2 ** (size - half - 1)]
    within_a = (a @ flows[left, left] * (1 - a)).sum(axis=1)
    within_b = (b @ flows[right, right] * (1 - b)).sum(axis=1)
    rows = np.c_[a @ flows[left, right], (1 - a) @ flows[right, left].T, within_a, np.ones(len(a))]
    columns = np.c_[1 - b, b, np.ones(len(b)), within_b].T
    in_a, out_a = a @ masses[left], (1 - a) @ masses[left]
    in_b, out_b = b @ masses[right], (1 - b) @ masses[right]
    best, step = (math.inf, 0, 0), max(1, 2**16 // len(b))
    with finite.budget.task("trying every cut") as progress, np.errstate(invalid="ignore"):
        for first in range(0, len(a), step):
            part = slice(first, first + step)
            ratios = rows[part] @ columns
            ratios /= np.minimum(in_a[part, None] + in_b, out_a[part, None] + out_b)
            if first == 0:
                ratios[0, 0] = math.inf
            i, j = divmod(int(ratios.argmin()), len(b))
            best = min(best, (ratios[i, j], first + i, j))
            progress(first / len(a))
    return np.concatenate([a[best[1]], b[best[2]]]) > 0


def _orders(finite: FiniteChain, moves: Sparse, logs: Array) -> Iterator[Array]:
    """By distance from a far state, by the slowest mode, and by the sites' values."""
    far = breadth_first_order(moves, 0, return_predecessors=False)[-1]
    yield breadth_first_order(moves, far, return_predecessors=False)
    if (mode := _slow_mode(moves, logs, finite.budget.seconds)) is not None:
        yield np.argsort(mode)
    array = finite.states.array
    if array is not None and array.ndim == 2:
        array = array[finite.structure.closed[0]]
        yield np.argsort(array.sum(axis=1), kind="stable")
        for site in np.unique(np.linspace(0, array.shape[1] - 1, _SITES_SWEPT, dtype=int)):
            yield np.argsort(array[:, site], kind="stable")


def _slow_mode(moves: Sparse, logs: Array, seconds: float) -> Array | None:
    """Roughly the second eigenvector of the reversible chain with the same cuts."""
    from scipy.sparse import linalg

    size, top = len(logs), np.exp(logs / 2)
    scaled = moves.copy()
    scaled.data *= np.exp((logs[tails_of(moves)] - logs[moves.indices]).clip(max=1400) / 2)
    scaled = csr_array(scaled + scaled.T + diags_array(np.full(size, 2.0)))
    vector = None
    if size <= _DENSE_UP_TO:
        vector = np.linalg.eigh(scaled.toarray() - 4 * np.outer(top, top))[1][:, -1]
    else:
        operator = linalg.LinearOperator(
            (size, size), lambda f: scaled @ f - 4 * top * (top @ f), dtype=float
        )
        start = np.random.default_rng(0).standard_normal(size)
        each = rates.SPARSE * scaled.nnz + 20 * rates.CELL * size
        rounds = int(min(30, seconds / 4 / (20 * each))) + 1
        with suppress(linalg.ArpackError):
            vector = linalg.eigsh(operator, 1, which="LA", v0=start, tol=1e-4, maxiter=rounds)[1]
    return None if vector is None else vector.ravel() / top.clip(min=SMALLEST)


def _sweep(flows: Sparse, masses: Array, order: Array) -> tuple[float, Array]:
    """The best cut between a first part of the order and the rest."""
    size = len(order)
    rank = np.empty(size, np.int32)
    rank[order] = np.arange(size)
    tails, heads = rank[tails_of(flows)], rank[flows.indices]
    forward = tails < heads
    across = _covering(tails[forward], heads[forward], flows.data[forward], size)
    lighter = np.minimum(np.cumsum(masses[order])[:-1], np.cumsum(masses[order][::-1])[-2::-1])
    ratios = np.where(lighter > SMALLEST, across / lighter.clip(min=SMALLEST), math.inf)
    last = int(ratios.argmin())
    return float(ratios[last]), rank <= last


def _covering(lows: Array, highs: Array, amounts: Array, size: int) -> Array:
    """For each k below size − 1, the sum of the amounts with low ≤ k < high.

    Each interval holds the middle of one dyadic interval, and is summed from its ends towards that.
    """
    depth = (size - 1).bit_length()
    levels, total = np.frexp(lows ^ highs)[1].astype(np.int8), np.zeros(2**depth)
    for level in np.flatnonzero(np.bincount(levels)).tolist():
        chosen, width = np.flatnonzero(levels == level), 2 ** (level - 1)
        rising = np.bincount(lows[chosen], amounts[chosen], len(total)).reshape(-1, width)
        falling = np.bincount(highs[chosen], amounts[chosen], len(total)).reshape(-1, width)
        total += rising.cumsum(axis=1).ravel()
        total[:-1] += falling[:, ::-1].cumsum(axis=1)[:, ::-1].ravel()[1:] * (
            np.arange(1, len(total)) % width > 0
        )
    return total[: size - 1]
