"""When a matrix counts as stochastic, and what is done to make its rows sum to exactly 1."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import Array, counted
from mixwell.io.files import quoted
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.labels import some
from mixwell.io.matrices.rates import refuse_rates
from mixwell.io.matrices.runs import ObservedRuns
from mixwell.numbers import show
from mixwell.values import Converted

FLOAT_ERROR = Fraction(1, 10**12)
ROUNDING_ERROR = Fraction(1, 100)
_FLOAT32_ERROR = Fraction(1, 2**23)
_MOST_OBSERVED = 10**12
_TINY = Fraction(1, 10**15)


@attrs.frozen(eq=False, repr=False)
class TransitionMatrix:
    """A stochastic matrix in exact numbers. State i moves to `indices[k]` with `probabilities[k]`,
    for `indptr[i] ≤ k < indptr[i + 1]`.

    Within a row the indices increase, and the probabilities are positive and sum to exactly 1.
    `notes` tell the user what was rescaled or assumed. `typed` is the file with its hints, or
    several. If the matrix is fitted to observed moves, `departures` counts those from each state,
    `runs` holds them if their order is known, and `possible` marks the moves that can happen if
    some were declared not to.
    """

    labels: Sequence[Hashable]
    indptr: Array
    indices: Array
    probabilities: Sequence[Fraction]
    notes: tuple[str, ...] = ()
    source: str = ""
    typed: str | tuple[str, ...] = ""
    departures: Array | None = None
    runs: ObservedRuns | None = None
    possible: Array | None = None

    @cached_property
    def weights(self) -> Sequence[Fraction | float]:
        """Proportional to `probabilities` within each row, in a form that a kernel can read."""
        return list(self.probabilities)

    @cached_property
    def floats(self) -> Array:
        """`probabilities`, each within a relative 2⁻⁵⁰ unless it underflows."""
        return np.array(self.weights, float)

    def __repr__(self) -> str:
        sizes = counted(len(self.labels), "state"), counted(len(self.indices), "transition")
        return f"{self.source or 'matrix'} ({', '.join(sizes)})"


@attrs.frozen(eq=False)
class NonzeroRows:
    """The nonzero entries by row. Rows with the same values share a kind, and are summed once."""

    states: Array
    columns: Array
    starts: Array
    kinds: Array
    values: list[list[Fraction]]
    sums: list[Fraction]
    unit: Fraction
    digits: int

    @classmethod
    def of(cls, entries: Entries) -> NonzeroRows:
        distinct = entries.values.distinct
        nonzero = np.flatnonzero(np.array(list(map(bool, distinct)), bool)[entries.values.codes])
        order = nonzero[np.lexsort((entries.columns[nonzero], entries.rows[nonzero]))]
        states, starts = np.unique(entries.rows[order], return_index=True)
        starts, codes = np.append(starts, len(order)), entries.values.codes[order].tolist()
        seen: dict[tuple[int, ...], int] = {}
        spans = pairwise(starts.tolist())
        kinds = np.array([seen.setdefault(tuple(codes[a:b]), len(seen)) for a, b in spans], int)
        values = [[distinct[code] for code in kind] for kind in seen]
        sums = list(map(_sum, values))
        return cls(
            states,
            entries.columns[order],
            starts,
            kinds,
            values,
            sums,
            entries.values.unit,
            entries.values.digits,
        )

    def misfits(self) -> list[int]:
        """The kinds whose sum neither floating point nor rounding explains."""
        return [
            kind
            for kind, total in enumerate(self.sums)
            if (miss := abs(total - 1)) > FLOAT_ERROR and miss > self._rounding(self.values[kind])
        ]

    def _rounding(self, values: list[Fraction]) -> Fraction:
        """The most that a sum can lose to decimal places, significant digits or short floats."""
        lost = self.unit * len(values) / 2
        if self.digits:
            tops = (math.floor(math.log10(min(max(value, _TINY), 1 - _TINY))) for value in values)
            units = (Fraction(10) ** (top + 1 - self.digits) for top in tops)
            lost = max(lost, sum(units, Fraction(0)) / 2)
        if self.digits >= 7:
            lost = max(lost, _FLOAT32_ERROR * (1 + len(values).bit_length()))
        return min(ROUNDING_ERROR, lost)

    def first_state(self, kind: int) -> int:
        return int(self.states[np.argmax(self.kinds == kind)])


def _sum(values: list[Fraction]) -> Fraction:
    denominator = 1
    for value in values:
        denominator = math.lcm(denominator, value.denominator)
        if denominator.bit_length() > limits.ROW_SUM_BITS:
            raise InputError(
                f"a row's common denominator is past the limit of {limits.ROW_SUM_BITS:,} bits; "
                "round its entries to decimals"
            )
    return Fraction(sum(x.numerator * (denominator // x.denominator) for x in values), denominator)


def transposed_entries(entries: Entries) -> Entries:
    return attrs.evolve(entries, rows=entries.columns, columns=entries.rows, lines={})


def make_stochastic(
    entries: Entries,
    *,
    normalize: bool,
    transpose: bool | None,
    absorbing: bool,
    counts: bool | None = False,
) -> TransitionMatrix:
    refuse_rates(entries)
    unsure, transpose = transpose is None, bool(transpose)
    n = len(entries.labels)
    if not 0 < n <= limits.STATES:
        raise InputError(f"a matrix needs from 1 to {limits.STATES:,} states, and this has {n:,}")
    if transpose and entries.undefined:
        raise InputError(
            f"{row_name(entries, min(entries.undefined), False)} is NaN; write numbers"
        )
    entries = transposed_entries(entries) if transpose else entries
    rows = NonzeroRows.of(entries)
    _check_signs(entries, rows, transpose)
    stays = np.ones(n, bool)
    stays[rows.states] = False
    stuck = np.flatnonzero(stays)
    if normalize and unsure and rows.misfits() and _columns_fit(entries):
        raise InputError(
            "the columns sum to 1 and the rows do not; pass --transpose if each column is the law "
            "of the next state, or --no-transpose to rescale the rows"
        )
    faults = []
    if not normalize and (misfits := rows.misfits()):
        faults.append(_wrong_sum(entries, rows, misfits[0], transpose))
    if len(stuck) and not absorbing:
        faults.append(_no_row(entries, stuck, transpose))
    if faults:
        raise InputError("; also, ".join(faults).replace("; also, line", "; also, on line"))
    notes = [*entries.notes, *_rescaling_note(rows, normalize, transpose)]
    if normalize and counts is not False:
        counts, said = _are_counts(entries, rows, asked=bool(counts))
        notes += said
    if len(stuck):
        notes.append(f"made {some([entries.labels[k] for k in stuck[:3]], len(stuck))} absorbing")
    matrix = _assemble(entries, rows, stuck, normalize, tuple(notes))
    if not (normalize and counts):
        return matrix
    departures = np.zeros(n, np.int64)
    departures[rows.states] = np.array(list(map(int, rows.sums)))[rows.kinds]
    return attrs.evolve(matrix, departures=departures)


def _are_counts(entries: Entries, rows: NonzeroRows, *, asked: bool) -> tuple[bool, list[str]]:
    """Whether the values count observed moves, and a note if they could be read either way."""
    values, total = entries.values.distinct, sum(rows.sums[kind] for kind in rows.kinds.tolist())
    if any(value.denominator > 1 for value in values) or total > _MOST_OBSERVED:
        if asked:
            raise InputError(f"--counts takes whole numbers that sum to at most {_MOST_OBSERVED:,}")
        return False, []
    fit = f"the matrix is fitted to {counted(int(total), 'observed transition')}"
    if asked or not rows.misfits():
        return asked, [fit] * asked
    if max(values) == 1 or all(99 <= one <= 101 for one in rows.sums):
        return False, ["took the entries for exact weights; pass --counts if they were observed"]
    return True, [f"{fit}; pass --no-counts if the entries are exact weights"]


def row_name(entries: Entries, state: int, transposed: bool) -> str:
    line = f"line {entries.lines[state]}: " if state in entries.lines else ""
    return f"{line}{'column' if transposed else 'row'} {quoted(entries.labels[state])}"


def _check_signs(entries: Entries, rows: NonzeroRows, transposed: bool) -> None:
    for kind, values in enumerate(rows.values):
        if negative := [value for value in values if value.numerator < 0]:
            raise InputError(
                f"{row_name(entries, rows.first_state(kind), transposed)} has the negative entry "
                f"{_decimal(negative[0])}; a probability is at least 0"
            )


def _decimal(value: Fraction) -> str:
    return f"{float(value):.14g}" if 1e-300 < abs(value) < 1e300 else show(value)


def _columns_fit(entries: Entries) -> bool:
    columns = NonzeroRows.of(transposed_entries(entries))
    return len(columns.states) == len(entries.labels) and not columns.misfits()


def _wrong_sum(entries: Entries, rows: NonzeroRows, kind: int, transposed: bool) -> str:
    if _columns_fit(entries):
        fix = "the rows do, so leave out" if transposed else "the columns do, so pass"
        fix += " --transpose"
    elif all(99 <= total <= 101 for total in rows.sums):
        fix = "these look like percentages, so pass --normalize"
    elif not (entries.rows == entries.columns).any():
        fix = (
            "pass --normalize if these are counts or weights, but not if they are the rates of a "
            "continuous-time chain, which the chain `rates` reads"
        )
    elif all(value.denominator == 1 for value in entries.values.distinct):
        fix = "these look like counts, so pass --normalize"
    else:
        fix = "correct it, or pass --normalize to divide each by its sum"
    where = row_name(entries, rows.first_state(kind), transposed)
    return f"{where} sums to {_decimal(rows.sums[kind])}, not 1; {fix}"


def _no_row(entries: Entries, stuck: Array, transposed: bool) -> str:
    state, others = int(stuck[0]), len(stuck) - 1
    if state in entries.undefined:
        cause = f"{row_name(entries, state, transposed)} is NaN"
    elif state in entries.lines:
        cause = f"{row_name(entries, state, transposed)} is empty and sums to 0"
    else:
        side = "column" if transposed else "row"
        cause = f"state {quoted(entries.labels[state])} has no {side}"
        cause += "" if entries.lines else ", or one that sums to 0"
    more = f" (likewise {counted(others, 'other state')})" if others else ""
    return f"{cause}{more}; fill it in, or pass --absorbing to make such a state stay put"


def _rescaling_note(rows: NonzeroRows, normalize: bool, transposed: bool) -> list[str]:
    misses = [abs(total - 1) for total in rows.sums]
    count = int(np.array([miss > FLOAT_ERROR for miss in misses], bool)[rows.kinds].sum())
    what = counted(count, "column" if transposed else "row")
    if not count:
        return []
    if normalize:
        return [f"rescaled {what} to sum to 1"]
    return [f"rescaled {what} that rounding left up to {float(max(misses)):.2g} away from 1"]


def _assemble(
    entries: Entries, rows: NonzeroRows, stuck: Array, add_repeats: bool, notes: tuple[str, ...]
) -> TransitionMatrix:
    scaled = [Fraction(1)]
    for values, total in zip(rows.values, rows.sums, strict=True):
        scaled += values if total == 1 else [value / total for value in values]
    firsts = np.cumsum([1, *map(len, rows.values)])
    lengths = np.diff(rows.starts)
    codes = np.repeat(firsts[rows.kinds] - rows.starts[:-1], lengths) + np.arange(lengths.sum())
    tails = np.repeat(rows.states, lengths)
    repeats = np.flatnonzero((np.diff(tails) == 0) & (np.diff(rows.columns) == 0))
    for k in repeats.tolist():
        if not add_repeats and not entries.additive:
            tail, head = (quoted(entries.labels[end[k]]) for end in (tails, rows.columns))
            raise InputError(
                f"the move from {tail} to {head} is listed twice; keep one, or pass --normalize "
                "to add them up"
            )
        scaled.append(scaled[codes[k]] + scaled[codes[k + 1]])
        codes[k + 1] = len(scaled) - 1
    tails, heads, codes = (np.delete(part, repeats) for part in (tails, rows.columns, codes))
    at = np.searchsorted(tails, stuck)
    tails, heads = np.insert(tails, at, stuck), np.insert(heads, at, stuck)
    return TransitionMatrix(
        entries.labels,
        np.searchsorted(tails, np.arange(len(entries.labels) + 1)),
        heads.astype(np.int32),
        Converted(np.insert(codes, at, 0), scaled.__getitem__),
        notes,
    )
