"""Chains that update one uniformly picked vertex at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

from mixwell.capabilities import Advice
from mixwell.compose.all_graphs import AllGraphs, bound_of, stars_for
from mixwell.compose.asking import Asker, current_stepper, values_of
from mixwell.compose.changes import read_for_good
from mixwell.compose.supports import safe_constraint, supported_target
from mixwell.delegation import delegated, owner_of
from mixwell.engine.local.own_updates import OwnUpdate, SiteCode, arrangement_for
from mixwell.engine.local.sites import Site
from mixwell.engine.local.steppers import SiteStepper
from mixwell.engine.primitives import Room
from mixwell.errors import StepError
from mixwell.graph import Array, Graph
from mixwell.protocols import Draw
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case, CaseTrees
from mixwell.spaces import Assignments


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
    unordered = False
    """True gives `site.around` in increasing order, which leaves few cases at any degree."""

    @abstractmethod
    def update(self, site: Site, draw: Draw) -> int:
        """The vertex's new value. It must be defined for all assignments, allowed or not."""

    @cached_property
    def kinds(self) -> Array:
        """A whole number for each vertex, for updates that differ between vertices."""
        # An array would give away the number of vertices.
        if isinstance(self.graph, AllGraphs):
            return self.graph  # type: ignore[return-value]
        return np.zeros(read_for_good(self, "graph").n, np.int8)

    @cached_property
    def space(self) -> Assignments:
        return Assignments(read_for_good(self, "graph"), read_for_good(self, "values"))

    @delegated
    def step(self) -> Callable[..., object]:
        """Picks a vertex, and updates it as the chain's seal says."""
        return current_stepper(self, _seal_sites).step  # type: ignore[no-any-return]


def _seal_sites(chain: SiteChain) -> SiteStepper:
    update, space, graph = chain.update, chain.space, stars_for(chain.graph)
    derived = owner_of(update)
    # A target's own update, on that target's states, needs no cases.
    target = supported_target(space)
    if target and isinstance(derived, SiteStepper) and derived.seal.target is target:
        return attrs.evolve(derived, space=space) if derived.space is not space else derived
    kinds = np.zeros(graph.n, np.int8) if chain.kinds is chain.graph else np.array(chain.kinds)  # type: ignore[comparison-overlap]
    if kinds.shape != (graph.n,) or kinds.dtype.kind not in "biuf" or (kinds % 1).any():
        raise StepError("kinds must hold one whole number for each vertex")
    kinds = kinds if kinds.dtype.kind == "i" else kinds.astype(np.int64)
    if kinds.any() and bound_of(chain.graph) is not None:
        raise StepError("--max-degree needs every vertex to be of one kind")
    values = values_of(chain)
    asker = Asker(update, partial(_at_site, chain, Room(len(values))), values, chain.graph)
    seal = Sealed(
        graph=graph,
        values=values,
        cases=CaseTrees(kinds, graph.indptr, graph.indices, chain.unordered, asker.trees, asker),
        allowed=safe_constraint(space, chain.graph, values),
        max_degree=bound_of(chain.graph),
    )
    asker.begin(seal)
    declared = Advice.of(chain).reads
    reads = (declared and declared()) or 4 + 2 * graph.m / graph.n + min(len(values), 1000) / 2
    own = OwnUpdate(seal, SiteCode(chain, values, arrangement_for(seal)), reads)
    return SiteStepper(seal, space, chain.compiles, own)


def _at_site(chain: SiteChain, room: Room, kind: int, case: Case, draw: Draw) -> Case:
    """An update may edit its list of neighbours, so each run of it gets a new one."""
    return (chain.update(Site(case[0], list(case[1:]), kind, room), draw),)
