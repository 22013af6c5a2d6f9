"""Expands a kernel at many states at once, compiled and in floating point.

Floats can lose a branch or its accuracy, as `draw.coin(1 - 1e-20)` would. So each state at which
a draw is given probabilities not seen before is a witness: it is expanded again exactly, and the
two lists of branches must agree. That also measures the rounding error.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import attrs
import numpy as np

from mixwell import limits
from mixwell.engine.draws.expand import branches
from mixwell.engine.draws.float_odometer import (
    DEEPEST,
    DEPTH,
    MIX,
    NOVEL,
    SET,
    FloatOdometer,
    float_odometer,
)
from mixwell.engine.jit.compiler import compile_driver
from mixwell.engine.running.state_rows import BoxedChain, from_row, multipliers
from mixwell.errors import OverBudget, Unfaithful
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF
from mixwell.protocols import Chain, State

INDEXES_SAFELY = True

INDEXED, KNOWN, WRITTEN, WIDEST = range(4)
DONE, NEEDS_STATES, NEEDS_ENTRIES, STRAYED = range(4)
_STATES_PER_CALL = 4096
_TOLERANCE = 2.0**-44


class Sheet(NamedTuple):
    """The states with their hash table, and the matrix so far."""

    counts: Array
    rows: Array
    factors: Array
    slots: Array
    ends: Array
    targets: Array
    entries: Array
    latest: Array
    novel: Array

    def slot_of(self, x: Array) -> int:
        """The slot that holds the state, or the empty one where it belongs."""
        key, mask = 0, len(self.slots) - 1
        for k in range(len(x)):
            key += x[k] * self.factors[k]
        slot: int = ((key ^ key >> 32) * MIX >> 32) & mask
        while self.slots[slot] >= 0 and not _same(x, self.rows[self.slots[slot]]):
            slot = (slot + 1) & mask
        return slot

    def load(self, state: int, x: Array) -> None:
        for k in range(len(x)):
            x[k] = self.rows[state, k]


def _same(x: Array, row: Array) -> bool:
    same = True
    for k in range(len(x)):
        same &= x[k] == row[k]
    return same


def _expand(
    chain: Chain,
    draw: FloatOdometer,
    sheet: Sheet,
    x: Array,
    first: int,
    last: int,
    grow: bool,
    merge: bool,
) -> tuple[int, int]:
    """Write rows `first` … `last`−1; return the row at which it stopped, and why."""
    counts = sheet.counts
    for state in range(counts[INDEXED], counts[KNOWN]):
        sheet.load(state, x)
        sheet.slots[sheet.slot_of(x)] = state
    counts[INDEXED] = counts[KNOWN]
    for state in range(first, last):
        begin = at = counts[WRITTEN]
        draw.dial[DEPTH] = draw.dial[SET] = width = 0
        more, here = True, sheet.rows[state]
        while more:
            sheet.load(state, x)
            y = chain.step(x, draw)
            width += 1
            if len(y) != len(x) or width > limits.BRANCHES_PER_STEP:
                return state, STRAYED
            # Many branches hold, and need not be looked up.
            moved = not _same(y, here)
            slot = sheet.slot_of(y) if moved else 0
            if moved and sheet.slots[slot] < 0:
                if not grow:
                    return state, STRAYED
                if counts[KNOWN] == len(sheet.rows):
                    return state, NEEDS_STATES
                for k in range(len(y)):
                    sheet.rows[counts[KNOWN], k] = y[k]
                if not _same(y, sheet.rows[counts[KNOWN]]):
                    return state, STRAYED
                sheet.slots[slot] = counts[KNOWN]
                counts[INDEXED] = counts[KNOWN] = counts[KNOWN] + 1
            target = sheet.slots[slot] if moved else state
            chance, earlier = draw.chances[draw.dial[DEPTH]], sheet.latest[target]
            if merge and begin <= earlier < at and sheet.targets[earlier] == target:
                sheet.entries[earlier] += chance
            elif at == len(sheet.targets):
                return state, NEEDS_ENTRIES
            else:
                sheet.targets[at], sheet.entries[at], sheet.latest[target] = target, chance, at
                at += 1
            more = draw.turn()
        sheet.ends[state + 1] = counts[WRITTEN] = at
        counts[WIDEST] = max(counts[WIDEST], width - (at - begin))
        sheet.novel[state], draw.dial[NOVEL] = draw.dial[NOVEL], 0
    return last, DONE


@attrs.frozen(eq=False)
class Expansion:
    """The states, their matrix in compressed rows, and a bound on each entry's relative error."""

    rows: Array
    indptr: Array
    indices: Array
    entries: Array
    error: float


