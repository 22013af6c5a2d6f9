"""Holds a move's stated costs against every case of it.

A move's *places* are the cells that it writes, and then those that it only reads. Here a case gives
each place a position among the seal's values.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from typing import Any

import attrs
import numpy as np

from mixwell.checker.claims import Adviser, Limit, need, within
from mixwell.numbers import Ball, identity_of, lower, upper
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case, Law
from mixwell.values import Array

UNIT = 2**50
"""Probabilities are rounded down to multiples of one over this, unless a smaller unit is exact."""
_MOST_CASES = 10**9


def every_case(
    sizes: Sequence[int], twins: Sequence[Sequence[int]], *, relabel: bool = False
) -> Iterator[Case]:
    """Fills the places in `twins`, and leaves 0 at the others. Each class gets each multiset once.

    With `relabel`, the values from 2 up are alike. They then first appear in order, and within a
    class the commonest first, as they do in the least case of any orbit.
    """
    classes, case = [some for some in twins if some], [0] * len(sizes)
    count = math.prod(math.comb(sizes[some[0]] + len(some) - 1, len(some)) for some in classes)
    need(relabel or count <= _MOST_CASES, "a cost is understated, or has too many cases to check")

    def fill(done: int, used: int) -> Iterator[Case]:
        if done == len(classes):
            yield tuple(case)
            return
        places, size = classes[done], sizes[classes[done][0]]
        used = used if relabel else size
        for new in _runs(used, size, len(places), len(places)):
            for old in combinations_with_replacement(range(used), len(places) - len(new)):
                for place, value in zip(places, old + new, strict=True):
                    case[place] = value
                yield from fill(done + 1, new[-1] + 1 if new else used)

    return fill(0, 2)


def _runs(value: int, end: int, room: int, longest: int) -> Iterator[Case]:
    """Runs of `value`, of the next and so on, each no longer than the last, that fit the `room`."""
    yield ()
    for length in range(1, min(room, longest) + 1) if value < end else ():
        for rest in _runs(value + 1, end, room - length, length):
            yield (value,) * length + rest


def lines_at(
    place: int, sizes: Sequence[int], twins: Sequence[Sequence[int]], *, relabel: bool
) -> Iterator[list[Case]]:
    """Up to symmetry, any two cases that differ only at the place are in one of these lists."""
    values = range(min(2, sizes[place]) if relabel else sizes[place])
    others = [[other for other in some if other != place] for some in twins]
    for case in every_case(sizes, others, relabel=relabel) if len(values) > 1 else ():
        yield [(*case[:place], value, *case[place + 1 :]) for value in values]


def variation(one: Law, other: Law) -> Fraction:
    """At least the total variation distance."""
    if one is other:
        return Fraction(0)
    gaps: Any = (abs(one.get(cells, 0) - other.get(cells, 0)) for cells in one | other)
    return min(Fraction(1), upper(sum(gaps)) / 2)


def can_be_coupled(
    rows: Array, first: Array, second: Array, unit: int, limit: Limit, adviser: Adviser
) -> bool:
    """Whether two laws on the `rows`, of at least these masses over `unit`, can meet the limit.

    What they have in common stays together, and what a plan leaves may go anywhere.
    """
    common = np.minimum(first, second)
    unplaced = unit - int(common.sum())
    if limit.is_met_by([Fraction(unplaced, unit)] * rows.shape[1]):
        return True
    for sources, sinks, masses in adviser.plans(rows, first, second, unit, limit):
        loose = unplaced - sum(masses.tolist())
        feasible = loose >= 0 and within(masses, 0, unit + 1)
        for ends, held in (sources, first), (sinks, second):
            feasible = feasible and within(ends, 0, len(rows))
            # Floats add whole numbers below 2⁵³ exactly.
            feasible = feasible and not np.any(np.bincount(ends, masses, len(rows)) > held - common)
        need(feasible, "a transport plan moves probability that the chain does not have")
        apart = (masses @ (rows[sources] != rows[sinks])).tolist()
        if limit.is_met_by([Fraction(mass + loose, unit) for mass in apart]):
            return True
    return False


@attrs.define(eq=False)
class ExactMove:
    """A move whose law is known exactly in each case. Place p takes `sizes[p]` values.

    The order within a class of `twins` does not matter, nor with `relabel` do the names of the
    values. If only some pairs are `allowed` on the `edges`, just the cases that obey that are
    tried. The cells that are `exposed` have further neighbours, which the move cannot see.
    """

    cells: int
    sizes: Sequence[int]
    law_in: Callable[[Case], Law]
    twins: Sequence[Sequence[int]]
    relabel: bool = False
    allowed: Array | None = None
    edges: Sequence[Sequence[int]] = ()
    exposed: Sequence[int] = ()
    _laws: dict[Case, Law] = attrs.field(factory=dict, init=False)
    _distinct: dict[object, Law] = attrs.field(factory=dict, init=False)

    def law(self, case: Case) -> Law:
        """Equal laws are one object."""
        if (found := self._laws.get(case)) is None:
            found = self.law_in(case)
            key = frozenset((cells, identity_of(p)) for cells, p in found.items())
            found = self._laws[case] = self._distinct.setdefault(key, found)
        return found

    def permits(self, case: Case) -> bool:
        allowed = self.allowed
        return allowed is None or all(allowed[case[a], case[b]] for a, b in self.edges)

    def notice_twins(self, adviser: Adviser) -> None:
        """Make twins of all the places after the first, if no case shows that their order matters."""
        for case in every_case(self.sizes, self.twins) if len(self.twins) > 2 else ():
            adviser.tick()
            if self.law(case) is not self.law((case[0], *sorted(case[1:]))):
                return
        self.twins = [[0], range(1, len(self.sizes))]

    def require_closed(self) -> None:
        """To leave cases out is sound only if no move leads to them."""
        if (allowed := self.allowed) is None:
            return
        safe = allowed.sum(axis=1) == 2
        fits = allowed.shape == (2, 2) and allowed.sum() == 3 and allowed[0, 1] == allowed[1, 0]
        need(fits and set(self.sizes) == {2}, "only one of two values may be kept from its like")
        for case in filter(self.permits, every_case(self.sizes, self.twins)):
            for cells in self.law(case):
                blind = all(cells[k] == case[k] or safe[cells[k]] for k in self.exposed)
                stays = blind and self.permits(cells + case[self.cells :])
                need(stays, "the update may leave the chain's space")

    def require(self, place: int, limit: Limit, adviser: Adviser, where: str) -> int:
        """Reject unless the limit holds for every change at the place. Returns how many there are."""
        seen, coupled, count = set[tuple[int, ...]](), set[tuple[int, int]](), 0
        for line in lines_at(place, self.sizes, self.twins, relabel=self.relabel):
            laws = [self.law(case) for case in line if self.permits(case)]
            count += math.comb(len(laws), 2)
            adviser.tick()
            if (key := tuple(map(id, laws))) in seen:
                continue
            seen.add(key)
            for one, other in combinations(laws, 2):
                if (pair := (id(one), id(other))) not in coupled:
                    coupled.add(pair)
                    need(self._meets(one, other, limit, adviser), f"{where} is understated")
        return count

    def _meets(self, one: Law, other: Law, limit: Limit, adviser: Adviser) -> bool:
        if self.cells == 1 or one is other:
            return limit.is_met_by([variation(one, other)] * self.cells)
        rows, chances = sorted(one | other), [*one.values(), *other.values()]
        unit = math.lcm(*(UNIT + 1 if isinstance(p, Ball) else p.denominator for p in chances))
        unit = min(unit, UNIT)
        masses = [[max(0, lower(law.get(k, 0)) * unit // 1) for k in rows] for law in (one, other)]
        first, second = np.array(masses, np.int64)
        return can_be_coupled(np.array(rows), first, second, unit, limit, adviser)


def sealed_move(seal: Sealed, kind: int, cells: int, size: int, reads: Sequence[int]) -> ExactMove:
    """An author's move of this kind, with `size` places, which `reads` these beside its cells."""
    assert seal.cases is not None
    cases, values = seal.cases, seal.values
    position, shown = {value: k for k, value in enumerate(values)}, [*range(cells), *reads]

    def law_in(case: Case) -> Law:
        law = cases.law(kind, tuple(values[case[place]] for place in shown))
        need(set(map(len, law)) == {cells}, "a move writes other cells")
        return {tuple(map(position.__getitem__, after)): p for after, p in law.items()}

    twins: list[Sequence[int]] = [[place] for place in range(size)]
    if cases.unordered:
        need(cells == 1 and shown == list(range(size)), "only a vertex's update can be unordered")
        twins = [[0], range(1, size)]
    return ExactMove(cells, [len(values)] * size, law_in, twins)
