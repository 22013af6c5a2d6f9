"""Couplings that make the same move on both sides."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from mixwell.delegation import delegated
from mixwell.engine.local.coupled import CoupledRegions, CoupledSites
from mixwell.engine.local.own_updates import arrangement_for
from mixwell.engine.local.steppers import RegionStepper, SiteStepper, stepper_of
from mixwell.errors import NotApplicable
from mixwell.protocols import Chain


class PatchCoupling:
    """Base for a coupling that picks the same vertex or region for both sides.

    For a `SiteChain`, a subclass gives `update_sites(one, other, draw)`, which returns the two new
    values. For a `RegionChain` it gives `redraw_patches(one, other, draw)`, which sets them. Either
    can be checked at any size.
    """

    if TYPE_CHECKING:

        @property
        def chain(self) -> Chain: ...

    @delegated
    def step(self) -> Callable[..., object]:
        """Picks one move for both sides."""
        stepper = stepper_of(self.chain)
        compiles = bool(stepper and stepper.compiles and getattr(self, "compiles", True))
        if isinstance(stepper, SiteStepper) and hasattr(self, "update_sites"):
            sides = arrangement_for(stepper.seal), arrangement_for(stepper.seal)
            return CoupledSites(stepper, self, compiles, *sides).step  # type: ignore[no-any-return]
        if isinstance(stepper, RegionStepper) and stepper.own and hasattr(self, "redraw_patches"):
            return CoupledRegions(stepper, self, compiles, stepper.own.code.layout).step  # type: ignore[no-any-return]
        raise NotApplicable(
            "it needs update_sites for a SiteChain, or redraw_patches for a RegionChain"
        )
