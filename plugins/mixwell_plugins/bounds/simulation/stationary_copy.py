"""A bound from a given start, by the time that a run takes to meet a stationary copy."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import Array, Declined, Evidence, NotApplicable, OverBudget, Problem, Result, sampling
from mixwell_plugins.bounds.simulation.coalescence import fewest_runs, safe_rank
from mixwell_plugins.bounds.simulation.shared import Confident, survival
from mixwell_plugins.couplings.shared_draws import SharedDraws

if TYPE_CHECKING:
    from mixwell import SamplingPlan, Start
    from mixwell.sampling import Runner, Seed, Tick, Workers

# Of ε, for samples that are certified, and for perfect ones from a law in floating point.
_CERTIFIED_SHARE, _ROUNDING_SHARE = Fraction(1, 10), Fraction(1, 1000)
_CUT_OFF = 8


def _meetings(
    runner: Runner, start: Start, plan: SamplingPlan, limit: int, seed: Seed, count: int, tick: Tick
) -> Array:
    """The start, the sample and the coupling each have random numbers of their own."""
    copies = sampling.states_in(plan.job(sampling.branch(seed, 0), count, tick))
    states, rng = list(start.law), np.random.default_rng(sampling.branch(seed, 1))
    picks = rng.choice(len(states), count, p=np.array(list(start.law.values()), float))
    runs = np.stack([runner.rows(states[k], y) for k, y in zip(picks, copies, strict=True)])
    taken = runner.advance(runs, sampling.streams_of(sampling.branch(seed, 2), count), limit, tick)
    return np.where((runs[:, 0] == runs[:, 1]).all(axis=1), taken, math.inf)


def _plan(problem: Problem, count: int, workers: Workers) -> SamplingPlan:
    request = mixwell.SampleRequest(
        chain=problem.chain,
        count=count,
        eps=_CERTIFIED_SHARE * problem.eps,
        budget=problem.budget,
        seed=sampling.branch(problem.seed, 10, 0),
        workers=workers,
        registry=problem.registry,
        # To look for certified samples is worth its time only where some bound has been found.
        method="perfect" if problem.known.upper is None else None,
    )
    try:
        return request.choose()
    except Declined as reason:
        raise Declined(
            "it needs samples with a guarantee, and none fit the budget", reason.details
        ) from None


@mixwell.component
class StationaryCopy(Confident):
    """From a given start: the time by which a run has met a copy that began at a perfect sample.

    The distance at time t is at most the chance that the two have not met, so an order statistic
    of independent runs bounds τ. Certified samples do too, once their error is taken off ε.

    >>> magnet = mixwell.create("ising", graph="cycle:6", beta=0.3)
    >>> 12 <= mixwell.analyze(magnet, start="all:1", bounds="stationary-copy").answer.steps < 50
    True
    """

    order = 1
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        if (start := problem.start) is None:
            raise NotApplicable("it is for a given --start")
        (most, _, seed, workers), risk = self.means(problem), float(1 - self.confidence)
        coupling = problem.coupling or SharedDraws(problem.base)
        runner = sampling.coupling_runner(
            mixwell.lift(coupling, problem.chain), next(iter(start.law))
        )
        plan = _plan(problem, fewest_runs(float(problem.eps), risk), workers)
        rounding = _ROUNDING_SHARE * problem.eps if plan.evidence != Evidence.PROVED else 0
        chance = float(problem.eps - (plan.eps or rounding)) * (1 - 1e-15)
        fewest, seconds = fewest_runs(chance, risk), problem.budget.seconds
        limit = int(seconds / runner.seconds / fewest)
        # A trial run, which is then set aside, fixes the number of runs beforehand.
        with workers.watching("a trial run", 0) as tick:
            trial = _meetings(
                runner, start, plan, 2 * limit, sampling.branch(seed, 10, 1), 1, tick
            )[0]
        if trial == math.inf:
            raise OverBudget(f"a trial run had not met its copy after {2 * limit:,} steps")
        each = plan.seconds + trial * runner.seconds
        runs = max(fewest, min(most, int(seconds / 2 / each)))
        job = partial(_meetings, runner, start, plan, max(limit, _CUT_OFF * int(trial)))
        cost, spent = (each, 3 * plan.cells), {"upper_confidence": float(self.confidence)}
        # A sample that is cut off ends the whole attempt, and is never drawn again.
        blocks = workers.replicate(job, sampling.branch(seed, 10, 2), runs, cost, "coupling")
        try:
            times, rank = np.concatenate(list(blocks)), safe_rank(runs, chance, risk)
        except OverBudget as reason:
            raise OverBudget(str(reason), spent) from None
        if (steps := np.sort(times)[rank - 1]) == math.inf:
            raise OverBudget("too many runs were cut off before they met", spent)
        unchecked = (
            None
            if type(coupling) is SharedDraws
            else "each side of the coupling steps as the chain does"
        )
        condition = ", and ".join(filter(None, (plan.condition, unchecked))) or None
        return Result(
            evidence=Evidence.CONDITIONAL if condition else Evidence.STATISTICAL,
            condition=condition,
            confidence=float(self.confidence),
            upper=int(steps),
            start="given",
            how=f"{rank:,} of {runs:,} runs had met a copy that began at a {plan.method} sample",
            details={"runs": runs, "rank": rank, "survival": survival(times), "nearly_sharp": True},
            transfer=mixwell.Meetings(times, rank),
        )
