"""A stand-in for every graph of bounded degree, for theorems that hold on all of them."""

from __future__ import annotations

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Graph, Strengths
from mixwell.protocols import Chain
from mixwell.wrappers import chains_within

MOST_DEGREE = 100


class NeedsGraph(InputError):
    """A chain looked at its graph, though it was given only a bound on the degree."""


class AllGraphs(Graph):
    """It has no vertices or edges to show, so an update that gets by with it is the same on all."""

    __slots__ = ("_looks", "_stars")
    _looks: list[None]
    _stars: Graph

    def __init__(self, stars: Graph) -> None:
        for name, value in {"_stars": stars, "_looks": [], "source": stars.source}.items():
            object.__setattr__(self, name, value)

    def __getattribute__(self, name: str) -> object:
        if name == "linear":
            return None
        if name.startswith("_") or name in ("source", "strengths", "summary"):
            return super().__getattribute__(name)
        return self._refuse() if hasattr(Graph, name) else super().__getattribute__(name)

    def __len__(self) -> int:
        return self._refuse()

    def __bool__(self) -> bool:
        return True

    def _refuse(self) -> int:
        self._looks.append(None)
        raise NeedsGraph(
            "the chain reads its graph, and --max-degree is for one whose update sees only the "
            "values around a vertex; give --graph in its place"
        )

    def strengths(self, weighted: bool = True) -> Strengths:
        return stars_for(self).strengths()

    def summary(self, uses: object = ()) -> str:
        return self.source

    def __reduce__(self) -> tuple[object, ...]:
        return all_graphs, (bound_of(self),)

    def __repr__(self) -> str:
        return self.source


def all_graphs(max_degree: int) -> Graph:
    """The graph to give a chain, to `prove` a theorem for all that are simple, unweighted and of at
    most this degree."""
    if type(max_degree) is not int or not 0 <= max_degree <= MOST_DEGREE:
        raise InputError(f"--max-degree must be a whole number from 0 to {MOST_DEGREE}")
    centres = np.arange(max_degree + 1).repeat(np.arange(max_degree + 1))
    leaves = max_degree + 1 + np.arange(len(centres))
    source = f"every simple, unweighted graph of degree at most {max_degree}"
    names = range(max_degree + 1 + len(leaves))
    return AllGraphs(Graph.from_arcs(names, centres, leaves, source=source))


def stars_for(graph: Graph) -> Graph:
    """The graph itself, or in place of all graphs a star of each degree, with the centres first."""
    return graph._stars if isinstance(graph, AllGraphs) else graph


def bound_of(graph: Graph) -> int | None:
    """The greatest degree, if the graph stands for all."""
    return stars_for(graph).max_degree if isinstance(graph, AllGraphs) else None


def looks_at(graph: Graph) -> int:
    """How often code has tried to read a graph that stands for all. It may have caught the error."""
    return len(graph._looks) if isinstance(graph, AllGraphs) else 0


def max_degree_of(chain: Chain) -> int | None:
    """The bound on the degree, if the chain is on `all_graphs`."""
    for part in chains_within(chain):
        options = attrs.astuple(part, recurse=False) if attrs.has(type(part)) else ()  # type: ignore[arg-type]
        for option in *options, getattr(part, "graph", None):
            if isinstance(option, AllGraphs):
                return bound_of(option)
    return None
