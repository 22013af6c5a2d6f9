"""An estimate from one start, by coupling a run with a later copy of itself."""

from __future__ import annotations

import bisect
import math
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import (
    Array,
    Coupling,
    Declined,
    Evidence,
    OverBudget,
    Problem,
    Result,
    State,
    sampling,
)
from mixwell_plugins.bounds.simulation.relaxation import least_believable, slowest
from mixwell_plugins.bounds.simulation.shared import (
    Simulated,
    only_without_a_bound,
    start_text,
    survival,
)
from mixwell_plugins.bounds.simulation.watching import watched

if TYPE_CHECKING:
    from mixwell.sampling import Runner, Seed, Tick, Workers


_FEWEST = 20


@attrs.frozen(eq=False)
class _Meetings:
    steps: int
    lag: int
    times: Array
    """From the end of the lag until the two met."""


def _meetings(
    runners: tuple[Runner, Runner],
    start: State,
    lag: int,
    limit: int,
    seed: Seed,
    count: int,
    tick: Tick,
) -> Array:
    alone, together = runners
    runs = np.repeat(together.rows(start, start)[None], count, axis=0)
    streams = sampling.streams_of(seed, count)
    ahead = runs[:, :1].copy()
    alone.advance(ahead, streams, lag, tick)
    runs[:, :1] = ahead
    taken = together.advance(runs, streams, limit, tick)
    return np.where((runs[:, 0] == runs[:, 1]).all(axis=1), taken, math.inf)


def lagged_estimate(
    coupling: Coupling,
    start: State,
    eps: Fraction,
    lag: int,
    most: int,
    seconds: float,
    seed: int,
    workers: Workers,
) -> _Meetings:
    """If a run L steps ahead meets its copy S steps later, the distance at time t is at most
    E max(0, ⌈(S − t)/L⌉). With `lag` 0, L grows until it passes the times of a few trial runs."""
    together = sampling.coupling_runner(coupling, start)
    alone = attrs.evolve(sampling.chain_runner(coupling.chain, start), numeric=together.numeric)
    runners, each = (alone, together), alone.seconds + together.seconds
    cells, fewest = together.rows(start).size, max(_FEWEST, math.ceil(2 / eps))
    limit = int(seconds / each / fewest)
    if limit < max(cells, lag):
        raise OverBudget(f"the {fewest:,} runs that it needs are over the budget")
    trying = lag or min(limit, 16 * cells)
    with workers.watching("trial runs", 0) as tick:
        while True:
            longest = _meetings(
                runners, start, trying, limit, sampling.branch(seed, 0, trying), 3, tick
            ).max()
            if longest == math.inf:
                raise OverBudget(f"a trial pair had not met after {limit:,} steps")
            if lag or longest <= trying or trying == limit:
                break
            trying = min(limit, 2 * int(longest))
    length = max(trying, int(longest))
    runs = max(fewest, min(most, int(seconds / each / length)))
    job = partial(_meetings, runners, start, trying, max(limit, 20 * length))
    blocks = workers.replicate(
        job, sampling.branch(seed, 1), runs, (length * each, 2 * cells), "coupling"
    )
    if not np.isfinite(times := np.concatenate(list(blocks))).all():
        raise OverBudget("a pair was cut off before it met, and to drop it would bias the rest")

    def near(t: int) -> bool:
        return bool(np.ceil((times - t) / trying).clip(min=0).mean() <= float(eps))

    return _Meetings(bisect.bisect_left(range(int(times.max()) + 1), True, key=near), trying, times)


@mixwell.component
class Lagged(Simulated):
    """An estimate from one start, for any chain with a coupling on all pairs.

    With X run L steps ahead, and T the first t ≥ L at which X_t = Y_(t−L), the distance at time t is
    at most E max(0, ⌈(T − L − t)/L⌉) (Biswas, Jacob and Vanetti 2019). Its sample mean is used.
    The start is the one that `relaxation` finds slowest.
    """

    lag: int = attrs.field(default=0, validator=mixwell.within(0))
    """L; 0 chooses it from trial runs."""

    def evaluate(self, problem: Problem) -> Result:
        only_without_a_bound(problem)
        means, coupling = self.means(problem), problem.chosen_coupling()
        # From a start in a trap, a run soon meets its copy there.
        runs = watched(Simulated(), problem, None)
        start = slowest(runs, problem).start
        name, coupling = problem.registry.name_of(coupling), mixwell.lift(coupling, problem.chain)
        found = lagged_estimate(coupling, start, problem.eps, self.lag, *means)
        if found.steps < (least := least_believable(runs, problem)):
            raise Declined(f"runs from different starts were still apart after {least - 1:,} steps")
        return Result(
            evidence=Evidence.ESTIMATE,
            upper=found.steps,
            start=start_text(problem, start, runs.starts[start]),
            how=f"how soon {len(found.times):,} runs met a copy {found.lag:,} steps behind, by {name}",
            details={
                "lag": found.lag,
                "runs": len(found.times),
                "survival": survival(found.times),
            },
        )
