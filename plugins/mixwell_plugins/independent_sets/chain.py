"""The hard-core model."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import attrs

import mixwell
from mixwell import Array, Draw, Graph, Site, State
from mixwell.compose import metropolis_odds
from mixwell.numbers import log, upper
from mixwell_plugins.independent_sets.space import Independent

if TYPE_CHECKING:
    from mixwell.sampling import Cooling

Odds = tuple[Fraction, Fraction]


def _odds(p: Fraction) -> Odds:
    """For `draw.weighted`, which unlike a coin stays accurate in floats when 1 − p is tiny."""
    return 1 - p, p


def fugacity_cooling(chain: Any, size: Callable[[Array], Array]) -> Cooling:
    """From fugacity 0, where only the empty set counts, up to the chain's own."""
    from mixwell.sampling import Cooling

    return Cooling(
        chain_at=lambda level: attrs.evolve(
            chain,
            fugacity=upper(mixwell.exp(Fraction(level)))
            if abs(level) > 700
            else Fraction(math.exp(level)),
        ),
        statistic=size,
        known=-math.inf,
        log_known=0,
        wanted=log(chain.fugacity),
    )


@mixwell.component
class IndependentSets(mixwell.SiteChain):
    """Independent sets of a graph, weighted by fugacity^size: pick a vertex and update it."""

    graph: Graph
    fugacity: Fraction = attrs.field(default=Fraction(1), validator=mixwell.within(above=0))
    """The weight of each occupied vertex."""
    rule: Literal["heat-bath", "metropolis", "drag"] = "heat-bath"
    """heat-bath redraws the vertex; metropolis proposes to flip it; drag is heat-bath that may
    also pull a lone occupied neighbour over."""

    values = (0, 1)

    @cached_property
    def space(self) -> Independent:
        return Independent(self.graph)

    @cached_property
    def occupy(self) -> Odds:
        return _odds(self.fugacity / (1 + self.fugacity))

    @cached_property
    def pull(self) -> Odds:
        return _odds(self.occupy[1] / 4)

    @cached_property
    def add(self) -> Odds:
        return metropolis_odds(self.fugacity, Fraction(1))

    @cached_property
    def keep(self) -> Odds:
        return metropolis_odds(1 / self.fugacity, Fraction(1))[::-1]

    @property
    def update(self) -> Callable[[Site, Draw], int]:
        return self._metropolis if self.rule == "metropolis" else self._heat_bath

    @cached_property
    def step(self) -> Any:
        return self._drag if self.rule == "drag" else mixwell.SiteChain.step.__get__(self)

    def _heat_bath(self, site: Site, draw: Draw) -> int:
        # Drawing either way keeps the compiled step free of unpredictable branches.
        return draw.weighted(self.occupy) * (1 not in site.around)

    def _metropolis(self, site: Site, draw: Draw) -> int:
        if site.value:
            return draw.weighted(self.keep)
        return draw.weighted(self.add) * (1 not in site.around)

    @mixwell.kernel
    def _drag(self, x: list[int], draw: Draw) -> list[int]:
        vertex = draw.integer(len(x))
        site = self.site(x, vertex)
        if sum(site.around) != 1:
            x[vertex] = self._heat_bath(site, draw)
        elif draw.weighted(self.pull):
            for neighbor in self.graph.neighbors(vertex):
                x[neighbor] = 0
            x[vertex] = 1
        return x

    def weight(self, state: State) -> Fraction:
        return self.fugacity ** int(sum(state))

    @property
    def attraction(self) -> int:
        return -(self.rule == "heat-bath")

    def interaction(self) -> mixwell.Interaction:
        return mixwell.Interaction([1, self.fugacity], [[1, 1], [1, 0]], self.rule == "heat-bath")

    def stand_in(self) -> IndependentSets | None:
        return None if self.rule == "heat-bath" else IndependentSets(self.graph, self.fugacity)

    def cooling(self) -> Cooling:
        return fugacity_cooling(self, lambda block: block.sum(axis=1))

    @staticmethod
    def textbook_limits(graph: Graph, **_: object) -> dict[str, tuple[Fraction, str, str]]:
        others = graph.max_degree - 1
        return {"fugacity": (Fraction(1, others), "most", "λ < 1/(Δ − 1)")} if others > 0 else {}

    def influence(self, degree: int, kind: int) -> tuple[Fraction, Fraction]:
        if self.rule != "metropolis":
            return Fraction(0), self.occupy[1]
        free, blocked = abs(self.add[1] - self.keep[1]), self.keep[1]
        return max(free, blocked) if degree else free, self.add[1]
