"""A count from samples, along a path that is derived from the target."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

import mixwell
from mixwell import Alike, Array, Evidence, Number, Pairwise, Target, exp, rates
from mixwell.numbers import Logarithm, log, lower, number, upper
from mixwell_plugins.counters.exact import target_of, total_without_edges

if TYPE_CHECKING:
    from mixwell import CountRequest, Total
    from mixwell_plugins.counters.ladder import Cooling


@mixwell.component
class ByCooling:
    """For any target: a product of ratios, each estimated from samples."""

    method = "sampling"
    order = 3
    simulates = True

    def count(self, request: CountRequest) -> Total:
        from mixwell_plugins.counters.ladder import Ladder

        if isinstance(target := target_of(request.chain), Pairwise):
            rows = len(target.vertex_tables[0])
            request.budget.require(50 * rates.FRACTION * rows, "adding up the fields")
        half, risk = math.log1p(request.error), float(1 - request.confidence)
        paths, ladders = coolings_of(target), list[Ladder]()
        low = high = 0.0
        for k, path in enumerate(paths):
            # Each path has its share of the width, the risk and the budget.
            part = attrs.evolve(request, budget=request.budget.share(1 / len(paths)))
            ladders.append(Ladder(path, part, half / len(paths), risk / len(paths), k))
            least, most = ladders[-1].interval()
            low, high = low + least, high + most
        plans = [rung.sampler for ladder in ladders for rung in ladder.rungs]
        samples = sum(ladder.samples for ladder in ladders)
        how = f"a product of {len(plans) - len(ladders):,} ratios, from {samples:,} "
        how += " and ".join(sorted({plan.method for plan in plans})) + " samples"
        condition = ", and ".join(sorted({plan.condition for plan in plans if plan.condition}))
        # Any width that is to spare goes to safety.
        middle, half = (low + high) / 2, max(half, (high - low) / 2)
        return mixwell.Total(
            evidence=Evidence.CONDITIONAL if condition else Evidence.STATISTICAL,
            condition=condition or None,
            log_count=middle,
            log_interval=(middle - half, middle + half),
            how=how,
            confidence=float(request.confidence),
            samples=samples,
        )


def coolings_of(target: Target) -> list[Cooling]:
    from mixwell_plugins.counters.factor_paths import factor_coolings

    if not isinstance(target, Pairwise):
        return factor_coolings(target)
    if target.is_soft:
        return [_strengthening(target)]
    if target.safe_position is not None:
        return [_filling(target, target.safe_position)]
    if target.alike is None and any(
        0 < upper(w) != 1 or 0 < lower(w) != 1 for w in target.edge_table.flat
    ):
        return factor_coolings(target)
    return [_forbidding(target)]


def _with_edges(target: Pairwise, change: Callable[[Number], Number]) -> Pairwise:
    """`change` must leave 1 as it is."""
    edge = target.edge
    if isinstance(edge, Alike):
        return attrs.evolve(target, edge=Alike(change(edge.weight)))
    return attrs.evolve(target, edge=lambda a, b: change(number(edge(a, b))))


def _strengthening(target: Pairwise) -> Cooling:
    """From independent vertices, raising every coupling in proportion."""
    from mixwell_plugins.counters.ladder import Cooling

    return Cooling(
        target_at=lambda t: _with_edges(target, lambda w: exp(Logarithm.of(w) * Fraction(t))),
        statistic=target.edge_log_weights,
        known=0,
        log_known=log(total_without_edges(target)),
        wanted=1,
    )


def _filling(target: Pairwise, safe: int) -> Cooling:
    """From the one state that has a safe value everywhere, raising the other values' weights."""
    from mixwell_plugins.counters.ladder import Cooling

    (rows, row_of), value = target.vertex_tables, target.values[safe]

    def target_at(level: float) -> Pairwise:
        gains = np.full(len(target.values), exp(Fraction(level)), object)
        gains[safe] = 1
        plain = attrs.evolve(target, fields=None)
        scaled: list[Any] = [row * gains for row in rows]
        if len(scaled) == 1:
            by_value = dict(zip(target.values, scaled[0], strict=True))
            return attrs.evolve(plain, vertex=by_value.__getitem__)
        return attrs.evolve(plain, vertex=[scaled[row] for row in row_of])

    return Cooling(
        target_at=target_at,
        statistic=lambda block: (block != value).sum(axis=1),
        known=-math.inf,
        log_known=log(target.weight((value,) * target.graph.n)),
        wanted=0,
    )


def _forbidding(target: Pairwise) -> Cooling:
    """From independent vertices, lowering the weight of each forbidden pair to 0."""
    from mixwell_plugins.counters.ladder import Cooling

    space, (one, other) = mixwell.chain_from_target(target).space, target.graph.edges().T

    def broken(block: Array) -> Array:
        return (~space.compatible(block[:, one], block[:, other])).sum(axis=1)  # type: ignore[no-any-return]

    return Cooling(
        target_at=lambda t: _with_edges(target, lambda w: w if upper(w) else exp(Fraction(t))),
        statistic=broken,
        known=0,
        log_known=log(total_without_edges(target)),
        wanted=-math.inf,
    )
