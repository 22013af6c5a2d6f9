"""The arguments that a certificate can hold."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs

from mixwell.numbers import steps_to_shrink
from mixwell.results import Evidence, Result
from mixwell.transfers import Decay

if TYPE_CHECKING:
    from mixwell.graph import Array
    from mixwell.proofs.local.bounded_degree import DegreeCosts
    from mixwell.proofs.local.influences import Influences
    from mixwell.proofs.local.region_costs import RegionCosts
    from mixwell.proofs.local.weights import Weighting
    from mixwell.proofs.local.windows import Windows
    from mixwell.proofs.path_coupling.contraction import Contraction


@attrs.frozen(eq=False)
class LocalSupport:
    """What was found by trying every case, with the weights or lengths that were chosen for it.

    If the costs are those of an author's `coupling`, this names it. The check must then find the
    optimal coupling's costs for itself.
    """

    analysis: RegionCosts | Windows | DegreeCosts
    chosen: Array | None = None
    coupling: str | None = None


@attrs.frozen(eq=False, kw_only=True)
class Argument:
    """A distance whose diameter is `spread` times its least value shrinks by `rate` in each `block`.

    `support` is a contraction checked pair by pair, influences with their weights, or the costs of
    patches. One that is `for_all_graphs` has the rate 1 − k, and contracts by 1 − k/n on n vertices.
    """

    rate: Fraction
    spread: Fraction
    block: int = 1
    support: Contraction | tuple[Influences, Weighting] | LocalSupport
    how: str
    details: Mapping[str, object]
    condition: str | None = None
    for_all_graphs: bool = False

    @property
    def evidence(self) -> Evidence:
        return Evidence.CONDITIONAL if self.condition else Evidence.PROVED

    def steps(self, eps: Fraction) -> int:
        return self.block * steps_to_shrink(self.rate, self.spread, eps)

    def result(self, eps: Fraction) -> Result:
        details = {"contraction": self.rate, **self.details}
        return Result(
            evidence=self.evidence,
            condition=self.condition,
            upper=self.steps(eps),
            how=self.how,
            details=details,
            transfer=Decay.in_blocks(self.spread, self.rate, self.block, self.how),
        )
