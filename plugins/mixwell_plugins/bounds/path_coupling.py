"""Bubley and Dyer's path coupling, checked pair by pair."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import mixwell
from mixwell import Assignments, Coupling, Declined, Evidence, Metric, Problem, Result, show
from mixwell.numbers import round_up, steps_to_shrink
from mixwell_plugins.couplings.shared_draws import SharedDraws
from mixwell_plugins.metrics.hamming import Hamming
from mixwell_plugins.metrics.path import PathMetric


def chosen_coupling(problem: Problem) -> Coupling:
    if problem.coupling is not None:
        return problem.coupling
    if name := getattr(problem.base, "default_coupling", None):
        return problem.registry.find("coupling", name).build({}, problem.base)  # type: ignore[no-any-return]
    return SharedDraws(problem.base)


def chosen_metric(problem: Problem) -> Metric:
    if problem.metric is not None:
        return problem.metric
    return (Hamming if isinstance(problem.base.space, Assignments) else PathMetric)(problem.base)


@mixwell.component
class PathCoupling:
    """Contraction of a coupling on every adjacent pair of a path metric, in exact arithmetic.

    If E φ(X₁, Y₁) ≤ β φ(x, y) on those pairs, with β < 1, then d(t) ≤ βᵗ Diam/δ, where δ is the
    least distance (Bubley and Dyer 1997). The metric's laws and the coupling's marginals are
    checked too.

    >>> cube = mixwell.create("hypercube", dimension=3)
    >>> mixwell.analyze(cube, bounds="path-coupling").bounds[0].details["contraction"]
    Fraction(2, 3)
    """

    def evaluate(self, problem: Problem) -> Result:
        # With a coupling or metric of the user's own, a counterexample says more than a verdict.
        own = problem.coupling is not None or problem.metric is not None
        states = (problem.finite if own else problem.mixing).states
        from mixwell.proofs import check_contraction

        coupling, metric = chosen_coupling(problem), chosen_metric(problem)
        # Holding together changes the rate in a known way, so check the smaller step.
        lazy = isinstance(coupling.chain, mixwell.Lazy)
        found = check_contraction(
            problem.chain if lazy else problem.base, coupling, metric, problem.budget
        )
        geometry = found.geometry
        for state in states:
            if state not in geometry.states:
                missing = mixwell.state_text(problem.chain.space, state)
                raise Declined(f"the metric's space lacks the chain's state {missing}")
        rate = found.rate if lazy else problem.slowed(found.rate)
        rate = rate if found.exact else round_up(rate)
        names = problem.registry.name_of(coupling), problem.registry.name_of(metric)
        details: dict[str, Any] = {
            "contraction": rate,
            "coupling": names[0],
            "metric": names[1],
            "diameter": geometry.diameter,
            "least_distance": geometry.least_distance,
            "pairs": len(geometry.pairs),
        }
        how = f"{names[0]} with {names[1]} distance"
        if rate >= 1:
            assert found.worst is not None
            x, y = (mixwell.state_text(geometry.space, geometry.states[k]) for k in found.worst)
            example = found.explanation(1 if lazy else 1 - problem.slowed(Fraction(0)))
            raise Declined(
                f"{how} does not contract: β = {show(rate, up=True)} at the pair {x} and {y}",
                {**details, "counterexample": example},
            )
        return Result(
            evidence=Evidence.PROVED,
            upper=steps_to_shrink(rate, geometry.diameter / geometry.least_distance, problem.eps),
            how=f"{how}: β = {show(rate, up=True)} on all {len(geometry.pairs):,} adjacent pairs",
            details=details,
        )
