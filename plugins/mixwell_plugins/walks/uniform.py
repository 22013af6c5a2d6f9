"""The walk that is corrected for degree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import attrs

import mixwell
from mixwell import Draw, Graph, InputError, Reachable, State, StateSpace, StepError, Vertices
from mixwell.compose import accepts


@attrs.frozen
class _Implicit:
    """Stands in for a graph."""

    function: Callable[[State], Iterable[State]]

    def neighbors(self, vertex: State) -> list[State]:
        return list(self.function(vertex))


@mixwell.component
class UniformWalk:
    """The vertices of a graph, uniformly: pick a neighbour, and accept with min(1, deg x / deg y).

    In Python, `neighbors` and `start` may take the place of the graph.

    >>> ring = mixwell.create("uniform-walk", neighbors=lambda x: [(x + 1) % 9, (x - 1) % 9], start=0)
    >>> mixwell.analyze(ring, bounds="exact").mixing_time.upper
    16
    """

    graph: Graph | None = None
    neighbors: Callable[[State], Iterable[State]] | None = None
    start: State = attrs.field(default=None, metadata={"python_only": True})

    def __attrs_post_init__(self) -> None:
        if (self.graph is None) == (self.neighbors is None):
            raise InputError("uniform-walk needs --graph, or in Python neighbors= and start=")
        if (self.neighbors is None) != (self.start is None):
            raise InputError("neighbors= and start= go together")

    @cached_property
    def space(self) -> StateSpace:
        return Reachable(self.start) if self.graph is None else Vertices(self.graph)

    @cached_property
    def links(self) -> Any:
        return self.graph if self.neighbors is None else _Implicit(self.neighbors)

    @cached_property
    def step(self) -> Any:
        return self._checked if self.graph is None else self._walk

    @mixwell.kernel
    def _walk(self, x: State, draw: Draw) -> State:
        near = self.links.neighbors(x)
        if len(near) == 0:
            return x
        y = draw.choice(near)
        return y if accepts(len(near), len(self.links.neighbors(y)), draw) else x

    def _checked(self, x: State, draw: Draw) -> State:
        y = UniformWalk._walk.__wrapped__(self, x, draw)
        if self.links.neighbors(y).count(x) != self.links.neighbors(x).count(y):
            raise StepError(f"neighbors must be mutual, but {x!r} and {y!r} are not")
        return y

    def weight(self, state: State) -> int:
        return 1

    def remedy(self) -> str:
        return "walk on one connected component of the graph"
