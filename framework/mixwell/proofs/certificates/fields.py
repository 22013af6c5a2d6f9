"""Reads a certificate's numbers and states, strictly."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from mixwell.checker.claims import Rejected, need
from mixwell.errors import MixwellError
from mixwell.graph import Array


class StoredInstance(TypedDict):
    chain: str
    installed: bool
    lazy: str
    options: dict[str, object]


class Certificate(TypedDict):
    """The parts of `proof` depend on its "kind", and each is checked as it is read."""

    format: str
    format_version: int
    mixwell_version: str
    eps: str
    steps: int | None
    block: int
    contraction: str
    instance: StoredInstance
    proof: dict[str, object]
    seal: NotRequired[dict[str, Any]]


@contextmanager
def damage_to(part: str) -> Iterator[None]:
    """For code that only reads a certificate, where any such error is the certificate's fault."""
    try:
        yield
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        if isinstance(error, MixwellError):
            raise
        raise Rejected(f"the certificate is damaged: {part[:80]} is misshapen") from error


def whole(value: object, what: str, least: int, most: int | None = None) -> int:
    if type(value) is int and least <= value and (most is None or value <= most):
        return value
    limit = "up" if most is None else f"to {most:,}"
    raise Rejected(f"{what} must be a whole number from {least:,} {limit}")


def wholes(values: object, what: str) -> list[int]:
    need(type(values) is list and set(map(type, values)) <= {int}, f"{what} must be whole numbers")
    return cast(list[int], values)


def array(values: object, what: str, width: int | None = None) -> Array:
    """Of whole numbers, or of rows that each have `width` of them."""
    if width is not None:
        values = list(chain.from_iterable(items(row, what, width) for row in items(values, what)))
    try:
        found = np.array(wholes(values, what), np.int64)
    except OverflowError:
        raise Rejected(f"{what} must be below 2⁶³") from None
    return found if width is None else found.reshape(-1, width)


def items(values: object, what: str, length: int | None = None) -> list[Any]:
    if type(values) is list and length in (None, len(values)):
        return values
    raise Rejected(f"{what} must be a list" if length is None else f"{what} must number {length:,}")


def fraction(value: object, what: str) -> Fraction:
    if type(value) is str and re.fullmatch(r"-?[0-9]{1,4000}(/[1-9][0-9]{0,3999})?", value):
        return Fraction(value)
    raise Rejected(f'{what} must be text such as "1/4"')


def stored(value: object) -> object:
    """A state or a name in JSON's types. A tuple is a list; what JSON lacks becomes its `repr`."""
    if value is None or type(value) in (int, str, bool):
        return value
    if isinstance(value, tuple):
        return [stored(item) for item in value]
    if isinstance(value, frozenset):
        return {"set": sorted(map(stored, value), key=json.dumps)}
    return stored(value.item()) if isinstance(value, np.generic) else {"repr": repr(value)}


def restored(value: object) -> Hashable:
    """The reverse, as far as that needs no code to run: a `repr` stays text."""
    if type(value) is list:
        return tuple(map(restored, value))
    if type(value) is dict:
        return frozenset(map(restored, value["set"])) if "set" in value else str(value["repr"])
    return value
