"""A matrix written out as a table, with labels on the top, the left, both or neither."""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from itertools import zip_longest

import attrs
import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import counted
from mixwell.io.files import at_line, quoted
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.labels import match_labels
from mixwell.io.text.cells import MISSING, as_names, is_number, parse_numbers, tidy, whole_number
from mixwell.io.text.link_columns import coder
from mixwell.io.text.rows import Delimited, Row

_BLANKS = ("", "-", "–", "—", ".")
_MARKS = {"x", "y", "n", "yes", "no", "t", "f", "p", "present", "absent", "+", "?", "*", "✓"}
_ROW_NAMES = re.compile(r"(?i)(?:.*[\W_])?(?:id|name|site|plot|sample|station|species|year)s?")


def read_table(table: Delimited) -> Entries:
    entries, row_labels, column_labels, width = read_rectangle(table, square=True)
    height = len(entries.labels)
    if not (row_labels and column_labels) and height != width:
        raise InputError(
            f"{counted(height, 'row')} of {counted(width, 'number')} is not a square matrix; label "
            "the rows and the columns, give a list under the header from,to,probability, or add "
            ":sequences to the name of a file of observed runs"
        )
    if not row_labels and not column_labels:
        return entries
    names = as_names((row_labels or column_labels) + (column_labels or row_labels))
    entries = match_labels(attrs.evolve(entries, labels=names[:height]), names[height:])
    return attrs.evolve(entries, labels=as_names([str(label) for label in entries.labels]))


def without_brackets(text: str) -> str:
    """A matrix pasted from Python, JSON or MATLAB, with each row on a line of its own."""
    if not re.fullmatch(r"\s*(?:(?:np\.)?array\()?\[[-+\d\s.,;/eE\[\]]*\]\)?;?\s*", text):
        return text
    inner = text[text.index("[") : text.rindex("]")]
    rows = re.split(r"[];]", inner) if inner.count("[") > 1 else re.split(r"[;\n]", inner)
    return "\n".join(" ".join(re.sub(r"[\[,]", " ", row).split()) for row in rows)


def read_rectangle(table: Delimited, *, square: bool) -> tuple[Entries, list[str], list[str], int]:
    """The entries, the labels of the rows and of the columns, if any, and the number of columns."""
    rows = _all_rows(table)
    if table.separator is None and len(rows) > 1 and _is_sentence(rows):
        del rows[0]
    header, body = _split_header(rows)
    if not square and header not in ([], ["", "0", "1"]) and set(header) <= {"", "0", "1"}:
        header, body = [], rows[-len(body) - 1 :]
    if not (square or header) and len(body) > 1 and is_numbering(body[0].cells):
        header, body = body[0].cells, body[1:]
    if header and not header[0] and _has_index_before_labels(body):
        header, body = header[1:], _without_columns(body, 1)
    if square:
        header, body, notes = _without_last_words(header, body)
    else:
        stated = next((row.width for row in rows if row.cells is header), len(header))
        header, body, notes = _without_remarks(header, stated, body)
    labelled = _has_row_labels(header, body, square)
    width = max(len(row.cells) for row in body) - labelled
    if header and labelled and _has_corner(header, body, width):
        header = header[1:]
    if header and table.separator is None and not labelled and len(header) != width:
        header = []
    if header:
        width = len(header)
    elif square and width < len(body) <= min(row.width for row in body) - labelled:
        width = len(body)
    entries = _entries(body, labelled, width, table.separator)
    has_empty_cells = bool(entries.notes)
    if has_empty_cells and not (header and labelled):
        line = next(row.line for row in body if _has_blank(row.cells[labelled:], width))
        raise at_line(line, "a cell is empty; write 0, or label both the rows and the columns")
    row_labels = [tidy(row.cells[0]) for row in body] if labelled else []
    if row_labels.count("") > (not square):
        raise _unlabelled_row(entries, body, row_labels.index(""), width)
    if header.count("") > (not square):
        raise InputError(f"column {header.index('') + 1 + labelled} has no label; name its state")
    entries = attrs.evolve(entries, notes=entries.notes + notes)
    return entries, row_labels, [tidy(label) for label in header], width


