"""The arguments that a certificate can hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from mixwell.engine.draws.expand import transitions
from mixwell.numbers import steps_to_shrink, upper
from mixwell.results import GIVEN, Evidence, Result
from mixwell.transfers import Decay

if TYPE_CHECKING:
    from mixwell.checker.claims import ByMoves
    from mixwell.graph import Array
    from mixwell.problem import Problem
    from mixwell.proofs.certificates.checked import Checked
    from mixwell.proofs.local.bounded_degree import DegreeCosts
    from mixwell.proofs.local.influences import Influences
    from mixwell.proofs.local.region_costs import RegionCosts
    from mixwell.proofs.local.weights import Weighting
    from mixwell.proofs.local.windows import Windows
    from mixwell.proofs.path_coupling.contraction import Contraction
    from mixwell.protocols import Chain, State


@attrs.frozen(eq=False)
class LocalSupport:
    """What a local `Argument` rests on: the `analysis` of every case, and the `chosen` weights or
    lengths.

    If the costs are those of an author's `coupling`, this names it. The checker holds them against the
    optimal coupling's.
    """

    analysis: RegionCosts | Windows | DegreeCosts | ByMoves
    chosen: Array | None = None
    coupling: str | None = None


@attrs.frozen(eq=False, kw_only=True)
class Argument:
    """A path coupling argument, from which a certificate can be made: a distance whose diameter is
    `spread` times its least value shrinks by `rate` in each `block` of steps.

    `support` is a contraction checked pair by pair, influences with their weights, or the costs of
    patches. One that is `for_all_graphs` has the rate 1 − k, and contracts by 1 − k/n on n vertices.
    """

    chain: Chain
    rate: Fraction
    spread: Fraction
    block: int = 1
    support: Contraction | tuple[Influences, Weighting] | LocalSupport
    how: str
    details: Mapping[str, object]
    condition: str | None = None
    for_all_graphs: bool = False
    distance: Callable[[State, State], Fraction | None] | None = None
    """For a traced step, two states' distance over the least one; None if they are not covered."""

    @property
    def evidence(self) -> Evidence:
        return Evidence.CONDITIONAL if self.condition else Evidence.PROVED

    @cached_property
    def checked(self) -> Checked:
        """What the checker established. If it rejects the argument, that is a `ContradictionError`."""
        from mixwell.proofs.certificates.stating import check_argument

        return check_argument(self)

    def steps(self, eps: Fraction) -> int:
        return self.block * steps_to_shrink(self.rate, self.spread, eps)

    def checked_steps(self, eps: Fraction) -> int:
        """`steps`, once the checker has accepted the contraction and that number."""
        from mixwell.checker.contraction import check_steps
        from mixwell.proofs.certificates.adviser import contradicting_rejection

        spread, steps = self.checked.facts["spread"], self.steps(eps)
        with contradicting_rejection():
            check_steps(self.rate, spread, self.block, eps, steps)
        return steps

    def result(self, eps: Fraction) -> Result:
        steps, spread = self.checked_steps(eps), self.checked.facts["spread"]
        details = {"contraction": self.rate, **self.details}
        return Result(
            evidence=self.evidence,
            condition=self.condition,
            upper=steps,
            how=self.how,
            details=details,
            transfer=Decay.in_blocks(spread, self.rate, self.block, self.how),
        )

    def result_for(self, problem: Problem) -> Result:
        """The `Result` for a `problem`, with a row for a given start in continuous time.

        If a step from the start goes J on average, the k-th goes at most J βᵏ. So the law is then
        within J βᵏ/(1 − β) of its limit, whatever the diameter is.
        """
        found, moved = self.result(problem.eps), Fraction(0)
        if not (problem.timed and problem.start and self.distance and self.block == 1):
            return found
        for x, share in problem.start.law.items():
            for y, chance in transitions(self.chain, x).items():
                if (length := self.distance(x, y)) is None:
                    return found
                moved += share * upper(chance) * length
        decay = Decay(
            moved / (1 - self.rate), 1 - self.rate, "the same, from how fast it leaves the start"
        )
        steps = steps_to_shrink(self.rate, decay.factor, problem.eps)
        return attrs.evolve(
            found, also={"start": attrs.evolve(found, upper=steps, start=GIVEN, transfer=decay)}
        )
