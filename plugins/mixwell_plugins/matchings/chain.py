"""The monomer–dimer model."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Array, Draw, Graph, State
from mixwell.compose import metropolis_odds
from mixwell_plugins.independent_sets.chain import IndependentSets, fugacity_cooling
from mixwell_plugins.matchings.space import SINGLE, Partners

if TYPE_CHECKING:
    from mixwell.sampling import Cooling

_LARGEST_LINE_GRAPH = 20_000_000


@mixwell.component
class Matchings:
    """Matchings of a graph, weighted by fugacity^size: add, remove or slide a picked edge.

    This is Jerrum and Sinclair's chain, which holds half the time. A state gives each vertex's
    partner, or −1.

    >>> chain = mixwell.create("matchings", graph="grid:2x4")
    >>> mixwell.analyze(chain, bounds="exact").mixing_time.upper
    16
    """

    graph: Graph
    fugacity: Fraction = attrs.field(default=Fraction(1), validator=mixwell.within(above=0))
    """The weight of each edge of the matching."""

    @cached_property
    def space(self) -> Partners:
        return Partners(self.graph)

    @cached_property
    def pairs(self) -> Array:
        return self.graph.edges()

    @cached_property
    def adding(self) -> tuple[Fraction, Fraction]:
        return metropolis_odds(self.fugacity, Fraction(1))

    @cached_property
    def removing(self) -> tuple[Fraction, Fraction]:
        return metropolis_odds(1 / self.fugacity, Fraction(1))

    @mixwell.kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        if len(self.pairs) == 0 or draw.integer(2):
            return x
        edge = draw.integer(len(self.pairs))
        u, v = int(self.pairs[edge, 0]), int(self.pairs[edge, 1])
        if x[u] == v:
            if draw.weighted(self.removing):
                x[u] = x[v] = SINGLE
        elif x[u] == SINGLE and x[v] == SINGLE:
            if draw.weighted(self.adding):
                x[u], x[v] = v, u
        elif x[u] == SINGLE or x[v] == SINGLE:
            x[max(x[u], x[v])] = SINGLE
            x[u], x[v] = v, u
        return x

    def weight(self, state: State) -> Fraction:
        return self.fugacity ** int((len(state) - state.count(SINGLE)) // 2)

    def stand_in(self) -> IndependentSets | None:
        """Matchings are the independent sets of the line graph."""
        from scipy.sparse import csr_array, triu

        graph = self.graph
        if not 0 < np.square(graph.degrees, dtype=float).sum() <= _LARGEST_LINE_GRAPH:
            return None
        ends = csr_array((np.ones(2 * graph.m), self.pairs.ravel(), 2 * np.arange(graph.m + 1)))
        line = Graph.from_arcs(range(graph.m), *triu(ends @ ends.T, 1).coords)
        return IndependentSets(line, self.fugacity)

    def from_stand_in(self, block: Array) -> Array:
        partners = np.full((len(block), self.graph.n), SINGLE, self.space.dtype)
        rows, edges = np.nonzero(block)
        u, v = self.pairs[edges].T
        partners[rows, u], partners[rows, v] = v, u
        return partners

    def cooling(self) -> Cooling:
        return fugacity_cooling(self, lambda block: (block != SINGLE).sum(axis=1) // 2)
