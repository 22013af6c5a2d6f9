"""Theorems about independent sets that reach past the influences."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

import mixwell
from mixwell import Budget, Declined, Graph, NotApplicable, Problem, Result, rates, show
from mixwell.numbers import ROUNDOFF
from mixwell_plugins.independent_sets.hard_core import HardCore, hard_core

_SHARE_FOR_TRIANGLES = 1 / 10
# A factorisation is not worth its time for a smaller share of the gap than this.
_LEAST_GAIN = 1e-2


@mixwell.component
class LeastEigenvalue:
    """For independent sets with λ < 1/(μ − 1), where −μ is the graph's least eigenvalue.

    Heat-bath then has a gap of at least (1 − λ(μ − 1))/((1 + λ)n), and the other rules a like one.
    The fugacities may differ between vertices (after Chen, Chen, Chen, Yin and Zhang 2025).

    >>> sets = mixwell.create("independent-sets", graph="complete:50", fugacity=3)
    >>> mixwell.analyze(sets, bounds="least-eigenvalue").mixing_time.upper
    7053
    """

    order = 1
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        model = hard_core(problem)
        problem.skip_if_settled("name it with --bound least-eigenvalue")
        _require_a_gain(problem, model, Fraction(1))
        most = _by_triangles(model.graph, problem.budget.share(_SHARE_FOR_TRIANGLES))
        gap = 1 - max(model.highs) * max(most - 1, Fraction(0))
        why = f"by its degrees and triangles, the graph has no eigenvalue below −{show(most)}"
        try:
            if gap < 1 and (certified := _by_eigenvalue(problem, model, gap)) > gap:
                gap = certified
                why = f"by the least eigenvalue, the generator's gap is {show(float(gap))}"
        except Declined:
            if gap <= 0:
                raise
        return model.result(problem, gap, why)


def _require_a_gain(problem: Problem, model: HardCore, hoped: Fraction) -> None:
    steps, known = model.result(problem, hoped, "it would bound the gap").upper, problem.known.upper
    if not (problem.asked or problem.timed) and known is not None and known <= (steps or 0):
        raise NotApplicable("not needed beside a smaller bound; name it with --bound")


def _by_triangles(graph: Graph, budget: Budget) -> Fraction:
    """A μ with A ⪰ −μI. If no edge is in more than t triangles, A is 1/t of each triangle and a
    rest. A triangle has no eigenvalue below −1, and neither has an edge."""
    wedges = float(np.square(graph.degrees, dtype=float).sum())
    if not (graph.m and budget.allows(wedges * rates.ARC)):
        return Fraction(graph.max_degree)
    adjacency = graph.adjacency()
    on_edges: Any = (adjacency @ adjacency).multiply(adjacency)
    most, at_vertices = max(1, int(on_edges.max())), on_edges.sum(axis=1) / 2
    return Fraction(int((graph.degrees * float(most) - at_vertices).max()), most)


def _by_eigenvalue(problem: Problem, model: HardCore, known: Fraction) -> Fraction:
    """1 + λmin(F(A + I)F), at most 1, with F² the fugacities. Raising them can only lower it."""
    from scipy.sparse import diags_array, eye_array

    from mixwell.proofs import estimated_ends, least_eigenvalue

    arcs = 2 * model.graph.m
    problem.budget.require(arcs * rates.ARC, "scaling the graph's matrix", memory=50 * arcs)
    roots = np.sqrt(np.array(model.highs, float)) * (1 + 4 * ROUNDOFF)
    scale = diags_array(roots[model.level_of])
    matrix = (scale @ (model.graph.adjacency() + eye_array(model.graph.n)) @ scale).tocsr()
    estimate = estimated_ends(matrix, problem.budget.share(1 / 2))[0]
    if known <= 0 and estimate <= -1:
        reach = float(max(model.highs)) / -estimate
        raise Declined(
            f"for this graph's least eigenvalue, it needs fugacities below {show(reach)}"
        )
    if 1 + estimate <= known * (1 + _LEAST_GAIN):
        return known
    _require_a_gain(problem, model, Fraction(min(1, 1 + estimate)))
    return min(Fraction(1), 1 + least_eigenvalue(matrix, problem.budget, estimate))


@mixwell.component
class DragTheorem:
    """For independent sets with λ < 2/(Δ − 2), at any size.

    With k = 1 − Δλ/(2(1 + λ)), the drag rule contracts Hamming distance by 1 − k/n (Dyer and
    Greenhill 2000). A drag is a deletion and an insertion, so heat-bath has a gap of at least
    k/((1 + Δλ/2)n), and Metropolis a like one.

    >>> sets = mixwell.create("independent-sets", graph="torus:100x100", fugacity=0.8, rule="drag")
    >>> mixwell.analyze(sets, bounds="drag-theorem").mixing_time.upper
    953692
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        model = hard_core(problem)
        if not model.is_uniform:
            raise NotApplicable("it is for one fugacity at every vertex")
        fugacity, degree, n = model.highs[0], model.graph.max_degree, model.graph.n
        healing = 1 - degree * fugacity / (2 + 2 * fugacity)
        if healing <= 0:
            raise Declined(f"it needs a fugacity below 2/(Δ − 2) = {show(Fraction(2, degree - 2))}")
        if model.rule == "drag":
            return problem.from_rate(1 - healing / n, n, "λ(Δ − 2) is below 2")
        # A step of heat-bath runs the generator for the time 1/((1 + λ)n).
        gap = healing * (1 + model.lows[0]) / (1 + degree * fugacity / 2)
        return model.result(problem, gap, "the drag rule contracts, and a drag is two moves")
