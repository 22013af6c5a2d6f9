"""The `draw` that samples. One seed gives one path, compiled or not."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mixwell.engine.primitives import (
    advanced,
    as_float,
    is_surplus,
    next_word,
    rescaled,
    unit_interval,
    wide_product,
)
from mixwell.graph import Array
from mixwell.protocols import Item

INDEXES_SAFELY = True

Seed = int | np.random.SeedSequence
"""What fixes a run's random choices: a whole number, or numpy's `SeedSequence`."""
# Below this, weights that underflowed could matter.
_LEAST_TOTAL = 1e-290


class RandomDraw(NamedTuple):
    stream: Any
    tape: Any

    def integer(self, n: int) -> int:
        if n < 1:
            raise ValueError("draw.integer(n) needs n ≥ 1, and draw.choice needs an item")
        high, low = wide_product(next_word(self.stream), n)
        while is_surplus(low, n):
            high, low = wide_product(next_word(self.stream), n)
        return high

    def coin(self, p: Any) -> bool:
        return unit_interval(next_word(self.stream)) < as_float(p)

    def weighted(self, weights: Sequence[Any]) -> int:
        return quantile(weights, unit_interval(next_word(self.stream)))

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.integer(len(items))]


def replaying(word: int, stream: Array, tape: Array) -> RandomDraw:
    """The draws of an update whose only choice is made by this word. `stream` is overwritten."""
    stream[0], stream[1], stream[2], stream[3] = word, 0, 0, 0
    return RandomDraw(stream, tape)


def uniform(draw: Any) -> float:
    """A number in [0, 1), for the mover of a run. A chain's step could not be expanded with it."""
    return unit_interval(next_word(draw.stream))


def quantile(weights: Sequence[Any], uniform: float) -> int:
    total = _total(weights)
    if not (total > _LEAST_TOTAL) & (total < math.inf):
        weights = rescaled(weights)
        total = _total(weights)
    point = uniform * total
    # Counting has no branch to mispredict.
    index, passed = 0, 0.0
    for k in range(len(weights) - 1):
        passed += float(weights[k])
        index += passed <= point
    return index


def _total(weights: Sequence[Any]) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += as_float(weights[k])
    return total


def sampler(seed: Seed) -> RandomDraw:
    """For uncompiled steps."""
    return RandomDraw(words(stream_of(seed)[0].tolist()), None)


def stream_of(seed: Seed) -> Array:
    """The state of numpy's SFC64 with this seed, as one row."""
    return np.array([np.random.SFC64(seed).state["state"]["state"]])


def streams_of(seed: Seed, count: int) -> Array:
    """An array of `count` random generator states, one a row. The first rows do not depend on
    `count`."""
    return np.random.SFC64(seed).random_raw((count, 4))


def words(state: list[int]) -> Iterator[int]:
    """SFC64's output. `state` is kept up to date, so that compiled code can take over."""
    while True:
        word, state[0], state[1], state[2], state[3] = advanced(*state)
        yield word