def _all_rows(table: Delimited) -> list[Row]:
    rows, cells, shared = [], 0, dict[str, str]()
    for row in table.rows():
        cells += row.width
        if cells > limits.TABLE_CELLS:
            raise at_line(
                row.line,
                f"the table is past the limit of {limits.TABLE_CELLS:,} cells; "
                "give a from,to,probability list or a Matrix Market file",
            )
        # Most cells of a large table are the same zero.
        row.cells[:] = map(shared.setdefault, row.cells, row.cells)
        rows.append(row)
    return _without_margin(rows)


def _without_margin(rows: list[Row]) -> list[Row]:
    """A sheet's table need not start in its first column, but zeros may be left blank too."""
    wide = [row for row in rows if len(row.cells) > 1 or _holds_values(row)]
    margin = min((next(k for k, cell in enumerate(row.cells) if cell) for row in wide), default=0)
    if all(row.width == len(wide) for row in wide) and all(map(_holds_values, wide)):
        return rows
    return _without_columns(rows, margin) if margin else rows


def _without_columns(rows: list[Row], count: int) -> list[Row]:
    return [Row(line, cells[count:], width - count) for line, cells, width in rows if cells[count:]]


def _has_blank(cells: list[str], width: int) -> bool:
    return len(cells) < width or any(cell in _BLANKS for cell in cells)


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in MISSING


def _is_word(cell: str) -> bool:
    return cell not in _BLANKS and not _is_value(cell)


def _holds_values(row: Row) -> bool:
    cells = row.cells[1:] or row.cells
    return sum(map(_is_value, cells)) >= max(1, sum(map(_is_word, cells)))


