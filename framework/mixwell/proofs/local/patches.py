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

import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.capabilities import Pairing
from mixwell.compose.model import is_derived
from mixwell.compose.sites import SiteChain, is_single_site
from mixwell.compose.tally import ReadsOrder, by_tally
from mixwell.engine.local.sites import Site
from mixwell.engine.running.step_errors import watching_steps
from mixwell.errors import Declined, NotApplicable, OverBudget
from mixwell.graph import Array
from mixwell.proofs.local.cases import Case, Cases, Law, Line, Pair, expanded
from mixwell.proofs.local.groups import OUTSIDE, Groups, Joint
from mixwell.proofs.local.shapes import PatchShape, ShapedRegions, require_sorting, require_studying
from mixwell.protocols import Chain, Coupling, Draw
from mixwell.sealed.pairwise import Pairwise
from mixwell.values import MANY

_PROBED_BRANCHES = 2_000
_SAMPLED_VALUES = 4


class Patches(Groups):
    """Vertex v is in the group `group_of[v]`, whose first vertex is `firsts[group]`.

    Unless `tallies`, every arrangement of the neighbours is a case of its own. Unless `choosing`, so
    is each for an update that draws a neighbour.
    """

    def __init__(
        self, chain: Chain, budget: Budget, *, tallies: bool = True, choosing: bool = True
    ) -> None:
        if not is_single_site(chain):
            raise NotApplicable("the chain does not update one uniformly picked vertex at a time")
        super().__init__(chain, budget)
        self.chain: SiteChain = chain
        self._choosing = choosing
        kinds, kind_of = np.unique(chain.site_kinds, return_inverse=True)
        codes = self.graph.degrees * np.int64(len(kinds)) + kind_of
        _, self.firsts, self.group_of, self.sizes = np.unique(codes, True, True, True)
        self.degrees, self.kinds = self.graph.degrees[self.firsts], chain.site_kinds[self.firsts]
        self._update, self._tallies, self._exchangeable = chain.update, tallies, False
        reads = 5 * rates.PYTHON * (self.degrees + len(self.values))
        if is_derived(chain):
            self._update, self._tallies = chain.plain_update.update, False
            self._exchangeable = chain.stated.exchangeable
            self.relabel = chain.stated.treats_values_alike
            # A coupling for each edge, or a field for each vertex, is made exact as it is read.
            coupled = isinstance(chain.stated, Pairwise) and chain.stated.weighted
            weighing = 2 * rates.FRACTION * (5 if coupled or len(kinds) > MANY else 1)
            reads += weighing * chain.plain_update.reads(self.degrees, len(self.values))  # type: ignore[arg-type]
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
        """An update may edit its list of neighbours, so each run of it needs a new one."""
        return Site(case[0], list(case[1:]), int(self.kinds[group]), self.chain.room)

    def law(self, group: int, case: Case) -> Law:
        """In any one case, whether or not the group has too many to try them all."""
        return expanded(partial(self._redraw, group, case), self._most_branches(group))

    def _most_branches(self, group: int) -> float:
        return max(_PROBED_BRANCHES, float(self.budget.seconds / self._branch_seconds[group]))

    def _cell(self, value: int) -> Case:
        if value not in self.values:
            raise Declined(f"the update returns {value!r}, which is not among the chain's values")
        return (value,)

    def _redraw(self, group: int, case: Case, draw: Draw) -> Case:
        return self._cell(self._update(self.site(group, case), draw))

    def _by_tally(self, group: int, case: Case, draw: Draw) -> Case:
        site = self.site(group, case)
        return self._cell(by_tally(self._update, site, draw, choosing=self._choosing))

    def _cases_of(self, group: int) -> Cases:
        cases = Cases(
            self.values,
            int(self.degrees[group]) + 1,
            partial(self._redraw, group),
            unordered=self._tallies or self._exchangeable,
            tallies=partial(self._by_tally, group) if self._tallies else None,
            most_branches=self._most_branches(group),
            width=max(_PROBED_BRANCHES, len(self.values)),
            shared=self._laws,
        )
        mixed = tuple(self.values[k % len(self.values)] for k in range(cases.places))
        with suppress(OverBudget):
            cases.probe(mixed, _PROBED_BRANCHES)
        return cases

    def joint(self, coupling: Coupling) -> Joint | None:
        if (update_sites := Pairing.of(coupling).update_sites) is None:
            return None

        def joint(group: int, pair: Pair, draw: Draw) -> Pair:
            one, other = update_sites(self.site(group, pair[0]), self.site(group, pair[1]), draw)
            return self._cell(one), self._cell(other)

        return joint

    @property
    def law_seconds(self) -> Array:
        """For one case of each group, if the update draws once among its values."""
        return np.asarray(self._branch_seconds * len(self.values))

    def seconds(self, group: int) -> float:
        """To try every case."""
        cases = self.cases(group)
        return min(1e300, cases.count * (cases.width + 1) * float(self._branch_seconds[group]))

    def _least_seconds(self) -> Array:
        """As `seconds`, for all groups at once, with two branches and the shortest walk."""
        count, degrees = len(self.values), self.degrees
        with np.errstate(over="ignore"):
            if self._tallies or self._exchangeable:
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
                # A group may turn out part-way to read its neighbours' order, and then costs more.
                while group not in self.known and least[group] <= left:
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
        with suppress(ReadsOrder):
            for line in cases.walk.lines_at(0):
                for case in line:
                    cases.law(case)
                tick()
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
