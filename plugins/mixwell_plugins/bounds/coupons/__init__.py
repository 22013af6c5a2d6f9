"""A lower bound at any size for single-site chains."""

from __future__ import annotations

import mixwell
from mixwell import Declined, Evidence, NotApplicable, Problem, Result
from mixwell_plugins.bounds.influence import is_plain

_WORDS = {
    "last updates": "too many vertices still hold their first value",
    "two starts": "most vertices where two starts differ are still unpicked",
    "monotone": "unpicked vertices keep the lowest state's run below π",
    "reversible": "unpicked vertices keep the state too like its start",
}


@mixwell.component
class CouponCollector:
    """A lower bound for single-site chains of any size: unpicked vertices give the start away.

    A count of the vertices that hold their first value has different means at time t and under π.
    If they lie Δ apart, with standard deviations σ and σ′, then d(t) ≥ Δ²/(Δ² + (σ + σ′)²). For a
    reversible or monotone chain whose influences contract, that gives τ ≥ c n ln n − O(n), with
    c = ½ for heat-bath updates. Otherwise it gives a multiple of n, as it does for a plain step
    that changes one cell at a time.

    >>> cube = mixwell.create("hypercube", dimension=1000)
    >>> mixwell.analyze(cube, bounds="coupon-collector").mixing_time.lower
    3309
    """

    def evaluate(self, problem: Problem) -> Result:
        if plain := is_plain(problem):
            problem.skip_if_settled("name it with --bound")
        elif not ((seal := mixwell.seal_of(problem.base)) and seal.picks_a_vertex):
            raise NotApplicable("it is for single-site chains")
        if problem.enumerated is not None:
            _ = problem.mixing
        from mixwell_plugins.bounds.coupons.arguments import coupon_bounds, traced_bounds

        found = (traced_bounds if plain else coupon_bounds)(
            problem.chain, problem.eps, problem.budget
        )
        best = max(found, key=lambda one: one.steps)
        if not best.steps:
            raise Declined("no count of vertices was found that tells a start from π")
        each = {one.argument: one.steps for one in sorted(found, key=lambda one: one.steps)}
        return Result(
            evidence=Evidence.PROVED,
            lower=best.steps,
            how=_WORDS[best.argument],
            details={"argument": best.argument, "vertices": best.vertices, "by_argument": each},
        )
