"""`mixwell.expect`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from mixwell.budget import BUDGETS_FOR_A_COMMAND, Listener
from mixwell.capabilities import Advice
from mixwell.commands.expect.estimate import by_dispersed_runs, by_independent_samples
from mixwell.commands.expect.guaranteed import Guarantee
from mixwell.commands.expect.observed import from_observations
from mixwell.commands.expect.request import Mean, MeanRequest
from mixwell.commands.expect.sources import from_samples, sampling_plan
from mixwell.commands.sample import SAMPLE_SECONDS
from mixwell.commands.statistic import StatisticLike, statistic_of
from mixwell.components import describe_instance
from mixwell.compose.conditions import joined, supposing
from mixwell.compose.statistics import Statistic
from mixwell.compose.tracing.sealing import sharing_traces
from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.engine.lazy import split_laziness
from mixwell.errors import Declined, InputError, WorkersLost
from mixwell.numbers import ROUNDOFF, Numeral, exact
from mixwell.protocols import Chain
from mixwell.registry import Registry
from mixwell.results import Displayed, Evidence, Instance
from mixwell.runner import pose
from mixwell.sampling.listed import listed_law
from mixwell.sampling.workers import Workers
from mixwell.transfers import rounded_time
from mixwell.values import data_frame

METHODS = ("exact", "sampling", "estimate")
_LISTING_SHARE = 1 / 10
_ROUNDING = 1e-13
# For certified samples of a statistic that has no range.
_UNSCALED_BIAS = 1e-6
_STATES_AT_ONCE = 2**12


@attrs.frozen(kw_only=True)
class Expectation(Mean, Displayed):
    """What `expect` returns: the `mean` of a `statistic`, and an `interval` that holds the true mean
    as surely as `evidence` says. `remark` says why there is no guarantee, or why it is wide."""

    instance: Instance
    statistic: str
    seed: int
    labels: Sequence[Hashable] | None = attrs.field(default=None, repr=False)
    """What the statistic's values are called, if it has many."""

    def to_frame(self) -> Any:
        """A DataFrame with the `mean`, `low` and `high` of each of the statistic's values."""
        columns = dict(zip(("mean", "low", "high"), (self.mean, *self.interval), strict=True))
        return data_frame(columns, index=self.labels or [self.statistic])


