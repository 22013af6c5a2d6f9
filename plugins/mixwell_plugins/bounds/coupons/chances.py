"""How likely a single-site update is to give each value, and whether it keeps order or balance."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import cast

import numpy as np

from mixwell import Array, Declined, Number, Pairwise, rates, ratio
from mixwell.numbers import lower, surely_positive, upper
from mixwell.proofs import TOLERANCE, Cases, Influences, Patches, in_balance, influences_of

UNIT = 2**40
_MOST_VALUES_PAIRED = 200
Table = list[list[Number]]


class UpdateChances:
    """`lows[g, a]` ≤ P(the update gives the a-th value) × `UNIT` ≤ `highs[g, a]`, always, for the
    vertices with `group_of` g. `plain` has two such rows for when all hold the first value.

    The cheap groups have every case tried. The others keep whatever the influences say.
    """

    def __init__(self, patches: Patches) -> None:
        self.patches, self.chain, self.budget = patches, patches.chain, patches.budget
        self.count, self.group_of, graph = len(patches.values), patches.group_of, self.chain.graph
        self.target = patches.seal.target
        memory, seconds = 32 * len(patches) * self.count, patches.law_seconds
        least = rates.SORT * (4 * graph.n + graph.m) + rates.CELL * memory
        self.budget.require(
            least + seconds.min(), "expanding the update", memory=memory, at_least=True
        )
        self.lows = np.zeros((len(patches), self.count), np.int64)
        self.highs, self.plain = self.lows + UNIT, np.tile([0, UNIT], (len(patches), 1))
        allowed = self.budget.seconds / 4
        patches.try_within(allowed if self.target is None else min(allowed / 6, 0.5))
        order = np.argsort(seconds / patches.sizes, kind="stable")
        affordable = order[np.cumsum(seconds[order]) <= max(allowed, seconds[order[0]])].tolist()
        with self.budget.task("expanding the update") as progress:
            for done, group in enumerate(groups := {*affordable, *patches.known}):
                self._bound(group)
                progress(done / len(groups))

    def _bound(self, group: int) -> None:
        patches, first = self.patches, self.chain.values[0]
        plain, reach = patches.law(group, (first,) * (patches.degrees[group] + 1)), UNIT
        self.plain[group] = below(plain.get((first,), 0)), above(plain.get((first,), 0))
        laws = [plain]
        if group in patches.known:
            laws, reach = patches.known[group].distinct_laws, 0
        elif self.target is not None and (found := self.influences):
            vertex, starts = patches.firsts[group], self.chain.graph.indptr
            entries = np.unique(
                found.edges[starts[vertex] : starts[vertex + 1]], return_counts=True
            )
            total = sum(found.table[k] * int(count) for k, count in zip(*entries, strict=True))
            reach = above(min(Fraction(1), total + found.table[found.own[vertex]]))
        for position, value in enumerate(self.chain.values):
            chances = [law.get((value,), 0) for law in laws]
            self.lows[group, position] = max(0, min(map(below, chances)) - reach)
            self.highs[group, position] = min(UNIT, max(map(above, chances)) + reach)

    @cached_property
    def influences(self) -> Influences | None:
        """Only if they are certain."""
        with suppress(Declined):
            if self.target is not None or self.patches.complete:
                return influences_of(self.patches)
        return None

    def monotone(self) -> bool:
        """Whether raising any value raises the update's law, and the first value is the least."""
        heat_bath = self.patches.seal.rule == "heat-bath"
        if heat_bath and isinstance(self.target, Pairwise) and self.target.attraction > 0:
            return True
        rising = all(a < b for a, b in pairwise(self.chain.values))
        return self.patches.complete and rising and all(map(_monotone, self.patches.known.values()))

    def reversible(self) -> bool:
        """Whether every update is in balance with some weights on vertices and edges."""
        if self.target is not None:
            return True
        if not self.patches.complete or self.count > _MOST_VALUES_PAIRED:
            return False
        for candidate in self._fitted, self._uniform:
            with suppress(Declined, ZeroDivisionError):
                vertices, edges = candidate()
                if all(
                    _balanced(cases, vertices[g], edges) for g, cases in self.patches.known.items()
                ):
                    return True
        return False

    def least_choices(self) -> Array:
        """For each group, a number of values that are always equally likely under π, given the rest."""
        target, degrees = self.target, self.patches.degrees.astype(np.int64)
        if isinstance(target, Pairwise) and target.alike is not None and not target.is_soft:
            return np.maximum(1, self.count - degrees)
        return np.ones_like(degrees)

    def _fitted(self) -> tuple[dict[int, list[Number]], Table]:
        """Weights read off the update, scaled so that the first value has weight 1 beside any."""
        patches, values = self.patches, self.chain.values

        def odds(group: int, a: int, neighbor: int = 0) -> Number:
            if not a:
                return 1
            around = (values[neighbor], *[values[0]] * patches.degrees[group])[:-1]
            there = patches.law(group, (values[0], *around)).get((values[a],), 0)
            back = patches.law(group, (values[a], *around)).get((values[0],), 0)
            return cast(Number, ratio(there, back))

        vertices = {g: [odds(g, a) for a in range(self.count)] for g in patches.known}
        busiest = len(patches) - 1
        return vertices, _mirrored(
            self.count, lambda a, b: ratio(odds(busiest, a, b), vertices[busiest][a])
        )

    def _uniform(self) -> tuple[dict[int, list[Number]], Table]:
        """Equal weights on the assignments that the space allows."""
        values = np.array(self.chain.values)
        fits = self.chain.space.compatible(values[:, None], values)
        allowed = np.broadcast_to(fits, (self.count, self.count))
        edges = (allowed | allowed.T).astype(int).tolist()
        return {g: [1] * self.count for g in self.patches.known}, edges


def below(chance: Number) -> int:
    return math.floor(lower(chance) * UNIT)


def above(chance: Number) -> int:
    return math.ceil(upper(chance) * UNIT)


def _mirrored(count: int, weight: Callable[[int, int], Number]) -> Table:
    half = [[weight(a, b) for b in range(a + 1)] for a in range(count)]
    return [[half[max(a, b)][min(a, b)] for b in range(count)] for a in range(count)]


def _monotone(cases: Cases) -> bool:
    def sums(case: tuple[int, ...]) -> list[Number]:
        return list(accumulate(cases.law(case).get((value,), 0) for value in cases.values[:-1]))

    for _, line in cases.lines():
        for before, raised in pairwise(map(sums, line)):
            if any(upper(a - b) > TOLERANCE for a, b in zip(raised, before, strict=True)):
                return False
    return True


def _balanced(cases: Cases, vertex: list[Number], edges: Table) -> bool:
    position = {value: k for k, value in enumerate(cases.values)}
    for line in cases.walk.lines_at(0):
        values, around = [case[0] for case in line], [position[seen] for seen in line[0][1:]]
        rows = (position[value] for value in values)
        weights = [math.prod((edges[a][b] for b in around), start=vertex[a]) for a in rows]
        if any(upper(weight) and not surely_positive(weight) for weight in weights):
            return False
        if not in_balance(values, weights, list(map(cases.law, line))):
            return False
    return True
