"""The `draw` that samples. One seed gives one path, compiled or not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mixwell.engine.primitives import is_surplus, next_word, unit_interval, wide_product
from mixwell.protocols import Item

Seed = int | np.random.SeedSequence
_TAPE_CELLS = 2**20


class Sampler(NamedTuple):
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
        return unit_interval(next_word(self.stream)) < float(p)

    def weighted(self, weights: Sequence[Any]) -> int:
        return quantile(weights, unit_interval(next_word(self.stream)))

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.integer(len(items))]


def quantile(weights: Sequence[Any], uniform: float) -> int:
    total = 0.0
    for k in range(len(weights)):
        total += float(weights[k])
    if not total > 0:
        raise ValueError("draw.weighted needs a positive weight")
    point = uniform * total
    # Counting has no branch to mispredict.
    index, passed = 0, 0.0
    for k in range(len(weights) - 1):
        passed += float(weights[k])
        index += passed <= point
    return index


def sampler(seed: Seed, *, compiled: bool = False) -> Sampler:
    generator = np.random.SFC64(seed)
    if compiled:
        return Sampler(generator.state["state"]["state"].copy(), np.empty(_TAPE_CELLS))
    return Sampler(_words(generator), None)


def _words(generator: np.random.SFC64) -> Iterator[int]:
    while True:
        yield from generator.random_raw(256).tolist()
