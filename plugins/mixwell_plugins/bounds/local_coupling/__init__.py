"""Path coupling at any size, by trying every case of each shape of patch."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Array, Declined, InputError, NotApplicable, Problem, Result, proofs, show
from mixwell.numbers import round_up
from mixwell_plugins.bounds.influence import Influence, changes_one_cell, is_plain
from mixwell_plugins.bounds.local_coupling.metrics import form_of
from mixwell_plugins.metrics.hamming import Hamming
from mixwell_plugins.metrics.l1 import L1

if TYPE_CHECKING:
    from mixwell.proofs import Argument, RegionCosts, Windows

_DEFAULT_RADIUS, _MARGIN_UNITS, _FINEST_WEIGHT = 2, 200, 10**12


@mixwell.component
class LocalCoupling:
    """Path coupling for any chain that redraws one region at a time, at any size.

    Let c(B, v) be the most that an update of the region B leaves two patches apart on it, if they
    differ only at v. If Σ_{B ∋ v} w_v − Σ_B c(B, v) ≥ k w_v at every v, then weighted Hamming
    distance contracts by 1 − k/R, where R counts the regions (Bubley and Dyer 1997). If no weights
    do, a single-site chain on a torus gets lengths that depend on a window around the change. A plain
    step is traced, and its moves take the place of regions.

    >>> dragged = mixwell.create("independent-sets", graph="cycle:100", rule="drag", fugacity=3)
    >>> mixwell.analyze(dragged, bounds="local-coupling").bounds[0].details["contraction"]
    Fraction(399, 400)
    """

    window: int | None = attrs.field(
        default=None, validator=attrs.validators.optional(mixwell.within(1, 9))
    )
    """Use lengths that depend on the values within this distance of the change."""
    lengths: Callable[[int, int, Mapping[tuple[int, int], int]], Fraction | float] | None = None
    """Your own length for a change between two values, given those at each offset in its window."""

    accepts_choices = any_graph = True
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        problem.skip_if_settled("mixwell prove looks for a proof")
        return self.argue(problem).result_for(problem)

    def argue(self, problem: Problem) -> Argument:
        coupling = problem.coupling
        if coupling is not None and problem.registry.name_of(coupling) == "optimal":
            coupling = None
        most, windows = mixwell.max_degree_of(problem.base), self.window or self.lengths
        if most is None and not windows and (is_plain(problem) or type(problem.metric) is L1):
            return _traced(problem, coupling)
        if not (problem.metric is None or isinstance(problem.metric, Hamming)):
            raise NotApplicable("it takes hamming, weighted-hamming or l1 as the metric")
        if most is not None:
            return _for_all_graphs(problem, most, coupling)
        own = coupling is not None or problem.metric is not None
        if windows:
            if own:
                raise InputError(
                    "lengths by window go with the optimal coupling, and with no --metric"
                )
            return self._by_windows(problem)
        if own or not ((seal := mixwell.seal_of(problem.base)) and seal.picks_a_vertex):
            return _by_weights(problem, coupling)
        return self._at_single_sites(problem)

    def _at_single_sites(self, problem: Problem) -> Argument:
        """With one cell and the optimal coupling, the costs are the influences."""
        if problem.shared.get(Influence):
            raise NotApplicable("not needed: for one vertex at a time, it is the bound influence")
        plain: Declined = NotApplicable("for one vertex at a time, it is the bound influence")
        if Influence not in problem.shared:
            try:
                return Influence().argue(problem)
            except Declined as reason:
                plain = reason
        try:
            return self._by_windows(problem)
        except Declined as reason:
            raise (reason if "contraction" in reason.details else plain) from None

    def _by_windows(self, problem: Problem) -> Argument:
        from mixwell_plugins.bounds.local_coupling.searches import best_lengths

        found = proofs.windows_of(
            proofs.Patches(problem.base, problem.budget), self.window or _DEFAULT_RADIUS
        )
        lengths = self._own_lengths(found) if self.lengths else best_lengths(found, problem)
        (gain, worst), n = found.least_gain(lengths), math.prod(found.sides)
        # The margin lets the arithmetic be redone from the certificate's rounded laws.
        gain -= Fraction(
            _MARGIN_UNITS * int(lengths.max()), int(lengths.min()) * proofs.WINDOW_UNIT
        )
        rate = round_up(problem.slowed(1 - gain / n))
        how = f"lengths for {len(lengths):,} windows of radius {found.radius}"
        details: dict[str, object] = {
            "contraction": rate,
            "gain": float(gain),
            "cases": len(found.window_of),
        }
        if gain <= 0:
            details["counterexample"] = found.example(worst)
            # So small a loss may be only rounding.
            failure = "cannot be seen to contract" if gain > -1e-6 else "do not contract"
            raise Declined(f"{how} {failure}: β = {show(rate, up=True)}", details)
        return proofs.Argument(
            chain=problem.chain,
            rate=rate,
            spread=Fraction(n * int(lengths.max()), int(lengths.min())),
            support=proofs.LocalSupport(found, lengths),
            how=f"{how} contract by the factor {show(rate, up=True)} at each step",
            details=details,
        )

    def _own_lengths(self, found: Windows) -> Array:
        assert self.lengths is not None
        keys = found.keys.tolist()
        given = [
            self.lengths(a, b, dict(zip(found.offsets, rest, strict=True))) for a, b, *rest in keys
        ]
        return _whole(given, proofs.LONGEST)


def _name_of(coupling: mixwell.Coupling | None, problem: Problem, found: RegionCosts) -> str | None:
    if coupling is None:
        return None
    extended = any(cost.by_symmetry for costs in found.costs for cost in costs)
    return (
        problem.registry.name_of(coupling) + " (extended by the symmetry of the values)" * extended
    )


def _whole(given: Iterable[Fraction | float], most: int) -> Array:
    exact = list(map(mixwell.exact, given))
    if min(exact) <= 0:
        raise Declined(f"lengths must be positive, but one is {show(min(exact))}")
    scale = Fraction(math.lcm(*{one.denominator for one in exact}))
    scale = scale if max(exact) * scale <= most else most / max(exact)
    return np.array([math.ceil(one * scale) for one in exact], np.int64)


def _traced(problem: Problem, coupling: mixwell.Coupling | None) -> Argument:
    unchosen = coupling is None and problem.metric is None
    if unchosen and Influence in problem.shared and changes_one_cell(problem):
        raise NotApplicable("for one cell at a time, it is the bound influence")
    by_position, given = form_of(problem)
    weights = None if given is None else _whole(given, _FINEST_WEIGHT).tolist()
    return proofs.traced_contraction(
        problem, by_position=by_position, weights=weights, coupling=coupling
    )


def _by_weights(problem: Problem, coupling: mixwell.Coupling | None) -> Argument:
    from mixwell_plugins.bounds.local_coupling.searches import best_weights

    found = proofs.region_costs(problem.base, problem.budget, coupling)
    if isinstance(problem.metric, Hamming):
        weights = _whole(problem.metric.lengths, proofs.HEAVIEST)
    elif coupling is None:
        weights = best_weights(found, problem)
    else:
        weights = np.ones(found.graph.n, np.int64)
    gain, vertex = proofs.least_gain(found.patches, weights)
    rate = max(Fraction(0), problem.slowed(1 - gain / found.count))
    kind = "Hamming" if weights.min() == weights.max() else "weighted Hamming"
    details = {"contraction": rate, "gain": gain, "shapes": len(found.shapes)}
    if gain <= 0:
        raise Declined(
            f"{kind} distance does not contract: β = {show(rate, up=True)} for a change at vertex "
            f"{found.graph.names[vertex]}",
            {**details, "counterexample": found.worst_at(vertex)},
        )
    cases = sum(row["cases"] for row in found.table())
    return proofs.Argument(
        chain=problem.chain,
        rate=rate,
        spread=Fraction(int(weights.sum()), int(weights.min())),
        support=proofs.LocalSupport(found, weights, _name_of(coupling, problem, found)),
        how=f"{kind} distance contracts by the factor {show(rate, up=True)}, in all {cases:,} cases",
        condition=found.seal.condition,
        details=details,
    )


def _for_all_graphs(problem: Problem, most: int, coupling: mixwell.Coupling | None) -> Argument:
    if problem.metric is not None and type(problem.metric) is not Hamming:
        raise InputError("--max-degree goes with plain Hamming distance")
    found = proofs.degree_costs(problem.base, most, problem.budget, coupling)
    gain, degree = min((gain, degree) for degree, gain in enumerate(found.gains))
    rate = problem.slowed(1 - gain)
    if gain <= 0:
        raise Declined(
            f"a disagreement at a vertex of degree {degree} must shrink on average, but its growth "
            f"in a step is k/n, with k as high as {show(-gain, up=True)}",
            {"contraction": rate, "counterexample": found.example()},
        )
    return proofs.Argument(
        chain=problem.chain,
        rate=rate,
        spread=Fraction(1),
        support=proofs.LocalSupport(found, None, _name_of(coupling, problem, found.found)),
        how=f"Hamming distance contracts by 1 − k/n, with k = {show(1 - rate)}",
        details={"gain": 1 - rate},
        condition=found.found.seal.condition,
        for_all_graphs=True,
    )
