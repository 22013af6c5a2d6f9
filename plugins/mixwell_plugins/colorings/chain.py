"""Recolouring one vertex at a time."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import attrs

import mixwell
from mixwell import Draw, Graph, NotApplicable
from mixwell.limits import VALUES
from mixwell_plugins.colorings.space import ProperColorings

if TYPE_CHECKING:
    from mixwell import SampleRequest, SamplingPlan


@mixwell.component
class Colorings(mixwell.Model):
    """Proper colourings of a graph, uniformly: pick a vertex and recolour it."""

    graph: Graph
    colors: int = attrs.field(validator=mixwell.within(1, VALUES))
    """The number of colours."""
    rule: Literal["metropolis", "heat-bath", "flip"] = "metropolis"
    """metropolis picks any colour and holds if a neighbour has it; heat-bath picks a free one;
    flip may instead exchange the two colours on up to six vertices."""

    def __attrs_post_init__(self) -> None:
        if mixwell.max_degree_of(self) is None:
            self.space.refuse_if_empty()

    @cached_property
    def target(self) -> mixwell.Pairwise:
        return mixwell.Pairwise(self.graph, range(self.colors), mixwell.Alike(0))

    @cached_property
    def space(self) -> ProperColorings:
        return ProperColorings(self.graph, self.values, self.target)

    @cached_property
    def step(self) -> Any:
        return self._flip if self.rule == "flip" else mixwell.Model.step.__get__(self)

    @cached_property
    def kempe_flips(self) -> Any:
        from mixwell_plugins.colorings.flips import Flips

        return Flips(self.graph, self.colors)

    @mixwell.kernel
    def _flip(self, x: list[int], draw: Draw) -> list[int]:
        self.kempe_flips.move(x, draw)
        return x

    @staticmethod
    def awkward_cases() -> dict[str, dict[str, object]]:
        return {
            "frozen-colorings": {"graph": "complete:3", "colors": 3},
            "few-colors": {"graph": "star:5", "colors": 2, "rule": "heat-bath"},
            "many-colors": {"graph": "path:2", "colors": 5},
        }

    @staticmethod
    def textbook_limits(
        graph: Graph, rule: str = "metropolis", **_: object
    ) -> dict[str, tuple[int, str, str]]:
        if rule == "flip":
            return {"colors": (11 * graph.max_degree // 6 + 1, "least", "more than 11Δ/6 colours")}
        return {"colors": (2 * graph.max_degree + 1, "least", "more than 2Δ colours")}

    def remedy(self) -> str:
        return (
            f"use more colours; {self.graph.max_degree + 2}, the largest degree plus 2, always do"
        )

    @property
    def default_coupling(self) -> str | None:
        return "color-swap" if self.rule == "metropolis" else None


@mixwell.component
class UnflippedSampler:
    """For the flip rule: perfect samples through heat-bath. A flip is as likely as its reverse, so
    both rules keep the uniform law."""

    method = "perfect"
    simulates = delegates = True

    def plan(self, request: SampleRequest) -> SamplingPlan:
        chain = mixwell.Problem(request.chain).of_family(Colorings, "colorings")
        if chain.rule != "flip":
            raise NotApplicable("it is for --rule flip")
        return request.perfectly_through(Colorings(chain.graph, chain.colors, "heat-bath"))
