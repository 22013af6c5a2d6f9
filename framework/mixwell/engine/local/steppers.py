"""The chains that step by a seal. A local chain's `step` is the method of one of these."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.capabilities import Advice
from mixwell.delegation import owner_of
from mixwell.engine.kernel import kernel
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.cluster_moves import ClusterMove, derive_cluster_move
from mixwell.engine.local.own_updates import OwnUpdate
from mixwell.engine.local.region_updates import RegionHeatBath, derive_region_update
from mixwell.engine.local.site_updates import derive_update
from mixwell.engine.local.sites import Site, site_at
from mixwell.engine.local.tabulated import tabulated
from mixwell.engine.primitives import Room
from mixwell.graph import Array, Graph
from mixwell.protocols import Chain, Draw
from mixwell.sealed.seal import Sealed
from mixwell.sealed.targets import Target

if TYPE_CHECKING:
    from mixwell.spaces import Assignments

INDEXES_SAFELY = True
_TOO_SHORT_OR_LONG = "the state is not as long as the graph"


@attrs.frozen(eq=False)
class Stepper:
    """Base of the chains that step by a seal. `own` runs its cases, if it has them."""

    seal: Sealed
    space: Assignments
    compiles: bool = True
    own: OwnUpdate | None = None

    if TYPE_CHECKING:

        @property
        def reads(self) -> float:
            """Roughly, the entries that one step looks at."""

        def step(self, x: Any, draw: Draw) -> Any: ...

    @cached_property
    def graph(self) -> Graph:
        return self.seal.graph

    @cached_property
    def values(self) -> Sequence[int]:
        return self.seal.values

    @property
    def _target(self) -> Target:
        assert self.seal.target is not None
        return self.seal.target


@attrs.frozen(eq=False)
class SiteStepper(Stepper):
    """Picks a vertex uniformly, and updates it."""

    @cached_property
    def plain_update(self) -> Any:
        metropolis = self.seal.rule == "metropolis"
        return self.own or derive_update(self._target, metropolis=metropolis, flips=self.seal.flips)

    @cached_property
    def quick_update(self) -> Any:
        """The one that runs. It has the law of `plain_update`."""
        return self.own or tabulated(self.plain_update, self._target)

    @cached_property
    def site_kinds(self) -> Array:
        return (self.seal.cases or self.plain_update).kinds

    @cached_property
    def reads(self) -> float:
        degree, count = 2 * self.graph.m / self.graph.n, len(self.values)
        return self.own.reads if self.own else 4 + float(self.plain_update.reads(degree, count))

    @cached_property
    def room(self) -> Room:
        return Room(len(self.values))

    def update(self, site: Site, draw: Draw) -> int:
        return self.quick_update.update(site, draw)  # type: ignore[no-any-return]

    def redraw(self, x: list[int], vertex: int, draw: Draw) -> None:
        x[vertex] = self.quick_update.update(site_at(self, x, vertex), draw)

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        if len(x) != self.graph.n:
            raise IndexError(_TOO_SHORT_OR_LONG)
        self.redraw(x, draw.integer(len(x)), draw)
        return x


@attrs.frozen(eq=False)
class RegionStepper(Stepper):
    """Picks a region uniformly, for `region_update` to redraw."""

    @cached_property
    def region_update(self) -> OwnUpdate | RegionHeatBath:
        assert self.seal.regions is not None
        metropolis = self.seal.rule == "metropolis"
        return self.own or derive_region_update(
            self._target, self.seal.regions, metropolis=metropolis
        )

    @cached_property
    def reads(self) -> float:
        return self.region_update.reads

    @cached_property
    def region_count(self) -> int:
        assert self.seal.regions is not None
        return len(self.seal.regions)

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        self.region_update.redraw(x, region, draw)

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        if len(x) != self.graph.n:
            raise IndexError(_TOO_SHORT_OR_LONG)
        self.redraw(x, draw.integer(self.region_count), draw)
        return x


@attrs.frozen(eq=False)
class SweepStepper(Stepper):
    """Makes each move of `at_random` once, in the order of the seal's visits."""

    at_random: SiteStepper | RegionStepper = attrs.field(kw_only=True)

    @cached_property
    def reads(self) -> float:
        return self.at_random.reads * len(self.visits)

    @cached_property
    def visits(self) -> Sequence[int]:
        return np.asarray(self.seal.visits, np.int32).data

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        if len(x) != self.graph.n:
            raise IndexError(_TOO_SHORT_OR_LONG)
        for move in self.visits:
            self.at_random.redraw(x, move, draw)
        return x


@attrs.frozen(eq=False)
class ClusterStepper(Stepper):
    """Moves whole clusters, by the seal's rule."""

    @cached_property
    def cluster_move(self) -> ClusterMove:
        return derive_cluster_move(self._target, str(self.seal.rule))

    @cached_property
    def reads(self) -> float:
        return self.cluster_move.reads

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        self.cluster_move.move(x, draw)
        return x


def stepper_of(chain: Chain) -> Stepper | None:
    """The stepper whose step and space are the chain's, if there is one."""
    stepper = owner_of(step := chain.step)
    if not (isinstance(stepper, Stepper) and step == stepper.step):
        return None
    return stepper if chain.space is stepper.space or chain.space == stepper.space else None


def seal_of(chain: Chain) -> Sealed | None:
    """The seal that the chain steps by, or None if its step is its author's own function."""
    base, moving = split_laziness(chain)
    if (stepper := stepper_of(base)) is None:
        return None
    return stepper.seal if moving == 1 else attrs.evolve(stepper.seal, moving=moving)


def reads_per_step(chain: Chain) -> float | None:
    """Roughly, the entries that a step looks at, if the chain is sealed or says."""
    base = split_laziness(chain)[0]
    if stepper := stepper_of(base):
        return stepper.reads
    reads = Advice.of(base).reads
    return reads() if reads else None