def expand_all(
    chain: Chain, rows: Array, *, most: int | None, progress: Callable[[float], None]
) -> Expansion | None:
    """The matrix on these states and, if `most` is given, on up to that many that they reach.

    None means that floats will not do, or that the step broke a law; exact expansion tells which.
    """
    try:
        expander = _Expander(chain, rows, most)
        done = 0
        while done < (known := int(expander.sheet.counts[KNOWN])):
            last = min(known, done + _STATES_PER_CALL)
            if not expander.write(done, last, merge=True):
                return None
            progress((done := last) / known)
    except (ValueError, IndexError, ArithmeticError, Unfaithful):
        return None
    sheet, written = expander.sheet, int(expander.sheet.counts[WRITTEN])
    matrix = sheet.ends[: known + 1].copy(), sheet.targets[:written], sheet.entries[:written]
    sheet.novel[np.linspace(0, known - 1, 5, dtype=int)] = True
    witnesses, worst = np.flatnonzero(sheet.novel[:known]), 0.0
    expander.sheet = sheet._replace(targets=sheet.targets[:1].copy(), entries=np.empty(1))
    for count, state in enumerate(witnesses.tolist()):
        worst = max(worst, expander.disagreement(state))
        if not worst <= _TOLERANCE:
            return None
        progress(count / len(witnesses))
    draws = expander.draw.dial[DEEPEST] + 1
    error = draws * (worst + 4 * ROUNDOFF) + sheet.counts[WIDEST] * ROUNDOFF
    return Expansion(sheet.rows[:known], *matrix, float(error))


class _Expander:
    def __init__(self, chain: Chain, rows: Array, most: int | None) -> None:
        self.chain, self.most, self.like = chain, most, chain.space.member()
        counts = np.array([0, len(rows), 0, 0])
        self.sheet = _sheet(counts, rows, np.zeros(1, np.int32), 16 * len(rows))
        self.draw = float_odometer()
        self.x = np.zeros(rows.shape[1], np.int64)
        boxed = BoxedChain(chain) if type(self.like) is int else chain
        arguments = boxed, self.draw, self.sheet, self.x, 0, 0, True, True
        self.driver, self.lowered = compile_driver(_expand, *arguments)

    def write(self, first: int, last: int, *, merge: bool) -> bool:
        chain, draw, record = self.lowered[:3]
        while True:
            sheet = self.sheet
            lowered = type(record)(*(getattr(sheet, name) for name in record._fields))
            grow = self.most is not None
            first, status = self.driver(chain, draw, lowered, self.x, first, last, grow, merge)
            if status == NEEDS_STATES:
                self._add_states()
            elif status == NEEDS_ENTRIES:
                self._add_entries()
            else:
                return bool(status == DONE)

    def _add_states(self) -> None:
        old = self.sheet
        assert self.most is not None
        if len(old.rows) >= self.most:
            raise OverBudget(f"the chain reaches over {self.most:,} states")
        old.counts[INDEXED] = 0
        rows = _longer(old.rows, min(self.most, 4 * len(old.rows)))
        self.sheet = _sheet(old.counts, rows, old.ends, 0)._replace(
            targets=old.targets, entries=old.entries, novel=_longer(old.novel, len(rows))
        )

    def _add_entries(self) -> None:
        old = self.sheet
        if len(old.targets) >= limits.TRANSITIONS:
            raise OverBudget(f"the chain is past the limit of {limits.TRANSITIONS:,} transitions")
        size = min(limits.TRANSITIONS, 2 * len(old.targets))
        self.sheet = old._replace(
            targets=_longer(old.targets, size), entries=_longer(old.entries, size)
        )

    def disagreement(self, state: int) -> float:
        """The largest relative difference between compiled and exact branch probabilities."""
        exact = list(branches(partial(self.chain.step, self._state(state))))
        self.sheet.counts[WRITTEN] = 0
        self.write(state, state + 1, merge=False)
        count = self.sheet.counts[WRITTEN]
        if [self._state(k) for k in self.sheet.targets[:count]] != [y for y, _ in exact]:
            return np.inf
        true = np.array([float(top / bottom) for _, (top, bottom) in exact])
        if true.min() < 1e-290:
            return np.inf
        return float(np.max(np.abs(self.sheet.entries[:count] / true - 1)))

    def _state(self, index: int) -> State:
        return from_row(self.sheet.rows[index], self.like)


def _longer(array: Array, length: int) -> Array:
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def _sheet(counts: Array, rows: Array, ends: Array, entries: int) -> Sheet:
    size = len(rows)
    return Sheet(
        counts,
        rows,
        multipliers(rows.shape[1]),
        np.full(2 << size.bit_length(), -1, np.int32),
        _longer(ends, size + 1),
        np.empty(entries, np.int32),
        np.empty(entries),
        np.zeros(size, np.int32),
        np.zeros(size, bool),
    )
