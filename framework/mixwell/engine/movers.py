"""The loops that step a chain or a coupling. They are plain Python, and compile as they stand."""

from __future__ import annotations

from typing import Any

import attrs

from mixwell.engine.arrays import BoxedChain, BoxedCoupling, is_compilable
from mixwell.engine.expand import branches
from mixwell.engine.primitives import prefetch
from mixwell.engine.runs import SITES, Runner
from mixwell.engine.sampler import sampler
from mixwell.engine.sites import is_single_site
from mixwell.engine.watchdog import watching_steps
from mixwell.errors import Declined
from mixwell.protocols import Chain, Coupling, Draw, State

_LOOKAHEAD = 8
_PROBED_UP_TO = 1_000


@attrs.frozen
class Walker:
    chain: Any

    def run(self, copies: Any, draw: Draw, sites: Any, steps: int) -> int:
        x = copies[0]
        for _ in range(steps):
            x = self.chain.step(x, draw)
        store(copies[0], x)
        return steps


def store(row: Any, x: Any) -> None:
    """For steps that return another list than the one they were given."""
    for k in range(len(row)):
        row[k] = x[k]


@attrs.frozen
class SiteMover:
    """Moves one picked vertex at a time. Sites do not depend on the state, so they can be drawn
    early and their memory requested."""

    chain: Any

    def move(self, first: Any, last: Any, vertex: int, draw: Draw) -> None:
        """`first` and `last` are the run's copies, which may be one and the same."""
        first[vertex] = self.chain.update(self.chain.site(first, vertex), draw)

    def request(self, first: Any, last: Any, vertex: int) -> None:
        prefetch(first, vertex)

    def run(self, copies: Any, draw: Draw, sites: Any, steps: int) -> int:
        starts, ends = self.chain.graph.starts, self.chain.graph.ends
        first, last = copies[0], copies[len(copies) - 1]
        ahead = SITES - 3 * _LOOKAHEAD if len(sites) == SITES else 0
        for done in range(0, steps, len(sites)):
            for k in range(len(sites)):
                sites[k] = draw.integer(len(first))
            for k in range(min(len(sites), steps - done)):
                if k < ahead:
                    prefetch(starts, sites[k + 3 * _LOOKAHEAD])
                    prefetch(ends, starts[sites[k + 2 * _LOOKAHEAD]])
                    soon = sites[k + _LOOKAHEAD]
                    self.request(first, last, soon)
                    for at in range(starts[soon], starts[soon + 1]):
                        self.request(first, last, ends[at])
                self.move(first, last, sites[k], draw)
        return steps


@attrs.frozen
class Pair:
    """Runs a coupling, and stops when its sides meet."""

    coupling: Any

    def run(self, copies: Any, draw: Draw, sites: Any, steps: int) -> int:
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

    mover: Any

    def run(self, copies: Any, draw: Draw, sites: Any, steps: int) -> int:
        thin = steps // len(copies)
        for k in range(len(copies)):
            store(copies[k], copies[max(0, k - 1)])
            self.mover.run(copies[k : k + 1], draw, sites[: min(thin, len(sites))], thin)
        return steps


def on_rows(chain: Chain, like: State) -> Any:
    """The chain, with a step that takes a run's row."""
    return chain if is_compilable(chain, like) and type(like) is tuple else BoxedChain(chain)


def walker(chain: Chain, like: State, compiled: bool | None = None) -> Runner:
    if not (isinstance(like, tuple) and len(like) > _PROBED_UP_TO):
        # Threads and compiled code cannot be stopped, so try a step here first.
        with watching_steps():
            next(branches(lambda _: chain.step(like, sampler(0))))
    mover = SiteMover(chain) if is_single_site(chain) else Walker(on_rows(chain, like))
    return Runner(mover, chain, like, is_compilable(chain, like), compiled=compiled)


def pair_runner(coupling: Coupling, like: State, compiled: bool | None = None) -> Runner:
    if not getattr(coupling, "all_pairs", False):
        raise Declined("the coupling is defined on adjacent pairs only, so it cannot be run")
    numeric = is_compilable(coupling, like)
    mover = Pair(coupling if numeric and type(like) is tuple else BoxedCoupling(coupling))
    return Runner(mover, coupling.chain, like, numeric, effort=3, compiled=compiled)
