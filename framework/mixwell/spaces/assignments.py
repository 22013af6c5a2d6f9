"""A value for each vertex of a graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial

import attrs
import numpy as np

from mixwell.budget import check_clock
from mixwell.delegation import delegated, owner_of
from mixwell.graph import Array, Graph
from mixwell.protocols import State
from mixwell.spaces.automorphisms import automorphisms
from mixwell.spaces.search import depth_first, narrowest, rows_of

# `compatible` is asked about so many pairs at a time, or not many more.
_PAIRS = 2**20
# Choosing the order of the search takes quadratic time.
_ORDERED_UP_TO = 2**15


@attrs.frozen(eq=False)
class Membership:
    """The rule that a state gives each vertex a value, has `compatible` values on each edge, and
    passes any `further` test. It is the `in` of `Assignments`."""

    graph: Graph
    values: Sequence[int]
    compatible: Callable[[Array, Array], Array]
    further: Callable[[Array], bool] | None = None

    def holds(self, state: State) -> bool:
        if not isinstance(state, tuple) or len(state) != self.graph.n:
            return False
        if not all(value in self.values for value in set(state)):
            return False
        x, graph = np.array(state, np.int64), self.graph
        stride = max(1, _PAIRS * graph.n // max(1, 2 * graph.m))
        for first in range(0, graph.n, stride):
            end = min(graph.n, first + stride)
            tails = np.repeat(np.arange(first, end), graph.degrees[first:end])
            heads = graph.indices[graph.indptr[first] : graph.indptr[end]]
            once = tails < heads
            if not np.all(self.compatible(x[tails[once]], x[heads[once]])):
                return False
        return self.further is None or self.further(x)

    @cached_property
    def table(self) -> Array | None:
        """Which pairs of values an edge allows, if that is the whole rule and they are few."""
        values = np.array(self.values, np.int64)
        if self.further is not None or len(values) ** 2 > _PAIRS:
            return None
        pairs = self.compatible(values[:, None], values)
        return np.broadcast_to(pairs, (len(values), len(values))).astype(bool)


def membership_of(space: object) -> Membership | None:
    """The rule that the space's `in` is, if it is one."""
    rule = owner_of(getattr(space, "__contains__", None))
    return rule if isinstance(rule, Membership) else None


@attrs.frozen
class Assignments:
    """The space of tuples that give each vertex of the `graph`, in order, one of the `values`.

    A subclass adds hard constraints by overriding `compatible` and `member`.
    """

    graph: Graph
    values: Sequence[int]

    def compatible(self, first: Array, second: Array) -> Array:
        """Entry by entry, whether the two ends of an edge may hold these values.

        Both are arrays of int64, and `first` is for the end that comes first in the graph.
        """
        return np.array(True)

    @cached_property
    def _membership(self) -> Membership:
        return Membership(self.graph, self.values, self.compatible)

    @delegated
    def __contains__(self) -> Callable[[State], bool]:
        return self._membership.holds

    def member(self) -> State:
        return (self.values[0],) * self.graph.n

    def least_log_size(self) -> float:
        """The logarithm of the number of states if every assignment is allowed, and otherwise 0."""
        table = rule.table if (rule := membership_of(self)) else None
        free = table is not None and table.all()
        return self.graph.n * math.log(len(self.values)) if free else 0

    def describe(self, state: State) -> object:
        return dict(zip(self.graph.names, state, strict=False))

    def columns(self) -> Sequence[Hashable]:
        return self.graph.names

    def tabulate(self, block: Array) -> Array:
        return block

    @property
    def dtype(self) -> np.dtype[np.signedinteger]:
        """The narrowest signed type that holds every value."""
        ends = (self.values[0], self.values[-1]) if isinstance(self.values, range) else self.values
        return narrowest(max(map(abs, ends)))

    def states(self) -> Iterator[State]:
        return rows_of(self.blocks())

    def blocks(self) -> Iterator[Array]:
        """The states in blocks, found depth first over many partial assignments at once."""
        n, values = self.graph.n, np.array(self.values, self.dtype)
        order = self._search_order()
        rank = np.argsort(order)

        def extend(placed: int, rows: Array) -> Array:
            vertex = order[placed]
            parent, value = np.nonzero(self._joining(rows, vertex, rank < placed))
            rows = rows[parent]
            rows[:, vertex] = values[value]
            return rows

        blocks = depth_first(np.zeros(n, self.dtype), n, len(values), extend)
        if membership_of(self):
            return blocks
        return (rows[[tuple(x) in self for x in rows.tolist()]] for rows in blocks)

    def _joining(self, rows: Array, vertex: int, placed: Array) -> Array:
        """For each partial assignment, which values may join those of the `placed` vertices."""
        values, around = np.array(self.values, np.int64), np.asarray(self.graph.neighbors(vertex))
        allowed = np.ones((len(rows), len(values)), bool)
        around, stride = around[placed[around]], max(1, _PAIRS // max(1, allowed.size))
        for earlier in True, False:
            side = around[(around < vertex) == earlier]
            for first in range(0, len(side), stride):
                held = rows.T[side[first : first + stride], :, None].astype(np.int64)
                fits = self.compatible(held, values) if earlier else self.compatible(values, held)
                allowed &= np.broadcast_to(fits, (len(held), *allowed.shape)).all(axis=0)
        return allowed

    def _search_order(self) -> list[int]:
        """Next comes the vertex with most placed neighbours, so that dead ends show early."""
        if self.graph.n > _ORDERED_UP_TO:
            return list(range(self.graph.n))
        score = self.graph.degrees / (self.graph.max_degree + 1)
        order = []
        for _ in range(self.graph.n):
            check_clock()
            order.append(int(score.argmax()))
            score[np.asarray(self.graph.neighbors(order[-1]))] += 1
            score[order[-1]] = -np.inf
        return order

    def symmetries(self) -> Iterable[Callable[[Array], Array]]:
        """The graph's automorphisms, a swap of two values, and a rotation of all of them."""
        for permutation in automorphisms(self.graph):
            yield partial(np.take, indices=permutation, axis=1)
        values = np.sort(np.array(self.values, self.dtype))
        for images in np.r_[values[1::-1], values[2:]], np.roll(values, 1):
            yield partial(_relabel, values, images)


def _relabel(values: Array, images: Array, block: Array) -> Array:
    return images[np.searchsorted(values, block)]
