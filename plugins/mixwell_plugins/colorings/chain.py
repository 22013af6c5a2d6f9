"""Recolouring one vertex at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs

import mixwell
from mixwell import Declined, Draw, Graph, Site, State
from mixwell_plugins.colorings.space import ProperColorings

if TYPE_CHECKING:
    from mixwell.sampling import Cooling

MOST_COLORS = 10**7


@mixwell.component
class Colorings(mixwell.SiteChain):
    """Proper colourings of a graph, uniformly: pick a vertex and recolour it."""

    graph: Graph
    colors: int = attrs.field(validator=mixwell.within(1, MOST_COLORS))
    """The number of colours."""
    rule: Literal["metropolis", "heat-bath"] = "metropolis"
    """metropolis picks any colour and holds if a neighbour has it; heat-bath picks a free one."""

    def __attrs_post_init__(self) -> None:
        self.space.refuse_if_empty()

    @cached_property
    def values(self) -> range:
        return range(self.colors)

    @cached_property
    def space(self) -> ProperColorings:
        return ProperColorings(self.graph, self.values)

    @property
    def update(self) -> Callable[[Site, Draw], int]:
        return self._metropolis if self.rule == "metropolis" else self._heat_bath

    def propose(self, site: Site, color: int) -> int:
        return site.value if color in site.around else color

    def _metropolis(self, site: Site, draw: Draw) -> int:
        return self.propose(site, draw.integer(self.colors))

    def _heat_bath(self, site: Site, draw: Draw) -> int:
        free, count = site.blank_weights(), self.colors
        for color in range(self.colors):
            free[color] = 1
        for color in site.around:
            count -= int(free[color])
            free[color] = 0
        return draw.weighted(free) if count else site.value

    def weight(self, state: State) -> int:
        return int(state in self.space)

    def interaction(self) -> mixwell.Interaction:
        table = [[int(a != b) for b in self.values] for a in self.values]
        return mixwell.Interaction([1] * self.colors, table, self.rule == "heat-bath")

    def stand_in(self) -> Colorings | None:
        return None if self.rule == "heat-bath" else Colorings(self.graph, self.colors, "heat-bath")

    def cooling(self) -> Cooling:
        from mixwell_plugins.spins.potts import potts_cooling

        return potts_cooling(self.graph, self.colors, -math.inf)

    def influence(self, degree: int, kind: int) -> tuple[Fraction, Fraction]:
        if self.colors <= degree:
            most = self.graph.max_degree
            raise Declined(f"it needs more colours than the largest degree, which is {most:,}")
        if self.rule == "heat-bath":
            return Fraction(0), Fraction(1, self.colors - degree)
        return Fraction(degree, self.colors), Fraction(1, self.colors)

    @staticmethod
    def textbook_limits(graph: Graph, **_: object) -> dict[str, tuple[int, str, str]]:
        return {"colors": (2 * graph.max_degree + 1, "least", "more than 2Δ colours")}

    def remedy(self) -> str:
        return (
            f"use more colours; {self.graph.max_degree + 2}, the largest degree plus 2, always do"
        )

    @property
    def default_coupling(self) -> str | None:
        return "color-swap" if self.rule == "metropolis" else None
