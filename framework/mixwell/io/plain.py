"""Any value in JSON's types."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mixwell.numbers import Ball

_PLAIN = frozenset({bool, int, str, type(None)})


def _has_plain_keys(mapping: dict[object, object]) -> bool:
    return set(map(type, mapping)) in ({int}, {str})


def plain(value: object) -> Any:
    """The value in JSON's types. A fraction becomes text such as "19/20", to stay exact."""
    if type(value) in _PLAIN:
        return value
    if (
        type(value) is dict
        and _PLAIN.issuperset(map(type, value.values()))
        and _has_plain_keys(value)
    ):
        return value
    if hasattr(value, "to_plain"):
        return value.to_plain()
    if isinstance(value, np.ndarray) and value.dtype.kind in "iub":
        return value.tolist()
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, Ball):
        return plain(float(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | str):
        return value
    if isinstance(value, Mapping):
        if len({str(key) for key in value}) < len(value):
            return [plain(pair) for pair in value.items()]
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    return str(value)
