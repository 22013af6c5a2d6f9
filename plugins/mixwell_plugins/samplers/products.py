"""Samples of a product, from those of its factors."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Array, Evidence, sampling

if TYPE_CHECKING:
    from mixwell import SampleRequest, SamplingPlan
    from mixwell.sampling import Seed, Tick


@mixwell.component
class ByFactors:
    """For a product of chains: a perfect sample of each factor, since they are independent."""

    method = "perfect"
    simulates = delegates = True

    def plan(self, request: SampleRequest) -> SamplingPlan:
        factors = mixwell.Problem(request.chain).of_family(mixwell.Product, "products").factors
        if len(factors) == 1:
            lazy = mixwell.Lazy(factors[0], 1 - mixwell.split_laziness(request.chain)[1])
            sole = attrs.evolve(request, chain=lazy).choose()
            return attrs.evolve(sole, job=partial(_side_by_side, [sole]))
        distinct = {id(factor): factor for factor in factors}
        share = attrs.evolve(request, budget=request.budget.share(1 / len(distinct)))
        plan_of = {key: share.perfectly_through(factor) for key, factor in distinct.items()}
        plans = [plan_of[id(factor)] for factor in factors]
        weakest = max((plan.evidence for plan in plans), key=list(Evidence).index)
        return mixwell.SamplingPlan(
            job=partial(_side_by_side, plans),
            evidence=weakest,
            how="from perfect samples of the factors",
            seconds=sum(plan.seconds for plan in plans),
            cells=sum(plan.cells for plan in plans),
        ).only_if(*(plan.condition for plan in plans))


def _side_by_side(plans: list[SamplingPlan], seed: Seed, count: int, tick: Tick) -> Array:
    blocks = (plan.job(sampling.branch(seed, k), count, tick) for k, plan in enumerate(plans))
    return np.fromiter(zip(*map(sampling.states_in, blocks), strict=True), object, count)
