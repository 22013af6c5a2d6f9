"""Runs of a chain, kept whole or through observables. They carry no guarantee."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mixwell import limits
from mixwell.components import changes_to_input
from mixwell.continuous import as_time, timed
from mixwell.engine.draws.sampler import Seed, stream_of
from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.engine.running.batches import Runner, Tick, states_in, widened
from mixwell.engine.running.loops import Recorder
from mixwell.engine.running.simulate import starting_state, state_after
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.numbers import exact
from mixwell.protocols import Chain, State, StateSpace
from mixwell.results import Length
from mixwell.sampling.starts import dispersed_starts
from mixwell.sampling.timed_runs import runner_of
from mixwell.sampling.workers import Workers, branch
from mixwell.spaces.listed import name_of

Observables = Mapping[str, Callable[[State], ArrayLike]]
BlockFunction = Callable[[Array], Array]
_PIECE_CELLS = 2**20
_CHAINS = 4


class Trace(dict[str, Array]):
    """The arrays by name. `notes` name what the input says that was set aside or changed."""

    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"Note: {note}." for note in self.notes)])


def _observe(
    runner: Runner,
    recorder: Runner,
    lengths: tuple[int, int, int],
    watched: Mapping[str, BlockFunction],
    start: State,
    seed: Seed,
    tick: Tick,
) -> dict[str, Array]:
    (draws, thin, burn), stream = lengths, stream_of(seed)
    runner.advance((run := runner.rows(start))[None], stream, burn, tick)
    pieces: dict[str, list[Array]] = {name: [] for name in watched}
    # Whole draws at a time, and few enough to fit between two interruptions.
    piece = max(1, min(_PIECE_CELLS // run.size, runner.piece // thin))
    for done in range(0, draws, piece):
        rows = np.repeat(run, min(piece, draws - done), axis=0)
        if piece == 1:
            runner.advance(rows[None], stream, thin, tick)
        else:
            recorder.advance_at_once(rows[None], stream, thin * len(rows), tick)
        run, block = rows[-1:], runner.block(rows)
        for name, found in pieces.items():
            found.append(watched[name](block))
    return {name: np.concatenate(found) for name, found in pieces.items()}


def watch_runs(
    chain: Chain,
    starts: Sequence[State],
    lengths: tuple[int, int, int],
    watched: Mapping[str, BlockFunction],
    seed: Seed,
    workers: Workers,
) -> dict[str, Array]:
    """As `trace`, for functions of many states at once. `lengths` are its draws, thin and burn."""
    draws, thin, burn = lengths
    runner = runner_of(chain, starts[0], length := len(starts) * (draws * thin + burn))
    recorder = runner.with_mover(Recorder(runner.mover)) if isinstance(runner, Runner) else runner
    job = partial(_observe, runner, recorder, lengths, watched)
    seeds = ((state, branch(seed, k)) for k, state in enumerate(starts))
    seconds = length * runner.seconds
    runs = list(workers.map(job, seeds, "running", seconds))
    return {name: np.stack([run[name] for run in runs]) for name in watched}


def _by_label(space: StateSpace, block: Array) -> Array:
    if block.ndim > 1 or block.dtype.kind not in "iu":
        return block
    states, codes = np.unique(block, return_inverse=True)
    labels = [name_of(space, state) for state in states.tolist()]
    if labels == states.tolist():
        return block
    numbered = all(type(label) is int and abs(label) < 2**63 for label in labels)
    return np.fromiter(labels, np.int64 if numbered else object)[codes]


def _one_by_one(space: StateSpace, observable: Callable[[State], ArrayLike], block: Array) -> Array:
    return np.array([observable(state) for state in _by_label(space, widened(block))])


def trace(
    chain: Chain,
    draws: int,
    observables: Observables | None = None,
    *,
    thin: Length = 1,
    burn: Length = 0,
    chains: int | None = None,
    start: State = None,
    starts: Iterable[State] | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
) -> Trace:
    """Arrays of the `observables` along several runs, by name. Each run takes `burn` steps, and is
    then looked at `draws` times, `thin` steps apart.

    An observable gets a state, as an array if the step is a kernel. Each gives an array with the
    axes (chain, draw, …), as ArviZ takes them. With no observables, "state" holds the states.
    A vertex or a matrix's row goes by its label throughout. The mapping's attribute `notes` names
    what the input says that was set aside or changed.

    There is a run from each of `starts`, or `chains` runs (4) from the one `start`. With neither,
    the starts are dispersed, so that runs which have not mixed disagree.

    >>> import mixwell
    >>> magnet = mixwell.create("ising", graph="torus:8x8", beta=0.3)
    >>> trace(magnet, 50, {"spin": np.mean}, thin=64)["spin"].shape
    (4, 50)
    """
    if starts is not None:
        starts = [starting_state(chain, state) for state in starts]
        if start is not None or chains not in (None, len(starts)):
            raise InputError("starts= gives one start for each run; leave out start= and chains=")
        chains = len(starts)
    chains = _CHAINS if chains is None else chains
    if clocked := timed(chain):
        thin, burn = as_time(thin, "thin"), as_time(burn, "burn")
    if min(draws, math.ceil(thin), chains) < 1 or burn < 0:
        raise InputError("draws, thin and chains must be at least 1, and burn at least 0")
    first = starts[0] if starts else starting_state(chain, start)
    runner, seed = runner_of(chain, first), seed_or_fresh(seed)
    row = runner.rows(first)
    if chains * draws * (8 if observables else row.nbytes) > limits.ARRAY_BYTES:
        raise InputError("that would pass the limit of 4 GB; thin the run, or keep observables")
    if starts is None:
        starts = (
            spread_starts(clocked.discrete if clocked else chain, chains, seed)
            if start is None
            else [first] * chains
        )
    watched: dict[str, BlockFunction] = {"state": partial(_by_label, chain.space)}
    if observables:
        watched = {
            name: partial(_one_by_one, chain.space, one) for name, one in observables.items()
        }
    found = Trace(watch_runs(chain, starts, (draws, thin, burn), watched, seed, Workers(executor)))
    found.notes = tuple(changes_to_input(chain))
    return found


def spread_starts(chain: Chain, count: int, seed: int) -> list[State]:
    """Where the space offers too few starts, each further one is a short run from an earlier one."""
    offered = list(dispersed_starts(chain, count, branch(seed, 0, 0)))
    starts, cells = offered.copy(), runner_of(chain, offered[0]).rows(offered[0]).size
    for k in range(len(offered), count):
        earlier = starts[k - len(offered)]
        starts.append(state_after(chain, earlier, 32 + 4 * cells, branch(seed, k, 0)))
    return starts


def simulate(
    chain: Chain,
    steps: Length,
    *,
    start: State = None,
    seed: Seed | None = None,
    compiled: bool | None = None,
) -> State:
    """The state after so many `steps` from `start`, by default the space's `member()`.

    A vertex or a matrix's row goes by its label, in `start` and in the result. A kernel is compiled
    if the run is long, or as `compiled` says.
    """
    first = starting_state(chain, start)
    if not timed(chain):
        return name_of(chain.space, state_after(chain, first, steps, seed, compiled))
    runner = runner_of(chain, first, time := as_time(steps), compiled)
    runner.advance((run := runner.rows(first))[None], stream_of(seed_or_fresh(seed)), time)
    return name_of(chain.space, states_in(runner.block(run))[0])


def trajectory(
    chain: Chain, steps: Length, *, thin: Length = 1, start: State = None, seed: int | None = None
) -> Array:
    """An array of one run's states from `start`, at the times 0, `thin`, 2 × `thin` … up to `steps`.

    >>> import mixwell
    >>> trajectory(mixwell.chain_from_step(lambda x, draw: x + 1, start=0), 6, thin=2).tolist()
    [0, 2, 4, 6]
    """
    if timed(chain):
        # As decimals, so that 0.3 holds 0.1 three times.
        steps, thin = exact(steps), exact(thin)
    if steps < 0 or math.ceil(thin) < 1:
        raise InputError("steps must be at least 0, and thin at least 1")
    runner = runner_of(chain, first := starting_state(chain, start))
    blocks, seed = [_by_label(chain.space, runner.block(runner.rows(first)))], seed_or_fresh(seed)
    start = name_of(chain.space, first)
    if steps >= thin:
        found = trace(chain, steps // thin, thin=thin, chains=1, start=start, seed=seed)
        blocks.append(found["state"][0])
    return np.concatenate(blocks)
