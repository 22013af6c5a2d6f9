"""Costs of an update that is derived from a target, for many cases at once.

A case holds positions among the values here. Every bound allows for the error of the floats.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import islice

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.engine.local.region_updates import RegionHeatBath
from mixwell.engine.local.steppers import (
    RegionStepper,
)
from mixwell.numbers import lower, upper
from mixwell.proofs.local.cases import CaseWalk, Pair
from mixwell.proofs.local.costs import Cost, optimally
from mixwell.proofs.local.fillings import Fillings
from mixwell.proofs.local.shapes import (
    FURTHER,
    PatchShape,
    ShapedRegions,
    merged,
    require_sorting,
    shapes_of,
)
from mixwell.proofs.path_coupling.rows import FINEST_UNIT
from mixwell.sealed.regions import spans

_BATCH_ENTRIES = 2**18


class TargetCosts:
    def __init__(self, chain: RegionStepper, budget: Budget) -> None:
        regions, target = chain.seal.regions, chain.seal.target
        assert regions is not None
        assert target is not None
        self.chain, self.regions, self.budget = chain, regions, budget
        self.values, self.metropolis = np.array(target.values), chain.seal.rule == "metropolis"
        # A term's label counts only the tables that some term has.
        factors = [factor for factor in target.factors if len(factor.scopes)]
        self.tables = [factor.table for factor in factors]
        self.unordered = frozenset(k for k, factor in enumerate(factors) if factor.is_symmetric)
        self.relabel = target.treats_values_alike
        self._classes = cache(self._place_classes)

    @cached_property
    def shapes(self) -> list[ShapedRegions]:
        update = self.chain.region_update
        assert isinstance(update, RegionHeatBath)
        terms, first_axis = np.asarray(update.terms), np.asarray(update.first_axis)
        count = int(np.diff(first_axis)[terms].sum())
        require_sorting(count, self.budget)
        term_of, axes = spans(first_axis, terms)
        owners = np.arange(len(self.regions)).repeat(np.diff(update.first_term))[term_of]
        tables = np.unique(update.first_entry, return_inverse=True)[1][terms][term_of]
        labels = np.where(axes == first_axis[terms][term_of], tables, FURTHER)
        found = shapes_of(
            self.regions, owners, labels, np.asarray(update.axis_vertices)[axes], self.budget
        )
        return merged(found, self.unordered, self.budget)

    def _place_classes(self, shape: PatchShape) -> list[tuple[int, list[int]]]:
        """For each place: the first that a symmetry sends to it, and the images of the cells."""
        found: list[tuple[int, list[int]]] = []
        boundary = list(range(shape.cells, shape.size))
        twin_of = {place: twins[0] for twins in shape.twins(boundary) for place in twins[1:]}
        for place, fingerprint in enumerate(shape.fingerprints):
            if place in twin_of:
                found.append(found[twin_of[place]])
                continue
            found.append((place, list(range(shape.cells))))
            studied = (
                p for p in range(place) if found[p][0] == p and shape.fingerprints[p] == fingerprint
            )
            for first in studied if self.metropolis or place >= shape.cells else ():
                if images := next(shape.isomorphisms(shape, (first, place)), None):
                    found[place] = first, images[: shape.cells]
                    break
        return found

    def _studied(self, shape: PatchShape) -> list[int]:
        classes = self._classes(shape)
        return [
            p
            for p in range(0 if self.metropolis else shape.cells, shape.size)
            if classes[p][0] == p
        ]

    def _sizes(self, shape: PatchShape) -> list[int]:
        sizes = [len(self.values)] * shape.size
        for label, places in shape.terms:
            for place, size in zip(places, self.tables[label].shape, strict=True):
                sizes[place] = size
        return sizes

    def _walk(self, shape: PatchShape) -> CaseWalk:
        """Heat-bath does not look at the cells."""
        cells = [[cell] for cell in range(shape.cells) if self.metropolis]
        twins = shape.twins(list(range(shape.cells, shape.size)))
        return CaseWalk(list(map(range, self._sizes(shape))), cells + twins, self.relabel)

    def _fillings(self, shape: PatchShape) -> Fillings:
        return Fillings(shape, self._sizes(shape), self.tables, metropolis=self.metropolis)

    def seconds(self, group: int) -> float:
        shape, total = self.shapes[group].shape, 0.0
        walk, fillings = self._walk(shape), len(self._fillings(shape).rows)
        for place in self._studied(shape):
            pairs = walk.count_pairs(place)
            total += pairs * (100 * rates.PYTHON + 1.6 * rates.CELL * fillings * (shape.size + 2))
            if not self._is_monotone(shape, place):
                plans = pairs / 4 if self.relabel else pairs
                total += plans * (20 * rates.ARRAY_ROUND + rates.GATHER * fillings**2 / 2)
        return total

    def _is_monotone(self, shape: PatchShape, place: int) -> bool:
        """Whether, once some cells' two values are exchanged, every term pulls its ends together.

        One law then dominates the other (Holley), so a coupling keeps them in order, and under it
        each cell differs only as much as its marginal does.
        """
        if self.metropolis or len(self.values) != 2:
            return False
        pulls: dict[int, list[tuple[int, int]]] = {p: [] for p in [*range(shape.cells), place]}
        for label, places in shape.terms:
            if len(inner := [p for p in places if p in pulls]) < 2:
                continue
            if (table := self.tables[label]).shape != (2, 2):
                return False
            along, across = table[0, 0] * table[1, 1], table[0, 1] * table[1, 0]
            sign = 1 if lower(along) >= upper(across) else -1
            if sign < 0 and upper(along) > lower(across):
                return False
            pulls[inner[0]].append((inner[1], sign))
            pulls[inner[1]].append((inner[0], sign))
        signs: dict[int, int] = {}
        for root in pulls:
            pending = [] if root in signs else [(root, 1)]
            while pending:
                here, sign = pending.pop()
                if here not in signs:
                    pending += [(other, sign * pull) for other, pull in pulls[here]]
                if signs.setdefault(here, sign) != sign:
                    return False
        return True

    def costs(self, group: int, tick: Callable[[], None]) -> list[Cost]:
        shape = self.shapes[group].shape
        fillings = self._fillings(shape)
        studied = {p: self._cost(shape, fillings, p, tick) for p in self._studied(shape)}
        found = []
        for place, (first, images) in enumerate(self._classes(shape)):
            if first not in studied:
                # Heat-bath forgets the cells, unless no filling has any weight and it must hold.
                kept = Fraction(fillings.may_hold)
                found.append(Cost([kept * (cell == place) for cell in range(shape.cells)], kept))
            elif first == place:
                found.append(studied[first])
            else:
                each = [studied[first].each[images.index(cell)] for cell in range(shape.cells)]
                found.append(attrs.evolve(studied[first], each=each, cases=0))
        return found

    def _cost(
        self, shape: PatchShape, fillings: Fillings, place: int, tick: Callable[[], None]
    ) -> Cost:
        cost, monotone = Cost([Fraction(0)] * shape.cells), self._is_monotone(shape, place)
        pairs, cells = self._walk(shape).pairs_at(place), self.values[fillings.rows]
        turns = [list(range(shape.cells))]
        if self.relabel and not self.metropolis:
            turns += [images[: shape.cells] for images in shape.isomorphisms(shape, (place, place))]
            pairs = _unlike(pairs, shape, place, turns)
        while batch := list(islice(pairs, 1 + _BATCH_ENTRIES // len(cells))):
            cost.cases += len(batch)
            first, second = (fillings.laws(np.array(side)) for side in zip(*batch, strict=True))
            held = ~(first.any(axis=1) & second.any(axis=1))
            if held.any():
                cost.add(batch[held.argmax()], [Fraction(1)] * shape.cells)
            if monotone:
                apart = np.minimum(1, abs((first - second) @ fillings.rows) + 4 * fillings.error)
                worst = int(apart.sum(axis=1).argmax())
                # The row with the largest sum in floats may fall a hair short of the true largest.
                cost.add(batch[worst], [Fraction(p) + Fraction(1, 2**44) for p in apart[worst]])
                cost.each = list(map(max, cost.each, map(Fraction, apart.max(axis=0))))
            else:
                for k in np.flatnonzero(~held):
                    left, right = fillings.masses(first[k]), fillings.masses(second[k])
                    cost.add_coupled(batch[k], optimally(cells, left, right, FINEST_UNIT))
                    tick()
            tick()
        if cost.worst is not None:
            x, y = self.values[np.array(cost.worst)].tolist()
            cost.worst = tuple(x), tuple(y)
        # The turns may be only some of the symmetries, so each cell looks along its whole orbit.
        for _ in range(shape.cells):
            cost.each = [
                max(own, *(cost.each[turn[cell]] for turn in turns))
                for cell, own in enumerate(cost.each)
            ]
        return cost


def _unlike(
    pairs: Iterator[Pair], shape: PatchShape, place: int, turns: list[list[int]]
) -> Iterator[Pair]:
    """Leaves out pairs that equal an earlier one but for the names of the values, a symmetry of the
    patch, and which side is which."""
    links = [sorted(on) for _, on in shape.terms if max(on) >= shape.cells and place not in on]
    turns, seen = [list(turn) for turn in set(map(tuple, turns))], set()
    for pair in pairs:
        touches: dict[int, list[int]] = {0: [], 1: []}
        for cell, other in links:
            touches.setdefault(pair[0][other], []).append(cell)
        forms = (
            [sorted(turn[cell] for cell in cells) for cells in touches.values()] for turn in turns
        )
        key = repr(min((sorted(form[:2]), sorted(form[2:])) for form in forms))
        if key not in seen:
            seen.add(key)
            yield pair
