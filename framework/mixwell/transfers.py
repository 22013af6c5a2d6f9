"""Where steps become times: what a bound must say of a discrete chain to hold in continuous time.

A count of steps, divided by the clock's rate, is no bound either way.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np

from mixwell.graph import Array
from mixwell.numbers import Ball, Number, lower, show, to_arb, upper

if TYPE_CHECKING:
    from mixwell.results import Result

NO_TRANSFER = "it has no transfer to continuous time"
_DIGITS, _TAIL_POINTS = 6, 200


def rounded_time(time: Fraction | float, *, up: bool) -> float:
    top, bottom = time.as_integer_ratio()
    return float(Context(_DIGITS, ROUND_CEILING if up else ROUND_FLOOR).divide(top, bottom))


def in_words_of_time(text: str, rings: Fraction) -> str:
    """An account of work that was done in steps, with their mean duration in their place."""

    def duration(steps: re.Match[str]) -> str:
        return f"a time of about {int(steps[1].replace(',', '')) / float(rings):.3g}"

    text = re.sub(r"\b(each|a|one) step\b", r"\1 ring", text)
    text = re.sub(r"beyond [\d,]+ steps?\b", "any further", text)
    return re.sub(r"\b(\d[\d,]*) steps?\b", duration, text)


@attrs.frozen
class Decay:
    """A transfer for the bound d(k)^`power` ≤ `factor` × (1 − `gap`)ᵏ, at every number k of steps
    from 0.

    At a clock's rate ν, it follows that d(t)^`power` ≤ `factor` × e^(−ν `gap` t). For a reversible
    chain, the spectral gap will do in that, whatever the negative eigenvalues are.
    """

    factor: Number
    gap: Fraction
    why: str
    power: int = attrs.field(default=1, validator=attrs.validators.in_((1, 2)))

    @classmethod
    def in_blocks(cls, factor: Number, rate: Fraction, block: int, why: str) -> Decay:
        """The `Decay` of a bound that starts at `factor`, and shrinks by `rate` with each `block`."""
        if block == 1:
            return cls(factor, 1 - rate, why)
        rate = max(rate, Fraction(1, 8))
        return cls(factor / rate, lower(Ball(-(to_arb(rate).log() / block).expm1())), why)

    def time(self, eps: Fraction, rings: Fraction) -> float:
        excess = to_arb(self.factor / eps**self.power)
        if excess <= 1:
            return 0.0
        return rounded_time(upper(Ball(excess.upper().log())) / (rings * self.gap), up=True)

    def formula(self, rings: Fraction) -> str:
        if (factor := to_arb(self.factor)) > 10**18:
            size = f"e^{show(Ball(factor.log()), up=True)}"
        else:
            size = f"{rounded_time(upper(self.factor), up=True):g}"
        rate = rounded_time(rings * self.gap, up=False)
        return f"d(t){'²' * (self.power - 1)} ≤ {size} × exp(−{rate:g} t)"

    def how(self, rings: Fraction) -> str:
        """The row's text. It omits the factor for one step, which depends on the choice of a clock."""
        why = re.sub(r"(: β =| by β =| by the factor) \S*\d( at each step)?", "", self.why).replace(
            "traced step", "traced chain"
        )
        return f"{in_words_of_time(why, rings)}, so {self.formula(rings)}"

    def fields(self, found: Result, eps: Fraction, rings: Fraction, seed: int) -> dict[str, Any]:
        details = {"decay_rate": rounded_time(rings * self.gap, up=False)}
        return {"upper": self.time(eps, rings), "how": self.how(rings), "details": details}


@attrs.frozen(eq=False)
class Meetings:
    """A transfer for independent runs that met after these `steps`, where the bound is the one of
    this `rank` from the quickest. Held steps count, and a run that was cut off took infinitely
    many."""

    steps: Array
    rank: int

    def fields(self, found: Result, eps: Fraction, rings: Fraction, seed: int) -> dict[str, Any]:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(13,)))
        times, met = np.array(self.steps, float), np.isfinite(self.steps)
        times[met] = rng.standard_gamma(times[met]) / float(rings)
        times.sort()
        places = np.unique(np.linspace(0, met.sum() - 1, _TAIL_POINTS).astype(int)).tolist()
        tail = [(float(times[k]), 1 - (k + 1) / len(times)) for k in places]
        details = {**found.details, "survival": tail}
        return {"upper": rounded_time(times[self.rank - 1], up=True), "details": details}


@attrs.frozen
class Ticks:
    """A transfer for ends that were found in continuous time, and count ticks. A tick is the time in
    which the clock `rings` so often on average, and `lower` is the first at which τ may end."""

    rings: Fraction

    def fields(self, found: Result, eps: Fraction, rings: Fraction, seed: int) -> dict[str, Any]:
        ends = self.ends(found.lower, found.upper, rings)
        return {"lower": ends[0], "upper": ends[1], "details": found.details}

    def ends(self, least: int | None, most: int | None, rings: Fraction) -> list[Any]:
        tick = self.rings / rings
        return [
            None if least is None else rounded_time(max(0, least - 1) * tick, up=False),
            None if most is None else rounded_time(most * tick, up=True),
        ]


Transfer: TypeAlias = Decay | Meetings | Ticks


def in_time(found: Result, eps: Fraction, rings: Fraction, seed: int) -> Mapping[str, Any] | None:
    """The fields of a row that take the result's place in continuous time, if it has a transfer."""
    if found.transfer is None or (
        isinstance(found.transfer, Decay) and lower(found.transfer.gap) <= 0
    ):
        return None
    fields: dict[str, Any] = {"lower": None, "how": found.how}
    fields |= found.transfer.fields(found, eps, rings, seed)
    kept = {key: found.details[key] for key in found.details.keys() & {"package", "weights"}}
    return fields | {
        "how": in_words_of_time(fields["how"], rings),
        "details": fields["details"] | kept,
    }
