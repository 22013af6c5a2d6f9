"""What the families' own theorems share."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeVar

from mixwell import Declined, Evidence, Problem, Result, show
from mixwell.numbers import steps_to_shrink

Family = TypeVar("Family")


def of_family(problem: Problem, family: type[Family], name: str) -> Family:
    """The chain without its laziness. A subclass may step in another way, so it does not count."""
    if type(problem.base) is not family:
        raise Declined(f"it is for {name}", {"applies": False})
    return problem.base


def geometric(problem: Problem, rate: Fraction, start: int, why: str) -> Result:
    """For d(t) ≤ start × rateᵗ, by an argument in which holding slows the rate in proportion."""
    rate = problem.slowed(rate)
    return Result(
        evidence=Evidence.PROVED,
        upper=steps_to_shrink(rate, start, problem.eps),
        how=f"{why}, so d(t) ≤ {start:,} × ({show(rate, up=True)})ᵗ",
        details={"rate": rate},
    )
