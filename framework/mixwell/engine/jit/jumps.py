"""Runs a listed chain in continuous time from jump to jump."""

from __future__ import annotations

import numpy as np

from mixwell.engine.jit.cache import cached
from mixwell.graph import Array

_JUMPS_AT_ONCE = 2**21


@cached
def jump(
    heads: Array, shares: Array, stays: Array, state: int, time: float, rng: np.random.Generator
) -> tuple[int, float]:
    """The state after many jumps, and the time that is left, which is not positive if it ran out."""
    width, at = shares.shape[1], np.uint64(state)
    for _ in range(_JUMPS_AT_ONCE):
        time -= rng.standard_exponential() * stays[at]
        if not time > 0:
            break
        point = rng.random() * width
        slot = np.uint32(np.int64(point))
        at = np.uint64(heads[at, slot, np.uint64(point - slot >= shares[at, slot])])
    return np.int64(at), time  # type: ignore[return-value]
