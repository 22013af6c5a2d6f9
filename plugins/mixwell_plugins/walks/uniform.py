"""The walk that is corrected for degree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

import mixwell
from mixwell import Draw, Graph, InputError, Reachable, State, StateSpace, StepError, Vertices
from mixwell.compose import Moves, accepts
from mixwell_plugins.walks.moves import moves_of, summary_of


@mixwell.component
class UniformWalk:
    """The vertices of a graph, uniformly: pick a neighbour, and accept with min(1, deg x / deg y).

    Weights, repeats and loops count, in the pick and in the degrees. In Python, `neighbors` and `start`
    may take the place of the graph.

    >>> ring = mixwell.create("uniform-walk", neighbors=lambda x: [(x + 1) % 9, (x - 1) % 9], start=0)
    >>> mixwell.analyze(ring, bounds="exact").mixing_time.upper
    16
    """

    graph: Graph | None = None
    neighbors: Callable[[State], Iterable[State]] | None = None
    """In place of a graph: a function from a state to its neighbours."""
    start: State = attrs.field(default=None, metadata={"python_only": True})
    """With `neighbors`, one state. The walk is on those that it reaches."""
    weighted: bool = True
    """Pick in proportion to the weights of the edges, if there are any. This is the default."""
    directed: bool | None = None
    """A directed graph is refused, unless --no-directed sets its directions aside."""

    def __attrs_post_init__(self) -> None:
        if (self.graph is None) == (self.neighbors is None):
            raise InputError("uniform-walk needs --graph, or in Python neighbors= and start=")
        if (self.neighbors is None) != (self.start is None):
            raise InputError("neighbors= and start= go together")
        if self.graph is not None and not self._is_mutual():
            raise InputError(
                "uniform-walk needs an undirected graph, so that each move can be taken back; "
                "pass --no-directed to set the directions aside"
            )

    def _is_mutual(self) -> bool:
        assert self.graph is not None
        moves = self.moves
        if not self.graph.follows_arcs(self.directed):
            return True
        tails = np.repeat(np.arange(self.graph.n), np.diff(moves.starts))
        back = np.lexsort((tails, moves.heads))
        same_ends = np.array_equal([tails, moves.heads], [moves.heads[back], tails[back]])
        return same_ends and (
            not moves.weights or [moves.weights[k] for k in back] == moves.weights
        )

    @cached_property
    def space(self) -> StateSpace:
        return Reachable(self.start) if self.graph is None else Vertices(self.graph)

    @cached_property
    def moves(self) -> Moves:
        assert self.graph is not None
        return moves_of(self.graph, weighted=self.weighted, directed=self.directed)

    @cached_property
    def totals(self) -> list[Fraction | float]:
        """The weight of all the moves from each vertex."""
        spans = pairwise(self.moves.starts.tolist())
        return [sum(self.moves.weights[first:end], Fraction(0)) for first, end in spans]

    @cached_property
    def degrees(self) -> Sequence[int]:
        return np.diff(self.moves.starts).astype(np.int64).data

    @cached_property
    def step(self) -> Any:
        if self.graph is None:
            return self._by_function
        return self._by_weight if self.moves.weights else self._uniformly

    @mixwell.kernel
    def _uniformly(self, x: int, draw: Draw) -> int:
        y = self.moves.uniformly(x, draw)
        return y if y == x or accepts(self.degrees[x], self.degrees[y], draw) else x

    @mixwell.kernel
    def _by_weight(self, x: int, draw: Draw) -> int:
        y = self.moves.by_weight(x, draw)
        return y if y == x or accepts(self.totals[x], self.totals[y], draw) else x

    def _by_function(self, x: State, draw: Draw) -> State:
        assert self.neighbors is not None
        near = list(self.neighbors(x))
        if not near:
            return x
        y = draw.choice(near)
        far = list(self.neighbors(y))
        if far.count(x) != near.count(y):
            raise StepError(f"neighbors must be mutual, but {x!r} and {y!r} are not")
        return y if accepts(len(near), len(far), draw) else x

    def notes(self) -> Iterator[str]:
        if self.graph is not None:
            yield summary_of(self.graph, weighted=self.weighted, directed=self.directed)

    def weight(self, state: State) -> int:
        return 1

    def remedy(self) -> str:
        return "walk on one connected component of the graph, with --largest-component"
