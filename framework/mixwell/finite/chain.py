"""A chain with all its states and its transition matrix."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, eye_array

from mixwell import rates
from mixwell.budget import Budget, Budgeted
from mixwell.engine.draws.expand import transitions
from mixwell.errors import Declined
from mixwell.finite.mixing.blocks import BlockProduct
from mixwell.finite.spectrum import Spectrum
from mixwell.finite.states import States
from mixwell.finite.stationary import Stationary, stationary_law
from mixwell.finite.structure import Structure, structure_of
from mixwell.numbers import Number
from mixwell.protocols import Chain
from mixwell.spaces import pair_text, state_text

Sparse: TypeAlias = "csr_array[Any, tuple[int, int]]"
"""The type of a listed chain's matrix: a scipy array in compressed rows."""
# The least probability that floats are trusted with.
TINY = 1e-290


def held(matrix: Sparse, moving: Fraction) -> Sparse:
    """For a lazy chain, which gets to move with this chance. It takes four more roundings."""
    holds = float(1 - moving) * eye_array(matrix.shape[0], format="csr")
    moves = float(moving) * matrix
    moves.data, holds.data = np.maximum(moves.data, TINY), np.maximum(holds.data, TINY)
    return csr_array(moves + holds) if moving < 1 else moves


class FiniteChain(Budgeted):
    """A listed chain: `matrix[i, j]` is the probability of going from `states[i]` to `states[j]`.

    An entry is stored exactly when the move is possible, and is within a relative `error` of the
    truth. `whole` is False if the states are only those reachable from `states[0]`. Everything
    else is computed on first use.
    """

    def __init__(
        self,
        chain: Chain,
        states: States,
        matrix: Sparse,
        error: float,
        budget: Budget,
        *,
        whole: bool,
    ) -> None:
        self.chain, self.states, self.matrix, self.error = chain, states, matrix, error
        self.budget, self.whole = budget, whole

    def __len__(self) -> int:
        return len(self.states)

    def text(self, position: int) -> str:
        """The state at a `position`, as text for a message."""
        return state_text(self.chain.space, self.states[position])

    def pair_text(self, one: int, other: int) -> tuple[str, str]:
        """The states at two positions, as texts that tell them apart."""
        return pair_text(self.chain.space, self.states[one], self.states[other])

    @cached_property
    def transposed(self) -> Sparse:
        return self.matrix.T.tocsr()

    def product(
        self,
        kind: type[np.floating[Any]] = np.float64,
        *,
        forward: bool = False,
        single: bool = False,
    ) -> BlockProduct:
        """What takes a block of functions, or if `forward` of laws, on by whole steps."""
        matrix = self.transposed if forward else self.matrix
        return BlockProduct(matrix, self.error, kind, single=single)

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self.matrix)

    @cached_property
    def stationary(self) -> Stationary:
        """The stationary law. Declines unless it is unique."""
        if len(self.structure.closed) > 1:
            raise Declined("the chain has several stationary laws")
        if not math.isfinite(self.error):
            raise Declined("some moves are too unlikely for floating point (below 1e-290)")
        reverse = self.transposed if self.structure.irreducible else None
        return stationary_law(
            self.matrix, self.structure.closed[0], self.error, self.budget, reverse
        )

    @property
    def spectrum(self) -> Spectrum:
        return self._spectrum.under(self.budget)

    @cached_property
    def _spectrum(self) -> Spectrum:
        return Spectrum(self)

    @cached_property
    def exact_rows(self) -> list[dict[int, Number]]:
        """The matrix again, in fractions or balls, from the uncompiled step."""
        self.budget.require(self.matrix.nnz * 3 * rates.BRANCH, "expanding the chain exactly")
        positions, rows = self.states.positions, []
        with self.budget.task("expanding the chain exactly") as progress:
            for state in self.states:
                rows.append({positions[y]: p for y, p in transitions(self.chain, state).items()})
                progress(len(rows) / len(self))
        return rows
