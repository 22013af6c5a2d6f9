"""The few operations whose Python and compiled forms must differ.

These are the Python forms. `mixwell.engine.jit.native` holds the compiled ones.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from mixwell.graph import Array
from mixwell.numbers import number, upper

INDEXES_SAFELY = True

_WORD = 2**64 - 1
NOT_WITHIN = "copy_within was given a stretch that is not within the list"
NOT_A_VALUE = "the update returned something that is not one of the chain's values"


def next_word(stream: Any) -> int:
    """The next 64 bits of an SFC64 generator."""
    word: int = next(stream)
    return word


def advanced(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any, Any]:
    """SFC64's next word, and its state after that."""
    word = (a + b + counter) & _WORD
    turned = (((c << 24) | (c >> 40)) + word) & _WORD
    return word, b ^ (b >> 11), (9 * c) & _WORD, turned, (counter + 1) & _WORD


def wide_product(word: int, n: int) -> tuple[int, int]:
    """The high and the low 64 bits of the product."""
    return divmod(word * int(n), 2**64)


def is_surplus(low: int, n: int) -> bool:
    """Whether a product with these low bits must be redrawn for its high bits to be uniform."""
    return low < n and low < 2**64 % int(n)


def as_float(weight: Any) -> float:
    try:
        return float(weight)
    except OverflowError:
        return math.inf


def unit_interval(word: int) -> float:
    return (word >> 11) * 2.0**-53


def rescaled(weights: Sequence[Any]) -> Sequence[Any]:
    """The weights as shares of the greatest, when they are too large or too small for floats."""
    exact = [number(weight) for weight in weights]
    if not (greatest := max(map(upper, exact), default=0)) > 0:
        raise ValueError("draw.weighted needs a positive weight")
    return [weight / greatest for weight in exact]


def plain(value: Any) -> Any:
    """A numpy integer as Python's, so that the next step's arithmetic does not wrap around."""
    return int(value) if isinstance(value, np.integer) else value


def among(value: int, chain: Any) -> int:
    """What an update returned, if the chain has that value. Compiled, the update itself checks."""
    if value not in chain.values:
        raise ValueError(f"{NOT_A_VALUE}: {value!r}")
    return int(value)


def neighbor_values(
    x: Sequence[int] | Array, indices: Sequence[int], first: int, end: int
) -> Sequence[int]:
    """The values of x at `indices[first:end]`."""
    return [x[vertex] for vertex in indices[first:end]]


def in_order(around: Sequence[int], room: Room, counting: Array) -> Sequence[int]:
    """The values in increasing order. Compiled, they are in the room, and `counting` is 0, 1, 2 …"""
    return sorted(around)


def position_chosen(draw: Any, items: Sequence[Any]) -> int:
    """The position of an item that equals `draw.choice(items)`."""
    return items.index(draw.choice(items))


def blank_tape(draw: Any) -> Any:
    """Numbered cells in which to note a step's draws."""
    return {}


def reserve(tape: Any, cells: int) -> None:
    """A compiled tape has a fixed length; a dictionary grows."""


def cells(tape: Any, first: int, count: int) -> Sequence[Any]:
    return [tape[cell] for cell in range(first, first + count)]


@attrs.frozen
class Room:
    """Working memory of this `size` and `dtype`. Each compiled run gets its own array in its place."""

    size: int
    dtype: Any = float


@attrs.frozen
class Fixed:
    """A constant, read by calling it. It is compiled into the code, so loops over it are unrolled."""

    number: int

    def __call__(self) -> int:
        return self.number

    def as_method(self) -> Callable[[object], int]:
        number = int(self.number)
        return lambda _: number


def blank(room: Room) -> list[Any]:
    """The room's working memory, cleared to zeros."""
    return [0] * room.size


def as_left(room: Room) -> Any:
    """The `room`'s working memory. It is zeros at first; compiled, it holds what its last use left."""
    return [0] * room.size


def copy_within(x: list[int], to: int, first: int, count: int) -> None:
    """Copy `count` entries, from `first` on, to the positions from `to` on. The two may overlap."""
    if min(to, first, count) < 0 or max(to, first) + count > len(x):
        raise IndexError(NOT_WITHIN)
    x[to : to + count] = x[first : first + count]


def rank_among_eight(table: Sequence[int], first: int, number: int) -> tuple[int, bool]:
    """How many of the eight entries from `first` on are below the number, and whether one equals it."""
    entries = table[first : first + 8]
    return sum(entry < number for entry in entries), number in entries


def prefetch(array: Any, position: int) -> None:
    """Compiled, this asks the processor to start loading the entry."""


def prefetch_values(around: Sequence[int]) -> None:
    """The same, for all that `neighbor_values` would read."""
