"""Presence matrices: each row and each column is a vertex, and a nonzero entry joins the two."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from itertools import islice

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Graph, check_size
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.labels import without_totals
from mixwell.io.matrices.tables import is_numbering, naming_column, read_rectangle, word_columns
from mixwell.io.text.cells import as_names, is_number, whole_number
from mixwell.io.text.link_layout import named_ends
from mixwell.io.text.rows import SAMPLE_ROWS, Delimited

_TRUTH = re.compile(r'(?<![^,;\t\n])"?(?:(true)|false)"?(?![^,;\t\n])', re.IGNORECASE)
_ONES_AND_ZEROS = {"0", "1", ""}
_EITHER = "add :adjacency or :edges to the file's name, or :biadjacency if it is a presence matrix"


def is_presence_matrix(text: str) -> bool:
    """Whether a file with no hint is a table, and not a list of links. A square one is refused."""
    rows = [row for row in islice(Delimited.of(text).rows(), SAMPLE_ROWS) if len(row.cells) > 1]
    cells = [list(map(_as_digit, row.cells)) for row in rows]
    firsts = [row[0] for row in cells]
    labelled_alike = len(rows) > 2 and cells[0][1:] == firsts[1:] and not is_number(firsts[0])
    three = len(rows) == 3 and all(len(row) == 3 and all(map(is_number, row)) for row in cells)
    if labelled_alike or (three and all(whole_number(row[k]) == 0 for k, row in enumerate(cells))):
        raise InputError(f"this may be an adjacency matrix or an edge list; {_EITHER}")
    if len(rows) < 2 or any(named_ends(row) for row in cells[:5]):
        return False
    headed = not all(map(is_number, cells[0])) or is_numbering(cells[0])
    body = cells[len(rows) // 2 if len(rows) > 20 else headed :]
    width = max(row.width for row in rows)
    if (plain := _without_words(body)) is not None:
        body, width = plain, max(map(len, plain))
    body = [row for row in body if is_number(row[-1]) or not row[-1]]
    if not body or width < 3:
        return False
    names = [row[0] for row in body if row[0] not in _ONES_AND_ZEROS]
    values = {cell for row in body for cell in row[1:]}
    if len(set(names)) < len(names) or not all(map(is_number, values - _ONES_AND_ZEROS)):
        return False
    unnamed = len(body) > 2 and [row[0] for row in body].count("") == 1
    worded = len(names) == len(body) - unnamed and not any(map(is_number, names))
    if values <= _ONES_AND_ZEROS:
        # Three columns of 0s and 1s can list the links of two vertices, each once and of weight 1.
        links = len({tuple(row) for row in body if row[2:] == ["1"]}) == len(body) != 3
        return width > 3 or worded or not (names or links)
    return worded and ("" in firsts or (width > 3 and not values.isdisjoint(("0", ""))))


def _as_digit(cell: str) -> str:
    """One spelling for each of 0 and 1."""
    value = {"true": 1, "false": 0}.get(cell.lower(), whole_number(cell))
    return str(value) if value in (0, 1) else cell


def _without_words(body: list[list[str]]) -> list[list[str]] | None:
    """If there are 0s and 1s, or named counts, beside remarks: the rows with a name and no more."""
    if not any(words := word_columns(body)):
        return None
    numbers = [[cell for k, cell in enumerate(row) if k not in words] for row in body]
    binary = all(cell in _ONES_AND_ZEROS for row in numbers for cell in row[1:])
    # Two columns of names and then two of numbers are a list of links.
    if max(map(len, numbers)) < 2 + (1 in words) + (not binary):
        return None
    if words[0] == 0:
        k = naming_column(body, words)
        return [["".join(row[k : k + 1]), *rest] for row, rest in zip(body, numbers, strict=True)]
    if all(set(row[:1]) <= _ONES_AND_ZEROS for row in numbers):
        numbers = [[f"row {k}", *row] for k, row in enumerate(numbers)]
    return numbers if binary and len(numbers[0]) > 3 else None


def read_presence(text: str, *, hinted: bool) -> Graph:
    table = Delimited.of(_TRUTH.sub(lambda found: "1" if found[1] else "0", text))
    entries, rows, columns, width = read_rectangle(table, square=False)
    graph = from_presence(entries, width, as_names(rows), as_names(columns))
    assert graph.sides is not None
    shared = {name for name in set(rows) & set(columns) if not is_number(name)}
    if not hinted and (2 * graph.sides.sum() == graph.n or 2 * len(shared) > width):
        raise InputError(f"this table may be an adjacency matrix; {_EITHER}")
    return graph


def from_presence(
    entries: Entries, width: int, rows: Sequence[Hashable] = (), columns: Sequence[Hashable] = ()
) -> Graph:
    """Where labels are missing, or the same on both sides, they become L1, L2 … and R1, R2 …"""
    height = len(entries.labels)
    check_size(height + width, len(entries.rows))
    if not width or not height:
        raise InputError("a presence matrix needs a row and a column of numbers")
    if entries.undefined:
        raise InputError("a row of the presence matrix holds NaN; write 0 for absent")
    entries, rows, columns = without_totals(
        entries,
        list(rows) or [f"L{k + 1}" for k in range(height)],
        list(columns) or [f"R{k + 1}" for k in range(width)],
    )
    rows, columns = (
        [f"{letter}{k}" if name == "" else name for k, name in enumerate(side, 1)]
        for letter, side in (("L", rows), ("R", columns))
    )
    names: list[Hashable] = [*rows, *columns]
    if len(set(names)) < len(names):
        names = [*(f"L{name}" for name in rows), *(f"R{name}" for name in columns)]
    present = np.array(list(map(bool, entries.values.distinct)), bool)[entries.values.codes]
    weights = entries.values.take(present).sequence()
    graph = Graph.from_arcs(
        names,
        entries.rows[present],
        entries.columns[present] + len(rows),
        weights=None if set(weights) <= {1} else weights,
        sides=np.arange(len(names)) >= len(rows),
    )
    dropped = [note for note in entries.notes if note.startswith("left out ")]
    return attrs.evolve(graph, unread=tuple(note.removeprefix("left out ") for note in dropped))
