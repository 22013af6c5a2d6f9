"""Perfect samples of graphs with small degrees."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import Array, Evidence, rates, sampling
from mixwell_plugins.switches.arcs import SameArcDegrees
from mixwell_plugins.switches.chain import Switch
from mixwell_plugins.switches.space import SameDegrees

if TYPE_CHECKING:
    from mixwell import SampleRequest, SamplingPlan
    from mixwell.sampling import Seed, Tick

_END_SECONDS = 10 * rates.GATHER
_ENDS_AT_ONCE = 2**16
_PILOT_SUCCESSES = 4
_TRYING = "pairing the edges' ends until there is no loop or repeat"


@mixwell.component
class PairingSampler:
    """For `switch`: pair the ends of the edges uniformly, and start again at any loop or repeat.

    Every simple graph comes from equally many pairings, so what is kept is exactly uniform.

    >>> mixwell.sample(mixwell.create("switch", graph="regular:3,1000")).method
    'perfect'
    """

    method = "perfect"
    order = 1

    def plan(self, request: SampleRequest) -> SamplingPlan:
        space, budget = (
            mixwell.Problem(request.chain).of_family(Switch, "switch").space,
            request.budget,
        )
        each = _END_SECONDS * (1 + len(space.owners))
        expected = each * math.exp(min(600, _expected_faults(space)))
        budget.require(_PILOT_SUCCESSES * expected, _TRYING, at_least=True)
        # That rate is only asymptotic, so it is measured, with a seed that no sample uses.
        rng, kept, seconds = np.random.default_rng(sampling.branch(request.seed, 0)), 0, 0.0
        with budget.task(_TRYING) as progress:
            while kept < _PILOT_SUCCESSES:
                budget.require(seconds, _TRYING, at_least=True)
                progress(kept / _PILOT_SUCCESSES)
                kept += len(_simple_pairings(space, rng))
                seconds += _at_once(space) * each
        return mixwell.SamplingPlan(
            job=partial(_draw, space, _at_once(space) * each),
            evidence=Evidence.PROVED,
            how=f"by {_TRYING}",
            seconds=seconds / kept,
            cells=max(1, len(space.owners)),
        )


def _expected_faults(space: SameDegrees | SameArcDegrees) -> float:
    """The mean number of loops and repeats in a pairing, if the degrees are small."""
    ends = max(1, len(space.owners))
    if isinstance(space, SameDegrees):
        onward = float(space.graph.degrees @ (space.graph.degrees - 1.0)) / ends
        return onward / 2 + onward**2 / 4
    (out, into), parts = space.degrees, space.parts - space.parts.min()
    within = np.bincount(parts, out) @ np.bincount(parts, into) / ends
    return float(within + (out @ (out - 1.0)) * (into @ (into - 1.0)) / (2 * ends**2))


def _at_once(space: SameDegrees | SameArcDegrees) -> int:
    return max(1, _ENDS_AT_ONCE // (1 + len(space.owners)))


def _simple_pairings(space: SameDegrees | SameArcDegrees, rng: np.random.Generator) -> Array:
    """The states that come of one batch of tries."""
    n = np.int64(len(space.starts) - 1)
    ends = space.owners if isinstance(space, SameDegrees) else space.heads
    heads = rng.permuted(np.tile(ends.astype(space.dtype), (_at_once(space), 1)), axis=1)
    if isinstance(space, SameDegrees):
        heads = heads[(heads[:, ::2] != heads[:, 1::2]).all(axis=1)]
        one, other = heads[:, ::2], heads[:, 1::2]
        keys = np.minimum(one, other) * n + np.maximum(one, other)
    else:
        across = (space.parts[space.owners] != space.parts[heads]).all(axis=1)
        keys = space.owners * n + heads[across]
    keys.sort(axis=1)
    keys = keys[np.diff(keys, axis=1).all(axis=1)]
    if isinstance(space, SameDegrees):
        keys = np.sort(np.hstack([keys, keys % n * n + keys // n]), axis=1)
    return np.asarray(keys % n, space.dtype)


def _draw(
    space: SameDegrees | SameArcDegrees, seconds: float, seed: Seed, count: int, tick: Tick
) -> Array:
    rng, found, kept = np.random.default_rng(seed), [], 0
    while kept < count:
        tick(seconds)
        if len(simple := _simple_pairings(space, rng)):
            found.append(simple)
            kept += len(simple)
    return np.concatenate(found)[:count]
