"""The checker's own reckoning of influences. Nothing in a certificate steers it."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from mixwell.capabilities import InfluenceFormula
from mixwell.engine.local.sites import Site
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.numbers import Number, lower, number, upper
from mixwell.proofs.checker.fields import need
from mixwell.proofs.checker.replay import outcomes
from mixwell.proofs.checker.tables import TableBounds, variation
from mixwell.protocols import Chain, Draw

# In values looked at. The lower limits apply where there is another way to know.
_MOST_WORK, OPTIONAL_WORK, QUICK_WORK = 3 * 10**9, 3 * 10**7, 10**5
_SAMPLED_CASES = 2_000
_CASE_WORK = 30
# Two computations of one irrational number may round it this far apart.
_ROUNDING = Fraction(1, 2**80)
_Update = Callable[[Site, Draw], int]


class Influences:
    """`tables[group_of[u]]` has u's influence on itself, then each neighbour's on it, or any one's."""

    def __init__(self, chain: SiteStepper, author: Chain) -> None:
        self.chain, degrees, kinds = chain, chain.graph.degrees, chain.site_kinds
        sorts = np.unique(kinds, return_inverse=True)[1] * (degrees.max() + np.int64(1)) + degrees
        _, firsts, sort_of = np.unique(sorts, return_index=True, return_inverse=True)
        # A certificate numbers the groups in the order in which they first turn up.
        self.firsts, self.group_of = np.sort(firsts), np.argsort(np.argsort(firsts))[sort_of]
        self.groups = list(
            zip(degrees[self.firsts].tolist(), kinds[self.firsts].tolist(), strict=True)
        )
        self.condition: str | None = None
        if chain.seal.target:
            self.tables = list(map(TableBounds(chain).at, self.firsts.tolist()))
            self.sources = ["from_tables"] * len(self.groups)
            return
        formula = InfluenceFormula.of(author).influence
        self.tables, self.sources = [], []
        for degree, kind in self.groups:
            true = self._tried(degree, kind, OPTIONAL_WORK if formula else _MOST_WORK)
            if true is None and formula is None:
                true = self._by_cases(chain.update, degree, kind, unordered=True)
                self.condition = "the order of `site.around` makes no difference to the update"
            self.sources.append("by_formula" if true is None else "derived")
            if true is None:
                need(formula is not None, f"degree {degree} has too many cases to check")
                assert formula is not None
                true = list(map(number, formula(degree, kind)))
                self._sample(true, degree, kind)
                self.condition = self.condition or (
                    f"the chain's influence formula, only sampled at degree {degree:,}, is right"
                )
            self.tables.append(_rounded(true))

    def between(self, u: int, v: int) -> Fraction:
        """R[u, v], for v that is u or its neighbour."""
        table = self.tables[int(self.group_of[u])]
        place = 0 if u == v else 1 + int(np.searchsorted(self.chain.graph.neighbors(u), v))
        return table[min(place, len(table) - 1)]

    def sharpen(self, vertices: Iterable[int], work: int = OPTIONAL_WORK) -> bool:
        """Try every case at these vertices, where only the tables were used and `work` allows it."""
        changed = False
        for group in {self.group_of[vertex] for vertex in vertices}:
            if self.sources[group] != "from_tables":
                continue
            degree, kind = self.groups[group]
            if (true := self._tried(degree, kind, work)) is not None:
                both = _abreast(self.tables[group], _rounded(true))
                self.tables[group], self.sources[group] = [min(pair) for pair in both], "derived"
                changed = True
        return changed

    def adopt(self, stated: list[list[Fraction]]) -> None:
        """Use a certificate's tables from here on, once they are seen to understate nothing."""
        need(len(stated) == len(self.tables) and all(stated), "a table of influences is missing")
        for group, table in enumerate(stated):
            if _falls_short(table, self.tables[group]):
                self.sharpen([self.firsts[group]])
            degree = self.groups[group][0]
            need(
                not _falls_short(table, self.tables[group]),
                f"an influence is understated at degree {degree:,}",
            )
            self.tables[group] = [max(pair) for pair in _abreast(table, self.tables[group])]

    def _law(self, update: _Update, kind: int, case: tuple[int, ...]) -> dict[int, Number]:
        # An update may edit its list of neighbours, so each run has a new one.
        law = outcomes(
            lambda draw: update(Site(case[0], list(case[1:]), kind, self.chain.room), draw)
        )
        need(
            all(a in self.chain.values for a in law), "the update returns a value that it must not"
        )
        return law

    def _tried(self, degree: int, kind: int, most: int) -> list[Number] | None:
        """By every case, or by every tally of the neighbours if their order is seen not to matter."""
        chain, count = self.chain, len(self.chain.values)
        most //= count * (degree + _CASE_WORK)
        if min(count - 1, degree) < 64 and math.comb(degree + count - 1, degree) <= most:
            seal = chain.seal
            if seal.target.exchangeable if seal.target else seal.cases and seal.cases.unordered:
                return self._by_cases(chain.update, degree, kind, unordered=True)
        if degree * math.log(count) <= math.log(max(most, 0.5)):
            return self._by_cases(chain.update, degree, kind, unordered=False)
        return None

    def _by_cases(
        self, update: _Update, degree: int, kind: int, *, unordered: bool
    ) -> list[Number]:
        values, distinct, numbers = (
            sorted(self.chain.values),
            list[dict[int, Number]](),
            dict[object, int](),
        )

        def arounds(length: int) -> Iterable[tuple[int, ...]]:
            if unordered:
                return combinations_with_replacement(values, length)
            return product(values, repeat=length)

        @cache
        def law_number(own: int, around: tuple[int, ...]) -> int:
            law = self._law(update, kind, (own, *around))
            key = frozenset((value, lower(p), upper(p)) for value, p in law.items())
            if numbers.setdefault(key, len(numbers)) == len(distinct):
                distinct.append(law)
            return numbers[key]

        def inserted(rest: tuple[int, ...], place: int, value: int) -> tuple[int, ...]:
            around = *rest[:place], value, *rest[place:]
            return tuple(sorted(around)) if unordered else around

        lines = [
            {frozenset(law_number(own, around) for own in values) for around in arounds(degree)}
        ]
        for place in range(min(degree, 1) if unordered else degree):
            rows = (
                [inserted(rest, place, value) for value in values] for rest in arounds(degree - 1)
            )
            lines.append(
                {frozenset(law_number(own, a) for a in row) for row in rows for own in values}
            )
        moved = cache(lambda first, second: variation(distinct[first], distinct[second]))
        pairs = (
            [pair for line in some for pair in combinations(sorted(line), 2)] for some in lines
        )
        return [max((moved(*pair) for pair in some), key=upper, default=0) for some in pairs]

    def _sample(self, claimed: list[Number], degree: int, kind: int) -> None:
        """With only a few neighbours that differ from the rest, or with any number."""
        need(min(map(upper, claimed)) >= 0, "the chain's influence formula is negative")
        chance, values = random.Random(0), self.chain.values
        for turn in range(max(2, min(100, _SAMPLED_CASES // len(self.groups) // len(values)))):
            usual, other = chance.choice(values), chance.choice(values)
            odd = min(degree, chance.choice([0, 1, 2, chance.randint(0, degree)]))
            case = [
                chance.choice(values),
                *chance.sample([usual, other], degree, counts=[degree - odd, odd]),
            ]
            place = chance.randint(1, degree) if degree and turn % 4 else 0
            changed = [*case[:place], chance.choice(values), *case[place + 1 :]]
            moved = variation(
                *(self._law(self.chain.update, kind, tuple(c)) for c in (case, changed))
            )
            holds = lower(moved) <= upper(claimed[min(place, 1)])
            need(holds, f"the chain's influence formula fails at degree {degree}")


def _rounded(values: Iterable[Number]) -> list[Fraction]:
    return [min(upper(value), Fraction(1)) for value in values]


def _abreast(one: list[Fraction], other: list[Fraction]) -> list[tuple[Fraction, Fraction]]:
    """A table's last entry stands for all that follow."""
    places = range(max(len(one), len(other)))
    return [(one[min(k, len(one) - 1)], other[min(k, len(other) - 1)]) for k in places]


def _falls_short(stated: list[Fraction], true: list[Fraction]) -> bool:
    return any(claim < value - _ROUNDING for claim, value in _abreast(stated, true))
