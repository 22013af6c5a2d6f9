"""Follows one start through a matrix that a theorem supplies, with its rounding bounded."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.finite.chain import Sparse, held
from mixwell.finite.mixing.error_bounds import Ruler
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

_DENSE_UP_TO, _POINTS_PER_DOUBLING = 300, 24
# Arithmetic near the smallest float is very slow. What is dropped is far inside the allowance.
_NEGLIGIBLE = 1e-100
# A curve is drawn on past ε to here, while that is quick.
_CURVE_FLOOR, _CURVE_SECONDS = 0.01, 0.5


@attrs.frozen
class Crossing:
    """The times, from `lower` to `upper`, at which a falling `curve` of (t, value) may first reach
    ε. `upper` is None if the budget or the precision ran out."""

    lower: int
    upper: int | None
    curve: list[tuple[int, float]]


class Follower:
    """Follows one start through a given matrix, and finds when it has mixed. `forward[y, x]` is
    within `roundings` of the chance of going from x to y, and the chain gets to move with the chance
    `moving`. Each question may take the budget."""

    def __init__(self, forward: Sparse, roundings: int, moving: Fraction, budget: Budget) -> None:
        self.size, self.budget = forward.shape[0], budget
        forward = held(forward, moving)
        self.forward, self._powers = forward, list[Array]()
        terms = self.size if self.size <= _DENSE_UP_TO else int(np.diff(forward.indptr).max())
        self._drift = 2 * (roundings + terms + 6) * ROUNDOFF

    @staticmethod
    def seconds(entries: float, steps: float) -> float:
        return steps * (entries * rates.SPARSE + rates.ARRAY_ROUND / 4)

    def mixing_time(self, start: int, law: Array, roundings: int, eps: Fraction) -> Crossing:
        """The `Crossing` from `start`, given the stationary `law` to within so many `roundings`."""
        vector = np.zeros(self.size)
        vector[start] = 1
        offset = 2 * (roundings + self.size + 8) * ROUNDOFF
        ruler = Ruler(float(eps), offset, self._drift)
        return self._crossing(vector, lambda now: float(np.abs(now - law).sum()) / 2, ruler)

    def closing_time(self, high: int, low: int, values: Array, eps: Fraction) -> Crossing:
        """The `Crossing` at which the means of the `values`, from two starts, come within ε."""
        vector, scale = np.zeros(self.size), 2 * float(np.abs(values).max())
        vector[[high, low]] = 1, -1
        ruler = Ruler(float(eps) / scale, 2 * (self.size + 8) * ROUNDOFF, self._drift)
        found = self._crossing(vector, lambda now: float(values @ now) / scale, ruler)
        return attrs.evolve(found, curve=[(t, value * scale) for t, value in found.curve])

    def _crossing(self, vector: Array, measure: Callable[[Array], float], ruler: Ruler) -> Crossing:
        each = 0.0 if self.size <= _DENSE_UP_TO else self.seconds(self.forward.nnz, 1)
        t, curve = 0, [(0, measure(vector))]
        ends: list[int] = []
        with self.budget.task("following the blocks") as progress:
            # First on while it is surely above ε, and then until it is surely not.
            for side in 1, -1:
                longest = 2**62
                while curve[-1][1] > ruler.eps + side * ruler.error(t):
                    if (ends and ruler.exhausted(t)) or not self.budget.allows(t * each):
                        return Crossing(ends[0] if ends else t + 1, None, curve)
                    stride = min(_stride(t), longest)
                    value = measure(moved := self._moved(vector, stride))
                    if stride == 1 or value > ruler.eps + side * ruler.error(t + stride):
                        vector, t = moved, t + stride
                        curve.append((t, value))
                    else:
                        longest = stride // 2
                    progress(t * each / self.budget.seconds)
                ends.append(t)
            latest = min(4 * t, t + _CURVE_SECONDS / each if each else math.inf)
            while curve[-1][1] > _CURVE_FLOOR and t < latest:
                vector, t = self._moved(vector, _stride(t)), t + _stride(t)
                curve.append((t, measure(vector)))
        return Crossing(ends[0], ends[1], curve)

    def _moved(self, vector: Array, stride: int) -> Array:
        """The stride is a power of two."""
        if self.size > _DENSE_UP_TO:
            for done in range(stride):
                vector = self.forward @ vector
                if done % 64 == 63:
                    _flushed(vector)
            return _flushed(vector)
        while len(self._powers) < stride.bit_length():
            last = self._powers[-1] if self._powers else None
            self._powers.append(_flushed(self.forward.toarray() if last is None else last @ last))
        return _flushed(self._powers[stride.bit_length() - 1] @ vector)


def _stride(t: int) -> int:
    return 1 << (t // (2 * _POINTS_PER_DOUBLING)).bit_length()


def _flushed(numbers: Array) -> Array:
    numbers[np.abs(numbers) < _NEGLIGIBLE] = 0
    return numbers
