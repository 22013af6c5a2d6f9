"""The Ising model."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Draw, Graph, Number, Site, State, exp
from mixwell.numbers import log

if TYPE_CHECKING:
    from mixwell.sampling import Cooling

STRONGEST = 1_000


def _cosh(value: Fraction) -> Number:
    return (exp(value) + exp(-value)) / 2  # type: ignore[no-any-return]


@mixwell.component
class Ising(mixwell.SiteChain):
    """Spins ±1 weighted by exp(β Σ x_u x_v + field Σ x_v): heat-bath at a picked vertex."""

    graph: Graph
    beta: Fraction = attrs.field(validator=mixwell.within(-STRONGEST, STRONGEST))
    """The inverse temperature; negative for an antiferromagnet."""
    field: Fraction = attrs.field(
        default=Fraction(0), validator=mixwell.within(-STRONGEST, STRONGEST)
    )
    """The external field. It is not multiplied by beta."""

    values = (-1, 1)

    @cached_property
    def odds(self) -> list[tuple[Number, Number]]:
        """The probabilities of −1 and +1, for each sum of the neighbours' spins from −Δ up."""
        most = self.graph.max_degree
        pulls = (2 * (self.beta * total + self.field) for total in range(-most, most + 1))
        return [(1 / (1 + exp(pull)), 1 / (1 + exp(-pull))) for pull in pulls]

    def update(self, site: Site, draw: Draw) -> int:
        odds = self.odds[sum(site.around) + self.graph.max_degree]
        return 2 * draw.weighted((odds[0], odds[1])) - 1

    def weight(self, state: State) -> Number:
        agreement = int(np.array(state)[self.graph.edges()].prod(axis=1).sum())
        return exp(self.beta * agreement + self.field * sum(state))  # type: ignore[no-any-return]

    @property
    def attraction(self) -> int:
        return -1 if self.beta < 0 else 1

    def interaction(self) -> mixwell.Interaction:
        table = [[exp(self.beta * a * b) for b in self.values] for a in self.values]
        return mixwell.Interaction([exp(self.field * a) for a in self.values], table)

    def cooling(self) -> Cooling:
        from mixwell.sampling import Cooling

        one, other = self.graph.edges().T
        return Cooling(
            chain_at=lambda level: Ising(self.graph, Fraction(level), self.field),
            statistic=lambda block: (block[:, one] * block[:, other]).sum(axis=1),
            known=0,
            log_known=self.graph.n * log(2 * _cosh(self.field)),
            wanted=float(self.beta),
        )

    @staticmethod
    def textbook_limits(graph: Graph, **_: object) -> dict[str, tuple[float, str, str]]:
        most = graph.max_degree
        return {"beta": (math.atanh(1 / most), "most", "tanh β < 1/Δ")} if most > 1 else {}

    def influence(self, degree: int, kind: int) -> tuple[Number, Number]:
        """sinh 2|β| / (cosh 2h + cosh 2β), where h is the least pull of the field and the other
        neighbours. That is tanh |β| if they can cancel, and less if they cannot."""
        if not (degree and self.beta):
            return 0, 0
        others = degree - 1
        ups = min(others, max(0, round((others - self.field / self.beta) / 2)))
        pull, strength = self.beta * (2 * ups - others) + self.field, 2 * abs(self.beta)
        return 0, (exp(strength) - exp(-strength)) / 2 / (_cosh(2 * pull) + _cosh(strength))
