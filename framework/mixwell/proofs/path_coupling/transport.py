"""Least-cost transport between rows.

Masses are whole numbers held in floats, so the solver's plans have exact marginals. That is checked.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from mixwell import rates
from mixwell.engine.running.state_rows import multipliers
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.proofs.path_coupling.plans import Plans
from mixwell.proofs.path_coupling.rows import WholeRows

_PIVOTS = 10**8
_BATCH_CELLS = 2**20


@cache
def _network_simplex() -> Callable[..., tuple[Array, ...]]:
    # Nearly all the time of POT's `emd` goes to checks that these inputs do not need.
    from ot.lp.emd_wrap import emd_c

    return cast(Callable[..., tuple[Array, ...]], emd_c)


def cheapest_flows(supply: Array, demand: Array, costs: Array) -> Array:
    """Solve a stack of problems of one shape. Those that are identical are solved once."""
    count, sources, sinks = costs.shape
    if sources == 1 or sinks == 1:
        return demand[:, None, :] if sources == 1 else supply[:, :, None]
    costs = np.ascontiguousarray(costs, float)
    keys = np.hstack([supply, demand, costs.reshape(count, -1).view(np.int64)])
    # A float's low bits are often all zero, which would make products collide.
    hashes = (keys ^ (keys >> 32)) @ multipliers(keys.shape[1])
    _, firsts, kind = np.unique(hashes, return_index=True, return_inverse=True)
    if not np.array_equal(keys[firsts][kind], keys):
        firsts = kind = np.arange(count)
    solve = _network_simplex()
    problems = supply[firsts].astype(float), demand[firsts].astype(float), costs[firsts]
    flows = np.array([solve(*one, _PIVOTS, 1)[0] for one in zip(*problems, strict=True)], np.int64)
    if not (
        flows.min() >= 0
        and np.array_equal(flows.sum(axis=2), supply[firsts])
        and np.array_equal(flows.sum(axis=1), demand[firsts])
    ):
        raise Declined("the transport solver gave a plan with wrong marginals")
    return flows[kind]


class _Batch(NamedTuple):
    """Problems of one shape: which pairs they are, and where mass must leave and arrive."""

    owners: Array
    sources: Array
    supply: Array
    sinks: Array
    demand: Array


class Transport:
    """The transport problems for many `pairs` of `rows`, which `solve` takes under any distances.

    By the triangle inequality, mass that both rows give to a state does best to stay there.
    """

    def __init__(self, rows: WholeRows, pairs: Array, *, symmetric: bool = False) -> None:
        self.rows, self.pairs, self.symmetric = rows, pairs, symmetric
        self._batches = list(self._split()) if len(pairs) else []

    @staticmethod
    def seconds(width: float) -> float:
        """The estimated time for one pair of rows with `width` entries each."""
        return rates.ARRAY_ROUND + 5 * rates.ARC * width**2

    def _split(self) -> Iterator[_Batch]:
        excess = self.rows.matrix[self.pairs[:, 0]] - self.rows.matrix[self.pairs[:, 1]]
        more, less = excess.maximum(0), (-excess).maximum(0)
        more.eliminate_zeros()
        less.eliminate_zeros()
        shapes = np.diff(more.indptr).astype(np.int64) << 32 | np.diff(less.indptr)
        for shape in np.unique(shapes[shapes > 0]).tolist():
            sources, sinks = divmod(shape, 2**32)
            alike, most = np.flatnonzero(shapes == shape), _BATCH_CELLS // (sources * sinks) + 1
            for owners in np.split(alike, range(most, len(alike), most)):
                out = more.indptr[owners, None] + np.arange(sources)
                into = less.indptr[owners, None] + np.arange(sinks)
                yield _Batch(
                    owners, more.indices[out], more.data[out], less.indices[into], less.data[into]
                )

    def sources(self) -> Array:
        """The states from which distances are needed."""
        each = (batch.sources.ravel() for batch in self._batches)
        return np.unique(np.concatenate([np.zeros(0, int), *each]))

    def solve(self, distances: Array, progress: Callable[[float], None] | None = None) -> Plans:
        found, done = [np.zeros((4, 0), np.int64)], 0
        for batch in self._batches:
            costs = distances[batch.sources[:, :, None], batch.sinks[:, None, :]]
            # In a standard order, problems that differ only in their numbering become identical.
            rough = np.asarray(costs, float)
            lines = np.argsort(rough.sum(axis=2) + batch.supply / self.rows.unit, kind="stable")
            each = np.arange(len(costs))[:, None]
            rough = rough[each, lines]
            tilt = np.linspace(1, 1.001, rough.shape[1])
            columns = np.argsort(tilt @ rough + batch.demand / self.rows.unit, kind="stable")
            rough = rough.transpose(0, 2, 1)[each, columns].transpose(0, 2, 1)
            flows = cheapest_flows(batch.supply[each, lines], batch.demand[each, columns], rough)
            k, i, j = np.nonzero(flows)
            ends = batch.sources[k, lines[k, i]], batch.sinks[k, columns[k, j]]
            parts = batch.owners[k], *ends, flows[k, i, j]
            found.append(np.array(parts))
            if progress:
                progress((done := done + len(flows)) / len(self.pairs))
        table = np.hstack(found)
        table = table[:, np.argsort(table[0], kind="stable")]
        starts = np.searchsorted(table[0], np.arange(len(self.pairs) + 1))
        rows = self.rows
        return Plans(
            self.pairs, starts, table[1:3].T, table[3], rows.unit, rows.loose, self.symmetric
        )
