"""Long sequences that are stored as arrays and give Python values one at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

import attrs
import numpy as np
from numpy.typing import DTypeLike, NDArray

from mixwell.errors import InputError
from mixwell.numbers import exact

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["MANY", "Reals", "coded", "picked", "reals", "signs_of"]

Array: TypeAlias = NDArray[Any]
"""A numpy array of any type."""
T = TypeVar("T")

_CHUNK = 2**16
MANY = 2_000
"""Up to so many distinct numbers are each worked on exactly. More are worked on in bulk."""


@attrs.frozen(eq=False)
class Converted(Sequence[T]):
    """The sequence of `convert(item)` for the items of an array.

    >>> list(Converted(np.array([2, 0]), "abc".__getitem__))
    ['c', 'a']
    """

    stored: Array
    convert: Callable[[Any], T]

    def __len__(self) -> int:
        return len(self.stored)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return list(map(self.convert, self.stored[index].tolist()))
        return self.convert(self.stored.item(index))

    def __iter__(self) -> Iterator[T]:
        for start in range(0, len(self), _CHUNK):
            yield from self[start : start + _CHUNK]


@attrs.frozen(eq=False)
class Reals(Converted[T]):
    """Exact numbers that are made only when asked for, and that numpy gets as floats all at once.

    `rounded` does for an array of stored items what `convert` does for one.

    >>> thirds = exact_numbers(np.array([1 / 3, 2 / 3]))
    >>> thirds[1], np.asarray(thirds)
    (Fraction(2, 3), array([0.33333333, 0.66666667]))
    """

    rounded: Callable[[Array], Array]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if np.dtype(dtype) == object:
            return np.fromiter(self, object, len(self))
        return np.array(self.rounded(self.stored), dtype or float, copy=copy or None)


def reals(floats: Array, make: Callable[[int], T]) -> Reals[T]:
    """The numbers `make(0)`, `make(1)` …, which those floats stand for."""
    return Reals(np.arange(len(floats)), make, floats.__getitem__)


def exact_numbers(given: Any) -> Sequence[Fraction]:
    """What `exact` makes of each item. For an array, that is put off until an item is wanted."""
    if isinstance(given, Reals):
        return given
    if not (isinstance(given, np.ndarray) and given.dtype.kind in "biuf" and given.ndim == 1):
        return list(map(exact, given))
    if not np.isfinite(given).all():
        raise InputError(f"{given[~np.isfinite(given)][0]} is not a finite number")
    return Reals(given.astype(float if given.dtype.kind == "f" else given.dtype), exact, np.asarray)


def picked(numbers: Sequence[T], positions: Array) -> Reals[T]:
    """The `numbers` at an array of `positions`, as `Reals`."""
    if isinstance(numbers, Reals):
        return attrs.evolve(numbers, stored=numbers.stored[positions])
    return Reals(positions, numbers.__getitem__, partial(_floats_at, numbers))


def _floats_at(numbers: Sequence[object], positions: Array) -> Array:
    return np.array(numbers, float)[positions]


def joined(first: Sequence[T], second: Sequence[T]) -> Sequence[T]:
    """One sequence of numbers and then another."""
    if not isinstance(first, Reals):
        return [*first, *second]
    return reals(np.r_[np.asarray(first), np.array(second, float)], partial(_either, first, second))


def _either(first: Sequence[T], second: Sequence[T], position: int) -> T:
    return first[position] if position < len(first) else second[position - len(first)]


def signs_of(numbers: Sequence[Fraction]) -> Array:
    """An array of the `numbers`' signs, −1, 0 or 1, even for one that is too small for a float."""
    if not isinstance(numbers, Reals):
        return np.array([(number > 0) - (number < 0) for number in numbers], np.int8)
    signs = np.sign(np.asarray(numbers)).astype(np.int8)
    zeros = np.flatnonzero(signs == 0)
    signs[zeros] = signs_of(list(picked(numbers, zeros)))
    return signs  # type: ignore[no-any-return]


def seldom_repeats(numbers: Sequence[object]) -> bool:
    """Whether they are many, and a sample shows that to look for repeats would not pay."""
    if not isinstance(numbers, Reals) or len(numbers) < 50 * MANY:
        return False
    sample = np.asarray(picked(numbers, np.arange(0, len(numbers), len(numbers) // (5 * MANY))))
    return len(np.unique(sample)) > 0.999 * len(sample)


def coded(values: Sequence[T]) -> tuple[Array, Sequence[T]]:
    """Each value's position among the distinct values, and those.

    Over `MANY` of them stay `Reals`, in which a number may recur if it was stored in two ways.

    >>> coded("abca")
    (array([0, 1, 2, 0]), ['a', 'b', 'c'])
    """
    if isinstance(values, Converted):
        stored, positions = np.unique(values.stored, return_inverse=True)
        kept = attrs.evolve(values, stored=stored)
        if isinstance(kept, Reals) and len(kept) > MANY and np.ptp(np.asarray(kept)) > 0:
            return positions, kept
        codes, distinct = coded(list(kept))
        return codes[positions], distinct
    seen: dict[T, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], np.int64), list(seen)


def data_frame(data: object, **labels: object) -> DataFrame:
    """pandas is optional, and imported only here."""
    try:
        import pandas
    except ModuleNotFoundError:
        raise InputError("a DataFrame needs pandas; install it") from None
    return pandas.DataFrame(data, **labels)
