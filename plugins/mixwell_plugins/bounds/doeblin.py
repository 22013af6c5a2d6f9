"""The convergence theorem, with its constants."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Array, Declined, Evidence, Problem, Result, rates
from mixwell.numbers import ROUNDOFF, steps_to_shrink, upper
from mixwell_plugins.bounds.geometric import AFTER_THE_SHARP_ONES, briefly

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain

_COLUMNS = 8


@mixwell.component
class Doeblin:
    """The mass that all starts share after r steps. Transient states are allowed.

    With δ = Σ_y min_x Pʳ(x, y) > 0, d(t) ≤ (1 − δ)^⌊t/r⌋ ≤ C αᵗ, where C = 1/(1 − δ) and
    α = (1 − δ)^(1/r) (Doeblin 1938). A chain too large to square has the sum taken over a few likely
    states y only.

    >>> flip = mixwell.chain_from_step(lambda x, draw: x ^ draw.coin(0.1), states=[0, 1])
    >>> row = mixwell.analyze(flip, bounds=[("doeblin", {"power": 1})]).bounds[0]
    >>> row.upper, round(row.details["C"], 6), round(row.details["alpha"], 6)
    (7, 1.25, 0.8)
    """

    power: int = attrs.field(default=0, validator=mixwell.within(0, 10**12))
    """The number of steps r; 0 searches for a good one."""

    order = AFTER_THE_SHARP_ONES
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        finite = problem.mixing
        if not math.isfinite(finite.error):
            raise Declined("some moves are too unlikely for floating point")
        with briefly(problem) as brief:
            power, shared = self._best(brief.finite, problem.eps)
        rest = 1 - Fraction(shared)
        scale = math.nextafter(float(1 / rest), math.inf)
        logarithm = Fraction(math.log1p(-shared) * (1 - 8 * ROUNDOFF))
        alpha = math.nextafter(float(upper(mixwell.exp(logarithm / power))), 1)
        return Result(
            evidence=Evidence.NUMERICAL,
            upper=power * steps_to_shrink(rest, 1, problem.eps),
            how=f"every {power:,} steps, the chain forgets its start with a chance of {shared:.3g}",
            details={"power": power, "delta": shared, "C": scale, "alpha": alpha},
            transfer=mixwell.Decay.in_blocks(
                1, rest, power, f"the rows share δ = {mixwell.show(shared)}"
            ),
        )

    def _best(self, finite: FiniteChain, eps: Fraction) -> tuple[int, float]:
        size, budget = len(finite), finite.budget
        each = rates.DENSE * size**3 + 10 * rates.CELL * size**2
        dense = budget.allows(2 * (self.power or 2**10).bit_length() * each) and size <= 3_000
        # The terms are positive, so rounding changes an entry by a small factor at each step.
        drift = 2 * (finite.error + (size + 4) * ROUNDOFF)
        best, log_eps = (math.inf, 0, 0.0), math.log(eps.numerator) - math.log(eps.denominator)
        trials: Iterable[tuple[int, float]]
        if dense:
            trials = _squared(finite, self.power, 1 - float(eps), drift)
        else:
            trials = _pushed(finite, self.power)
        for power, computed in trials:
            shared = computed * (1 - (power + 1) * drift)
            if shared > 1e-140:
                best = min(best, (power * math.ceil(log_eps / math.log1p(-shared)), power, shared))
            if not dense and power >= best[0]:
                break
        if best[0] == math.inf:
            if not dense and not self.power:
                budget.require(20 * each, "squaring the matrix", memory=160 * size**2)
            tried = f"in exactly {self.power:,} steps" if self.power else "at the powers tried"
            raise Declined(f"no state was found that every start reaches {tried}")
        return best[1], best[2]


def _overlap(rows: Array) -> float:
    return float(rows.min(axis=0).sum())


def _squared(
    finite: FiniteChain, wanted: int, enough: float, drift: float
) -> list[tuple[int, float]]:
    """(r, δ) at the wanted power; or at the powers of two, closing in on the first with enough δ.

    The products drop tiny entries, which can only lower δ.
    """
    from mixwell.finite import Powers

    powers, trials = Powers(finite.matrix.toarray()), list[tuple[int, float]]()

    def too_early(rows: Array, starts: Array, power: int) -> Array:
        trials.append((power, _overlap(rows)))
        progress(len(trials) / (len(trials) + 16))
        return np.full(len(starts), trials[-1][1] < enough)

    with finite.budget.task("squaring the matrix") as progress:
        if wanted:
            return [(wanted, _overlap(powers.power(wanted)))]
        starts = np.arange(len(finite))
        while (
            powers.exponent * drift < 0.1 and too_early(powers.last, starts, powers.exponent).all()
        ):
            powers.square()
        powers.bisect(starts, too_early)
    return trials


def _pushed(finite: FiniteChain, wanted: int) -> Iterator[tuple[int, float]]:
    """(r, a part of δ) step by step, from the columns of a few likely states."""
    size, matrix, budget = len(finite), finite.matrix, finite.budget
    each = _COLUMNS * rates.SPARSE / 2 * (matrix.nnz + 5 * size) + rates.ARRAY_ROUND
    budget.require((wanted + 4) * each, "following a few states", at_least=True)
    most, likely = wanted or int(min(budget.seconds, 2) / each), np.ones(size)
    for _ in range(20):
        likely += likely @ matrix
    closed = finite.structure.closed[0]
    targets = closed[np.argsort(-likely[closed])[:_COLUMNS]]
    columns = np.zeros((size, len(targets)))
    columns[targets, np.arange(len(targets))] = 1
    with budget.task("following a few states") as progress:
        for power in range(1, most + 1):
            columns = matrix @ columns
            if wanted in (0, power):
                yield power, _overlap(columns)
            progress(power / most)
