"""Runs a chain or a coupling. The drivers here are plain Python, and compile as they stand."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixwell.engine.arrays import BoxedChain, BoxedCoupling, from_row, is_compilable, to_row
from mixwell.engine.expand import joint_step
from mixwell.engine.primitives import prefetch
from mixwell.engine.sampler import Seed, sampler
from mixwell.engine.sites import is_single_site
from mixwell.errors import Declined, InputError
from mixwell.protocols import Chain, Coupling, Draw, State
from mixwell.spaces.listed import at_rest

# Fewer steps than this end before the compiler would have loaded.
COMPILE_FROM = 50_000
# Compiled code cannot be interrupted, so it returns this often.
CHUNK = 2**22
BATCH = 2**10
LOOKAHEAD = 8
PREFETCH_FROM = 2**15


def simulate(
    chain: Chain, steps: int, *, start: State = None, seed: Seed = 0, compiled: bool | None = None
) -> State:
    """The state after so many steps from `start`, by default the space's `member()`.

    A kernel is compiled if the run is long, or as `compiled` says. The seed fixes the path.
    """
    state = _start(chain, start)
    if steps < 0:
        raise InputError(f"the number of steps cannot be negative, as {steps} is")
    if not _compiles(chain, state, steps, compiled):
        if not is_single_site(chain):
            return _run(chain, state, sampler(seed), steps)
        x = list(state)
        _run_sites(chain, x, sampler(seed), [0] * BATCH, False, steps)
        return tuple(x)

    from mixwell.engine.compiler import compile_driver

    row, draw = to_row(state, _dtype(chain)), sampler(seed, compiled=True)
    if is_single_site(chain):
        sites, far = np.zeros(BATCH, np.uint32), len(row) >= PREFETCH_FROM
        driver, arguments = compile_driver(_run_sites, chain, row, draw, sites, far, steps)
    else:
        boxed = BoxedChain(chain) if type(state) is int else chain
        driver, arguments = compile_driver(_run_in_place, boxed, row, draw, steps)
    for done in range(0, steps, CHUNK):
        driver(*arguments[:-1], min(CHUNK, steps - done))
    return from_row(row, state)


def meeting_time(
    coupling: Coupling,
    x: State,
    y: State,
    *,
    limit: int,
    seed: Seed = 0,
    compiled: bool | None = None,
) -> int | None:
    """How many steps one run of the coupling takes to bring x and y together; None past `limit`.

    This is one sample for one pair, and says nothing about the worst start.
    """
    if not getattr(coupling, "all_pairs", False):
        raise Declined("the coupling is defined on adjacent pairs only, so it cannot be run")
    x, y = _start(coupling.chain, x), _start(coupling.chain, y)
    if not _compiles(coupling, x, limit, compiled):
        draw, steps = sampler(seed), 0
        while x != y and steps < limit:
            x, y = joint_step(coupling, x, y, draw)
            steps += 1
        return steps if x == y else None

    from mixwell.engine.compiler import compile_driver

    rows = [to_row(state, _dtype(coupling.chain)) for state in (x, y)]
    boxed = BoxedCoupling(coupling) if type(x) is int else coupling
    driver, arguments = compile_driver(_meet, boxed, *rows, sampler(seed, compiled=True), limit)
    steps = 0
    while not (met := np.array_equal(rows[0], rows[1])) and steps < limit:
        steps += driver(*arguments[:-1], min(CHUNK, limit - steps))
    return steps if met else None


def _start(chain: Chain, state: State) -> State:
    if state is None:
        return chain.space.member()
    if (state := at_rest(state)) not in chain.space:
        raise InputError(f"{str(state)[:200]} is not a state of this chain")
    return state


def _compiles(component: Any, state: State, steps: int, wanted: bool | None) -> bool:
    possible = is_compilable(component, state)
    if wanted and not possible:
        raise InputError("only a step marked @kernel, on whole numbers, can be compiled")
    return possible and (steps >= COMPILE_FROM if wanted is None else wanted)


def _dtype(chain: Chain) -> Any:
    return getattr(chain.space, "dtype", np.int64)


def _run(chain: Any, x: State, draw: Draw, steps: int) -> State:
    for _ in range(steps):
        x = chain.step(x, draw)
    return x


def _run_in_place(chain: Any, x: Any, draw: Draw, steps: int) -> None:
    last = _run(chain, x, draw, steps)
    for k in range(len(x)):
        x[k] = last[k]


def _run_sites(chain: Any, x: Any, draw: Draw, sites: Any, far: bool, steps: int) -> None:
    """Sites do not depend on the state, so they can be drawn early and their memory requested."""
    starts, indices = chain.graph.starts, chain.graph.ends
    for done in range(0, steps, BATCH):
        count = min(BATCH, steps - done)
        for k in range(BATCH):
            sites[k] = draw.integer(len(x))
        for k in range(count):
            if far and k + 3 * LOOKAHEAD < BATCH:
                prefetch(starts, sites[k + 3 * LOOKAHEAD])
                prefetch(indices, starts[sites[k + 2 * LOOKAHEAD]])
                soon = sites[k + LOOKAHEAD]
                prefetch(x, soon)
                for at in range(starts[soon], starts[soon + 1]):
                    prefetch(x, indices[at])
            x[sites[k]] = chain.update(chain.site(x, sites[k]), draw)


def _meet(coupling: Any, x: Any, y: Any, draw: Draw, steps: int) -> int:
    left, right, apart, done = x, y, 0, 0
    while done < steps:
        # Watch one site where the two differ, and search again only when it heals.
        searched = 0
        while searched < len(x) and left[apart] == right[apart]:
            apart = apart + 1 if apart + 1 < len(x) else 0
            searched += 1
        if searched == len(x):
            break
        left, right = coupling.step(left, right, draw)
        done += 1
    for k in range(len(x)):
        x[k], y[k] = left[k], right[k]
    return done
