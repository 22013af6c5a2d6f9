"""A plain step as data: the moves that it picks among, and the states that they act on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeAlias

import attrs

from mixwell.numbers import Number
from mixwell.sealed.trees import Case, Law


@attrs.frozen(eq=False, repr=False)
class Fork:
    """Reads the move's cell at this `place`, whose possible values are `given`. With no place it
    is a draw, whose outcomes have the `given` chances. Equal forks are one object."""

    place: int | None
    given: Sequence[Any]
    following: tuple[Plan, ...]


Plan: TypeAlias = Fork | tuple[Any, ...]
"""A fork, or at the end of a branch each cell's new value, which is None if it keeps its own."""


@attrs.frozen(eq=False)
class Move:
    """It is picked with this `chance`, and may change the first `changes` of its `places`."""

    chance: Number
    places: tuple[int, ...]
    changes: int
    plan: Plan

    def law(self, case: Case) -> Law:
        """Of the values that it leaves in the cells that it may change, given those at its places."""
        return _law(self.plan, case)


def _law(plan: Plan, case: Case) -> Law:
    while isinstance(plan, Fork) and plan.place is not None:
        plan = plan.following[plan.given.index(case[plan.place])]
    if not isinstance(plan, Fork):
        return {tuple(case[k] if new is None else new for k, new in enumerate(plan)): Fraction(1)}
    found = Law()
    for chance, following in zip(plan.given, plan.following, strict=True):
        for cells, share in (law := _law(following, case)).items():
            share = chance * share if len(law) > 1 else chance
            found[cells] = found[cells] + share if cells in found else share
    return found if len(found) > 1 else dict.fromkeys(found, Fraction(1))


@attrs.frozen(eq=False)
class Ranges:
    """The states that give each cell one of its increasing `values`, have x[u] − x[v] ≤ c for each
    of the `differences` (u, v): c, and add up to any `total`.

    With either rule the values are ranges of one spacing. Under the differences, the least values
    make a state and so do the greatest; `implied` adds some bounds that follow from them.
    """

    values: Sequence[Sequence[int]]
    differences: Mapping[tuple[int, int], int] = attrs.field(factory=dict)
    implied: Mapping[tuple[int, int], int] = attrs.field(factory=dict)
    total: int | None = None

    @cached_property
    def _sums(self) -> tuple[int, int]:
        return sum(one[0] for one in self.values), sum(one[-1] for one in self.values)

    def options(self, cell: int, known: Mapping[int, int]) -> Sequence[int]:
        """At least the values that the cell has in those states that agree with what is known."""
        values = self.values[cell]
        if not self.implied and self.total is None:
            return values
        assert isinstance(values, range)
        low, high = values[0], values[-1]
        if self.total is not None:
            above = sum(value - self.values[other][0] for other, value in known.items())
            below = sum(self.values[other][-1] - value for other, value in known.items())
            low = max(low, values[-1] + self.total - self._sums[1] + below)
            high = min(high, values[0] + self.total - self._sums[0] - above)
        for other, value in known.items():
            if (most := self.implied.get((cell, other))) is not None:
                high = min(high, value + most)
            if (most := self.implied.get((other, cell))) is not None:
                low = max(low, value - most)
        return range(low, high + 1, values.step)

    def cases(self, cells: Sequence[int]) -> list[Case]:
        """At least the values that states have at these cells."""
        found: list[Case] = [()]
        for cell in cells:
            known = ((case, dict(zip(cells, case, strict=False))) for case in found)
            found = [(*case, value) for case, seen in known for value in self.options(cell, seen)]
        return found

    def likeness(self, cells: Sequence[int]) -> object:
        """Equal for cells whose `cases` are the same."""
        bounds = tuple(self.implied.get((u, v)) for u in cells for v in cells if self.implied)
        return tuple(self.values[cell] for cell in cells), bounds

    def lack_of_paths(self, *, by_position: bool) -> str | None:
        """Why the distance may not be that along adjacent pairs within the space. Those move one
        cell, by one position if `by_position`; or with a total, one up and another down."""
        if self.differences and self.total is not None:
            return "no shortest paths are known in a space with differences and a total"
        ruled = self.differences or self.total is not None
        if ruled and not by_position and max(map(len, self.values)) > 2:
            return "a space with differences or a total takes the metric l1"
        # A cycle of bounds that add up to 0 is tight in every state, and so in the least.
        tight = TopologicalSorter[int]()
        for (u, v), most in self.differences.items():
            one, other = self.values[u], self.values[v]
            if min(len(one), len(other)) > 1 and one[0] - other[0] == most:
                tight.add(u, v)
        try:
            tight.prepare()
        except CycleError as error:
            return (
                f"the differences around the cells {error.args[1][1:]!s:.99} add up to 0, so none "
                "of them can move alone; keep one of those cells, and drop the others"
            )
        return None
