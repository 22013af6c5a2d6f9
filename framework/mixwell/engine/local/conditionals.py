"""A vertex's weights given its neighbours, laid out so that a compiled update can read them.

Each class has `log_weight(site, position)`, for the value at that position among the target's, and
the `kinds` that its sites must have.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Protocol

import attrs
import numpy as np

from mixwell.engine.local.sites import Site
from mixwell.graph import Array
from mixwell.numbers import Logarithm, Number
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target
from mixwell.values import MANY, picked, reals

INDEXES_SAFELY = True


class Conditional(Protocol):
    @property
    def kinds(self) -> Array: ...
    def log_weight(self, site: Site, position: int) -> Logarithm: ...


def logarithms(tables: Iterable[Iterable[Number]]) -> list[Logarithm]:
    return [Logarithm.of(entry) for table in tables for entry in table]


def positions_of(values: Sequence[int]) -> list[int]:
    """`positions[value − values[0]]` is the value's place among them."""
    return np.searchsorted(values, np.arange(values[0], values[-1] + 1)).tolist()  # type: ignore[no-any-return]


@attrs.frozen(eq=False)
class TwoValued:
    """Only the number of neighbours with the higher value matters."""

    kinds: Array
    own: Sequence[Logarithm]
    beside: list[Logarithm]
    high: int

    def log_weight(self, site: Site, position: int) -> Logarithm:
        highs = site.around.count(self.high)
        total = self.own[2 * site.kind + position] + self.beside[2 * position + 1] * highs
        return total + self.beside[2 * position] * (len(site.around) - highs)


@attrs.frozen(eq=False)
class EqualEdges:
    kinds: Array
    own: Sequence[Logarithm]
    beside: list[Logarithm]
    width: int
    lowest: int
    positions: list[int]

    def log_weight(self, site: Site, position: int) -> Logarithm:
        total = self.own[self.width * site.kind + position]
        for seen in site.around:
            total += self.beside[self.width * position + self.positions[seen - self.lowest]]
        return total


@attrs.frozen(eq=False)
class CoupledEdges(EqualEdges):
    """Each vertex is a kind of its own, through which it finds its edges' couplings."""

    row_of: Sequence[int]
    first_edge: Sequence[int]
    couplings: Sequence[Fraction]

    def log_weight(self, site: Site, position: int) -> Logarithm:
        total = self.own[self.width * self.row_of[site.kind] + position]
        edge = self.first_edge[site.kind]
        for seen in site.around:
            entry = self.beside[self.width * position + self.positions[seen - self.lowest]]
            total += entry * self.couplings[edge]
            edge += 1
        return total


@attrs.frozen(eq=False)
class AnyFactors:
    """Kind k has `sizes[k]` values, and the `terms` from `firsts[k]` up to `firsts[k + 1]`.

    A term is: where its table starts in `entries`, the vertex's stride, and its first and end row of
    `others`. Such a row is: a place among the neighbours, that one's stride, and its last value.
    `entries` start with the weights 0 and 1.
    """

    kinds: Array
    sizes: Array
    firsts: Array
    terms: Array
    others: Array
    entries: list[Logarithm]

    def log_weight(self, site: Site, position: int) -> Logarithm:
        if position >= self.sizes[site.kind]:
            return self.entries[0]
        total, others = self.entries[1], self.others
        for term in range(self.firsts[site.kind], self.firsts[site.kind + 1]):
            at = self.terms[term, 0] + self.terms[term, 1] * position
            for k in range(self.terms[term, 2], self.terms[term, 3]):
                at += others[k, 1] * min(site.around[others[k, 0]], others[k, 2])
            total += self.entries[at]
        return total


def conditional_of(target: Target) -> Conditional:
    if not isinstance(target, Pairwise):
        return _any_factors(target)
    (rows, row_of), values, graph = target.vertex_tables, target.values, target.graph
    beside, strengths = logarithms(target.edge_table), target.strengths
    own: Sequence[Logarithm]
    if len(rows) > MANY:
        own = reals(target.rough_vertex_logs.ravel(), target.vertex_logarithm)
    else:
        own = logarithms(rows)
    if len(values) == 2 and strengths.edges is None:
        return TwoValued(row_of, own, beside, values[1])
    if strengths.edges is None:
        return EqualEdges(row_of, own, beside, len(values), values[0], positions_of(values))
    return CoupledEdges(
        kinds=np.arange(graph.n, dtype=np.int32),
        own=own,
        beside=beside,
        width=len(values),
        lowest=values[0],
        positions=positions_of(values),
        row_of=row_of.astype(np.int32).data,
        first_edge=graph.starts,
        couplings=picked(strengths.levels, strengths.edges),
    )


def strides_of(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


_Other = tuple[int, int, int]
_Term = tuple[int, int, tuple[_Other, ...]]


def _any_factors(target: Target) -> AnyFactors:
    graph, entries = target.graph, logarithms([[0, 1]])
    sizes, around = [0] * graph.n, [list[_Term]() for _ in range(graph.n)]
    for scopes, table in target.factors:
        start, strides = len(entries), strides_of(table.shape)
        entries += logarithms([table.flat])
        neutral = all(type(entry) is int and entry == 1 for entry in table.flat)
        for scope in scopes.tolist():
            for vertex, stride, size in zip(scope, strides, table.shape, strict=True):
                sizes[vertex] = size
                if not neutral:
                    places = np.searchsorted(graph.neighbors(vertex), scope).tolist()
                    axes = zip(scope, places, strides, table.shape, strict=True)
                    rows = tuple((at, step, end - 1) for v, at, step, end in axes if v != vertex)
                    around[vertex].append((start, stride, rows))
    numbers: dict[tuple[int, tuple[_Term, ...]], int] = {}
    keys = zip(sizes, (tuple(sorted(some)) for some in around), strict=True)
    kinds = [numbers.setdefault(key, len(numbers)) for key in keys]
    terms, others = [], list[_Other]()
    for _, some in numbers:
        for start, stride, rows in some:
            terms.append((start, stride, len(others), len(others) + len(rows)))
            others += rows
    return AnyFactors(
        np.array(kinds),
        np.array([size for size, _ in numbers]),
        np.array([0, *accumulate(len(some) for _, some in numbers)]),
        np.array(terms, int).reshape(-1, 4),
        np.array(others, int).reshape(-1, 3),
        entries,
    )
