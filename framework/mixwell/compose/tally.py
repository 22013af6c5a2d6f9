"""Neighbours that can only be counted and added up, which shows that their order does not matter.

An update that gets through one arrangement of some values like this would treat every other
arrangement alike. It then has few cases at any degree.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from mixwell.engine.local.sites import Site
from mixwell.protocols import Draw


class ReadsOrder(BaseException):
    """The update looked at one neighbour by itself. It is no `Exception`, so that none is caught."""


def _refuse(*_: object) -> NoReturn:
    raise ReadsOrder


class _Opaque:
    __slots__ = ()
    __eq__ = __ne__ = __hash__ = __repr__ = __format__ = __getattr__ = _refuse


class _Term(_Opaque):
    """A stretch of the neighbours, from `first` up to `end`, and `extra` besides. Adding the next
    stretch is all that it allows, and the sum is a number once it has them all."""

    __slots__ = ("end", "extra", "first", "tally")
    __bool__ = _refuse

    def __init__(self, tally: _Tally, first: int, end: int, extra: int = 0) -> None:
        self.tally, self.first, self.end, self.extra = tally, first, end, extra

    def __add__(self, other: object) -> int | _Term:
        if type(other) is int:
            end, extra = self.end, self.extra + other
        elif type(other) is _Term and other.first == self.end:
            end, extra = other.end, self.extra + other.extra
        else:
            raise ReadsOrder
        if self.first == 0 and end == len(self.tally.held):
            return extra + sum(self.tally.held)
        return _Term(self.tally, self.first, end, extra)

    __radd__ = __add__


class _Tally(_Opaque):
    __slots__ = ("held",)
    __getitem__ = _refuse

    def __init__(self, held: Sequence[int]) -> None:
        self.held = held

    def __len__(self) -> int:
        return len(self.held)

    def __contains__(self, value: object) -> bool:
        return value in self.held

    def count(self, value: int) -> int:
        return self.held.count(value)

    def __iter__(self) -> Iterator[_Term]:
        return (_Term(self, k, k + 1) for k in range(len(self.held)))


class _Choosing:
    """Draws a neighbour's value by how many hold it."""

    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self.integer, self.coin, self.weighted = draw.integer, draw.coin, draw.weighted

    def choice(self, items: Any) -> Any:
        if type(items) is not _Tally:
            return self.draw.choice(items)
        counts = Counter(items.held)
        return list(counts)[self.weighted(list(counts.values()))]


def by_tally(update: Callable[[Site, Draw], int], site: Site, draw: Draw, *, choosing: bool) -> int:
    """The update's result. Raises `ReadsOrder` if it might depend on the neighbours' order.

    If `choosing`, it may also draw a neighbour. That keeps its law, but not its use of the draws.
    """
    tallied = Site(site.value, _Tally(site.around), site.kind, site.room)  # type: ignore[arg-type]
    try:
        value = update(tallied, _Choosing(draw) if choosing else draw)
    except (TypeError, ValueError):
        raise ReadsOrder from None
    if isinstance(value, _Opaque):
        raise ReadsOrder
    return value