@sharing_traces()
def expect(
    chain: Chain,
    statistic: StatisticLike,
    *,
    error: Numeral | None = None,
    confidence: Numeral = 0.95,
    range: Sequence[Numeral] | str | None = None,
    method: str | None = None,
    budget: Numeral | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Expectation:
    """Find the stationary mean of a statistic, with an interval. The strongest method that fits the
    `budget`, 60 s on one core, is used unless one is named.

    `statistic` is a name that the chain offers, `file.py:function`, or a function of one state.
    It may give many numbers, as a sequence or a mapping, and their intervals then hold together. The
    interval aims to be 2 × `error` wide at most. A guarantee from samples needs the statistic's
    range, and is conditional on a `range` that is given here. Raises `Declined` if there is no
    guarantee and runs from dispersed starts disagree.

    Args:
        chain: The chain, from `create` or of your own.
        statistic: The quantity whose stationary mean is wanted.
        error: Half the width to aim for, in the statistic's units.
        confidence: The least probability that the interval holds the truth.
        range: The least and the greatest value of your own function.
        method: "exact", "sampling" or "estimate".
        budget: The seconds of one core that the work may take.
        seed: Fixes every random choice. By default it is fresh.
        executor: Where runs are made. By default, on the local cores.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        The `mean`, its `interval`, and the `evidence` for that.

    Examples:
        >>> import mixwell
        >>> found = expect(mixwell.create("independent-sets", graph="path:3"), "size")
        >>> round(found.mean, 9), found.method
        (1.0, 'exact')
    """
    seed = seed_or_fresh(seed)
    seconds = SAMPLE_SECONDS if budget is None else budget
    problem = pose(chain, 0.25, None, None, seconds, seed, registry, progress, in_time=True)
    if error is not None and not 1e-300 < exact(error) < 1e300:
        raise InputError("--error must be positive")
    if not 0 < exact(confidence) < 1 - 1e-15:
        raise InputError("--confidence must lie strictly between 0 and 1")
    if method not in (None, *METHODS):
        raise InputError(f"unknown --method {method!r}; choose from {', '.join(METHODS)}")
    measured, condition = _with_range(statistic_of(chain := problem.chain, statistic), range)
    request = MeanRequest(
        chain=chain,
        statistic=measured,
        error=None if error is None else float(exact(error)),
        confidence=float(exact(confidence)),
        budget=problem.budget,
        seed=seed,
        workers=Workers(executor, progress),
        registry=problem.registry,
    )
    with problem.budget.clock("finding the mean", BUDGETS_FOR_A_COMMAND):
        try:
            found = _strongest(request, method)
        except Declined as reason:
            reason.args = (problem.worded(reason),)
            raise
        found = (method in (None, "exact") and from_observations(request, found)) or supposing(
            found, chain
        )
    if condition and found.method == "sampling":
        condition = joined(found.condition, condition)
        found = attrs.evolve(found, evidence=Evidence.CONDITIONAL, condition=condition)
    if problem.timed:
        burn_in = found.burn_in and rounded_time(found.burn_in / problem.timed.rings, up=True)
        remark = found.remark and problem.worded(found.remark)
        found = attrs.evolve(found, how=problem.worded(found.how), remark=remark, burn_in=burn_in)
    return Expectation(
        instance=describe_instance(problem.timed or chain, problem.registry),
        statistic=measured.name,
        labels=measured.labels,
        seed=seed,
        **attrs.asdict(found, recurse=False),
    )


def _with_range(
    statistic: Statistic, given: Sequence[Numeral] | str | None
) -> tuple[Statistic, str | None]:
    """With the condition that the range holds, if it is narrower than the one that is known."""
    if given is None:
        return statistic, None
    ends = given.split(",") if isinstance(given, str) else np.array(given).ravel().tolist()
    if len(ends) != 2 or not -1e300 < exact(ends[0]) < exact(ends[1]) < 1e300:
        raise InputError("--range takes the least value and then the greatest, such as 0,1")
    low, high = (
        max(statistic.low, float(exact(ends[0]))),
        min(statistic.high, float(exact(ends[1]))),
    )
    if (low, high) == (statistic.low, statistic.high):
        return statistic, None
    condition = f"{statistic.name} is always from {low:g} to {high:g}, which was only sampled"
    return attrs.evolve(statistic, low=low, high=high), condition


def _strongest(request: MeanRequest, method: str | None) -> Mean:
    if method == "exact":
        try:
            return _exactly(request, 1)
        except Declined as reason:
            raise Declined(f"no exact mean ({reason})", reason.details) from None
    if method is None:
        try:
            return _exactly(request, _LISTING_SHARE)
        except Declined as reason:
            # Runs could all start in one closed class, and agree.
            if reason.details.get("several_laws"):
                remedy = Advice.of(split_laziness(request.chain)[0]).remedy()
                raise Declined(f"there is no one mean, as {reason}. Remedy: {remedy}") from None
    lacking = None
    if method != "estimate":
        try:
            if not request.statistic.bounded:
                raise Declined(f"the range of {request.statistic.name} is not known; give --range")
            return Guarantee(request).mean()
        except Declined as reason:
            if method == "sampling" or isinstance(reason, WorkersLost):
                raise Declined(f"no mean with a guarantee ({reason})", reason.details) from None
            lacking = f"there is no guarantee ({reason})"
    try:
        found = _estimated(request, samples_first=method is None and not request.statistic.bounded)
    except Declined as reason:
        why = "; ".join(filter(None, (str(reason), lacking)))
        raise Declined(f"the mean is withheld: {why}", reason.details) from None
    return attrs.evolve(found, remark="; ".join(filter(None, (lacking, found.remark))) or None)


def _estimated(request: MeanRequest, *, samples_first: bool) -> Mean:
    plan = None
    if samples_first:
        with suppress(Declined):
            plan = sampling_plan(request, _UNSCALED_BIAS)
    if plan is None:
        return by_dispersed_runs(request)
    return by_independent_samples(request, from_samples(request, plan))


def _exactly(request: MeanRequest, share: float) -> Mean:
    budget = request.budget.share(share)
    law = listed_law(request.chain, budget)
    budget.require(len(law.block) * request.look_seconds, "the statistic at every state")
    total, least, most, size = 0.0, np.inf, -np.inf, len(law.block)
    with budget.task("going through the states") as progress:
        for first in range(0, size, _STATES_AT_ONCE):
            some = slice(first, first + _STATES_AT_ONCE)
            values = request.statistic(law.block[some]).astype(float)
            total += law.probabilities[some] @ values
            least, most = (
                np.minimum(least, values.min(axis=0)),
                np.maximum(most, values.max(axis=0)),
            )
            progress(first / size)
    mean = request.shaped(np.clip(total, least, most))
    rounding = _ROUNDING + (min(size, _STATES_AT_ONCE) + size / _STATES_AT_ONCE) * ROUNDOFF
    error = (2 * law.error + rounding) * np.maximum(-least, most)
    return Mean(
        mean=mean,
        interval=request.within_range(mean - error, mean + error),
        evidence=Evidence.NUMERICAL,
        method="exact",
        how=law.how,
    )
