"""Settles, in fractions or balls, the comparisons with ε that floats left open."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.errors import OverBudget
from mixwell.finite.linalg import flint_matrix, is_rational, pushed, solve_exactly
from mixwell.finite.mixing.dense_squaring import narrow_by_squaring
from mixwell.finite.mixing.error_bounds import Window
from mixwell.graph import Array
from mixwell.numbers import BALL_BITS, Number, Numeral, flint, lower, to_arb, upper
from mixwell.spaces.automorphisms import join_orbits

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain

Rows = list[dict[int, Any]]


def settle(
    finite: FiniteChain, eps: Fraction, window: Window, orbit: Array, symmetries: list[Array]
) -> None:
    """Narrow the window as far as the budget allows."""
    rows = finite.exact_rows
    _keep_exact_symmetries(rows, window, orbit, symmetries)
    law = exact_stationary_law(finite)
    balls = Balls.of(law, eps)
    squarings = math.log2(window.upper or 2**40) + 2
    if squarings * balls.seconds(len(rows)) < _pushing_seconds(rows, window):
        finite.budget.require(4 * balls.seconds(len(rows)), "squaring in high precision")
        matrix = np.array(flint_matrix(rows, len(rows), rational=False).tolist(), object)
        with suppress(OverBudget):
            narrow_by_squaring(matrix, balls, window, finite.budget)
    if window.lower != window.upper:
        finite.budget.require(_pushing_seconds(rows, window), "settling a near tie exactly")
        _push_exactly(finite, law, eps, window)


def _keep_exact_symmetries(
    rows: Rows, window: Window, orbit: Array, symmetries: list[Array]
) -> None:
    """Equal floats may hide unequal numbers, so a doubtful orbit may need more than one start."""
    finer = np.arange(len(rows))
    if not is_rational(rows):
        symmetries = []
    for permutation in symmetries:
        image = permutation.tolist()
        if all(
            rows[image[x]] == {image[y]: p for y, p in row.items()} for x, row in enumerate(rows)
        ):
            finer = join_orbits(finer, permutation)
    for start in np.unique(finer[np.isin(orbit, window.doubtful)]).tolist():
        window.mixed_by[start] = window.mixed_by[orbit[start]]


def exact_stationary_law(finite: FiniteChain) -> list[Number]:
    """π in fractions or balls, for a chain with one closed class."""
    rows: Rows = finite.exact_rows
    size = len(finite)
    root = int(finite.structure.closed[0][0])
    if is_rational(rows) and (weights := _balanced_weights(rows, root)):
        total = sum(weights.values())
        return [weights.get(state, Fraction(0)) / total for state in range(size)]
    finite.budget.require(5 * rates.FLINT * size**3, "finding the stationary law exactly")
    # In π (I − P) = 0, the root's equation gives way to Σ π = 1.
    rows = [{**row, root: 0 if state == root else -1} for state, row in enumerate(rows)]
    return solve_exactly(rows, [int(state == root) for state in range(size)], left=True)


def _balanced_weights(rows: Rows, root: int) -> dict[int, Fraction] | None:
    weights, queue = {root: Fraction(1)}, [root]
    for state in queue:
        for target, p in rows[state].items():
            if state not in rows[target]:
                return None
            weight = weights[state] * p / rows[target][state]
            if target not in weights:
                queue.append(target)
            if weights.setdefault(target, weight) != weight:
                return None
    return weights


@attrs.frozen(eq=False)
class Balls:
    law: Array
    eps: Numeral

    @classmethod
    def of(cls, law: list[Number], eps: Fraction) -> Balls:
        return cls(np.array([to_arb(p) for p in law], object), to_arb(eps))

    def multiply(self, left: Array, right: Array) -> Array:
        product = flint().arb_mat(left.tolist()) * flint().arb_mat(right.tolist())
        return np.array(product.tolist(), object)

    def square(self, matrix: Array) -> Array:
        return self.multiply(matrix, matrix)

    def judge(self, rows: Array, t: int) -> tuple[Array, Array]:
        distances = np.abs(rows - self.law).sum(axis=1) / 2
        return distances > self.eps, ~(distances <= self.eps)

    def exhausted(self, t: int) -> bool:
        return t.bit_length() >= BALL_BITS

    def seconds(self, size: int) -> float:
        return rates.FLINT * size**3 + rates.FRACTION * size**2


def _scale(rows: Rows) -> int:
    """The common denominator of a rational matrix."""
    return (
        math.lcm(*{p.denominator for row in rows for p in row.values()}) if is_rational(rows) else 1
    )


def _pushing_seconds(rows: Rows, window: Window) -> float:
    if window.upper is None:
        return math.inf
    bits = min(window.upper, 1e100) * _scale(rows).bit_length()
    each = 2 * rates.PYTHON + rates.BIT * bits if is_rational(rows) else rates.FRACTION
    return len(window.doubtful) * min(window.upper, 1e100) * sum(map(len, rows)) * each


def _push_exactly(finite: FiniteChain, law: list[Number], eps: Fraction, window: Window) -> None:
    rows, scale = finite.exact_rows, _scale(finite.exact_rows)
    if is_rational(rows):
        rows = [{y: int(p * scale) for y, p in row.items()} for row in rows]  # type: ignore[arg-type]
    starts = window.doubtful
    with finite.budget.task("settling a near tie exactly") as progress:
        for count, start in enumerate(starts.tolist()):
            mass: dict[int, Any] = {start: 1}
            t = 0
            while window.lower < window.mixed_by[start] and t < window.mixed_by[start]:
                if t >= window.lower:
                    unit = Fraction(1, scale**t)
                    gaps = (abs(mass.get(y, 0) * unit - p) for y, p in enumerate(law))
                    distance = sum(gaps) * Fraction(1, 2)
                    if upper(distance) <= eps:
                        window.mixed_by[start] = t
                    elif lower(distance) > eps:
                        window.saw_unmixed(start, t)
                mass, t = pushed(mass, rows), t + 1
                progress(count / len(starts))
