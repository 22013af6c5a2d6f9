"""A stand-in for every graph of bounded degree, for theorems that hold on all of them."""

from __future__ import annotations

import sys

import attrs
import numpy as np

from mixwell.compose.region_chain import RegionChain
from mixwell.compose.sites import SiteChain
from mixwell.errors import InputError
from mixwell.graph import Graph

MOST_DEGREE = 100
_ALIKE_ON_ALL = {"strengths", "linear", "summary", "source"}


class NeedsGraph(InputError):
    """A chain looked at its graph, though it was given only a bound on the degree."""


class AllGraphs(Graph):
    """To mixwell itself this is a star of each degree, from 0 up, with the centres first.

    A chain's own code cannot look at it. So its update is certain to be the same on every graph.
    """

    __slots__ = ()

    def __getattribute__(self, name: str) -> object:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        private = name.startswith("_") or name in _ALIKE_ON_ALL or not hasattr(Graph, name)
        if private or caller.partition(".")[0] == "mixwell" or not caller:
            return super().__getattribute__(name)
        raise NeedsGraph(
            "the chain reads its graph, and --max-degree is for one whose update sees only the "
            "values around a vertex; give --graph in its place"
        )

    def __repr__(self) -> str:
        return self.source


def all_graphs(max_degree: int) -> Graph:
    """Pass this as a chain's graph, to `prove` a theorem for every graph of at most that degree."""
    if type(max_degree) is not int or not 0 <= max_degree <= MOST_DEGREE:
        raise InputError(f"--max-degree must be a whole number from 0 to {MOST_DEGREE}")
    centres = np.arange(max_degree + 1).repeat(np.arange(max_degree + 1))
    leaves = max_degree + 1 + np.arange(len(centres))
    source = f"every graph of degree at most {max_degree}"
    stars = Graph.from_arcs(range(max_degree + 1 + len(leaves)), centres, leaves, source=source)
    return AllGraphs(**{f.alias: getattr(stars, f.name) for f in attrs.fields(Graph) if f.init})


def max_degree_of(chain: object) -> int | None:
    """If the chain is on `all_graphs`."""
    options = attrs.astuple(chain, recurse=False) if attrs.has(type(chain)) else ()  # type: ignore[arg-type]
    if isinstance(chain, SiteChain | RegionChain):
        options = (*options, chain.graph)
    for option in options:
        if isinstance(option, AllGraphs):
            return option.max_degree
        if hasattr(option, "step") and (inner := max_degree_of(option)) is not None:
            return inner
    return None
