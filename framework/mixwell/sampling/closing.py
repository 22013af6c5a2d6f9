"""When all starts have met: forwards for bounds, and from the past for samples."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mixwell.engine.draws.sampler import Seed, streams_of
from mixwell.engine.running.batches import Tick
from mixwell.errors import OverBudget
from mixwell.graph import Array
from mixwell.sampling.envelopes import Envelope
from mixwell.sampling.workers import branch

# Runs are looked at whenever they have grown by one part in this many.
_LOOKS = 50


def closing_times(
    envelope: Envelope,
    limit: int,
    seed: Seed,
    count: int,
    tick: Tick,
    watch: Callable[[int, Array], None] | None = None,
) -> Array:
    """For `count` runs of an `envelope`, a time by which each had closed, or infinity past `limit`.

    Now and then `watch` gets the time and the open runs' `doubts`. It may raise, to give up.
    """
    runs, streams = envelope.opened(count), streams_of(seed, count)
    times, pending, now = np.full(count, np.inf), np.arange(count), 0
    while True:
        if (closed := envelope.closed(runs)).any():
            times[pending[closed]] = now
            runs, streams, pending = runs[~closed], streams[~closed], pending[~closed]
        if not len(pending) or now == limit:
            return times
        if watch:
            watch(now, envelope.doubts(runs))
        steps = min(limit - now, max(1, now // _LOOKS, envelope.shortest // 4))
        envelope.runner.advance(runs, streams, steps, tick)
        now += steps


def from_the_past(
    envelope: Envelope, first: int, limit: int, seed: Seed, count: int, tick: Tick
) -> Array:
    """An array of `count` exact samples, by coupling an `envelope` from the past (Propp and Wilson
    1996). Runs start `first` steps back, and may go back as far as `limit`.

    A run that has not closed by time 0 starts again from twice as far back. Each stretch of the
    past has its own seed, so it is replayed as it was without being stored.
    """
    ends, pending, stretches = envelope.opened(count), np.arange(count), [first]
    while True:
        runs = envelope.opened(len(pending))
        for age in reversed(range(len(stretches))):
            streams = streams_of(branch(seed, age), count)[pending]
            envelope.runner.advance(runs, streams, stretches[age], tick)
        ends[pending] = runs
        pending = pending[~envelope.closed(runs)]
        if not len(pending):
            return envelope.block(ends)
        if 2 * sum(stretches) > limit:
            raise OverBudget(
                f"a perfect sample needs more than {sum(stretches):,} steps, and to drop or redraw "
                f"it would bias the rest; raise --budget and keep --seed {branch(seed).entropy}"
            )
        stretches.append(sum(stretches))
