"""A target read as bonds between equal values, which is the form that cluster moves need."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from mixwell import limits
from mixwell.errors import NotApplicable
from mixwell.graph import Array, Graph
from mixwell.numbers import Logarithm, identity_of, lower, upper
from mixwell.sealed.pairwise import Alike, Pairwise
from mixwell.sealed.targets import Target
from mixwell.values import MANY, reals, signs_of

_HALF = Fraction(1, 2)


@attrs.frozen(eq=False)
class Bonds:
    """A `target` that is like Ising's or Potts's, as bonds on its edges. Up to a constant, a state
    weighs exp(Σ B_uv [x_u = x_v] + Σ field_v(x_v)).

    B_uv is `unit` times the edge's coupling, so an Ising edge has B = 2J. `sign` is that of `unit`.
    `tilt` is what an edge of coupling 1 adds to the field of the second value at each end.

    >>> import mixwell
    >>> bonds = Bonds.of(mixwell.create("ising", graph="path:3", beta=-0.25).target)
    >>> float(bonds.unit), bonds.signs.tolist(), bonds.has_fields
    (-0.5, [-1], False)
    """

    target: Pairwise
    unit: Logarithm
    sign: int
    couplings: Sequence[Fraction]
    """The distinct couplings."""
    tilt: Logarithm | None = None

    @classmethod
    def of(cls, target: Target) -> Bonds:
        """The bonds of a `target`. Raises `NotApplicable` if it has no such form."""
        if not isinstance(target, Pairwise):
            raise NotApplicable("the target must have weights on vertices and edges only")
        couplings, tilt = target.strengths.levels, None
        if isinstance(target.edge, Alike) and upper(target.edge.weight):
            unit = Logarithm.of(target.edge.weight)
        else:
            unit, tilt = _read_table(target)
            # The table of equal edges includes their coupling.
            couplings = couplings if target.weighted else [Fraction(1)]
        return cls(target, unit, sign_of(unit), couplings, tilt)

    @property
    def graph(self) -> Graph:
        return self.target.graph

    @cached_property
    def arc_levels(self) -> Array:
        """For each entry of `graph.indices`, the position of its coupling in `couplings`."""
        levels = self.target.strengths.edges
        return np.zeros(len(self.graph.indices), np.int8) if levels is None else levels

    @cached_property
    def signs(self) -> Array:
        """The sign of B for each of the `couplings`, or 0 if there is no edge or no second value."""
        matters = self.graph.m > 0 and len(self.target.values) > 1
        return signs_of(self.couplings) * (self.sign if matters else 0)

    def size(self, level: int) -> Logarithm:
        """|B|, for that one of the `couplings`."""
        return self.unit * (self.sign * abs(self.couplings[level]))

    @cached_property
    def rough_couplings(self) -> Array:
        return np.asarray(self.couplings, float)

    @property
    def rough_sizes(self) -> Array:
        """Each `size`, in floats."""
        return np.asarray(abs(float(self.unit) * self.rough_couplings))

    @property
    def repels(self) -> bool:
        """Whether some edge favours unequal values."""
        return bool((self.signs < 0).any())

    @cached_property
    def has_fields(self) -> bool:
        """False only if every vertex is sure to weigh all values alike."""
        if self.tilt is None and self.target.vertex is None:
            return False
        (entries, _), count = self.fields, len(self.target.values)
        if len(entries) > MANY * count:
            return True
        later = (k for k in range(len(entries)) if k % count)
        return not all(is_same(entries[k - 1], entries[k]) for k in later)

    @cached_property
    def fields(self) -> tuple[Sequence[Logarithm], Array]:
        """Rows that hold a field for each value, end to end, and the number of each vertex's row.

        numpy takes the first as floats.
        """
        target, graph = self.target, self.graph
        rough, row_of = target.rough_vertex_logs, target.vertex_tables[1]
        if self.tilt is None:
            return reals(rough.ravel(), target.vertex_logarithm), row_of
        totals = np.bincount(graph.indices, self.rough_couplings[self.arc_levels], graph.n)
        rough = rough[row_of] + np.outer(totals, [0, float(self.tilt)])
        return reals(rough.ravel(), self._tilted), np.arange(graph.n)

    def _tilted(self, entry: int) -> Logarithm:
        assert self.tilt is not None
        (vertex, position), starts = divmod(entry, 2), self.graph.starts
        own = self.target.vertex_logarithm(2 * int(self.target.vertex_tables[1][vertex]) + position)
        levels = self.arc_levels[starts[vertex] : starts[vertex + 1]].tolist()
        return own + self.tilt * (position * sum(self.couplings[level] for level in levels))


def is_same(one: Logarithm, other: Logarithm) -> bool:
    """True only if the two are sure to be equal."""
    return one.power == other.power and identity_of(one.factor) == identity_of(other.factor)


def sign_of(logarithm: Logarithm) -> int:
    """Raises `NotApplicable` if it cannot be told."""
    if lower(logarithm.factor) == upper(logarithm.factor) == 1:
        return (logarithm.power > 0) - (logarithm.power < 0)
    weight = logarithm.number
    if lower(weight) <= 1 <= upper(weight):
        raise NotApplicable("two of the target's weights cannot be told apart")
    return 1 if lower(weight) > 1 else -1


def _read_table(target: Pairwise) -> tuple[Logarithm, Logarithm | None]:
    """The `unit` and the `tilt`."""
    count = len(target.values)
    if count > limits.TABULATED_VALUES or not target.is_soft:
        raise NotApplicable("the target's edges must allow every pair of values")
    logs = np.vectorize(Logarithm.of, [object])(target.edge_table)
    equal, unequal = logs[0, 0], logs[0, -1]
    if all(is_same(log, equal if a == b else unequal) for (a, b), log in np.ndenumerate(logs)):
        return (Logarithm.of(1) if is_same(equal, unequal) else equal - unequal), None
    if count > 2:
        raise NotApplicable("an edge's weight must depend only on whether its ends are equal")
    return _halved(equal + logs[1, 1] - unequal * 2), _halved(logs[1, 1] - equal)


def _halved(logarithm: Logarithm) -> Logarithm:
    # The root of a fraction is a ball, which could no longer be seen to be 1.
    if lower(logarithm.factor) == upper(logarithm.factor) == 1:
        return Logarithm(1, logarithm.power, float(logarithm.power)) * _HALF
    return logarithm * _HALF
