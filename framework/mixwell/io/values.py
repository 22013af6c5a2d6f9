"""Long sequences that are stored as arrays and give Python values one at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

import attrs

from mixwell.graph import Array

T = TypeVar("T")

_CHUNK = 2**16


@attrs.frozen(eq=False)
class Converted(Sequence[T]):
    """The sequence of `convert(item)` for the items of an array.

    >>> import numpy as np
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
