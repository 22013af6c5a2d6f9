"""A chain's rows on a list of states: exact, or rounded down to whole numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np
from scipy.sparse import csr_array

from mixwell import rates
from mixwell.budget import Budget
from mixwell.engine.draws.expand import Row, transitions
from mixwell.finite.linalg import flint_matrix, from_flint, is_rational
from mixwell.finite.states import States
from mixwell.numbers import Ball, Number, lower
from mixwell.proofs.path_coupling.path_metric import refuse
from mixwell.protocols import Chain, StateSpace

if TYPE_CHECKING:
    from mixwell.finite.chain import Sparse

# Floats add and subtract whole numbers below this without error, so a solver's plans are exact.
FINEST_UNIT = 2**50
# For probabilities that are only added up, where they are irrational or have long denominators.
BALL_UNIT = 2**128


def exact_rows(chain: Chain, space: StateSpace, states: States, budget: Budget) -> list[Row]:
    """By the states' positions. Declines if the chain leaves them."""
    rows, positions = [], states.positions
    with budget.task("expanding the chain exactly") as progress:
        for x in states:
            row = transitions(chain, x)
            if outside := [y for y in row if y not in positions]:
                y = outside[0]
                refuse("the chain leaves the metric's space, going from {x} to {y}", space, x, y)
            rows.append({positions[y]: p for y, p in row.items()})
            progress(len(rows) / len(states))
    return rows


def _power(rows: list[Row], block: int, budget: Budget) -> list[Row]:
    """The rows of `block` steps."""
    if block == 1:
        return rows
    size, rational = len(rows), is_rational(rows)
    each = 20 * rates.BIT * block if rational else 2 * rates.FLINT
    seconds = size**2 * 2.5 * rates.FRACTION + size**3 * each * math.log2(block)
    budget.require(seconds, f"taking {block:,} steps at once", memory=size**2 * (200 + 8 * block))
    table = (flint_matrix(rows, size, rational=rational) ** block).tolist()
    if rational:
        return [{j: from_flint(p) for j, p in enumerate(row) if p} for row in table]
    return [{j: Ball(p) for j, p in enumerate(row) if not p.is_zero()} for row in table]


def common_denominator(numbers: Iterable[Number], most: int) -> int | None:
    """The least one, if they are all rational and it is no more than `most`."""
    unit = 1
    for value in numbers:
        if isinstance(value, Ball) or (unit := math.lcm(unit, value.denominator)) > most:
            return None
    return unit


def common_unit(rows: Iterable[Row], most: int) -> int | None:
    return common_denominator((p for row in rows for p in row.values()), most)


def units_below(p: Number, unit: int) -> int:
    """At most p × unit, by a margin if p is a ball, so that another enclosure of p allows it too."""
    if isinstance(p, Ball):
        return max(0, math.floor(lower(p) * unit) - 1)
    return p.numerator * unit // p.denominator


@attrs.frozen(eq=False)
class WholeRows:
    """A chain's rows, rounded down to whole numbers: `matrix / unit` is at most the chain's matrix,
    and each row is short of 1 by `loose / unit`."""

    matrix: Sparse
    unit: int
    loose: int

    @classmethod
    def of(cls, rows: Sequence[Row]) -> WholeRows:
        masses, unit, loose = round_down(rows)
        indptr = np.cumsum([0, *map(len, rows)])
        indices = np.array([j for row in rows for j in row])
        entries = np.array([mass for row in masses for mass in row], np.int64)
        matrix = csr_array((entries, indices, indptr), shape=(len(rows),) * 2)
        matrix.sort_indices()
        return cls(matrix, unit, loose)

    @classmethod
    def after(cls, rows: list[Row], block: int, budget: Budget) -> WholeRows:
        """The `WholeRows` of `block` steps at a time, from the exact `rows` of one."""
        return cls.of(_power(rows, block, budget))


def round_down(rows: Sequence[Row]) -> tuple[list[list[int]], int, int]:
    """Whole masses with equal totals, their unit, and what each total lacks."""
    unit = common_unit(rows, FINEST_UNIT) or FINEST_UNIT
    masses = [[units_below(p, unit) for p in row.values()] for row in rows]
    total = min(map(sum, masses))
    for row in masses:
        row[row.index(max(row))] -= sum(row) - total
    return masses, unit, unit - total
