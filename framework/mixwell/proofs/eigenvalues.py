"""Certified bounds on the eigenvalues of a real symmetric matrix, dense or sparse.

An iteration proposes a shift t, and a factorisation S − tI = LDLᵀ + E proves it: by Sylvester's law
LDLᵀ has as many negative eigenvalues as D has, and E moves none by more than its norm. E is
computed afresh and its own rounding is added, so nothing rests on the factorisation's accuracy.

Every bound also holds for all matrices whose entries are within eight roundings of those given.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.errors import Declined
from mixwell.finite.linalg import lanczos
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

if TYPE_CHECKING:
    from mixwell.finite import Sparse

Symmetric: TypeAlias = "Array | Sparse"

_ALL_AT_ONCE = 300
_ROUNDS = 300
# How far below an estimate the shift is tried, as shares of the estimate's scale.
_MARGINS = 1e-9, 1e-5, 1e-3, 3e-2
# Covers products that underflow, and the few roundings in adding up an error bound.
_UNDERFLOW, _ROOM = 1e-290, 1.001


def estimated_ends(matrix: Symmetric, budget: Budget) -> tuple[float, float]:
    """Estimates of a symmetric `matrix`'s least and largest eigenvalues, from inside. They are no
    proof."""
    from scipy.linalg import eigvalsh_tridiagonal

    size = matrix.shape[0]
    if size <= _ALL_AT_ONCE:
        values = np.linalg.eigvalsh(_dense(matrix))
        return float(values[0]), float(values[-1])
    round_seconds = (matrix.size + 10 * size) * rates.SPARSE
    budget.require(20 * round_seconds, "estimating eigenvalues")
    rounds = int(min(_ROUNDS, budget.seconds / round_seconds))
    basis = lanczos(lambda vector: matrix @ vector, np.random.default_rng(0).normal(size=(size,)))
    diagonal, beside, ends = list[float](), list[float](), np.full(2, np.inf)
    for count, (_, on, below) in enumerate(islice(basis, rounds), 1):
        diagonal.append(on)
        earlier, ends = ends, eigvalsh_tridiagonal(diagonal, beside)[[0, -1]]
        scale = np.abs(ends).max()
        if below <= 1e-12 * scale or (count > 20 and np.abs(ends - earlier).max() < 1e-7 * scale):
            break
        beside.append(below)
    return float(ends[0]), float(ends[1])


def least_eigenvalue(matrix: Symmetric, budget: Budget, estimate: float | None = None) -> Fraction:
    """A fraction just below a symmetric `matrix`'s least eigenvalue, which `estimate` may guess.

    >>> pair = np.array([[0.0, 2.0], [2.0, 3.0]])
    >>> -1.0001 < least_eigenvalue(pair, Budget()) <= -1
    True
    """
    matrix, norm = _laid_out(matrix, budget), _row_norm(matrix)
    if not norm:
        return Fraction(0)
    if estimate is None:
        estimate = estimated_ends(matrix, budget)[0]
    scale = max(abs(estimate), 1e-3 * norm)
    return _first_proved(matrix, _shifts(matrix, estimate, scale), 0, norm, budget)


def largest_eigenvalue(
    matrix: Symmetric, budget: Budget, estimate: float | None = None
) -> Fraction:
    """A fraction just above a symmetric `matrix`'s largest eigenvalue, which `estimate` may guess."""
    return -least_eigenvalue(-matrix, budget, None if estimate is None else -estimate)


def slowest_mode(laplacian: Symmetric, budget: Budget) -> tuple[float, Array]:
    """A `laplacian`'s second least eigenvalue and its vector, as a solver finds them. It is no
    proof."""
    return _slowest_mode(_laid_out(laplacian, budget, dense_passes=5))


def _slowest_mode(matrix: Symmetric) -> tuple[float, Array]:
    from scipy.linalg import eigh
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    if isinstance(matrix, np.ndarray):
        values, vectors = eigh(matrix, subset_by_index=(0, 1))
    else:
        size, shift = matrix.shape[0], -1e-12 * _row_norm(matrix)
        shifted = (matrix - shift * eye_array(size)).tocsc()
        factors = splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        inverse: Any = LinearOperator((size, size), factors.solve, dtype=float)
        start = np.random.default_rng(0).normal(size=size)
        values, vectors = eigsh(matrix, 2, sigma=shift, v0=start, tol=1e-6, OPinv=inverse)
    return float(values.max()), vectors[:, values.argmax()]


def second_eigenvalue(
    laplacian: Symmetric, budget: Budget, margin: float = 1e-2, estimate: float | None = None
) -> Fraction:
    """A fraction that is at most the second least eigenvalue, which `estimate` may guess. It may be
    0 or below.

    It is close for a positive semidefinite matrix, such as a Laplacian K. For the gap of a walk
    with degrees G, pass G^(−1/2) K G^(−1/2). For a sparse matrix it gives up the share `margin`.

    >>> triangle = 3 * np.eye(3) - 1
    >>> 2.999 < second_eigenvalue(triangle, Budget()) <= 3
    True
    """
    from scipy.linalg import eigh

    matrix, norm = _laid_out(laplacian, budget, dense_passes=5), _row_norm(laplacian)
    if not norm:
        return Fraction(0)
    if not isinstance(matrix, np.ndarray):
        second = _slowest_mode(matrix)[0] if estimate is None else estimate
        # A shift that is very near an eigenvalue makes the pivots grow, and the error with them.
        shifts = (second * (1 - m) for m in (margin, 1e-1, 0.5))
        return _first_proved(matrix, shifts, 1, norm, budget)
    values, vectors = eigh(matrix, subset_by_index=(0, 1))
    # Adding a matrix of rank one lifts the least eigenvalue no higher than the second.
    lift = vectors[:, 0] * np.sqrt(2 * norm)
    lifted = np.outer(lift, lift)
    rounding = 10 * ROUNDOFF * (norm + _row_norm(lifted)) * _ROOM
    lifted += matrix
    return least_eigenvalue(lifted, budget, float(values[1])) - Fraction(rounding)


