"""Encloses every start of a chain that sweeps its vertices in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from mixwell import (
    Array,
    Budget,
    Chain,
    Draw,
    LocalChain,
    NotApplicable,
    Order,
    is_single_site,
    sampling,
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
    if type(chain) is not LocalChain:
        return sampling.envelope_of(chain, budget)
    if chain.region is not None or not is_single_site(chain.base):
        raise NotApplicable("it is for updates of one vertex, not of regions")
    if chain.scan == "random":
        return sampling.envelope_of(chain.base, budget)
    if Order.of(chain.base).precedes:
        raise NotApplicable("a declared order is checked for random picks, and not for sweeps")
    by_site = sampling.envelope_of(chain.base, budget)
    inner = by_site.runner
    runner = Runner(
        _Sweeps(inner.mover, chain.visits),
        chain,
        inner.like,
        inner.numeric,
        inner.effort,
        inner.compiled,
        compared=chain.reads > _MOST_READS_COMPARED,
    )
    parts = by_site.everything, by_site.kind, by_site.how, by_site.condition, by_site.values
    return _SweptEnvelope(runner, *parts, by_site=by_site)
