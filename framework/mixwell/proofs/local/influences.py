"""How much one vertex's value can change another's update.

R[u, v] bounds the total variation between u's update laws in two assignments that differ only at
v. It comes from trying every case of the update, or from the tables that the update is derived
from. Failing those it comes from the chain's own formula, and is then only conditional.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.checker.claims import InfluenceTable
from mixwell.checker.influences import check_influences
from mixwell.errors import Declined, OverBudget
from mixwell.graph import Array, Graph
from mixwell.numbers import Ball, Number, lower, number, show, upper
from mixwell.proofs.certificates.adviser import SearchingAdviser, contradicting_rejection
from mixwell.proofs.local.cases import Cases, variation
from mixwell.proofs.local.patches import Patches
from mixwell.proofs.local.table_bounds import general_bounds, has_sharp_bounds, sharp_bounds
from mixwell.sealed.seal import Sealed

if TYPE_CHECKING:
    from mixwell.finite import Sparse

# To lay the influences out along the edges, and to check weights against them.
_EDGE_BYTES = 80
# Of the budget: for cases that can gain little on a sharp bound, and for sampled ones.
_SHARE_TO_SHARPEN, _SHARE_TO_SAMPLE = 1 / 100, 1 / 10
# Comparing the cases' laws takes the fourth power of the number of values.
_MOST_VALUES_TO_SHARPEN = 12
_WORTH_WAITING_SECONDS = 600
_GRID = 2**100

Bounds = dict[int, list[Number]]
"""By group: a vertex's influence on itself, then each neighbour's, or one figure for them all."""


@attrs.frozen(eq=False, kw_only=True)
class Influences(InfluenceTable):
    """The matrix R of influences, where R[u, v] bounds how far a change at v moves the law of u's
    update. Its entries are positions in `table`: `own[v]` for R[v, v], and `edges` in step with
    `graph.indices`.

    `sources` counts the groups of vertices by how theirs are known. If the chain's own formula was
    needed, `condition` says so.
    """

    seal: Sealed
    exact: bool
    sources: dict[str, int]
    condition: str | None
    true: bool
    """Whether they are the influences themselves, and not only bounds on them."""
    lacking_time: bool
    """Whether more time would have let the cases be tried in place of the coarsest bounds."""

    @property
    def graph(self) -> Graph:
        return self.seal.graph

    def refusal(self, radius: float, budget: Budget, details: Mapping[str, object]) -> Declined:
        """The true reason to decline, given that R has at least this spectral radius, from 1 up."""
        what = "the influences" if self.true else "the bounds on the influences"
        cause = f"{what} are too strong: their spectral radius is at least {show(radius)}"
        if not self.lacking_time:
            return Declined(cause, details)
        return OverBudget(
            f"the update has too many cases to try in the budget of {budget.seconds:g} s, and the "
            "bounds on its influences that its tables give are too coarse; raise --budget"
        )

    def across(self, table: Array) -> Sparse:
        """R apart from its diagonal, with the entries of this table in the place of `table`'s."""
        from scipy.sparse import csr_array

        graph = self.graph
        return csr_array((table[self.edges], graph.indices, graph.indptr), (graph.n, graph.n))


def influences_of(patches: Patches, *, checked: bool = True) -> Influences:
    """The `Influences` of a single-site chain's `patches`, over all assignments, allowed or not.

    Any two of those are joined by changing each differing vertex once. They have passed the checker,
    unless the caller leaves that to an `Argument`.
    """
    if patches.seal.cases and not patches.formula:
        patches = _with_every_case(patches)
    seal, graph, condition = patches.seal, patches.graph, patches.seal.condition
    patches.budget.require(
        rates.SORT * graph.m, "weighing the influences", memory=_EDGE_BYTES * graph.m
    )
    if seal.target:
        table, own, edges = general_bounds(seal)
        has_influence = graph.m or table[0] or own.any()
        bounds, source = _sharpened(seal, patches) if has_influence else Bounds(), "from_tables"
    else:
        table, own, edges = [1], np.zeros(graph.n, np.int32), np.zeros(2 * graph.m, np.int32)
        bounds, source = _by_cases_or_formula(patches), "by_formula"
        if not patches.complete:
            degree = min(patches.degrees[g] for g in bounds if g not in patches.known)
            condition = (
                f"the chain's influence formula, only sampled at degree {degree:,}, is right"
            )
    firsts, strides = np.full(len(patches), -1, np.int32), np.zeros(len(patches), bool)
    for group, found in bounds.items():
        firsts[group], strides[group] = len(table), len(found) > 2
        table += found
    first = firsts[patches.group_of]
    sharper = np.repeat(first + 1, graph.degrees)
    if strides.any():
        place = np.arange(len(edges)) - np.repeat(graph.indptr[:-1], graph.degrees)
        sharper += place * np.repeat(strides[patches.group_of], graph.degrees)
    own = np.where(first < 0, own, first)
    edges = sharper if len(bounds) == len(patches) else np.where(sharper, sharper, edges)
    # A number that nothing uses must not spoil the common denominator.
    used = np.zeros(len(table), bool)
    used[own] = used[edges] = True
    table = [value if wanted else 0 for value, wanted in zip(table, used, strict=True)]
    exact = not any(isinstance(value, Ball) for value in table)
    sources = {"derived": len(patches.known), "from_tables": 0, "by_formula": 0}
    sources[source] = len(patches) - len(patches.known)
    rounded = [min(rounded_up(value), Fraction(1)) for value in table]
    coarse = source == "from_tables" and len(bounds) < len(patches)
    true = patches.complete or (not coarse and not condition and len(seal.values) == 2)
    lacking_time = coarse and patches.try_within(0) < _WORTH_WAITING_SECONDS
    supposed = np.zeros(0, int)
    if seal.cases and not patches.complete:
        supposed = np.flatnonzero(~np.isin(patches.group_of, list(patches.known)))
    known = {"exact": exact, "sources": sources, "true": true, "lacking_time": lacking_time}
    influences = Influences(rounded, own, edges, supposed, seal=seal, condition=condition, **known)  # type: ignore[arg-type]
    if checked:
        with contradicting_rejection():
            check_influences(seal, influences, SearchingAdviser())
    return influences


