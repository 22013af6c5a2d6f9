"""Where the links start in an edge or transition list, and which column is which."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import attrs

from mixwell.errors import InputError
from mixwell.io.files import at_line, quoted
from mixwell.io.hints import Hints
from mixwell.io.text.cells import is_count, is_number
from mixwell.io.text.rows import SAMPLE_ROWS, Delimited, Row

HEADER_OR_NOT = "add :header or :no-header to the file's name"

_THING = "(?:node|vertex|state|label|name|id|n)"
_TAIL = re.compile(
    rf"{_THING}?(?:source|src|from|origin|start|tail|parent|current|sender){_THING}*"
    rf"|{_THING}+[1a]|state|v1|u"
)
_HEAD = re.compile(
    rf"{_THING}?(?:target|tgt|dst|dest|destination|to|end|head|child|next|receiver){_THING}*"
    rf"|{_THING}+[2b]|v2|v"
)
_WEIGHT = re.compile(
    "(?:edge|transition)?(?:weights?|prob|probability|counts?|freq|frequency)|[wp]"
)
_INDEX_OR_TIME = re.compile("|(?:edge|row)?id|index|unnamed0|ts?|time|timestamp|date")
_NOT_A_WEIGHT = re.compile(".*(?:time|timestamp|date|year|id|key|type|label|colou?r)|ts?|")
_MOST_LEADING_ROWS = 20


@attrs.frozen
class LinkLayout:
    """The links run from `first` on, in rows of `width` cells. `counts` come from a count line."""

    first: Row
    width: int
    tail: int
    head: int
    weight: int | None
    header: Row | None
    counts: tuple[int, ...]
    counts_line: int


def _word(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.casefold())


def _stem(cell: str) -> str:
    """Vertices n1, n2, n3 share a stem, and a header does not."""
    return cell.rstrip("0123456789")


def named_ends(cells: Sequence[str]) -> tuple[int, int] | None:
    """The columns that a header such as `source,target` or `from,to` names."""
    tails = [k for k, cell in enumerate(cells) if _TAIL.fullmatch(_word(cell[:40]))]
    heads = [k for k, cell in enumerate(cells) if _HEAD.fullmatch(_word(cell[:40]))]
    # R calls the columns of any table V1, V2, V3, V4 …
    return (tails[0], heads[0]) if tails and heads and "V4" not in cells else None


def names_weight(cell: str) -> bool:
    return bool(_WEIGHT.fullmatch(_word(cell)))


def find_layout(table: Delimited, hints: Hints) -> LinkLayout:
    sample = list(islice(table.rows(), SAMPLE_ROWS))
    if not sample:
        raise InputError("the file holds only comments")
    width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    width = max(width, 2)
    if hints.columns and not width <= len(hints.columns) <= max(row.width for row in sample):
        raise InputError(
            f":columns= names {len(hints.columns)} columns, and the file has {width}; give each "
            "a role, or - to set it aside"
        )
    start, names = _find_start(sample, width, hints)
    if start == len(sample):
        raise at_line(
            sample[-1].line, "no links follow; put two names on a line, with a space or comma"
        )
    body = sample[start:]
    above = sample[: start - (names is not None)]
    # A count line may have spaces where the links have another separator.
    count_rows = [row for row in above if all(map(is_count, " ".join(row.cells).split()))]
    if names is None:
        _check_titles([row for row in above if row not in count_rows], body, table)
        if width > 3 and not hints.columns:
            raise at_line(
                body[0].line,
                f"{width} cells, where a link has two names and perhaps a weight; name the columns "
                "in a header or by a hint like :columns=source,target,-,weight, quote names that "
                "hold spaces, or add :adjacency or :biadjacency to the name of a graph's matrix",
            )
    else:
        if len(names) == width - 1:
            # R quotes its row names, and leaves their column out of the header.
            row_names = re.search(r'^"[0-9]+"', table.text[: 2**16], re.MULTILINE)
            distinct = len({row.cells[0] for row in body}) == len(body)
            if not (row_names and distinct) and not _is_numbered(body):
                raise at_line(body[0].line, "more cells than the header has; name every column")
            names = ["", *names]
        width = len(names)
    if "state" in hints.columns:
        raise InputError("a list of links has a source and a target, and no column of states")
    if hints.columns:
        if len(hints.columns) < width:
            raise InputError(f"the header has {width} columns; give each a role after :columns=")
        width, weight = len(hints.columns), hints.column("weight")
        tail, head = map(hints.columns.index, ("source", "target"))
    elif names is None:
        tail, head, weight = 0, 1, 2 if width == 3 else None
    else:
        tail, head, weight = choose_columns(names, body)
    header_row = None if names is None else sample[start - 1]._replace(cells=names)
    counts = tuple(int(cell) for row in count_rows for cell in " ".join(row.cells).split())
    counts_line = count_rows[0].line if count_rows else 0
    return LinkLayout(body[0], width, tail, head, weight, header_row, counts, counts_line)


def _find_start(sample: list[Row], width: int, hints: Hints) -> tuple[int, list[str] | None]:
    """The position of the first link, and the header above it if there is one."""
    header = hints.header
    for index, row in enumerate(sample[:_MOST_LEADING_ROWS] if header is not False else []):
        ends = named_ends(row.cells) if len(row.cells) >= width - 1 else None
        if not ends:
            continue
        others = {_stem(cell) for other in sample if other is not row for cell in other.cells}
        fresh = not any(_stem(row.cells[end]) in others for end in ends)
        if (fresh or (width > 2 and any(map(names_weight, row.cells)))) and _is_top(sample, index):
            return index + 1, row.cells
    start = next((k for k, row in enumerate(sample) if len(row.cells) == width), len(sample))
    if header is False or start == len(sample):
        return start, None
    if start and _is_short_header(sample[start - 1], sample[start:]):
        return start, sample[start - 1].cells
    if header:
        top = sample[start]
        counts = all(map(is_count, top.cells)) and top.cells[0] != "0" and not hints.columns
        return (start, None) if counts else (start + 1, top.cells)
    # Rows of words above rows of numbers are titles, and the last of them is the header.
    for index in range(start, min(len(sample) - 1, _MOST_LEADING_ROWS)):
        top, rest = sample[index], sample[index + 1 :]
        if any(map(is_number, top.cells)):
            break
        if len(top.cells) == width and _integer_ends(rest):
            return index + 1, top.cells
        columns = range(width) if hints.columns else [-1]
        if len(top.cells) == width > 2 and any(_all_numbers(rest, k) for k in columns):
            return index + 1, top.cells
    top, rest = sample[start], sample[start + 1 :]
    if width > 2 and not top.cells[0] and rest:
        return start + 1, top.cells
    return start, None


def _is_top(sample: list[Row], index: int) -> bool:
    """Whether the rows above can be titles, which unlike links share no names with later rows."""
    below = {cell for row in sample[index + 1 :] for cell in row.cells[:2]}
    full = [row for row in sample[:index] if len(row.cells) == len(sample[index].cells)]
    apart = index == 0 or sample[index].line > sample[index - 1].line + 1
    return (not full or apart) and not any(row.cells[0] in below for row in full)


def _is_short_header(row: Row, body: list[Row]) -> bool:
    fits = 2 <= len(row.cells) == len(body[0].cells) - 1 and row.line + 1 == body[0].line
    return fits and not is_number(row.cells[0]) and _is_numbered(body)


def _is_numbered(rows: list[Row]) -> bool:
    return all(row.cells[0] == str(number) for number, row in enumerate(rows, 1))


def _all_numbers(rows: list[Row], column: int) -> bool:
    return all(column < len(row.cells) and is_number(row.cells[column]) for row in rows)


def _integer_ends(rows: list[Row]) -> bool:
    return all(len(row.cells) > 1 and all(map(is_number, row.cells[:2])) for row in rows)


def _check_titles(titles: list[Row], body: list[Row], table: Delimited) -> None:
    """An odd first line may be a damaged link or a lone vertex, so a title must stand out."""
    names = {cell for row in body for cell in row.cells[:2]}
    stands_out = titles and (body[0].line > titles[-1].line + 1 or _integer_ends(body))
    for row in titles:
        if not stands_out or row.cells[0] in names or is_number(row.cells[0]):
            raise at_line(
                row.line,
                f"{quoted((table.separator or ' ').join(row.cells))} is not shaped like the links "
                "below it; complete it, or start it with # if it is a title",
            )


def choose_columns(names: list[str], body: list[Row]) -> tuple[int, int, int | None]:
    words = [_word(name) for name in names]
    skip = int(len(words) > 2 and bool(_INDEX_OR_TIME.fullmatch(words[0])))
    lettered = (words.index("i"), words.index("j")) if {"i", "j"} <= set(words) else None
    tail, head = named_ends(names) or lettered or (skip, skip + 1)
    others = [k for k in range(len(words)) if k not in (tail, head) and (k or not skip)]
    numeric = [
        k
        for k in others
        if not _NOT_A_WEIGHT.fullmatch(words[k])
        and any(is_number(row.cells[k]) for row in body if k < len(row.cells))
    ]
    weights = [k for k in others if names_weight(names[k])] or numeric
    if len(weights) > 1:
        # Counts often stand beside the probabilities that were made from them.
        weights = [k for k in weights if re.search("weight|prob", words[k])] or weights
    if len(weights) > 1:
        raise InputError(
            f"the weights could be in {quoted(names[weights[0]])} or {quoted(names[weights[1]])}; "
            "name one column weight, or add :adjacency or :biadjacency to the name of a matrix"
        )
    return tail, head, weights[0] if weights else None
