"""What the checker is given. None of it is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Protocol, TypeAlias

import attrs
import numpy as np

from mixwell.errors import Declined
from mixwell.sealed.trees import Case
from mixwell.values import Array

Term: TypeAlias = tuple[int, tuple[int, ...]]
"""A label, such as the number of a table of weights, and the places that it joins."""
Plan: TypeAlias = tuple[Array, Array, Array]
"""Whole masses to move: from which rows, to which rows, and how much."""


class Rejected(Declined):
    """A proof does not support its claim."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def within(numbers: Array, least: int, end: int) -> bool:
    """Whether they are whole numbers from `least` up to, but not including, `end`."""
    return numbers.dtype.kind == "i" and bool(np.all((least <= numbers) & (numbers < end)))


@attrs.frozen(eq=False)
class InfluenceTable:
    """R as positions in `table`: `own[v]` for R[v, v], and `edges` in step with `graph.indices`.

    The influences on the vertices that are `supposed` are not checked, which leaves a condition.
    """

    table: Sequence[Fraction]
    own: Array
    edges: Array
    supposed: Array = attrs.field(factory=lambda: np.zeros(0, int))


@attrs.frozen(eq=False)
class Limit:
    """For two cases that differ at one place: a coupled move leaves at most `total` cells unequal on
    average, and cell k with probability at most `each[k]`."""

    total: Fraction
    each: Sequence[Fraction]

    def is_met_by(self, apart: Sequence[Fraction]) -> bool:
        return sum(apart) <= self.total and all(map(Fraction.__le__, apart, self.each))


@attrs.frozen(eq=False)
class PatchCosts:
    """Some `regions`, each with a row of `vertices` that has its `cells` first, and for each place
    the parts of a `Limit`."""

    cells: int
    regions: Array
    vertices: Array
    totals: list[Fraction]
    each: list[list[Fraction]]


@attrs.frozen(eq=False)
class ByWeights:
    weights: Array
    influences: InfluenceTable


@attrs.frozen(eq=False)
class ByRegions:
    weights: Array
    patches: Sequence[PatchCosts]


@attrs.frozen(eq=False)
class ByMoves:
    """For a traced step: weighted l1 distance if `by_position`, and else Hamming distance."""

    weights: Array
    by_position: bool


@attrs.frozen(eq=False)
class ByDegrees:
    """By a vertex's degree, the cost of its move: if it differs itself, and if a neighbour does."""

    own: Sequence[Fraction]
    neighbor: Sequence[Fraction]


@attrs.frozen(eq=False)
class ByWindows:
    """Vertex r × columns + c is at (r, c) of a torus with these `sides`. Each row of `windows` has
    the two values of a change and then those at the `offsets`, and has one of the `lengths`."""

    sides: tuple[int, int]
    offsets: Array
    windows: Array
    lengths: Array


@attrs.frozen(eq=False)
class ByPairs:
    """Each of the `pairs` is two states, their length, and their plan for `block` steps.

    A plan lists a, b, mass for each way to end apart, which has the probability mass / `unit`. If
    `symmetric`, each pair stands for its reverse too.
    """

    pairs: Sequence[tuple[int, int, int, Sequence[int]]]
    unit: int
    symmetric: bool
    block: int


class Adviser(Protocol):
    """Searches on the checker's behalf. Bad advice can cost time or a proof, and nothing else."""

    def tick(self) -> None:
        """Called often, so that it may stop the work."""

    def plans(
        self, rows: Array, first: Array, second: Array, unit: int, limit: Limit
    ) -> Iterable[Plan]:
        """Ways to move what the `first` masses have over the `second`, one of which should meet the
        limit. Mass k lies on the cells' values `rows[k]`."""

    def matches(
        self, more: Mapping[Case, Fraction], less: Mapping[Case, Fraction], costs: Sequence[int]
    ) -> Iterable[tuple[Case, Case]]:
        """The order in which to move all that can be moved from one of `more` to one of `less`."""

    def symmetries(
        self, cells: int, terms: tuple[Term, ...], unordered: frozenset[int], ends: tuple[int, int]
    ) -> Iterable[list[int]]:
        """Permutations of the places that keep the terms, and send one of the `ends` to the other.
        The order of its places does not matter to a term whose label is `unordered`."""
