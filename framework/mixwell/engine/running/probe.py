"""Tries a few steps before a run, to see what they cost and that they keep to the rules."""

from __future__ import annotations

import time

import attrs

from mixwell import rates
from mixwell.budget import slowness
from mixwell.engine.draws.expand import FOREIGN_RANDOMNESS, law
from mixwell.engine.draws.sampler import RandomDraw, stream_of, words
from mixwell.engine.local.steppers import (
    reads_per_step,
)
from mixwell.engine.running.batches import step_seconds
from mixwell.engine.running.state_rows import is_compilable
from mixwell.engine.running.step_errors import blaming_the_step, watching_steps
from mixwell.errors import StepError
from mixwell.protocols import Chain, State

# Each step of the probe copies the state, so a longer state gets fewer, and a very long one none.
_STEPS, _CELLS = 20, 2**15
# `step_seconds` is for a step that makes up to this many draws.
_ORDINARY_DRAWS = 4
# How far a step may pass its estimate unnoticed. A kernel's time in Python says less.
_TOLERATED, _TOLERATED_IN_A_KERNEL = 4, 32


@attrs.frozen
class Pace:
    """A step costs `effort` × `slowness` × `step_seconds`."""

    effort: float = 1
    """From the draws that it makes. It is the same on every machine, so results may depend on it."""
    slowness: float = 1
    """From the time that it took. It may decide only how much work is tried."""


@watching_steps()
def probe(chain: Chain, start: State) -> Pace:
    """Threads and compiled code cannot be stopped, so the step is tried here first."""
    length = len(start) if isinstance(start, tuple) else 1
    if not (steps := min(_STEPS, int(_CELLS // max(1, length, reads_per_step(chain) or 0)))):
        return Pace()
    with blaming_the_step():
        path, draws, times = _path(chain, start, steps)
        again, _, other_times = _path(chain, start, steps)
        if path != again:
            raise StepError(FOREIGN_RANDOMNESS)
    effort = 1 if reads_per_step(chain) else max(1, draws / steps / _ORDINARY_DRAWS)
    # The quicker of two tries was seldom interrupted, and had no cache to fill.
    measured = sum(map(min, times, other_times)) / steps - length * rates.PYTHON
    estimated = effort * step_seconds(chain, start, compiled=False)
    tolerated = _TOLERATED_IN_A_KERNEL if is_compilable(chain, start) else _TOLERATED
    return Pace(effort, slowness(measured, estimated, tolerated))


def _path(chain: Chain, start: State, steps: int) -> tuple[list[State], int, list[float]]:
    """The states, the number of random words used, and each step's seconds."""
    stream = stream_of(0)[0].tolist()
    draw, counter, states, times = (
        RandomDraw(words(stream), None),
        stream[-1],
        [start],
        list[float](),
    )

    def step(_: object) -> State:
        began = time.perf_counter()
        state = chain.step(states[-1], draw)
        times.append(time.perf_counter() - began)
        return state

    for _ in range(steps):
        # As the one branch of a function that draws nothing, it is watched and must be hashable.
        states.extend(law(step))
    return states, stream[-1] - counter, times
