"""The loops that step a chain or a coupling. They are plain Python, and compile as they stand."""

from __future__ import annotations

from typing import Any

import attrs

from mixwell.capabilities import Pairing
from mixwell.engine.draws.sampler import RandomDraw
from mixwell.engine.local.coupled import CoupledSites, local_form
from mixwell.engine.local.sites import site_at
from mixwell.engine.local.steppers import (
    SiteStepper,
    Stepper,
    stepper_of,
)
from mixwell.engine.primitives import among, neighbor_values, prefetch, prefetch_values
from mixwell.engine.running.batches import SITES, Mover, Runner, draw_sites
from mixwell.engine.running.probe import probe
from mixwell.engine.running.shortcuts import runner_class
from mixwell.engine.running.state_rows import BoxedChain, BoxedCoupling, is_compilable
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.protocols import Chain, Coupling, Draw, State

INDEXES_SAFELY = True

_UNFIT = "a state must hold only whole numbers that fit its space"
_LOOKAHEAD = 8
_STATE_LEAVES_CACHE = 2**18


@attrs.frozen
class Walker:
    chain: Chain

    def run(self, copies: Array, draw: Draw, sites: Array, steps: int) -> int:
        x = copies[0]
        for _ in range(steps):
            x = self.chain.step(x, draw)
        store(copies[0], x)
        return steps


def store(row: Array, x: Any) -> None:
    """For steps that return another list than the one they were given."""
    if len(x) != len(row):
        raise ValueError("a kernel must return a state as long as the one that it was given")
    for k in range(len(row)):
        row[k] = x[k]
        if row[k] != x[k]:
            raise ValueError(_UNFIT)


@attrs.frozen
class SiteMover:
    """Moves one picked vertex at a time. Sites do not depend on the state, so they can be drawn
    early and their memory requested."""

    chain: SiteStepper

    def move(self, first: Array, last: Array, vertex: int, draw: Draw) -> int:
        """`first` and `last` are the run's copies, which may be one and the same. Returns the change
        in `apart`."""
        first[vertex] = self.chain.update(site_at(self.chain, first, vertex), draw)
        return 0

    def apart(self, first: Array, last: Array) -> int:
        """The run stops when this reaches 0."""
        return 1

    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        first, last = copies[0], copies[len(copies) - 1]
        apart = self.apart(first, last)
        for done in range(0, steps if apart else 0, len(sites)):
            draw_sites(sites, len(first), draw)
            count = min(len(sites), steps - done)
            ahead = min(count, SITES - 3 * _LOOKAHEAD) if len(sites) == SITES else 0
            for k in range(ahead):
                self.request(first, last, sites, k, len(copies) > 1)
                if not (apart := apart + self.move(first, last, sites[k], draw)):
                    return done + k + 1
            for k in range(ahead, count):
                if not (apart := apart + self.move(first, last, sites[k], draw)):
                    return done + k + 1
        return steps if apart else 0

    def request(self, first: Array, last: Array, sites: Array, k: int, both: bool) -> None:
        """Each request needs what an earlier one has brought."""
        starts, ends = self.chain.graph.starts, self.chain.graph.ends
        prefetch(starts, sites[k + 3 * _LOOKAHEAD])
        prefetch(ends, starts[sites[k + 2 * _LOOKAHEAD]])
        if len(first) >= _STATE_LEAVES_CACHE:
            soon = sites[k + _LOOKAHEAD]
            prefetch(first, soon)
            prefetch_values(neighbor_values(first, ends, starts[soon], starts[soon + 1]))
            if both:
                prefetch(last, soon)
                prefetch_values(neighbor_values(last, ends, starts[soon], starts[soon + 1]))


@attrs.frozen
class SitePair(SiteMover):
    """Runs a coupling that updates the same vertex on both sides, and stops when they meet."""

    coupling: CoupledSites

    def move(self, first: Array, last: Array, vertex: int, draw: Draw) -> int:
        sites = site_at(self.chain, first, vertex), site_at(self.chain, last, vertex)
        one, other = self.coupling.update_sites(sites[0], sites[1], draw)
        first[vertex], last[vertex] = among(one, self.chain), among(other, self.chain)
        return int(one != other) - int(sites[0].value != sites[1].value)

    def apart(self, first: Array, last: Array) -> int:
        count = 0
        for k in range(len(first)):
            count += first[k] != last[k]
        return count


@attrs.frozen
class Pair:
    """Runs a coupling, and stops when its sides meet."""

    coupling: Any

    def run(self, copies: Array, draw: Draw, sites: Array, steps: int) -> int:
        x, y, apart, done = copies[0], copies[1], 0, 0
        while done < steps:
            # Watch one site where the two differ, and search again only when it heals.
            searched = 0
            while searched < len(x) and x[apart] == y[apart]:
                apart = apart + 1 if apart + 1 < len(x) else 0
                searched += 1
            if searched == len(x):
                break
            x, y = self.coupling.step(x, y, draw)
            done += 1
        store(copies[0], x)
        store(copies[1], y)
        return done


@attrs.frozen
class Recorder:
    """Fills each row with the state an equal number of steps after the row before it."""

    mover: Mover

    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        thin = steps // len(copies)
        for k in range(len(copies)):
            store(copies[k], copies[max(0, k - 1)])
            self.mover.run(copies[k : k + 1], draw, sites[: min(thin, len(sites))], thin)
        return steps


def on_rows(chain: Chain, like: State) -> Any:
    """The chain, with a step that takes a run's row."""
    on_lists = is_compilable(chain, like) and type(like) is tuple
    return (stepper_of(chain) or chain) if on_lists else BoxedChain(chain)


def chain_runner(chain: Chain, like: State, compiled: bool | None = None) -> Runner:
    """A `Runner` that steps the chain, for states of the same form as `like`."""
    effort, stepping = probe(chain, like).effort, on_rows(chain, like)
    mover: Mover = Walker(stepping)
    kind = Runner
    if isinstance(stepping, Stepper) and len(like) == stepping.graph.n:
        mover = SiteMover(stepping) if isinstance(stepping, SiteStepper) else mover
        kind = runner_class(stepping)
    return kind(mover, chain, like, is_compilable(chain, like), effort, compiled)


def coupling_runner(coupling: Coupling, like: State, compiled: bool | None = None) -> Runner:
    """A `Runner` that steps pairs of states like `like`. The coupling must have `all_pairs`."""
    if not Pairing.of(coupling).all_pairs:
        raise Declined("the coupling is defined on adjacent pairs only, so it cannot be run")
    numeric, local = is_compilable(coupling, like), local_form(coupling)
    on_lists = numeric and type(like) is tuple
    mover: Mover = Pair((local or coupling) if on_lists else BoxedCoupling(coupling))
    if on_lists and isinstance(local, CoupledSites) and len(like) == local.chain.graph.n:
        mover = SitePair(local.chain, local)
    effort = 3 * probe(coupling.chain, like).effort
    return Runner(mover, coupling.chain, like, numeric, effort, compiled)
