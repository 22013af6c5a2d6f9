"""What a counter is asked, and what it answers."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Protocol

import attrs

from mixwell.budget import Budget
from mixwell.commands.choice import candidates, credited, first_answer, passed_on
from mixwell.errors import Declined
from mixwell.numbers import Ball, Number, lower, to_arb, upper
from mixwell.protocols import Chain
from mixwell.registry import Entry, Registry
from mixwell.results import Evidence
from mixwell.sampling.workers import Workers

_QUICK_SECONDS = 1.0
_LONGEST_BITS = 4_000


@attrs.frozen(kw_only=True)
class Total:
    """What a `Counter` returns. The count's natural logarithm, `log_count`, lies in `log_interval`
    as surely as `evidence` says.

    `count` is the count itself, where it is known as a fraction that is short enough to write out.
    """

    evidence: Evidence = attrs.field(converter=Evidence)
    log_count: float
    log_interval: tuple[float, float]
    how: str
    count: int | Fraction | None = None
    confidence: float | None = None
    condition: str | None = None
    samples: int = 0

    @staticmethod
    def exactly(total: Number, how: str) -> Total:
        """The `Total` of a count that is proved to be this number."""
        # The logarithm of a number near 1 would be lost in a ball's radius.
        near_one = abs(to_arb(total) - 1) < 0.5
        logarithm = Ball(to_arb(total - 1).log1p() if near_one else to_arb(total).log())
        if not logarithm.arb.is_finite():
            raise Declined("the weights do not add up to a positive number")
        low, high = float(lower(logarithm)), float(upper(logarithm))
        if lower(logarithm) != upper(logarithm):
            low, high = math.nextafter(low, -math.inf), math.nextafter(high, math.inf)
        written = None
        if (
            not isinstance(total, Ball)
            and max(total.as_integer_ratio()).bit_length() < _LONGEST_BITS
        ):
            written = total.numerator if total.denominator == 1 else total
        return Total(
            evidence=Evidence.PROVED,
            log_count=float(logarithm),
            log_interval=(low, high),
            how=how,
            count=written,
        )


@attrs.frozen(kw_only=True)
class CountRequest:
    """What a `Counter` is asked for: the sum of the `chain`'s weights, exactly or within a factor 1
    + `error` at a `confidence`.

    The chain has no laziness, scan or regions. The user's choice, if there was one, is in `method`
    and `algorithms`.
    """

    chain: Chain
    error: Fraction
    confidence: Fraction
    budget: Budget
    seed: int
    workers: Workers
    registry: Registry
    method: str | None = None
    algorithms: tuple[str, ...] = ()

    def choose(self) -> Total:
        """The `Total` of the first installed counter that answers within the budget."""

        def attempt(entry: Entry, budget: Budget) -> Total:
            counter: Counter = entry.build({})
            total = counter.count(
                attrs.evolve(self, budget=budget, algorithms=passed_on(self.algorithms, entry))
            )
            return credited(total, counter, self.registry)

        entries = candidates(self.registry, "counter", self.method, self.algorithms)
        rounds = [_QUICK_SECONDS, self.budget.seconds / 10, self.budget.seconds]
        return first_answer(entries, attempt, self.budget, rounds)


class Counter(Protocol):
    """A way to add up a chain's weights, which for uniform weights counts its states.

    Law: the sum lies where the total says, as surely as it says.
    """

    method: str
    """Either "exact" or "sampling"."""

    def count(self, request: CountRequest) -> Total:
        """The `Total` for the `request`. Check every hypothesis, and decline if one fails."""
