"""Total variation between two distributions, and the coupling that attains it.

A distribution is a mapping from outcomes to probabilities, or a sequence of probabilities. Answers
are exact.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.errors import InputError
from mixwell.numbers import Numeral, exact, show
from mixwell.protocols import Draw, State

__all__ = ["Joint", "Variation", "optimal_coupling", "total_variation"]

Law = dict[State, Fraction]
Distribution = Mapping[State, Numeral] | Iterable[Numeral]
_ROUNDING = Fraction(1, 10**9)


def as_law(given: Distribution) -> Law:
    """The outcomes of positive probability. A sum that misses 1 by rounding alone is rescaled."""
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    law = {outcome: exact(p) for outcome, p in pairs}
    for outcome, p in law.items():
        if p < 0:
            raise InputError(f"{outcome!r} has a negative probability")
    if abs((total := sum(law.values(), Fraction(0))) - 1) > _ROUNDING:
        raise InputError(f"the probabilities add up to {show(total)}, not to 1")
    return {outcome: p / total for outcome, p in law.items() if p}


def _excess(first: Law, second: Law) -> Law:
    return {x: p - second.get(x, 0) for x, p in first.items() if p > second.get(x, 0)}


@attrs.frozen
class Variation:
    """What `total_variation` returns: the first law gives the `event` more probability, by
    `distance`."""

    distance: Fraction
    event: frozenset[Hashable]


def total_variation(first: Distribution, second: Distribution) -> Variation:
    """The `Variation` between two laws: the largest difference on any event, or half the L1 distance.

    >>> total_variation([0.5, 0.5, 0], [0.25, 0.25, 0.5])
    Variation(distance=Fraction(1, 2), event=frozenset({0, 1}))
    """
    excess = _excess(as_law(first), as_law(second))
    return Variation(sum(excess.values(), Fraction(0)), frozenset(excess))


@attrs.frozen
class Joint:
    """What `optimal_coupling` returns: the law of a pair that is equal on the `overlap`, and
    otherwise independent on the two `excesses`."""

    overlap: Law
    excesses: tuple[Law, Law]

    @cached_property
    def distance(self) -> Fraction:
        """The probability that the two differ."""
        return sum(self.excesses[0].values(), Fraction(0))

    @cached_property
    def table(self) -> Law:
        """The probability of each pair."""
        first, second = self.excesses
        apart = {(x, y): p * q / self.distance for x, p in first.items() for y, q in second.items()}
        return {(x, x): p for x, p in self.overlap.items()} | apart

    def draw(self, draw: Draw) -> tuple[State, State]:
        """One pair, for use inside a step."""

        def pick(part: Law) -> State:
            return list(part)[draw.weighted(list(part.values()))]

        if draw.weighted((1 - self.distance, self.distance)):
            return pick(self.excesses[0]), pick(self.excesses[1])
        return (shared := pick(self.overlap)), shared

    def sample(self, count: int, seed: int | None = None) -> list[tuple[State, State]]:
        rng = np.random.default_rng(seed_or_fresh(seed))

        def picks(part: Law) -> list[State]:
            outcomes, weights = (
                list(part) or [None],
                np.array([*part.values()] or [Fraction(1)], float),
            )
            return [outcomes[k] for k in rng.choice(len(weights), count, p=weights / weights.sum())]

        differ = rng.random(count) < float(self.distance)
        drawn = zip(differ, *map(picks, (self.overlap, *self.excesses)), strict=True)
        return [(x, y) if apart else (shared, shared) for apart, shared, x, y in drawn]


def optimal_coupling(first: Distribution, second: Distribution) -> Joint:
    """The `Joint` law of a pair, with the laws `first` and `second`, that differs least often.

    >>> optimal_coupling({"H": 0.5, "T": 0.5}, {"H": 0.75, "T": 0.25}).table["T", "H"]
    Fraction(1, 4)
    """
    one, other = as_law(first), as_law(second)
    overlap = {x: min(p, other[x]) for x, p in one.items() if x in other}
    return Joint(overlap, (_excess(one, other), _excess(other, one)))
