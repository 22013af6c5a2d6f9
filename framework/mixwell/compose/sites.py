"""Chains that update one uniformly picked vertex at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from mixwell.engine.kernel import kernel
from mixwell.engine.local.sites import Site, site_at
from mixwell.engine.primitives import Room, among
from mixwell.errors import StepError
from mixwell.graph import Array, Graph
from mixwell.protocols import Draw
from mixwell.spaces import Assignments

INDEXES_SAFELY = True


class SiteChain(ABC):
    """Base for a chain whose step picks a vertex uniformly and redraws its value.

    A subclass gives `graph`, `values` and `update`. As `update` sees only a `Site`, it is certain
    to change one vertex and read only its neighbours, which is what proofs at any size rest on.
    """

    if TYPE_CHECKING:
        # A subclass may give these as fields, class attributes or properties.

        @property
        def graph(self) -> Graph: ...

        @property
        def values(self) -> Sequence[int]: ...

    compiles = True
    """False keeps an update that numba cannot take in Python."""

    @abstractmethod
    def update(self, site: Site, draw: Draw) -> int:
        """The vertex's new value. It must be defined for all assignments, allowed or not."""

    @cached_property
    def kinds(self) -> Array:
        """A whole number for each vertex, for updates that differ between vertices."""
        return np.zeros(self.graph.n, np.int8)

    @cached_property
    def site_kinds(self) -> Array:
        """`kinds`, once it is known to be safe to read unchecked."""
        if (kinds := np.asarray(self.kinds)).shape != (self.graph.n,):
            raise StepError("kinds must hold one whole number for each vertex")
        return kinds

    @cached_property
    def space(self) -> Assignments:
        return Assignments(self.graph, self.values)

    @cached_property
    def room(self) -> Room:
        return Room(len(self.values))

    @property
    def reads_per_update(self) -> float:
        """Roughly, the entries that one update looks at."""
        return 4 + 2 * self.graph.m / self.graph.n + min(len(self.values), 1000) / 2

    def site(self, x: Sequence[int], vertex: int) -> Site:
        if not 0 <= vertex < len(x) == self.graph.n:
            raise IndexError("the state has no such vertex, or is not as long as the graph")
        return site_at(self, x, vertex)

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        vertex = draw.integer(len(x))
        x[vertex] = among(self.update(self.site(x, vertex), draw), self)
        return x


def is_single_site(chain: object) -> TypeGuard[SiteChain]:
    """Whether the chain really steps as `SiteChain` does: a subclass may have overridden that."""
    return isinstance(chain, SiteChain) and all(
        getattr(getattr(chain, name), "__func__", None) is getattr(SiteChain, name)
        for name in ("step", "site")
    )
