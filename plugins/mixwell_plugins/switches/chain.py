"""Rewiring two edges at a time, or all those of two vertices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

import mixwell
from mixwell import Array, Draw, Graph, InputError, State
from mixwell.sampling import Room, as_left, copy_within
from mixwell_plugins.switches.arcs import SameArcDegrees
from mixwell_plugins.switches.neutral import neutral_state
from mixwell_plugins.switches.space import SameDegrees
from mixwell_plugins.switches.statistics import statistics_of

INDEXES_SAFELY = True

_STARTS_KEPT = 16
# Up to this degree, comparing at every offset is quicker than a binary search.
_SLIDING_UP_TO = 12
# What a trade costs, in entries read: for itself, and for each neighbour of its two vertices.
_TRADE_READS, _NEIGHBOR_READS = 100, 30


def _unless_past(half: int, entry: int, sought: int) -> int:
    """`half`, or 0 if the entry is past the one sought. A comparison would compile to a branch."""
    return half & ~((int(sought) - int(entry)) >> 32)


def _move(x: list[int], at: int, place: int, neighbor: int) -> None:
    """Take out one position of a list, and put the neighbour in order beside its `place`."""
    to = place + (x[place] < neighbor)
    to -= to > at
    # One copy serves both directions, as a branch between them could not be foreseen.
    low, rises = min(at, to), to > at
    copy_within(x, low + 1 - rises, low + rises, abs(to - at))
    x[to] = neighbor


@mixwell.component
class Switch:
    """Simple graphs with the same degrees, uniformly: pick two edges and rewire them.

    It holds if the edges meet, or if a new edge is there already. Sides and directions are kept.
    A state lists each vertex's neighbours, or targets, in order, one vertex after another.

    >>> report = mixwell.analyze(mixwell.create("switch", graph="cycle:6"), bounds="exact")
    >>> report.states, report.mixing_time.upper
    (70, 6)
    """

    graph: Graph
    directed: bool | None = None
    """Keep each vertex's degrees in and out. The default is what the graph says; a plain list is
    undirected."""
    simplify: bool = False
    """Drop loops and repeated edges, which are otherwise refused."""
    rule: Literal["swap", "curveball"] = "swap"
    """Under curveball, two picked vertices deal out afresh the neighbours that they do not share."""

    def __attrs_post_init__(self) -> None:
        graph, name = self.graph, self.graph.source or "the graph"
        if not graph.has_single_edges and not self.simplify:
            totals = graph.totals(weighted=False, directed=self.directed)
            if graph.arcs.loops or max(totals.levels) > 1:
                raise InputError(
                    f"{name} has loops or repeated edges, and switch keeps the degrees of a simple "
                    "graph; pass --simplify to drop them"
                )
        if graph.sides is not None:
            tails, heads = graph.edges().T
            if not (graph.sides[tails] + graph.sides[heads] == 1).all():
                raise InputError(
                    f"{name} declares two sides, but not every edge joins one to the other; "
                    "correct the sides, or take them out"
                )
        _ = self.space  # A contradictory --directed is refused now.

    @cached_property
    def space(self) -> SameDegrees | SameArcDegrees:
        graph, sides = self.graph, self.graph.sides
        if graph.follows_arcs(self.directed):
            tails, heads, _, _ = graph.totals(weighted=False, directed=True)
            kept = tails != heads
        elif sides is not None:
            tails, heads = SameDegrees(graph).owners, graph.indices
            kept = sides[tails] == 0
        else:
            return SameDegrees(graph)
        parts = np.arange(graph.n) if sides is None else sides
        return SameArcDegrees(graph.names, tails[kept], heads[kept], parts)

    @cached_property
    def owner(self) -> Array:
        return self.space.owners

    @cached_property
    def starts(self) -> Sequence[int]:
        return self.space.starts.data

    @cached_property
    def parts(self) -> Array:
        return self.space.parts if isinstance(self.space, SameArcDegrees) else self.traders

    @cached_property
    def traders(self) -> Array:
        """The vertices among which a trade picks: a matrix's rows, or else all."""
        rows = self.space.rows if isinstance(self.space, SameArcDegrees) else None
        return np.arange(self.graph.n) if rows is None else rows

    @cached_property
    def pool(self) -> Room:
        return Room(2 * self.graph.max_degree, np.int64)

    @cached_property
    def lists_both_ends(self) -> bool:
        return isinstance(self.space, SameDegrees)

    @cached_property
    def step(self) -> Any:
        if self.rule == "curveball":
            directed = isinstance(self.space, SameArcDegrees) and self.space.rows is None
            return self._trade_or_switch if directed else self._trade
        if isinstance(self.space, SameArcDegrees):
            return self._switch_arcs
        return self._stay if self.space.is_alone else self._switch_edges

    @mixwell.kernel
    def _stay(self, x: list[int], draw: Draw) -> list[int]:
        """Every switch would be refused, and a large star has too many to try."""
        return x

    @mixwell.kernel
    def _switch_arcs(self, x: list[int], draw: Draw) -> list[int]:
        """Two arcs trade heads. Two that lie on a triangle, which no trade can turn, reverse it."""
        self._check(x)
        if len(x) < 2:
            return x
        # Picking one arc twice holds, which keeps the chain aperiodic.
        ab, cd = draw.integer(len(x)), draw.integer(len(x))
        a, b, c, d = int(self.owner[ab]), x[ab], int(self.owner[cd]), x[cd]
        if self.parts[a] == self.parts[d] or self._has(x, a, d):
            return x
        if b == c:
            if self._has(x, d, a) and not self._has(x, b, a) and not self._has(x, d, b):
                self._replace(x, d, a, b)
                self._replace(x, a, b, d)
                self._replace(x, b, d, a)
        elif self.parts[c] != self.parts[b] and not self._has(x, c, b):
            self._replace(x, a, b, d)
            self._replace(x, c, d, b)
        return x

    @mixwell.kernel
    def _switch_edges(self, x: list[int], draw: Draw) -> list[int]:
        self._check(x)
        # Positions are edges with a direction, and the directions choose the rewiring.
        ab, cd = draw.integer(len(x)), draw.integer(len(x) - 2)
        a, b = int(self.owner[ab]), x[ab]
        # Skip the first edge's two positions. They are in the order of these keys.
        n = len(self.starts)
        cd += int(self.owner[cd]) * n + x[cd] >= min(a, b) * n + max(a, b)
        cd += int(self.owner[cd]) * n + x[cd] >= max(a, b) * n + min(a, b)
        c, d = int(self.owner[cd]), x[cd]
        if a == c or a == d or b == c or b == d:  # noqa: SIM109
            return x
        ad, cb = self._place(x, a, d), self._place(x, c, b)
        if x[ad] == d or x[cb] == b:
            return x
        self._replace(x, d, c, a)
        self._replace(x, b, a, c)
        _move(x, ab, ad, d)
        _move(x, cd, cb, b)
        return x

    @mixwell.kernel
    def _trade_or_switch(self, x: list[int], draw: Draw) -> list[int]:
        """Trades alone cannot reverse a directed triangle."""
        moved: list[int] = self._trade(x, draw) if draw.integer(2) else self._switch_arcs(x, draw)
        return moved

    @mixwell.kernel
    def _trade(self, x: list[int], draw: Draw) -> list[int]:
        self._check(x)
        if len(self.traders) < 2:
            return x
        one, other = draw.integer(len(self.traders)), draw.integer(len(self.traders) - 1)
        a, b = int(self.traders[one]), int(self.traders[other + (other >= one)])
        # Only the second vertex's neighbours can be passed over, so let it be the larger.
        if self._degree(a) > self._degree(b):
            a, b = b, a
        pool = as_left(self.pool)
        of_a = self._add_tradable(x, a, b, pool, 0)
        size = self._add_tradable(x, b, a, pool, of_a)
        # Each of the pool goes to a with the chance that leaves every deal equally likely.
        wanted, given = of_a, 0
        for k in range(of_a):
            kept = draw.coin(mixwell.ratio(wanted, size - k))
            pool[given] = pool[k]
            wanted, given = wanted - kept, given + 1 - kept
        k = of_a
        while wanted:
            if wanted == 1:
                k += draw.integer(size - k)
            else:
                while not draw.coin(mixwell.ratio(wanted, size - k)):
                    k += 1
            wanted -= 1
            self._hand_over(x, a, b, pool[wanted], pool[k])
            k += 1
        return x

    def _degree(self, vertex: int) -> int:
        return self.starts[vertex + 1] - self.starts[vertex]

    def _add_tradable(self, x: list[int], vertex: int, other: int, pool: Any, size: int) -> int:
        """Pool the vertex's neighbours that the other lacks, and may have. Returns the new size."""
        for at in range(self.starts[vertex], self.starts[vertex + 1]):
            pool[size] = x[at]
            size += int(self.parts[x[at]] != self.parts[other] and not self._has(x, other, x[at]))
        return size

    def _hand_over(self, x: list[int], a: int, b: int, to_b: int, to_a: int) -> None:
        self._replace(x, a, to_b, to_a)
        self._replace(x, b, to_a, to_b)
        if self.lists_both_ends:
            self._replace(x, to_b, a, b)
            self._replace(x, to_a, b, a)

    def _check(self, x: list[int]) -> None:
        if len(x) != len(self.owner):
            raise IndexError("the state does not have a position for each of the graph's arcs")

    def _has(self, x: list[int], vertex: int, neighbor: int) -> bool:
        if not self._degree(vertex):
            return False
        return x[self._place(x, vertex, neighbor)] == neighbor

    def _place(self, x: list[int], vertex: int, neighbor: int) -> int:
        """The vertex's last position that is not past the neighbour, or else its first."""
        first = int(self.starts[vertex])
        count = self._degree(vertex)
        while count > 1:
            half = count >> 1
            first += _unless_past(half, x[first + half], neighbor)
            count -= half
        return first

    def _replace(self, x: list[int], vertex: int, old: int, new: int) -> None:
        """It finds both places in one loop, so that neither search waits for the other."""
        at = place = int(self.starts[vertex])
        count = self._degree(vertex)
        while count > 1:
            half = count >> 1
            at += _unless_past(half, x[at + half], old)
            place += _unless_past(half, x[place + half], new)
            count -= half
        _move(x, at, place, new)

    def notes(self) -> Iterator[str]:
        follows_arcs = self.graph.follows_arcs(self.directed)
        yield self.graph.summary(["sides", "directions"] if follows_arcs else ["sides"])

    def weight(self, state: State) -> int:
        return 1

    def resemblance(self, start: State, block: Array) -> Array:
        """How many of the start's edges are left."""
        arcs, rows = self._arcs_of(start), block + self._tail_keys
        if self.graph.max_degree <= _SLIDING_UP_TO:
            # An arc that is kept has moved by less than its vertex's degree.
            kept = rows == arcs
            for shift in range(1, self.graph.max_degree):
                kept[:, shift:] |= rows[:, shift:] == arcs[:-shift]
                kept[:, :-shift] |= rows[:, :-shift] == arcs[shift:]
        else:
            kept = arcs.take(arcs.searchsorted(rows), mode="clip") == rows
        return np.array([np.count_nonzero(row) for row in kept]) // (1 + self.lists_both_ends)

    @cached_property
    def _tail_keys(self) -> Array:
        return self.owner.astype(np.int64) * self.graph.n

    @cached_property
    def _arcs_of(self) -> Callable[[State], Array]:
        tails = self._tail_keys
        return lru_cache(_STARTS_KEPT)(lambda start: tails + np.array(start, np.int64))

    def reads(self) -> float | None:
        if self.rule == "swap":
            return None
        return _TRADE_READS + _NEIGHBOR_READS * 2 * len(self.owner) / max(1, len(self.traders))

    def statistics(self) -> Mapping[str, Callable[[Array], Array]]:
        return statistics_of(self.space)

    def observed(self) -> State:
        return self.space.member()

    def neutral(self) -> State:
        return neutral_state(self.space)

    def reversibility(self) -> str:
        return "each rewiring is as likely as the one that undoes it"
