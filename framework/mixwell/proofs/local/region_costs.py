"""The costs of every shape of patch that a chain has."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from typing import TypedDict

import attrs
import numpy as np

from mixwell.budget import Budget
from mixwell.checker.claims import PatchCosts
from mixwell.engine.local.steppers import (
    RegionStepper,
    SiteStepper,
    stepper_of,
)
from mixwell.errors import NotApplicable
from mixwell.graph import Graph
from mixwell.proofs.local.costs import Cost, patch_example, shortened
from mixwell.proofs.local.own_costs import OwnCosts
from mixwell.proofs.local.patches import Patches
from mixwell.proofs.local.region_patches import RegionPatches
from mixwell.proofs.local.shapes import ShapedRegions
from mixwell.proofs.local.target_costs import TargetCosts
from mixwell.protocols import Chain, Coupling
from mixwell.sealed.seal import Sealed


class CostRow(TypedDict):
    """The places of one shape that have the same cost, and lie alike `inside` the region or not."""

    shape: int
    regions: int
    cells: int
    boundary: int
    inside: bool
    cost: Fraction
    places: int
    cases: int
    worst: list[list[int]] | None


@attrs.frozen(eq=False)
class RegionCosts:
    """The disagreement that redrawing a region leaves, for each shape and each place that differs.
    `patches[k]` is for `shapes[k]`, and rounds up `costs[k]`, which has a cost for each place."""

    seal: Sealed
    shapes: list[ShapedRegions]
    costs: list[list[Cost]]
    patches: list[PatchCosts]

    @property
    def graph(self) -> Graph:
        return self.seal.graph

    @property
    def count(self) -> int:
        """The number of regions."""
        return sum(len(shaped.regions) for shaped in self.shapes)

    def example(self, shape: int, cost: Cost) -> dict[str, object]:
        """The pair of patches that has this cost, and the moves that part it."""
        return patch_example(self.graph, self.shapes[shape], cost.worst, cost) if cost.worst else {}

    def worst_at(self, vertex: int) -> dict[str, object]:
        """The example that costs most beside a change at this vertex."""
        held = [
            (shape, self.costs[shape][place])
            for shape, shaped in enumerate(self.shapes)
            for place in np.flatnonzero((shaped.vertices == vertex).any(axis=0))
            if self.costs[shape][place].worst
        ]
        return self.example(*max(held, key=lambda at: at[1].total)) if held else {}

    def table(self) -> list[CostRow]:
        rows: dict[tuple[int, bool, Fraction], CostRow] = {}
        for k, (shaped, patch) in enumerate(zip(self.shapes, self.patches, strict=True)):
            for place, cost in enumerate(self.costs[k]):
                inside, total = place < patch.cells, patch.totals[place]
                if (key := (k, inside, total)) not in rows:
                    rows[key] = CostRow(
                        shape=k,
                        regions=len(shaped.regions),
                        cells=patch.cells,
                        boundary=shaped.shape.size - patch.cells,
                        inside=inside,
                        cost=total,
                        places=0,
                        cases=0,
                        worst=list(map(list, cost.worst)) if cost.worst else None,
                    )
                rows[key]["places"] += 1
                rows[key]["cases"] += cost.cases
        return list(rows.values())


def region_costs(
    chain: Chain, budget: Budget, coupling: Coupling | None = None, *, exposed: bool = False
) -> RegionCosts:
    """The `RegionCosts` from every case of each shape of patch, under the optimal or a given
    `coupling`."""
    seal, source = _source(chain, budget, coupling, exposed)
    shapes, seconds = source.shapes, 0.0
    largest_first = sorted(range(len(shapes)), key=lambda k: -shapes[k].shape.size)
    what = f"trying every case of patches with up to {shapes[largest_first[0]].shape.size} vertices"
    for k in largest_first:
        seconds += source.seconds(k)
        budget.require(seconds, what, at_least=k != largest_first[-1])
    with budget.task("trying the patches' cases") as progress:
        costs = [source.costs(k, partial(progress, k / len(shapes))) for k in range(len(shapes))]
    patches = []
    for shaped, some in zip(shapes, costs, strict=True):
        totals = [shortened(cost.total) for cost in some]
        # Any coupling's total bounds each of its cells, and so also the optimal coupling's.
        each = [
            [min(Fraction(1), shortened(c.total if coupling else p)) for p in c.each] for c in some
        ]
        patches.append(
            PatchCosts(shaped.shape.cells, shaped.regions, shaped.vertices, totals, each)
        )
    return RegionCosts(seal, shapes, costs, patches)


def _source(
    chain: Chain, budget: Budget, coupling: Coupling | None, exposed: bool
) -> tuple[Sealed, OwnCosts | TargetCosts]:
    stepper = stepper_of(chain)
    if isinstance(stepper, SiteStepper):
        patches = Patches(chain, budget)
        if stepper.own and coupling is None:
            needed = patches.try_within(budget.seconds / 2)
            if not (budget.allows(needed) or patches.unordered):
                patches = patches.supposing_no_order()
        return patches.seal, OwnCosts(patches, coupling)
    if not isinstance(stepper, RegionStepper):
        raise NotApplicable("the chain does not redraw one uniformly picked region at a time")
    if stepper.own:
        return stepper.seal, OwnCosts(RegionPatches(stepper, budget, exposed=exposed), coupling)
    if coupling is not None:
        raise NotApplicable("a coupling of derived regions cannot be written on patches")
    return stepper.seal, TargetCosts(stepper, budget)
