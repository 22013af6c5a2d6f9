"""Fresh seeds, for calls that are given none."""

from __future__ import annotations

import secrets
from contextvars import ContextVar
from typing import TypeVar

from mixwell.errors import InputError

Given = TypeVar("Given")
# Many JSON readers hold every number as a float.
_BITS = 53
_latest: ContextVar[int | None] = ContextVar("seed", default=None)


def seed_or_fresh(seed: Given | None) -> Given | int:
    """The seed that was given, or else one from the system's entropy, which `last_seed` reports."""
    if seed is None:
        _latest.set(fresh := secrets.randbits(_BITS))
        return fresh
    if isinstance(seed, int) and seed < 0:
        raise InputError(f"--seed must be at least 0, not {seed}")
    return seed


def last_seed() -> int | None:
    """The seed of this thread's latest call that was given none. Pass it to repeat that call.

    >>> import mixwell
    >>> deck = mixwell.create("shuffle", cards=20)
    >>> mixwell.simulate(deck, 99) == mixwell.simulate(deck, 99, seed=mixwell.last_seed())
    True
    """
    return _latest.get()
