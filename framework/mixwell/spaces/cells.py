"""Lists of whole numbers, with bounds on their differences or a fixed total."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import index
from typing import final

import attrs
import numpy as np

from mixwell.budget import check_clock
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.protocols import State
from mixwell.sealed.moves import Ranges
from mixwell.spaces.search import depth_first, first_row, narrowest, rows_of

Bounds = dict[tuple[int, int], int]
_EMPTY = "no list has these values, differences and total"
_MOST_IMPLIED, _PATIENCE = 2**19, 10**5


def _increasing(values: Iterable[int]) -> Sequence[int]:
    """A range, if they are evenly spaced."""
    if isinstance(values, range) and values:
        return values if values.step > 0 else values[::-1]
    if bool in map(type, values := list(values)):
        raise InputError("cells hold whole numbers; write 0 and 1 for False and True")
    listed = sorted(set(map(index, values)))
    if not listed:
        raise InputError("each cell needs at least one value")
    even = range(listed[0], listed[-1] + 1, listed[1] - listed[0] if len(listed) > 1 else 1)
    return even if len(even) == len(listed) and list(even) == listed else tuple(listed)


def _each_cell(values: Iterable[Iterable[int]]) -> tuple[Sequence[int], ...]:
    try:
        return tuple(map(_increasing, values))
    except TypeError:
        raise InputError("give whole numbers for each cell, as in [range(3)] * 10") from None


def _triples(differences: Iterable[Iterable[int]]) -> tuple[tuple[int, int, int], ...]:
    try:
        return tuple((index(u), index(v), index(most)) for u, v, most in differences)
    except (TypeError, ValueError):
        raise InputError("each of the differences must be three whole numbers (u, v, c)") from None


@final
@attrs.frozen
class Cells:
    """Lists of whole numbers. A step on them can be traced, and so gets guarantees at any size.

    Args:
        values: For each cell, the whole numbers that it may hold.
        differences: Each (u, v, c) says that x[u] − x[v] ≤ c.
        total: The sum of all the cells, if that is fixed.

    Examples:
        >>> sorted(Cells([range(3)] * 2, differences=[(0, 1, -1)]).states())
        [(0, 1), (0, 2), (1, 2)]
    """

    values: tuple[Sequence[int], ...] = attrs.field(converter=_each_cell)
    differences: tuple[tuple[int, int, int], ...] = attrs.field(default=(), converter=_triples)
    total: int | None = attrs.field(default=None, converter=attrs.converters.optional(index))

    def __attrs_post_init__(self) -> None:
        if not (count := len(self.values)):
            raise InputError("Cells needs at least one cell")
        for u, v, most in self.differences:
            if not (0 <= u < count and 0 <= v < count and u != v):
                raise InputError(f"{u, v, most} must name two of the cells 0 to {count - 1}")
        _ = self.ranges

    @cached_property
    def ranges(self) -> Ranges:
        """The same states, as a seal holds them."""
        if not self.differences and self.total is None:
            return Ranges(self.values)
        spacings = {getattr(one, "step", 0) for one in self.values if len(one) > 1} or {1}
        if not (spacing := spacings.pop()) or spacings:
            raise InputError("with differences or a total, all values must be spaced alike")
        lows, bounds = [one[0] for one in self.values], Bounds()
        for u, v, most in self.differences:
            most -= (most - lows[u] + lows[v]) % spacing
            bounds[u, v] = min(most, bounds.get((u, v), most))
        highs = _lowered([one[-1] for one in self.values], bounds, lows)
        turned = {(v, u): most for (u, v), most in bounds.items()}
        lows = [-low for low in _lowered([-low for low in lows], turned, [-top for top in highs])]
        if self.total is not None and self.total not in range(sum(lows), sum(highs) + 1, spacing):
            raise InputError(_EMPTY)
        values = [range(low, high + 1, spacing) for low, high in zip(lows, highs, strict=True)]
        return Ranges(values, bounds, _implied(bounds), self.total)

    def __contains__(self, state: State) -> bool:
        return (
            isinstance(state, tuple)
            and len(state) == len(self.values)
            and all(value in values for value, values in zip(state, self.values, strict=True))
            and all(state[u] - state[v] <= most for u, v, most in self.differences)
            and self.total in (None, sum(state))
        )

    def member(self) -> State:
        state = [one[0] for one in self.ranges.values]
        if self.total is not None and self.differences:
            if (found := first_row(self.blocks(), _PATIENCE, "a state")) is None:
                raise InputError(_EMPTY)
            return found
        spare = 0 if self.total is None else self.total - sum(state)
        for cell, values in enumerate(self.ranges.values):
            state[cell] += (more := min(spare, values[-1] - values[0]))
            spare -= more
        return tuple(state)

    def least_log_size(self) -> float:
        """A lower bound on ln(number of states), which is exact if the space has no rule."""
        values, bounds = self.ranges.values, self.ranges.differences
        if self.total is not None:
            cells = [] if bounds else zip(self.member(), values, strict=True)
            ends = [value == one[0] for value, one in cells if len(one) > 1]
            return math.log(math.comb(len(ends), sum(ends)))
        if not bounds:
            return sum(math.log(len(one)) for one in values)
        # Halfway between two states is a state, and so is the cellwise maximum of two.
        middle = [one[(len(one) - 1) // 2] for one in values]
        held = {u for (u, v), most in bounds.items() if middle[u] - middle[v] == most}
        return sum(len(one) > 1 for k, one in enumerate(values) if k not in held) * math.log(2)

    @cached_property
    def dtype(self) -> np.dtype[np.signedinteger]:
        """Wide enough to hold a step that goes well past the values, so that it is noticed."""
        return narrowest(4 * max(max(-one[0], one[-1]) for one in self.values))

    def columns(self) -> Sequence[int]:
        return range(len(self.values))

    def states(self) -> Iterator[State]:
        return rows_of(self.blocks())

    def blocks(self) -> Iterator[Array]:
        values, checks = self.ranges.values, defaultdict(list)
        for (u, v), most in self.ranges.implied.items():
            checks[max(u, v)].append((u, v, most))
        ends = np.array([(one[0], one[-1]) for one in values])
        later = ends.sum(axis=0) - ends.cumsum(axis=0)

        def extend(cell: int, rows: Array) -> Array:
            rows = rows.repeat(len(values[cell]), axis=0)
            rows[:, cell] = np.resize(values[cell], len(rows))
            for u, v, most in checks[cell]:
                rows = rows[rows[:, u] - rows[:, v] <= most]
            if self.total is not None:
                rest = self.total - rows.sum(axis=1)
                rows = rows[(later[cell, 0] <= rest) & (rest <= later[cell, 1])]
            return rows

        blank = np.zeros(len(values), self.dtype)
        return depth_first(blank, len(values), max(map(len, values)), extend)


def _by_second(bounds: Bounds) -> defaultdict[int, list[tuple[int, int]]]:
    held = defaultdict(list)
    for (u, v), most in bounds.items():
        held[v].append((u, most))
    return held


def _lowered(highs: list[int], bounds: Bounds, lows: list[int]) -> list[int]:
    """The greatest state below `highs` that meets the bounds, by Bellman and Ford's method."""
    held, waiting = _by_second(bounds), deque((cell, 0) for cell in range(len(highs)))
    queued = set(range(len(highs)))
    while waiting:
        v, rounds = waiting.popleft()
        queued.remove(v)
        check_clock()
        if highs[v] < lows[v] or rounds > len(highs):
            raise InputError(_EMPTY)
        for u, most in held[v]:
            if highs[u] > highs[v] + most:
                highs[u] = highs[v] + most
                if u not in queued:
                    queued.add(u)
                    waiting.append((u, rounds + 1))
    return highs


def _implied(bounds: Bounds) -> Bounds:
    """With the sums along paths of up to four of them, as far as those are few."""
    held, found, newest = _by_second(bounds), dict(bounds), bounds
    for _ in range(3):
        if sum(len(held[v]) for v, _ in newest) > _MOST_IMPLIED:
            break
        longer = [(u, w, a + b) for (v, w), b in newest.items() for u, a in held[v] if u != w]
        newest = {}
        for u, w, most in longer:
            if most < found.get((u, w), math.inf):
                found[u, w] = newest[u, w] = most
    return found
