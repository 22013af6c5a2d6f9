"""A confidence set for a transition matrix, from counts of its moves."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np
from scipy.special import betaln, gammaln, logsumexp, xlog1py, xlogy

from mixwell import rates
from mixwell.graph import Array

ROUNDING = 2.0**-48
"""Allowed for each term of a sum, as a share of the largest."""
_MOST_LEVELS = 12


@attrs.frozen(eq=False)
class PlausibleMatrices:
    """The matrices that `counts` do not rule out. The true one is among them, but for the `risk`.

    A row lies in a box, and in a Kullback–Leibler ball around its fit. It is 0 where `possible` is
    false. The chain follows its row with the probability `moving`, and otherwise holds.
    """

    counts: Array
    possible: Array
    risk: float
    moving: float = 1.0

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def departures(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def shares(self) -> Array:
        """The rows of counts over their sums. A state that was never left holds."""
        filled = self.counts + np.diag(self.departures == 0)
        return np.asarray(filled / filled.sum(axis=1, keepdims=True))

    @cached_property
    def fit(self) -> Array:
        return self.moving * self.shares + (1 - self.moving) * np.eye(len(self))

    @cached_property
    def _surprises(self) -> tuple[Array, Array]:
        """For each row, −ln of the risk of its ball, and of each entry's interval. With two
        possible moves, these all fail together."""
        choices, row = self.possible.sum(axis=1), math.log(len(self) / self.risk)
        return row + np.log(2) * (choices > 2), row + np.log(2 * choices) * (choices > 2)

    @cached_property
    def box(self) -> tuple[Array, Array]:
        """The least and the greatest value of each entry."""
        rows, columns = np.nonzero(self.possible)
        most = int(self.counts.max()) + 1
        kinds, kind_of = np.unique(rows * most + self.counts[rows, columns], return_inverse=True)
        row, hits = np.divmod(kinds, most)
        misses = self.departures[row] - hits
        floor = betaln(hits + 0.5, misses + 0.5) - math.log(math.pi) - self._surprises[1][row]
        floor -= _rounding(hits + misses)
        box = np.zeros((2, len(self), len(self)))
        for end in 0, 1:
            inside, outside = hits / np.maximum(1, hits + misses), np.full(len(kinds), float(end))
            for _ in range(60):
                middle = (inside + outside) / 2
                kept = xlogy(hits, middle) + xlog1py(misses, -middle) > floor
                inside, outside = np.where(kept, middle, inside), np.where(kept, outside, middle)
            box[end, rows, columns] = outside[kind_of]
        forced = self.possible.sum(axis=1) == 1
        box[:, forced] = self.possible[forced]
        return box[0], box[1]

    @cached_property
    def radii(self) -> Array:
        """For each row, the most that KL(its shares ‖ the true row) can be."""
        choices, total = self.possible.sum(axis=1), self.departures
        # The priors suit any row, a sparse one, and an even one.
        mixtures = [
            (gammaln(self.counts + prior[:, None]) - gammaln(prior)[:, None]).sum(axis=1)
            - (gammaln(total + choices * prior) - gammaln(choices * prior))
            for prior in (np.full(len(self), 0.5), 1 / choices, choices / 4)
        ]
        best = xlogy(self.counts, self.shares).sum(axis=1) + _rounding(total + choices**2)
        excess = best - logsumexp(mixtures, axis=0, b=1 / 3) + self._surprises[0]
        return np.where(total > 0, excess / np.maximum(1, total), np.inf)

    @cached_property
    def _offsets(self) -> Array:
        """The best one is about a function's standard deviation over √(2 × radius)."""
        top = math.ceil(-math.log2(min(1, 8 * self.radii.min())) / 2)
        return np.array([2.0**k for k in (-20, -7, -5, *range(-3, top + 1))])

    def seconds(self, functions: int) -> float:
        """What one call of `least` takes."""
        entries = len(self) * functions * (len(self._offsets) + min(len(self), _MOST_LEVELS))
        return 4 * rates.ARRAY_ROUND + entries * (8 * rates.CELL + 2 * rates.DENSE * len(self))

    def least(self, functions: Array) -> Array:
        """For each column f, a lower bound on Pf that holds for every plausible P."""
        size, low = len(self), functions.min(axis=0)
        span = np.maximum(functions.max(axis=0) - low, 1e-300)
        unit = (functions - low) / span

        def times(matrix: Array, values: Array) -> Array:
            return np.reshape(matrix @ values.reshape(size, -1), values.shape)

        # Every level gives a bound from the box, and every offset one from the ball.
        ranks = np.linspace(0, size - 1, min(size, _MOST_LEVELS)).round().astype(int)
        levels = np.sort(unit, axis=0)[ranks]
        above = unit[:, None] - levels
        by_box = levels + times(self.box[0], above.clip(min=0))
        by_box += times(self.box[1], above.clip(max=0))
        offsets = self._offsets[:, None]
        logs = times(self.shares, np.log1p(unit[:, None] / offsets))
        by_ball = offsets * np.expm1(logs - self.radii[:, None, None])
        best = np.maximum(by_box.max(axis=1), by_ball.max(axis=1))
        moved = self.moving * (low + span * best) + (1 - self.moving) * functions
        return np.asarray(moved - (size + 16) * ROUNDING * abs(functions).max(axis=0))

    def errors(self, apart: Array) -> Array:
        """For each row, a bound on the total variation between that row of PM and of `fit` × M,
        given the distances between the rows of a stochastic M."""
        low, high = self.box
        widest = apart.max()
        by_box = (np.maximum(high - self.shares, self.shares - low) * apart).sum(axis=1)
        variance = np.minimum((self.shares * apart**2).sum(axis=1), widest**2 / 4)
        radii = self.radii.clip(max=1)
        by_ball = widest * radii + np.sqrt(2 * radii * variance)
        return np.asarray(self.moving * np.minimum(np.minimum(by_box, by_ball), widest))


def _rounding(total: Array) -> Array:
    """The error of a log-likelihood of so many observations."""
    return np.asarray(ROUNDING * (total + 16) * np.log(total + 16))
