"""A stationary law, stated once as a product of small tables."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from mixwell.errors import InputError
from mixwell.values import Array

if TYPE_CHECKING:
    from mixwell.graph import Graph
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
