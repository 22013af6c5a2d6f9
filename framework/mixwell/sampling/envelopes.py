"""Movers that follow every start at once, by enclosing their images under one random map."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from mixwell.budget import Budget
from mixwell.capabilities import Order
from mixwell.compose.tracing.sealing import is_on_cells, traced_seal
from mixwell.engine.draws.random_map import Shared
from mixwell.engine.draws.sampler import RandomDraw
from mixwell.engine.local.sites import Site, site_at
from mixwell.engine.local.steppers import (
    SiteStepper,
    stepper_of,
)
from mixwell.engine.primitives import Room, blank, next_word, unit_interval
from mixwell.engine.running.batches import COMPILE_FROM, Runner
from mixwell.engine.running.loops import SiteMover, on_rows, store
from mixwell.engine.running.state_rows import is_compilable
from mixwell.errors import Declined, NotApplicable, StepError
from mixwell.graph import Array
from mixwell.protocols import Chain
from mixwell.sampling.boxes import boxes_of
from mixwell.sampling.factor_sets import factor_sets
from mixwell.sampling.orders import KeptOrder, attraction_of, declared_order
from mixwell.sampling.pair_sets import pair_sets, signed_sets
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target

INDEXES_SAFELY = True

# A set of values is one whole number.
_MOST_VALUES = 62


def _refill(room: Room, draw: RandomDraw) -> list[float]:
    """Each step takes the same number of words, so that the map does not depend on the states."""
    uniforms = blank(room)
    for k in range(1, len(uniforms)):
        uniforms[k] = unit_interval(next_word(draw.stream))
    return uniforms


@attrs.frozen
class Extremes:
    """The bottom and the top of a monotone chain."""

    chain: Chain
    uniforms: Room

    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        low, high = copies[0], copies[1]
        for _ in range(steps):
            uniforms = _refill(self.uniforms, draw)
            low = self.chain.step(low, Shared(uniforms))
            uniforms[0] = 0
            high = self.chain.step(high, Shared(uniforms))
        store(copies[0], low)
        store(copies[1], high)
        return steps


@attrs.frozen
class Intervals(SiteMover):
    """The least and the greatest value that each site may hold."""

    uniforms: Room
    attracts: bool

    def seen(self, own: Array, others: Array, vertex: int) -> Site:
        site = site_at(self.chain, others, vertex)
        return Site(own[vertex], site.around, site.kind, site.room)

    def move(self, first: Array, last: Array, vertex: int, draw: Any) -> int:
        lowering, raising = (first, last) if self.attracts else (last, first)
        uniforms = _refill(self.uniforms, draw)
        first[vertex] = self.chain.update(self.seen(first, lowering, vertex), Shared(uniforms))
        uniforms[0] = 0
        last[vertex] = self.chain.update(self.seen(last, raising, vertex), Shared(uniforms))
        return 0


@attrs.frozen(eq=False)
class Envelope:
    """A `runner`, and a run that encloses every state. Once a run has closed, all starts have met.

    That is so if the `condition` holds, where there is one. `values` is set if the run holds sets of
    them.
    """

    runner: Runner
    everything: Array
    kind: str
    how: str
    condition: str | None = None
    values: Array | None = None

    def opened(self, count: int) -> Array:
        return np.repeat(self.everything[None], count, axis=0)

    def doubts(self, runs: Array) -> Array:
        """For each run, whether each of its entries still depends on the start."""
        low, high = runs[:, 0], runs[:, -1]
        if isinstance(self.runner.mover, Intervals) and (low > high).any():
            raise StepError("the update keeps no order: its least state passed its greatest")
        return np.asarray(low != high if self.values is None else low & (low - 1) != 0)

    def closed(self, runs: Array) -> Array:
        return np.asarray(~self.doubts(runs).any(axis=1))

    def block(self, runs: Array) -> Array:
        """The one state in each of these closed runs."""
        if self.values is None:
            return self.runner.block(runs[:, 0])
        return self.values[np.bitwise_count(runs[:, 0] - 1)]  # type: ignore[no-any-return]

    @property
    def shortest(self) -> int:
        """No run that is worth a look is shorter."""
        return int(self.everything.shape[1])


def envelope_of(chain: Chain, budget: Budget) -> Envelope:
    """The chain's `Envelope`, from its target, its update or its declared order. Declines if none
    serves."""
    stepper = stepper_of(chain)
    if stepper is None and is_on_cells(chain) and not Order.of(chain).precedes:
        return _of_boxes(chain, budget)
    try:
        return _by_order_or_target(chain, budget)
    except NotApplicable:
        if stepper and (stepper.seal.cases or len(stepper.values) > _MOST_VALUES):
            with suppress(Declined):
                return _of_boxes(chain, budget)
        raise


def _of_boxes(chain: Chain, budget: Budget) -> Envelope:
    mover, effort = boxes_of(seal := traced_seal(chain, budget))
    assert seal.ranges is not None
    low, high = zip(*((values[0], values[-1]) for values in seal.ranges.values), strict=True)
    # Python is far slower at a wide box than the effort says, so it gets few steps.
    runner = Runner(
        mover, chain, low, True, effort, spent=int(COMPILE_FROM * (1 - 0.2 / effort**2))
    )
    return Envelope(runner, runner.rows(low, high), "boxes", "made by tracing the step")


def _by_order_or_target(chain: Chain, budget: Budget) -> Envelope:
    sites = stepper_of(chain)
    if isinstance(sites, SiteStepper):
        if (target := sites.seal.target) and sites.seal.rule == "heat-bath":
            return _of_heat_bath(sites, target, budget)
        if target and _has_colors(target):
            raise NotApplicable("its update keeps no order among the values")
        if not Order.of(chain).precedes:
            return _intervals(sites, attraction_of(sites, budget))
    kept, extremes = declared_order(chain, budget), Order.of(chain).extremes
    assert extremes is not None
    bottom, top = extremes()
    mover = Extremes(on_rows(chain, bottom), Room(1 + kept.draws))
    runner = Runner(mover, chain, bottom, is_compilable(chain, bottom), 2)
    return Envelope(runner, runner.rows(bottom, top), "monotone coupling", kept.how, kept.condition)


def _of_heat_bath(chain: SiteStepper, target: Target, budget: Budget) -> Envelope:
    if not isinstance(target, Pairwise):
        return _of_factors(chain, target, budget)
    if sign := target.attraction:
        return _intervals(chain, KeptOrder(1, "its order follows from its weights", None, sign))
    if len(chain.values) == 2 and target.is_soft:
        return _of_sets(chain, signed_sets(chain, target), 1)
    _require_few_values(chain)
    return _of_sets(chain, pair_sets(chain, target), 2 + len(chain.values))


def _has_colors(target: Target) -> bool:
    """Then a neighbour that rises by one frees one proposal, and hinders the next."""
    alike = isinstance(target, Pairwise) and target.alike is not None
    return alike and len(target.values) > 2 and target.graph.m > 0


def _site_runner(chain: SiteStepper, mover: SiteMover, effort: float) -> Runner:
    """It needs only the shape of a state. To find a true one may take a long search."""
    like = (chain.values[0],) * chain.graph.n
    return Runner(mover, chain, like, True, effort, None if chain.compiles else False)


def _intervals(chain: SiteStepper, kept: KeptOrder) -> Envelope:
    runner = _site_runner(chain, Intervals(chain, Room(1 + kept.draws), kept.sign > 0), 2)
    ends = np.array([[min(chain.values)], [max(chain.values)]], chain.space.dtype)
    kind = "monotone coupling" if kept.sign > 0 else "antimonotone coupling"
    return Envelope(runner, np.repeat(ends, chain.graph.n, axis=1), kind, kept.how, kept.condition)


def _of_factors(chain: SiteStepper, target: Target, budget: Budget) -> Envelope:
    # With more than two values, an order encloses the states more tightly than sets do.
    if len(chain.values) > 2:
        with suppress(Declined):
            kept = attraction_of(chain, budget)
            if kept.condition is None or len(chain.values) > _MOST_VALUES:
                return _intervals(chain, kept)
    _require_few_values(chain)
    mover, effort = factor_sets(chain, target)
    return _of_sets(chain, mover, effort, mover.sizes)


def _require_few_values(chain: SiteStepper) -> None:
    if len(chain.values) > _MOST_VALUES:
        raise NotApplicable(f"a bounding chain takes at most {_MOST_VALUES} values")


def _of_sets(
    chain: SiteStepper, mover: SiteMover, effort: float, sizes: Array | None = None
) -> Envelope:
    """Each vertex may hold any value at first, or any of the first so many `sizes`."""
    count, how = len(chain.values), f"made from its {'weights' if sizes is None else 'tables'}"
    sizes = np.full(chain.graph.n, count) if sizes is None else sizes
    everything = (2**sizes - 1)[None].astype(np.min_scalar_type(-(2**count)))
    runner, values = _site_runner(chain, mover, effort), np.array(chain.values, chain.space.dtype)
    return Envelope(runner, everything, "bounding chain", how, None, values)
