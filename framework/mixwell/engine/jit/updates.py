"""Holds an author's compiled update to the chain's values, whichever loop calls it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mixwell.engine.primitives import NOT_A_VALUE
from mixwell.graph import Array


def value_slots(values: Sequence[int]) -> Array:
    """The values, most of them at the position that their low bits give."""
    listed = np.asarray(values, np.int64)
    size = 2 << len(listed).bit_length()
    slots = np.r_[np.full(size, listed[0]), listed]
    slots[listed & (size - 1)] = listed
    return np.resize(slots, 2 * size)


def keeping_to_values(update: Callable[..., int]) -> Callable[..., int]:
    """The update, made to refuse a value that is not among its record's `value_slots`."""

    def checked(self: Any, site: Any, draw: Any) -> int:
        # The shift makes a whole number of a power such as 2 ** k, and refuses a fraction.
        value, slots = update(self, site, draw) >> 0, self.value_slots
        if slots[value & ((len(slots) >> 1) - 1)] != value and value not in slots:
            raise ValueError(NOT_A_VALUE)
        return value

    return checked
