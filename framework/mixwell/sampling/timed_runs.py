"""Runs of a chain in continuous time."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.compose.events import EventStep
from mixwell.compose.tables import MatrixChain
from mixwell.continuous import ContinuousChain, timed
from mixwell.engine.running.batches import Runner, Tick, states_in, unheard
from mixwell.engine.running.loops import chain_runner
from mixwell.errors import Declined, InputError
from mixwell.graph import Array
from mixwell.protocols import Chain, State

# Runs that would take this many seconds are worth listing the chain for, in up to half of that.
_LONG_SECONDS, _MOST_SECONDS = 1.0, 60.0


@attrs.frozen(eq=False)
class _Jumps:
    """A listed chain without its holds, as Walker's alias tables: a jump picks one of its row's
    slots uniformly, and takes the first of its two `heads` with the slot's share."""

    states: Any
    heads: Array
    shares: Array
    stays: Array

    @classmethod
    def of(cls, chain: ContinuousChain, budget: Budget) -> _Jumps:
        from mixwell.finite import enumerate_chain

        finite = enumerate_chain(chain.base, budget)
        moves, rows = finite.matrix.tocoo(), np.arange(len(finite))
        tails, ends, chances = (
            part[moves.row != moves.col] for part in (*moves.coords, moves.data)
        )
        places = np.arange(len(tails)) - tails.searchsorted(tails)
        shape = len(rows), (width := 1 + int(places.max(initial=0)))
        budget.require(
            len(rows) * width**2 * rates.SORT / 10, "tabulating", memory=32 * len(rows) * width
        )
        leaving, heads = np.bincount(tails, chances, len(rows)), np.zeros((*shape, 2), np.uint32)
        shares, unfilled = np.zeros(shape), np.ones(shape, bool)
        heads[tails, places, 0], shares[tails, places] = ends, width * chances / leaving[tails]
        for _ in range(width):
            poor = np.where(unfilled, shares, np.inf).argmin(axis=1)
            rich = np.where(unfilled, shares, -np.inf).argmax(axis=1)
            heads[rows, poor, 1], unfilled[rows, poor] = heads[rows, rich, 0], False
            shares[rows, rich] -= 1 - shares[rows, poor]
        with np.errstate(divide="ignore"):
            return cls(finite.states, heads, shares, 1 / (leaving * float(chain.rate)))

    def after(self, state: State, time: float, rng: np.random.Generator, tick: Tick) -> State:
        """`tick` is told of the time that has passed."""
        from mixwell.engine.jit.jumps import jump

        at = self.states.positions[state]
        while (before := time) > 0:
            at, time = jump(self.heads, self.shares, self.stays, at, time, rng)
            tick(before - time if time > 0 else before)
            check_clock()
        return self.states[at]


@attrs.frozen(eq=False)
class TimedRunner:
    """Stands in for the `Runner` of the chain's base, with times in the place of steps."""

    stepper: Runner
    rate: float
    jumps: _Jumps | None

    piece, together = 0, 1

    @property
    def seconds(self) -> float:
        return self.rate * self.stepper.seconds

    def rows(self, *states: State) -> Array:
        return self.stepper.rows(*states)

    def block(self, rows: Array) -> Array:
        return self.stepper.block(rows)

    def advance(self, runs: Array, streams: Array, time: float, tick: Tick = unheard) -> None:
        if self.rate * time > 1e18:
            raise InputError("the clock would ring over 1e18 times; give a shorter time")
        rng, jumps, seconds = (
            np.random.Generator(bits := np.random.SFC64(0)),
            self.jumps,
            self.seconds,
        )
        for run, stream in zip(runs, streams, strict=True):
            bits.state, steps = bits.state | {"state": {"state": stream}}, 0
            if jumps and (state := states_in(self.block(run))[0]) in jumps.states.positions:
                run[:] = self.rows(jumps.after(state, time, rng, lambda t: tick(t * seconds)))
            else:
                steps = rng.poisson(self.rate * time)
            stream[:] = bits.state["state"]["state"]
            if steps:
                self.stepper.advance(run[None], stream[None], steps, tick)


def runner_of(chain: Chain, like: State, length: float = 0, compiled: bool | None = None) -> Any:
    """A `Runner` or, in continuous time, what stands in for one. Runs are of this `length` in all."""
    if (clocked := timed(chain)) is None:
        return chain_runner(chain, like, compiled)
    runner = TimedRunner(chain_runner(clocked.base, like, compiled), float(clocked.rate), None)
    seconds = length * runner.seconds
    if seconds < _LONG_SECONDS + rates.LOADING or compiled is False:
        return runner
    # Only a chain that is all data keeps its table. What is listed depends on the length alone.
    home = vars(clocked) if isinstance(clocked.base, EventStep | MatrixChain) else {}
    kept, budget = (
        home.setdefault("_jumps", {}),
        min(_MOST_SECONDS, 2 ** int(np.log2(seconds))),
    )
    if budget not in kept:
        kept[budget] = next((one for less, one in kept.items() if less < budget and one), None)
        with suppress(Declined):
            kept[budget] = kept[budget] or _Jumps.of(clocked, Budget(budget))
    return attrs.evolve(runner, jumps=kept[budget])
