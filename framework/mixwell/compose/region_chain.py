"""Chains that redraw one uniformly picked region at a time, by their author's own rule."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard

from mixwell.capabilities import Pairing
from mixwell.compose.regions import Region, regions_of
from mixwell.compose.sites import SiteChain, is_single_site
from mixwell.engine.kernel import kernel
from mixwell.engine.local.patches import Patch, RegionLayout
from mixwell.engine.local.sites import Site
from mixwell.errors import NotApplicable
from mixwell.graph import Graph
from mixwell.protocols import Draw
from mixwell.sealed.regions import Regions
from mixwell.spaces import Assignments


class RegionChain(ABC):
    """Base for a chain whose step picks a region uniformly and redraws it.

    A subclass gives `graph`, `values`, `region` and `redraw`. As `redraw` sees only a `Patch`, it is
    certain to change one region and read only its neighbours, which is what proofs at any size rest
    on.
    """

    if TYPE_CHECKING:
        # A subclass may give these as fields, class attributes or properties.
        @property
        def graph(self) -> Graph: ...
        @property
        def values(self) -> Sequence[int]: ...
        @property
        def region(self) -> Region: ...

    compiles = True
    """False keeps a rule that numba cannot take in Python."""
    reads_boundary = True
    """False hides the neighbours outside the region, which leaves far fewer cases to try."""

    @abstractmethod
    def redraw(self, patch: Patch, draw: Draw) -> None:
        """Give the cells their new values. It must be defined for all assignments."""

    @cached_property
    def space(self) -> Assignments:
        return Assignments(self.graph, self.values)

    @cached_property
    def regions(self) -> Regions:
        return regions_of(self.graph, self.region)

    @cached_property
    def layout(self) -> RegionLayout:
        return RegionLayout.of(self.regions, self.values, hidden=not self.reads_boundary)

    @property
    def reads_per_redraw(self) -> float:
        return 8 + (2 * len(self.layout.cells) + len(self.layout.outside)) / len(self.regions)

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        self.redraw(self.layout.patch(x, draw.integer(len(self.layout.first_cell) - 1)), draw)
        return x


def is_region_chain(chain: object) -> TypeGuard[RegionChain]:
    """Whether the chain really steps as `RegionChain` does: a subclass may have overridden that."""
    if not (isinstance(chain, RegionChain) and type(chain).layout is RegionChain.layout):
        return False
    return getattr(chain.step, "__func__", None) is RegionChain.step


class PatchCoupling:
    """Base for a coupling that picks the same vertex or region for both sides.

    For a `SiteChain`, a subclass gives `update_sites(one, other, draw)`, which returns the two new
    values. For a `RegionChain` it gives `redraw_patches(one, other, draw)`, which sets them. Either
    can be checked at any size.
    """

    if TYPE_CHECKING:

        @property
        def chain(self) -> SiteChain | RegionChain: ...
        def update_sites(self, one: Site, other: Site, draw: Draw) -> tuple[int, int]: ...
        def redraw_patches(self, one: Patch, other: Patch, draw: Draw) -> None: ...

    @cached_property
    def step(self) -> object:
        if is_single_site(self.chain) and Pairing.of(self).update_sites:
            return self._step_at_a_site
        if is_region_chain(self.chain) and Pairing.of(self).redraw_patches:
            return self._step_on_a_region
        raise NotApplicable(
            "it needs update_sites for a SiteChain, or redraw_patches for a RegionChain"
        )

    @kernel
    def _step_at_a_site(
        self, x: list[int], y: list[int], draw: Draw
    ) -> tuple[list[int], list[int]]:
        vertex = draw.integer(len(x))
        sites = self.chain.site(x, vertex), self.chain.site(y, vertex)  # type: ignore[union-attr]
        x[vertex], y[vertex] = self.update_sites(sites[0], sites[1], draw)
        return x, y

    @kernel
    def _step_on_a_region(
        self, x: list[int], y: list[int], draw: Draw
    ) -> tuple[list[int], list[int]]:
        layout = self.chain.layout  # type: ignore[union-attr]
        region = draw.integer(len(layout.first_cell) - 1)
        self.redraw_patches(layout.patch(x, region), layout.patch(y, region), draw)
        return x, y
