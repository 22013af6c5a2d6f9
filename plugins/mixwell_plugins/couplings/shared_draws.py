"""The coupling that every step function implies."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import mixwell
from mixwell import Chain, Draw, Patch, Site, SiteChain, State


@mixwell.component
class SharedDraws:
    """For any chain: tie y's k-th draw to x's k-th draw, so that they agree as often as they can."""

    chain: Chain
    all_pairs = True

    order = 1

    @staticmethod
    def suits(chain: Chain) -> bool:
        return True

    @property
    def update_sites(self) -> Callable[[Site, Site, Draw], tuple[int, int]] | None:
        """Lets a long run pick its vertices ahead. A subclass may have another `_step`."""
        return self._update_sites if type(self) is SharedDraws else None

    @cached_property
    def step(self) -> Callable[[State, State, Draw], tuple[State, State]]:
        return mixwell.step_like(self._step, self.chain.step)

    def _step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        leader, follower = mixwell.tie(draw)
        return self.chain.step(x, leader), self.chain.step(y, follower)

    def _update_sites(self, one: Site, other: Site, draw: Draw) -> tuple[int, int]:
        """For a single-site chain the first draw picks one vertex for both, and this is the rest."""
        chain: SiteChain = self.chain  # type: ignore[assignment]
        leader, follower = mixwell.tie(draw)
        return chain.update(one, leader), chain.update(other, follower)

    def redraw_patches(self, one: Patch, other: Patch, draw: Draw) -> None:
        """The same, for a chain of regions."""
        leader, follower = mixwell.tie(draw)
        self.chain.redraw(one, leader)  # type: ignore[attr-defined]
        self.chain.redraw(other, follower)  # type: ignore[attr-defined]
