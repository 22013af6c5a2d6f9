"""A listed chain in continuous time, seen at the ticks of a fine grid.

A tick of e^(hQ) is a step of a discrete chain, so whatever follows steps can follow ticks.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

import attrs
import numpy as np
from scipy.sparse import csr_array, diags_array

from mixwell import rates
from mixwell.budget import check_clock
from mixwell.errors import Declined
from mixwell.finite.chain import FiniteChain, Sparse
from mixwell.finite.linalg import flint_matrix
from mixwell.finite.mixing.blocks import BlockProduct
from mixwell.finite.mixing.dense_squaring import Arithmetic, Floats, narrow_by_squaring
from mixwell.finite.mixing.error_bounds import Ruler, Window
from mixwell.finite.mixing.exact_ties import Balls, exact_stationary_law
from mixwell.finite.mixing.following import follow_law
from mixwell.finite.mixing.worst_start import Mixing
from mixwell.finite.structure import tails_of
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF, to_arb
from mixwell.transfers import Ticks

_SMALL, _SQUARINGS = 500, 30
# The ticks that τ should span: where they are cheap, at the least, and in a sketch.
_MANY_TICKS, _FEW_TICKS, _SKETCH_TICKS = 2**21, 2**12, 2**8
_FINEST = 2.0**-60


def uniformised(matrix: Sparse) -> tuple[Sparse, float]:
    """I + (P − I)/b, where b is just above the greatest chance of leaving a state; and b."""
    moves = csr_array(matrix - diags_array(matrix.diagonal()))
    leaving = moves.sum(axis=1)
    busiest = float(leaving.max()) * (1 + 2.0**-20) or 1.0
    return csr_array(moves / busiest + diags_array(1 - leaving / busiest)), busiest


def _most_terms(mean: float, tail: float) -> int:
    """A Poisson count passes this with a chance of at most `tail`, by Bernstein's inequality."""
    return math.ceil(mean + math.sqrt(-2 * math.log(tail) * mean) - 2 / 3 * math.log(tail))


def poisson_weights(mean: float, tail: float) -> Array:
    """The chances of 0, 1, 2 … rings, with at most `tail` left out at each end."""
    mode, counts = int(mean), np.arange(1, _most_terms(mean, tail) + 1)
    below, above = np.cumprod(counts[:mode][::-1] / mean)[::-1], np.cumprod(mean / counts[mode:])
    weights: Array = np.r_[below, 1, above]
    weights /= weights.sum()
    weights[np.cumsum(weights) < tail] = 0
    return weights[: len(weights) - np.count_nonzero(np.cumsum(weights[::-1]) < tail)]


