"""The patches of a single-site chain, whose regions have one cell.

Vertices of one degree and kind have the same patches. A case gives the vertex's value and then its
neighbours'.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from math import lgamma

import attrs
import numpy as np
from typing_extensions import override

from mixwell import rates
from mixwell.budget import Budget
from mixwell.capabilities import InfluenceFormula
from mixwell.compose.local import plain_base
from mixwell.engine.draws.expand import branches
from mixwell.engine.local.coupled import CoupledSites, local_form
from mixwell.engine.local.own_updates import arrangement_for
from mixwell.engine.local.sites import Site
from mixwell.engine.local.steppers import (
    SiteStepper,
    stepper_of,
)
from mixwell.engine.running.step_errors import watching_steps
from mixwell.errors import Declined, NotApplicable, OverBudget
from mixwell.graph import Array
from mixwell.numbers import surely_positive
from mixwell.proofs.local.cases import Case, Cases, Law, Line, Pair, expanded, variation, width_of
from mixwell.proofs.local.groups import OUTSIDE, Groups, Joint
from mixwell.proofs.local.shapes import PatchShape, ShapedRegions, require_sorting, require_studying
from mixwell.protocols import Chain, Coupling, Draw
from mixwell.sealed.pairwise import Pairwise
from mixwell.values import MANY

_PROBED_BRANCHES = 2_000
_SAMPLED_VALUES = 4
_SHARE_FOR_ORDERS = 1 / 10
_NO_ORDER = (
    "the order of `site.around` makes no difference to the update, which was only sampled; add the "
    "line `unordered = True` to its class to be sure of that"
)


class Patches(Groups):
    """A single-site chain's vertices, in groups that have the same cases. Vertex v is in the group
    `group_of[v]`, whose first vertex is `firsts[group]`.

    Each arrangement of the neighbours is a case of its own, unless the law is known not to depend
    on it. With `by_draws` that must hold for the draws too, and with `ordered` it is never enough.
    """

    def __init__(
        self, chain: Chain, budget: Budget, *, by_draws: bool = False, ordered: bool = False
    ) -> None:
        if not isinstance(stepper := stepper_of(chain), SiteStepper):
            raise NotApplicable("the chain does not update one uniformly picked vertex at a time")
        super().__init__(stepper, budget)
        self.chain, self.formula = stepper, InfluenceFormula.of(plain_base(chain)).influence
        kinds, kind_of = np.unique(stepper.site_kinds, return_inverse=True)
        codes = self.graph.degrees * np.int64(len(kinds)) + kind_of
        _, self.firsts, self.group_of, self.sizes = np.unique(codes, True, True, True)
        self.degrees, self.kinds = self.graph.degrees[self.firsts], stepper.site_kinds[self.firsts]
        self.unordered = bool(self.seal.cases and self.seal.cases.unordered and not ordered)
        self._notices_symmetry = self.seal.cases is not None and not (by_draws or ordered)
        reads = 5 * rates.PYTHON * (self.degrees + len(self.values))
        if target := self.seal.target:
            self.unordered, self.relabel = target.exchangeable, target.treats_values_alike
            # A coupling for each edge, or a field for each vertex, is made exact as it is read.
            coupled = isinstance(target, Pairwise) and target.weighted
            weighing = 2 * rates.FRACTION * (5 if coupled or len(kinds) > MANY else 1)
            reads += weighing * stepper.plain_update.reads(self.degrees, len(self.values))
        self._branch_seconds = 3 * rates.BRANCH + reads
        self.known: dict[int, Cases] = {}
        """The groups whose every case has been tried."""

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def complete(self) -> bool:
        return len(self.known) == len(self)

    @cached_property
    def shapes(self) -> list[ShapedRegions]:
        graph, found = self.graph, []
        require_sorting(2 * graph.m, self.budget)
        require_studying(len(self), self.budget)
        members = np.split(np.argsort(self.group_of, kind="stable"), np.cumsum(self.sizes)[:-1])
        for some, degree in zip(members, self.degrees.tolist(), strict=True):
            shape = PatchShape(1, degree + 1, tuple((OUTSIDE, (0, k + 1)) for k in range(degree)))
            around = graph.indices[graph.indptr[some, None] + np.arange(degree)]
            found.append(ShapedRegions(shape, some, np.column_stack([some, around])))
        return found

    def site(self, group: int, case: Case) -> Site:
        """A new `Site` for a `case`. An update may edit its neighbours, so each run needs one."""
        return Site(case[0], list(case[1:]), int(self.kinds[group]), self.chain.room)

    def law(self, group: int, case: Case) -> Law:
        """The update's law in one `case`, even if its `group` has too many to try them all."""
        if self.seal.cases:
            return self.seal.cases.law(int(self.kinds[group]), case)
        return expanded(partial(self._derived, group, case), self._most_branches(group))

    def _most_branches(self, group: int) -> float:
        return max(_PROBED_BRANCHES, float(self.budget.seconds / self._branch_seconds[group]))

    def _cell(self, value: int) -> Case:
        if value not in self.values:
            raise Declined(f"the update returns {value!r}, which is not among the chain's values")
        return (value,)

    def _derived(self, group: int, case: Case, draw: Draw) -> Case:
        return (self.chain.plain_update.update(self.site(group, case), draw),)

    @override
    def _cases_of(self, group: int) -> Cases:
        places, width = int(self.degrees[group]) + 1, max(_PROBED_BRANCHES, len(self.values))
        mixed = tuple(self.values[k % len(self.values)] for k in range(places))
        with suppress(OverBudget):
            if self.seal.cases is None:
                width = sum(
                    1 for _ in branches(partial(self._derived, group, mixed), _PROBED_BRANCHES)
                )
            elif len(self.values) <= _PROBED_BRANCHES:
                width = width_of(self.seal.cases.tree(int(self.kinds[group]), mixed))
        law_in = partial(self.law, group)
        return Cases(self.values, places, law_in, self.unordered, width, self._laws)

    @override
    def joint(self, coupling: Coupling) -> Joint | None:
        if not isinstance(form := local_form(coupling), CoupledSites):
            return None
        # The sites are arranged as for this chain, whichever the coupling was made with.
        form = attrs.evolve(form, for_one=(one := arrangement_for(self.seal)), for_other=one)

        def joint(group: int, pair: Pair, draw: Draw) -> Pair:
            one, other = form.update_sites(
                self.site(group, pair[0]), self.site(group, pair[1]), draw
            )
            return self._cell(one), self._cell(other)

        return joint

    def supposing_no_order(self) -> Patches:
        """The patches of the same update with its neighbours in increasing order, which is this
        chain if the order makes no difference. Declines if a sample shows one."""
        assert self.seal.cases is not None
        for group, (_, line) in self.sampled_lines(self.budget.seconds * _SHARE_FOR_ORDERS):
            for case in line:
                laws = self.law(group, case), self.law(group, (case[0], *sorted(case[1:])))
                if surely_positive(variation(*laws)):
                    raise OverBudget(
                        "the update depends on the order of its neighbours, so it has too many cases "
                        f"to try, at degrees up to {self.degrees.max():,}, in the budget of "
                        f"{self.budget.seconds:g} s"
                    )
        cases = attrs.evolve(self.seal.cases, unordered=True)
        seal = attrs.evolve(self.seal, cases=cases, condition=_NO_ORDER)
        return Patches(attrs.evolve(self.chain, seal=seal), self.budget)

    @property
    def law_seconds(self) -> Array:
        """The estimated time of one case of each group, if the update draws once."""
        return np.asarray(self._branch_seconds * len(self.values))

    def seconds(self, group: int) -> float:
        """The estimated time to try every case of a `group`."""
        cases = self.cases(group)
        return min(1e300, cases.count * (cases.width + 1) * float(self._branch_seconds[group]))

    def _least_seconds(self) -> Array:
        """As `seconds`, for all groups at once, with two branches and the shortest walk."""
        count, degrees = len(self.values), self.degrees
        with np.errstate(over="ignore"):
            if self.unordered:
                # There are C(d + count − 1, d) multisets of d values.
                distinct, which = np.unique(degrees, return_inverse=True)
                logs = [
                    lgamma(d + count) - lgamma(d + 1) - lgamma(count) for d in distinct.tolist()
                ]
                arounds = np.exp(logs).round()[which]
            else:
                arounds = np.power(float(count), degrees)
            return np.asarray(count * arounds * 2 * self._branch_seconds)

    @watching_steps()
    def try_within(self, seconds: float) -> float:
        """Try all the cases of as many groups as fit, the most vertices for their cost first.

        Returns a lower bound on the seconds that all of them would take.
        """
        least = self._least_seconds()
        with self.budget.task("trying the update's cases") as progress:
            left = seconds
            cheap = np.flatnonzero(least <= seconds)
            for group in cheap[np.argsort((least / self.sizes)[cheap], kind="stable")].tolist():
                if group not in self.known and least[group] <= left:
                    left -= self.law_seconds[group]
                    least[group] = self.seconds(group)
                    if least[group] <= left:
                        left -= least[group]
                        self._try(group, partial(progress, 1 - left / seconds))
                if left < self._branch_seconds[0]:
                    break
        return float(np.minimum(least, 1e290).sum())

    def _try(self, group: int, tick: Callable[[], None]) -> None:
        cases = self.cases(group)
        for line in cases.walk.lines_at(0):
            for case in line:
                cases.law(case)
            tick()
        if self._notices_symmetry:
            cases.notice_symmetry()
        self.known[group] = cases

    def sampled_lines(self, seconds: float) -> Iterator[tuple[int, Line]]:
        """Some lines of the groups that were not tried in full, with their groups.

        Most faults show where nearly all the neighbours agree, so those come first.
        """
        chance, untried = random.Random(0), np.setdiff1d(np.arange(len(self)), list(self.known))
        groups = np.random.default_rng(0).permutation(untried).tolist()
        with self.budget.task("sampling the update's cases") as progress:
            left = seconds
            for turn in range(200):
                for group in groups:
                    line = self._some_line(int(self.degrees[group]), turn, chance)
                    if (left := left - len(line[1]) * self.law_seconds[group]) < 0 and turn:
                        return
                    progress(1 - max(0, left) / seconds)
                    yield group, line
                    if left < 0:
                        return

    def _some_line(self, degree: int, turn: int, chance: random.Random) -> Line:
        count = len(self.values)
        values = sorted(chance.sample(self.values, min(count, _SAMPLED_VALUES)))
        usual, other = values[turn % len(values)], chance.choice(values)
        odd = [0, 1, 2, degree // 2, chance.randint(0, degree)][min(turn // 8, 3 + turn % 2)]
        around = [other] * min(odd, degree) + [usual] * (degree - min(odd, degree))
        if turn >= 64:
            around = chance.choices(values, [chance.random() ** 3 for _ in values], k=degree)
        chance.shuffle(around)
        case = [chance.choice(values), *around]
        place = chance.randint(1, degree) if degree and turn % 8 < 6 else 0
        return place, [(*case[:place], value, *case[place + 1 :]) for value in values]

    def text(self, case: Case) -> str:
        shown = ", ".join(map(str, case[1:25])) + (", …" if len(case) > 25 else "")
        return f"a vertex with the value {case[0]} and the neighbours [{shown}]"
