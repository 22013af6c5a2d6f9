"""Eigenvalues to look at. `mixwell.finite.spectrum` has those that bounds rest on."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from mixwell import rates
from mixwell.errors import Declined, InputError
from mixwell.finite.chances import Chances
from mixwell.finite.linalg import flint_matrix
from mixwell.graph import Array
from mixwell.results import Evidence

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain

_EXACT_UP_TO, _DENSE_UP_TO = 128, 1_000


def all_eigenvalues(finite: FiniteChain) -> tuple[Array, Evidence]:
    """By decreasing real part. Where the matrix cannot be made symmetric, rounding can move them
    far, so a small rational one goes through its characteristic polynomial."""
    size, budget = len(finite), finite.budget
    if finite.structure.irreducible and finite.spectrum.symmetric:
        budget.require(rates.EIGENVALUES * size**3, "finding every eigenvalue", memory=24 * size**2)
        return np.linalg.eigvalsh(finite.spectrum.scaled.toarray())[::-1], Evidence.NUMERICAL
    if size <= _EXACT_UP_TO:
        with suppress(Declined):
            return _ordered(_roots(finite)), Evidence.NUMERICAL
    budget.require(
        12 * rates.EIGENVALUES * size**3, "finding every eigenvalue", memory=32 * size**2
    )
    return _ordered(np.linalg.eigvals(finite.matrix.toarray())), Evidence.ESTIMATE


def leading_eigenvectors(finite: FiniteChain, count: int, *, left: bool) -> tuple[Array, Array]:
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

    size, matrix, label = (
        len(finite),
        finite.matrix.T if left else finite.matrix,
        "finding eigenvectors",
    )
    if count < 1:
        raise InputError(f"the number of eigenvectors must be at least 1, not {count}")
    with finite.budget.task(label) as progress:
        if size <= _DENSE_UP_TO or 4 * count > size:
            finite.budget.require(24 * rates.EIGENVALUES * size**3, label, memory=48 * size**2)
            values, vectors = np.linalg.eig(matrix.toarray())
        else:
            operator = LinearOperator(
                matrix.shape, lambda f: progress(0) or matrix @ f, dtype=float
            )
            try:
                values, vectors = eigs(operator, count, which="LR", v0=np.cos(np.arange(size)))
            except ArpackError:
                raise Declined("the solver for eigenvectors did not converge") from None
    order = np.argsort(-values.real, kind="stable")[:count]
    vectors = vectors[:, order] / vectors[np.abs(vectors[:, order]).argmax(axis=0), order]
    return np.real_if_close(values[order]), np.real_if_close(vectors)


def _roots(finite: FiniteChain) -> Array:
    size, bits = (
        len(finite),
        max(p.denominator for p in Chances(finite, exact=True).data).bit_length(),
    )
    finite.budget.require(2 * rates.BIT * size**4 * bits, "finding the eigenvalues exactly")
    roots = flint_matrix(finite.exact_rows, size, rational=True).charpoly().complex_roots()
    return np.array([complex(root) for root, times in roots for _ in range(times)])


def _ordered(values: Array) -> Array:
    values = np.sort_complex(values)[::-1]
    return values if values.imag.any() else values.real
