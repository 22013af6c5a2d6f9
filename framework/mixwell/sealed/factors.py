"""A target that is any product of tables."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.numbers import (
    Number,
    identity_of,
    number,
)
from mixwell.sealed.targets import Factor, Target, Weights, checked_table, checked_weight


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
