"""What a chosen metric says about the cells of a traced step."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from fractions import Fraction

import mixwell
from mixwell import InputError, NotApplicable, Problem, rates
from mixwell_plugins.metrics.hamming import Hamming, WeightedHamming
from mixwell_plugins.metrics.l1 import L1

_PAIRS_COMPARED = 20
_OTHER = "it takes hamming, l1, or a metric that is one of them with weights"


def form_of(problem: Problem) -> tuple[bool | None, Sequence[Fraction | float] | None]:
    """Whether it counts positions, and its weights. Each is None if it is left to the search.

    An author's weights are read off their `distance`. The proof is by those weights, so it does not
    rest on the few pairs at which the two distances are compared.
    """
    if (metric := problem.metric) is None:
        return None, None
    ranges = mixwell.traced_seal(problem.base, problem.budget).ranges
    assert ranges is not None
    values, chance = ranges.values, random.Random(0)
    if type(metric) is Hamming:
        return False, [1] * len(values)
    if type(metric) is L1 or type(metric) is WeightedHamming:
        if metric.weights is not None and len(metric.weights) != len(values):
            raise InputError(f"--weights needs one for each of {len(values)} cells")
        return type(metric) is L1, metric.weights
    if problem.registry.name_of(metric) in ("path", "searched"):
        raise NotApplicable(_OTHER)
    problem.budget.require(rates.PYTHON * len(values) ** 2, "reading the metric's weights")
    low = tuple(one[0] for one in values)

    def distance(y: Sequence[int]) -> float:
        try:
            return float(metric.distance(low, tuple(y)))
        except (LookupError, ValueError):
            raise NotApplicable(_OTHER) from None

    raised = {k: (*low[:k], one[1], *low[k + 1 :]) for k, one in enumerate(values) if len(one) > 1}
    found = {cell: distance(y) for cell, y in raised.items()}
    weights = [found.get(k, max(found.values(), default=1)) for k in range(len(values))]
    spots = [[chance.randrange(len(one)) for one in values] for _ in range(_PAIRS_COMPARED)]
    for by_position in True, False:
        if all(
            math.isclose(
                distance([one[at] for one, at in zip(values, spot, strict=True)]),
                sum(
                    w * (at if by_position else at > 0) for w, at in zip(weights, spot, strict=True)
                ),
            )
            for spot in spots
        ):
            return by_position, weights
    raise NotApplicable(_OTHER)
