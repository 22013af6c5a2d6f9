"""Exchanging one edge of a spanning tree."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

import mixwell
from mixwell import Array, Draw, Graph, InputError, State, Strengths, show
from mixwell_plugins.trees.space import NO_PARENT, ROOT, Parents

# What a step costs, in entries read: for itself, for an arc of a subtree, and for a cycle's edge.
_STEP_READS, _ARC_READS, _CYCLE_READS = 100, 10, 8


def _leaves(block: Array) -> Array:
    rows, n = block.shape
    children = np.bincount(
        (block + n * np.arange(rows)[:, None])[:, 1:].ravel(), minlength=rows * n
    )
    return np.asarray((children.reshape(rows, n) + (block != NO_PARENT) == 1).sum(axis=1))


@mixwell.component
class SpanningTrees:
    """Spanning trees, by the product of their weights: drop a picked edge, and rejoin the parts.

    The new edge, which may be the old one, is drawn in proportion to its weight. A state gives each
    vertex's parent on the way to the first vertex, which has −1.

    >>> report = mixwell.analyze(mixwell.create("spanning-trees", graph="complete:4"), bounds="exact")
    >>> report.states
    16
    """

    graph: Graph
    weighted: bool = True
    """Use the weights of the edges, if there are any. This is the default."""
    rule: Literal["cut", "cycle"] = "cut"
    """Under cycle, add a picked edge and drop one of the cycle that it closes, in proportion to
    1/weight. On a sparse graph such a step is far quicker."""

    def __attrs_post_init__(self) -> None:
        if self.graph.m and (least := min(self.weights)) <= 0:
            raise InputError(
                f"{self.graph.source or 'the graph'} has an edge of weight {show(least)}; "
                "spanning trees need positive weights, or --no-weighted"
            )
        _ = self.space.breadth_first  # A graph in pieces is refused now.

    @cached_property
    def space(self) -> Parents:
        return Parents(self.graph)

    @cached_property
    def strengths(self) -> Strengths:
        return self.graph.strengths(self.weighted)

    @cached_property
    def levels(self) -> Array:
        """For each entry of `graph.indices`, the position of its weight in `weights`."""
        edges = self.strengths.edges
        return np.zeros(2 * self.graph.m, np.int32) if edges is None else edges

    @cached_property
    def weights(self) -> Sequence[Fraction]:
        return list(self.strengths.levels)

    @cached_property
    def resistances(self) -> Sequence[Fraction]:
        return [1 / weight for weight in self.weights]

    @cached_property
    def first_tree(self) -> Array:
        return self.space.breadth_first[1]

    @cached_property
    def spare_edges(self) -> Array:
        """Those outside `first_tree`."""
        edges = self.graph.edges()
        return np.asarray(edges[(self.first_tree[edges] != edges[:, ::-1]).all(axis=1)])

    @property
    def rank(self) -> int:
        """The number of edges among which a step picks."""
        return self.graph.n - 1 if self.rule == "cut" else self.graph.m - self.graph.n + 1

    @cached_property
    def step(self) -> Any:
        return self._across_a_cut if self.rule == "cut" else self._round_a_cycle

    @mixwell.kernel
    def _across_a_cut(self, x: list[int], draw: Draw) -> list[int]:
        if len(self.spare_edges) == 0:
            return x
        starts, ends, top = self.graph.starts, self.graph.ends, 1 + draw.integer(len(x) - 1)
        # For the time being, a vertex of the part that is cut off holds −2 − its parent.
        below, searched = [top], 0
        x[top] = -2 - x[top]
        while searched < len(below):
            vertex, searched = below[searched], searched + 1
            for arc in range(starts[vertex], starts[vertex + 1]):
                if x[ends[arc]] == vertex:
                    x[ends[arc]] = -2 - vertex
                    below.append(int(ends[arc]))
        across = [
            arc
            for vertex in below
            for arc in range(starts[vertex], starts[vertex + 1])
            if x[ends[arc]] >= NO_PARENT
        ]
        for vertex in below:
            x[vertex] = -2 - x[vertex]
        if len(self.weights) == 1:
            new = draw.choice(across)
        else:
            new = across[draw.weighted([self.weights[self.levels[arc]] for arc in across])]
        self._hang(x, int(self.space.owners[new]), ends[new], top)
        return x

    @mixwell.kernel
    def _round_a_cycle(self, x: list[int], draw: Draw) -> list[int]:
        if len(self.spare_edges) == 0:
            return x
        spare = draw.integer(len(self.spare_edges))
        u, v = int(self.spare_edges[spare, 0]), int(self.spare_edges[spare, 1])
        # Matching each vertex's edge in x with its edge in the first tree, again and again, takes
        # the edges outside the first tree one to one to those outside x.
        while x[u] == v or x[v] == u:
            u = u if x[u] == v else v
            v = int(self.first_tree[u])
        # Each edge of the cycle, but the new one, goes by its lower end.
        from_u, from_v = self._to_the_fork(x, u, v)
        lower, vertex = [0] * (from_u + from_v), u
        for k in range(len(lower)):
            lower[k] = v if k == from_u else vertex
            vertex = int(x[lower[k]])
        if len(self.weights) == 1:
            dropped = draw.integer(len(lower) + 1)
        else:
            odds = [self.resistances[self._level(w, x[w])] for w in lower]
            odds.append(self.resistances[self._level(u, v)])
            dropped = draw.weighted(odds)
        if dropped < from_u:
            self._hang(x, u, v, lower[dropped])
        elif dropped < len(lower):
            self._hang(x, v, u, lower[dropped])
        return x

    def _to_the_fork(self, x: list[int], u: int, v: int) -> tuple[int, int]:
        """The steps from each to their nearest common ancestor, in time proportional to them."""
        reach, ahead, up_u, up_v = 1, u, 0, 0
        while True:
            while up_u < reach and ahead != ROOT:
                ahead, up_u = int(x[ahead]), up_u + 1
            chaser, up_v = v, 0
            while up_v < 2 * reach and chaser != ahead and chaser != ROOT:
                chaser, up_v = int(x[chaser]), up_v + 1
            if chaser == ahead:
                break
            reach *= 2
        from_u, from_v = 0, 0
        while u != v:
            if up_u - from_u > up_v - from_v:
                u, from_u = int(x[u]), from_u + 1
            else:
                v, from_v = int(x[v]), from_v + 1
        return from_u, from_v

    def _level(self, vertex: int, neighbor: int) -> int:
        first, end = int(self.graph.starts[vertex]), int(self.graph.starts[vertex + 1])
        while end - first > 1:
            middle = (first + end) >> 1
            if self.graph.ends[middle] <= neighbor:
                first = middle
            else:
                end = middle
        return int(self.levels[first])

    def _hang(self, x: list[int], vertex: int, parent: int, top: int) -> None:
        """Hang the subtree of `top` from the new parent, by this vertex of it."""
        while vertex != top:
            above = int(x[vertex])
            x[vertex] = parent
            parent, vertex = vertex, above
        x[top] = parent

    def weight(self, state: State) -> Fraction:
        levels, counts = np.unique(self.levels[self.space.arcs_of(state)], return_counts=True)
        each = zip(levels.tolist(), counts.tolist(), strict=True)
        return math.prod((self.weights[level] ** count for level, count in each), start=Fraction(1))

    def notes(self) -> Iterator[str]:
        yield self.graph.summary(["repeats", "weights"] if self.weighted else ["repeats"])

    def reads(self) -> float:
        """A tree's mean depth is also the mean size of a subtree. It is about √n on a dense graph,
        and the distance from the root to the power 5/4 on a grid."""
        n = self.graph.n
        depth = max(math.sqrt(n), min(n / 2, self._least_mean_depth**1.25))
        if self.rule == "cycle":
            return _STEP_READS + _CYCLE_READS * depth
        return _STEP_READS + _ARC_READS * depth * 2 * self.graph.m / n

    @cached_property
    def _least_mean_depth(self) -> float:
        from scipy.sparse.csgraph import dijkstra

        return float(dijkstra(self.graph.adjacency(), indices=[ROOT], unweighted=True).mean())

    def resemblance(self, start: State, block: Array) -> Array:
        """How many of the start's edges are left."""
        parents = np.array(start)
        turned = (parents[block] == np.arange(self.graph.n)) & (block != NO_PARENT)
        return np.asarray(((block == parents) | turned).sum(axis=1) - 1)

    def statistics(self) -> Mapping[str, Callable[[Array], Array]]:
        return {"leaves": mixwell.Statistic(_leaves, 0, self.graph.n)}

    def reversibility(self) -> str:
        return "a step forgets one edge and redraws it by the weights"
