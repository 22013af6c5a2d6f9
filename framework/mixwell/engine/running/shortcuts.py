"""Quicker compiled loops for models whose update is derived. Each takes the step's own path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from mixwell.compose.local import LocalChain
from mixwell.compose.model import Model, is_derived
from mixwell.compose.pairwise import Pairwise
from mixwell.compose.site_updates import HeatBath
from mixwell.compose.sites import site_at
from mixwell.compose.tabulated import BySum
from mixwell.engine.primitives import Room, as_left
from mixwell.engine.running.batches import PREFETCH_FROM, SITES, Runner, drive_each
from mixwell.engine.running.lanes import LANES, BitUpdate, Sweeps, drive_sweeps
from mixwell.engine.running.log_odds import log_odds_of
from mixwell.engine.running.thresholds import RandomScan, thresholds_of
from mixwell.graph import Array
from mixwell.protocols import Chain, Draw

INDEXES_SAFELY = True

Program = tuple[Callable[..., None], object]
_MOST_LANE_VERTICES = 2**22
_PIECE_READS = 2**29
_MOST_KEPT_WEIGHTS = 2**18


class LaneRunner(Runner):
    together = LANES

    def piece_in_steps(self, compiled: bool) -> float:
        """Whatever the pace, since each piece must lay the runs side by side afresh."""
        if not compiled:
            return super().piece_in_steps(compiled)
        chain: Any = self.chain
        return _PIECE_READS / (len(self.like) + 2 * chain.base.graph.m)  # type: ignore[no-any-return]

    @cached_property
    def program(self) -> Program:
        chain: Any = self.chain
        model, update = chain.base, chain.base.quick_update
        on_bits: BitUpdate
        if isinstance(update, BySum):
            on_bits = thresholds_of(model, update, chain.visits)
        else:
            on_bits = log_odds_of(model, model.stated, chain.visits)
        return drive_sweeps, Sweeps.of(chain, on_bits)


class ThresholdRunner(Runner):
    @cached_property
    def program(self) -> Program:
        model: Any = self.chain
        return drive_each, RandomScan(thresholds_of(model, model.quick_update), *model.values)


class _Noting(NamedTuple):
    """Draws as `draw` does, and keeps the weights in `case`, followed by a 1."""

    draw: Draw
    case: Any

    def weighted(self, weights: Sequence[Any]) -> int:
        for k in range(len(weights)):
            self.case[k] = weights[k]
        self.case[len(weights)] = 1
        return self.draw.weighted(weights)


@attrs.frozen(eq=False)
class KeptWeights:
    """A random scan that works out heat-bath weights once for each case: a kind of vertex, and its
    neighbours' values. It takes its draws in the order that a `SiteMover` does."""

    chain: Any
    width: int
    first_case: Array
    kept: Room

    def run(self, copies: Any, draw: Draw, sites: Any, steps: int) -> int:
        x, kept, width = copies[0], as_left(self.kept), self.width
        for done in range(0, steps, len(sites)):
            for k in range(len(sites) if len(sites) <= SITES else 0):
                sites[k] = draw.integer(len(x))
            for k in range(min(len(sites), steps - done)):
                site, number = site_at(self.chain, x, sites[k]), 0
                for value in site.around:
                    number = width * number + value
                at = np.uint32((width + 1) * (self.first_case[np.uint32(site.kind)] + number))
                if not kept[np.uint32(at + width)]:
                    x[sites[k]] = self.chain.update(site, _Noting(draw, kept[at:]))
                elif width == 2:
                    x[sites[k]] = draw.weighted((kept[at], kept[np.uint32(at + 1)]))
                else:
                    x[sites[k]] = draw.weighted(kept[at : at + width])
        return steps


class KeepingRunner(Runner):
    @cached_property
    def program(self) -> Program:
        model: Any = self.chain
        width, ends = len(model.values), np.cumsum(_case_counts(model)).astype(int)
        room = Room((width + 1) * int(ends[-1]))
        return drive_each, KeptWeights(model, width, np.r_[0, ends], room)


def _case_counts(model: Model) -> Array:
    """For each kind, or at least too many."""
    degrees = np.zeros(int(model.kinds.max()) + 1, int)
    np.maximum.at(degrees, model.kinds, model.graph.degrees)
    return float(len(model.values)) ** np.minimum(degrees, _MOST_KEPT_WEIGHTS.bit_length())


def _has_lanes(model: Model) -> bool:
    target, update = model.stated, model.quick_update
    if isinstance(update, BySum):
        return True
    if not (isinstance(target, Pairwise) and len(target.values) == 2 and target.is_soft):
        return False
    # A table would spend one word at some vertices, where Metropolis spends two at the others.
    return model.rule != "metropolis" or (model.flips and update is model.plain_update)


def runner_class(chain: Chain) -> type[Runner]:
    """In Python, each of them takes the chain's own step."""
    if type(chain) is LocalChain and chain.scan != "random" and chain.region is None:
        fits = is_derived(chain.base) and chain.vertex_count <= _MOST_LANE_VERTICES
        return LaneRunner if fits and _has_lanes(chain.base) else Runner  # type: ignore[arg-type]
    # On a large graph the time goes on waiting for memory, which the plain loop requests early.
    if not is_derived(chain) or chain.graph.n >= PREFETCH_FROM:
        return Runner
    if isinstance(chain.quick_update, BySum):
        return ThresholdRunner
    values = chain.values
    if type(chain.quick_update) is HeatBath and (values[0], values[-1]) == (0, len(values) - 1):
        few = (len(values) + 1) * _case_counts(chain).sum() <= _MOST_KEPT_WEIGHTS
        return KeepingRunner if few else Runner
    return Runner
