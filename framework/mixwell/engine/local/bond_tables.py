"""Bonds and fields, laid out so that a compiled cluster move can read them."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

import attrs
import numpy as np

from mixwell.engine.local.bonds import Bonds
from mixwell.engine.local.conditionals import positions_of
from mixwell.graph import Array
from mixwell.numbers import Logarithm, Number, exp
from mixwell.values import MANY, reals

INDEXES_SAFELY = True
T = TypeVar("T")


@attrs.frozen(eq=False)
class BondArcs:
    """Each has a far end and a code: twice its level, plus 1 if its bond is negative.

    So the last bit of `code ^ [equal ends]` says whether it is satisfied, and the entry of `shut`
    there is the chance that it stays closed.
    """

    vertex_count: int
    far_ends: Sequence[int]
    codes: Sequence[int]
    shut: Sequence[Number]

    def check(self, x: list[int]) -> None:
        if len(x) != self.vertex_count:
            raise IndexError("the state is not as long as the graph")


@attrs.frozen(eq=False)
class FieldTable:
    """Vertex v's are in `entries` from `first_field[v]` on. They are read only if it `pulls`."""

    pulls: bool
    entries: Sequence[Logarithm]
    first_field: Sequence[int]
    positions: list[int]
    lowest: int

    def at(self, vertex: int, value: int) -> Logarithm:
        return self.entries[self.first_field[vertex] + self.positions[value - self.lowest]]


def bond_arcs(bonds: Bonds, kept: Array | slice) -> BondArcs:
    shut = reals(np.exp(np.outer(bonds.rough_sizes, [0, -1])).ravel(), partial(_shut, bonds))
    codes = 2 * np.arange(len(bonds.signs)) + (bonds.signs < 0)
    codes = codes.astype(np.min_scalar_type(codes[-1]))[bonds.arc_levels[kept]]
    return BondArcs(bonds.graph.n, unsigned(bonds.graph.indices[kept]), codes.data, _listed(shut))


def _shut(bonds: Bonds, entry: int) -> Number:
    return exp(bonds.size(entry // 2) * -1) if entry % 2 else Fraction(1)


def _listed(numbers: Sequence[T]) -> Sequence[T]:
    """A few numbers are made once, and not at every use."""
    return numbers if len(numbers) > MANY else list(numbers)


def field_table(bonds: Bonds) -> FieldTable:
    values = bonds.target.values
    if not bonds.has_fields:
        return FieldTable(False, [Logarithm.of(1)], [0], [0], values[0])
    entries, row_of = bonds.fields
    first_field = (row_of.astype(np.int64) * len(values)).data
    return FieldTable(True, _listed(entries), first_field, positions_of(values), values[0])


def unsigned(numbers: Array) -> Any:
    """The `numbers` as unsigned 32-bit positions, which compiled code need not test for a sign."""
    return numbers.astype(np.uint32).data
