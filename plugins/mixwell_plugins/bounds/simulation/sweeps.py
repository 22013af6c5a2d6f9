"""Encloses every start of a chain that sweeps its vertices in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from mixwell import (
    Array,
    Budget,
    Chain,
    Draw,
    NotApplicable,
    Order,
    sampling,
    seal_of,
    unscheduled,
)
from mixwell.sampling import Envelope, Runner

INDEXES_SAFELY = True

# Compiled code is compared with Python on whole steps, and a longer sweep takes Python too long.
_MOST_READS_COMPARED = 50_000


@attrs.frozen(eq=False)
class _Sweeps:
    """The move that encloses one vertex's update, at each of the `visits` in turn."""

    by_site: Any
    visits: Sequence[int]

    def run(self, copies: Array, draw: Draw, sites: object, steps: int) -> int:
        first, last = copies[0], copies[len(copies) - 1]
        for _ in range(steps):
            for vertex in self.visits:
                self.by_site.move(first, last, vertex, draw)
        return steps


@attrs.frozen(eq=False, kw_only=True)
class _SweptEnvelope(Envelope):
    by_site: Envelope

    def doubts(self, runs: Array) -> Array:
        return self.by_site.doubts(runs)

    @property
    def shortest(self) -> int:
        return 1


def scheduled_envelope(chain: Chain, budget: Budget) -> Envelope:
    """One whose steps are those of the chain: sweeps, if it scans."""
    seal, base = seal_of(chain), unscheduled(chain)
    if seal is None or base is chain:
        return sampling.envelope_of(chain, budget)
    if not seal.is_by_vertex:
        raise NotApplicable("it is for updates of one vertex, not of regions")
    if seal.visits is None:
        return sampling.envelope_of(base, budget)
    if Order.of(base).precedes:
        raise NotApplicable("a declared order is checked for random picks, and not for sweeps")
    by_site, graph = sampling.envelope_of(base, budget), seal.graph
    if not hasattr((inner := by_site.runner).mover, "move"):
        raise NotApplicable("its update keeps no order among the values")
    runner = Runner(
        _Sweeps(inner.mover, seal.visits.astype(np.int32).data),
        chain,
        inner.like,
        inner.numeric,
        inner.effort,
        inner.compiled,
        compared=(graph.n + graph.m) * (4 + len(seal.values)) > _MOST_READS_COMPARED,
    )
    parts = by_site.everything, by_site.kind, by_site.how, by_site.condition, by_site.values
    return _SweptEnvelope(runner, *parts, by_site=by_site)
