"""Runs from the two starts that trials found hardest to bring together.

The trials fix the starts, statistics, thresholds, times and number of runs. These runs have other
seeds, so a test on them is valid however much the trials had to choose from.
"""

from __future__ import annotations

import math
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Array, Declined, OverBudget, Problem, State, rates, sampling
from mixwell_plugins.bounds.simulation.shared import Simulated
from mixwell_plugins.bounds.simulation.trials import (
    FAR_APART,
    LOOKS,
    Pair,
    Rule,
    Trials,
    noise_floor,
    run_trials,
)
from mixwell_plugins.bounds.simulation.watchlist import Statistic, Watchlist

if TYPE_CHECKING:
    from mixwell.sampling import Seed, Tick, Workers

PERFECT_SAMPLE_SECONDS = 0.25
# To search the graph for starts, and to check each start against every edge.
_STARTS_EDGE_BYTES = 60
# Larger states get no perfect sample, and fewer starts.
_SMALL = 2**12
_STARTS, _ENDS = 6, 4
_FEWEST = 32
# Runs are made this many at a time or more, since a look has a fixed cost too.
_GROUP = 4
_FEWEST_STAGES = 4
_LONGEST = 10**15
# A stage of trials holds each look at 16 runs, and working copies of them.
_BYTES_PER_SITE = 3 * LOOKS * 16 * 8


@attrs.frozen(eq=False)
class Watched:
    """Each run began at one of two `starts`, picked by a fair coin: the first where `heads`.

    `values[run, k, j]` is the statistic `columns[j]` at the time of `rules[k]`.
    """

    watchlist: Watchlist
    starts: dict[State, str]
    tried: int
    """How many starts the trials had."""
    settled: bool
    """Whether the trials saw every statistic forget every start."""
    rules: list[Rule]
    columns: list[int]
    heads: Array
    values: Array

    @property
    def times(self) -> list[int]:
        return [rule.time for rule in self.rules]

    def right_guesses(self, k: int) -> int:
        rule = self.rules[k]
        seen = self.values[:, k, self.columns.index(rule.column)]
        return int(((rule.sign * (seen - rule.threshold) > 0) == self.heads).sum())

    def still_apart(self, least_gap: float) -> bool:
        """Whether the last look tells the starts apart, by this many standard deviations."""
        one, other = self.values[self.heads, -1], self.values[~self.heads, -1]
        spread = np.sqrt((one.var(axis=0) + other.var(axis=0)) / 2) + noise_floor(one[0])
        chance = 4 * math.sqrt(1 / len(one) + 1 / len(other))
        gaps = abs(one.mean(axis=0) - other.mean(axis=0))
        return bool((gaps > max(least_gap, chance) * spread).any())

    @property
    def what(self) -> str:
        return f"watched {self.watchlist}, from {self.tried} starts"

    @property
    def details(self) -> dict[str, object]:
        watchlist = self.watchlist
        return {
            "runs": len(self.heads),
            "starts": list(self.starts.values()),
            "watched": {
                "starts": self.tried,
                "sites": watchlist.sites,
                "statistics": list(dict.fromkeys(name for name, _ in watchlist.summaries)),
            },
        }


def normal_gap(problem: Problem) -> float:
    """Two normal laws of variance 1 are ε apart when their means differ by this."""
    from scipy.special import erfinv

    return 2 * math.sqrt(2) * float(erfinv(min(max(float(problem.eps), 1e-300), 1 - 1e-15)))


def watched(
    bound: Simulated, problem: Problem, statistic: Statistic | None, risk: float = 0.01
) -> Watched:
    """The bounds of one problem read the same runs."""
    most, seconds, _, workers = bound.means(problem)
    if problem.known.upper is None:
        # These runs serve three bounds, and may be all that there is.
        seconds = problem.budget.seconds
    fewest = _FEWEST
    if (chance := 1 / 2 + float(problem.eps)) < 1:
        # So many right guesses in a row pass at any one look, with its own share of the risk.
        fewest = max(fewest, int(math.log(risk / 1000) / math.log(chance)))
    known = problem.shared.setdefault(Watched, {})
    if (key := (statistic, most, fewest)) not in known:
        try:
            known[key] = _watch(problem, statistic, range(fewest, most + 1), seconds, workers)
        except Declined as reason:
            known[key] = reason
    found: Watched | Declined = known[key]
    if isinstance(found, Declined):
        raise found
    return found


