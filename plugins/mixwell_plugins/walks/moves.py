"""Where a walk may go from each vertex, once weights and directions are taken into account."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from mixwell import Array, Draw, Graph, InputError, show


@attrs.frozen(eq=False)
class Moves:
    """From v, the moves are those from `starts[v]` up to `starts[v + 1]`."""

    starts: Array
    heads: Array
    weights: Sequence[Fraction | float] = ()
    repeats: int = 0

    @cached_property
    def targets(self) -> Sequence[int]:
        """`heads` as Python integers, which is what states are."""
        return self.heads.data

    def uniformly(self, vertex: int, draw: Draw) -> int:
        first, end = self.starts[vertex], self.starts[vertex + 1]
        return draw.choice(self.targets[first:end]) if first < end else vertex

    def by_weight(self, vertex: int, draw: Draw) -> int:
        first, end = self.starts[vertex], self.starts[vertex + 1]
        if first == end:
            return vertex
        return self.targets[first:end][draw.weighted(self.weights[first:end])]


def moves_of(graph: Graph, *, weighted: bool, directed: bool) -> Moves:
    if not (weighted or directed):
        return Moves(graph.indptr, graph.indices)
    arcs, name = graph.arcs, graph.source or "the graph"
    if weighted and arcs.weights is None:
        raise InputError(f"{name} has no weights; leave out --weighted")
    if directed and arcs.directed is False:
        raise InputError(f"{name} is undirected; leave out --directed")
    tails, heads, origins = arcs.tails, arcs.heads, np.arange(len(arcs.tails))
    if not directed:
        tails, heads, origins = np.r_[tails, heads], np.r_[heads, tails], np.r_[origins, origins]
    keys, firsts, groups = np.unique(
        tails * np.int64(graph.n) + heads, return_index=True, return_inverse=True
    )
    repeats, weights = len(tails) - len(keys) if directed else 0, []
    if weighted:
        assert arcs.weights is not None
        listed = np.array(list(arcs.weights), object)[origins]

        def edge(k: int) -> str:
            return f"{name}: the edge from {graph.names[tails[k]]} to {graph.names[heads[k]]}"

        others = np.flatnonzero(firsts[groups] != np.arange(len(tails)))
        for k in others[listed[others] != listed[firsts[groups[others]]]][:1]:
            both = f"{show(listed[firsts[groups[k]]])} and {show(listed[k])}"
            advice = "list it once" + ("" if directed else ", or add --directed")
            raise InputError(f"{edge(k)} has two weights, {both}; {advice}")
        signs = np.array([(w.numerator > 0) - (w.numerator < 0) for w in listed[firsts]], int)
        for k in firsts[signs < 0][:1]:
            raise InputError(f"{edge(k)} has the negative weight {show(listed[k])}")
        keys, weights = keys[signs > 0], listed[firsts[signs > 0]].tolist()
    starts = np.searchsorted(keys, np.arange(graph.n + 1) * graph.n)
    return Moves(starts, keys % graph.n, weights, repeats)
