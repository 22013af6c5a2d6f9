"""Methods that belong to another object, so that the method itself says what it is.

A chain's `step` is whatever that name gives. Where it is the method of a stepper, runs and proofs
both use that stepper's seal. Where an author has written another, there is simply no seal.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class _Delegated:
    def __init__(self, find: Callable[[Any], Callable[..., Any]]) -> None:
        self.find, self.__doc__ = find, find.__doc__

    def __get__(self, owner: object, kind: type | None = None) -> Any:
        return self if owner is None else self.find(owner)

    def __call__(self, owner: object, *arguments: Any) -> Any:
        return self.find(owner)(*arguments)


def delegated(find: Callable[[Any], Callable[..., Any]]) -> Any:
    """A method that is the one which `find` returns. A subclass may replace it, and still call it."""
    return _Delegated(find)


def owner_of(method: object) -> object:
    """The object whose method this is, or None for a plain function."""
    return getattr(method, "__self__", None)
