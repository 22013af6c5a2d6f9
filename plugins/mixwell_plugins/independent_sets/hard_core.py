"""Anyone's model of independent sets, and what a gap of its generator says of its chain."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

import attrs
import numpy as np

import mixwell
from mixwell import (
    Array,
    Ball,
    Budget,
    Declined,
    Graph,
    NotApplicable,
    Number,
    Problem,
    Result,
    rates,
)
from mixwell.numbers import lower, surely_positive, to_arb, upper
from mixwell_plugins.independent_sets.chain import IndependentSets

_WIDEST_FUGACITY = 10**100
_FOR = "it is for independent sets, with a uniformly picked vertex updated at each step"


@attrs.frozen(eq=False)
class HardCore:
    """Independent sets of the graph, weighted by the product of their fugacities.

    That of vertex v lies between `lows[level_of[v]]` and `highs[level_of[v]]`. The `rule` is
    heat-bath, drag or metropolis, which proposes the other value with the chance `proposes`.
    """

    graph: Graph
    lows: list[Fraction]
    highs: list[Fraction]
    level_of: Array
    rule: str
    proposes: Fraction

    @property
    def is_uniform(self) -> bool:
        return len(set(zip(self.lows, self.highs, strict=True))) == 1

    @cached_property
    def log_rarity(self) -> Ball:
        """The sets weigh at most Π (1 + λ_v) in all. What a set leaves out covers every edge, and
        so has at least m/Δ vertices."""
        graph, counts = self.graph, np.bincount(self.level_of).tolist()
        room = graph.n + -graph.m // max(1, graph.max_degree)
        total = to_arb(0)
        for low, high, count in sorted(zip(self.lows, self.highs, counts, strict=True)):
            total += count * to_arb(high).log1p() - min(count, room) * to_arb(min(low, 1)).log()
            room -= min(count, room)
        return Ball(total)

    def result(
        self, problem: Problem, gap: Fraction, why: str, details: dict[str, Any] | None = None
    ) -> Result:
        """For this gap of the process that deletes at rate 1, and inserts at the rate λ_v."""
        high = max(self.highs)
        share, negative = 1 / (1 + high), Fraction(0)
        if self.rule == "drag":
            negative = abs(1 - high) / (1 + high)
        elif self.rule == "metropolis":
            share = self.proposes / max(high, Fraction(1))
            pairs = zip(self.lows, self.highs, strict=True)
            negative = self.proposes * (1 + max(min(b, 1 / a) for a, b in pairs)) - 1
        details = {**(details or {}), "generator_gap": float(gap)}
        return problem.from_spectrum(
            gap * share / self.graph.n, self.log_rarity, why, details, negative=negative
        )


def hard_core(problem: Problem) -> HardCore:
    """Raises `NotApplicable` for any other chain."""
    base, seal = problem.base, mixwell.seal_of(problem.base)
    if type(base) is IndependentSets and base.rule == "drag":
        rule, target, flips = "drag", mixwell.target_of(base), True
    elif seal and seal.is_glauber and len(seal.values) == 2:
        rule, target, flips = str(seal.rule), seal.target, seal.flips
    else:
        raise NotApplicable(_FOR)
    assert target is not None
    levels, level_of = _fugacities(target, problem.budget)
    lows, highs = list(map(lower, levels)), list(map(upper, levels))
    if min(lows) * _WIDEST_FUGACITY < 1 or max(highs) > _WIDEST_FUGACITY:
        raise Declined("a fugacity is too far from 1")
    return HardCore(target.graph, lows, highs, level_of, rule, Fraction(1, 1 if flips else 2))


def _fugacities(target: mixwell.Target, budget: Budget) -> tuple[list[Number], Array]:
    """Some fugacities, and the position of each vertex's among them."""
    if isinstance(target, mixwell.Pairwise) and target.is_soft:
        raise NotApplicable(_FOR)
    budget.require(rates.SORT * target.graph.m, "reading the fugacities")
    tables = _vacant_first([table for _, table in target.factors])
    budget.require(10 * rates.ARRAY_ROUND * len(tables), "reading the fugacities")
    levels: list[Number] = [1]
    level_of = np.zeros(target.graph.n, np.int64)
    for (scopes, _), table in zip(target.factors, tables, strict=True):
        # What each vertex of a scope gains by being the only one there that is occupied.
        alone = [table[1]] if table.ndim == 1 else [table[1, 0], table[0, 1]]
        gains = [mixwell.ratio(weight, table.flat[0]) for weight in alone]
        symmetric = alone[0] is alone[-1]
        for gain, column in zip(gains, [scopes] if symmetric else scopes.T, strict=False):
            if not lower(gain) == upper(gain) == 1:
                vertices, times = np.unique(column, return_counts=True)
                base = int(times.max()) + 1
                keys, fresh = np.unique(level_of[vertices] * base + times, return_inverse=True)
                level_of[vertices] = len(levels) + fresh
                levels += [levels[key // base] * gain ** (key % base) for key in keys.tolist()]
    used, level_of = np.unique(level_of, return_inverse=True)
    return [levels[k] for k in used.tolist()], level_of


def _vacant_first(tables: list[Array]) -> list[Array]:
    """The tables, turned so that what each pair forbids is the second value at both ends."""
    if any(table.shape not in ((2,), (2, 2)) for table in tables):
        raise NotApplicable(_FOR)
    if any(table.ndim == 2 and not upper(table[0, 0]) for table in tables):
        tables = list(map(np.flip, tables))
    for table in tables:
        if not all(map(surely_positive, table.flat[:3])) or (
            table.ndim == 2 and upper(table[1, 1])
        ):
            raise NotApplicable(_FOR)
    return tables
