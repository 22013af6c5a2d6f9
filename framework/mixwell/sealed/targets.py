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
    is_possible,
    number,
    surely_positive,
    upper,
)
from mixwell.protocols import State

Weight: TypeAlias = Number | Numeral
Weights: TypeAlias = "Weight | Array | Sequence[Weights]"

# Floats hold the logarithms of the weights to nine places, if they are at most this.
_WIDEST_LOG_SPAN = 10**7
_FARTHEST_LOG_LEVEL = 1_000


class Factor(NamedTuple):
    """A table of exact weights, with an axis for each vertex in any one row of `scopes`.

    It is indexed by positions among the target's values. Those past the end of an axis weigh 0.
    """

    scopes: Array
    table: Array


class Target(ABC):
    """A state gives each vertex one of the `values`, and weighs `constant` times an entry of each
    factor."""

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
        """Every vertex is in at least one."""

    @property
    def exchangeable(self) -> bool:
        """Whether a vertex is sure to treat all its neighbours alike."""
        return False

    @property
    def treats_values_alike(self) -> bool:
        """Whether its values are 0, 1, …, and to rename them is sure to change no weight."""
        return False

    def levelled(self) -> Target:
        """The same weights, with a table's common factor moved into `constant` where it is so
        large or so small that floats would lose the differences between the entries."""
        return self

    def weight(self, state: State) -> Number:
        positions = np.searchsorted(self.values, np.array(state))
        total = Logarithm.of(self.constant)
        for scopes, table in self.factors:
            if (positions[scopes] >= table.shape).any():
                return 0
            cells = np.ravel_multi_index(tuple(positions[scopes].T), table.shape)
            for cell, count in zip(*np.unique(cells, return_counts=True), strict=True):
                total += Logarithm.of(table.flat[cell]) * int(count)
        return total.number


def common_factor(entries: Iterable[Number], power: float = 1) -> Number | None:
    """What to divide a table by, if its entries to this `power` are all very far from 1."""
    possible = list(filter(is_possible, entries))
    logs = [float(Logarithm.of(entry)) * power for entry in possible] or [0]
    factor = None
    if min(logs) > _FARTHEST_LOG_LEVEL or max(logs) < -_FARTHEST_LOG_LEVEL:
        factor = possible[0]
        logs = [float(Logarithm.of(divided(entry, factor))) * power for entry in possible]
    if max(logs) - min(logs) > _WIDEST_LOG_SPAN:
        raise InputError(
            f"two weights in one table differ by a factor of over e^{_WIDEST_LOG_SPAN:,}, beside "
            "which floats would lose the others; to forbid a value, give it the weight 0"
        )
    return factor


def divided(weight: Weight, factor: Number) -> Number:
    weight = checked_weight(weight)
    return (Logarithm.of(weight) - Logarithm.of(factor)).number if is_possible(weight) else 0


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
    """Any product of tables. Variable v takes the values 0 … `sizes[v]` − 1.

    Each of the `tables` is a pair: some variables, and their weights with the last variable changing
    fastest. Variables that share a table are neighbours in the `graph`.

    >>> Factors([2, 2], [((0, 1), [[2, 1], [1, 2]]), ((1,), [1, 3])]).weight((1, 1))
    Fraction(6, 1)
    """

    sizes: Sequence[int]
    tables: Sequence[tuple[Sequence[int], Weights]]
    names: Sequence[Hashable] | None = None
    """Of the variables, if they have any."""

    def levelled(self) -> Factors:
        common = [common_factor(table.flat) for _, table in self.factors]
        if all(factor is None for factor in common):
            return self
        tables: list[tuple[Sequence[int], Weights]] = [((), self.constant)]
        for (scopes, table), factor in zip(self.factors, common, strict=True):
            entries = table if factor is None else [divided(entry, factor) for entry in table.flat]
            tables += [(scope, entries) for scope in scopes.tolist()]
            if factor is not None:
                tables.append(((), (Logarithm.of(factor) * len(scopes)).number))
        return attrs.evolve(self, tables=tables)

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
