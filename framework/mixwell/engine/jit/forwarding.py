"""Lets compiled code call a method that one record has from another, such as a stepper's step."""

from __future__ import annotations

from types import FunctionType, MethodType
from typing import Any

# It only passes its arguments on.
INDEXES_SAFELY = True


def is_delegated(member: object) -> bool:
    """Whether it is a method of one of the framework's own objects."""
    return isinstance(member, MethodType) and type(member.__self__).__module__.startswith(
        "mixwell."
    )


def forwarded(method: MethodType, field: str) -> FunctionType:
    """A method that calls this one, on the record in that field."""
    function = method.__func__

    def call(self: Any, *arguments: Any) -> Any:
        return function(self.owner, *arguments)

    call.__code__ = call.__code__.replace(co_names=(field,))
    return call  # type: ignore[return-value]
