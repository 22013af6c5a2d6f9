"""One run of a chain or of a coupling."""

from __future__ import annotations

from mixwell.continuous import ContinuousChain
from mixwell.engine.draws.sampler import Seed, stream_of
from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.engine.running.batches import Runner, states_in
from mixwell.engine.running.loops import chain_runner, coupling_runner
from mixwell.errors import InputError
from mixwell.protocols import Chain, Coupling, State
from mixwell.spaces.listed import state_named


def state_after(
    chain: Chain, state: State, steps: int, seed: Seed | None, compiled: bool | None = None
) -> State:
    """The state after so many `steps` from `state`. Unlike in `simulate`, neither goes by its label."""
    if steps < 0:
        raise InputError(f"the number of steps cannot be negative, as {steps} is")
    runner = _as_asked(chain_runner(chain, state, compiled))
    run = runner.rows(state)
    runner.advance(run[None], stream_of(seed_or_fresh(seed)), steps)
    return states_in(runner.block(run))[0]


def meeting_time(
    coupling: Coupling,
    x: State,
    y: State,
    *,
    limit: int,
    seed: Seed | None = None,
    compiled: bool | None = None,
) -> int | None:
    """How many steps one run of the coupling takes to bring x and y together; None past `limit`.

    This is one sample for one pair, and says nothing about the worst start.
    """
    x, y = starting_state(coupling.chain, x), starting_state(coupling.chain, y)
    runner = _as_asked(coupling_runner(coupling, x, compiled))
    run = runner.rows(x, y)
    steps = runner.advance(run[None], stream_of(seed_or_fresh(seed)), limit)[0]
    return int(steps) if (run[0] == run[1]).all() else None


def starting_state(chain: Chain, state: State) -> State:
    """From the user's name for it."""
    if state is None:
        return (isinstance(chain, ContinuousChain) and chain.first_state) or chain.space.member()
    return state_named(chain.space, state)


def _as_asked(runner: Runner) -> Runner:
    if runner.compiled and not runner.numeric:
        raise InputError("only a step marked @kernel, on whole numbers, can be compiled")
    return runner
