"""Bubley and Dyer's path coupling, checked pair by pair."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Coupling, Declined, Listing, OverBudget, Problem, Result, describe, show
from mixwell_plugins.couplings.derived import Optimal

if TYPE_CHECKING:
    from mixwell.proofs import Argument, Contraction

LONGEST_BLOCK = 1_000
_MOVES_SHOWN, _RATES_KEPT = 8, 60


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

    block: int = attrs.field(default=1, validator=mixwell.within(1, LONGEST_BLOCK))
    """Couple this many steps at a time."""

    uses_choices = True
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        return self._check(problem, problem.chosen_coupling()).result(problem.eps)

    def argue(self, problem: Problem) -> Argument:
        return self._check(problem, problem.coupling or Optimal(problem.chain))

    def _check(self, problem: Problem, coupling: Coupling) -> Argument:
        # With a coupling or metric of the user's own, a counterexample says more than a verdict.
        own = problem.coupling is not None or problem.metric is not None
        states = (problem.finite if own else problem.mixing).states
        from mixwell.proofs import OptimalCoupling, check_contraction

        metric = problem.chosen_metric()
        names = problem.registry.name_of(coupling), problem.registry.name_of(metric)
        if isinstance(coupling, Optimal) and coupling.metric in (None, metric):
            coupling = OptimalCoupling(problem.chain, metric)
        elif self.block > 1:
            coupling = mixwell.lift(coupling, problem.chain)
        # Holding together changes the rate in a known way, so check the smaller step.
        lazy = isinstance(coupling.chain, mixwell.Lazy)
        chain = problem.chain if lazy else problem.base
        found = check_contraction(coupling, metric, chain, problem.budget, self.block)
        for state in states:
            if state not in found.geometry.states:
                missing = mixwell.state_text(problem.chain.space, state)
                raise Declined(f"the metric's space lacks the chain's state {missing}")
        return _argument(
            problem.chain,
            found if lazy else _slowed(found, 1 - problem.slowed(Fraction(0))),
            *names,
        )


@mixwell.component
class MetricSearch:
    """Path coupling with the optimal coupling, under the best metric that a search finds.

    Lengths and adjacent pairs are chosen in floating point to make the final bound least. The
    proof is then checked exactly, as for path-coupling.

    >>> sets = mixwell.create("independent-sets", graph="cycle:6")
    >>> mixwell.analyze(sets, bounds="metric-search").mixing_time.upper <= 75
    True
    """

    block: int = attrs.field(default=1, validator=mixwell.within(1, LONGEST_BLOCK))
    """Couple this many steps at a time."""
    radius: int | None = attrs.field(
        default=None, validator=attrs.validators.optional(mixwell.within(1))
    )
    """The most moves apart that adjacent pairs may be. By default, as many as the budget allows."""

    order = 1
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        problem.skip_if_settled("mixwell prove looks for a proof")
        _ = problem.mixing
        return self.argue(problem).result(problem.eps)

    def argue(self, problem: Problem) -> Argument:
        from mixwell_plugins.metrics.search import MOST_STATES, search_metric

        space = problem.chain.space
        if mixwell.exp(Listing.of(space).least_log_size()) > MOST_STATES:
            raise OverBudget(
                f"too many states to search for a metric: the limit is {MOST_STATES:,}"
            )
        found = search_metric(
            problem.finite, problem.eps, problem.budget, block=self.block, radius=self.radius
        )
        advice = "; a larger --budget or --block may do" if problem.finite.structure.mixes else ""
        return _argument(problem.chain, found, "optimal", "searched", advice)


def _argument(
    chain: mixwell.Chain, found: Contraction, coupling: str, metric: str, advice: str = ""
) -> Argument:
    from mixwell.proofs import Argument

    geometry, rate = found.geometry, found.rate
    details: dict[str, object] = {
        "contraction": rate,
        "block": found.block,
        "coupling": coupling,
        "metric": metric,
        "diameter": geometry.diameter,
        "least_distance": geometry.least_distance,
        "pairs": len(geometry.pairs),
        "pair_rates": _rate_counts(found),
    }
    how = f"{coupling} with {metric} distance"
    if found.block > 1:
        how += f", {found.block} steps at a time"
    if rate >= 1:
        assert found.worst is not None
        x, y = mixwell.pair_text(
            geometry.space, *(geometry.states[k] for k in found.plans.pairs[found.worst])
        )
        failure = "cannot be seen to contract" if 0 < rate - 1 < 1e-9 else "does not contract"
        raise Declined(
            f"{how} {failure}: β = {show(rate, up=True)} at the pair {x} and {y}{advice}",
            {**details, "counterexample": _explanation(found, found.worst)},
        )
    return Argument(
        chain=chain,
        rate=rate,
        spread=geometry.diameter / geometry.least_distance,
        block=found.block,
        support=found,
        how=f"{how}: β = {show(rate, up=True)} on all {len(geometry.pairs):,} adjacent pairs",
        details=details,
    )


def _rate_counts(found: Contraction) -> list[tuple[float, int]]:
    """How many adjacent pairs contract at each rate, to the digits that keep the list short."""
    ratios = found.plans.ratios(found.geometry.units)
    for digits in range(6, -1, -1):
        rounded, counts = np.unique(ratios.round(digits), return_counts=True)
        if len(rounded) <= _RATES_KEPT:
            break
    return list(zip(rounded.tolist(), (counts << found.plans.symmetric).tolist(), strict=True))


def _slowed(found: Contraction, moving: Fraction) -> Contraction:
    """For the lazy chain whose two copies move together with this probability, or both hold."""
    if moving == 1:
        return found
    plans, (go, whole) = found.plans, moving.as_integer_ratio()
    holds = np.full(len(plans.pairs), plans.unit * (whole - go), object)
    lazy = attrs.evolve(
        plans,
        starts=plans.starts + np.arange(len(plans.starts)),
        cells=np.insert(plans.cells, plans.starts[:-1], plans.pairs, axis=0),
        mass=np.insert(plans.mass.astype(object) * go, plans.starts[:-1], holds),
        unit=plans.unit * whole,
        loose=plans.loose * go,
    )
    return attrs.evolve(found, plans=lazy)


def _explanation(found: Contraction, worst: int) -> dict[str, object]:
    """The worst pair in the user's words, with the moves that push it furthest apart."""
    pair = found.plans.pairs[worst].tolist()
    space, states, distance = found.geometry.space, found.geometry.states, found.geometry.distance
    before, moves = distance(*pair), found.plans.of_pair(worst)
    apart = [
        {
            "x": describe(space, states[i]),
            "y": describe(space, states[j]),
            "probability": float(p) if found.plans.loose else p,
            "distance": distance(i, j),
        }
        for i, j, p in sorted(moves, key=lambda move: -distance(*move[:2]))
        if distance(i, j) > before
    ]
    x, y = (describe(space, states[k]) for k in pair)
    return {"x": x, "y": y, "distance": before, "moves_apart": apart[:_MOVES_SHOWN]}
