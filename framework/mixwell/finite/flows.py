"""The stationary flows Q(x, y) = π(x) P(x, y), and what a bound on the gap says about mixing.

The gap is the least Dirichlet form over variance. That is 1 − λ₂ for a reversible chain, and for
any other it is 1 − λ₂ of the reversible chain whose flows are (Q + Qᵀ)/2. Changing each flow and
each mass by a small factor changes the gap by a small factor, so a tiny gap keeps its digits.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import dijkstra

from mixwell import rates
from mixwell.errors import Declined, OverBudget
from mixwell.finite.structure import tails_of
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain, Sparse

SMALLEST = 1e-280
_CELLS = 2**19


class Flows:
    """The stationary flows Q(x, y) = π(x) P(x, y) of an irreducible listed chain. `matrix` is Q, its
    entries go from `tails` to `heads`, and `masses` is π.

    The flows and `masses`, and sums of them, are within a factor `slack` of the truth.
    """

    def __init__(self, finite: FiniteChain) -> None:
        if not finite.structure.irreducible:
            raise Declined("the chain is not irreducible, so no gap bounds its mixing time")
        if len(finite) == 1:
            raise Declined("a chain with one state has no gap")
        self.finite, law = finite, finite.stationary
        self.masses, self.matrix = law.probabilities, finite.matrix.copy()
        self.tails, self.heads = tails_of(self.matrix), self.matrix.indices
        self.matrix.data *= self.masses[self.tails]
        if not (self.matrix.data.min() > SMALLEST and law.log_error < 0.01):
            raise Declined("some stationary flows are too small for floating point")
        rounding = 4 * (self.matrix.nnz + 800) * ROUNDOFF
        self.slack = math.exp(law.log_error + 2 * finite.error + rounding)

    @cached_property
    def symmetric(self) -> Sparse:
        """(Q + Qᵀ)/2."""
        return csr_array((self.matrix + self.matrix.T) / 2)

    def moves(self, tails: Array, heads: Array) -> Array:
        """Where these pairs stand among the entries; −1 for a pair that is no move."""
        wanted = tails * np.int64(len(self.masses)) + heads
        found = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == wanted, found, -1)

    @cached_property
    def _keys(self) -> Array:
        return self.tails * np.int64(len(self.masses)) + self.heads

    def rate(self, gap: float) -> tuple[Fraction, str]:
        """At least the second singular value, given at most the gap; and the further argument.

        With least hold h, the square of that value is at most 1 − 2h × gap (Fill; Montenegro and
        Tetali). For a reversible chain it is λ*, and λ_min ≥ 2h − 1, or better by odd walks.
        """
        hold = float(self.finite.matrix.diagonal().min()) / self.slack
        bounds = [(1 - Fraction(hold) * Fraction(gap), "holds")]
        if self.finite.stationary.reversible:
            bottom, why = 2 * hold, "holds"
            if bottom < gap:
                try:
                    bottom, why = max((bottom, why), (self._bottom_by_odd_walks(), "odd walks"))
                except OverBudget:
                    if not hold:
                        raise
            # Detailed balance is known only to within rounding.
            back = self.matrix.T.tocsr().data
            skew = float(np.abs(back / self.matrix.data - 1).max()) + 2 * (self.slack**2 - 1)
            bounds.append((1 - Fraction(min(gap, bottom)) + Fraction(skew), why))
        elif not hold:
            raise Declined(
                "the chain is not reversible and some states never hold, so the gap does not bound "
                "its mixing time; add --lazy 0.5"
            )
        if min(bounds)[0] >= 1:
            raise Declined("the bound on the spectrum is too close to 1 for floating point")
        return min(bounds)

    def _bottom_by_odd_walks(self) -> float:
        """1 + λ_min ≥ 2/ι (Diaconis and Stroock).

        Each x gets a closed walk of odd length, with the least resistance Σ 1/Q. Then ι is the
        largest Σ π(x) × resistance over the passes through one move.
        """
        size, budget, loads = len(self.masses), self.finite.budget, np.zeros(self.matrix.nnz)
        budget.require(size * rates.ARC * (self.matrix.nnz + 10 * size), "finding odd walks")
        resistances = self.symmetric.copy()
        resistances.data = 1 / resistances.data
        # An odd walk leads from a state to its twin in the second copy.
        cover = block_array([[None, resistances], [resistances, None]], format="csr")
        with budget.task("finding odd walks") as progress:
            for starts in np.array_split(np.arange(size), min(size, 1 + size * size // _CELLS)):
                lengths, before = dijkstra(cover, indices=starts, return_predecessors=True)
                rows, at = np.arange(len(starts)), starts + size
                if not np.isfinite(amounts := self.masses[starts] * lengths[rows, at]).all():
                    return 0.0
                while len(rows):
                    earlier = before[rows, at]
                    for ends in (earlier % size, at % size), (at % size, earlier % size):
                        np.add.at(loads, self.moves(*ends), amounts[rows] / 2)
                    going = earlier != starts[rows]
                    rows, at = rows[going], earlier[going]
                progress(starts[-1] / size)
        return 2 / float(loads.max()) / self.slack**4
