"""Checks lengths that depend on the values around a change, on a torus or a ring.

Every vertex has the same surroundings, so take the change at vertex 0. An update outside its window
leaves its length alone. After one inside, the two states differ at two vertices at most, and a path
that makes those changes in turn bounds their distance.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

from mixwell.checker.claims import Adviser, ByWindows, need, within
from mixwell.checker.moves import UNIT
from mixwell.checker.sites import SiteLaws
from mixwell.numbers import ROUNDOFF, lower, show
from mixwell.sealed.seal import Sealed
from mixwell.values import Array

_MOST_CODES, _MOST_FILLINGS, _LONGEST = 2**24, 2**26, 2**32


def check_windows(
    seal: Sealed, proof: ByWindows, gain: Fraction, adviser: Adviser
) -> dict[str, Any]:
    """`gain` is the share of a distance that a step must remove."""
    n, lengths = seal.graph.n, proof.lengths
    need(len(lengths) and within(lengths, 1, _LONGEST), "every length must be positive")
    ball = _Surroundings(seal, proof, adviser)
    fillings, falls = ball.fillings(), np.full(len(lengths), np.inf)
    for a, b in combinations(range(ball.count), 2):
        x, y = ball.changed(fillings, 0, a), ball.changed(fillings, 0, b)
        np.minimum.at(falls, ball.window_at(x, 0, a, b), ball.falls(x, y))
    met = np.isfinite(falls)
    gains = [Fraction(fall) / int(k) for fall, k in zip(falls[met], lengths[met], strict=True)]
    need(met.all(), "a window is listed twice, or cannot occur")
    need(
        min(gains) >= gain * n,
        f"window {gains.index(min(gains))} gains only {show(min(gains))}/n, not {show(gain * n)}/n",
    )
    spread = Fraction(n * int(lengths.max()), int(lengths.min()))
    return {"spread": spread, "cases": len(fillings) * math.comb(ball.count, 2), "gains": gains}


class _Surroundings:
    """Vertex 0, its window and their neighbours. A state gives each a position among the values."""

    def __init__(self, seal: Sealed, proof: ByWindows, adviser: Adviser) -> None:
        graph, laws, self.count = seal.graph, SiteLaws(seal, adviser), len(seal.values)
        self.graph, self.sides, self.adviser = graph, proof.sides, adviser
        self.lengths = proof.lengths.astype(float)
        self.allowed = np.ones((self.count,) * 2, bool) if seal.allowed is None else seal.allowed
        regular = graph.degrees.min() == graph.max_degree > 0
        need(regular and self.sides[0] * self.sides[1] == graph.n, "the graph is not that torus")
        near = np.sort(self._moved(np.arange(graph.n)[:, None], np.array(graph.neighbors(0))))
        need(np.array_equal(near.ravel(), graph.indices), "the graph is not that torus")
        self.window = np.asarray(np.ravel_multi_index(proof.offsets.T, self.sides, mode="wrap"))
        window = self.window.tolist()
        holds_neighbors = set(window) >= set(graph.neighbors(0))
        need(holds_neighbors and len({0, *window}) > len(window), "the offsets make no window")
        need(self.count ** (len(window) + 2) <= _MOST_CODES, "there are too many windows")
        ball = dict.fromkeys([0, *window, *(u for v in window for u in graph.neighbors(v))])
        self.column = {vertex: k for k, vertex in enumerate(ball)}
        self.move = laws.move(0, in_space=True)
        alike = len(self.move.twins) == 2 and (laws.kinds == laws.kinds[0]).all()
        need(alike and set(self.move.sizes) == {self.count}, "the update tells vertices apart")
        self.powers = self.count ** np.arange(len(window) + 2)
        values = np.array(seal.values)
        fits = proof.windows.shape == (len(self.lengths), len(self.powers))
        need(fits and np.isin(proof.windows, values).all(), "each window must have a length")
        order = np.argsort(values)
        keys = order[np.searchsorted(values[order], proof.windows)]
        keys[:, :2].sort()
        self.numbers = np.full(self.count * self.powers[-1], -1, np.int32)
        self.numbers[keys @ self.powers] = np.arange(len(keys))

    def _moved(self, vertices: Array | int, by: Array) -> Array:
        rows, columns = self.sides
        down, across = vertices // columns + by // columns, vertices % columns + by % columns
        return np.asarray(down % rows * columns + across % columns)

    def _columns(self, vertices: Sequence[int]) -> list[int]:
        return [self.column[u] for u in vertices if u in self.column]

    def _fits(self, x: Array, vertex: int) -> Array:
        """Whether the vertex's value may stand beside those of its neighbours that `x` has."""
        near = [k for k in self._columns(self.graph.neighbors(vertex)) if k < x.shape[1]]
        return np.asarray(self.allowed[x[:, [self.column[vertex]]], x[:, near]].all(axis=1))

    def fillings(self) -> Array:
        """All that allow any value at vertex 0."""
        x = np.full((1, 1), self.allowed.sum(axis=1).argmin(), np.int16)
        for vertex in list(self.column)[1:]:
            need(len(x) * self.count <= _MOST_FILLINGS, "a window has too many surroundings")
            added = np.tile(np.arange(self.count, dtype=np.int16), len(x))
            x = np.column_stack([x.repeat(self.count, axis=0), added])
            x = x[self._fits(x, vertex)]
        return x

    def changed(self, x: Array, vertex: int, value: int) -> Array:
        x = x.copy()
        x[:, self.column[vertex]] = value
        return x

    def window_at(self, x: Array, vertex: int, a: int, b: int) -> Array:
        """The number of the window of a change between a and b, at vertex 0 or a neighbour of it."""
        around = x.take([self.column[u] for u in self._moved(vertex, self.window).tolist()], axis=1)
        numbers: Array = self.numbers[around @ self.powers[2:] + min(a, b) + max(a, b) * self.count]
        need((numbers >= 0).all(), "a window is missing")
        return numbers

    def falls(self, x: Array, y: Array) -> Array:
        """For each row, at most the sum over vertices of how far an update there lowers distance."""
        a, b, longest = int(x[0, 0]), int(y[0, 0]), self.lengths.max()
        before, total = self.lengths[self.window_at(x, 0, a, b)], np.zeros(len(x))
        vertices = [0, *self.window.tolist()]
        for vertex in vertices:
            seen = self._columns([vertex, *self.graph.neighbors(vertex)])
            codes = np.hstack([x[:, seen], y[:, :1]]) @ self.count ** np.arange(len(seen) + 1)
            _, firsts, kind = np.unique(codes, return_index=True, return_inverse=True)
            joints = np.array([self._maximal(x[k, seen], y[k, seen]) for k in firsts])
            # What rounding has left unplaced ends at most two changes apart.
            total -= (UNIT - joints.sum(axis=(1, 2)))[kind] * 2 * longest
            for s, t in np.argwhere(joints.any(axis=0)).tolist():
                rows = np.flatnonzero(masses := joints[kind, s, t])
                after = self._distances(self.changed(x[rows], vertex, s), vertex, (a, b), (s, t))
                total[rows] += masses[rows] * (before[rows] - after)
            self.adviser.tick()
        # The terms' sizes add up to at most 2 × longest × UNIT for each vertex.
        terms = len(vertices) * (self.count**2 + 1)
        return total / UNIT - 4 * terms * ROUNDOFF * len(vertices) * float(longest)

    def _maximal(self, *cases: Array) -> list[list[int]]:
        """Masses, in `UNIT`s, of part of a coupling that keeps the two values equal where it can."""
        laws = [self.move.law((own, *sorted(near))) for own, *near in np.array(cases).tolist()]
        values = range(self.count)
        p, q = ([max(0, lower(law.get((k,), 0)) * UNIT // 1) for k in values] for law in laws)
        common = list(map(min, p, q))
        rest, joint = UNIT - sum(common), np.diag(common).tolist()
        for s, t in product(values, values) if rest else ():
            joint[s][t] += (p[s] - common[s]) * (q[t] - common[t]) // rest
        return joint

    def _distances(
        self, x: Array, vertex: int, old: tuple[int, int], new: tuple[int, int]
    ) -> Array:
        """From x to its partner: they have the `new` values at the vertex, and else the `old` at 0."""
        if vertex == 0:
            return self.lengths[self.window_at(x, 0, *new)] if new[0] != new[1] else np.zeros(1)
        if new[0] == new[1]:
            return self.lengths[self.window_at(x, 0, *old)]
        total, ways = np.zeros(len(x)), np.zeros(len(x))
        for halfway in self.changed(x, vertex, new[1]), self.changed(x, 0, old[1]):
            usable = self._fits(halfway, vertex)
            for at, values in (0, old), (vertex, new):
                total[usable] += self.lengths[self.window_at(halfway[usable], at, *values)]
            ways += usable
        need(ways.all(), "two changes cannot be made in turn")
        return total / ways
