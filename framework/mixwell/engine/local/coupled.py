"""The steps of couplings that make the same move on both sides."""

from __future__ import annotations

from typing import Any

import attrs

from mixwell.delegation import owner_of
from mixwell.engine.kernel import kernel
from mixwell.engine.local.own_updates import AsGiven, Increasing
from mixwell.engine.local.patches import RegionLayout
from mixwell.engine.local.sites import Site, site_at
from mixwell.engine.local.steppers import RegionStepper, SiteStepper
from mixwell.protocols import Coupling, Draw

Sides = tuple[list[int], list[int]]


@attrs.frozen(eq=False)
class CoupledSites:
    """Picks one vertex for both sides, and leaves the rest to the `author`'s `update_sites`."""

    chain: SiteStepper
    author: Any
    compiles: bool
    for_one: AsGiven | Increasing
    for_other: AsGiven | Increasing

    def update_sites(self, one: Site, other: Site, draw: Draw) -> tuple[int, int]:
        sites = self.for_one.arranged(one), self.for_other.arranged(other)
        return self.author.update_sites(sites[0], sites[1], draw)  # type: ignore[no-any-return]

    @kernel
    def step(self, x: list[int], y: list[int], draw: Draw) -> Sides:
        if not len(x) == len(y) == self.chain.graph.n:
            raise IndexError("a state is not as long as the graph")
        vertex = draw.integer(len(x))
        one, other = site_at(self.chain, x, vertex), site_at(self.chain, y, vertex)
        x[vertex], y[vertex] = self.update_sites(one, other, draw)
        return x, y


@attrs.frozen(eq=False)
class CoupledRegions:
    """Picks one region for both sides, and leaves the rest to the `author`'s `redraw_patches`."""

    chain: RegionStepper
    author: Any
    compiles: bool
    layout: RegionLayout

    @kernel
    def step(self, x: list[int], y: list[int], draw: Draw) -> Sides:
        region = draw.integer(self.chain.region_count)
        self.author.redraw_patches(self.layout.patch(x, region), self.layout.patch(y, region), draw)
        return x, y


def local_form(coupling: Coupling) -> CoupledSites | CoupledRegions | None:
    """What the coupling's step is, if it makes one move on both sides."""
    form = owner_of(coupling.step)
    return form if isinstance(form, CoupledSites | CoupledRegions) else None
