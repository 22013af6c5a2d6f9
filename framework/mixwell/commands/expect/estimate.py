"""A mean with no guarantee: from runs that start far apart, if they are seen to agree."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from itertools import count

import numpy as np

from mixwell.capabilities import Advice
from mixwell.commands.expect.request import Mean, MeanRequest
from mixwell.commands.expect.sources import LEAST_SAMPLES, Source
from mixwell.commands.trace import BlockFunction, spread_starts, watch_runs
from mixwell.engine.lazy import split_laziness
from mixwell.engine.running.batches import as_numbers, states_in
from mixwell.engine.running.loops import chain_runner
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.protocols import State
from mixwell.results import Evidence
from mixwell.sampling.workers import branch

_RUNS, _DRAWS = 6, 1_000
# The limits for the statistic itself, and for the others that are watched beside it.
_MOST_R_HAT, _MOST_OTHER_R_HAT, _LEAST_EFFECTIVE = 1.01, 1.05, 400
_FIRST_SECONDS, _GROWTH = 1.0, 3
_MOST_SAMPLES = 10**7


def _prime_from(least: int) -> int:
    """A period of the chain is unlikely to share a factor with it. 1 stays as it is."""
    return next(n for n in count(least) if all(n % k for k in range(2, math.isqrt(n) + 1)))


def _likeness(start: State, block: Array) -> Array:
    if block.ndim == 2:
        return (block == start).sum(axis=1)  # type: ignore[no-any-return]
    if not isinstance(start, tuple):
        return np.array([state == start for state in states_in(block)], int)
    states = (state if isinstance(state, tuple) else () for state in states_in(block))
    return np.array([sum(a == b for a, b in zip(x, start, strict=False)) for x in states])


def _watched(request: MeanRequest, starts: list[State]) -> dict[str, BlockFunction]:
    """Runs that are held in different modes may agree on the statistic by chance."""
    resemblance = Advice.of(split_laziness(request.chain)[0]).resemblance
    watched: dict[str, BlockFunction] = {request.statistic.name: request.statistic}
    for k, start in enumerate(starts):
        name = f"their likeness to start {k + 1}"
        if resemblance is None:
            watched[name] = partial(_likeness, start)
        else:
            watched[name] = partial(_on_numbers, partial(resemblance, start))
    return watched


def _on_numbers(function: BlockFunction, block: Array) -> Array:
    return function(as_numbers(block))


def _varying(values: Array) -> list[Array]:
    """By run and draw, each of a statistic's values that was not always the same."""
    each = np.moveaxis(values.reshape(*values.shape[:2], -1), -1, 0)
    return [one.astype(float) for one in each if one.min() != one.max()]


def _r_hat(values: Array) -> float:
    from arviz_stats.base import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.max([array_stats.rhat(one) for one in _varying(values)] or [1]))


def effective_samples_of(values: Array) -> float:
    from arviz_stats.base import array_stats

    scaled = ((one - one.mean()) / one.std() for one in _varying(values))
    return min(float(array_stats.ess(one, method="mean")) for one in scaled)


def _objection(seen: Mapping[str, Array], name: str) -> str | None:
    for other, values in seen.items():
        r_hat = _r_hat(values)
        if not r_hat <= (_MOST_R_HAT if other == name else _MOST_OTHER_R_HAT):
            means = values.mean(axis=1).reshape(len(values), -1)
            means = means[:, np.ptp(means, axis=0).argmax()]
            return (
                f"the starts disagree on {other}: R̂ is {r_hat:.3g}, and the runs' means go from "
                f"{means.min():.4g} to {means.max():.4g}"
            )
    if not _varying(seen[name]):
        return f"{name} was always {seen[name].flat[0]:g}, which says nothing of its error"
    if (effective := effective_samples_of(seen[name])) < _LEAST_EFFECTIVE:
        return f"the runs are worth only {effective:.0f} independent samples"
    return None


