"""The one enumerator of what an update can do on a patch.

A *patch* is all that an update sees. Its *places* are the cells of its region and then its boundary,
so a vertex is the region of one cell. A *case* has a value for each place, and a *line* is the cases
that differ at just one. Influences, costs, orders, balance and lower bounds are all read off lines.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from typing import TypeVar, cast

import attrs

from mixwell import limits
from mixwell.engine.draws.expand import law
from mixwell.engine.running.step_errors import blaming_the_step
from mixwell.numbers import Number, identity_of
from mixwell.protocols import Draw
from mixwell.sealed.trees import CHOICE, Branching, Tree
from mixwell.sealed.trees import Case as Case
from mixwell.sealed.trees import Law as Law

Pair = tuple[Case, Case]
Line = tuple[int, list[Case]]
"""The place that varies, and the cases."""
Outcome = TypeVar("Outcome", bound=Hashable)


@attrs.frozen(eq=False)
class CaseWalk:
    """Place p may hold any of `options[p]`. One that is in no class of `twins` keeps its first.

    Within a class the order is taken not to matter. With `relabel`, nor do the names of the values,
    which are 0, 1, … So each new one that turns up is the least unused, and a line has two cases.
    """

    options: Sequence[Sequence[int]]
    twins: Sequence[Sequence[int]]
    relabel: bool = False

    @classmethod
    def of(cls, values: Sequence[int], places: int, *, unordered: bool = False) -> CaseWalk:
        """If `unordered`, all the places after the first are twins."""
        if unordered and places > 1:
            return cls([values] * places, [[0], range(1, places)])
        return cls([values] * places, [[place] for place in range(places)])

    def _beside(self, place: int) -> list[list[int]]:
        classes = ([other for other in twins if other != place] for twins in self.twins)
        return sorted(filter(None, classes))

    def count_lines(self, place: int) -> int:
        """How many `lines_at` gives, or with `relabel` roughly how many."""
        count, used = 1, 2.0
        for twins in self._beside(place):
            values = len(self.options[twins[0]])
            if self.relabel:
                values = min(values, math.ceil(used + len(twins) / 3))
            count *= math.comb(len(twins) + values - 1, len(twins))
            used += len(twins) / 2
        return count

    def count_pairs(self, place: int) -> float:
        in_a_line = 1 if self.relabel else math.comb(len(self.options[place]), 2)
        return min(self.count_lines(place) * in_a_line, 1e300)

    def lines_at(self, place: int) -> Iterator[list[Case]]:
        ends = self.options[place][:2] if self.relabel else self.options[place]
        for rest in self._fillings(place):
            before, after = rest[:place], rest[place:]
            yield [(*before, value, *after) for value in ends]

    def _fillings(self, place: int) -> Iterator[Case]:
        """Of all the other places, in their order."""
        classes = self._beside(place)
        if self.relabel:
            fillings = _least_first(list(map(len, classes)), 2, len(self.options[place]))
        elif all(len(twins) == 1 for twins in classes):
            fillings = product(*(self.options[other] for (other,) in classes))
        else:
            each = (combinations_with_replacement(self.options[c[0]], len(c)) for c in classes)
            fillings = (sum(parts, ()) for parts in product(*each))
        filled = [other for twins in classes for other in twins]
        others = [other for other in range(len(self.options)) if other != place]
        if filled == others:
            return fillings
        idle = sorted(set(others).difference(filled))
        kept, order = tuple(self.options[other][0] for other in idle), filled + idle
        sources = sorted(range(len(order)), key=order.__getitem__)
        return (tuple(map((filling + kept).__getitem__, sources)) for filling in fillings)

    def pairs_at(self, place: int) -> Iterator[Pair]:
        for line in self.lines_at(place):
            yield from combinations(line, 2)


def _least_first(lengths: list[int], used: int, values: int) -> Iterator[Case]:
    if not lengths:
        yield ()
        return
    for fresh in range(lengths[0] + 1):
        for parts in _partitions(fresh, fresh, values - used):
            new = tuple(used + k for k, part in enumerate(parts) for _ in range(part))
            rests = list(_least_first(lengths[1:], used + len(parts), values))
            for old in combinations_with_replacement(range(used), lengths[0] - fresh):
                for rest in rests:
                    yield *old, *new, *rest


def _partitions(total: int, largest: int, most_parts: int) -> Iterator[tuple[int, ...]]:
    if total == 0:
        yield ()
    elif most_parts > 0:
        for first in range(min(total, largest), 0, -1):
            for rest in _partitions(total - first, first, most_parts - 1):
                yield first, *rest


@attrs.define(eq=False)
class Cases:
    """The cases of one group of patches, and the update's `laws` in those that have been tried.

    Equal laws are one object. If `unordered`, the order of a vertex's neighbours does not change
    the law, so each is kept under their increasing order. `width` is the branches in one case.
    """

    values: Sequence[int]
    places: int
    law_in: Callable[[Case], Law]
    unordered: bool = False
    width: int = 1
    shared: dict[object, Law] = attrs.field(factory=dict)
    """Every law that this group or another has met, by its entries."""
    laws: dict[Case, Law] = attrs.field(factory=dict, init=False)

    @property
    def walk(self) -> CaseWalk:
        return CaseWalk.of(sorted(self.values), self.places, unordered=self.unordered)

    @property
    def count(self) -> float:
        return float(min(len(self.values) * self.walk.count_lines(0), 1e300))

    @property
    def distinct_laws(self) -> list[Law]:
        return list({id(law): law for law in self.laws.values()}.values())

    def lines(self) -> Iterator[Line]:
        """Where the neighbours' order does not matter, the first of them stands for all."""
        walk = self.walk
        for place, *_ in walk.twins:
            for line in walk.lines_at(place):
                yield place, line

    def law(self, case: Case) -> Law:
        if self.unordered:
            case = case[0], *sorted(case[1:])
        if (found := self.laws.get(case)) is None:
            found = self.law_in(case)
            key = frozenset((cells, identity_of(p)) for cells, p in found.items())
            found = self.laws[case] = self.shared.setdefault(key, found)
        return found

    def notice_symmetry(self) -> None:
        """Once every case has been tried: become `unordered`, if that loses nothing."""
        in_order = {(case[0], *sorted(case[1:])): law for case, law in self.laws.items()}
        if all(in_order[case[0], *sorted(case[1:])] is law for case, law in self.laws.items()):
            self.unordered, self.laws = True, in_order


def width_of(tree: Tree) -> int:
    """Roughly, the number of its branches."""
    if not isinstance(tree, Branching):
        return 1
    return sum(map(width_of, set(tree.following) if tree.draw == CHOICE else tree.following))


def expanded(
    step: Callable[[Draw], Outcome], most_branches: float = limits.BRANCHES_PER_STEP
) -> dict[Outcome, Number]:
    with blaming_the_step():
        return law(step, most_branches)


def gap_between(one: Number, other: Number) -> Number:
    return cast(Number, abs(one - other))


def variation(one: Law, other: Law) -> Number:
    """The total variation distance."""
    gaps = (gap_between(one.get(a, 0), other.get(a, 0)) for a in one.keys() | other.keys())
    return sum(gaps, Fraction(0)) * Fraction(1, 2)
