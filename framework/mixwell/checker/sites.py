"""The update of one vertex: its exact law, and bounds on its influences that need no cases.

docs/background/influences.md proves the bounds. A value of weight zero is never taken, and a vertex
that has no other holds.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np

from mixwell.checker.claims import Adviser, Term, need
from mixwell.checker.moves import ExactMove, sealed_move, variation
from mixwell.numbers import (
    Ball,
    Logarithm,
    Number,
    is_possible,
    lower,
    ratio,
    smaller,
    to_arb,
    to_ball,
    upper,
)
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case, Law
from mixwell.values import Array

_ONE, _NEUTRAL = Fraction(1), Logarithm.of(1)
_logarithms = np.vectorize(Logarithm.of, [object])


def _evenness(entries: Iterable[Number]) -> Number:
    """At most the least entry over the greatest."""
    entries = list(entries)
    least = min(map(lower, entries)) / (max(map(upper, entries)) or 1)
    return to_ball(least) if least and any(isinstance(e, Ball) for e in entries) else least


class SiteLaws:
    """For a seal whose moves each redraw one vertex. Its places are itself and its neighbours."""

    def __init__(self, seal: Sealed, adviser: Adviser) -> None:
        self.seal, self.adviser, self.graph, self.target = seal, adviser, seal.graph, seal.target
        self.count, self.metropolis = len(seal.values), seal.rule == "metropolis"
        self.flips, self.across = seal.flips and self.count > 1, cache(self._across)
        self.own = (_ONE if self.flips else 1 - Fraction(1, self.count)) * self.metropolis
        if cases := seal.cases:
            layout = (cases.first_read, self.graph.indptr), (cases.reads, self.graph.indices)
            need(all(np.array_equal(*pair) for pair in layout), "an update reads other vertices")

    @cached_property
    def kinds(self) -> Array:
        """Vertices of one kind and degree have the same update."""
        if self.seal.cases:
            return self.seal.cases.kinds
        if isinstance(target := self.target, Pairwise):
            return np.arange(self.graph.n) if target.weighted else target.vertex_tables[1]
        numbers: dict[Hashable, int] = {}
        return np.array([numbers.setdefault(tuple(some), len(numbers)) for some in self._terms])

    @cached_property
    def _terms(self) -> list[list[Term]]:
        """For a target that is not pairwise, the factors at each vertex."""
        assert self.target is not None
        found: list[list[Term]] = [[] for _ in range(self.graph.n)]
        places = [
            {u: k for k, u in enumerate([v, *self.graph.neighbors(v)])} for v in range(self.graph.n)
        ]
        for label, (scopes, _) in enumerate(self.target.factors):
            for scope in scopes.tolist():
                for vertex in scope:
                    found[vertex].append((label, tuple(map(places[vertex].__getitem__, scope))))
        return list(map(sorted, found))

    @cached_property
    def _evenness(self) -> list[Number]:
        """Of each factor, or of a pairwise target's edges."""
        assert self.target is not None
        if not isinstance(target := self.target, Pairwise):
            return [_evenness(table.flat) for _, table in target.factors]
        return [_evenness(target.edge_table.flat if target.alike is None else [1, target.alike])]

    def _across(self, labels: tuple[int, ...], coupling: Fraction = _ONE) -> Fraction:
        """A neighbour's influence through these tables, if the vertex never has to hold."""
        even = math.prod((self._evenness[label] for label in labels), start=_ONE)
        even = (Logarithm.of(even) * abs(coupling)).number if upper(even) else Fraction(0)
        moved = _ONE - even * even if self.metropolis else (_ONE - even) / (_ONE + even)
        return min(_ONE, upper(moved))

    def _couplings(self, target: Pairwise, vertex: int) -> list[Fraction]:
        (first, end), strengths = self.graph.starts[vertex : vertex + 2], target.strengths
        if strengths.edges is None:
            return [_ONE] * (end - first)
        return [strengths.levels[level] for level in strengths.edges[first:end].tolist()]

    def bounds(self, vertex: int) -> list[Fraction]:
        """The influence of each place is at most this. The last entry stands for the rest."""
        target, degree = self.target, int(self.graph.degrees[vertex])
        if target is None:
            return [_ONE, _ONE]
        if not isinstance(target, Pairwise):
            terms = self._terms[vertex]
            if not all(upper(self._evenness[label]) for label, _ in terms):
                return [_ONE, _ONE]
            through: list[list[int]] = [[] for _ in range(degree + 1)]
            for label, places in terms:
                for place in places:
                    through[place].append(label)
            return [self.own, *(self.across(tuple(labels)) for labels in through[1:])]
        if target.weighted:
            return [self.own, *(self.across((0,), j) for j in self._couplings(target, vertex))]
        may_hold = degree and target.safe_position is None
        general = [_ONE, _ONE] if may_hold else [self.own, self.across((0,))]
        if self.count == 2:
            return list(map(min, general, self._by_counts(target, vertex, degree) or general))
        return list(map(min, general, map(upper, self._if_alike(target, degree) or general)))

    def _if_alike(self, target: Pairwise, degree: int) -> Sequence[Number] | None:
        gain = target.alike
        if gain is None or (self.metropolis and (target.is_soft or self.flips)):
            return None
        if not degree or self.count == 1:
            return 0, 0
        if self.metropolis:
            return Fraction(degree, self.count), Fraction(1, self.count)
        if lower(gain) >= 1:
            others = (self.count - 1) * (Logarithm.of(gain) * (1 - degree)).number + _ONE
        elif upper(gain) <= 1:
            others = self.count - (degree - 1) * (_ONE - gain)
        else:
            return None
        total = others + gain - _ONE
        if lower(total) <= 0 or lower(others) < 1:
            return None
        return 0, (gain - _ONE if lower(gain) >= 1 else _ONE - gain) / total

    def _by_counts(self, target: Pairwise, vertex: int, degree: int) -> list[Fraction] | None:
        """Tries few high neighbours, few low ones, and as many as make the odds even."""
        row, edge = _logarithms(target.vertex_tables[0][self.kinds[vertex]]), self._edge_logs
        counts, forgets = {0, 1, degree - 1, degree}, target.is_soft and not self.metropolis
        if target.is_soft:
            slope = to_arb((edge[0, 0] + edge[1, 1] - edge[0, 1] * 2).number).log()
            odds = to_arb((row[0] - row[1] + (edge[0, 0] - edge[0, 1]) * degree).number).log()
            if (even := odds / slope).is_finite() and even.rad() < 0.25:
                middle = max(0, min(degree, math.floor(upper(Ball(even.mid())))))
                near = range(middle - 1, middle + 3) if forgets else range(middle - 2, middle + 4)
                counts = {*near} if forgets else {*near, *counts}
            elif not slope.is_zero():
                return None
        laws = {}
        for highs in sorted(k for k in counts if 0 <= k <= degree):
            logs = row + edge[:, 1] * highs + edge[:, 0] * (degree - highs)
            laws[highs] = [self._law(logs, own) for own in ((0,) if forgets else (0, 1))]
        steps = [(laws[k], laws[after]) for k, after in pairwise(laws) if after == k + 1]
        across = [moved for before, after in steps for moved in map(variation, before, after)]
        own = max(variation(some[0], some[-1]) for some in laws.values())
        return [own, max(across, default=Fraction(0))]

    @cached_property
    def _edge_logs(self) -> Array:
        assert isinstance(self.target, Pairwise)
        return _logarithms(self.target.edge_table)  # type: ignore[no-any-return]

    def move(self, vertex: int, *, in_space: bool) -> ExactMove:
        """If `in_space`, it has only the cases that the seal allows, and is seen to keep to them."""
        seal, target, size = self.seal, self.target, int(self.graph.degrees[vertex]) + 1
        if target is None:
            move = sealed_move(seal, int(self.kinds[vertex]), 1, size, range(1, size))
            move.notice_twins(self.adviser)
        else:
            sizes = [self.count] * size
            if isinstance(target, Pairwise):
                row = _logarithms(target.vertex_tables[0][target.vertex_tables[1][vertex]])
                weigh = partial(self._by_edges, target, row, self._couplings(target, vertex))
            else:
                terms = [(target.factors[k].table, places) for k, places in self._terms[vertex]]
                for table, places in terms:
                    for place, length in zip(places, table.shape, strict=True):
                        sizes[place] = length
                weigh = partial(_by_factors, [(_logarithms(t), on) for t, on in terms], sizes[0])
            twins = [[0], range(1, size)] if target.exchangeable else [[k] for k in range(size)]
            law_in = partial(self._law_beside, cache(weigh), cache(self._law_of))
            move = ExactMove(1, sizes, law_in, twins, target.treats_values_alike)
        if in_space and seal.allowed is not None:
            move.allowed, move.relabel = seal.allowed, False
            move.edges = [(0, place) for place in range(1, size)]
            move.require_closed()
        return move

    def _by_edges(
        self, target: Pairwise, row: Array, couplings: list[Fraction], around: Case
    ) -> tuple[Logarithm, ...]:
        logs, powers = row.copy(), Counter[int]()
        for seen, coupling in zip(around, couplings, strict=True):
            powers[seen] += coupling if target.weighted else 1  # type: ignore[assignment]
        for seen, power in powers.items():
            if target.alike is None:
                logs += self._edge_logs[:, seen] * power
            else:
                logs[seen] += Logarithm.of(target.alike) * power
        return tuple(logs)

    def _law_beside(
        self,
        weigh: Callable[[Case], tuple[Logarithm, ...]],
        law_of: Callable[[tuple[Logarithm, ...], int], Law],
        case: Case,
    ) -> Law:
        """Heat-bath has one law for all the vertex's own values."""
        law = law_of(weigh(case[1:]), case[0] * self.metropolis)
        return law or {case[:1]: _ONE}

    def _law(self, logs: Array, own: int) -> Law:
        return self._law_of(tuple(logs), own) or {(own,): _ONE}

    def _law_of(self, logs: tuple[Logarithm, ...], own: int) -> Law:
        """From the logarithms of the values' weights. It is empty if they are all zero."""
        possible = [k for k, log in enumerate(logs) if is_possible(log.factor)]
        if not possible:
            return {}
        if self.metropolis:
            law, share = Law(), Fraction(1, self.count - self.flips)
            for k in set(possible) - {own}:
                gain = (logs[k] - logs[own]).number if own in possible else _ONE
                law[k,] = share * smaller(_ONE, gain)
            holding = _ONE - sum(law.values())
            law |= {(own,): holding} if is_possible(holding) else {}
        else:
            best = max((logs[k] for k in possible), key=float)
            weights = {k: (logs[k] - best).number for k in possible}
            total = sum(weights.values())
            law = {(k,): ratio(weight, total) for k, weight in weights.items()}
        return law if len(law) > 1 else dict.fromkeys(law, _ONE)


def _by_factors(
    terms: list[tuple[Array, tuple[int, ...]]], size: int, around: Case
) -> tuple[Logarithm, ...]:
    cases = [(own, *around) for own in range(size)]
    return tuple(
        sum((table[tuple(case[p] for p in on)] for table, on in terms), _NEUTRAL) for case in cases
    )
