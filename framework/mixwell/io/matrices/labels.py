"""Matching a table's rows to its columns by label."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from fractions import Fraction
from itertools import product

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.io.files import quoted
from mixwell.io.matrices.entries import Entries
from mixwell.io.text.cells import whole_number

_TOTAL = re.compile(r"(?:row |column |grand )?(?:totals?|sum|all)|", re.IGNORECASE)
_HUGE = Fraction(10**300)


def match_labels(table: Entries, column_labels: Sequence[Hashable]) -> Entries:
    """Turn a table whose `labels` name only its rows into a square matrix over all the states."""
    table, row_labels, column_labels = without_totals(
        table, list(table.labels), list(column_labels)
    )
    notes = list(table.notes)
    if respelled := _respellings(row_labels, column_labels):
        column, row = next(iter(respelled.items()))
        if str(column) != str(row):
            notes.append(
                f"matched labels spelled differently, as {quoted(column)} to {quoted(row)}"
            )
        column_labels = [respelled.get(label, label) for label in column_labels]
    rows, columns = set(row_labels), set(column_labels)
    unreached = [label for label in row_labels if label not in columns]
    if len(unreached) == len(row_labels):
        raise InputError(
            f"no row label (such as {quoted(row_labels[0])}) is a column label (such as "
            f"{quoted(column_labels[0])}); name the states alike on both sides"
        )
    rowless = [label for label in column_labels if label not in rows]
    if _abbreviated(unreached, rowless):
        raise InputError(
            f"the row and column names differ: the rows have {some(unreached)}, and the columns "
            f"{some(rowless)}; name the states alike on both sides"
        )
    if unreached:
        notes.append(f"no state moves to {some(unreached)}, for which there is no column")
    states = list(dict.fromkeys(row_labels + column_labels))
    position = {label: index for index, label in enumerate(states)}
    moved = np.array([position[label] for label in column_labels])[table.columns]
    return attrs.evolve(table, labels=states, columns=moved, notes=tuple(notes))


def some(labels: Sequence[Hashable], total: int | None = None) -> str:
    """The first few labels, for a message."""
    more = (total or len(labels)) - 3
    return ", ".join(map(quoted, labels[:3])) + (f" and {more:,} more" if more > 0 else "")


def _abbreviated(rows: list[Hashable], columns: list[Hashable]) -> bool:
    """Whether a name on one side is much like one on the other, or is it with letters left out."""
    for pair in product(rows[:20], columns[:20]):
        short, long = sorted(map(_loosely, pair), key=len)
        letters = iter(long)
        shortened = short[:1] == long[:1] and all(letter in letters for letter in short.strip())
        alike = SequenceMatcher(None, short[:80], long[:80]).ratio() > 0.8
        if not long[-1:].isdigit() and (alike or shortened):
            return True
    return False


def _loosely(label: Hashable) -> str:
    """R writes V1 or X1 for 1 and New.York for New York; people vary case and add `to`."""
    text = str(label)
    if (number := whole_number(text)) is not None:
        return str(number)
    return re.sub(r"^(?:[vx](?=\d+$)|(?:to|from) )", "", re.sub(r"[\s._]+", " ", text.casefold()))


def _respellings(rows: list[Hashable], columns: list[Hashable]) -> dict[Hashable, Hashable]:
    """The row for each unmatched column that resembles exactly one unmatched row."""
    matched = set(rows) & set(columns)
    loose_rows, loose_columns = (
        [(_loosely(label), label) for label in side if label not in matched]
        for side in (rows, columns)
    )
    times = Counter(key for key, _ in loose_rows + loose_columns)
    row_of = dict(loose_rows)
    return {label: row_of[key] for key, label in loose_columns if key in row_of and times[key] == 2}


def without_totals(
    table: Entries, rows: list[Hashable], columns: list[Hashable]
) -> tuple[Entries, list[Hashable], list[Hashable]]:
    """Drop a last row or column that is called a total and is one. No label may repeat."""
    for side, labels in ("row", rows), ("column", columns):
        label, times = Counter(labels).most_common(1)[0]
        if times > 1:
            raise InputError(
                f"{times} {side}s are labelled {quoted(label)}; give each its own name"
            )
    for side, labels in ("column", columns), ("row", rows):
        if len(labels) < 3 or not _TOTAL.fullmatch(str(labels[-1])):
            continue
        along, across = (table.rows, table.columns)[:: 1 if side == "row" else -1]
        last = along == len(labels) - 1
        floats = np.array([float(min(abs(value), _HUGE)) for value in table.values.distinct])
        values, size = floats[table.values.codes], len(rows) + len(columns)
        stated, summed = (np.bincount(across[k], values[k], size) for k in (last, ~last))
        if np.allclose(stated, summed, rtol=0.02, atol=0):
            table = attrs.evolve(
                table,
                rows=table.rows[~last],
                columns=table.columns[~last],
                values=table.values.take(~last),
                notes=(*table.notes, f"left out the {side} of totals, {quoted(labels.pop())}"),
            )
    lines = {row: line for row, line in table.lines.items() if row < len(rows)}
    return attrs.evolve(table, lines=lines), rows, columns