def _dense(matrix: Symmetric) -> Array:
    return matrix.astype(float, copy=False) if isinstance(matrix, np.ndarray) else matrix.toarray()


def _row_norm(matrix: Symmetric) -> float:
    """The largest absolute row sum, which bounds the norm of a symmetric matrix."""
    sizes: Any = abs(matrix)
    return float(sizes.sum(axis=1).max())


def _laid_out(matrix: Symmetric, budget: Budget, dense_passes: int = 1) -> Symmetric:
    """Dense or sparse, whichever is the quicker to factorise. Declines if neither fits."""
    size, what = matrix.shape[0], "certifying an eigenvalue"
    seconds = dense_passes * size**3 * rates.DENSE
    if not isinstance(matrix, np.ndarray) and size > _ALL_AT_ONCE and matrix.size < size**2 / 20:
        width = _separator_size(matrix)
        sparse_seconds = (2 * width**3 + (15 * width + 500) * size) * rates.GATHER
        if sparse_seconds < seconds:
            budget.require(sparse_seconds, what)
            return _symmetric(matrix.astype(float))
    budget.require(seconds, what, memory=32 * size**2)
    return _symmetric(_dense(matrix))


def _symmetric(matrix: Symmetric) -> Symmetric:
    unequal: Any = matrix != matrix.T
    if unequal.sum() or not np.isfinite(matrix.sum()):
        raise ValueError("the matrix must be finite, and equal to its transpose")
    return matrix


def _separator_size(matrix: Sparse) -> int:
    """Roughly, the largest dense block that elimination makes: the bandwidth of a good order."""
    from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

    place = np.argsort(reverse_cuthill_mckee(matrix, symmetric_mode=True))
    rows, columns = matrix.nonzero()
    parts = connected_components(matrix, directed=False)[0]
    cycles = np.count_nonzero(rows < columns) - len(place) + parts
    return int(min(np.abs(place[rows] - place[columns]).max(initial=0), cycles + 1))


def _shifts(matrix: Symmetric, estimate: float, scale: float) -> Iterator[float]:
    # A large matrix's estimate comes from an iteration, and each failure costs a factorisation.
    first = 0 if matrix.shape[0] <= _ALL_AT_ONCE else 1
    return (estimate - margin * scale for margin in _MARGINS[first:])


def _first_proved(
    matrix: Symmetric, shifts: Iterator[float], below: int, norm: float, budget: Budget
) -> Fraction:
    """The first shift with at most so many eigenvalues `below` it, less its error."""
    with budget.task("certifying an eigenvalue") as advance:
        for shift in shifts:
            if isinstance(matrix, np.ndarray):
                error = _cholesky_error(matrix, shift)
            else:
                error = _inertia_error(matrix, shift, below, budget)
            if error is not None and np.isfinite(error):
                error += 10 * ROUNDOFF * (norm + abs(shift))
                return Fraction(shift) - Fraction(error * _ROOM + _UNDERFLOW)
            advance(0)
    raise Declined("no bound on an eigenvalue could be certified")


def _cholesky_error(matrix: Array, shift: float) -> float | None:
    """A bound on ‖S − tI − LLᵀ‖, or None if there is no such L."""
    from scipy.linalg.lapack import dlauum, dpotrf

    size = len(matrix)
    shifted = matrix.copy()
    shifted.flat[:: size + 1] -= shift
    factor, failed = dpotrf(shifted.T, lower=True, clean=True, overwrite_a=True)
    if failed:
        return None
    # Each entry of the product is within `size` roundings of |L||L|ᵀ, whose norm is at most this.
    rounding = (size + 2) * ROUNDOFF * float(np.linalg.norm(factor)) ** 2
    # LAPACK multiplies UUᵀ for an upper triangle, which is L with both axes reversed.
    residual = dlauum(factor[::-1, ::-1], lower=False)[0][::-1, ::-1]
    np.subtract(residual, matrix.T, out=residual, where=~np.tri(size, dtype=bool, k=-1).T)
    residual[np.diag_indices(size)] += shift
    np.abs(residual, out=residual)
    return float((residual.sum(axis=0) + residual.sum(axis=1)).max()) + rounding


def _inertia_error(matrix: Sparse, shift: float, below: int, budget: Budget) -> float | None:
    """A bound on ‖S − tI − LDLᵀ‖ after a permutation, or None if D has too many negative entries."""
    from scipy.sparse import diags_array, eye_array
    from scipy.sparse.linalg import splu

    size = matrix.shape[0]
    shifted = (matrix - shift * eye_array(size)).tocsc()
    try:
        found = splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    except RuntimeError:
        return None
    factor, pivots = found.L, found.U.diagonal()
    if np.count_nonzero(pivots < 0) > below or (found.perm_r != found.perm_c).any():
        return None
    products = float((np.diff(factor.indptr).astype(float) ** 2).sum())
    budget.require(products * rates.GATHER, "checking a factorisation")
    order = np.argsort(found.perm_c)
    residual = abs(factor @ diags_array(pivots) @ factor.T - shifted[order][:, order])
    sizes = abs(factor)
    largest = (sizes @ (np.abs(pivots) * (sizes.T @ np.ones(size)))).max()
    rounding = (np.bincount(factor.indices).max() + 3) * ROUNDOFF * largest
    return float(max(residual.sum(axis=0).max(), residual.sum(axis=1).max()) + rounding)
