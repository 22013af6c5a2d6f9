"""An interval that holds the mixing time of every plausible matrix."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy.spatial.distance import pdist, squareform

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.finite.observed.averages import ROUNDS, least_means
from mixwell.finite.observed.plausible import ROUNDING, PlausibleMatrices
from mixwell.graph import Array

_MOST_STEPS = 4_000
_POINTS_TO_MIX, _MOST_POINTS = 32, 256


def mixing_interval(
    plausible: PlausibleMatrices, eps: float, budget: Budget
) -> tuple[int, int | None]:
    """The best ends that three arguments give. Each has a part of the budget."""
    size, eps_below = len(plausible), eps * (1 - ROUNDING)
    if size == 1:
        return 0, 0
    budget.require(_MOST_POINTS * _apart_seconds(size) / 4, "an interval for the observed chain")
    powers = _squares(plausible, eps)
    lower, upper = _by_perturbation(plausible, powers, eps)
    lower = max(lower, _by_sets(plausible, powers, eps / (1 - ROUNDING), budget.share(1 / 4)))
    if _apart(powers[-1]).max() < 1 - 1e-9:
        upper = _by_overlap(plausible, eps_below, 2 ** len(powers), upper, budget)
    return lower, None if upper == math.inf else int(upper)


def is_thorough(plausible: PlausibleMatrices, budget: Budget) -> bool:
    """Whether the budget lets every state be followed for long."""
    return budget.allows(4 * ROUNDS * plausible.seconds(len(plausible)))


def _apart(rows: Array) -> Array:
    return np.asarray(squareform(pdist(rows, "cityblock")) / 2)


def _apart_seconds(size: int) -> float:
    return 4 * rates.ARRAY_ROUND + size**3 * (rates.DENSE + rates.CELL / 3)


def _squares(plausible: PlausibleMatrices, eps: float) -> list[Array]:
    """The fit's powers 1, 2, 4 …, until it has mixed, or far past the length of the runs."""
    powers = [plausible.fit]
    longest = 64 * plausible.departures.sum() / plausible.moving
    while _apart(powers[-1]).max() > min(eps, 1 / 4) and 2 ** len(powers) < longest:
        powers.append(powers[-1] @ powers[-1])
    return powers


def _repeated(steps: int, apart: float, eps: float) -> float:
    """A bound on τ, if no two starts are further `apart` after so many steps."""
    if apart >= 1:
        return math.inf
    return steps * math.ceil(math.log(eps) / math.log(max(apart, 1e-300)) * (1 + 1e-9))


def _by_perturbation(
    plausible: PlausibleMatrices, powers: list[Array], eps: float
) -> tuple[int, float]:
    """Each step's error counts only as far as it is remembered, and only on mass that is still
    apart. Time goes in strides, over which the errors are added up."""
    size, exponent = len(plausible), max(0, len(powers) - _POINTS_TO_MIX.bit_length())
    stride, power = 2**exponent, np.eye(size)
    slack = (size + 16) * ROUNDING * stride * _MOST_POINTS

    def error_after(apart: Array) -> float:
        return float(plausible.errors(apart + slack).max())

    first = error_after(_apart(power))
    first += sum(2**k * error_after(_apart(powers[k])) for k in range(exponent))
    if first >= 1 / 2 or _apart(powers[-1]).max() > 1 / 4:
        return 0, math.inf
    law = np.linalg.matrix_power(powers[-1], 32)[0]
    errors, between, far = [first], [1.0], [1 - law.min()]
    while len(errors) < _MOST_POINTS and between[-1] > eps / 32:
        check_clock()
        apart = _apart(power := power @ powers[exponent])
        errors.append(stride * error_after(apart))
        between.append(float(apart.max()) + slack)
        far.append(abs(power - law).sum(axis=1).max() / 2)
    # How far the true stationary law can be from the fit's, and what that leaves of d(t).
    shift = min(1, sum(errors[:-1]) / (1 - between[-1]))
    doubts = shift * np.array(between) + 32 * slack
    lower, upper, most_between, most_far = 0, math.inf, [1.0], [1.0]
    for k in range(1, len(errors)):
        weights = 2 * np.array(errors[:k][::-1])
        most_between.append(min(most_between[-1], between[k] + weights @ most_between))
        doubt = doubts[k] + weights @ most_far
        most_far.append(min(most_far[-1], most_between[-1], far[k] + doubt))
        if far[k] - doubt > eps:
            lower = k * stride + 1
        if most_far[-1] <= eps:
            return lower, min(upper, k * stride)
        upper = min(upper, _repeated(k * stride, most_between[-1], eps))
    return lower, upper


def _floors(plausible: PlausibleMatrices, functions: Array, budget: Budget) -> Iterator[Array]:
    """Lower bounds on Pf, P²f …, for as many steps as the budget allows."""
    steps = min(
        budget.seconds / plausible.seconds(functions.shape[1]), _MOST_STEPS * budget.seconds
    )
    for _ in range(int(steps)):
        check_clock()
        yield (functions := plausible.least(functions).clip(min=0))


def _by_sets(plausible: PlausibleMatrices, powers: list[Array], eps: float, budget: Budget) -> int:
    """A lower bound, from sets on which some start leaves too much mass."""
    found, law = [], (powers[-1] @ powers[-1]).mean(axis=0)
    for power in np.eye(len(law)), *powers[-5:]:
        x, y = np.unravel_index(_apart(power).argmax(), power.shape)
        found += [power[x] > power[y], power[x] > law, power[y] > law]
    sets = np.unique([*found, *np.logical_not(found)], axis=0).T.astype(float)
    # The sets are sorted, so their complements are the same ones backwards.
    outside = least_means(plausible, sets)[::-1]

    def is_far(floor: Array) -> bool:
        most = floor.max(axis=0)
        return bool(np.maximum(most - 1 + outside, (most + most[::-1] - 1) / 2).max() > eps)

    steps, last = 0, sets
    if not is_far(sets):
        return 0
    for floor in _floors(plausible, sets, budget):
        if not is_far(floor):
            return steps + 1
        steps, last = steps + 1, floor
    # No later step can take away more than the next one does.
    loss, more = (last - plausible.least(last)).max(axis=0).clip(min=0), 0
    for exponent in reversed(range(50)):
        more += 2**exponent * is_far(last - (more + 2**exponent) * loss)
    return steps + more + 1


def _by_overlap(
    plausible: PlausibleMatrices, eps: float, scale: int, upper: float, budget: Budget
) -> float:
    """An upper bound, from the mass that all starts are sure to have in common. The fit has mixed
    by the time `scale`."""
    size, law = len(plausible), np.zeros(len(plausible))
    if is_thorough(plausible, budget):
        law = least_means(plausible, np.eye(size))
    look, improved, best = 1.0, scale + size, math.inf
    for steps, floor in zip(count(1), _floors(plausible, np.eye(size), budget.share(1 / 2))):
        if steps >= min(upper, 3 * improved + 8):
            break
        if 1 - np.minimum(floor, law).sum(axis=1).min() <= eps:
            return steps
        if steps >= look:
            masses, look = floor.sum(axis=1), 1.1 * steps
            shared = (masses[:, None] + masses) / 2 - _apart(floor)
            bound = _repeated(steps, 1 - shared.min() + size * ROUNDING, eps)
            if bound < best:
                best, improved = bound, steps
            upper = min(upper, bound)
    return upper
