"""A target that has weights on vertices and edges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import attrs
import numpy as np

from mixwell import limits
from mixwell.adjacency import Strengths
from mixwell.errors import InputError
from mixwell.numbers import (
    Logarithm,
    Number,
    Numeral,
    exp,
    identity_of,
    is_possible,
    lower,
    upper,
)
from mixwell.sealed.targets import (
    Factor,
    Target,
    Weight,
    checked_table,
    checked_weight,
)
from mixwell.values import MANY, Array, Converted, coded, exact_numbers, signs_of

if TYPE_CHECKING:
    from mixwell.graph import Graph


def _raised(table: Array, power: Fraction) -> Array:
    return checked_table((exp(Logarithm.of(entry) * power) for entry in table.flat), table.shape)


def _raised_at(table: Array, powers: Sequence[Fraction], position: int) -> Array:
    return _raised(table, powers[position])


def _by_label(items: Array, labels: Array, count: int) -> list[Array]:
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(items[np.argsort(labels, kind="stable")], ends[:-1])


@attrs.frozen
class Alike:
    """Edge weights for a `Pairwise` target: `weight` if the two ends are equal, and else 1."""

    weight: Number = attrs.field(converter=checked_weight)

    def __call__(self, first: int, second: int) -> Number:
        return self.weight if first == second else 1


@attrs.frozen(eq=False)
class Tabulated:
    """A function of one value or of two, that has been read once."""

    weights: dict[tuple[int, ...], Number]

    def __call__(self, *values: int) -> Number:
        return self.weights[values]


@attrs.frozen(eq=False)
class Pairwise(Target):
    """A target with weights on a `graph`: Π vertex(x_v)^field × Π edge(x_u, x_v)^coupling.

    `values` are whole numbers in increasing order. `edge` is symmetric, and 0 forbids a pair.
    `vertex` is positive, and may instead be a row of weights for each vertex. `couplings` has a
    number for each row of `graph.edges()`, or is `graph.strengths()`; by default all are 1.
    `fields` has a number for each vertex, likewise. Either may be an array of millions.

    >>> import mixwell
    >>> Pairwise(mixwell.as_graph("path:3"), (0, 1), Alike(2), couplings=[1, -1]).weight((0, 0, 1))
    Fraction(2, 1)
    """

    graph: Graph
    values: Sequence[int]
    edge: Callable[[int, int], Weight] = Alike(1)
    vertex: Callable[[int], Weight] | Sequence[Sequence[Weight]] | None = None
    couplings: Strengths | Sequence[Numeral] | Array | None = None
    constant: Number = attrs.field(default=1, converter=checked_weight)
    fields: Sequence[Numeral] | Array | None = None

    def __attrs_post_init__(self) -> None:
        values = self.values
        if isinstance(values, range):
            rising = values.step > 0
        else:
            rising = all(type(a) is int for a in values) and all(a < b for a, b in pairwise(values))
        if not (len(values) and rising and values[-1] - values[0] < limits.VERTICES):
            raise InputError("a target's values must be whole numbers, in increasing order")
        if self.fields is not None and not callable(self.vertex):
            raise InputError("fields need a function that gives a vertex's weights")
        if self.fields is not None and len(self.fields) != self.graph.n:
            raise InputError(
                f"{len(self.fields):,} fields were given for {self.graph.n:,} vertices"
            )

    @cached_property
    def strengths(self) -> Strengths:
        given, graph = self.couplings, self.graph
        if given is None or isinstance(given, Strengths):
            return given or Strengths([Fraction(1)])
        if len(given) != graph.m:
            raise InputError(f"{len(given):,} couplings were given for {graph.m:,} edges")
        weights = exact_numbers(given)
        return graph.from_arcs(graph.names, *graph.edges().T, weights=weights).strengths()

    @property
    def weighted(self) -> bool:
        """Whether the edges differ in their couplings."""
        return self.strengths.edges is not None

    @property
    def exchangeable(self) -> bool:
        return not self.weighted

    @property
    def treats_values_alike(self) -> bool:
        return self.alike is not None

    @cached_property
    def alike(self) -> Number | None:
        """The weight of an edge with equal ends, if that is all there is to the target."""
        plain = self.vertex is None and not self.weighted and self.values[0] == 0
        if plain and isinstance(self.edge, Alike) and self.values[-1] == len(self.values) - 1:
            return self._coupled(np.array([self.edge.weight], object))[0]  # type: ignore[no-any-return]
        return None

    @cached_property
    def edge_table(self) -> Array:
        """An edge's weights, by position among the values, with the coupling if all edges share it."""
        count = len(self.values)
        if count > limits.TABULATED_VALUES:
            most = limits.TABULATED_VALUES
            raise InputError(f"this needs a table of the edges' weights, so at most {most} values")
        weights = (self.edge(a, b) for a in self.values for b in self.values)
        table = checked_table(weights, (count, count))
        for a, b in combinations(range(count), 2):
            if lower(table[a, b]) > upper(table[b, a]) or lower(table[b, a]) > upper(table[a, b]):
                pair = self.values[a], self.values[b]
                raise InputError(f"an edge's weight must be symmetric, but is not at {pair}")
            table[b, a] = table[a, b]
        return self._coupled(table)

    def _coupled(self, table: Array) -> Array:
        levels = self.strengths.levels
        if not self.weighted and levels[0] == 1:
            return table
        if not all(map(upper, table.flat)):
            raise InputError("edges that forbid a pair of values can have no couplings")
        return table if self.weighted else _raised(table, levels[0])

    @cached_property
    def vertex_tables(self) -> tuple[Sequence[Array], Array]:
        """The distinct rows of weights, and the number of each vertex's.

        Many rows are made one at a time, so read `rough_vertex_logs` where floats will do.
        """
        if self.fields is None:
            return self.stated_rows
        (row_of, levels), (row,) = self.coded_fields, self.stated_rows[0]
        rows = Converted(np.arange(len(levels)), partial(_raised_at, row, levels))
        return rows if len(rows) > MANY else list(rows), row_of.astype(np.int32)

    @cached_property
    def rough_vertex_logs(self) -> Array:
        """The logarithms of the rows of `vertex_tables`, in floats."""
        logs = np.array([list(map(Logarithm.of, row)) for row in self.stated_rows[0]], float)
        if self.fields is None:
            return logs
        return np.outer(np.asarray(self.coded_fields[1], float), logs)

    def vertex_logarithm(self, entry: int) -> Logarithm:
        """The exact value of one entry of `rough_vertex_logs.flat`."""
        row, position = divmod(entry, len(self.values))
        if self.fields is None:
            return Logarithm.of(self.stated_rows[0][row][position])
        return Logarithm.of(self.stated_rows[0][0][position]) * self.coded_fields[1][row]

    @cached_property
    def coded_fields(self) -> tuple[Array, Sequence[Fraction]]:
        return coded(exact_numbers(self.fields))

    @cached_property
    def stated_rows(self) -> tuple[list[Array], Array]:
        count, n = len(self.values), self.graph.n
        if self.vertex is None or callable(self.vertex):
            rows = [checked_table(map(self.vertex or (lambda _: 1), self.values), (count,))]
            row_of = np.zeros(n, np.int8)
        elif len(self.vertex) != n:
            raise InputError(f"{len(self.vertex):,} rows of weights were given for {n:,} vertices")
        else:
            every, numbers = (
                [checked_table(row, (count,)) for row in self.vertex],
                dict[object, int](),
            )
            keys = (tuple(map(identity_of, row)) for row in every)
            row_of = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
            rows = [every[first] for first in np.unique(row_of, return_index=True)[1]]
        if not all(is_possible(weight) for row in rows for weight in row):
            raise InputError("a vertex's weights must be positive; state zeros with Factors")
        return rows, row_of

    @cached_property
    def allowed_pairs(self) -> Array:
        return np.vectorize(upper, [bool])(self.edge_table)  # type: ignore[no-any-return]

    @cached_property
    def is_soft(self) -> bool:
        """Whether no pair of values is forbidden."""
        return bool(self.allowed_pairs.all() if self.alike is None else upper(self.alike))

    @cached_property
    def safe_position(self) -> int | None:
        """The position of a value that may stand beside any other, if there is one."""
        if self.alike is not None:
            return 0 if self.is_soft else None
        return next(iter(np.flatnonzero(self.allowed_pairs.all(axis=1)).tolist()), None)

    @cached_property
    def attraction(self) -> int:
        """1 if raising a neighbour's value raises a vertex's conditional law, −1 if it lowers it,
        and 0 if neither is sure. That follows from the signs of the table's adjacent minors."""
        count = len(self.values)
        if self.safe_position is None:
            return 0
        if count > 2 and (self.alike is not None or not self.is_soft):
            return 0
        logs, signs = np.vectorize(Logarithm.of, [object])(self.edge_table), set[int]()
        diagonals = logs[:-1, :-1] + logs[1:, 1:], logs[:-1, 1:] + logs[1:, :-1]
        for along, across in zip(diagonals[0].flat, diagonals[1].flat, strict=True):
            one, other = (exp(along - across), 1) if self.is_soft else (exp(along), exp(across))
            if upper(one) > lower(other):
                signs.add(1)
            if lower(one) < upper(other):
                signs.add(-1)
        if self.weighted:
            couplings = set(np.unique(signs_of(self.strengths.levels)).tolist()) - {0}
            signs = {sign * coupling for sign in signs for coupling in couplings}
        return sum(signs) if signs else 1

    @cached_property
    def factors(self) -> list[Factor]:
        graph, (rows, row_of), levels = self.graph, self.vertex_tables, self.strengths.levels
        found = list(map(Factor, _by_label(np.arange(graph.n)[:, None], row_of, len(rows)), rows))
        if self.strengths.edges is None:
            return [*found, Factor(graph.edges(), self.edge_table)] if graph.m else found
        scopes = _by_label(graph.edges(), self.edge_levels, len(levels))
        return found + list(map(Factor, scopes, (_raised(self.edge_table, j) for j in levels)))

    @cached_property
    def edge_levels(self) -> Array:
        """For each row of `graph.edges()`, the position of its coupling in `strengths.levels`."""
        graph = self.graph
        if self.strengths.edges is None:
            return np.zeros(graph.m, np.int8)
        return self.strengths.edges[np.repeat(np.arange(graph.n), graph.degrees) < graph.indices]

    def edge_log_weights(self, block: Array) -> Array:
        """For states, one a row: the logarithm of what their edges weigh, in floats."""
        first, second = (block[:, ends] for ends in self.graph.edges().T)
        if self.alike is not None:
            return (first == second).sum(axis=1) * float(Logarithm.of(self.alike))  # type: ignore[no-any-return]
        table = np.vectorize(Logarithm.of, [object])(self.edge_table).astype(float)
        logs = table[np.searchsorted(self.values, first), np.searchsorted(self.values, second)]
        if self.weighted:
            logs *= np.array(self.strengths.levels, float)[self.edge_levels]
        return logs.sum(axis=1)  # type: ignore[no-any-return]

    def weight(self, state: Sequence[int]) -> Number:
        if self.alike is None:
            return super().weight(state)
        first, second = np.array(state)[self.graph.edges()].T
        equal = int(np.count_nonzero(first == second))
        return (Logarithm.of(self.alike) * equal + Logarithm.of(self.constant)).number