def rounded_up(influence: Number) -> Fraction:
    """The grid is far coarser than a ball, so that another computation of the number is no larger."""
    top = upper(influence)
    is_short = top.denominator <= _GRID and not isinstance(influence, Ball)
    return top if is_short else Fraction(math.ceil(top * _GRID), _GRID)


def _sharpened(seal: Sealed, patches: Patches) -> Bounds:
    budget, bounds = patches.budget, Bounds()
    commonest = np.argsort(-patches.sizes, kind="stable")
    each = 150 * rates.FRACTION
    commonest = commonest[: int(budget.seconds / each)]
    # Where most vertices have a field of their own, to sharpen a few would gain nothing.
    if has_sharp_bounds(seal) and 2 * patches.sizes[commonest].sum() >= seal.graph.n:
        with budget.task("bounding the influences") as progress:
            for group in commonest.tolist():
                if (found := sharp_bounds(seal, patches, group)) is not None:
                    bounds[group] = found
                progress(len(bounds) / len(patches))
    # With two values, those are the true influences already.
    worth_trying = 2 < len(seal.values) <= _MOST_VALUES_TO_SHARPEN
    if len(bounds) < len(patches) or worth_trying:
        needed = patches.try_within(budget.seconds * _SHARE_TO_SHARPEN)
        if needed < budget.seconds / 2 and not bounds:
            patches.try_within(budget.seconds)
    for group, cases in patches.known.items():
        if group in bounds and len(seal.values) > _MOST_VALUES_TO_SHARPEN:
            continue
        true = influences_in(cases)
        sharp = bounds.get(group, true)
        # The two are often equal, and the bound from the tables may then be the exact one.
        bounds[group] = [min(pair, key=upper) for pair in zip(sharp, true, strict=True)]
    return bounds


def _with_every_case(patches: Patches) -> Patches:
    """These patches, all tried. If they are too many, those of the update in no order will do."""
    budget = patches.budget
    if budget.allows(patches.try_within(budget.seconds * _SHARE_TO_SHARPEN)):
        patches.try_within(budget.seconds)
    if patches.complete:
        return patches
    if not patches.unordered:
        return _with_every_case(patches.supposing_no_order())
    raise OverBudget(
        f"the update has too many cases to try, at degrees up to {patches.degrees.max():,}, in "
        f"the budget of {budget.seconds:g} s; a Model needs none tried"
    )


def _by_cases_or_formula(patches: Patches) -> Bounds:
    budget, formula = patches.budget, patches.formula
    patches.try_within(budget.seconds)
    bounds = {group: influences_in(cases) for group, cases in patches.known.items()}
    if formula is None:
        return bounds
    claims = [
        list(map(number, formula(degree, kind)))
        for degree, kind in zip(patches.degrees.tolist(), patches.kinds.tolist(), strict=True)
    ]
    for group, claim in enumerate(claims):
        if min(map(upper, claim)) < 0:
            raise Declined(
                f"the chain's influence formula is negative at degree {patches.degrees[group]}"
            )
        for place, true in enumerate(bounds.setdefault(group, claim)):
            _hold(claim[min(place, 1)], true, patches, group)
    for group, (place, line) in patches.sampled_lines(budget.seconds * _SHARE_TO_SAMPLE):
        for pair in combinations([patches.law(group, case) for case in line], 2):
            _hold(claims[group][min(place, 1)], variation(*pair), patches, group)
    return bounds


def _hold(claimed: Number, true: Number, patches: Patches, group: int) -> None:
    if lower(true) > upper(claimed):
        degree, kind = int(patches.degrees[group]), int(patches.kinds[group])
        example = {"degree": degree, "kind": kind, "formula": claimed, "update": true}
        raise Declined(
            f"the chain's influence formula gives {show(claimed)} at degree {degree}, "
            f"but its update has an influence of {show(true)}",
            {"counterexample": example},
        )


def influences_in(cases: Cases) -> list[Number]:
    """The influence of the vertex itself, and then that of each neighbour or of any."""
    laws = {id(law): law for law in cases.distinct_laws}
    places = max(2, len(cases.walk.twins))
    lines = [set[frozenset[int]]() for _ in range(places)]
    for place, line in cases.lines():
        lines[place].add(frozenset(id(cases.law(case)) for case in line))
    pairs = [{pair for line in some for pair in combinations(sorted(line), 2)} for some in lines]
    moved = {}
    for a, b in set().union(*pairs):
        check_clock()
        moved[a, b] = variation(laws[a], laws[b])
    return [max((moved[pair] for pair in some), key=upper, default=0) for some in pairs]
