"""Chains on 0 … n−1 that draw each move from a table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from mixwell.delegation import delegated, owner_of
from mixwell.engine.kernel import kernel
from mixwell.graph import Array
from mixwell.protocols import Draw

if TYPE_CHECKING:
    from mixwell.io import TransitionMatrix


@attrs.frozen(eq=False)
class Moves:
    """A table of moves, from which a kernel may draw `uniformly` or `by_weight`. Those from v go to
    `heads[starts[v]:starts[v + 1]]`, with these `weights`. A state with no move stays put."""

    starts: Array
    heads: Array
    weights: Sequence[Fraction | float] = ()

    @cached_property
    def targets(self) -> Sequence[int]:
        """`heads` as Python integers, which is what states are."""
        return self.heads.data

    def uniformly(self, vertex: int, draw: Draw) -> int:
        first, end = self.starts[vertex], self.starts[vertex + 1]
        return draw.choice(self.targets[first:end]) if first < end else vertex

    def by_weight(self, vertex: int, draw: Draw) -> int:
        first, end = self.starts[vertex], self.starts[vertex + 1]
        if first == end:
            return vertex
        return self.targets[first:end][draw.weighted(self.weights[first:end])]


class MatrixChain(ABC):
    """Base of the chains that hold their `transition_matrix`. Its step draws from the rows.

    While that is its step, the exact analysis reads the matrix and expands nothing.
    """

    @property
    @abstractmethod
    def transition_matrix(self) -> TransitionMatrix: ...

    @cached_property
    def moves(self) -> Moves:
        table = self.transition_matrix
        return Moves(table.indptr, table.indices, table.weights)

    @delegated
    def step(self) -> Callable[[int, Draw], int]:
        """Draws the next state from the row of `moves`."""
        return _RowDraws(self.moves, self.transition_matrix).step  # type: ignore[no-any-return]


@attrs.frozen(eq=False)
class _RowDraws:
    moves: Moves
    stated_matrix: TransitionMatrix

    @kernel
    def step(self, state: int, draw: Draw) -> int:
        return self.moves.by_weight(state, draw)


def matrix_behind(step: object) -> TransitionMatrix | None:
    """The matrix whose rows a step draws from, if it does nothing else."""
    if not isinstance(draws := owner_of(step), _RowDraws):
        return None
    moves, table = draws.moves, draws.stated_matrix
    if type(moves) is not Moves or moves.weights is not table.weights:
        return None
    return table if moves.starts is table.indptr and moves.heads is table.indices else None
