"""Runs a listed chain in continuous time from jump to jump, with an exponential stay between."""

from __future__ import annotations

import math
from functools import partial

import numba
import numpy as np

from mixwell.engine.jit.cache import cached
from mixwell.graph import Array

_ONE, _THREE, _ELEVEN, _TURN, _BACK = map(np.uint64, (1, 3, 11, 24, 40))


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _uniform(a: int, b: int, c: int, counter: int) -> tuple[float, int, int, int, int]:
    """SFC64's next number in [0, 1), and its state after that."""
    word = a + b + counter
    turned = ((c << _TURN) | (c >> _BACK)) + word
    return (
        np.int64(word >> _ELEVEN) * 2.0**-53,
        b ^ (b >> _ELEVEN),
        c + (c << _THREE),
        turned,
        counter + _ONE,
    )  # type: ignore[return-value]


@partial(cached, _nrt=False, error_model="numpy")
def jump(
    heads: Array, below: Array, stays: Array, at: Array, left: Array, streams: Array, most: int
) -> None:
    """Move the runs that are `at` these positions for the time that each has `left`, or until they
    have made `most` jumps in all."""
    for run in range(len(at)):
        state, time, (a, b, c, counter) = np.uint64(at[run]), left[run], streams[run]
        while time > 0 and most:
            stay, a, b, c, counter = _uniform(a, b, c, counter)
            time += math.log(stay) * stays[state]
            if not time > 0:
                break
            point, a, b, c, counter = _uniform(a, b, c, counter)
            place, half = np.uint64(0), np.uint64(heads.shape[1]) >> _ONE
            while half:
                place += half * np.uint64(below[state, place + half] <= point)
                half >>= _ONE
            state, most = np.uint64(heads[state, place]), most - 1
        at[run], left[run] = state, max(time, 0.0)
        streams[run, 0], streams[run, 1], streams[run, 2], streams[run, 3] = a, b, c, counter
