"""The mark that lets a step be compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import CodeType, MethodType
from typing import Any


class InPlace:
    """A step that edits its state as a list, seen from outside as a function of tuples."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self.__doc__ = function.__doc__
        self.__name__ = getattr(function, "__name__", "step")

    def __get__(self, owner: object, kind: type | None = None) -> Callable[..., Any]:
        return self if owner is None else MethodType(self, owner)

    def __call__(self, *arguments: Any) -> Any:
        if type(arguments[-2]) is not tuple:
            return self.__wrapped__(*arguments)
        moved = self.__wrapped__(*[list(a) if type(a) is tuple else a for a in arguments])
        if type(moved) is list:
            return tuple(moved)
        if type(moved) is tuple and moved and type(moved[0]) is list:
            return tuple(map(tuple, moved))
        return moved


class Kernel(InPlace):
    """A step that numba may compile."""


def kernel(step: Callable[..., Any]) -> Any:
    """A decorator that marks a chain's or coupling's `step` as fit for compiling.

    The state is a whole number, or a list of whole numbers that the step edits and returns. The
    step may read attributes that hold numbers, tables of numbers or graphs, and may call methods
    and plain functions, which need no mark. Small jobs run the same code uncompiled.
    """
    return Kernel(step)


def is_kernel(step: object) -> bool:
    wanted = getattr(getattr(step, "__self__", None), "compiles", True)
    return wanted and isinstance(getattr(step, "__func__", step), Kernel)


def names_in(code: CodeType) -> Iterator[str]:
    """The names of the globals and attributes that the code mentions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