def _normal_interval(request: MeanRequest, values: Array, effective: float) -> tuple[float, float]:
    from scipy.special import stdtrit

    values = values.reshape(-1, request.values)
    mean, spread, statistic = values.mean(axis=0), values.std(axis=0, ddof=1), request.statistic
    half = stdtrit(effective - 1, 1 - request.risk / 2) * spread / math.sqrt(effective)
    # A value that never varied may still do so, about as often as could have been missed.
    unseen = (statistic.high - statistic.low) * -math.log(request.risk) / effective
    half = np.where((spread > 0) | (request.values == 1), half, unseen)
    return request.within_range(mean - half, mean + half)


def by_dispersed_runs(request: MeanRequest) -> Mean:
    """Longer and longer runs, until they agree and the interval is narrow, or the budget is spent.

    The first half of each run is its burn-in.
    """
    chain, name = request.chain, request.statistic.name
    starts = spread_starts(chain, _RUNS, request.seed)
    watched, each = _watched(request, starts), chain_runner(chain, starts[0]).seconds
    looking, per_thin = _RUNS * _DRAWS * request.look_seconds, 2 * _RUNS * _DRAWS * each
    request.budget.require(looking + per_thin, "the shortest runs")
    left = request.budget.seconds
    thin, found = max(1, int(min(_FIRST_SECONDS, left / 4) / per_thin)), None
    for attempt in count():
        thin, seed = _prime_from(thin), branch(request.seed, 3, attempt)
        # More looks, as well as longer steps between them, so that the error keeps falling.
        draws = _DRAWS * 2**attempt
        seen = watch_runs(
            chain, starts, (draws, thin, draws * thin), watched, seed, request.workers
        )
        objection = _objection(seen, name)
        found = None if objection else _estimate(request, seen[name], thin)
        if found and not found.remark:
            return found
        left -= 2**attempt * (looking + per_thin * thin)
        affordable = int((left / 2 ** (attempt + 1) - looking) / per_thin)
        if affordable < thin or 2 * _RUNS * draws * request.values > _MOST_SAMPLES:
            break
        thin = min(affordable, _GROWTH * thin)
    if found:
        return found
    raise Declined(
        f"after {2 * draws * thin:,} steps from each of {_RUNS} starts, {objection}",
        {"r_hat": _r_hat(seen[name]), "means": seen[name].mean(axis=1).tolist()},
    )


def _estimate(request: MeanRequest, values: Array, thin: int) -> Mean:
    steps, effective = values.shape[1] * thin, effective_samples_of(values)
    how = f"from {_RUNS} runs of {steps:,} steps each, from dispersed starts"
    return _normal_mean(request, values, effective, how, steps, _r_hat(values))


def _normal_mean(
    request: MeanRequest,
    values: Array,
    effective: float,
    how: str,
    burn_in: int | None,
    r_hat: float | None = None,
) -> Mean:
    interval = _normal_interval(request, values, effective)
    return Mean(
        mean=request.shaped(values.reshape(-1, request.values).mean(axis=0)),
        interval=interval,
        evidence=Evidence.ESTIMATE,
        confidence=request.confidence,
        method="estimate",
        how=how,
        remark=request.shortfall(*interval),
        samples=values.size // request.values,
        burn_in=burn_in,
        effective_samples=effective,
        r_hat=r_hat,
    )


def by_independent_samples(request: MeanRequest, source: Source) -> Mean:
    """For a statistic with no range. Only the normal approximation then lacks a guarantee."""
    most = max(
        LEAST_SAMPLES,
        min(_MOST_SAMPLES // request.values, source.affordable(request.budget.seconds)),
    )
    size = min(most, max(_LEAST_EFFECTIVE, min(10**5, source.affordable(2 * _FIRST_SECONDS))))
    values = np.zeros((0, request.values))
    for attempt in count():
        more = source.draw(branch(request.seed, 4, attempt), size - len(values))
        values = np.r_[values, more.reshape(len(more), -1)]
        interval = _normal_interval(request, values, size)
        if size == most or not request.shortfall(*interval):
            break
        size = min(most, 2 * size)
    if not _varying(values[None]):
        name = request.statistic.name
        raise Declined(f"{name} was {values.flat[0]:g} in all {size:,} samples; give its --range")
    how = f"by the normal approximation, from {size:,} {source.noun}, {source.how}"
    return _normal_mean(request, values, float(size), how, source.burn_in)
