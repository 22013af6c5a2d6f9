"""Rewiring two edges at a time."""

from __future__ import annotations

from functools import cached_property

import numpy as np

import mixwell
from mixwell import Array, Draw, Graph, State
from mixwell_plugins.switches.space import SameDegrees


@mixwell.component
class Switch:
    """Simple graphs with the same degrees, uniformly: pick two edges and rewire them.

    It holds if the edges meet, or if a new edge is there already. A state lists each vertex's
    neighbours in order, one vertex after another.

    >>> report = mixwell.analyze(mixwell.create("switch", graph="cycle:6"), bounds="exact")
    >>> report.states, report.mixing_time.upper
    (70, 6)
    """

    graph: Graph

    @cached_property
    def space(self) -> SameDegrees:
        return SameDegrees(self.graph)

    @cached_property
    def owner(self) -> Array:
        return self.space.owners

    @mixwell.kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        if len(x) < 4:
            return x
        # Positions are edges with a direction, and the directions choose the rewiring.
        ab, cd = draw.integer(len(x)), draw.integer(len(x) - 2)
        a, b = int(self.owner[ab]), x[ab]
        ba = self._place(x, b, a)
        cd += cd >= min(ab, ba)
        cd += cd >= max(ab, ba)
        c, d = int(self.owner[cd]), x[cd]
        if a == c or a == d or b == c or b == d:  # noqa: SIM109
            return x
        if x[self._place(x, a, d)] == d or x[self._place(x, c, b)] == b:
            return x
        self._replace(x, d, self._place(x, d, c), a)
        self._replace(x, a, ab, d)
        self._replace(x, b, ba, c)
        self._replace(x, c, cd, b)
        return x

    def _place(self, x: list[int], vertex: int, neighbor: int) -> int:
        """The neighbour's position in the vertex's list, if it is there."""
        first = int(self.graph.starts[vertex])
        count = self.graph.starts[vertex + 1] - first
        while count > 1:
            half = count >> 1
            first += half * (x[first + half] <= neighbor)
            count -= half
        return first

    def _replace(self, x: list[int], vertex: int, at: int, neighbor: int) -> None:
        """Overwrite one position, and keep the vertex's list in order."""
        while at > self.graph.starts[vertex] and x[at - 1] > neighbor:
            x[at] = x[at - 1]
            at -= 1
        while at + 1 < self.graph.starts[vertex + 1] and x[at + 1] < neighbor:
            x[at] = x[at + 1]
            at += 1
        x[at] = neighbor

    def weight(self, state: State) -> int:
        return 1

    def resemblance(self, start: State, block: Array) -> Array:
        """How many of the start's edges are left."""
        tails = self.owner.astype(np.int64) * self.graph.n
        arcs = tails + np.array(start)
        # A state's arcs are in order, so each row is searched in one sweep.
        found = (arcs.take(arcs.searchsorted(row), mode="clip") == row for row in block + tails)
        return np.array([np.count_nonzero(kept) // 2 for kept in found])
