"""Dobrushin's condition, with weights."""

from __future__ import annotations

from typing import Any

import mixwell
from mixwell import Declined, Evidence, Problem, Result, show
from mixwell.numbers import round_up, steps_to_shrink


@mixwell.component
class Influence:
    """Contraction of weighted Hamming distance for single-site chains, at any size.

    Let R[u, v] bound how far, in total variation, v's value can move u's update. If weights w > 0
    have Σ_u w_u R[u, v] ≤ (1 − κ) w_v for all v, then d(t) ≤ (1 − κ/n)ᵗ Σw / min w (Dyer, Goldberg
    and Jerrum 2009; Hayes 2006).

    >>> cube = mixwell.create("hypercube", dimension=1000)
    >>> mixwell.analyze(cube, bounds="influence").mixing_time.upper
    8290
    """

    def evaluate(self, problem: Problem) -> Result:
        from mixwell.proofs import best_weights, influences_of

        influences = influences_of(problem.base, problem.budget)
        found, graph = best_weights(influences, problem.eps, problem.budget), influences.graph
        rate = problem.slowed(1 - (1 - found.load) / graph.n)
        rate = rate if found.exact else round_up(rate)
        details: dict[str, Any] = {"contraction": rate, "spectral_radius": found.radius}
        if found.load >= 1:
            cause = "no weights were found that make the influences contract"
            if found.radius is not None and found.radius >= 1 - 1e-12:
                radius = show(found.radius)
                cause = f"the influences are too strong: their spectral radius is at least {radius}"
            vertex = graph.names[found.worst]
            raise Declined(
                f"{cause}; those of vertex {vertex} add up to {show(found.load)}, not less than 1",
                {**details, "counterexample": {"vertex": vertex, "influence": found.load}},
            )
        kind = "Hamming" if found.spread == graph.n else "weighted Hamming"
        return Result(
            evidence=Evidence.PROVED,
            upper=steps_to_shrink(rate, found.spread, problem.eps),
            how=f"{kind} distance contracts by β = {show(rate, up=True)} at each step",
            details={
                **details,
                "diameter_over_least_distance": found.spread,
                "neighborhoods_derived": influences.derived,
                "neighborhoods_by_formula": influences.declared,
            },
        )
