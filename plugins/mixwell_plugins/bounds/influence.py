"""Dobrushin's condition, with weights."""

from __future__ import annotations

import heapq
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import Declined, NotApplicable, Problem, Result, show
from mixwell.numbers import round_up

if TYPE_CHECKING:
    from mixwell.proofs import Argument, Influences, Weighting

_NEIGHBORS_SHOWN = 8


@mixwell.component
class Influence:
    """Contraction of weighted Hamming distance for single-site chains, at any size.

    Let R[u, v] bound how far, in total variation, v's value can move u's update. If weights w > 0
    have Σ_u w_u R[u, v] ≤ (1 − κ) w_v for all v, then d(t) ≤ (1 − κ/n)ᵗ Σw / min w (Dyer, Goldberg
    and Jerrum 2009; Hayes 2006). A plain step that changes one cell at a time is traced, and may
    contract under `l1` instead.

    >>> cube = mixwell.create("hypercube", dimension=1000)
    >>> mixwell.analyze(cube, bounds="influence").mixing_time.upper
    8290
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        if is_plain(problem):
            problem.skip_if_settled("mixwell prove looks for a proof")
        return self.argue(problem).result_for(problem)

    def argue(self, problem: Problem) -> Argument:
        from mixwell.proofs import Argument, Patches, best_weights, influences_of

        # Whether influences gave a proof, for the bounds that would find the same ones.
        problem.shared[Influence] = False
        if is_plain(problem):
            if not changes_one_cell(problem):
                raise NotApplicable("a move changes several cells, which is for local-coupling")
            return mixwell.proofs.traced_contraction(problem)
        influences = influences_of(Patches(problem.base, problem.budget), checked=False)
        found, graph = best_weights(influences, problem.eps, problem.budget), influences.graph
        rate = problem.slowed(1 - (1 - found.load) / graph.n)
        rate = rate if found.exact else round_up(rate)
        details: dict[str, object] = {"contraction": rate, "spectral_radius": found.radius}
        if found.load >= 1:
            if influences.lacking_time:
                raise influences.refusal(float(found.load), problem.budget, details)
            cause = "no weights were found that make the influences contract"
            if found.radius is not None and found.radius >= 1 - 1e-12:
                cause = str(influences.refusal(found.radius, problem.budget, details))
            example = _spreading(influences, found, (1 - problem.slowed(Fraction(0))) / graph.n)
            total = "1 when rounded up" if found.load == 1 and not found.exact else show(found.load)
            raise Declined(
                f"{cause}; those of vertex {example['vertex']} add up to {total}, not less than 1",
                {**details, "counterexample": example},
            )
        problem.shared[Influence] = influences.condition is None
        kind = "Hamming" if found.spread == graph.n else "weighted Hamming"
        return Argument(
            chain=problem.chain,
            rate=rate,
            spread=found.spread,
            support=(influences, found),
            how=f"{kind} distance shrinks by the factor {show(rate, up=True)} at each step",
            details={
                **details,
                "diameter_over_least_distance": found.spread,
                **{f"neighborhoods_{how}": count for how, count in influences.sources.items()},
            },
            condition=influences.condition,
        )


def is_plain(problem: Problem) -> bool:
    """Whether the step is its author's own function, and may be traced."""
    return mixwell.seal_of(problem.base) is None and mixwell.is_on_cells(problem.base)


def changes_one_cell(problem: Problem) -> bool:
    return all(
        move.changes <= 1 for move in mixwell.traced_seal(problem.base, problem.budget).moves
    )


def _spreading(influences: Influences, found: Weighting, pick: Fraction) -> dict[str, object]:
    """How a disagreement at the worst vertex heals and spreads, if each is picked with `pick`."""
    graph, vertex = influences.graph, found.worst

    def chance(influence: Fraction) -> Fraction | float:
        return pick * influence if influences.exact else float(pick * influence)

    def weight(other: int) -> Fraction:
        return Fraction(int(found.weights[other]), int(found.weights[vertex]))

    arcs = np.flatnonzero(graph.indices == vertex)
    neighbors = (np.searchsorted(graph.indptr, arcs, "right") - 1).tolist()
    reached = {
        u: influences.table[k] for u, k in zip(neighbors, influences.edges[arcs], strict=True)
    }
    worst = heapq.nlargest(_NEIGHBORS_SHOWN, reached, key=lambda u: reached[u] * weight(u))
    return {
        "vertex": graph.names[vertex],
        "influence": found.load,
        "heals": chance(1 - influences.table[influences.own[vertex]]),
        "neighbors": len(reached),
        "spreads": [
            {"vertex": graph.names[u], "probability": chance(reached[u]), "weight": weight(u)}
            for u in worst
        ],
    }
