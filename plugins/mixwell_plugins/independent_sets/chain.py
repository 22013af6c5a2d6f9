"""The hard-core model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

import mixwell
from mixwell import Array, Draw, Graph, NotApplicable, Patch

if TYPE_CHECKING:
    from mixwell import SampleRequest, SamplingPlan


@mixwell.component
class IndependentSets(mixwell.Model, mixwell.RegionChain):
    """Independent sets of a graph, weighted by fugacity^size: pick a vertex and update it."""

    graph: Graph
    fugacity: Fraction = attrs.field(default=Fraction(1), validator=mixwell.within(above=0))
    """The weight of each occupied vertex."""
    rule: Literal["heat-bath", "metropolis", "drag"] = "heat-bath"
    """heat-bath redraws the vertex; metropolis proposes to flip it; drag is heat-bath that may
    also pull a lone occupied neighbour over."""

    flips = True
    region = "star"
    reads_boundary = False

    @cached_property
    def target(self) -> mixwell.Pairwise:
        return mixwell.Pairwise(
            self.graph, (0, 1), lambda a, b: 1 - a * b, lambda a: self.fugacity**a
        )

    @cached_property
    def step(self) -> Any:
        return (mixwell.RegionChain if self.rule == "drag" else mixwell.Model).step.__get__(self)

    @cached_property
    def occupy(self) -> tuple[Fraction, Fraction]:
        return 1 / (1 + self.fugacity), self.fugacity / (1 + self.fugacity)

    @cached_property
    def pull(self) -> tuple[Fraction, Fraction]:
        return 1 - self.occupy[1] / 4, self.occupy[1] / 4

    def redraw(self, patch: Patch, draw: Draw) -> None:
        """The drag rule. Cell 0 is the picked vertex, and the others are its neighbours."""
        occupied = 0
        for cell in range(1, patch.size):
            occupied += patch.value(cell)
        if occupied != 1:
            patch.set(0, draw.weighted(self.occupy) * (occupied == 0))
        elif draw.weighted(self.pull):
            for cell in range(patch.size):
                patch.set(cell, int(cell == 0))

    def statistics(self) -> Mapping[str, Callable[[Array], Array]]:
        return {"size": mixwell.Statistic(partial(np.sum, axis=1), 0, self.graph.n)}

    @staticmethod
    def awkward_cases() -> dict[str, dict[str, object]]:
        return {"periodic-sets": {"graph": "empty:3", "rule": "metropolis"}}

    @staticmethod
    def textbook_limits(
        graph: Graph, rule: str = "heat-bath", **_: object
    ) -> dict[str, tuple[Fraction, str, str]]:
        most = graph.max_degree
        if rule == "heat-bath" and most > 1:
            return {"fugacity": (Fraction(1, most - 1), "most", "λ < 1/(Δ − 1)")}
        if rule == "drag" and most > 2:
            return {"fugacity": (Fraction(2, most - 2), "most", "λ < 2/(Δ − 2)")}
        return {}


@mixwell.component
class UndraggedSampler:
    """For the drag rule: perfect samples through heat-bath. A drag is as likely as its reverse and
    keeps the size, so the two rules have one stationary law."""

    method = "perfect"
    simulates = delegates = True

    def plan(self, request: SampleRequest) -> SamplingPlan:
        chain = mixwell.Problem(request.chain).of_family(IndependentSets, "independent-sets")
        if chain.rule != "drag":
            raise NotApplicable("it is for --rule drag")
        return request.perfectly_through(mixwell.chain_from_target(chain.target))
