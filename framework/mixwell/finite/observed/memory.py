"""A test of the Markov property, and the time scales that fits at longer lags imply."""

from __future__ import annotations

import math
from collections.abc import Iterator

import attrs
import numpy as np

from mixwell.budget import check_clock
from mixwell.graph import Array
from mixwell.io.matrices.runs import ObservedRuns

LEVEL = 0.02
_MODES, _WINDOWS = 4, (1, 3, 9, 27, 81, 243)
# The fit is too close to a state's own few exits to be compared with them.
_LEAST_EXITS = 5


def count_matrix(runs: ObservedRuns) -> Array:
    counts = np.zeros((len(runs.labels),) * 2, np.int64)
    tails, heads, tally = runs.counts()
    counts[tails, heads] = tally
    return counts


def _shares(counts: Array) -> Array:
    return np.asarray(counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))


def _slow_modes(fit: Array) -> Iterator[Array]:
    values, vectors = np.linalg.eig(fit)
    for k in np.argsort(-abs(values), kind="stable"):
        if abs(values[k] - 1) > 1e-9:
            yield vectors[:, k].imag if values[k].imag < 0 else vectors[:, k].real


def markov_p_value(runs: ObservedRuns, counts: Array) -> float | None:
    """Small if moves k apart do not follow the k-th power of the fit. None if there are none.

    On a slow mode of the fit, that difference is a sum of products: where the run was before a
    step, times how far the step lands from its mean. For a Markov chain this is a martingale.
    """
    states, times, size = runs.states, runs.times, len(runs.labels)
    fit, often_left = _shares(counts), counts.sum(axis=1) - counts.diagonal() >= _LEAST_EXITS
    moves = (times[1:] > 1) & (states[1:] >= 0) & (states[:-1] >= 0)
    if not len(at := np.flatnonzero(moves & often_left[states[:-1]])):
        return None
    here, there, age = states[at], states[at + 1], times[at]
    visits, p_values = np.maximum(1, np.bincount(here, minlength=size)), [1.0]
    for _, mode in zip(range(_MODES), _slow_modes(fit), strict=False):
        sums, mean = np.r_[0, np.cumsum(np.r_[mode, 0][states])], fit @ mode
        surprise = mode[there] - mean[here]
        # Delyon's mixture of the seen and the expected squares allows for rare, large terms.
        spread = (surprise**2 + 2 * (fit @ mode**2 - mean**2).clip(min=0)[here]) / 3
        for window in (window for window in _WINDOWS if window < 3 * age.max()):
            check_clock()
            back = np.minimum(window, age)
            past = sums[at] - sums[at - back] - back * mode[here]
            past -= (np.bincount(here, past, size) / visits)[here]
            totals = np.bincount(here, past * surprise, size)
            variances = np.bincount(here, past**2 * spread, size) + 1e-12
            overall, worst = totals.sum() ** 2 / variances.sum(), (totals**2 / variances).max()
            p_values.append(4 * min(math.exp(-overall / 2), size * math.exp(-worst / 2)))
    return min(1.0, len(p_values) * min(p_values))


def passing_lag(runs: ObservedRuns) -> int | None:
    """The first of 2, 4, 8 … times the present lag at which the test is made and passes, as it
    does at twice that. Near the first to pass, it often only lacks the power."""
    lag, passed = runs.lag, False
    while True:
        thinned = runs.thinned(lag := 2 * lag)
        if (p_value := markov_p_value(thinned, count_matrix(thinned))) is None:
            return None
        if passed and p_value > LEVEL:
            return lag
        passed = p_value > LEVEL


def implied_time_scales(runs: ObservedRuns, lag: int, count: int) -> Array:
    """−lag/ln|λ| for the slowest eigenvalues, the top one aside. A Markov chain's ignore the lag."""
    fit = _shares(count_matrix(attrs.evolve(runs, lag=lag)))
    moduli = np.sort(abs(np.linalg.eigvals(fit)))[::-1][1 : count + 1]
    return np.asarray(
        -lag / np.log(np.where((moduli > 1e-9) & (moduli < 1 - 1e-12), moduli, np.nan))
    )
