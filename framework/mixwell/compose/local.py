"""A local chain under another schedule, or on larger regions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from types import MethodType
from typing import Literal, get_args

import attrs
import numpy as np

from mixwell.capabilities import Advice
from mixwell.compose.model import is_derived, moves_clusters
from mixwell.compose.region_chain import RegionChain, is_region_chain
from mixwell.compose.regions import Region, checkerboard, regions_of
from mixwell.compose.sites import SiteChain, is_single_site
from mixwell.engine.kernel import InPlace, Kernel, is_kernel
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.region_updates import RegionHeatBath, derive_region_update
from mixwell.engine.local.sites import site_at
from mixwell.engine.primitives import among
from mixwell.errors import InputError
from mixwell.protocols import Chain, Draw, State
from mixwell.sealed.regions import Regions
from mixwell.spaces import Assignments
from mixwell.wrappers import Wrapper

INDEXES_SAFELY = True
Scan = Literal["random", "systematic", "checkerboard"]


@attrs.frozen
class _OneSite:
    chain: SiteChain

    @property
    def reads(self) -> float:
        return self.chain.reads_per_update

    def redraw(self, x: list[int], vertex: int, draw: Draw) -> None:
        x[vertex] = among(self.chain.update(site_at(self.chain, x, vertex), draw), self.chain)


@attrs.frozen
class _OwnRegion:
    chain: RegionChain

    @property
    def reads(self) -> float:
        return self.chain.reads_per_redraw

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        self.chain.redraw(self.chain.layout.patch(x, region), draw)


def _frozen(region: Region | None) -> Region | None:
    return region if region is None or isinstance(region, str) else tuple(map(tuple, region))


@attrs.frozen
class LocalChain(Wrapper):
    """The update of `base`, or its target's on each `region`, in the order that `scan` gives.

    A region is "edge", "star", a tile such as "2x2", or in Python any lists of vertices. Under a
    systematic or checkerboard scan, one step is a sweep that redraws every region once.

    >>> import mixwell
    >>> sweeps = LocalChain(mixwell.create("hypercube", dimension=5), scan="systematic")
    >>> mixwell.analyze(sweeps, bounds="exact").mixing_time.upper
    1
    """

    base: SiteChain | RegionChain
    region: Region | None = attrs.field(default=None, converter=_frozen)
    """Redraw a whole region at a time: edge, star, or a tile of a grid or torus, such as 2x2."""
    scan: Scan = "random"
    """Pick each region at random, or sweep through them all in one step."""

    def __attrs_post_init__(self) -> None:
        if self.scan not in get_args(Scan):
            raise InputError(
                f"unknown --scan {self.scan!r}; choose from {', '.join(get_args(Scan))}"
            )
        if not (is_single_site(self.base) or is_region_chain(self.base)):
            raise InputError(
                "--scan and --region need a rule that updates one vertex or region at a time"
            )
        _ = self.region_update

    @property
    def space(self) -> Assignments:
        return self.base.space

    @property
    def notes(self) -> Callable[[], Iterable[str]] | None:
        return Advice.of(self.base).notes

    def remedy(self) -> str:
        return Advice.of(self.base).remedy()

    @cached_property
    def regions(self) -> Regions:
        if is_region_chain(self.base):
            return self.base.regions
        return regions_of(self.base.graph, self.region)

    @cached_property
    def region_update(self) -> RegionHeatBath | _OneSite | _OwnRegion:
        if self.region is None:
            base = self.base
            return _OneSite(base) if isinstance(base, SiteChain) else _OwnRegion(base)
        if not is_derived(self.base):
            raise InputError("--region needs a chain whose update is derived from its target")
        metropolis = self.base.rule == "metropolis"
        return derive_region_update(self.base.stated, self.regions, metropolis=metropolis)

    @cached_property
    def visits(self) -> Sequence[int]:
        """The regions, in the order of a sweep."""
        if self.scan == "checkerboard":
            return checkerboard(self.regions).astype(np.int32).data
        return np.arange(len(self.regions), dtype=np.int32).data

    @cached_property
    def vertex_count(self) -> int:
        return self.base.graph.n

    @property
    def reads(self) -> float:
        """Roughly, the entries that one step looks at."""
        return self.region_update.reads * (1 if self.scan == "random" else len(self.regions))

    @cached_property
    def step(self) -> Callable[[State, Draw], State]:
        step = LocalChain._pick if self.scan == "random" else LocalChain._sweep
        # It edits a list, even if it is not to be compiled.
        return MethodType((Kernel if is_kernel(self.base.step) else InPlace)(step), self)

    def _pick(self, x: list[int], draw: Draw) -> list[int]:
        self._check(x)
        self.region_update.redraw(x, draw.integer(len(self.visits)), draw)
        return x

    def _sweep(self, x: list[int], draw: Draw) -> list[int]:
        self._check(x)
        for region in self.visits:
            self.region_update.redraw(x, region, draw)
        return x

    def _check(self, x: list[int]) -> None:
        if len(x) != self.vertex_count:
            raise IndexError("the state is not as long as the graph")


def unscheduled(chain: Chain) -> Chain:
    """The chain inside any laziness, scan and regions."""
    base = split_laziness(chain)[0]
    return base.base if type(base) is LocalChain else base


def reads_per_step(chain: Chain) -> float | None:
    """Roughly, the entries that a step looks at, if the chain is local, moves clusters or says."""
    base = split_laziness(chain)[0]
    if type(base) is LocalChain:
        return base.reads
    if moves_clusters(base):
        return base.cluster_move.reads
    if is_region_chain(base):
        return base.reads_per_redraw
    if is_single_site(base):
        return base.reads_per_update
    reads = Advice.of(base).reads
    return reads() if reads else None