class PoissonProduct(BlockProduct):
    """Its step is a tick, in which the matrix is applied a Poisson number of times of this `mean`."""

    def __init__(self, matrix: Sparse, error: float, mean: float, *more: Any, single: bool) -> None:
        super().__init__(matrix, error, *more, single=single)
        unit = float(np.finfo(self.kind).eps) / 2
        self.mean, self.tail, self.stride = mean, unit / 8, max(1, int(16 / mean))
        summing = (_most_terms(mean, self.tail) + 4) * (unit + 4 * ROUNDOFF)
        self.drift = 1.01 * mean * (self.drift + 3 * ROUNDOFF) + summing
        if single and self.size > _SMALL and _diagonals(matrix) * self.size <= 2 * matrix.nnz:
            # Queues and reactions move by a few fixed offsets, and then no index need be read.
            self.matrix = matrix.todia()  # type: ignore[assignment]

    def seconds(self, steps: float) -> float:
        return super().seconds(2 * self.mean * steps)

    def advance(self, block: Array, spare: Array, steps: int) -> tuple[Array, Array]:
        weights, total = poisson_weights(steps * self.mean, self.tail), np.zeros_like(block)
        waiting = 0 if "numba" in sys.modules else 2 * rates.LOADING
        if (
            str(self.matrix.format) == "dia"
            and block.size == self.size
            and self.seconds(steps) > waiting
        ):
            return self._by_diagonals(block, weights), spare
        first = int(np.flatnonzero(weights)[0])
        for k, weight in enumerate(weights[first:].astype(self.kind)):
            block, spare = super().advance(block, spare, 1 if k else first)
            if self.compiled:
                from mixwell.engine.jit.sparse_products import add_multiple

                add_multiple(total.ravel(), weight, block.ravel())
            else:
                total += weight * block
        np.multiply(total, np.abs(total) > self._negligible, out=block)
        return block, spare

    def _by_diagonals(self, block: Array, weights: Array) -> Array:
        from mixwell.engine.jit.sparse_products import add_powers

        banded: Any = self.matrix
        pair, total = np.tile(block.ravel(), (2, 1)), weights[0] * block
        for done in range(1, len(weights), piece := 2 + 2 * (10**7 // self.size)):
            add_powers(
                banded.offsets, banded.data, pair, total.reshape(-1), weights[done : done + piece]
            )
            check_clock()
        return total  # type: ignore[no-any-return]


def _diagonals(matrix: Sparse) -> int:
    return int(np.count_nonzero(np.bincount(matrix.indices - tails_of(matrix) + matrix.shape[0])))


class Ticked(FiniteChain):
    """A chain that steps at the rings of a clock. Its `product` moves by `ticks`, in each of which
    the busiest state would be left `mean` times. Its `matrix` is still that of a single ring."""

    def __init__(self, finite: FiniteChain, mean: float) -> None:
        matrix, busiest = uniformised(finite.matrix)
        # The diagonal is a difference, so its error is not relative to itself but to the row's sum.
        error = 2 * (finite.error + (int(np.diff(matrix.indptr).max()) + 4) * ROUNDOFF)
        super().__init__(finite.chain, finite.states, matrix, error, finite.budget, whole=False)
        self.mean, self.ticks = mean, Ticks(Fraction(mean) / Fraction(busiest))
        self.structure, self.stationary = finite.structure, finite.stationary

    def product(
        self,
        kind: type[np.floating[Any]] = np.float64,
        *,
        forward: bool = False,
        single: bool = False,
    ) -> BlockProduct:
        matrix = self.transposed if forward else self.matrix
        return PoissonProduct(matrix, self.error, self.mean, kind, single=single)


def tick_matrix(matrix: Sparse, mean: float) -> Array:
    """The dense matrix of one short tick, within the drift of its `PoissonProduct`."""
    size = matrix.shape[0]
    ring = matrix.toarray() if 30 * matrix.nnz > size**2 else matrix
    total = np.zeros((size, size))
    for weight in poisson_weights(mean, ROUNDOFF / 8)[::-1]:
        total = ring @ total
        total.flat[:: size + 1] += weight
    return total


def for_sketching(finite: FiniteChain, eps: Fraction) -> Ticked:
    """The chain seen at ticks of continuous time, of which its rarest state needs a few hundred."""
    rarest = {int(finite.stationary.logs.argmin()): Fraction(1)}
    scout = Ticked(finite.under(finite.budget.share(1 / 4)), 1)
    return Ticked(finite, max(1, follow_law(scout, rarest, eps).lower) / _SKETCH_TICKS)


def _squared(
    finite: FiniteChain,
    mean: float,
    eps: Fraction,
    start: Mapping[int, Fraction] | None,
    exact: bool,
) -> Mixing:
    """A given start is one more state, which leads to that law in one tick."""
    size, ticked = len(finite), Ticked(finite, mean)
    arithmetic: Arithmetic
    if exact:
        finite.budget.require(100 * rates.FLINT * size**3, "squaring in high precision")
        moves, arithmetic = (
            flint_matrix(finite.exact_rows, size, rational=False),
            Balls.of(exact_stationary_law(finite), eps),
        )
        tick = ((moves - moves**0) * to_arb(ticked.ticks.rings)).exp()
        matrix = np.array(tick.tolist(), object)
    else:
        drift, law = ticked.product().drift, finite.stationary
        ruler = Ruler(float(eps), law.distance_error + 4 * (size + 4) * ROUNDOFF, drift)
        arithmetic = Floats(law.probabilities, ruler.summing(size), np.arange(size), [])
        seconds = math.log2(_FEW_TICKS) * arithmetic.seconds(size)
        finite.budget.require(seconds, "squaring the matrix", memory=140 * size**2)
        matrix = tick_matrix(ticked.matrix, mean)
    starts, shift = np.arange(size), int(start is not None)
    if start is not None:
        widened = partial(np.pad, pad_width=(0, 1), constant_values=0 * matrix[0, 0])
        matrix, starts = widened(matrix), np.array([size])
        matrix[size, list(start)] = list(map(to_arb if exact else float, start.values()))
        arithmetic = attrs.evolve(arithmetic, law=widened(arithmetic.law))
    narrow_by_squaring(matrix, arithmetic, window := Window.over(starts), finite.budget)
    upper = None if window.upper is None else window.upper - shift
    return Mixing(max(0, window.lower - shift), upper, window.worst, len(starts), None)


def _is_narrow(found: Mixing) -> bool:
    return found.upper is not None and (found.upper - found.lower) * _FEW_TICKS <= found.lower


def _refined(attempt: Callable[[float], Mixing], mean: float, ticks: int) -> tuple[Mixing, float]:
    """With shorter ticks until τ spans so many, or the budget runs out."""
    found = attempt(mean)
    with suppress(Declined):
        while found.upper and found.upper < ticks and mean > _FINEST:
            finer = mean / 2 ** math.ceil(math.log2(ticks / max(1, found.upper - 1)))
            if (closer := attempt(finer)).upper is None:
                break
            found, mean = closer, finer
    return found, mean


def time_to_mix(
    finite: FiniteChain, eps: Fraction, start: Mapping[int, Fraction] | None = None
) -> tuple[Mixing, Ticks]:
    """τ in continuous time, from the worst start or a law on positions, and its ticks."""
    if not finite.structure.mixes:
        raise Declined("the chain never mixes")
    size, best = len(finite), None
    if start is not None and size > _SMALL:
        # Beyond this many seconds of products, to square the matrix is quicker.
        brief = finite.under(finite.budget.at_most(_SQUARINGS * rates.DENSE * size**3))
        best = _refined(lambda m: follow_law(Ticked(brief, m), start, eps), 2.0**-14, _FEW_TICKS)
    for exact in False, True:
        if best is not None and _is_narrow(best[0]):
            break
        try:
            ticks = _MANY_TICKS if size <= _SMALL else _FEW_TICKS
            best = _refined(lambda m, e=exact: _squared(finite, m, eps, start, e), 1, ticks)  # type: ignore[misc]
        except Declined:
            if best is None:
                raise
            break
    assert best is not None
    found, mean = best
    shortfall = None if _is_narrow(found) else found.shortfall or "rounding errors are too large"
    return attrs.evolve(found, shortfall=shortfall), Ticked(finite, mean).ticks
