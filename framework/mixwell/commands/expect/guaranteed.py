"""A mean from samples or from a proved gap, with an interval that holds at its confidence."""

from __future__ import annotations

import math
from contextlib import suppress

import attrs
import numpy as np

from mixwell.budget import check_clock
from mixwell.commands.expect.betting import Bets
from mixwell.commands.expect.request import Mean, MeanRequest
from mixwell.commands.expect.sources import (
    LEAST_SAMPLES,
    Source,
    from_gap,
    from_runs_of_samples,
    from_samples,
    sampling_plan,
)
from mixwell.engine.draws.sampler import Seed
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.results import Evidence
from mixwell.sampling.workers import branch

# Of the risk: for each look at the values so far, and for each run that has not forgotten its start.
_LOOK_SHARES = 0.9, 0.07, 0.02
_BURN_IN_SHARE = 0.003
# Of the width that is wanted: for the bias on either side, and for what the trial values promise.
_BIAS_SHARE, _AIM = 1 / 50, 0.88
_LEAST_TRIALS, _MOST_TRIALS, _TRIAL_SECONDS = 20, 400, 0.5
# With no --error, this much work is done even if less would do.
_QUICK_SECONDS, _MOST_QUICK = 0.5, 50_000
# Work of more seconds than this is worth the search for a cheaper source.
_LONG_SECONDS = 10.0
_MOST_VALUES, _MOST_BYTES = 20_000_000, 2**30


@attrs.frozen
class _Schedule:
    """All that is fixed before the values that count are drawn. `spent` is in seconds."""

    source: Source
    trial: Array
    bets: Bets
    """For the value that varies most."""
    count: int
    spent: float

    @property
    def most(self) -> int:
        return int(min(_MOST_VALUES, _MOST_BYTES // self.trial[0].nbytes))

    @property
    def seconds(self) -> float:
        return self.source.setup + self.count * self.source.seconds


@attrs.frozen
class Guarantee:
    """For a statistic with a range. Values and widths here are shares of that range."""

    request: MeanRequest

    @property
    def span(self) -> float:
        return self.request.statistic.high - self.request.statistic.low or 1

    @property
    def width(self) -> float:
        return min(1, self.request.wanted_width / self.span) or 1

    @property
    def risk(self) -> float:
        return self.request.risk

    def mean(self) -> Mean:
        request, schedule = self.request, self._cheapest_schedule()
        source, left = schedule.source, request.budget.seconds - schedule.spent
        values, more = schedule.trial[:0], schedule.count
        # The number of values at each look is fixed by the schedule, and not by what was seen.
        for look, share in enumerate(_LOOK_SHARES):
            more = min(more, source.affordable(left), schedule.most - len(values))
            if look and more < len(values) / 3:
                break
            values = np.r_[values, self._draw(source, branch(request.seed, 2, look), max(1, more))]
            ends = []
            for trial, column in zip(schedule.trial.T, values.T, strict=True):
                check_clock()
                ends.append(
                    Bets(trial.astype(float)).interval(column.astype(float), self.risk * share)
                )
            low, high = np.array(ends).T
            low, high = low - source.bias, high + source.bias
            if max(high - low) <= self.width:
                break
            left, more = left - source.setup - more * source.seconds, len(values) * (1 + 2 * look)
        least = request.statistic.low
        middle = least + self.span * values.mean(axis=0)
        low, high = request.within_range(
            np.nextafter(np.minimum(middle, least + self.span * low), -math.inf),
            np.nextafter(np.maximum(middle, least + self.span * high), math.inf),
        )
        return Mean(
            mean=request.shaped(middle),
            interval=(low, high),
            evidence=Evidence.CONDITIONAL if source.condition else Evidence.STATISTICAL,
            confidence=request.confidence,
            condition=source.condition,
            method="sampling",
            how=f"from {len(values):,} {source.noun}, {source.how}",
            remark=request.shortfall(low, high),
            samples=len(values),
            burn_in=source.burn_in,
        )

    def _draw(self, source: Source, seed: Seed, count: int) -> Array:
        """A column for each of the statistic's values."""
        drawn, low = source.draw(seed, count).reshape(count, -1), self.request.statistic.low
        return drawn if (low, self.span) == (0, 1) else ((drawn - low) / self.span).clip(0, 1)

    def _schedule(self, source: Source, number: int, spent: float = 0) -> _Schedule:
        """Trial values choose the stakes and the count, and are then set aside."""
        trials = int(np.clip(_TRIAL_SECONDS / source.seconds, _LEAST_TRIALS, _MOST_TRIALS))
        least = 2 * source.setup + LEAST_SAMPLES * source.seconds
        self.request.budget.require(spent + least, f"{LEAST_SAMPLES} {source.noun}")
        trial = self._draw(source, branch(self.request.seed, 1, number), trials)
        bets = Bets(trial[:, trial.var(axis=0).argmax()].astype(float))
        width = _AIM * self.width - 2 * source.bias
        count = bets.count_for(width, self.risk * _LOOK_SHARES[0], _MOST_VALUES)
        if self.request.error is None:
            count = max(count, min(_MOST_QUICK, source.affordable(_QUICK_SECONDS)))
        return _Schedule(source, trial, bets, count, spent + source.setup + trials * source.seconds)

    def _cheapest_schedule(self) -> _Schedule:
        request, bias = self.request, _BIAS_SHARE * self.width
        risk = self.risk * _BURN_IN_SHARE
        try:
            plan = sampling_plan(request, bias)
            first = self._schedule(from_samples(request, plan), 0)
        except Declined as no_samples:
            try:
                return self._schedule(from_gap(request, bias, risk), 1)
            except Declined as no_gap:
                raise Declined(f"{no_samples}; {no_gap}", no_samples.details) from None
        if first.seconds <= _LONG_SECONDS:
            return first
        found = [first]
        if plan.method == "certified":
            with suppress(Declined):
                found.append(self._schedule(from_gap(request, bias, risk), 1, first.spent))
        # Averaging lowers the variance, but not the count that the range alone asks for.
        steady = Bets(np.array([first.bets.trial.mean()]))
        if first.count > 4 * steady.count_for(_AIM * self.width, self.risk, _MOST_VALUES):
            with suppress(Declined):
                source = from_runs_of_samples(request, plan)
                found.append(self._schedule(source, 2, found[-1].spent))
        best = min(found, key=lambda one: (one.source.condition is not None, one.seconds))
        return attrs.evolve(best, spent=found[-1].spent)
