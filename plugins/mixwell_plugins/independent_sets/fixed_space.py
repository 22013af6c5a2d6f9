"""The independent sets of one size."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from mixwell import Array, Graph, InputError, State
from mixwell.spaces import automorphisms, depth_first, first_row, is_row, narrowest, rows_of

_SEARCH_BLOCKS = 400


@attrs.frozen
class FixedSets:
    """The positions of a set's vertices, in increasing order."""

    graph: Graph
    size: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return narrowest(self.graph.n)

    def __contains__(self, state: State) -> bool:
        if not is_row(state, self.size, 0, self.graph.n) or sorted(inside := set(state)) != [
            *state
        ]:
            return False
        return all(inside.isdisjoint(self.graph.neighbors(vertex)) for vertex in state)

    @cached_property
    def _found(self) -> State:
        chosen, barred = [], set[int]()
        for vertex in np.argsort(self.graph.degrees, kind="stable").tolist():
            if vertex not in barred:
                chosen.append(vertex)
                barred.update(self.graph.neighbors(vertex))
            if len(chosen) == self.size:
                return tuple(sorted(chosen))
        if self.size > self.graph.n:
            return None
        return first_row(self.blocks(), _SEARCH_BLOCKS, f"an independent set of size {self.size}")

    def member(self) -> State:
        if self._found is None:
            name = self.graph.source or "the graph"
            raise InputError(f"{name} has no independent set of --size {self.size}; ask for less")
        return self._found

    def least_log_size(self) -> float:
        """Choose the vertices in turn; each one rules out at most Δ + 1."""
        if (spread := self.graph.max_degree + 1) * (self.size - 1) >= self.graph.n:
            return 0
        choices = self.graph.n - spread * np.arange(self.size)
        return max(0, float(np.log(choices).sum()) - math.lgamma(self.size + 1) - 1e-6)

    def describe(self, state: State) -> object:
        return [self.graph.names[vertex] for vertex in state]

    def columns(self) -> Sequence[Any]:
        return self.graph.names

    def tabulate(self, block: Array) -> Array:
        occupied = np.zeros((len(block), self.graph.n), np.int8)
        np.put_along_axis(occupied, block, 1, axis=1)
        return occupied

    def states(self) -> Iterator[State]:
        return rows_of(self.blocks())

    def blocks(self) -> Iterator[Array]:
        n, adjacency = self.graph.n, self.graph.adjacency()

        def extend(placed: int, rows: Array) -> Array:
            free = np.arange(n) > (rows[:, placed - 1, None] if placed else np.array([[-1]]))
            around = adjacency[rows[:, :placed].ravel()].tocoo()
            free[around.row // max(1, placed), around.col] = False
            left = np.cumsum(free[:, ::-1], axis=1)[:, ::-1]
            parent, vertex = np.nonzero(free & (left >= self.size - placed))
            rows = rows[parent]
            rows[:, placed] = vertex
            return rows

        return depth_first(np.zeros(self.size, self.dtype), self.size, n, extend)

    def symmetries(self) -> Iterator[Callable[[Array], Array]]:
        return (partial(_renamed, permutation) for permutation in automorphisms(self.graph))


def _renamed(permutation: Array, block: Array) -> Array:
    return np.sort(permutation.astype(block.dtype)[block], axis=1)
