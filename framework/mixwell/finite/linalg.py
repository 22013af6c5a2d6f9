"""Linear algebra on transition matrices: by iteration, by elimination, by squaring, and exactly.

The iterative solvers only propose; their callers check.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.graph import Array
from mixwell.numbers import Ball, Number, flint, to_arb
from mixwell.protocols import State

if TYPE_CHECKING:
    from mixwell.finite.chain import Sparse

Product = Callable[[Array], Array]
Rows = Sequence[Mapping[int, Number]]
_RESIDUAL = 1e-7
_LOOK_EVERY = 4
# Up to so many entries on each side of the diagonal, elimination in fractions beats a dense solve.
_NARROW_BAND = 4


def krylov_seconds(entries: int, size: int) -> float:
    """For one round of an iterative solver, which also orthogonalises against earlier rounds."""
    return rates.SPARSE * entries + 40 * rates.CELL * size + 5 * rates.ARRAY_ROUND


def conjugate_gradients(matrix: Sparse, right: Array, masses: Array, rounds: int) -> Array:
    """Solves h − Ph = right where the mass is positive, with h = 0 elsewhere, for a reversible P.

    scipy's solver would need the matrix cut and rescaled, and stops on another norm than the check's.
    """
    from scipy.linalg.blas import daxpy, idamax

    # The residual is kept divided by the chance of moving.
    moving = 1 - matrix.diagonal()
    inverse, weights = np.where(masses > 0, 1 / moving, 0), masses * moving
    found, residual = np.zeros(len(right)), right * inverse
    goal, direction = _RESIDUAL * np.abs(right).max() / moving.max(), residual.copy()
    size = residual @ (weights * residual)
    for _ in range(rounds):
        if not abs(residual[idamax(residual)]) > goal:
            break
        image = matrix @ direction
        image -= direction
        image *= inverse
        length = -size / (direction @ (weights * image))
        found, residual = daxpy(direction, found, a=length), daxpy(image, residual, a=length)
        earlier, size = size, residual @ (weights * residual)
        direction *= size / earlier
        direction += residual
    return found


def lanczos(product: Product, start: Array) -> Iterator[tuple[Array, float, float]]:
    """Each basis vector, with its entries on and below the diagonal."""
    older, newer, beside = np.zeros(len(start)), start / np.linalg.norm(start), 0.0
    while True:
        image = product(newer)
        image -= beside * older
        diagonal = float(image @ newer)
        image -= diagonal * newer
        yield newer, diagonal, (beside := float(np.linalg.norm(image)))
        image /= beside
        older, newer = newer, image


@attrs.frozen(eq=False)
class Ends:
    """The least and greatest eigenvalues of a symmetric operator, as far as Lanczos's method saw."""

    low: float
    high: float
    product: Product
    start: Array
    coordinates: Array

    def vector(self) -> Array:
        """For the one of larger modulus. The basis was not kept, so this takes as long again."""
        found, basis = np.zeros(len(self.start)), lanczos(self.product, self.start)
        for coordinate, (vector, _, _) in zip(self.coordinates, basis, strict=False):
            found += coordinate * vector
        return found


def lanczos_ends(
    product: Product, start: Array, rounds: int, progress: Callable[[float], None]
) -> Ends | None:
    """None if they have not settled in so many rounds."""
    from scipy.linalg import eigh_tridiagonal

    diagonal, beside = list[float](), list[float]()
    for count, (_, on, below) in zip(range(1, rounds + 1), lanczos(product, start), strict=False):
        diagonal.append(on)
        if below < 1e-12 or count % max(_LOOK_EVERY, 1 << count.bit_length() >> 4) == 0:
            (low, lowest), (high, highest) = (
                eigh_tridiagonal(diagonal, beside, False, "i", (k, k)) for k in (0, count - 1)
            )
            ends = float(low[0]), float(high[0])
            doubts = below * abs(lowest[-1, 0]), below * abs(highest[-1, 0])
            # An eigenvalue's error is about the square of its vector's.
            goal = 1e-4 * max(1e-7, 1 - max(ends[1], -ends[0]))
            if doubts[1] <= goal and (doubts[0] <= goal or 4 * doubts[0] - ends[0] < ends[1]):
                return Ends(*ends, product, start, (highest if sum(ends) > 0 else lowest)[:, 0])
            progress(0)
        beside.append(below)
    return None


def eliminate(moves: Array, exits: Array, progress: Callable[[float], None]) -> Array:
    """Remove the states in turn, in place, and return each one's chance of moving on.

    Nothing is subtracted (Grassmann, Taksar and Heyman). Leading axes hold separate systems.
    """
    pivots, size = exits.copy(), exits.shape[-1]
    for k in range(size):
        rest = slice(k + 1, None)
        pivots[..., k] = exits[..., k] + moves[..., k, rest].sum(axis=-1)
        moves[..., rest, k] /= pivots[..., k, None]
        moves[..., rest, rest] += moves[..., rest, k, None] * moves[..., None, k, rest]
        exits[..., rest] += moves[..., rest, k] * exits[..., k, None]
        progress(1 - (1 - k / size) ** 3)
    return pivots


