"""Whatever a user calls a matrix of rates, as a discrete chain and the rate of its clock."""

from __future__ import annotations

import os
from contextlib import nullcontext
from fractions import Fraction

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array, counted
from mixwell.io.files import naming, quoted, split_hints
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.labels import some
from mixwell.io.matrices.rates import IMBALANCE, floats_of
from mixwell.io.matrices.stochastic import (
    FLOAT_ERROR,
    NonzeroRows,
    TransitionMatrix,
    make_stochastic,
    row_name,
    transposed_entries,
)


@attrs.frozen(eq=False)
class RateMatrix:
    """The generator `rate` × (`uniformised` − I). `source` and `typed` are as in that matrix."""

    uniformised: TransitionMatrix
    rate: Fraction
    source: str = ""
    typed: str = ""


def as_rates(value: object, *, transpose: bool = False) -> RateMatrix:
    """Exact rates, from anything that `as_matrix` reads as a matrix.

    It may be a generator, or have an empty diagonal. `transpose` reads one whose columns hold the
    rates out of each state.

    >>> as_rates([[-3, 3], [1, -1]]).rate
    Fraction(3, 1)
    """
    from mixwell.io.matrices.objects import entries_of
    from mixwell.io.readers import read_file

    if isinstance(value, RateMatrix):
        return value
    file, hints = split_hints(value) if isinstance(value, str | os.PathLike) else (None, [])
    with naming(file) if file else nullcontext():
        entries = read_file(file, hints, "matrix")[0] if file else entries_of(value)
        if entries.observed:
            raise InputError("these are observed runs, not rates; the chain `matrix` fits those")
        if entries.undefined:
            raise InputError(
                f"{row_name(entries, min(entries.undefined), False)} is NaN; write numbers"
            )
        _require_matching_names(entries)
        matrix, rate = _uniformised(
            transposed_entries(entries) if transpose else entries, transpose
        )
    source, typed = (file.name, ":".join([str(file), *hints])) if file else ("", "")
    return RateMatrix(
        attrs.evolve(matrix, source=f"{source or 'generator'}, uniformised"), rate, source, typed
    )


def _require_matching_names(entries: Entries) -> None:
    """A table may leave out the row of an absorbing state, but a misspelt row would look like that."""
    if entries.lines and not entries.additive:
        rowless = set(range(len(entries.labels))) - entries.lines.keys()
        if rowless and (strays := entries.lines.keys() - set(entries.columns.tolist())):
            raise InputError(
                f"{row_name(entries, min(strays), False)} is never entered, and "
                f"{quoted(entries.labels[min(rowless)])} has no row; spell the rows as the columns "
                "are, or add that row with zeros"
            )


def _misses(entries: Entries, along: Array) -> tuple[Array, Array]:
    """Each row's or column's distance from a sum of 0, and whether that is more than rounding."""
    values, size, digits = floats_of(entries), len(entries.labels), entries.values.digits
    lost = np.full(len(values), float(entries.values.unit) / 2)
    if digits:
        tops = np.floor(np.log10(np.abs(values).clip(1e-300)))
        lost = np.maximum(lost, 10 ** (tops + 1 - digits) / 2)
    if digits >= 7:
        lost = np.maximum(lost, np.abs(values) * 2.0**-22)
    misses, sizes = abs(np.bincount(along, values, size)), np.bincount(along, abs(values), size)
    allowed = np.minimum(np.bincount(along, lost, size), IMBALANCE * sizes)
    misses[misses <= float(FLOAT_ERROR) * sizes] = 0
    return misses, misses > allowed * (1 + 1e-9)


def _notes_on_diagonal(entries: Entries, transposed: bool) -> list[str]:
    """The rates off the diagonal are the chain. The diagonal must not speak against them."""
    signs = np.array([(v > 0) - (v < 0) for v in entries.values.distinct], int)[
        entries.values.codes
    ]
    own, side = entries.rows == entries.columns, "column" if transposed else "row"
    if len(wrong := entries.rows[~own & (signs < 0)]):
        where = row_name(entries, int(wrong[0]), transposed)
        raise InputError(f"{where} has a negative rate; only the diagonal may be below 0")
    if (signs < 0).any():
        misses, misfits = _misses(entries, entries.rows)
        if misfits.any():
            fix = "correct it, or leave the whole diagonal empty"
            if not _misses(entries, entries.columns)[1].any():
                fix = "the columns do, so pass --transpose if each holds the rates out of a state"
                fix = "the rows do, so leave out --transpose" if transposed else fix
            where = row_name(entries, int(misfits.argmax()), transposed)
            raise InputError(f"{where} does not sum to 0; {fix}")
        rows = counted(int(np.count_nonzero(misses)), side)
        mended = f"mended the diagonal of {rows} that rounding left up to {misses.max():.2g} from 0"
        return [mended] if misses.any() else []
    if not len(loops := entries.rows[own & (signs > 0)]):
        return []
    if not entries.rates:
        raise InputError(
            f"{row_name(entries, int(loops[0]), transposed)} is positive on the diagonal, as no "
            "generator is. If these are probabilities, use the chain `matrix`; if they are rates, "
            "leave the diagonal empty"
        )
    return [f"set aside {counted(len(loops), 'rate')} from a state to itself, which change nothing"]


def _uniformised(entries: Entries, transposed: bool) -> tuple[TransitionMatrix, Fraction]:
    notes, size = [*entries.notes, *_notes_on_diagonal(entries, transposed)], len(entries.labels)
    off = entries.rows != entries.columns
    tails, heads, values = entries.rows[off], entries.columns[off], entries.values.take(off)
    moves = NonzeroRows.of(Entries(entries.labels, tails, heads, values))
    pairs, counts = np.unique(tails.astype(np.int64) * size + heads, return_counts=True)
    if not entries.additive and counts.max(initial=0) > 1:
        tail, head = (quoted(entries.labels[k]) for k in divmod(int(pairs[counts.argmax()]), size))
        raise InputError(f"the rate from {tail} to {head} is listed twice; keep one, or their sum")
    rate = max(moves.sums, default=Fraction(1))
    kinds = np.full(size, len(moves.sums))
    kinds[moves.states] = moves.kinds
    if len(stuck := np.flatnonzero(kinds == len(moves.sums))) and size > 1:
        notes.append(
            f"no rate leads out of {some([entries.labels[k] for k in stuck[:3]], len(stuck))}"
        )
    chances = [v / rate for v in values.distinct] + [
        1 - out / rate for out in [*moves.sums, Fraction(0)]
    ]
    codes, states = np.r_[values.codes, len(values.distinct) + kinds], np.arange(size)
    values = attrs.evolve(values, codes=codes, distinct=chances, unit=Fraction(0), digits=0)
    whole = Entries(
        entries.labels,
        np.r_[tails, states],
        np.r_[heads, states],
        values,
        tuple(notes),
        additive=True,
    )
    return make_stochastic(whole, normalize=False, transpose=False, absorbing=False), rate
