"""Path coupling with lengths that depend on what surrounds the change.

It is for a single-site chain on a torus or a ring, where every vertex has the same surroundings. A
*window* is the pair of values at the changed vertex, with the values within `radius` of it. After a
step, the distance is at most the length of a path that is written down here. So for each way to fill
the ball one larger, the expected change in distance is linear in the lengths.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product

import attrs
import numpy as np
from scipy.sparse import coo_array, csr_array

from mixwell import rates
from mixwell.errors import Declined, NotApplicable, OverBudget
from mixwell.finite import Sparse
from mixwell.graph import Array, Graph
from mixwell.numbers import Number, lower, ratio, smaller, upper
from mixwell.proofs.local.cases import Case, Law
from mixwell.proofs.local.costs import pair_example
from mixwell.proofs.local.patches import Patches
from mixwell.spaces import Assignments

WINDOW_UNIT = 2**34
"""In a proof by windows, probabilities are rounded to multiples of one over this."""
LONGEST = 2**20
"""The greatest length that a window may have."""
_MOST_WINDOWS = 2**22


@attrs.frozen(eq=False)
class Windows:
    """The cases of a proof whose lengths depend on the values around a disagreement. Vertex r ×
    columns + c is at (r, c) of a torus with these `sides`, and `offsets` make its window.

    `keys` has a row for each window: the two values, and then those at the offsets. Case k has the
    window `window_of[k]`. `changes @ lengths` is at least n × 2 × `WINDOW_UNIT` × each case's
    expected change in distance. `laws` has the update's law by own value and sorted neighbours.
    """

    graph: Graph
    sides: tuple[int, int]
    radius: int
    offsets: list[tuple[int, int]]
    keys: Array
    window_of: Array
    changes: Sparse
    laws: dict[Case, Law]
    forbidden: list[int] | None

    def example(self, window: int) -> dict[str, object]:
        """A `window` as a pair of patches around vertex 0."""
        a, b, *around = self.keys[window].tolist()
        rows, columns = self.sides
        vertices = [0, *(i % rows * columns + j % columns for i, j in self.offsets)]
        return pair_example(self.graph, vertices, ((a, *around), (b, *around)))

    def tables(self) -> dict[str, object]:
        """What a certificate states, so that its arithmetic can be redone without the chain."""
        return {
            "sides": list(self.sides),
            "radius": self.radius,
            "offsets": list(map(list, self.offsets)),
            "forbidden": self.forbidden,
            "unit": WINDOW_UNIT,
            "laws": [
                [*case, {str(value): _units_of(p) for (value,), p in law.items()}]
                for case, law in self.laws.items()
            ],
            "windows": self.keys.tolist(),
        }

    def drifts(self, lengths: Array) -> Array:
        """For each window, the largest change over its cases, in the units of `changes`."""
        firsts = np.searchsorted(self.window_of, np.arange(len(self.keys)))
        return np.maximum.reduceat(self.changes @ lengths, firsts)

    def least_gain(self, lengths: Array) -> tuple[Fraction, int]:
        """The k for which distance contracts by 1 − k/n, and the window that allows no more."""
        if not (lengths.dtype == np.int64 and 0 < lengths.min() <= lengths.max() <= LONGEST):
            raise Declined(f"lengths must be whole numbers from 1 to {LONGEST:,}")
        pairs = enumerate(zip(self.drifts(lengths).tolist(), lengths.tolist(), strict=True))
        return min((Fraction(-drift, 2 * WINDOW_UNIT * length), k) for k, (drift, length) in pairs)


def _moved(vertices: Array, by: Array | int, sides: tuple[int, int]) -> Array:
    (row, column), (down, across) = np.divmod(vertices, sides[1]), np.divmod(by, sides[1])
    return np.asarray((row + down) % sides[0] * sides[1] + (column + across) % sides[1])


def _torus_sides(graph: Graph) -> tuple[int, int]:
    """Sides for which every vertex's neighbours are those of vertex 0, moved along."""
    if graph.degrees.min() == graph.max_degree > 0:
        near, rows = graph.indices.reshape(graph.n, -1), np.arange(1, graph.n // 2 + 1)
        for side in rows[graph.n % rows == 0].tolist():
            sides = side, graph.n // side
            trials = (
                np.array([[graph.n - 1], [sides[1] - 1], [graph.n // 2]]),
                np.arange(graph.n)[:, None],
            )
            if all((np.sort(_moved(v, near[0], sides)) == near[v[:, 0]]).all() for v in trials):
                return sides
    raise NotApplicable("lengths by window need a torus or a ring, with its vertices in order")


def windows_of(patches: Patches, radius: int) -> Windows:
    """The `Windows` of this `radius` on a torus or a ring, with every case of a step beside each."""
    chain, budget = patches.chain, patches.budget
    graph, values = chain.graph, sorted(chain.values)
    # Every window holds the neighbours. On a dense graph, even finding the ball would take long.
    if graph.degrees.min() > math.log2(_MOST_WINDOWS):
        raise OverBudget(f"there are too many windows of radius {radius}")
    sides, count = _torus_sides(graph), len(values)
    ball, ends = [0], [1]
    for _ in range(radius + 1):
        ball = list(dict.fromkeys([*ball, *(u for v in ball for u in graph.neighbors(v))]))
        ends.append(len(ball))
    window, pairs = np.array(ball[1 : ends[radius]]), list(combinations(range(count), 2))
    if len(patches) > 1 or not pairs or list(chain.values) != values:
        raise NotApplicable("lengths by window need one kind of vertex, with its values in order")
    if len(pairs) * count ** len(window) > _MOST_WINDOWS:
        raise OverBudget(f"there are too many windows of radius {radius}")
    most = budget.seconds / (10 * rates.FRACTION) / len(pairs)
    states = _fillings(patches, ball, most)
    patches.try_within(budget.seconds / 4)
    if not (patches.complete and patches.known[0].unordered):
        raise Declined("lengths by window need an update that treats all its neighbours alike")
    changes = _Changes(patches, sides, ball, window)
    for pair in pairs:
        changes.add(states, *pair)
    return changes.windows(radius)


@attrs.frozen
class _Ball(Assignments):
    """Positions among the values. Vertex 0 is the centre, and holds the one that allows least."""

    table: Array

    def compatible(self, first: Array, second: Array) -> Array:
        return self.table[first, second]

    def _joining(self, rows: Array, vertex: int, placed: Array) -> Array:
        allowed = super()._joining(rows, vertex, placed)
        if vertex == 0:
            allowed &= np.equal(self.values, self.table.sum(axis=1).argmin())
        return allowed


def _fillings(patches: Patches, ball: list[int], most: float) -> Array:
    """Those of the ball that allow every value at its centre."""
    count, near = len(patches.values), [patches.graph.neighbors(vertex) for vertex in ball]
    table = np.ones((count, count), bool) if patches.allowed is None else patches.allowed
    links = [(k, ball.index(u)) for k, some in enumerate(near) for u in some if u in ball]
    blocks, found = [], 0
    for block in _Ball(Graph.from_arcs(ball, *np.transpose(links)), range(count), table).blocks():
        blocks.append(block)
        if (found := found + len(block)) > most:
            raise OverBudget("a window has too many surroundings to try within the budget")
    return np.concatenate(blocks)


class _Changes:
    """Gathers the terms of the linear map. Values are held as positions, and windows as numbers."""

    def __init__(
        self, patches: Patches, sides: tuple[int, int], ball: list[int], window: Array
    ) -> None:
        self.graph, self.values, self.cases = patches.graph, list(patches.values), patches.known[0]
        self.sides, self.window, self.allowed = sides, window, patches.allowed
        self.column = {vertex: k for k, vertex in enumerate(ball)}
        self.count, self.codes, self.size = len(self.values), list[Array](), 0
        self.terms: list[tuple[Array, Array, Array]] = []

    def _code(self, x: Array, vertex: int, a: int, b: int) -> Array:
        columns = [self.column[u] for u in _moved(self.window, vertex, self.sides).tolist()]
        powers = self.count ** np.arange(len(columns) + 1)
        return x[:, columns] @ powers[:-1] + (min(a, b) * self.count + max(a, b)) * powers[-1]  # type: ignore[no-any-return]

    def _is_allowed(self, x: Array, vertex: int) -> Array:
        if self.allowed is None:
            return np.ones(len(x), bool)
        near = [self.column[u] for u in self.graph.neighbors(vertex)]
        return np.asarray(self.allowed[x[:, [self.column[vertex]]], x[:, near]].all(axis=1))

    def _term(self, rows: Array, codes: Array, units: Array) -> None:
        self.terms.append((self.size + rows, codes, units))

    def _with(self, x: Array, vertex: int, value: int) -> Array:
        changed = x.copy()
        changed[:, self.column[vertex]] = value
        return changed

    def _moves(
        self, x: Array, y: Array, vertex: int
    ) -> Iterator[tuple[int, int, Array, Array, Array]]:
        """Each pair of new values under the maximal coupling, with the cases where it may occur, and
        its probability there in units, rounded down and up."""
        columns = [self.column[u] for u in (vertex, *self.graph.neighbors(vertex))]
        powers = self.count ** np.arange(len(columns))
        seen = (x[:, columns] @ powers) * (self.count * powers[-1]) + y[:, columns] @ powers
        _, firsts, kind = np.unique(seen, True, True)
        joints = [
            self._maximal(*(side[first, columns].tolist() for side in (x, y))) for first in firsts
        ]
        for s, t in product(range(self.count), repeat=2):
            low, high = np.array([_units_of(joint.get((s, t), 0)) for joint in joints])[kind].T
            rows = np.flatnonzero(high > 0)
            yield s, t, rows, low[rows], high[rows]

    def _maximal(self, *cases: list[int]) -> dict[tuple[int, int], Number]:
        one, other = (self.cases.law(tuple(self.values[p] for p in case)) for case in cases)
        chances = [[law.get((value,), 0) for value in self.values] for law in (one, other)]
        joint: dict[tuple[int, int], Number] = {
            (a, a): smaller(*p) for a, p in enumerate(zip(*chances, strict=True))
        }
        if one is not other:
            rests = [[p - joint[a, a] for a, p in enumerate(side)] for side in chances]
            for (a, p), (b, q) in product(*map(enumerate, rests)):
                if a != b and upper(p) > 0 and upper(q) > 0:
                    # Neither side has more to give, and with two values they give just that.
                    exact = self.count > 2 and lower(total := sum(rests[0])) > 0
                    joint[a, b] = ratio(p * q, total) if exact else smaller(p, q)
        return joint

    def add(self, states: Array, a: int, b: int) -> None:
        x, y = self._with(states, 0, a), self._with(states, 0, b)
        before = self._code(x, 0, a, b)
        for vertex in 0, *self.window.tolist():
            for s, t, rows, low, high in self._moves(x, y, vertex):
                left, right = self._with(x[rows], vertex, s), self._with(y[rows], vertex, t)
                if not (self._is_allowed(left, vertex) & self._is_allowed(right, vertex)).all():
                    raise Declined("the update may leave the chain's space")
                moved = (left != x[rows]).any(axis=1) | (right != y[rows]).any(axis=1)
                rows, left, right, low, high = (
                    part[moved] for part in (rows, left, right, low, high)
                )
                self._term(rows, before[rows], -2 * low)
                if vertex == 0 and s != t:
                    self._term(rows, self._code(left, 0, s, t), 2 * high)
                elif vertex and s == t:
                    self._term(rows, self._code(left, 0, a, b), 2 * high)
                elif vertex and len(rows):
                    self._two_changes(rows, high, (left, right), vertex, (a, b), (s, t))
        self.codes.append(before)
        self.size += len(states)

    def _two_changes(
        self,
        rows: Array,
        high: Array,
        sides: tuple[Array, Array],
        vertex: int,
        old: tuple[int, int],
        new: tuple[int, int],
    ) -> None:
        """Either change may come first. Where both ways are allowed, their mean is taken."""
        halfway = self._with(sides[0], vertex, new[1]), self._with(sides[1], vertex, new[0])
        open_ways = [self._is_allowed(state, vertex) for state in halfway]
        shares = 2 // np.sum(open_ways, axis=0)
        for state, usable in zip(halfway, open_ways, strict=True):
            for codes in self._code(state, 0, *old), self._code(state, vertex, *new):
                self._term(rows[usable], codes[usable], (high * shares)[usable])

    def windows(self, radius: int) -> Windows:
        codes, window_of = np.unique(np.concatenate(self.codes), return_inverse=True)
        rows, wanted, units = map(np.concatenate, zip(*self.terms, strict=True))
        columns = np.searchsorted(codes, wanted).clip(max=len(codes) - 1)
        if (codes[columns] != wanted).any():
            raise Declined("a step leads to a window that no case has")
        order = np.argsort(window_of, kind="stable")
        changes = csr_array(coo_array((units, (rows, columns)), shape=(self.size, len(codes))))
        digits = codes[:, None] // self.count ** np.arange(len(self.window) + 2) % self.count
        keys = np.array(self.values)[np.column_stack([digits[:, :-3:-1], digits[:, :-2]])]
        middle = np.array(self.sides) // 2
        places = np.column_stack(np.divmod(self.window, self.sides[1]))
        offsets = (places + middle) % self.sides - middle
        forbidden = None if self.allowed is None else [self.values[int(self.allowed[0, 0])]] * 2
        shifts = [(down, across) for down, across in offsets.tolist()]
        return Windows(
            self.graph,
            self.sides,
            radius,
            shifts,
            keys,
            window_of[order],
            changes[order],
            self.cases.laws,
            forbidden,
        )


def _units_of(chance: Number) -> list[int]:
    """Whole numbers below and above `WINDOW_UNIT` times the probability."""
    return [max(0, math.floor(lower(chance) * WINDOW_UNIT)), math.ceil(upper(chance) * WINDOW_UNIT)]