def _is_sentence(rows: list[Row]) -> bool:
    """Split at its spaces, a title such as `Weather in 2020` can pass for a row or header."""
    cells, firsts = rows[0].cells, [row.cells[0] for row in rows[1:]]
    wordy = len(cells) > 2 and _is_word(cells[0]) and any(map(_is_word, cells[1:]))
    apart = rows[1].line > rows[0].line + 1 and all(map(_is_word, cells))
    return (apart or (wordy and _holds_values(rows[0]))) and not _overlap(cells, firsts)


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The column labels, if any, and the rows below them. Titles above are dropped."""
    widest = max((row.width for row in rows if _holds_values(row)), default=0)
    full = (k for k, row in enumerate(rows) if _holds_values(row) and row.width >= widest - 1)
    start = next(full, None)
    if start is None:
        raise InputError(
            "there are no rows of numbers; separate them by commas, tabs or spaces, head a "
            "list of moves with from,to,probability, or add :sequences to a file of observed runs, "
            "or a hint like :columns=id,time,state,- to a log of them"
        )
    # A short row of numbers is a fault to report, not a title.
    while start and _holds_values(rows[start - 1]) and not _is_word(rows[start - 1].cells[0]):
        start -= 1
    lone = start > 0 and len(rows) == start + 2
    if not lone and _is_numeric_header(rows[start], rows[start + 1 :]):
        top = start
    else:
        wide = [k for k in range(start) if len(rows[k].cells) > 1 or rows[start].width == 1]
        if not wide:
            return [], rows[start:]
        top = wide[-1]
        if _holds_values(rows[top]):
            raise at_line(rows[top].line, "this row is shorter than the others; complete it")
    header, body = rows[top].cells, rows[top + 1 :]
    # pandas puts the name of the index on a row of its own.
    if len(body) > 1 and len(body[0].cells) == 1 and _is_word(body[0].cells[0]):
        body = body if body[0].cells[0] in header else body[1:]
    return header, body


def _is_numeric_header(row: Row, below: list[Row]) -> bool:
    """Whether a first row that holds numbers labels the columns, as in `,0,1,2`."""
    labels = row.cells if is_number(row.cells[0]) else row.cells[1:]
    firsts = [other.cells[0] for other in below]
    if not row.cells[0] and len(firsts) > 1 and _is_serial(firsts):
        return True
    if not below or "" in labels or len(set(labels)) < len(labels):
        return False
    if not is_number(row.cells[0]):
        if len(labels) == 1:
            return labels == firsts and len(below[0].cells) == 2
        distinct = len(set(firsts)) == len(firsts)
        whole = not row.cells[0] and all(whole_number(label) is not None for label in labels)
        return distinct and (_overlap(labels, firsts) or (whole and all(map(_is_word, firsts))))
    if all(other.width == row.width + 1 for other in below):
        return _overlap(labels, firsts)
    square_below = len(below) == len(labels) >= max(len(other.cells) for other in below)
    return square_below and len(labels) > 1 and (_is_serial(labels) or any(map(_is_word, labels)))


def _overlap(labels: Sequence[str], others: Sequence[str]) -> bool:
    first, second = ({x.removesuffix(".0") for x in side} for side in (labels, others))
    return 2 * len(first & second) > min(len(first), len(second))


def _is_serial(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(k + first) for k in range(len(cells))] for first in (0, 1))


def is_numbering(cells: Sequence[str]) -> bool:
    """Serial numbers that cannot be 0s and 1s, perhaps after a corner cell."""
    return any(_is_serial(part) and "2" in part for part in (cells, cells[1:]))


def _has_index_before_labels(body: list[Row]) -> bool:
    serial = _is_serial([row.cells[0] for row in body])
    return serial and len(body[0].cells) > 2 and _is_word(body[0].cells[1])


def _without_last_words(
    header: list[str], body: list[Row]
) -> tuple[list[str], list[Row], tuple[str, ...]]:
    """A last column of words holds the row labels, or else remarks."""
    last = len(body[0].cells) - 1
    if len(header) in (0, last) and all(_is_labelled_last(row.cells, last) for row in body):
        moved = [row._replace(cells=[row.cells[last], *row.cells[:last]]) for row in body]
        return header and ["", *header], moved, ()
    last = len(header) - 1
    words = [row.cells[last] for row in body if len(row.cells) == last + 1]
    if last < 2 or not words or not all(map(_is_word, words)):
        return header, body, ()
    if any(len(row.cells) > last + 1 or row.cells[0] == header[last] for row in body):
        return header, body, ()
    if (
        len(words) == len(body)
        and (_overlap(words, header) or _is_serial(header[:last]))
        and not _is_word(body[0].cells[0])
    ):
        moved = [row._replace(cells=[row.cells[last], *row.cells[:last]]) for row in body]
        return ["", *header[:last]], moved, ()
    kept = [row._replace(cells=row.cells[:last]) for row in body]
    return header[:last], kept, (f"left out the column of words, {quoted(header[last])}",)


def word_columns(body: list[list[str]]) -> list[int]:
    """The columns that hold names or remarks. Marks such as x and yes are neither."""
    columns = (set(column) - set(_BLANKS) for column in zip_longest(*body, fillvalue=""))
    return [
        k
        for k, cells in enumerate(columns)
        if all(map(_is_word, cells)) and not {cell.lower() for cell in cells} <= _MARKS
    ]


def naming_column(body: list[list[str]], columns: list[int]) -> int:
    """The first of these columns in which every row differs, or else 0."""
    return next(
        (k for k in columns if len({tuple(row[k : k + 1]) for row in body}) == len(body)), 0
    )


def _without_remarks(
    header: list[str], stated: int, body: list[Row]
) -> tuple[list[str], list[Row], tuple[str, ...]]:
    """With the rows' names first, and no other words. The header's row has `stated` cells."""
    width = max(len(row.cells) for row in body)
    if stated >= width:
        header = header + [""] * (width - len(header))
    if not any(words := word_columns([row.cells for row in body])):
        return header, body, ()
    names = naming_column([row.cells for row in body], words)
    remarks = [k for k in words if k or names]
    if len(header) == width - 1:
        header = ["", *header] if _is_word(body[0].cells[0]) else [*header, ""]

    def only(columns: list[int]) -> tuple[list[str], list[Row]]:
        padded = ((row, row.cells + [""] * (row.width - len(row.cells))) for row in body)
        picked = ((row, [cells[k] for k in columns if k < len(cells)]) for row, cells in padded)
        rows = [Row(row.line, cells or [""], len(cells)) for row, cells in picked]
        return [header[k] for k in columns if k < len(header)], rows

    kept = [k for k in range(max(width, len(header))) if k not in remarks]
    if names and not _has_row_labels(*only(kept), square=False):
        kept.insert(0, names)
    left = [quoted(header[k]) if k < len(header) else k + 1 for k in remarks if k not in kept]
    return *only(kept), tuple(f"left out the column of words, {name}" for name in left)


def _is_labelled_last(cells: list[str], last: int) -> bool:
    return len(cells) == last + 1 > 1 and is_number(cells[0]) and _is_word(cells[last])


def _has_row_labels(header: list[str], body: list[Row], square: bool) -> bool:
    firsts = [row.cells[0] for row in body]
    if 2 * sum(map(_is_word, firsts)) >= len(firsts):
        return True
    width = max(len(row.cells) for row in body)
    if not square:
        numbered = len(set(firsts)) == len(firsts) > 2 and all(
            cell in ("0", "1") for row in body for cell in row.cells[1:]
        )
        numbered &= all(map(is_number, firsts)) and (bool(header) or _is_serial(firsts))
        numbered |= bool(header and _ROW_NAMES.fullmatch(header[0][:80]))
        return numbered or header[:1] == [""] or len(header) == width - 1
    if not header:
        return width == len(body) + 1 and _is_serial(firsts)
    if not header[0]:
        return True
    if len(header) == width - 1:
        return width > len(body) or _overlap(header, firsts)
    if _is_word(header[0]) and _overlap(header[1:], firsts):
        return True
    return len(header) == len(body) + 1 and all(whole_number(x) is not None for x in firsts)


def _has_corner(header: list[str], body: list[Row], width: int) -> bool:
    """R leaves the corner cell out, so that its header starts with a state."""
    if not header[0]:
        return True
    return len(header) != width and all(row.cells[0] != header[0] for row in body)


def _entries(body: list[Row], labelled: bool, width: int, separator: str | None) -> Entries:
    rows, columns, codes = array("i"), array("i"), array("i")
    texts, places = coder(), list[str]()
    undefined, blanks = set(), 0
    for index, row in enumerate(body):
        cells = row.cells[labelled:]
        if len(cells) > width or (cells and row.width - labelled < width):
            raise at_line(
                row.line,
                f"expected {counted(width, 'number')} and found {len(cells)}; "
                "give each row one for every column, with the same separator",
            )
        if all(cell.lower() in MISSING for cell in cells):
            undefined |= {index} if cells else set()
            continue
        blanks += width - len(cells)
        for column, cell in enumerate(cells):
            if cell in _BLANKS:
                blanks += 1
                continue
            if (code := texts[cell]) == len(places):
                places.append(f"line {row.line}, column {column + 1 + labelled}")
            if cell not in ("0", "0.0"):
                rows.append(index)
                columns.append(column)
                codes.append(code)
    return Entries(
        range(len(body)),
        np.asarray(rows),
        np.asarray(columns),
        parse_numbers(np.asarray(codes), list(texts), places.__getitem__, separator),
        notes=(f"read {counted(blanks, 'empty cell')} as 0",) if blanks else (),
        lines={index: row.line for index, row in enumerate(body)},
        undefined=frozenset(undefined),
    )


def _unlabelled_row(entries: Entries, body: list[Row], index: int, width: int) -> InputError:
    """Published tables put errors or notes between their rows, so say all that is in the way."""
    causes = ["this row has no label"]
    if min(entries.values.take(entries.rows == index).sequence(), default=0) < 0:
        causes[0] += " and holds negative numbers"
    if len(body) != width:
        causes.append(f"{len(body)} rows by {width} columns is not square")
    fix = "keep one labelled row for each state"
    if 99 <= sum(entries.values.take(entries.rows == 0).sequence()) <= 101:
        causes.append(f"row {quoted(body[0].cells[0])} looks like percentages")
        fix += ", and pass --normalize"
    return at_line(body[index].line, f"{', '.join(causes)}; {fix}")
