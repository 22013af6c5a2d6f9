"""Lists a space by building many partial states at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from mixwell.errors import Declined, OverBudget
from mixwell.graph import Array

_BLOCK_CELLS = 2**20
# Each level may leave a block waiting.
_WAITING_CELLS = 2**29


def narrowest(most: int) -> np.dtype[np.signedinteger]:
    """The narrowest signed type that holds every whole number of at most this size."""
    return np.min_scalar_type(-1 - most)


def depth_first(
    blank: Array, levels: int, width: int, extend: Callable[[int, Array], Array]
) -> Iterator[Array]:
    """The blocks of rows that `blank` becomes after all the `levels`, for a space's `blocks()`.

    `extend(level, rows)` returns new rows, at most `width` for each that it is given.

    >>> bits = lambda level, rows: np.r_[rows, rows + (np.arange(2) == level)]
    >>> np.concatenate(list(depth_first(np.zeros(2, int), 2, 2, bits))).tolist()
    [[0, 0], [1, 0], [0, 1], [1, 1]]
    """
    cells = min(_BLOCK_CELLS, _WAITING_CELLS // max(1, levels))
    most = max(1, cells // max(1, len(blank) * width))
    pending, waiting = [(0, blank[None])], len(blank)
    while pending:
        level, rows = pending.pop()
        waiting -= rows.size
        if level == levels:
            yield rows
            continue
        rows = extend(level, rows)
        if (waiting := waiting + rows.size) > _WAITING_CELLS:
            raise OverBudget("the states are too long to be listed within the limit on memory")
        pending += [(level + 1, rows[k : k + most]) for k in range(0, len(rows), most)][::-1]
        yield rows[:0]


def first_row(blocks: Iterator[Array], patience: int, what: str) -> tuple[int, ...] | None:
    """The first state in the `blocks`, or None. After `patience` empty ones it declines, naming
    `what`."""
    for count, block in enumerate(blocks):
        if len(block):
            return tuple(block[0].tolist())
        if count > patience:
            raise Declined(f"could not find {what}, or rule one out")
    return None


def rows_of(blocks: Iterator[Array]) -> Iterator[tuple[int, ...]]:
    """The states in the blocks, one at a time."""
    for block in blocks:
        yield from map(tuple, block.tolist())


def is_row(state: object, length: int, least: int, end: int) -> bool:
    """Whether the `state` is a tuple of `length` whole numbers, from `least` and below `end`."""
    if not isinstance(state, tuple) or len(state) != length:
        return False
    return not state or (set(map(type, state)) == {int} and least <= min(state) <= max(state) < end)
