"""A worst-start bound from the times at which every start has met."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import (
    Array,
    Chain,
    Declined,
    Evidence,
    OverBudget,
    Problem,
    Result,
    rates,
    sampling,
)
from mixwell_plugins.bounds.simulation.shared import (
    Confident,
    survival,
)

if TYPE_CHECKING:
    from mixwell.sampling import Workers


_CUT_OFF = 8
_CHECKING_SECONDS = 10.0


@attrs.frozen(eq=False)
class _Closings:
    """The run of this `rank`, from the quickest, had closed after `steps`."""

    steps: int
    rank: int
    times: Array
    how: str
    condition: str | None


def safe_rank(runs: int, eps: float, risk: float) -> int:
    """The least j such that, but for this risk, the j-th quickest run is past the 1 − ε quantile."""
    from scipy.special import bdtr

    # Only if fewer than runs − j + 1 runs are slow can the j-th be too quick.
    slow = int(np.count_nonzero(bdtr(np.arange(runs), runs, eps) <= risk * (1 - 1e-9)))
    return runs - slow + 1


def fewest_runs(eps: float, risk: float) -> int:
    """With so many, the slowest run is past the 1 − ε quantile, but for this risk."""
    return 1 + math.floor(math.log(risk * (1 - 1e-6)) / math.log1p(-eps))


def coalescence_time(
    chain: Chain, eps: Fraction, risk: float, most: int, seconds: float, seed: int, workers: Workers
) -> _Closings:
    """d(t) is at most the chance that the envelope is still open. A trial run, which is then set
    aside, fixes the number of runs beforehand. A run that is cut off counts as never closed."""
    from mixwell_plugins.bounds.simulation.sweeps import scheduled_envelope

    base, moving = mixwell.split_laziness(chain)
    envelope = scheduled_envelope(
        base, mixwell.Budget(min(seconds, max(_CHECKING_SECONDS, seconds / 30)), workers.listener)
    )
    chance = max(float(eps) * (1 - 1e-15), 1e-300)
    fewest = fewest_runs(chance, risk)
    each, sites = envelope.runner.seconds, envelope.shortest
    limit = int(seconds / each / fewest)
    if limit < max(1, sites * math.log(sites)):
        raise OverBudget(f"the {fewest:,.0f} runs that it needs are over the budget")
    with workers.watching("a trial run", 0) as tick:
        trial = sampling.closing_times(envelope, limit, sampling.branch(seed, 0), 1, tick)[0]
    if trial == math.inf:
        raise OverBudget(f"a trial run had not closed after {limit:,} steps")
    runs = max(fewest, min(most, int(seconds / each / max(1, trial))))
    job = partial(sampling.closing_times, envelope, max(limit, _CUT_OFF * int(trial)))
    cost = max(trial * each, rates.ARRAY_ROUND / 2), envelope.everything.size
    blocks = workers.replicate(
        job, sampling.branch(seed, 1), runs, cost, "waiting for all starts to meet"
    )
    times = np.concatenate(list(blocks))
    if moving < 1:
        # All copies hold together, so the holds can be drawn afterwards.
        moved = np.isfinite(times) & (times > 0)
        rng = np.random.default_rng(sampling.branch(seed, 2))
        if float(moving) < 1e-12 * times[moved].max(initial=0):
            raise Declined("the chain is too lazy to simulate")
        times[moved] += rng.negative_binomial(times[moved], float(moving))
    rank = safe_rank(runs, chance, risk)
    if (steps := np.sort(times)[rank - 1]) == math.inf:
        raise OverBudget(
            "too many runs were cut off before they closed",
            {"upper_confidence": 1 - risk},
        )
    how = f"all starts had met in {rank:,} of {runs:,} runs of its {envelope.kind}"
    return _Closings(int(steps), rank, times, how, envelope.condition)


@mixwell.component
class Coalescence(Confident):
    """The time by which one random map has brought every start together, at a confidence level.

    It needs a chain that keeps an order, weights from which a bounding chain can be made, or a plain
    step that can be traced. It may pick its vertices or sweep them. A coupling of pairs does not do.
    If all of k runs have closed by T, then τ(ε) ≤ T with confidence 1 − (1 − ε)ᵏ; more runs allow a
    lower order statistic (Propp and Wilson 1996).

    >>> magnet = mixwell.create("ising", graph="cycle:6", beta=0.3)
    >>> 15 <= mixwell.analyze(magnet, bounds="coalescence").bounds[0].upper < 60
    True
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        means = self.means(problem)
        found = coalescence_time(problem.chain, problem.eps, float(1 - self.confidence), *means)
        return Result(
            evidence=Evidence.CONDITIONAL if found.condition else Evidence.STATISTICAL,
            condition=found.condition,
            confidence=float(self.confidence),
            upper=found.steps,
            how=found.how,
            details={
                "runs": len(found.times),
                "rank": found.rank,
                "survival": survival(found.times),
            },
            transfer=mixwell.Meetings(found.times, found.rank),
        )
