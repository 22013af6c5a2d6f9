"""The Potts model."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Draw, Graph, Number, Site, State, exp, smaller
from mixwell_plugins.colorings.chain import MOST_COLORS
from mixwell_plugins.spins.ising import STRONGEST

if TYPE_CHECKING:
    from mixwell.sampling import Cooling


@mixwell.component
class Potts(mixwell.SiteChain):
    """Colours weighted by exp(β × one-coloured edges): heat-bath at a picked vertex.

    >>> chain = mixwell.create("potts", graph="cycle:5", colors=3, beta=0.5)
    >>> mixwell.analyze(chain, bounds="exact").mixing_time.upper
    11
    """

    graph: Graph
    colors: int = attrs.field(validator=mixwell.within(1, MOST_COLORS))
    """The number of colours."""
    beta: Fraction = attrs.field(validator=mixwell.within(-STRONGEST, STRONGEST))
    """The inverse temperature; negative for an antiferromagnet."""

    @cached_property
    def values(self) -> range:
        return range(self.colors)

    @cached_property
    def gain(self) -> Number:
        return exp(self.beta)  # type: ignore[no-any-return]

    @cached_property
    def safe_degree(self) -> int:
        """Past this a product of gains might leave the floats, so only ratios are formed."""
        return min(16, int(600 / (abs(self.beta) + 1)))

    @cached_property
    def sign(self) -> int:
        return -1 if self.beta < 0 else 1

    @cached_property
    def decay(self) -> list[Number]:
        """A colour's weight beside the best one's, by how many neighbours it is behind."""
        return [exp(-abs(self.beta) * k) for k in range(self.graph.max_degree + 1)]

    def update(self, site: Site, draw: Draw) -> int:
        weights = site.blank_weights()
        if len(site.around) <= self.safe_degree:
            for color in range(len(weights)):
                weights[color] = 1
            for color in site.around:
                weights[color] *= self.gain
            return draw.weighted(weights)
        for color in site.around:
            weights[color] += self.sign
        best = max(weights)
        for color in range(len(weights)):
            weights[color] = self.decay[int(best - weights[color])]
        return draw.weighted(weights)

    def weight(self, state: State) -> Number:
        ends = np.array(state)[self.graph.edges()]
        return exp(self.beta * int((ends[:, 0] == ends[:, 1]).sum()))  # type: ignore[no-any-return]

    def interaction(self) -> mixwell.Interaction:
        table = [[exp(self.beta * (a == b)) for b in self.values] for a in self.values]
        return mixwell.Interaction([1] * self.colors, table)

    def cooling(self) -> Cooling:
        return potts_cooling(self.graph, self.colors, float(self.beta))

    @staticmethod
    def textbook_limits(graph: Graph, **_: object) -> dict[str, tuple[float, str, str]]:
        most = graph.max_degree
        return {"beta": (2 * math.atanh(1 / most), "most", "tanh(β/2) < 1/Δ")} if most > 1 else {}

    def influence(self, degree: int, kind: int) -> tuple[Number, Number]:
        """tanh(|β|/2), or less with many colours: if B = e^β and the other neighbours leave no
        colour likelier than M, then one neighbour moves the law by M |B − 1| / (1 + M (B − 1))."""
        if not (degree and self.beta) or self.colors == 1:
            return 0, 0
        gain, loss = exp(self.beta) - 1, exp(-abs(self.beta))
        tanh = (1 - loss) / (1 + loss)
        if self.beta > 0:
            rarity = 1 + (self.colors - 1) * self.decay[degree - 1]
        else:
            rarity = self.colors + (degree - 1) * gain
        if not float(rarity) > 1.001:
            return 0, tanh
        return 0, smaller(tanh, abs(gain) / (rarity + gain))


def potts_cooling(graph: Graph, colors: int, beta: float) -> Cooling:
    """From β = 0, where all assignments count alike. At β = −∞ only the proper ones do."""
    from mixwell.sampling import Cooling

    one, other = graph.edges().T
    return Cooling(
        chain_at=lambda level: Potts(graph, colors, Fraction(level)),
        statistic=lambda block: (block[:, one] == block[:, other]).sum(axis=1),
        known=0,
        log_known=graph.n * math.log(colors),
        wanted=beta,
    )
