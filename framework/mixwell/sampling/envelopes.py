"""Movers that follow every start at once, by enclosing their images under one random map."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from mixwell.budget import Budget
from mixwell.capabilities import Order
from mixwell.compose.model import Model, is_derived
from mixwell.compose.pairwise import Pairwise
from mixwell.compose.sites import Site, SiteChain, is_single_site, site_at
from mixwell.engine.draws.random_map import Shared
from mixwell.engine.primitives import Room, blank, neighbor_values, next_word, unit_interval
from mixwell.engine.running.batches import Runner
from mixwell.engine.running.loops import SiteMover, on_rows, store
from mixwell.engine.running.state_rows import is_compilable
from mixwell.errors import Declined, NotApplicable, StepError
from mixwell.graph import Array
from mixwell.numbers import log, upper
from mixwell.protocols import Chain
from mixwell.sampling.factor_sets import factor_sets
from mixwell.sampling.orders import KeptOrder, attraction_of, declared_order
from mixwell.sampling.signed_sets import signed_sets

INDEXES_SAFELY = True

# Products of weights must stay well inside the range of floats.
_MOST_LOG_WEIGHT = 600
# A set of values is one whole number.
_MOST_VALUES = 62


def _refill(room: Room, draw: Any) -> Any:
    """Each step takes the same number of words, so that the map does not depend on the states."""
    uniforms = blank(room)
    for k in range(1, len(uniforms)):
        uniforms[k] = unit_interval(next_word(draw.stream))
    return uniforms


@attrs.frozen
class Extremes:
    """The bottom and the top of a monotone chain."""

    chain: Chain
    uniforms: Room

    def run(self, copies: Array, draw: Any, sites: Array, steps: int) -> int:
        low, high = copies[0], copies[1]
        for _ in range(steps):
            uniforms = _refill(self.uniforms, draw)
            low = self.chain.step(low, Shared(uniforms))
            uniforms[0] = 0
            high = self.chain.step(high, Shared(uniforms))
        store(copies[0], low)
        store(copies[1], high)
        return steps


@attrs.frozen
class Intervals(SiteMover):
    """The least and the greatest value that each site may hold."""

    uniforms: Room
    attracts: bool

    def seen(self, own: Array, others: Array, vertex: int) -> Site:
        site = site_at(self.chain, others, vertex)
        return Site(own[vertex], site.around, site.kind, site.room)

    def move(self, first: Array, last: Array, vertex: int, draw: Any) -> int:
        lowering, raising = (first, last) if self.attracts else (last, first)
        uniforms = _refill(self.uniforms, draw)
        first[vertex] = self.chain.update(self.seen(first, lowering, vertex), Shared(uniforms))
        uniforms[0] = 0
        last[vertex] = self.chain.update(self.seen(last, raising, vertex), Shared(uniforms))
        return 0


@attrs.frozen
class Sets(SiteMover):
    """The set of values that each site may hold, as bits: a bounding chain.

    The random map is a race. Each value has an exponential clock that runs at the speed of its
    weight, and the first to ring wins, which is the heat-bath law. A value may win unless, even at
    its greatest weight, it is sure to be beaten.

    `levels[c]` has the distinct entries of row c of the table in increasing order, and
    `holders[c]` the neighbours' values that give each. One neighbour keeps at most `spoils` values
    below their greatest weight. Vertex v has the weights `activities[row_of[v]]`. `couplings` are in
    step with the graph's `indices`, or empty if all are 1.
    """

    activities: Array
    row_of: Array
    couplings: Array
    levels: Array
    holders: Array
    spoils: int
    soonest: Room

    def move(self, first: Array, last: Array, vertex: int, draw: Any) -> int:
        graph, count = self.chain.graph, self.activities.shape[1]
        around = neighbor_values(first, graph.ends, graph.starts[vertex], graph.starts[vertex + 1])
        spoilt = 0
        for held in around:
            spoilt += self.spoils * (held & (held - 1) != 0)
        soonest, deadline, rivals = blank(self.soonest), math.inf, 0
        for value in range(count):
            least = most = self.activities[self.row_of[vertex], value]
            edge = graph.starts[vertex]
            for held in around:
                low, high = self.reach(value, held)
                if len(self.couplings):
                    low, high = low ** self.couplings[edge], high ** self.couplings[edge]
                    low, high, edge = min(low, high), max(low, high), edge + 1
                least, most = least * low, most * high
            clock = -math.log(1 - unit_interval(next_word(draw.stream)))
            soonest[value] = clock / most if most > 0 else math.inf
            deadline = min(deadline, clock / least if least > 0 else math.inf)
            rivals += most > 0
        # If every weight may be zero, the site may hold.
        possible = first[vertex] if deadline == math.inf and rivals <= spoilt else 0
        for value in range(count):
            if soonest[value] <= deadline and soonest[value] < math.inf:
                ahead = 0
                for other in range(count):
                    ahead += soonest[other] < soonest[value]
                if ahead <= spoilt:
                    possible |= 1 << value
        first[vertex] = possible
        return 0

    def reach(self, value: int, held: int) -> tuple[float, float]:
        """The least and greatest factor that a neighbour with this set gives to the value."""
        low, high = math.inf, 0.0
        for k in range(self.levels.shape[1]):
            level, given = self.levels[value, k], self.holders[value, k] & held
            low = level if given and level < low else low
            high = level if given else high
        return low, high


@attrs.frozen(eq=False)
class Envelope:
    """A runner, and the run that encloses every state. Once a run has closed, all starts have met.

    That is so if the `condition` holds, where there is one. `values` is set if the run holds sets of
    them.
    """

    runner: Runner
    everything: Array
    kind: str
    how: str
    condition: str | None = None
    values: Array | None = None

    def opened(self, count: int) -> Array:
        return np.repeat(self.everything[None], count, axis=0)

    def doubts(self, runs: Array) -> Array:
        """For each run, whether each of its entries still depends on the start."""
        low, high = runs[:, 0], runs[:, -1]
        if isinstance(self.runner.mover, Intervals) and (low > high).any():
            raise StepError("the update keeps no order: its least state passed its greatest")
        return np.asarray(low != high if self.values is None else low & (low - 1) != 0)

    def closed(self, runs: Array) -> Array:
        return np.asarray(~self.doubts(runs).any(axis=1))

    def block(self, runs: Array) -> Array:
        """The one state in each of these closed runs."""
        if self.values is None:
            return self.runner.block(runs[:, 0])
        return self.values[np.bitwise_count(runs[:, 0] - 1)]  # type: ignore[no-any-return]

    @property
    def shortest(self) -> int:
        """No run that is worth a look is shorter."""
        return int(self.everything.shape[1])


def envelope_of(chain: Chain, budget: Budget) -> Envelope:
    """From the chain's target, its update or its declared order. Declines if none serves."""
    if is_derived(chain) and chain.rule != "metropolis":
        if not isinstance(chain.stated, Pairwise):
            return _of_factors(chain, budget)
        if sign := chain.stated.attraction:
            return _intervals(chain, KeptOrder(1, "its order follows from its weights", None, sign))
        if len(chain.values) == 2 and chain.stated.is_soft:
            return _of_sets(chain, signed_sets(chain, chain.stated), 1)
        return _sets(chain, chain.stated)
    if is_single_site(chain) and not Order.of(chain).precedes:
        return _intervals(chain, attraction_of(chain, budget))
    kept, extremes = declared_order(chain, budget), Order.of(chain).extremes
    assert extremes is not None
    bottom, top = extremes()
    mover = Extremes(on_rows(chain, bottom), Room(1 + kept.draws))
    runner = Runner(mover, chain, bottom, is_compilable(chain, bottom), 2)
    return Envelope(runner, runner.rows(bottom, top), "monotone coupling", kept.how, kept.condition)


