"""Runs of a chain in continuous time."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.continuous import ContinuousChain, timed
from mixwell.engine.running.batches import Runner, Tick, states_in, unheard
from mixwell.engine.running.loops import chain_runner
from mixwell.errors import Declined, InputError
from mixwell.graph import Array
from mixwell.protocols import Chain, State

# Runs that would take this many seconds are worth listing the chain for, in up to half of that.
_LONG_SECONDS, _MOST_SECONDS = 1.0, 60.0
_MOST_CELLS, _JUMPS_AT_ONCE = 2**24, 2**22


@attrs.frozen(eq=False)
class _Jumps:
    """A listed chain without its holds. Rows are padded to a power of two, and `below` has the
    chance of the moves before each one."""

    states: Any
    heads: Array
    below: Array
    stays: Array

    @classmethod
    def of(cls, chain: ContinuousChain, budget: Budget) -> _Jumps:
        from mixwell.finite import enumerate_chain

        finite = enumerate_chain(chain.base, budget)
        moves, size = finite.matrix.tocoo(), len(finite)
        tails, heads, chances = (
            part[moves.row != moves.col] for part in (*moves.coords, moves.data)
        )
        places = np.arange(len(tails)) - tails.searchsorted(tails)
        if size * (width := 1 << int(places.max(initial=0)).bit_length()) > _MOST_CELLS:
            raise Declined("its rows are too wide")
        targets, table = np.zeros((size, width), np.uint32), np.zeros((size, width + 1))
        targets[tails, places], table[tails, places + 1] = heads, chances
        sums = table.cumsum(axis=1)
        with np.errstate(all="ignore"):
            return cls(
                finite.states,
                targets,
                sums[:, :-1] / sums[:, -1:],
                1 / (sums[:, -1] * float(chain.rate)),
            )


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
        if self.jumps is not None:
            at = list(map(self.jumps.states.positions.get, states_in(self.block(runs[:, 0]))))
            if None not in at:
                return self._jump(self.jumps, np.array(at), runs, streams, time, tick)
        bits = np.random.SFC64(0)
        state, poisson = bits.state, np.random.Generator(bits).poisson
        for k in range(len(runs)):
            bits.state = state | {"state": {"state": streams[k]}}
            steps, streams[k] = poisson(self.rate * time), bits.state["state"]["state"]
            self.stepper.advance(runs[k : k + 1], streams[k : k + 1], steps, tick)
        return None

    def _jump(
        self, jumps: _Jumps, at: Array, runs: Array, streams: Array, time: float, tick: Tick
    ) -> None:
        from mixwell.engine.jit.jumps import jump

        left = np.full(len(at), float(time))
        while (before := left.sum()) > 0:
            jump(jumps.heads, jumps.below, jumps.stays, at, left, streams, _JUMPS_AT_ONCE)
            tick((before - left.sum()) * self.seconds)
            check_clock()
        runs[:, 0] = self.rows(*(jumps.states[k] for k in at.tolist()))


def runner_of(chain: Chain, like: State, length: float = 0, compiled: bool | None = None) -> Any:
    """A `Runner` or, in continuous time, what stands in for one. Runs are of this `length` in all."""
    if (clocked := timed(chain)) is None:
        return chain_runner(chain, like, compiled)
    runner = TimedRunner(chain_runner(clocked.base, like, compiled), float(clocked.rate), None)
    seconds = length * runner.seconds
    if seconds < _LONG_SECONDS + rates.LOADING or compiled is False:
        return runner
    # The table is kept with the chain. What is listed still depends on the length alone.
    kept, budget = (
        vars(clocked).setdefault("_jumps", {}),
        min(_MOST_SECONDS, 2 ** int(np.log2(seconds))),
    )
    if budget not in kept:
        kept[budget] = next((one for less, one in kept.items() if less < budget and one), None)
        with suppress(Declined):
            kept[budget] = kept[budget] or _Jumps.of(clocked, Budget(budget))
    return attrs.evolve(runner, jumps=kept[budget])
