"""The laws of an update that is derived from a target, on one shape of patch, in floats.

Weights are products and sums of positive floats, so each probability has a known relative error.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF, ratio, upper
from mixwell.proofs.local.shapes import PatchShape
from mixwell.proofs.path_coupling.rows import FINEST_UNIT

_LEAST_LOG_WEIGHT = -600


class Fillings:
    """The `rows` are the ways to fill a shape's cells. They are weighed beside any boundary.

    For heat-bath, those that the cells alone forbid are left out.
    """

    def __init__(
        self, shape: PatchShape, sizes: list[int], tables: list[Array], *, metropolis: bool
    ) -> None:
        self.shape, self.metropolis = shape, metropolis
        scaled = {label: _scaled(tables[label]) for label, _ in shape.terms}
        least = sum(math.log(scaled[a][scaled[a] > 0].min()) for a, _ in shape.terms)
        if least < _LEAST_LOG_WEIGHT:
            raise Declined("the weights on a patch span too many orders")
        self.rows = np.array(list(product(*map(range, sizes[: shape.cells]))))
        self.strides = np.cumprod([1, *sizes[: shape.cells][:0:-1]])[::-1]
        # Metropolis proposes every value, even at a cell that has fewer.
        self.proposals = max(max(table.shape) for table in tables) ** shape.cells
        self.inner = np.ones(len(self.rows))
        for label, places in shape.terms:
            if max(places) < shape.cells:
                self.inner *= scaled[label][*self.rows[:, places].T]
        self.may_hold = not self.inner.any()
        if not (metropolis or self.may_hold):
            self.rows, self.inner = self.rows[self.inner > 0], self.inner[self.inner > 0]
        self.outer = []
        for label, places in shape.terms:
            if outside := [axis for axis, place in enumerate(places) if place >= shape.cells]:
                table = np.moveaxis(scaled[label], outside, range(len(outside)))
                cells = self.rows[:, [place for place in places if place < shape.cells]]
                by_boundary = np.ascontiguousarray(table[..., *cells.T])
                self.outer.append(([places[axis] for axis in outside], by_boundary))
        self.error = (6 * len(shape.terms) + 2 * len(self.rows) + 16) * ROUNDOFF

    def laws(self, cases: Array) -> Array:
        """A row for each case, within a relative `error`. It is zero if heat-bath must hold."""
        weights = np.tile(self.inner, (len(cases), 1))
        for places, table in self.outer:
            weights *= table[*cases[:, places].T]
        if self.metropolis:
            return self._by_metropolis(weights, cases[:, : self.shape.cells] @ self.strides)
        totals = weights.sum(axis=1, keepdims=True)
        self.may_hold |= not totals.all()
        return weights / np.where(totals > 0, totals, 1)

    def _by_metropolis(self, weights: Array, present: Array) -> Array:
        """The chance of holding is only bounded from below, which is all that `masses` needs."""
        rows = np.arange(len(weights))
        current = weights[rows, present][:, None]
        laws: Array = np.where(
            weights >= current, weights > 0, weights / np.where(current > 0, current, 1)
        )
        laws /= self.proposals
        laws[rows, present] = 0
        laws[rows, present] = 1 - laws.sum(axis=1) - 2 * self.error
        return laws

    def masses(self, law: Array) -> Array:
        return np.floor(law * (1 - self.error) * FINEST_UNIT).astype(np.int64)


def _scaled(table: Array) -> Array:
    """In floats, with 1 as the largest entry. A positive entry stays positive."""
    largest = max(table.flat, key=upper)
    entries = [
        max(float(ratio(entry, largest)), 1e-300) if upper(entry) else 0 for entry in table.flat
    ]
    return np.reshape(entries, table.shape).astype(float)
