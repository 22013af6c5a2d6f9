"""Counts that need no samples."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import mixwell
from mixwell import Chain, Evidence, NotApplicable, Number, Pairwise, Target, rates, sampling
from mixwell.numbers import number, to_ball

if TYPE_CHECKING:
    from mixwell import CountRequest, Total

_MOST_EXACT_VERTICES = 3_000


def target_of(chain: Chain) -> Target:
    if (target := mixwell.target_of(chain)) is None:
        raise NotApplicable("the chain states no target")
    return target


def total_without_edges(target: Pairwise) -> Number:
    (rows, row_of), total = target.vertex_tables, target.constant
    for row, count in zip(rows, np.bincount(row_of).tolist(), strict=True):
        each = row.sum()
        total *= (each if target.graph.n <= _MOST_EXACT_VERTICES else to_ball(each)) ** count
    return total


@mixwell.component
class NoEdges:
    """For a target whose vertices are independent: the product of their sums."""

    method = "exact"

    def count(self, request: CountRequest) -> Total:
        if not isinstance(target := target_of(request.chain), Pairwise) or target.graph.m:
            raise NotApplicable("it is for targets with no edges")
        return mixwell.Total.exactly(total_without_edges(target), "a product over the vertices")


@mixwell.component
class CountByElimination:
    """For a target on a narrow graph: sum out one vertex at a time."""

    method = "exact"
    order = 1

    def count(self, request: CountRequest) -> Total:
        target, budget = target_of(request.chain), request.budget
        total, how = (
            sampling.Elimination.of(target, budget).total(budget),
            "by summing out one vertex at a time",
        )
        if not isinstance(total, tuple):
            return mixwell.Total.exactly(total, how)
        middle, error = total
        return mixwell.Total(
            evidence=Evidence.NUMERICAL,
            log_count=middle,
            log_interval=(middle - error, middle + error),
            how=how,
        )


def _weight_of(chain: Chain) -> Callable[[Any], Number] | None:
    """A product's count is the product of its factors' counts."""
    if type(chain := mixwell.unscheduled(chain)) is not mixwell.Product:
        return mixwell.weight_of(chain)
    weights = {k: weight for k, one in enumerate(chain.factors) if (weight := _weight_of(one))}
    if not weights:
        return None
    return lambda x: math.prod(number(weight(x[k])) for k, weight in weights.items())


@mixwell.component
class CountByListing:
    """For any chain: go through its states."""

    method = "exact"
    order = 2

    def count(self, request: CountRequest) -> Total:
        from mixwell.finite import enumerate_chain, list_states

        chain, budget = request.chain, request.budget
        space, weight = chain.space, _weight_of(chain)
        if mixwell.Listing.of(space).possible:
            states = list_states(space, budget, 10 * (rates.CALL if weight else rates.PYTHON))
            how = "by listing every state"
        else:
            states = enumerate_chain(chain, budget).states
            how = f"by listing the states that {mixwell.state_text(space, space.member())} reaches"
        if weight is None:
            return mixwell.Total.exactly(len(states), how)
        total: Number = 0
        with budget.task("adding up the weights") as progress:
            for done, state in enumerate(states):
                total += number(weight(state))
                progress(done / len(states))
        return mixwell.Total.exactly(total, how)