def _watch(
    problem: Problem, statistic: Statistic | None, allowed: range, seconds: float, workers: Workers
) -> Watched:
    chain, seed = problem.chain, sampling.branch(problem.seed, 3)
    runner = sampling.chain_runner(chain, member := chain.space.member(), compiled=True)
    alone = Watchlist(runner, [member], statistic)
    too_long = OverBudget(f"the {allowed.start:,} runs that it needs are over the budget")
    if 8 * allowed.start * _FEWEST_STAGES * alone.seconds() > seconds:
        raise too_long
    if isinstance(chain.space, mixwell.Assignments):
        edges = chain.space.graph.m
        problem.budget.require(
            edges * 10 * rates.ARC,
            "finding starts",
            memory=edges * _STARTS_EDGE_BYTES,
            at_least=True,
        )
    problem.budget.require(0, "watching every site", memory=_BYTES_PER_SITE * alone.sites)
    small = alone.sites <= _SMALL
    names = sampling.dispersed_starts(
        chain, _STARTS if small else _STARTS - 2, sampling.branch(seed, 0)
    )
    if small and problem.known.upper is None:
        names = _with_perfect_sample(problem, names, seconds)

    def trials_from(starts: list[State], number: int) -> Trials:
        watchlist = Watchlist(runner, list(dict.fromkeys(starts)), statistic)
        with workers.watching("trial runs", 0) as tick:
            found = run_trials(watchlist, seconds / 6, sampling.branch(seed, number), tick)
        if found.settled or len(found.stages) >= _FEWEST_STAGES:
            return found
        raise too_long

    # Runs from any one start may fall into different traps. Starting from their ends shows that.
    first = trials_from(list(names), 1)
    slowest = [first.watchlist.starts[k] for k in (first.pair() if len(names) > 1 else [0])]
    ends = first.scattered_ends(_ENDS if small else _ENDS // 2)
    names |= {end: "a state that a run had reached" for end in ends if end not in names}
    if len(names) == 1:
        raise Declined("no run left the start")
    second = trials_from([*slowest, *ends], 2)
    watchlist, pair = second.watchlist, second.pair(0 if first.settled else len(slowest))
    starts = {watchlist.starts[k]: names[watchlist.starts[k]] for k in pair}

    settled = first.settled and second.settled
    # With no estimate in sight, more time would only raise a lower bound in proportion.
    seconds = seconds - first.seconds - second.seconds if settled else seconds / 4
    rules, complete = _schedule(second, pair, seconds / allowed.start)
    each = _run_seconds(watchlist, rules)
    count = max(allowed.start, min(allowed.stop - 1, int(seconds / each)))
    groups = math.ceil(count / _GROUP)
    columns = list(dict.fromkeys(rule.column for rule in rules))
    job = partial(_runs, watchlist, list(starts), [rule.time for rule in rules], columns)
    cost = _GROUP * each, 8 * _GROUP * watchlist.sites
    blocks = workers.replicate(job, sampling.branch(seed, 3), groups, cost, "watching runs")
    found = np.concatenate(list(blocks))[:count]
    heads, values = found[:, 0, 0] == 1, found[:, :, 1:]
    return Watched(
        watchlist, starts, len(names), settled and complete, rules, columns, heads, values
    )


def _with_perfect_sample(
    problem: Problem, names: dict[State, str], seconds: float
) -> dict[State, str]:
    """It may lie in a trap that holds much of the stationary law, but that no run finds."""
    budget = min(PERFECT_SAMPLE_SECONDS, seconds / 10)
    with suppress(Declined):
        drawn = mixwell.sample(
            problem.chain,
            method="perfect",
            budget=budget,
            seed=int(sampling.branch(problem.seed, 4).generate_state(1)[0]),
            registry=problem.registry,
        )
        return names | {drawn.states[0]: names.get(drawn.states[0], "a perfect sample")}
    return names


def _schedule(trials: Trials, pair: Pair, seconds: float) -> tuple[list[Rule], bool]:
    """The rules that fit a run of so many seconds, and whether the trials' own all do.

    The last one is kept on past the trials, in case they stopped too soon.
    """
    rules = [rule for stage in trials.stages for rule in stage.rules[pair]]
    own, last = len(rules), rules[-1]
    if not trials.settled and trials.stages[-1].merits[pair] > FAR_APART:
        # Longer runs then gain more than further ones would.
        end = _LONGEST
    else:
        end = 2 * last.time
    while (time := math.ceil(rules[-1].time * 2 ** (1 / LOOKS))) <= end and last.time:
        rules.append(attrs.evolve(last, time=time))
    while len(rules) > 1 and _run_seconds(trials.watchlist, rules) > seconds:
        rules.pop()
    return rules, len(rules) >= own


def _run_seconds(watchlist: Watchlist, rules: list[Rule]) -> float:
    return rules[-1].time * watchlist.runner.seconds + len(rules) * watchlist.seconds(2)


def _runs(
    watchlist: Watchlist,
    starts: list[State],
    times: list[int],
    columns: list[int],
    seed: Seed,
    groups: int,
    tick: Tick,
) -> Array:
    """The axes are (run, time, statistic), with the coin before the statistics."""
    runner, count = watchlist.runner, _GROUP * groups
    heads = np.random.default_rng(sampling.branch(seed, 0)).integers(2, size=count)
    runs, streams = runner.rows(*starts)[1 - heads][:, None], sampling.streams_of(seed, count)
    looks, now = [], 0
    for time in times:
        runner.advance(runs, streams, time - now, tick)
        looks.append(np.column_stack([heads, watchlist.table(runs, columns)]))
        now = time
    return np.stack(looks, axis=1)
