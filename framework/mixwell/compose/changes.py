"""Notices that an author has changed a chain since it was last used."""

from __future__ import annotations

import copy
from contextlib import suppress
from typing import Any

import numpy as np

from mixwell.compose.all_graphs import stars_for
from mixwell.compose.stated_targets import as_stated, weights_key
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.sealed.targets import Target

_FIRST = "_first "


def as_it_is(value: Any) -> Any:
    """A copy, if it is a table that could be edited in place."""
    return copy.deepcopy(value) if isinstance(value, list | np.ndarray) else value


def read_for_good(chain: object, name: str) -> Any:
    """An attribute from which something is derived that the chain keeps, such as its space."""
    vars(chain).setdefault(_FIRST + name, as_it_is(value := getattr(chain, name)))
    return value


def require_unchanged(chain: object) -> None:
    """Raises `InputError` if an attribute that was read for good is no longer the same."""
    for key, first in list(getattr(chain, "__dict__", {}).items()):
        name, same = key.removeprefix(_FIRST), True
        # Code that no longer runs states no other chain.
        with suppress(Exception):
            same = name == key or callable(now := getattr(chain, name)) or is_like(first, now)
        if not same:
            raise InputError(
                f"the chain's {name} has changed since its first use; make a new chain"
            )


def is_like(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(old, Target) and isinstance(new, Target):
        return weights_key(as_stated(old)) == weights_key(as_stated(new))
    if isinstance(old, Graph) and isinstance(new, Graph):
        return stars_for(old).digest == stars_for(new).digest
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(is_like, old, new))
    return bool(np.array_equal(old, new) if isinstance(old, np.ndarray) else np.all(old == new))
