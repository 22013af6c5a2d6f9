"""Sweeps of a two-valued update, with many runs side by side in vector lanes."""

from __future__ import annotations

from typing import Protocol

import attrs
import numpy as np

from mixwell.engine.local.steppers import (
    SweepStepper,
)
from mixwell.engine.primitives import Room, advanced, as_left
from mixwell.graph import Array

INDEXES_SAFELY = True

LANES = 64
# The lanes' generators have four parts each, and their latest words come after those.
_DRAWN = 4 * LANES
# So many words are drawn at once, as storing the generators costs more than advancing them.
_AHEAD = 4
# Fewer runs than this are quicker one at a time.
FEWEST_ABREAST = 16


class BitUpdate(Protocol):
    """An update of states in which 0 stands for the lower value, and 1 for the higher."""

    @property
    def fewest_abreast(self) -> int: ...
    def sweep(self, x: Array, stream: Array, steps: int) -> None: ...
    def sweep_lanes(self, bits: Array, words: Array) -> None:
        """Lane k has vertex v at `bits[LANES × v + k]`."""


def lane_words(words: Array, number: int, count: int) -> Array:
    """Each lane's word of this number, among the `count` that a sweep takes one after another."""
    if number >= count - count % _AHEAD:
        for k in range(LANES):
            _advance(words, k, 1)
        return words[_DRAWN:]
    if number % _AHEAD == 0:
        for k in range(LANES):
            _advance(words, k, _AHEAD)
    return words[_DRAWN + LANES * (number % _AHEAD) :]


def _advance(words: Array, k: int, times: int) -> None:
    a, b, c, counter = words[k], words[LANES + k], words[2 * LANES + k], words[3 * LANES + k]
    for time in range(times):
        words[_DRAWN + LANES * time + k], a, b, c, counter = advanced(a, b, c, counter)
    words[k], words[LANES + k], words[2 * LANES + k], words[3 * LANES + k] = a, b, c, counter


def to_bits(x: Array, high: int) -> None:
    for v in range(len(x)):
        x[v] = x[v] == high


def to_values(x: Array, low: int, high: int) -> None:
    for v in range(len(x)):
        x[v] = high if x[v] else low


@attrs.frozen(eq=False)
class Sweeps:
    update: BitUpdate
    low: int
    high: int
    bits: Room
    words: Room

    @classmethod
    def of(cls, chain: SweepStepper, update: BitUpdate) -> Sweeps:
        low, high = chain.values
        rooms = Room(LANES * chain.graph.n, np.uint8), Room(_DRAWN + _AHEAD * LANES, np.uint64)
        return cls(update, low, high, *rooms)

    def alone(self, x: Array, stream: Array, steps: int) -> None:
        to_bits(x, self.high)
        self.update.sweep(x, stream, steps)
        to_values(x, self.low, self.high)

    def abreast(self, runs: Array, streams: Array, steps: int) -> None:
        """Lanes beyond the last run do work that is thrown away."""
        bits, words = as_left(self.bits), as_left(self.words)
        # In squares, as the runs' rows may all fall on the same few lines of the cache.
        for corner in range(0, runs.shape[2], LANES):
            for k in range(len(runs)):
                for v in range(corner, min(corner + LANES, runs.shape[2])):
                    bits[LANES * v + k] = runs[k, 0, v] == self.high
        for k in range(len(runs)):
            for part in range(4):
                words[LANES * part + k] = streams[k, part]
        for _ in range(steps):
            self.update.sweep_lanes(bits, words)
        for k in range(len(runs)):
            for part in range(4):
                streams[k, part] = words[LANES * part + k]
        for corner in range(0, runs.shape[2], LANES):
            for k in range(len(runs)):
                for v in range(corner, min(corner + LANES, runs.shape[2])):
                    runs[k, 0, v] = self.low + (self.high - self.low) * bits[LANES * v + k]


def drive_sweeps(
    sweeps: Sweeps, _: Array, runs: Array, streams: Array, sites: Array, taken: Array, steps: int
) -> None:
    for first in range(0, len(runs), LANES):
        end = min(first + LANES, len(runs))
        if end - first >= sweeps.update.fewest_abreast:
            sweeps.abreast(runs[first:end], streams[first:end], steps)
        for k in range(first, end):
            if end - first < sweeps.update.fewest_abreast:
                sweeps.alone(runs[k, 0], streams[k], steps)
            taken[k] += steps
