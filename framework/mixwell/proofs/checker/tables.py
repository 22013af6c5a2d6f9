"""The checker's own bounds on the influences of an update that is derived from a target.

docs/background/influences.md proves each of them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import permutations
from typing import Any, cast

from mixwell.engine.local.sites import Site
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.numbers import Ball, Number, lower, to_arb, to_ball, upper
from mixwell.proofs.checker.replay import outcomes
from mixwell.sealed.pairwise import Pairwise

_ONE = Fraction(1)


def variation(one: Mapping[int, Number], other: Mapping[int, Number]) -> Number:
    gaps = (abs(one.get(value, 0) - other.get(value, 0)) for value in one.keys() | other.keys())
    return sum(cast(Iterable[Number], gaps), Fraction(0)) * Fraction(1, 2)


def _spread(entries: Iterable[Number]) -> Fraction:
    """At most the least entry over the greatest."""
    entries = list(entries)
    return min(map(lower, entries)) / max(map(upper, entries))


class TableBounds:
    def __init__(self, model: SiteStepper) -> None:
        assert model.seal.target is not None
        self.model, self.target, self.count = model, model.seal.target, len(model.values)
        self.metropolis, self._across = model.seal.rule == "metropolis", cache(self._by_spread)
        self.spreads: dict[tuple[int, int], Fraction] = defaultdict(lambda: _ONE)
        self.may_hold: set[int] = set()
        if isinstance(target := self.target, Pairwise):
            self.spread = _spread(
                target.edge_table.flat if target.alike is None else [1, target.alike]
            )
            return
        for scopes, table in target.factors:
            spread = _spread(table.flat)
            for scope in scopes.tolist():
                self.may_hold.update(() if spread else scope)
                for pair in permutations(scope, 2):
                    self.spreads[pair] *= spread

    def at(self, vertex: int) -> list[Fraction]:
        """Its influence on itself, and then each neighbour's on it, or any one's."""
        target, graph = self.target, self.model.graph
        own = Fraction(0)
        if self.metropolis:
            own = _ONE if self.model.seal.flips else 1 - Fraction(1, self.count)
        if not isinstance(target, Pairwise):
            if vertex in self.may_hold:
                return [_ONE, _ONE]
            return [
                own,
                *(self._across(self.spreads[vertex, u], 1) for u in graph.neighbors(vertex)),
            ]
        levels, edges = target.strengths.levels, target.strengths.edges
        if edges is not None:
            mine = edges[graph.starts[vertex] : graph.starts[vertex + 1]].tolist()
            return [own, *(self._across(self.spread, abs(levels[k])) for k in mine)]
        degree = len(graph.neighbors(vertex))
        general = [own, self._across(self.spread, 1)]
        if degree and target.safe_position is None:
            general = [_ONE, _ONE]
        sharp = (
            self._by_counts(target, vertex, degree)
            if self.count == 2
            else self._alike(target, degree)
        )
        return list(map(min, general, map(upper, sharp or general)))

    def _by_spread(self, spread: Fraction, strength: Fraction | int) -> Fraction:
        if strength != 1:
            spread = lower(to_ball(spread) ** strength) if strength else _ONE
        return 1 - spread**2 if self.metropolis else (1 - spread) / (1 + spread)

    def _alike(self, target: Pairwise, degree: int) -> list[Number] | None:
        gain: Any = target.alike
        if gain is None or (self.metropolis and (target.is_soft or self.model.seal.flips)):
            return None
        if not degree or self.count == 1:
            return [0, 0]
        if self.metropolis:
            return [Fraction(degree, self.count), Fraction(1, self.count)]
        if lower(gain) >= 1:
            others = (self.count - 1) / (gain * _ONE) ** (degree - 1) + 1
        elif upper(gain) <= 1:
            others = self.count - (degree - 1) * (_ONE - gain)
        else:
            return None
        total = others + gain - _ONE
        return [0, abs(gain - 1) / total] if lower(total) > 0 and lower(others) >= 1 else None

    def _by_counts(self, target: Pairwise, vertex: int, degree: int) -> list[Number] | None:
        """Runs the update with few high neighbours, with few low ones, and where the odds are even."""
        (low, high), kind = target.values, int(self.model.site_kinds[vertex])
        counts = {0, 1, degree - 1, degree}
        if target.is_soft:
            (a, b), (_, c) = ([to_arb(entry).log() for entry in row] for row in target.edge_table)
            first, second = (to_arb(weight).log() for weight in target.vertex_tables[0][kind])
            even = (first - second + degree * (a - b)) / (a + c - 2 * b)
            if even.is_finite() and even.rad() < 1:
                middle = math.floor(upper(Ball(even.mid())))
                counts |= set(range(middle - 2, middle + 4))
            elif not (a + c - 2 * b).is_zero():
                return None

        @cache
        def law(own: int, highs: int) -> dict[int, Number]:
            site = Site(own, [high] * highs + [low] * (degree - highs), kind, self.model.room)
            return outcomes(partial(self.model.update, site))

        counts &= set(range(degree + 1))
        own = [variation(law(low, k), law(high, k)) for k in counts]
        if target.is_soft and not self.metropolis:
            own = [0]
        across = [
            variation(law(x, k), law(x, k + 1))
            for k in counts
            if k + 1 in counts
            for x in (low, high)
        ]
        return [max(own, key=upper), max(across, key=upper, default=0)]
