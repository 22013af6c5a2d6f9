"""The coupling that every step function implies."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import mixwell
from mixwell import Chain, Draw, Patch, Site, SiteChain, State


@mixwell.component
class SharedDraws(mixwell.PatchCoupling):
    """For any chain: tie y's k-th draw to x's k-th draw, so that they agree as often as they can."""

    chain: Chain
    all_pairs = True

    order = 1

    @staticmethod
    def suits(chain: Chain) -> bool:
        return True

    @property
    def step(self) -> Callable[[State, State, Draw], tuple[State, State]]:
        # The first draw of a local chain picks one move for both sides.
        if isinstance(self.chain, mixwell.SiteChain | mixwell.RegionChain):
            with suppress(mixwell.NotApplicable):
                return super().step  # type: ignore[no-any-return]
        return mixwell.step_like(self._step, self.chain.step)

    def _step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        leader, follower = mixwell.tie(draw)
        return self.chain.step(x, leader), self.chain.step(y, follower)

    def update_sites(self, one: Site, other: Site, draw: Draw) -> tuple[int, int]:
        """For a single-site chain the first draw picks one vertex for both, and this is the rest."""
        chain: SiteChain = self.chain  # type: ignore[assignment]
        leader, follower = mixwell.tie(draw)
        return chain.update(one, leader), chain.update(other, follower)

    def redraw_patches(self, one: Patch, other: Patch, draw: Draw) -> None:
        """The same, for a chain of regions."""
        leader, follower = mixwell.tie(draw)
        self.chain.redraw(one, leader)  # type: ignore[attr-defined]
        self.chain.redraw(other, follower)  # type: ignore[attr-defined]
