"""The matchings of a graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np

from mixwell import Array, Graph, State
from mixwell.spaces import automorphisms, depth_first, is_row, narrowest, rows_of

SINGLE = -1


@attrs.frozen
class Partners:
    """For each vertex, the position of its partner, or −1 if it has none."""

    graph: Graph

    @property
    def dtype(self) -> np.dtype[Any]:
        return narrowest(self.graph.n)

    def __contains__(self, state: State) -> bool:
        if not is_row(state, self.graph.n, SINGLE, self.graph.n):
            return False
        partner, (u, v) = np.array(state), self.graph.edges().T
        edges = np.count_nonzero((partner[u] == v) & (partner[v] == u))
        return bool(2 * edges == np.count_nonzero(partner != SINGLE))

    def member(self) -> State:
        return (SINGLE,) * self.graph.n

    def least_log_size(self) -> float:
        # Some matching has m/(Δ + 1) edges (Vizing), and each of its subsets counts.
        m = self.graph.m
        return max(math.log(m + 1), math.log(2) * m / (self.graph.max_degree + 1))

    def describe(self, state: State) -> object:
        names = self.graph.names
        return [[names[u], names[v]] for u, v in enumerate(state) if u < v]

    def states(self) -> Iterator[State]:
        return rows_of(self.blocks())

    def blocks(self) -> Iterator[Array]:
        edges = self.graph.edges()

        def extend(level: int, rows: Array) -> Array:
            u, v = edges[level]
            more = rows[(rows[:, u] == SINGLE) & (rows[:, v] == SINGLE)]
            more[:, u], more[:, v] = v, u
            return np.concatenate([rows, more])

        return depth_first(np.full(self.graph.n, SINGLE, self.dtype), len(edges), 2, extend)

    def symmetries(self) -> Iterator[Callable[[Array], Array]]:
        return (partial(_renamed, permutation) for permutation in automorphisms(self.graph))


def _renamed(permutation: Array, block: Array) -> Array:
    return np.append(permutation, SINGLE).astype(block.dtype)[block[:, np.argsort(permutation)]]
