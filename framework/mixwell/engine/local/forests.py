"""A seal's trees in flat arrays, for compiled runs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, product

import attrs
import numpy as np

from mixwell.engine.local.sites import Site
from mixwell.engine.primitives import Fixed, position_chosen
from mixwell.graph import Array
from mixwell.numbers import Number
from mixwell.protocols import Draw
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import COIN, INTEGER, WEIGHTED, Branching, Case, Tree

INDEXES_SAFELY = True
_MOST_ENTRIES = 2**22


@attrs.frozen(eq=False)
class Forest:
    """A node is one number: where its outcomes begin in `given` and `following`, how many they
    are, and its kind of draw. A negative one, −1 − j, ends a branch with the values from `cells[j]`."""

    given: list[Number]
    following: Array
    cells: Array

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> tuple[Forest, dict[Tree, int]]:
        """The forest, and the node of each tree in it."""
        nodes, cells, given, following = (
            dict[Tree, int](),
            list[int](),
            list[Number](),
            list[Tree](),
        )
        pending = list(trees)
        while pending:
            if (tree := pending.pop()) in nodes:
                continue
            if isinstance(tree, Branching):
                nodes[tree] = len(given) << 32 | len(tree.following) << 2 | tree.draw
                given += tree.given or [1] * len(tree.following)
                following += tree.following
                pending += set(tree.following)
            else:
                nodes[tree] = -1 - len(cells)
                cells += tree
        # A fraction among them makes them all floats.
        given.append(Fraction(1, 2))
        return cls(given, np.array([nodes[t] for t in following], np.int64), np.array(cells)), nodes

    def end_of(self, node: int, draw: Draw) -> int:
        """As `follow`: where the cells' new values begin."""
        while node >= 0:
            first, count, kind = node >> 32, (node >> 2) & (2**30 - 1), node & 3
            if kind == COIN:
                if_true, if_false = self.following[first + 1], self.following[first]
                node = if_true if draw.coin(self.given[first + 1]) else if_false
            elif kind == INTEGER:
                node = self.following[first + draw.integer(count)]
            elif kind == WEIGHTED and count == 2:
                two = self.given[first], self.given[first + 1]
                node = self.following[first + draw.weighted(two)]
            elif kind == WEIGHTED:
                node = self.following[first + draw.weighted(self.given[first : first + count])]
            else:
                node = self.following[
                    first + position_chosen(draw, self.given[first : first + count])
                ]
        return -1 - node


@attrs.frozen(eq=False)
class SiteTable:
    """A case's number has the vertex's position as its last digit, and before that the neighbours'
    `digits`: each in a place of its own, or with a `base` of 1 just added up."""

    forest: Forest
    roots: Array
    first_case: Array
    least_kind: int
    degrees: int
    lowest: int
    positions: Array
    digits: Array
    base: Fixed
    count: Fixed
    are_own_digits: Fixed

    def update(self, site: Site, draw: Draw) -> int:
        number = 0
        for value in site.around:
            digit = value if self.are_own_digits() else self.digits[value - self.lowest]
            number = number * self.base() + digit
        number = number * self.count() + self.positions[site.value - self.lowest]
        first = self.first_case[(site.kind - self.least_kind) * self.degrees + len(site.around)]
        return int(self.forest.cells[self.forest.end_of(self.roots[first + number], draw)])


@attrs.frozen(eq=False)
class RegionTable:
    """Region r has its cells, and then what it reads, from `first_place[r]` on in `places`."""

    forest: Forest
    roots: Array
    first_case: Array
    first_place: Array
    places: Array
    sizes: Array
    lowest: int
    positions: Array
    count: int

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        number, first = 0, self.first_place[region]
        for place in range(first, self.first_place[region + 1]):
            number = number * self.count + self.positions[x[self.places[place]] - self.lowest]
        at = self.forest.end_of(self.roots[self.first_case[region] + number], draw)
        for cell in range(self.sizes[region]):
            x[self.places[first + cell]] = self.forest.cells[at + cell]