def substitute(moves: Array, pivots: Array, gains: Array) -> Array:
    """The mean total of `gains` before an exit, from what `eliminate` left."""
    found, size = gains.copy(), gains.shape[-1]
    for k in range(size):
        found[..., k + 1 :] += moves[..., k + 1 :, k] * found[..., k, None]
    for k in reversed(range(size)):
        found[..., k] += (moves[..., k, k + 1 :] * found[..., k + 1 :]).sum(axis=-1)
        found[..., k] /= pivots[..., k]
    return found


def float_product(left: Array, right: Array) -> Array:
    """Of nonnegative matrices, without the entries below 1e-150: subnormal numbers are very slow."""
    product: Array = left @ right
    product[product < 1e-150] = 0
    return product


class Powers:
    """A dense matrix and its repeated squares, of which `last` is the power `exponent`."""

    def __init__(
        self,
        matrix: Array,
        multiply: Callable[[Array, Array], Array] = float_product,
        square: Product | None = None,
    ) -> None:
        self.squares, self.last, self.exponent = [matrix], matrix, 1
        self._multiply, self._square = multiply, square

    def square(self) -> None:
        last = self.last
        self.last = self._square(last) if self._square else self._multiply(last, last)
        self.squares.append(self.last)
        self.exponent *= 2

    def power(self, t: int) -> Array:
        while 2 * self.exponent <= t:
            self.square()
        return reduce(self._multiply, (one for k, one in enumerate(self.squares) if t >> k & 1))

    def bisect(self, starts: Array, goes_on: Callable[[Array, Array, int], Array]) -> None:
        """Close in on the last time t at which some start goes on, dropping the others.

        `goes_on(rows, starts, t)` says which of these starts do, given their rows of the power t.
        """
        rows, t = None, 0
        for level, power in reversed(list(enumerate(self.squares))):
            later = power[starts] if rows is None else self._multiply(rows, power)
            if (kept := goes_on(later, starts, t + 2**level)).any():
                rows, starts, t = later[kept], starts[kept], t + 2**level


def pushed(law: Mapping[int, Number], rows: Rows) -> dict[int, Number]:
    """The law after one step by these rows."""
    moved: dict[int, Number] = {}
    for state, amount in law.items():
        for target, p in rows[state].items():
            moved[target] = moved.get(target, 0) + amount * p
    return moved


def is_rational(rows: Sequence[Mapping[State, Number]]) -> bool:
    """Whether every entry of these exact rows is a fraction, and none is a `Ball`."""
    return not any(type(p) is Ball for row in rows for p in row.values())


def flint_matrix(rows: Rows, width: int, *, rational: bool) -> Any:
    """Of fractions, or else of balls."""
    library = flint()
    matrix = (library.fmpq_mat if rational else library.arb_mat)(len(rows), width)
    for i, row in enumerate(rows):
        for j, p in row.items():
            if rational and not isinstance(p, Ball):
                matrix[i, j] = library.fmpq(p.numerator, p.denominator)
            else:
                matrix[i, j] = to_arb(p)
    return matrix


def from_flint(entry: Any) -> Fraction:
    return Fraction(int(entry.p), int(entry.q))


def is_narrow(rows: Rows) -> bool:
    return all(abs(i - j) <= _NARROW_BAND for i, row in enumerate(rows) for j in row)


def _solve_narrow(rows: Rows, right: Sequence[Any], *, left: bool) -> list[Number] | None:
    """None if a pivot is zero, which none is if a chain with these rows is sure to leave them."""
    size, found = len(rows), list(right)
    system: list[dict[int, Any]] = [{k: Fraction(1)} for k in range(size)]
    for tail, row in enumerate(rows):
        for head, p in row.items():
            i, j = (head, tail) if left else (tail, head)
            system[i][j] = system[i].get(j, Fraction(0)) - p
    for k, above in enumerate(system):
        if not (pivot := above.pop(k)):
            return None
        found[k] /= pivot
        for j in above:
            above[j] /= pivot
        for i in range(k + 1, min(size, k + 1 + _NARROW_BAND)):
            if share := system[i].pop(k, 0):
                found[i] -= share * found[k]
                for j, entry in above.items():
                    system[i][j] = system[i].get(j, 0) - share * entry
    for k in reversed(range(size)):
        found[k] -= sum(entry * found[j] for j, entry in system[k].items())
    return found


def solve_exactly(rows: Rows, right: Sequence[Number], *, left: bool = False) -> list[Number]:
    """The x with (I − Q) x = `right`, or with x (I − Q) = `right` if `left`, where Q has these `rows`.

    >>> solve_exactly([{0: Fraction(2, 3)}], [1])
    [Fraction(3, 1)]
    """
    column = [{0: entry} for entry in right]
    rational = is_rational([*rows, *column])
    if rational and is_narrow(rows) and (found := _solve_narrow(rows, right, left=left)):
        return found
    system = -flint_matrix(rows, len(rows), rational=rational)
    for k in range(len(rows)):
        system[k, k] += 1
    system, target = (
        system.transpose() if left else system,
        flint_matrix(column, 1, rational=rational),
    )
    if rational:
        return [from_flint(entry) for entry in system.solve(target).entries()]
    return [Ball(entry) for entry in system.solve(target, nonstop=True).entries()]
