"""One theorem for every simple, unweighted graph of bounded degree.

With unit weights, the condition at a vertex involves only its degree and those of its neighbours.
Edges among the neighbours can only rule cases out.
"""

from __future__ import annotations

from fractions import Fraction

import attrs

from mixwell.budget import Budget
from mixwell.checker.degrees import degree_gains
from mixwell.engine.local.steppers import (
    seal_of,
)
from mixwell.errors import Declined
from mixwell.proofs.local.region_costs import RegionCosts, region_costs
from mixwell.protocols import Chain, Coupling
from mixwell.sealed.pairwise import Pairwise


@attrs.frozen(eq=False)
class DegreeCosts:
    """By a vertex's degree, the cost of its update: if it differs itself, and if a neighbour does."""

    own: list[Fraction]
    neighbor: list[Fraction]
    redraws_neighbors: bool
    found: RegionCosts
    shape_of: list[int]

    @property
    def gains(self) -> list[Fraction]:
        return degree_gains(self.own, self.neighbor, self.redraws_neighbors)

    def example(self) -> dict[str, object]:
        """The pair of patches that costs most."""
        degree = max(range(len(self.own)), key=lambda d: (self.neighbor[d], self.own[d], d))
        costs = self.found.costs[shape := self.shape_of[degree]]
        return self.found.example(shape, max(costs[1:] or costs, key=lambda cost: cost.total))


def degree_costs(
    chain: Chain, most: int, budget: Budget, coupling: Coupling | None = None
) -> DegreeCosts:
    """The costs of a disagreement at each degree, for a chain on `all_graphs(most)`."""
    seal = seal_of(chain)
    stars = bool(seal and seal.cases and seal.regions)
    if not (seal and seal.scan == "random" and (stars or seal.is_by_vertex)):
        raise Declined(
            "--max-degree needs a random scan that updates one vertex, or one star without reading "
            "its boundary"
        )
    if seal.max_degree != most:
        raise Declined("--max-degree needs the chain to run on the graph that it was given")
    target = seal.target
    if target and not (
        isinstance(target, Pairwise) and target.exchangeable and len(target.vertex_tables[0]) == 1
    ):
        raise Declined("--max-degree needs every vertex and every edge to have the same weights")
    found = region_costs(chain, budget, coupling, exposed=True)
    shape_of = [
        next(k for k, one in enumerate(found.shapes) if d in one.regions) for d in range(most + 1)
    ]
    totals = [found.patches[k].totals for k in shape_of]
    neighbor = [max(some[1:], default=Fraction(0)) for some in totals]
    return DegreeCosts([some[0] for some in totals], neighbor, stars, found, shape_of)
