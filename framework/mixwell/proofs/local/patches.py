"""The one enumerator of what a single-site update can do.

A *patch* is all that an update sees. Vertices of one degree and kind have the same patches, and form
a *group*. A *case* gives the vertex's value and then its neighbours', and a *line* is some cases
that differ in one place, in the order of the values there. Influences, orders, balance and lower
bounds are all read off the lines.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, product
from math import lgamma
from typing import Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.compose.model import is_derived
from mixwell.compose.sites import Site, SiteChain, is_single_site
from mixwell.compose.tally import ReadsOrder, by_tally
from mixwell.compose.targets import Pairwise
from mixwell.engine.draws.expand import branches, law
from mixwell.engine.running.step_errors import blaming_the_step, watching_steps
from mixwell.errors import Declined, NotApplicable, OverBudget
from mixwell.graph import Array
from mixwell.numbers import Number, identity_of
from mixwell.protocols import Chain, Draw
from mixwell.spaces import Assignments
from mixwell.values import MANY

Case = tuple[int, ...]
Law = dict[int, Number]
Line = tuple[int, list[Case]]
"""The place that varies, which is 0 for the vertex itself, and the cases."""

_PROBED_BRANCHES = 2_000
_SAMPLED_VALUES = 4


@attrs.frozen(eq=False)
class Cases:
    """The update's law in every case of one group. Equal laws are one object.

    If `unordered`, the neighbours' order was seen not to matter, so they are listed in increasing
    order only, and place 1 stands for any of them.
    """

    values: Sequence[int]
    degree: int
    unordered: bool
    laws: dict[Case, Law]

    def lines(self) -> Iterator[Line]:
        values = sorted(self.values)
        if not self.unordered:
            for place in range(self.degree + 1):
                for rest in product(values, repeat=self.degree):
                    yield place, [(*rest[:place], value, *rest[place:]) for value in values]
            return
        for around in combinations_with_replacement(values, self.degree):
            yield 0, [(own, *around) for own in values]
        for rest in combinations_with_replacement(values, self.degree - 1) if self.degree else ():
            arounds = [sorted((*rest, value)) for value in values]
            for own in values:
                yield 1, [(own, *around) for around in arounds]


class Patches:
    """Vertex v is in the group `group_of[v]`, whose first vertex is `firsts[group]`.

    Unless `tallies`, every arrangement of the neighbours is a case of its own. Unless `choosing`, so
    is each for an update that draws a neighbour.
    """

    def __init__(
        self, chain: Chain, budget: Budget, *, tallies: bool = True, choosing: bool = True
    ) -> None:
        if not is_single_site(chain):
            raise NotApplicable("the chain does not update one uniformly picked vertex at a time")
        graph, space = chain.graph, chain.space
        fits = isinstance(space, Assignments) and space.graph.n == graph.n
        if not (fits and space.values == chain.values):
            raise Declined(
                "the chain's space is not made of assignments of its values to its graph"
            )
        self.chain: SiteChain = chain
        self.budget, self.values, self._choosing = budget, chain.values, choosing
        kinds, kind_of = np.unique(chain.site_kinds, return_inverse=True)
        codes = graph.degrees * np.int64(len(kinds)) + kind_of
        _, self.firsts, self.group_of, self.sizes = np.unique(codes, True, True, True)
        self.degrees, self.kinds = graph.degrees[self.firsts], chain.site_kinds[self.firsts]
        self._update, self._tallies, self._exchangeable = chain.update, tallies, False
        reads = 5 * rates.PYTHON * (self.degrees + len(self.values))
        if is_derived(chain):
            self._update, self._tallies = chain.plain_update.update, False
            self._exchangeable = chain.stated.exchangeable
            # A coupling for each edge, or a field for each vertex, is made exact as it is read.
            coupled = isinstance(chain.stated, Pairwise) and chain.stated.weighted
            weighing = 2 * rates.FRACTION * (5 if coupled or len(kinds) > MANY else 1)
            reads += weighing * chain.plain_update.reads(self.degrees, len(self.values))  # type: ignore[arg-type]
        self._branch_seconds = 3 * rates.BRANCH + reads
        self._probed: dict[int, tuple[int, bool]] = {}
        self.known: dict[int, Cases] = {}
        """The groups whose every case has been tried."""

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def complete(self) -> bool:
        return len(self.known) == len(self)

    def site(self, group: int, case: Case) -> Site:
        return Site(case[0], list(case[1:]), int(self.kinds[group]), self.chain.room)

    def law(self, group: int, case: Case) -> Law:
        return self._law(self._update, group, case)

    def _law(self, update: Callable[[Site, Any], int], group: int, case: Case) -> Law:
        most = max(_PROBED_BRANCHES, self.budget.seconds / self._branch_seconds[group])
        with blaming_the_step():
            found = law(partial(update, self.site(group, case)), most)
        if strays := [value for value in found if value not in self.values]:
            raise Declined(
                f"the update returns {strays[0]!r}, which is not among the chain's values"
            )
        return found

    @property
    def law_seconds(self) -> Array:
        """For one case of each group, if the update draws once among its values."""
        return self._branch_seconds * len(self.values)  # type: ignore[no-any-return]

    def _case_counts(self, degrees: Any, *, unordered: bool) -> Any:
        count = len(self.values)
        with np.errstate(over="ignore"):
            if not unordered:
                return count * np.power(float(count), degrees)
            # There are C(d + count − 1, d) multisets of d values.
            distinct, which = np.unique(degrees, return_inverse=True)
            logs = [lgamma(d + count) - lgamma(d + 1) - lgamma(count) for d in distinct.tolist()]
            return count * np.exp(logs).round()[which]

    def _tallied(self, site: Site, draw: Draw) -> int:
        return by_tally(self._update, site, draw, choosing=self._choosing)

    def _probe(self, group: int) -> tuple[int, bool]:
        """From one case: the update's branches, and whether the neighbours' order may not matter."""
        if group not in self._probed:
            case = tuple(self.values[k % len(self.values)] for k in range(self.degrees[group] + 1))
            site, width = self.site(group, case), max(_PROBED_BRANCHES, len(self.values))
            unordered = self._tallies or self._exchangeable
            for update in [self._tallied, self._update][not self._tallies :]:
                try:
                    with blaming_the_step():
                        width = sum(1 for _ in branches(partial(update, site), _PROBED_BRANCHES))
                except ReadsOrder:
                    unordered = False
                    continue
                except OverBudget:
                    pass
                break
            self._probed[group] = width, unordered
        return self._probed[group]

    def seconds(self, group: int) -> float:
        """To try every case."""
        width, unordered = self._probe(group)
        cases = self._case_counts(self.degrees[group], unordered=unordered)
        return min(1e300, float(cases) * (width + 1) * float(self._branch_seconds[group]))

    @watching_steps()
    def try_within(self, seconds: float, groups: Array | None = None) -> float:
        """Try all the cases of as many groups as fit, the most vertices for their cost first.

        Returns a lower bound on the seconds that all of them would take.
        """
        groups = np.arange(len(self)) if groups is None else groups
        unordered = self._tallies or self._exchangeable
        least = self._case_counts(self.degrees, unordered=unordered) * 2 * self._branch_seconds
        with self.budget.task("trying the update's cases") as progress:
            left = seconds
            cheap = groups[least[groups] <= seconds]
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
        return float(np.minimum(least[groups], 1e290).sum())

    def _try(self, group: int, tick: Callable[[], None]) -> None:
        (width, unordered), degree = self._probe(group), int(self.degrees[group])
        update, values = self._tallied if unordered and self._tallies else self._update, self.values
        arounds = (
            combinations_with_replacement(sorted(values), degree)
            if unordered
            else product(values, repeat=degree)
        )
        laws, distinct = dict[Case, Law](), dict[object, Law]()
        try:
            for around in arounds:
                for own in values:
                    found = self._law(update, group, (own, *around))
                    key = frozenset((value, identity_of(p)) for value, p in found.items())
                    laws[own, *around] = distinct.setdefault(key, found)
                tick()
        except ReadsOrder:
            self._probed[group] = width, False
        else:
            self.known[group] = Cases(values, degree, unordered, laws)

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


def variation(one: Law, other: Law) -> Number:
    """The total variation distance."""
    gaps: Iterator[Any] = (abs(one.get(a, 0) - other.get(a, 0)) for a in one.keys() | other.keys())
    return sum(gaps) * Fraction(1, 2)
