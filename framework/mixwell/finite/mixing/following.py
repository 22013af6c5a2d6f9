"""Follows a few chosen starts until the slowest of them has mixed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np
from scipy.sparse import csr_array, vstack

from mixwell import rates
from mixwell.errors import Declined
from mixwell.finite.chain import FiniteChain
from mixwell.finite.mixing.blocks import BlockProduct
from mixwell.finite.mixing.error_bounds import Ruler
from mixwell.finite.mixing.worst_start import Mixing, mixing_time
from mixwell.finite.states import States
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF, Number

_STRIDES_PER_E_FOLD = 16
_SQUARE_UP_TO, _SQUARINGS = 200, 20


def follow(
    finite: FiniteChain, product: BlockProduct, laws: Array, eps: Fraction, limit: int
) -> Mixing:
    """Of the slowest of these lanes, which is the `worst`. It stops at `limit` steps."""
    law, spare = finite.stationary.probabilities, product.blank()
    offset = finite.stationary.distance_error + 4 * (len(law) + 4) * ROUNDOFF
    ruler = Ruler(float(eps), offset, 2 * product.drift)
    t, lower, worst, distances = 0, 0, 0, product.distances(laws, law)

    def stopped(shortfall: str | None, upper: int | None = None) -> Mixing:
        return Mixing(lower, upper, worst, product.lanes, shortfall)

    label = "following the start" if product.lanes == 1 else "following the slowest starts"
    with finite.budget.task(label) as progress:
        # First on while one is surely above ε, and then until none may be.
        for beyond in ruler.unmixed, ruler.unsettled:
            longest = limit
            while beyond(distances, t).any():
                if ruler.unmixed(distances, t).any():
                    lower, worst = t + 1, int(distances.argmax())
                elif ruler.exhausted(t):
                    return stopped("rounding errors have grown as large as ε")
                if t >= limit:
                    return stopped(f"to go on beyond {limit:,} steps is over the budget")
                stride = min(product.stride + t // _STRIDES_PER_E_FOLD, longest, limit - t)
                before = laws.copy() if stride > 1 else laws
                laws, spare = product.advance(laws, spare, stride)
                reached = product.distances(laws, law)
                if stride == 1 or beyond(reached, t + stride).any():
                    distances, t = reached, t + stride
                else:
                    laws[:], longest = before, stride // 2
                progress(t / limit)
    return stopped(None if lower == t else "the distance is too close to ε to tell", t)


def steps_within(product: BlockProduct, seconds: float) -> int:
    return int(seconds / product.seconds(1))


def follow_rows(finite: FiniteChain, rows: Array, eps: Fraction, limit: int) -> Mixing:
    """From the slowest of up to 16 states, by position."""
    product = finite.product(forward=True)
    product.expect(limit)
    laws, lanes = product.blank(), np.resize(rows, product.lanes)
    laws[lanes, np.arange(product.lanes)] = 1
    found = follow(finite, product, laws, eps, limit)
    return attrs.evolve(found, worst=int(lanes[found.worst]), starts=len(rows))


class _Entered(FiniteChain):
    """The chain with one more state, whose row is the starting law."""

    def __init__(self, finite: FiniteChain, start: Mapping[int, Fraction]) -> None:
        size, self.inner, self.start = len(finite), finite, start
        row = np.zeros((1, size))
        row[0, list(start)] = list(map(float, start.values()))
        rows = csr_array(vstack([finite.matrix, csr_array(row)], format="csr"))
        matrix = csr_array((rows.data, rows.indices, rows.indptr), shape=(size + 1, size + 1))
        states, error = States(np.arange(size + 1)), max(finite.error, ROUNDOFF)
        super().__init__(finite.chain, states, matrix, error, finite.budget, whole=False)
        law = finite.stationary
        self.stationary = attrs.evolve(law, logs=np.append(law.logs, -math.inf))

    @cached_property
    def exact_rows(self) -> list[dict[int, Number]]:
        return [*self.inner.exact_rows, {**self.start}]


def follow_law(finite: FiniteChain, start: Mapping[int, Fraction], eps: Fraction) -> Mixing:
    """From a law on the states' positions, step by step, for as long as the budget allows."""
    product = finite.product(forward=True, single=True)
    laws = product.blank()
    laws[list(start), 0] = list(map(float, start.values()))
    return follow(finite, product, laws, eps, steps_within(product, finite.budget.seconds))


def mixing_time_from(finite: FiniteChain, eps: Fraction, start: Mapping[int, Fraction]) -> Mixing:
    """τ(ε) as a `Mixing`, from a law `start` on positions. Near ties are settled exactly if
    affordable."""
    if not finite.structure.mixes:
        raise Declined("the chain never mixes")
    size, stepped = len(finite), None
    if size > _SQUARE_UP_TO:
        # Beyond this many seconds of steps, to square the matrix is quicker.
        brief = finite.under(finite.budget.at_most(_SQUARINGS * rates.DENSE * size**3))
        stepped = follow_law(brief, start, eps)
        if stepped.shortfall is None or (stepped.upper is None and brief.budget is finite.budget):
            return stepped
    found = mixing_time(_Entered(finite, start), eps, only=size)
    lower, upper = max(0, found.lower - 1), None if found.upper is None else found.upper - 1
    if stepped is not None and found.shortfall:
        lower, upper = max(lower, stepped.lower), stepped.upper if upper is None else upper
    return Mixing(lower, upper, 0, 1, None if lower == upper else found.shortfall)
