"""A local chain under another schedule, or on larger regions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import get_args

import attrs
import numpy as np

from mixwell.capabilities import Advice
from mixwell.compose.model import target_of
from mixwell.compose.regions import Region, checkerboard, regions_of
from mixwell.delegation import delegated
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.steppers import (
    RegionStepper,
    SiteStepper,
    Stepper,
    SweepStepper,
    stepper_of,
)
from mixwell.errors import InputError
from mixwell.protocols import Chain, StateSpace
from mixwell.sealed.seal import Scan
from mixwell.wrappers import Wrapper


def _frozen(region: Region | None) -> Region | None:
    return region if region is None or isinstance(region, str) else tuple(map(tuple, region))


@attrs.frozen
class LocalChain(Wrapper):
    """A chain made of the update of `base`, or its target's on each `region`, in the order of `scan`.

    A region is "edge", "star", a tile such as "2x2", or in Python any lists of vertices. Under a
    systematic or checkerboard scan, one step is a sweep that redraws every region once.

    >>> import mixwell
    >>> sweeps = LocalChain(mixwell.create("hypercube", dimension=5), scan="systematic")
    >>> mixwell.analyze(sweeps, bounds="exact").mixing_time.upper
    1
    """

    base: Chain
    region: Region | None = attrs.field(default=None, converter=_frozen)
    """Redraw a whole region at a time: edge, star, or a tile of a grid or torus, such as 2x2."""
    scan: Scan = "random"
    """Pick each region at random, or sweep through them all in one step."""
    _steppers: list[Stepper] = attrs.field(factory=list, init=False, eq=False, repr=False)
    """The base's, and the one that was made from it."""

    def __attrs_post_init__(self) -> None:
        if self.scan not in get_args(Scan):
            raise InputError(
                f"unknown --scan {self.scan!r}; choose from {', '.join(get_args(Scan))}"
            )
        _ = self.step

    @property
    def space(self) -> StateSpace:
        return self.base.space

    @property
    def notes(self) -> Callable[[], Iterable[str]] | None:
        return Advice.of(self.base).notes

    def remedy(self) -> str:
        return Advice.of(self.base).remedy()

    @delegated
    def step(self) -> Callable[..., object]:
        """Makes one move, or a sweep of them."""
        inner = stepper_of(self.base)
        if not isinstance(inner, SiteStepper | RegionStepper):
            raise InputError(
                "--scan and --region need a rule that updates one vertex or region at a time"
            )
        if not self._steppers or self._steppers[0] is not inner:
            self._steppers[:] = inner, self._scanning(self._on_regions(inner))
        return self._steppers[1].step

    def _on_regions(self, inner: SiteStepper | RegionStepper) -> SiteStepper | RegionStepper:
        if self.region is None:
            return inner
        if not inner.seal.is_by_target:
            raise InputError("--region needs a chain whose update is derived from its target")
        seal = attrs.evolve(inner.seal, regions=regions_of(inner.graph, self.region))
        stepper = RegionStepper(seal, inner.space, inner.compiles)
        _ = stepper.region_update  # One that is too large is refused now.
        return stepper

    def _scanning(self, inner: SiteStepper | RegionStepper) -> Stepper:
        if self.scan == "random":
            return inner
        regions = inner.seal.regions
        if inner.own and regions is not None and target_of(unscheduled(self.base)):
            raise InputError(
                f"--scan {self.scan} need not keep this model's target: its rule redraws regions in "
                "a way of its own, which may keep the target only if they are picked at random; "
                "leave out --scan"
            )
        visits = np.arange(inner.graph.n if regions is None else len(regions))
        if self.scan == "checkerboard":
            visits = checkerboard(regions or regions_of(inner.graph, None))
        seal = attrs.evolve(inner.seal, scan=self.scan, visits=visits)
        return SweepStepper(seal, inner.space, inner.compiles, at_random=inner)


def unscheduled(chain: Chain) -> Chain:
    """The chain inside any laziness, scan and regions."""
    base = split_laziness(chain)[0]
    return unscheduled(base.base) if type(base) is LocalChain else base


def plain_base(chain: Chain) -> Chain:
    """The chain inside any laziness, and inside any `LocalChain` that changes nothing."""
    base = split_laziness(chain)[0]
    while type(base) is LocalChain and base.region is None and base.scan == "random":
        base = base.base
    return base
