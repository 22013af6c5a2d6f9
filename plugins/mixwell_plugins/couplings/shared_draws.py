"""The coupling that every step function implies."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import mixwell
from mixwell import Chain, Draw, Site, State


@mixwell.component
class SharedDraws:
    """For any chain: tie y's k-th draw to x's k-th draw, so that they agree as often as they can."""

    chain: Chain
    all_pairs = True

    @property
    def by_site(self) -> bool:
        """Lets a long run pick its vertices ahead, and call `update`."""
        return type(self) is SharedDraws

    @cached_property
    def step(self) -> Any:
        return mixwell.step_like(self._step, self.chain.step)

    def _step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        leader, follower = mixwell.tie(draw)
        return self.chain.step(x, leader), self.chain.step(y, follower)

    def update(self, one: Site, other: Site, draw: Draw) -> tuple[int, int]:
        """For a single-site chain the first draw picks one vertex for both, and this is the rest."""
        chain: Any = self.chain
        leader, follower = mixwell.tie(draw)
        return chain.update(one, leader), chain.update(other, follower)
