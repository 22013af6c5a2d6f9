"""Bounds on λ*, the largest modulus among the eigenvalues other than the top one.

An iterative solver can miss an eigenvalue, so what it returns bounds λ* from below only. A bound
from above needs the whole matrix: all its eigenvalues, or a Cholesky factor.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mixwell import rates
from mixwell.budget import Budgeted
from mixwell.errors import Declined
from mixwell.finite.linalg import Ends, lanczos_ends
from mixwell.finite.structure import tails_of
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF, exp, steps_to_shrink
from mixwell.transfers import Decay

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain, Sparse

_DENSE_UP_TO = 700


class Spectrum(Budgeted):
    """The eigenvalues of a listed chain with one closed class, and bounds on them."""

    def __init__(self, finite: FiniteChain) -> None:
        self.finite, self.size, self.budget = finite, len(finite), finite.budget
        self.law = finite.stationary
        self.symmetric = self.law.reversible and finite.structure.irreducible
        self._widest = int(np.diff(finite.matrix.indptr).max())

    @cached_property
    def scaled(self) -> Sparse:
        """diag(√π) P diag(1/√π). If the chain is reversible this is √(P ∘ Pᵀ)."""
        if not self.finite.structure.irreducible:
            raise Declined("the chain has transient states, so its spectrum gives no upper bound")
        if np.array_equal(self.finite.matrix.data, self.finite.transposed.data) and self.symmetric:
            return self.finite.matrix
        scaled, logs = self.finite.matrix.copy(), self.law.logs
        if self.symmetric:
            scaled.data = np.sqrt(scaled.data) * np.sqrt(self.finite.transposed.data)
        else:
            scaled.data *= np.exp((logs[tails_of(scaled)] - logs[scaled.indices]) / 2)
        return scaled

    @cached_property
    def _top(self) -> Array:
        return np.exp(self.law.logs / 2)

    @cached_property
    def slack(self) -> float:
        """How far an eigenvalue may be off, by errors in the matrix, in √π and of the solver."""
        inherited = math.expm1(min(self.law.log_error + self.finite.error, 1))
        return 6 * inherited + 16 * (self.size + 4) * ROUNDOFF

    def deflated(self, vectors: Array, *, transposed: bool = False) -> Array:
        """The product with `scaled`, whose top eigenvalue is replaced by 0."""
        product = (self.scaled.T if transposed else self.scaled) @ vectors
        product -= np.multiply.outer(self._top, self._top @ vectors)
        return product  # type: ignore[no-any-return]

    def _dense(self) -> Array:
        dense = self.scaled.toarray()
        for first in range(0, self.size, 256):
            dense[first : first + 256] -= np.outer(self._top[first : first + 256], self._top)
        return dense

    @cached_property
    def _norm(self) -> tuple[float, bool]:
        """The deflated matrix's norm, or a lower bound on it; and whether it is the norm itself."""
        if self.size > _DENSE_UP_TO and self._ritz is not None:
            vector = self._ritz.vector()
            return float(np.linalg.norm(self.deflated(vector)) / np.linalg.norm(vector)), False
        self._require_dense(
            rates.EIGENVALUES * (1 if self.symmetric else 5), "finding every eigenvalue"
        )
        values = np.linalg.svd(self._dense(), compute_uv=False, hermitian=self.symmetric)
        return float(values[0]), True

    @cached_property
    def _ritz(self) -> Ends | None:
        """Of the deflated matrix if it is symmetric, and otherwise of its Gram matrix."""
        seconds = self._round_seconds(passes=10)
        self.budget.require(60 * seconds, "finding the second eigenvalue", at_least=True)
        dense = rates.EIGENVALUES * self.size**3
        rounds = int(min(self.budget.seconds, max(60 * seconds, dense)) / seconds)
        start = np.random.default_rng(0).standard_normal(self.size)
        with self.budget.task("finding the second eigenvalue") as progress:
            product = self.deflated if self.symmetric else self._gram
            return lanczos_ends(product, start, rounds, progress)

    @cached_property
    def second(self) -> float:
        """λ₂ of a reversible chain as the solver found it, with no guarantee."""
        if self._ritz is not None and self._ritz.high > 1e-6:
            return self._ritz.high
        self._require_dense(rates.EIGENVALUES, "finding every eigenvalue")
        return float(np.linalg.eigvalsh(self.scaled.toarray())[-2])

    def _gram(self, vectors: Array) -> Array:
        return self.deflated(self.deflated(vectors), transposed=True)

    def _round_seconds(self, passes: int) -> float:
        """For one product with the matrix, and so many passes over a vector."""
        product = rates.SPARSE * self.finite.matrix.nnz
        return product + passes * rates.CELL * self.size + 2 * rates.ARRAY_ROUND

    def _require_dense(self, seconds_per_cube: float, what: str) -> None:
        self.budget.require(seconds_per_cube * self.size**3, what, memory=24 * self.size**2)

    def _iterate(self, product: Callable[[Array], Array]) -> tuple[complex, Array] | None:
        """The eigenvalue of largest modulus with its vector, or None if that does not converge."""
        from scipy.sparse import linalg

        seconds = 20 * self._round_seconds(passes=20)
        self.budget.require(3 * seconds, "finding the second eigenvalue", at_least=True)
        dense = rates.EIGENVALUES * self.size**3
        rounds = int(max(3, min(self.budget.seconds / 5, dense) / seconds))
        operator = linalg.LinearOperator((self.size, self.size), product, dtype=float)
        start = np.random.default_rng(0).standard_normal(self.size)
        try:
            with self.budget.task("finding the second eigenvalue"):
                values, vectors = linalg.eigs(operator, k=1, v0=start, tol=1e-8, maxiter=rounds)
        except linalg.ArpackError:
            return None
        return values[0], vectors[:, 0]

    @cached_property
    def estimate(self) -> float:
        """λ* as the solver found it, with no guarantee."""
        if self.symmetric and self.size > _DENSE_UP_TO and self._ritz is not None:
            return max(self._ritz.high, -self._ritz.low)
        return self._norm[0] if self.symmetric else float(abs(self._eigenpair[0]))

    @cached_property
    def _eigenpair(self) -> tuple[complex, Array]:
        matrix, law = self.finite.matrix, self.law.probabilities
        if self.size > _DENSE_UP_TO / 2:
            found = self._iterate(lambda f: matrix @ f - law @ f)
            if found is not None:
                return found
        self._require_dense(12 * rates.EIGENVALUES, "finding every eigenvalue")
        values, vectors = np.linalg.eig(matrix.toarray() - law)
        largest = np.abs(values).argmax()
        return values[largest], vectors[:, largest]

    @cached_property
    def floor(self) -> tuple[float, float]:
        """(r, e) such that d(t) ≥ r^t / 2 − e at every t.

        Eigenvalues of a matrix that is not symmetric can be very sensitive to rounding, so there
        the eigenvector serves as a test function, and e comes from its residual.
        """
        if self.symmetric:
            return max(0.0, self._norm[0] - self.slack), 0.0
        value, function = self._eigenpair
        function = function / np.abs(function).max()
        residual = np.abs(self.finite.matrix @ function - value * function).max()
        residual += 2 * (self.finite.error + (self._widest + 8) * ROUNDOFF)
        rate = float(abs(value))
        if rate > 1 - 1e-12:
            return 0.0, 0.0
        return rate * (1 - 4 * ROUNDOFF), float(1.01 * residual / (1 - rate)) + 4 * ROUNDOFF

    @cached_property
    def ceiling(self) -> float:
        """At least the second singular value, which for a reversible chain is λ*."""
        if self.size > _DENSE_UP_TO:
            # Before the solver's work, which would be wasted.
            self._require_dense(
                (1 if self.symmetric else 5) * rates.DENSE / 4, "certifying the gap"
            )
        norm, complete = self._norm
        if complete:
            return norm + self.slack
        from scipy.linalg import LinAlgError, cho_factor

        # A Cholesky factor that completes in floats proves that no eigenvalue is below −margin.
        margin = 4 * (self.size + 2) ** 2 * ROUNDOFF
        trial = norm + 2 * margin + 1e-6 * (1 - norm)
        least = 2 * self.scaled.diagonal().min() - 1
        signs = [-1] if not self.symmetric or least >= -trial else [-1, 1]
        factorings = len(signs) * (1 if self.symmetric else 5)
        self._require_dense(factorings * rates.DENSE / 4, "certifying the gap")
        with self.budget.task("certifying the gap"):
            for sign in signs:
                dense = self._dense()
                dense = dense if self.symmetric else dense.T @ dense
                dense *= sign
                dense.flat[:: self.size + 1] += trial
                if not self.symmetric:
                    dense.flat[:: self.size + 1] += trial**2 + 2 * margin - trial
                try:
                    cho_factor(dense.T, overwrite_a=True, check_finite=False)
                except LinAlgError:
                    raise Declined("the iterative solver missed an eigenvalue") from None
        proved = trial + margin if self.symmetric else math.sqrt(trial**2 + 4 * margin)
        return proved + self.slack

    def steps_at_rate(self, rate: float | Fraction, eps: Fraction) -> int:
        """At least τ(ε), given at least the second singular value: d(t) ≤ ½ rateᵗ √(1/π_min − 1)."""
        return steps_to_shrink(Fraction(rate), self.decay(rate, "").factor, eps)

    def decay(self, rate: float | Fraction, why: str) -> Decay:
        """The same bound on d(t), as a transfer to continuous time."""
        law = self.law
        if not (rate < 1 and math.isfinite(law.log_error)):
            kind = "eigenvalue" if self.symmetric else "singular value"
            raise Declined(f"the second {kind} cannot be told from 1")
        odds = exp(Fraction(law.log_error) - Fraction(float(law.logs.min()))) - 1
        return Decay(odds ** Fraction(1, 2) / 2, 1 - Fraction(rate), why)
