"""Intervals for stationary means and hitting times, over all plausible matrices.

Any function gives a bound by its drift. The search for a good one need not be trusted.
"""

from __future__ import annotations

import numpy as np

from mixwell.budget import check_clock
from mixwell.finite.observed.plausible import PlausibleMatrices
from mixwell.graph import Array

ROUNDS = 40


def least_means(plausible: PlausibleMatrices, functions: Array) -> Array:
    """For each column f, a lower bound on its mean under any stationary law: min(f + Ph − h)."""
    inverse = _resolvent(plausible, plausible.fit)
    inverse -= inverse.mean(axis=0)
    potential, gain = np.zeros(functions.shape), functions
    lengths, best = np.ones(functions.shape[1]), functions.min(axis=0)
    for turn in range(ROUNDS):
        check_clock()
        # Newton's steps, with the fit for a derivative, may fail. Value iteration's cannot.
        newton = turn % 3 < 2
        tried = potential + (lengths * (inverse @ gain) if newton else gain - gain.mean(axis=0))
        new = functions + plausible.least(tried) - tried
        best = np.maximum(best, new.min(axis=0))
        better = (new.min(axis=0) >= gain.min(axis=0)) | (np.ptp(new, 0) < np.ptp(gain, 0))
        potential, gain = np.where(better, tried, potential), np.where(better, new, gain)
        if newton:
            lengths = np.where(better, np.minimum(1, 1.5 * lengths), lengths / 3)
    return np.asarray(best)


def mean_intervals(plausible: PlausibleMatrices, functions: Array) -> tuple[Array, Array]:
    low, negated = np.split(least_means(plausible, np.hstack([functions, -functions])), 2)
    return low, -negated + 0.0


def hitting_intervals(plausible: PlausibleMatrices, targets: Array) -> tuple[Array, Array]:
    """Bounds on the mean time to the targets. If h is 0 there and otherwise falls by from a to b
    in a step, on average, then the time is from h/b to h/a."""
    away = np.ones(len(plausible), bool)
    away[targets] = False
    inverse, signs = _resolvent(plausible, plausible.fit[away][:, away]), np.array([1.0, -1.0])
    low, high = 1.0 * away, np.where(away, np.inf, 0)
    guess = np.zeros((len(plausible), 2))
    guess[away] = inverse.sum(axis=1, keepdims=True)
    for turn in range(10 * ROUNDS if away.any() else 0):
        check_clock()
        falls = (guess - signs * plausible.least(signs * guess))[away]
        if (most := falls[:, 0].max()) > 0:
            low = np.maximum(low, guess[:, 0] / most)
        if (least := falls[:, 1].min()) > 0:
            high = np.minimum(high, guess[:, 1] / least)
        change = inverse @ (1 - falls) / (1 + turn / 4) if turn < 5 * ROUNDS else 1 - falls
        guess[away] = np.clip(guess[away] + change, guess[away] / 2, 1e15)
    return low, high


def _resolvent(plausible: PlausibleMatrices, matrix: Array) -> Array:
    """(I − matrix)⁻¹, but blind to times much longer than the observations."""
    leak = plausible.moving / (4 + 4 * plausible.departures.sum())
    return np.linalg.inv((1 + leak) * np.eye(len(matrix)) - matrix)
