"""An estimate from the time until runs have forgotten their starts."""

from __future__ import annotations

import math
from collections.abc import Callable

import attrs
import numpy as np

import mixwell
from mixwell import Array, Declined, Evidence, Problem, Result, State
from mixwell_plugins.bounds.simulation.distinguishing import last_look_apart
from mixwell_plugins.bounds.simulation.shared import Simulated, only_without_a_bound, start_text
from mixwell_plugins.bounds.simulation.trials import noise_floor
from mixwell_plugins.bounds.simulation.watching import Watched, normal_gap, watched

_LOOSE = 100
_CHANGING = "the runs were still changing when they stopped"


@attrs.frozen
class Slowest:
    """The start that was remembered longest, and by which statistic."""

    steps: int
    start: State
    statistic: str
    means: list[float]


def slowest(found: Watched, problem: Problem) -> Slowest:
    """Declines unless every statistic was seen to forget every start."""
    goal, times = normal_gap(problem), np.array(found.times)
    if found.still_apart(goal):
        raise Declined(f"runs from different starts were still apart after {times[-1]:,} steps")
    if not found.settled:
        raise Declined("the budget ended before the trial runs had come together")
    late = found.values[:, times > times[-1] / 2].reshape(-1, len(found.columns))
    candidates = []
    for start, side in zip(found.starts, (found.heads, ~found.heads), strict=True):
        means = found.values[side].mean(axis=0)
        spreads = np.maximum(late.std(axis=0), found.values[side].std(axis=0))
        gaps = abs(means - late.mean(axis=0)) / (spreads + noise_floor(means))
        visible = max(goal, 0.5, 4 / math.sqrt(side.sum()))
        for k, column in enumerate(found.columns):
            steps = _time_to_fall(times, gaps[:, k], visible, goal)
            name = found.watchlist.name(column)
            candidates.append(Slowest(steps, start, name, means[:, k].tolist()))
    return max(candidates, key=lambda candidate: candidate.steps)


def least_believable(found: Watched, problem: Problem) -> int:
    """What `distinguishing` would say of these runs."""
    look = last_look_apart(found, problem.eps, 0.01)
    return 0 if look is None else found.times[look] + 1


def _time_to_fall(times: Array, gaps: Array, visible: float, goal: float) -> int:
    """Below what is `visible`, the gap is taken to decay as it did over its last factor of e."""
    if not len(above := np.flatnonzero(gaps > visible)):
        return 0
    if times[above[-1]] > 0.75 * times[-1]:
        raise Declined(_CHANGING)
    gone = times[above[-1] + 1]
    earlier = np.flatnonzero(gaps > math.e * visible).max(initial=0)
    return math.ceil(float(gone + (gone - times[earlier]) * math.log(visible / goal)))


@mixwell.component
class Relaxation(Simulated):
    """An estimate for any chain: the time until everything watched has forgotten every start.

    It reads the runs of `distinguishing`, and declines if they stay apart. A statistic that was not
    watched, or a start that was not tried, may take longer.
    """

    statistic: Callable[[Array], Array] | None = None
    """One more to watch: from states, one a row, to a number for each."""

    def evaluate(self, problem: Problem) -> Result:
        # It makes no runs of its own, so it is worth having beside a bound that may be loose.
        least = max((row.lower or 0 for row in problem.findings), default=0)
        if (
            not 0
            < _LOOSE * least
            < min((row.upper for row in problem.findings if row.upper), default=0)
        ):
            only_without_a_bound(problem)
        found = watched(self, problem, self.statistic)
        last = slowest(found, problem)
        return Result(
            evidence=Evidence.ESTIMATE,
            upper=max(last.steps, least_believable(found, problem)),
            start=start_text(problem, last.start, found.starts[last.start]),
            how=f"by then, runs from {found.tried} starts looked alike, even in {last.statistic}",
            details={
                **found.details,
                "statistic": last.statistic,
                "times": found.times,
                "means": last.means,
            },
        )
