"""A model as a product of tables."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction

import attrs

from mixwell.errors import InputError
from mixwell.graph import counted


@attrs.frozen(repr=False)
class FactorModel:
    """A model as a reader gives it. A configuration weighs the product of one entry from each table.

    Variable v takes the values 0 … `cardinalities[v]` − 1. `tables[f]` lists the entries over the
    variables `scopes[f]`, with the last variable changing fastest. `notes` tell the user what the
    source holds besides. `variables[v]` is the name of v, and `values[v][k]` that of its value k;
    where the source has no names, they are the numbers themselves.
    """

    cardinalities: tuple[int, ...]
    scopes: tuple[tuple[int, ...], ...]
    tables: tuple[tuple[Fraction, ...], ...]
    source: str = ""
    notes: tuple[str, ...] = attrs.field(default=(), eq=False)
    typed: str = attrs.field(default="", eq=False, kw_only=True)
    variables: Sequence[Hashable] = attrs.field(eq=False, kw_only=True)
    values: Sequence[Sequence[Hashable]] = attrs.field(eq=False, kw_only=True)

    @variables.default
    def _numbered_variables(self) -> range:
        return range(len(self.cardinalities))

    @values.default
    def _numbered_values(self) -> list[range]:
        return list(map(range, self.cardinalities))

    def __attrs_post_init__(self) -> None:
        sizes = self.cardinalities
        if not sizes or min(sizes) < 1 or len(self.scopes) != len(self.tables):
            raise InputError(
                "a factor model needs variables with values, and a table for each scope"
            )
        distinct = list(map(_distinct, (self.variables, *self.values)))
        if distinct != [len(sizes), *sizes] or len(self.variables) != len(sizes):
            raise InputError("each variable, and each of its values, needs a name of its own")
        for factor, (scope, table) in enumerate(zip(self.scopes, self.tables, strict=True)):
            if len(set(scope)) < len(scope) or not all(0 <= v < len(sizes) for v in scope):
                raise InputError(
                    f"factor {factor} names a variable twice, or one that is not there"
                )
            if len(table) != math.prod(sizes[v] for v in scope):
                raise InputError(f"table {factor} does not fit the sizes of its variables")
            if any(entry.numerator < 0 for entry in table) or not any(table):
                raise InputError(f"table {factor} needs a positive entry, and no negative one")

    def __repr__(self) -> str:
        sizes = counted(len(self.cardinalities), "variable"), counted(len(self.scopes), "factor")
        return f"{self.source or 'model'} ({', '.join(sizes)})"


def _distinct(names: Sequence[Hashable]) -> int:
    return len(names if isinstance(names, range) else set(names))