def _intervals(chain: SiteChain, kept: KeptOrder) -> Envelope:
    mover = Intervals(chain, Room(1 + kept.draws), kept.sign > 0)
    runner = Runner(mover, chain, chain.space.member(), True, 2, None if chain.compiles else False)
    ends = np.array([[min(chain.values)], [max(chain.values)]], chain.space.dtype)
    kind = "monotone coupling" if kept.sign > 0 else "antimonotone coupling"
    return Envelope(runner, np.repeat(ends, chain.graph.n, axis=1), kind, kept.how, kept.condition)


def _of_factors(chain: Model, budget: Budget) -> Envelope:
    # With more than two values, an order encloses the states more tightly than sets do.
    if len(chain.values) > 2:
        with suppress(Declined):
            kept = attraction_of(chain, budget)
            if kept.condition is None or len(chain.values) > _MOST_VALUES:
                return _intervals(chain, kept)
    if len(chain.values) > _MOST_VALUES:
        raise NotApplicable(f"a bounding chain takes at most {_MOST_VALUES} values")
    mover, effort = factor_sets(chain)
    runner = Runner(mover, chain, chain.space.member(), True, effort)
    everything = (2**mover.sizes - 1)[None].astype(np.min_scalar_type(-(2 ** len(chain.values))))
    values = np.array(chain.values, chain.space.dtype)
    return Envelope(runner, everything, "bounding chain", "made from its tables", None, values)


def _sets(chain: Model, target: Pairwise) -> Envelope:
    count, graph, strengths = len(chain.values), chain.graph, target.strengths
    if count > _MOST_VALUES:
        raise NotApplicable(f"a bounding chain takes at most {_MOST_VALUES} values")
    logs, row_of = target.rough_vertex_logs, target.vertex_tables[1]
    couplings, strongest = np.zeros(0), float(graph.max_degree)
    if strengths.edges is not None:
        couplings = np.array(strengths.levels, float)[strengths.edges]
        strongest = np.bincount(graph.indices, abs(couplings)).max()
    own = abs(logs).max()
    beside = max(abs(log(entry)) for entry in (*target.edge_table.flat, 1) if upper(entry))
    if own + max(1, strongest) * beside > _MOST_LOG_WEIGHT:
        raise Declined("the weights at a site span too many orders for a bounding chain")
    table = target.edge_table.astype(float)
    distinct = [np.unique(row) for row in table]
    width = max(map(len, distinct))
    levels = np.array([np.pad(row, (0, width - len(row)), "edge") for row in distinct])
    holders = (table[:, None, :] == levels[:, :, None]) @ (1 << np.arange(count))
    # Under a negative coupling, the least entry gives the greatest weight.
    tables = [table, -table] if (couplings < 0).any() else [table]
    spoils = max(int((one < one.max(axis=1, keepdims=True)).sum(axis=0).max()) for one in tables)
    weights = np.exp(logs), row_of, couplings, levels, holders
    return _of_sets(chain, Sets(chain, *weights, spoils, Room(count)), 2 + count)


def _of_sets(chain: Model, mover: SiteMover, effort: float) -> Envelope:
    count, graph = len(chain.values), chain.graph
    runner = Runner(mover, chain, chain.space.member(), True, effort)
    everything = np.full((1, graph.n), 2**count - 1, np.min_scalar_type(-(2**count)))
    values = np.array(chain.values, chain.space.dtype)
    return Envelope(runner, everything, "bounding chain", "made from its weights", None, values)
