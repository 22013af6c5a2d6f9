"""Bounding chains for pairwise targets: one for any values, and a quicker one for two."""

from __future__ import annotations

import math
from typing import Any

import attrs
import numpy as np

from mixwell.compose.statistics import float_logarithms
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.engine.primitives import Room, blank, neighbor_values, next_word, unit_interval
from mixwell.engine.running.loops import SiteMover
from mixwell.graph import Array
from mixwell.numbers import log, upper
from mixwell.sampling.factor_sets import require_within_floats
from mixwell.sealed.pairwise import Pairwise

INDEXES_SAFELY = True

# The values that a site may hold, as bits.
_FIRST, _SECOND, _EITHER = 1, 2, 3


@attrs.frozen
class Sets(SiteMover):
    """The set of values that each site may hold, as bits: a bounding chain.

    The random map is a race. Each value has an exponential clock that runs at the speed of its
    weight, and the first to ring wins, which is the heat-bath law. A value may win unless, even at
    its greatest weight, it is sure to be beaten.

    `levels[c]` has the distinct entries of row c of the table in increasing order, and
    `holders[c]` the neighbours' values that give each. One neighbour keeps at most `spoils` values
    below their greatest weight. Vertex v has the weights `activities[row_of[v]]`. `couplings` are in
    step with the graph's `indices`, or empty if all are 1. Otherwise `levels` are logarithms, since
    a weight that is 1 as a float may be far from 1 when raised to a coupling.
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
                    coupling = self.couplings[edge]
                    low, high = math.exp(low * coupling), math.exp(high * coupling)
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


def pair_sets(chain: SiteStepper, target: Pairwise) -> Sets:
    count, graph, strengths = len(chain.values), chain.graph, target.strengths
    logs, row_of = target.rough_vertex_logs, target.vertex_tables[1]
    couplings, strongest = np.zeros(0), float(graph.max_degree)
    if strengths.edges is not None:
        couplings = np.array(strengths.levels, float)[strengths.edges]
        strongest = np.bincount(graph.indices, abs(couplings)).max()
    own = abs(logs).max()
    beside = max(abs(log(entry)) for entry in (*target.edge_table.flat, 1) if upper(entry))
    require_within_floats(own + max(1, strongest) * beside)
    table = target.edge_table
    table = float_logarithms(table) if len(couplings) else table.astype(float)
    distinct = [np.unique(row) for row in table]
    width = max(map(len, distinct))
    levels = np.array([np.pad(row, (0, width - len(row)), "edge") for row in distinct])
    holders = (table[:, None, :] == levels[:, :, None]) @ (1 << np.arange(count))
    # Under a negative coupling, the least entry gives the greatest weight.
    tables = [table, -table] if (couplings < 0).any() else [table]
    spoils = max(int((one < one.max(axis=1, keepdims=True)).sum(axis=0).max()) for one in tables)
    weights = np.exp(logs), row_of, couplings, levels, holders
    return Sets(chain, *weights, spoils, Room(count))


@attrs.frozen
class SignedSets(SiteMover):
    """The log-odds of a vertex's second value are its entry of `fields`, plus the `pulls` of the
    neighbours that hold their second value, less those of the others.

    Heat-bath takes that value if the log-odds pass a logistic threshold. The neighbours that may hold
    either value leave an interval of log-odds, and the site is in doubt if the threshold is in it.
    """

    fields: Array
    pulls: Array

    def move(self, first: Array, last: Array, vertex: int, draw: Any) -> int:
        graph, middle, doubt = self.chain.graph, self.fields[vertex], 0.0
        for arc in range(graph.starts[vertex], graph.starts[vertex + 1]):
            held, pull = first[graph.ends[arc]], self.pulls[arc]
            middle += pull * ((held >> 1) - (held & 1))
            doubt += abs(pull) * (held == _EITHER)
        point = unit_interval(next_word(draw.stream))
        excess = math.log(point / (1 - point)) - middle if point else -math.inf
        first[vertex] = _FIRST * (excess >= -doubt) + _SECOND * (excess < doubt)
        return 0


def signed_sets(chain: SiteStepper, target: Pairwise) -> SignedSets:
    """For a soft target of two values."""
    graph, strengths, table = target.graph, target.strengths, target.edge_table
    couplings = np.ones(len(graph.indices))
    if strengths.edges is not None:
        couplings = np.array(strengths.levels, float)[strengths.edges]
    beside_first, beside_second = (log(table[1, k]) - log(table[0, k]) for k in (0, 1))
    own = np.diff(target.rough_vertex_logs)[target.vertex_tables[1], 0]
    totals = np.bincount(graph.indices, couplings, graph.n)
    fields = own + totals * (beside_first + beside_second) / 2
    return SignedSets(chain, fields, couplings * (beside_second - beside_first) / 2)