def groups_of(seal: Sealed) -> tuple[list[tuple[int, int]], Array]:
    """Each kind of move with its number of places, and the position of each move's among them."""
    assert seal.cases is not None
    places: Array = np.diff(seal.cases.first_read) + (
        1 if seal.regions is None else np.diff(seal.regions.starts)
    )
    kinds, kind_of = np.unique(seal.cases.kinds, return_inverse=True)
    span = int(places.max()) + 1
    codes, group_of = np.unique(kind_of * span + places, return_inverse=True)
    return list(zip(kinds[codes // span].tolist(), (codes % span).tolist(), strict=True)), group_of


def count_cases(seal: Sealed, places: int) -> float:
    assert seal.cases is not None
    count = len(seal.values)
    if min(count - 1, places) > 64 if seal.cases.unordered else places * math.log(count) > 64:
        return math.inf
    if seal.cases.unordered:
        return count * math.comb(places + count - 2, count - 1)
    return int(count**places)


def each_case(values: Sequence[int], places: int, *, unordered: bool) -> Iterator[Case]:
    if not unordered:
        return product(values, repeat=places)
    arounds = combinations_with_replacement(sorted(values), places - 1)
    return ((own, *around) for around in arounds for own in values)


def table_of(seal: Sealed) -> SiteTable | RegionTable | None:
    """None unless every case has been asked, and the table is small."""
    cases, values, (groups, group_of) = seal.cases, seal.values, groups_of(seal)
    assert cases is not None
    if sum(count_cases(seal, places) for _, places in groups) > len(cases.trees):
        return None
    count, lowest, most = len(values), min(values), max(places for _, places in groups)
    summed = cases.unordered and (count - 2) * math.log(most) < (most - 2) * math.log(count)
    sizes = [count * (p * most ** (count - 2) if summed else count ** (p - 1)) for _, p in groups]
    kinds = groups[-1][0] - groups[0][0] + 1
    if count < 2 or max(sum(sizes), max(values) - lowest, kinds * most) > _MOST_ENTRIES:
        return None
    positions = np.zeros(max(values) - lowest + 1, np.int64)
    positions[np.array(values, np.int64) - int(lowest)] = range(count)
    digits, base = (most**positions // most, 1) if summed else (positions, count)
    (forest, numbers), firsts = Forest.of(cases.trees.values()), np.cumsum([0, *sizes])
    roots = np.zeros(firsts[-1], np.int64)
    for (kind, places), first in zip(groups, firsts, strict=False):
        listed = list(each_case(values, places, unordered=summed))
        held = np.array(listed) - lowest
        # A region's places are all digits in turn. A vertex's own value comes last.
        held = held if seal.regions is not None else np.roll(held, -1, axis=1)
        before = digits[held[:, :-1]] @ base ** np.arange(places - 1)[::-1]
        trees = [numbers[cases.tree(kind, case)] for case in listed]
        roots[first + before * count + positions[held[:, -1]]] = trees
    if (regions := seal.regions) is None:
        least, first_case = groups[0][0], np.zeros(kinds * most, np.int64)
        first_case[[(kind - least) * most + places - 1 for kind, places in groups]] = firsts[:-1]
        fixed = (
            Fixed(base),
            Fixed(count),
            Fixed(list(digits) == [*range(lowest, lowest + len(digits))]),
        )
        return SiteTable(forest, roots, first_case, least, most, lowest, positions, digits, *fixed)
    owners = np.r_[regions.owners, np.arange(len(regions)).repeat(np.diff(cases.first_read))]
    vertices = np.r_[regions.members, cases.reads][np.argsort(owners, kind="stable")]
    layout = regions.starts + cases.first_read, vertices.astype(np.int32), np.diff(regions.starts)
    return RegionTable(forest, roots, firsts[group_of], *layout, lowest, positions, count)
