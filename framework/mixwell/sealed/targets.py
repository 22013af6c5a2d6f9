"""A stationary law, stated once as a product of small tables."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array, Graph
from mixwell.numbers import (
    Logarithm,
    Number,
    Numeral,
    identity_of,
    number,
    surely_positive,
    upper,
)

Weight: TypeAlias = Number | Numeral
Weights: TypeAlias = "Weight | Array | Sequence[Weights]"


class Factor(NamedTuple):
    """A table of exact weights, with an axis for each vertex in any one row of `scopes`.

    It is indexed by positions among the target's values. Those past the end of an axis weigh 0.
    """

    scopes: Array
    table: Array

    @property
    def is_symmetric(self) -> bool:
        """Whether it joins two vertices, whose order does not matter."""
        if self.table.ndim != 2 or len(set(self.table.shape)) > 1:
            return False
        return list(map(identity_of, self.table.flat)) == list(map(identity_of, self.table.T.flat))


class Target(ABC):
    """A law up to a factor. A state gives each vertex of the `graph` one of the `values`, and weighs
    `constant` times an entry of each factor."""

    if TYPE_CHECKING:

        @property
        def graph(self) -> Graph: ...
        @property
        def values(self) -> Sequence[int]: ...
        @property
        def constant(self) -> Number: ...

    @property
    @abstractmethod
    def factors(self) -> list[Factor]:
        """Pairs of an array of scopes and the table that they share. Every vertex is in a scope."""

    @property
    def exchangeable(self) -> bool:
        """Whether a vertex is sure to treat all its neighbours alike."""
        return False

    @property
    def treats_values_alike(self) -> bool:
        """Whether its values are 0, 1, …, and to rename them is sure to change no weight."""
        return False

    def weight(self, state: Sequence[int]) -> Number:
        positions = np.searchsorted(self.values, np.array(state))
        total = Logarithm.of(self.constant)
        for scopes, table in self.factors:
            if (positions[scopes] >= table.shape).any():
                return 0
            cells = np.ravel_multi_index(tuple(positions[scopes].T), table.shape)
            for cell, count in zip(*np.unique(cells, return_counts=True), strict=True):
                total += Logarithm.of(table.flat[cell]) * int(count)
        return total.number


def checked_weight(given: object) -> Number:
    weight = number(given)
    if not surely_positive(weight) and upper(weight) != 0:
        raise InputError(f"a target's weights must be positive or 0, not {given}")
    return weight


def checked_table(entries: Iterable[object], shape: Sequence[int]) -> Array:
    flat = np.fromiter(map(checked_weight, entries), object)
    if flat.size != math.prod(shape):
        raise InputError(f"a table of {flat.size:,} weights should have the shape {tuple(shape)}")
    return flat.reshape(shape)


@attrs.frozen(eq=False)
class Factors(Target):
    """A target that is any product of tables. Variable v takes the values 0 … `sizes[v]` − 1.

    Each of the `tables` is a pair: some variables, and their weights with the last variable changing
    fastest. Variables that share a table are neighbours in the `graph`.

    >>> Factors([2, 2], [((0, 1), [[2, 1], [1, 2]]), ((1,), [1, 3])]).weight((1, 1))
    Fraction(6, 1)
    """

    sizes: Sequence[int]
    tables: Sequence[tuple[Sequence[int], Weights]]
    names: Sequence[Hashable] | None = None
    """The names of the variables, if they have any."""

    @cached_property
    def graph(self) -> Graph:
        pairs = [pair for scope, _ in self.tables for pair in combinations(scope, 2)]
        names = range(len(self.sizes)) if self.names is None else self.names
        if len(names) != len(self.sizes):
            raise InputError(f"{len(names):,} names were given for {len(self.sizes):,} variables")
        return Graph.from_arcs(names, *np.array(pairs, int).reshape(-1, 2).T)

    @cached_property
    def values(self) -> range:
        return range(max(self.sizes))

    @cached_property
    def constant(self) -> Number:
        tables = (np.asarray(table, object) for scope, table in self.tables if not len(scope))
        alone = (checked_weight(table.flat[0]) for table in tables)
        return math.prod(alone, start=Fraction(1))

    @cached_property
    def factors(self) -> list[Factor]:
        ranges = [((v,), [1] * size) for v, size in enumerate(self.sizes)]
        scopes, tables = defaultdict[object, list[Sequence[int]]](list), {}
        for scope, given in *ranges, *self.tables:
            if len(set(scope)) < len(scope) or not all(0 <= v < len(self.sizes) for v in scope):
                raise InputError(f"the variables {tuple(scope)} repeat, or are not all there")
            if len(scope):
                nested, shape = np.asarray(given, object), tuple(self.sizes[v] for v in scope)
                if nested.ndim == len(shape) and nested.shape != shape:
                    raise InputError(
                        f"the table on the variables {tuple(scope)} should have the shape {shape}, "
                        f"not {nested.shape}"
                    )
                entries = list(map(number, nested.flat))
                if (key := (shape, *map(identity_of, entries))) not in tables:
                    tables[key] = checked_table(entries, shape)
                scopes[key].append(scope)
        return [Factor(np.array(scopes[key]), table) for key, table in tables.items()]
