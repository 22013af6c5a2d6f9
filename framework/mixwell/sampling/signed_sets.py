"""A bounding chain for two values, with couplings of either sign."""

from __future__ import annotations

import math
from typing import Any

import attrs
import numpy as np

from mixwell.compose.model import Model
from mixwell.compose.pairwise import Pairwise
from mixwell.engine.primitives import next_word, unit_interval
from mixwell.engine.running.loops import SiteMover
from mixwell.graph import Array
from mixwell.numbers import log

INDEXES_SAFELY = True

# The values that a site may hold, as bits.
_FIRST, _SECOND, _EITHER = 1, 2, 3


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


def signed_sets(chain: Model, target: Pairwise) -> SignedSets:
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
