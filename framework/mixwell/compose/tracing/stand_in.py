"""The list that a traced step is given, and how its result is read."""

from __future__ import annotations

import dis
import math
import operator
from collections.abc import Callable
from itertools import pairwise
from operator import index
from types import CodeType
from typing import Any

from mixwell.errors import Declined

# A shorter list is searched for changes after each run. A longer one is trusted to log them.
SEARCHED_UP_TO = 256
_BINARY = "add sub mul truediv floordiv mod pow lshift rshift and or xor"
_EDITS = "append clear extend insert pop remove reverse sort __delitem__ __iadd__ __imul__"


class Unread:
    """A whole number that is read when it is first used, so that copies and slices read nothing.

    It then keeps its value, as the step may have put it in a cache.
    """

    __slots__ = ("cell", "owner", "value")
    __class__ = int  # type: ignore[assignment]

    def __init__(self, owner: StandIn, cell: int) -> None:
        self.owner, self.cell, self.value = owner, cell, None

    def __index__(self) -> int:
        if self.value is None:
            self.value = self.owner.read(self.cell)  # type: ignore[assignment]
            self.owner.used.append(self.cell)
        return self.value  # type: ignore[return-value]

    def __eq__(self, other: object) -> bool:
        if self.owner.differing is None:
            return index(self) == other
        self.owner.differing.append(self.cell)
        return True

    def __hash__(self) -> int:
        return hash(index(self))

    def __deepcopy__(self, memo: object) -> Unread:
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(index(self), name)


def line_testing_identity(code: CodeType) -> int | None:
    """A line that uses `is`, `type` or `id` where a cell may stand, which no `Unread` can notice."""
    for before, now in pairwise(dis.get_instructions(code)):
        marker = before.argval is None or isinstance(before.argval, bool) or "ATTR" in before.opname
        asks = now.opname == "LOAD_GLOBAL" and now.argval in ("type", "id")
        if asks or (now.opname == "IS_OP" and not (before.opname.startswith("LOAD") and marker)):
            return (now.positions and now.positions.lineno) or code.co_firstlineno
    inner = (line_testing_identity(c) for c in code.co_consts if isinstance(c, CodeType))
    return next(filter(None, inner), None)


def _forward(name: str, function: Callable[..., object], *, both_sides: bool = False) -> None:
    setattr(Unread, f"__{name}__", lambda self, *rest: function(index(self), *rest))
    if both_sides:
        setattr(Unread, f"__r{name}__", lambda self, other: function(other, index(self)))


for _name in f"{_BINARY} ne lt le gt ge neg pos invert".split():
    _forward(_name, getattr(operator, f"__{_name}__"), both_sides=_name in _BINARY.split())
for _function in abs, bool, divmod, float, format, int, pow, repr, round, math.trunc:
    _forward(_function.__name__, _function, both_sides=_function is divmod)


class StandIn(list[Any]):
    """A list of `Unread` cells. `read` gives a cell's value in the present run."""

    def __init__(self, length: int, read: Callable[[int], int]) -> None:
        self.read, self.used, self.edits = read, list[int](), list[Any]()
        self.differing: list[int] | None = None
        self.fresh = [Unread(self, cell) for cell in range(length)]
        super().__init__(self.fresh)

    def __getitem__(self, at: Any) -> Any:
        item = list.__getitem__(self, at)
        return self.read(item.cell) if type(item) is Unread and item.value is None else item

    def __setitem__(self, at: Any, value: Any) -> None:
        list.__setitem__(self, at, value)
        self.edits.append(at)

    def __copy__(self, memo: object = None) -> list[Any]:
        return self.copy()

    __deepcopy__ = __copy__

    def changes(self, result: Any) -> dict[int, Any]:
        """What the state that a step returned holds, wherever that is not the untouched cell."""
        if not isinstance(result, list | tuple) or len(result) != (length := len(self.fresh)):
            raise Declined("the step does not always return a list as long as its state")
        if result is self and length > SEARCHED_UP_TO and self._is_logged():
            cells = sorted({at % length for at in self.edits})
        else:
            # Lists compare only the entries that are not one object, and far quicker than a loop.
            self.differing = cells = []
            list.__eq__(self.fresh, result if isinstance(result, list) else list(result))
            self.differing = None
            self.edits.append(None)
        result = result if result is not self else super()
        return {cell: result.__getitem__(cell) for cell in cells}

    def _is_logged(self) -> bool:
        return all(type(at) is int for at in self.edits)

    def renew(self) -> None:
        """Make every cell unread again."""
        for cell in self.used:
            self.fresh[cell] = Unread(self, cell)
        if self._is_logged():
            for cell in self.edits + self.used:
                list.__setitem__(self, cell, self.fresh[cell])
        else:
            list.__setitem__(self, slice(None), self.fresh)
        self.used, self.edits = [], []


def _logging(edit: Callable[..., object]) -> Callable[..., object]:
    def logged(self: StandIn, *arguments: object, **options: object) -> object:
        self.edits.append(None)
        return edit(self, *arguments, **options)

    return logged


for _name in _EDITS.split():
    setattr(StandIn, _name, _logging(getattr(list, _name)))
