"""The coupling that brings two states closest in one step."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import attrs
import numpy as np

from mixwell.engine.draws.expand import Row, transitions
from mixwell.proofs.path_coupling.rows import round_down
from mixwell.proofs.path_coupling.transport import cheapest_flows
from mixwell.protocols import Chain, Draw, Metric, State

_KEPT = 2**14


class _Plan(NamedTuple):
    """The last of the `weights` is what rounding left over, spread as the two `rests` say."""

    cells: list[tuple[State, State]]
    weights: list[int]
    rests: list[Row]


def draw_from(law: Row, draw: Draw) -> State:
    outcomes = list(law)
    return outcomes[draw.weighted(list(law.values())) if len(law) > 1 else 0]


@attrs.frozen(eq=False)
class OptimalCoupling:
    """The coupling by least-cost transport between two rows, under the `metric`. Its marginals are
    exact.

    Where probabilities are irrational, or have no common denominator up to 2⁵⁰, the plan is found
    for the rows rounded down, and the two sides draw independently from what remains.
    """

    chain: Chain
    metric: Metric
    all_pairs = True

    def step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        plan = self._plans(x, y)
        if (k := draw.weighted(plan.weights)) < len(plan.cells):
            return plan.cells[k]
        return draw_from(plan.rests[0], draw), draw_from(plan.rests[1], draw)

    @cached_property
    def _plans(self) -> Callable[[State, State], _Plan]:
        return lru_cache(_KEPT)(self._plan)

    @cached_property
    def _rows(self) -> Callable[[State], Row]:
        return lru_cache(_KEPT)(partial(transitions, self.chain))

    @cached_property
    def _distances(self) -> Callable[[State, State], float]:
        return lru_cache(16 * _KEPT)(lambda x, y: float(self.metric.distance(x, y)))

    def _plan(self, x: State, y: State) -> _Plan:
        rows = [self._rows(x), self._rows(y)]
        masses, unit, loose = round_down(rows)
        left, right = (dict(zip(*side, strict=True)) for side in zip(rows, masses, strict=True))
        plan = {(z, z): min(mass, right[z]) for z, mass in left.items() if z in right}
        supply, demand = (
            {z: spare for z, mass in side.items() if (spare := mass - plan.get((z, z), 0))}
            for side in (left, right)
        )
        if supply:
            costs = np.array([[[self._distances(a, b) for b in demand] for a in supply]])
            amounts = (np.array([list(side.values())]) for side in (supply, demand))
            flows = cheapest_flows(next(amounts), next(amounts), costs)[0].tolist()
            for a, shares in zip(supply, flows, strict=True):
                plan.update({(a, b): mass for b, mass in zip(demand, shares, strict=True) if mass})
        rests: list[Row] = [
            {z: p - Fraction(placed[z], unit) for z, p in row.items()} if loose else {}
            for row, placed in zip(rows, (left, right), strict=True)
        ]
        return _Plan(list(plan), [*plan.values(), loose], rests)
