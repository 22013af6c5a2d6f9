"""A two-valued update that has a table, as a comparison of one word with a threshold.

Such an update takes one word from its generator, and gives the higher value from some word upwards.
So a table of those thresholds takes each run along just the path that the step itself would.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

import attrs
import numpy as np

from mixwell.engine.draws.sampler import quantile
from mixwell.engine.local.sites import Site
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.engine.local.tabulated import BySum
from mixwell.engine.primitives import Fixed, Room, advanced, as_left, unit_interval
from mixwell.engine.running.lanes import (
    FEWEST_ABREAST,
    LANES,
    lane_words,
)
from mixwell.graph import Array

INDEXES_SAFELY = True

_DROPPED_BITS = np.uint64(11)
# A record has these, and then its slots.
_VERTEX, _FIRST_ROW, _FOLLOWS, _END, _SLOTS = range(5)
# This share of the vertices get the same number of slots, so that the loop over them is foreseen.
_PADDED_ALIKE = 0.9
_COARSE_BITS = 16
_COARSE_SHIFT = np.uint64(64 - _COARSE_BITS)
_ROWS_AT_ONCE = 12


@attrs.frozen(eq=False)
class Thresholds:
    """A vertex becomes high if its word's top 53 bits pass `last_lows[row]`.

    It has a record, with its neighbours in groups of four slots, and itself in those left over. The
    row is the record's first + 2 × its high neighbours and slots + 1 if it is high. A neighbour that
    it follows in the sweep has no slot, as reading back what was just written is slow.
    """

    records: Array
    one_group: Fixed
    """Whether every record has just four slots."""
    last_lows: Array
    """Each is one less than its threshold."""
    rises: Array
    """What each threshold gains if the vertex visited just before is high."""
    coarse: Array
    """The thresholds' top bits."""
    rows: Room
    levels: Room
    fewest_abreast: int = FEWEST_ABREAST

    def sweep(self, x: Array, stream: Array, steps: int) -> None:
        """Meanwhile a high vertex holds −1, which is also a mask. A comparison would branch."""
        records = self.records
        _negate(x)
        a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
        for _ in range(steps):
            at, went_high = 0, 0
            while at < len(records):
                word, a, b, c, counter = advanced(a, b, c, counter)
                vertex, row = records[at + _VERTEX], records[at + _FIRST_ROW]
                highs, slot = self._four(x, at + _SLOTS), at + _SLOTS + 4
                while not self.one_group() and slot < records[at + _END]:
                    highs, slot = highs + self._four(x, slot), slot + 4
                row -= 2 * highs + x[vertex]
                short = self.last_lows[row] - np.int64(word >> _DROPPED_BITS)
                went_high = (short + (went_high & self.rises[row])) >> 63
                x[vertex], at = went_high, slot
        stream[0], stream[1], stream[2], stream[3] = a, b, c, counter
        _negate(x)

    def _four(self, x: Array, at: int) -> int:
        """In bytes, as the processor then adds each straight from memory."""
        highs = np.int8(0)
        for slot in range(4):
            highs = np.int8(highs + x[self.records[at + slot]])
        return int(highs)

    def sweep_lanes(self, bits: Array, words: Array) -> None:
        rows, records, last, at = as_left(self.rows), self.records, bits, 0
        for visit in range(len(bits) // LANES):
            record = records[at:]
            own, first, end = bits[LANES * record[_VERTEX] :], record[_FIRST_ROW], record[_END]
            recent = np.uint8(2 * record[_FOLLOWS])
            for k in range(LANES):
                rows[k] = own[k] + (recent if last[k] else 0)
            for slot in range(at + _SLOTS, end, 4):
                a, b = bits[LANES * records[slot] :], bits[LANES * records[slot + 1] :]
                c, d = bits[LANES * records[slot + 2] :], bits[LANES * records[slot + 3] :]
                for k in range(LANES):
                    rows[k] += 2 * (a[k] + b[k] + c[k] + d[k])
            drawn = lane_words(words, visit, len(bits) // LANES)
            if self._tied_coarsely(own, drawn, self.coarse[first:], 2 * (end - at) - 4):
                for k in range(LANES):
                    top = np.int64(drawn[k] >> _DROPPED_BITS)
                    own[k] = top > self.last_lows[first + rows[k]]
            last, at = own, int(end)

    def _tied_coarsely(self, own: Array, drawn: Array, coarse: Array, count: int) -> bool:
        """Update by the top bits. Trying each row in all lanes is quicker than each lane's look-up."""
        rows, levels, tied = as_left(self.rows), as_left(self.levels), False
        for first in range(0, count, _ROWS_AT_ONCE):
            some = coarse[first:]
            for k in range(LANES):
                level, row = levels[k] if first else np.uint16(0), np.uint8(rows[k] - first)
                for tried in range(_ROWS_AT_ONCE):
                    level = np.uint16(level + some[tried] * (row == tried))
                levels[k] = level
        for k in range(LANES):
            top = np.uint16(drawn[k] >> _COARSE_SHIFT)
            own[k] = top > levels[k]
            tied |= top == levels[k]
        return tied


def _negate(x: Array) -> None:
    for v in range(len(x)):
        x[v] = -x[v]


def thresholds_of(model: SiteStepper, table: BySum, visits: Sequence[int]) -> Thresholds:
    graph, before, order = model.graph, np.full(model.graph.n, -1), np.asarray(visits)
    before[order[1:]] = order[:-1]
    tails = np.repeat(np.arange(graph.n, dtype=np.int32), graph.degrees)
    is_recent = graph.indices == before[tails]
    follows = np.bincount(tails[is_recent], minlength=graph.n)
    filled = graph.degrees - follows
    widths = (np.maximum(filled, max(1, int(np.quantile(filled, _PADDED_ALIKE)))) + 3) // 4 * 4
    span = int(widths.max()) + 2
    thresholds, first_rows = _by_row(model, table, widths - filled, span)
    # The second copy is for vertices that follow a neighbour.
    first_rows += len(thresholds) * follows
    rises = np.r_[0 * thresholds, np.roll(thresholds, -2) - thresholds]
    thresholds = np.tile(thresholds, 2)

    sizes, record_of = _SLOTS + widths, np.zeros(graph.n, np.uint32)
    record_of[order] = np.cumsum(sizes[order]) - sizes[order]
    records = np.repeat(order.astype(np.uint32), sizes[order])
    records[record_of + _FIRST_ROW] = first_rows
    records[record_of + _FOLLOWS] = follows
    records[record_of + _END] = record_of + sizes
    shifts = np.repeat(record_of + _SLOTS + filled - np.cumsum(filled), filled)
    records[np.arange(len(shifts)) + shifts] = graph.indices[~is_recent]
    coarse = np.minimum(thresholds >> (53 - _COARSE_BITS), 2**_COARSE_BITS - 1).astype(np.uint16)
    rooms = Room(LANES, np.uint8), Room(LANES, np.uint16)
    coarse = np.pad(coarse, (0, _ROWS_AT_ONCE))
    return Thresholds(records, Fixed(widths.max() == 4), thresholds - 1, rises, coarse, *rooms)


def _by_row(model: SiteStepper, table: BySum, pads: Array, span: int) -> tuple[Array, Array]:
    """The thresholds, and each vertex's first row. It counts itself `pads` times."""
    low, high = model.values
    shapes, shape_of = np.unique(span * model.graph.degrees + pads, return_inverse=True)
    thresholds = np.zeros((len(shapes), span, 2), np.int64)
    for block, shape in zip(thresholds, shapes.tolist(), strict=True):
        degree, repeats = divmod(shape, span)
        for highs, own in np.ndindex(degree + 1, 2):
            around = [high] * highs + [low] * (degree - highs)
            odds = table.odds[table.row(Site((low, high)[own], around, 0, Room(2)))]
            block[highs + repeats * own, own] = _threshold(*map(float, odds))
    return thresholds.ravel(), 2 * span * shape_of


def _threshold(*odds: float) -> int:
    return bisect_left(range(2**53), 1, key=lambda top: quantile(odds, unit_interval(top << 11)))
