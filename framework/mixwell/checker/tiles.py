"""Holds stated costs against every case of heat-bath or Metropolis on a region, in floats.

With u = 2⁻⁵³, a table's entry is within 2u of its share of the largest, and so a product of T of them
within 3Tu, as none underflows. A sum of F such weights adds Fu, in any order. So a probability is
within a relative (6T + F + 2)u, to first order, and `error` is above that.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice

import numpy as np

from mixwell import limits
from mixwell.checker.claims import Adviser, Limit, Term, need
from mixwell.checker.moves import UNIT, can_be_coupled, lines_at
from mixwell.numbers import ROUNDOFF, lower, ratio, upper
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case
from mixwell.values import Array

_UNDERSTATED = "a patch's cost is understated"
_LEAST_LOG_WEIGHT, _BATCH_ENTRIES = -650, 2**18


def _scaled(table: Array) -> Array:
    largest = max(table.flat, key=upper)
    shares = [ratio(entry, largest) if upper(entry) else 0 for entry in table.flat]
    need(all(upper(p) - lower(p) <= lower(p) / 2**60 for p in shares), "a weight is too vague")
    return np.reshape([max(float(p), 1e-300) if upper(p) else 0.0 for p in shares], table.shape)


def _below(number: Fraction) -> float:
    rough = float(number)
    return rough if rough <= number else math.nextafter(rough, 0)


class Tile:
    """A region's `cells` and its boundary, joined by `terms`, with a stated limit for each place."""

    @staticmethod
    def in_order(
        terms: Iterable[tuple[int, Iterable[int]]], unordered: frozenset[int]
    ) -> tuple[Term, ...]:
        return tuple(sorted((k, tuple(sorted(on) if k in unordered else on)) for k, on in terms))

    def __init__(
        self,
        seal: Sealed,
        cells: int,
        terms: tuple[Term, ...],
        unordered: frozenset[int],
        stated: list[Limit],
    ) -> None:
        assert seal.target is not None
        self.cells, self.terms, self.unordered, self.stated = cells, terms, unordered, stated
        self.metropolis, self.relabel = seal.rule == "metropolis", seal.target.treats_values_alike
        self.tables = {label: seal.target.factors[label].table for label, _ in terms}
        self.sizes = [len(seal.values)] * len(stated)
        for label, places in terms:
            for place, size in zip(places, self.tables[label].shape, strict=True):
                self.sizes[place] = size
        # Metropolis proposes every value, even at a cell that has fewer.
        self.proposals = len(seal.values) ** cells
        need(self.proposals <= limits.REGION_CONFIGURATIONS, "a region is too large")
        scaled = {label: _scaled(table) for label, table in self.tables.items()}
        least = sum(math.log(scaled[k][scaled[k] > 0].min(initial=1)) for k, _ in terms)
        need(least > _LEAST_LOG_WEIGHT, "the weights on a patch span too many orders")
        self.rows = np.indices(self.sizes[:cells]).reshape(cells, -1).T
        self.inner = np.ones(len(self.rows))
        for label, places in terms:
            if max(places) < cells:
                self.inner *= scaled[label][*self.rows[:, places].T]
        self.may_hold = not self.inner.any()
        if not (self.metropolis or self.may_hold):
            self.rows, self.inner = self.rows[self.inner > 0], self.inner[self.inner > 0]
        self.outer, classes = [], dict[object, list[int]]()
        for label, places in terms:
            if axes := [axis for axis, place in enumerate(places) if place >= cells]:
                table = np.moveaxis(scaled[label], axes, range(len(axes)))
                held = self.rows[:, [place for place in places if place < cells]].T
                self.outer.append(([places[a] for a in axes], table[..., *held].copy()))
        self.error = (6 * len(terms) + len(self.rows) + 8) * ROUNDOFF
        # Heat-bath does not read its cells. Places that meet the same terms may be exchanged.
        for place in range(0 if self.metropolis else cells, len(stated)):
            seen = ((k, [-1 if p == place else p for p in on]) for k, on in terms if place in on)
            key = self.in_order(seen, unordered) if place >= cells else place
            classes.setdefault(key, []).append(place)
        self.twins = list(classes.values())

    def require(self, adviser: Adviser) -> int:
        """Reject unless every limit holds. Returns how many cases were tried."""
        tried, cases = list[int](), 0
        for twins in self.twins:
            for place in twins:
                covered = any(self._covers(p, place, range(self.cells)) for p in twins if p < place)
                if not covered and not any(any(self._turns(p, place, adviser)) for p in tried):
                    cases += self._require_at(place, adviser)
                    tried.append(place)
        for cell in range(self.cells) if self.may_hold and not self.metropolis else ():
            kept = [Fraction(k == cell) for k in range(self.cells)]
            need(self.stated[cell].is_met_by(kept), _UNDERSTATED)
        return cases

    def _covers(self, place: int, image: int, images: Sequence[int]) -> bool:
        """Whether a symmetry with these images of the cells carries one limit into the other."""
        one, other = self.stated[place], self.stated[image]
        fits = all(one.each[cell] <= other.each[images[cell]] for cell in range(self.cells))
        return fits and one.total <= other.total

    def _turns(self, place: int, image: int, adviser: Adviser) -> Iterator[list[int]]:
        """Symmetries that carry the place's limit into the image's."""
        if self.stated[place].total > self.stated[image].total:
            return
        for images in adviser.symmetries(self.cells, self.terms, self.unordered, (place, image)):
            permutes = sorted(images) == list(range(len(self.sizes)))
            permutes = (
                permutes and max(images[: self.cells]) < self.cells and images[place] == image
            )
            turned = ((label, [images[p] for p in on]) for label, on in self.terms)
            keeps = permutes and self.in_order(turned, self.unordered) == self.terms
            need(keeps, "a permutation is no symmetry of its patch")
            if self._covers(place, image, images):
                yield images

    def _require_at(self, place: int, adviser: Adviser) -> int:
        limit, monotone, count = self.stated[place], self._is_monotone(place), 0
        lines = lines_at(place, self.sizes, self.twins, relabel=self.relabel)
        pairs: Iterator[tuple[Case, Case]] = (
            two for line in lines for two in combinations(line, 2)
        )
        if self.relabel and not self.metropolis:
            pairs = self._unlike(pairs, place, list(self._turns(place, place, adviser)))
        while batch := list(islice(pairs, 1 + _BATCH_ENTRIES // len(self.rows))):
            count += len(batch)
            first, second = (self._laws(np.array(side)) for side in zip(*batch, strict=True))
            if (held := ~(first.any(axis=1) & second.any(axis=1))).any():
                self.may_hold = True
                need(limit.is_met_by([Fraction(1)] * self.cells), _UNDERSTATED)
            elif monotone:
                # The two laws are each within `error`, and to add up their difference costs 2Fu.
                apart = np.minimum(1, abs((first - second) @ self.rows) + 4 * self.error)
                total = min(self.cells, apart.sum(axis=1).max() * (1 + 2.0**-48))
                fits = (apart <= list(map(_below, limit.each))).all()
                need(fits and total <= _below(limit.total), _UNDERSTATED)
            for both in zip(first, second, strict=True) if not (monotone or held.any()) else ():
                one, other = np.floor(np.array(both) * (1 - self.error) * UNIT).astype(np.int64)
                need(can_be_coupled(self.rows, one, other, UNIT, limit, adviser), _UNDERSTATED)
                adviser.tick()
            adviser.tick()
        return count

    def _laws(self, cases: Array) -> Array:
        """A row for each case, which is zero if heat-bath must hold. The chance that Metropolis holds
        is bounded only from below."""
        weights = np.tile(self.inner, (len(cases), 1))
        for places, table in self.outer:
            weights *= table[*cases[:, places].T]
        if not self.metropolis:
            totals = weights.sum(axis=1, keepdims=True)
            return weights / np.where(totals > 0, totals, 1)
        present = np.ravel_multi_index(cases[:, : self.cells].T, self.sizes[: self.cells])
        here = np.arange(len(cases)), present
        larger = np.maximum(weights, weights[here][:, None])
        laws: Array = weights / np.where(larger > 0, larger, 1) / self.proposals
        laws[here] = 0
        laws[here] = 1 - laws.sum(axis=1) - 2 * self.error
        return laws

    def _is_monotone(self, place: int) -> bool:
        """Whether, once some cells' two values are exchanged, every term pulls its ends together.

        One law then dominates the other (Holley 1974), so a coupling keeps them in order, and under it
        each cell differs only as much as its marginal does.
        """
        if self.metropolis or max(self.sizes) > 2:
            return False
        # Each place has a class, and a sign within it.
        classes = {p: (p, 1) for p in [*range(self.cells), place]}
        for label, places in self.terms:
            if len(classes.keys() & places) < 2:
                continue
            if (table := self.tables[label]).shape != (2, 2):
                return False
            along, across = table[0, 0] * table[1, 1], table[0, 1] * table[1, 0]
            pull = 1 if lower(along) >= upper(across) else -1
            (one, sign), (other, other_sign) = (classes[p] for p in places)
            turn = pull * sign * other_sign
            if (pull < 0 and upper(along) > lower(across)) or (one == other and turn < 0):
                return False
            classes = {
                p: (one, s * turn) if c == other else (c, s) for p, (c, s) in classes.items()
            }
        return True

    def _unlike(
        self, pairs: Iterator[tuple[Case, Case]], place: int, turns: list[list[int]]
    ) -> Iterator[tuple[Case, Case]]:
        """Leaves out pairs that equal an earlier one but for the names of the values, the `turns`,
        exchanges of twins, and which side is which."""
        class_of = {p: k for k, twins in enumerate(self.twins) for p in twins}
        others, seen = [p for p in class_of if p != place], set[str]()
        for pair in pairs:
            forms = []
            for images in range(len(self.sizes)), *turns:
                holders: dict[int, list[int]] = {0: [], 1: []}
                for p in others:
                    holders.setdefault(pair[0][p], []).append(class_of[images[p]])
                form = list(map(sorted, holders.values()))
                forms.append((sorted(form[:2]), sorted(form[2:])))
            if (key := repr(min(forms))) not in seen:
                seen.add(key)
                yield pair
