"""Costs of an update that is run in every case, exactly, under the optimal coupling or the author's."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial

import attrs
import numpy as np

from mixwell import rates
from mixwell.errors import Declined, NotApplicable
from mixwell.numbers import Number, show, surely_positive, upper
from mixwell.proofs.local.cases import Case, CaseWalk, Law, Pair, expanded, gap_between
from mixwell.proofs.local.costs import Cost, Coupled, optimally, patch_example
from mixwell.proofs.local.groups import EXPOSED, INSIDE, OUTSIDE, Groups
from mixwell.proofs.local.shapes import PatchShape
from mixwell.proofs.path_coupling.rows import (
    BALL_UNIT,
    FINEST_UNIT,
    common_unit,
    round_down,
    units_below,
)
from mixwell.protocols import Coupling

_FEW_PAIRS, _RENAMINGS = 2_000, 200


class OwnCosts:
    def __init__(self, groups: Groups, coupling: Coupling | None) -> None:
        self.joint = None if coupling is None else groups.joint(coupling)
        if coupling is not None and self.joint is None:
            raise NotApplicable("the coupling is not written on a pair of patches")
        self.groups, self.shapes = groups, groups.shapes
        self.position = {value: k for k, value in enumerate(groups.values)}
        self._seems_symmetric = cache(self._try_renaming)
        self._solved: dict[tuple[int, int], Coupled] = {}

    def _walk(self, group: int) -> CaseWalk:
        """An author's coupling may tell apart cases that the update cannot.

        If those are many, it is taken at one pair of each class that the values' names make, and
        extended to the others by the update's symmetry. That is done only if it seems the same.
        """
        cases = self.groups.cases(group)
        if self.joint is not None:
            own = self.groups.seal.cases
            walk = CaseWalk.of(cases.values, cases.places, unordered=bool(own and own.unordered))
            many = self.groups.relabel and walk.count_pairs(0) > _FEW_PAIRS
            return attrs.evolve(walk, relabel=many and self._seems_symmetric(group))
        return attrs.evolve(cases.walk, relabel=self.groups.relabel)

    def _try_renaming(self, group: int) -> bool:
        assert self.joint is not None
        chance, cases = random.Random(0), self.groups.cases(group)
        for _ in range(_RENAMINGS):
            # Few values, so that they often repeat.
            some = chance.sample(cases.values, min(len(cases.values), cases.places))
            x = chance.choices(some, k=cases.places)
            y, place = x.copy(), chance.randrange(cases.places)
            y[place] = chance.choice([value for value in cases.values if value != x[place]])
            names = chance.sample(cases.values, len(cases.values))

            def renamed(pair: Pair, names: list[int] = names) -> Pair:
                return tuple(names[a] for a in pair[0]), tuple(names[a] for a in pair[1])

            pair = tuple(x), tuple(y)
            one, other = (expanded(partial(self.joint, group, p)) for p in (pair, renamed(pair)))
            gaps = (gap_between(p, other.get(renamed(ends), 0)) for ends, p in one.items())
            if any(map(surely_positive, gaps)):
                return False
        return True

    def seconds(self, group: int) -> float:
        cases, walk = self.groups.cases(group), self._walk(group)
        each = (cases.width + 1) * (2 * rates.STEP + 10 * rates.PYTHON * cases.places)
        comparing = 7.5 * rates.FRACTION + (0 if self.joint is None else 6 * each)
        # In every class of twins, a walk has about as many pairs.
        pairs = walk.count_pairs(0) + walk.count_pairs(cases.places - 1) * (len(walk.twins) - 1)
        return min(2 * pairs, cases.count) * each + pairs * comparing

    def costs(self, group: int, tick: Callable[[], None]) -> list[Cost]:
        found = list[Cost]()
        walk, law = self._walk(group), cache(partial(self._law, group))
        for place, *twins in walk.twins:
            found.append(cost := self._cost(group, walk, place, law, tick))
            found += [attrs.evolve(cost, cases=0)] * len(twins)
        return found

    def _cost(
        self,
        group: int,
        walk: CaseWalk,
        place: int,
        law: Callable[[Case], Law],
        tick: Callable[[], None],
    ) -> Cost:
        shape = self.shapes[group].shape
        cost = Cost([Fraction(0)] * shape.cells, by_symmetry=walk.relabel)
        for pair in walk.pairs_at(place):
            if not (self._is_allowed(shape, pair[0]) and self._is_allowed(shape, pair[1])):
                continue
            cost.cases += 1
            laws = law(pair[0]), law(pair[1])
            if self.joint is not None:
                joint = expanded(partial(self.joint, group, pair))
                cost.add_coupled(pair, self._checked(group, pair, joint, laws))
            else:
                if (key := (id(laws[0]), id(laws[1]))) not in self._solved:
                    self._solved[key] = self._optimal(laws)
                cost.add_coupled(pair, self._solved[key])
            tick()
        return cost

    def _is_allowed(self, shape: PatchShape, case: Case) -> bool:
        if (allowed := self.groups.allowed) is None:
            return True
        edges = (places for label, places in shape.terms if label in (OUTSIDE, INSIDE))
        return all(allowed[self.position[case[a]], self.position[case[b]]] for a, b in edges)

    def _law(self, group: int, case: Case) -> Law:
        found, shape = self.groups.cases(group).law(case), self.shapes[group].shape
        if (allowed := self.groups.allowed) is None:
            return found
        exposed = [places[0] for label, places in shape.terms if label == EXPOSED]
        for cells in found:
            changed = [self.position[cells[k]] for k in exposed if cells[k] != case[k]]
            after = cells + case[shape.cells :]
            if not (allowed[changed].all() and self._is_allowed(shape, after)):
                raise Declined("the update may leave the chain's space")
        return found

    def _optimal(self, laws: tuple[Law, Law]) -> Coupled:
        fillings = sorted(laws[0] | laws[1], key=lambda cells: [self.position[a] for a in cells])
        masses, unit, _ = round_down(
            [{cells: law.get(cells, 0) for cells in fillings} for law in laws]
        )
        first, second = np.array(masses, np.int64)
        return optimally(np.array(fillings), first, second, unit)

    def _checked(
        self, group: int, pair: Pair, joint: dict[Pair, Number], laws: tuple[Law, Law]
    ) -> Coupled:
        """An author's joint law, unless its marginals are not the update's laws."""
        doubt = Fraction(0)
        for side, true in enumerate(laws):
            marginal = defaultdict[Case, Number](int)
            for both, p in joint.items():
                marginal[both[side]] += p
            for cells in sorted(marginal.keys() | true.keys()):
                got, wanted = marginal[cells], true.get(cells, 0)
                if surely_positive(gap := gap_between(got, wanted)):
                    example = patch_example(self.groups.graph, self.shapes[group], pair)
                    raise Declined(
                        f"the coupling has a wrong marginal: it gives the {('first', 'second')[side]} "
                        f"patch's region the values ({', '.join(map(str, cells))}) with probability "
                        f"{show(got)}, where the chain does so with {show(wanted)}, at vertex "
                        f"{example['vertex']}",
                        {"counterexample": example},
                    )
                doubt += upper(gap)
        if common_unit(laws, FINEST_UNIT) is None:
            # The check rounds such laws to couple them, and must find no greater cost than this.
            doubt += Fraction(8 * sum(map(len, laws)), FINEST_UNIT)
        unit = (not doubt and common_unit([joint], BALL_UNIT)) or BALL_UNIT
        mass = np.array([units_below(p, unit) for p in joint.values()], object)
        left, right = map(np.array, zip(*joint, strict=True))
        return Coupled(left, right, mass, unit, unit - int(mass.sum()) + math.ceil(doubt * unit))
