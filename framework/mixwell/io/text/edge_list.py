"""Lists of links, one to a line: the ways in which their first lines can be misread."""

from __future__ import annotations

import re
from itertools import islice
from typing import cast

import attrs
import numpy as np

from mixwell.errors import located
from mixwell.graph import Array, check_size, counted
from mixwell.graph.arcs import Arcs
from mixwell.io.files import at_line, line_of, miscounted, quoted
from mixwell.io.hints import Hints
from mixwell.io.text.cells import is_count, is_number
from mixwell.io.text.link_columns import Links, read_columns
from mixwell.io.text.link_layout import HEADER_OR_NOT, Layout, find_layout, named_ends
from mixwell.io.text.rows import Delimited

_ATTRIBUTES = re.compile(r"\{(?:'[^{}\n]*+)?\}(?=[ \t]*$)", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?'?([^,')}]+)")
_HASH_NAME = re.compile(r"^[#%]\w.*", re.MULTILINE)


def read_links(text: str, hints: Hints) -> Links:
    table = Delimited.of(_attributes_as_weights(text))
    layout = find_layout(table, hints)
    links = _read_below_counts(table, layout, hints)
    names = layout.header.cells if layout.header else [""] * layout.width
    unread = [
        f"the column {quoted(name)}" if name else f"column {k + 1}"
        for k, name in enumerate(names)
        if k not in (layout.tail, layout.head, layout.weight) and (name or hints.columns)
    ]
    weight_name = "" if layout.weight is None or hints.columns else names[layout.weight]
    return attrs.evolve(links, unread=tuple(unread), weight_name=weight_name)


def _read_below_counts(table: Delimited, layout: Layout, hints: Hints) -> Links:
    header, exact_names = hints.header, hints.exact_names
    links = read_columns(table, layout, exact_names)
    if not links.numbered:
        _check_comments(table, layout)
        # pandas heads a column that has no name with 0.
        pandas_header = not layout.header and layout.first.cells[2:] == ["0"]
        if header is None and (
            (layout.weight is None and not layout.header) or layout.width == 2 or pandas_header
        ):
            _check_first_row(links, layout)
    if layout.counts:
        return apply_counts(links, layout.counts, layout.counts_line)
    if layout.header or header is False or len(links.tails) == 1 or layout.tail + layout.head > 1:
        return links
    if header or _starts_with_counts(links, layout):
        below = next(islice(table.rows(layout.first.line), 1, None))
        counts = tuple(map(int, layout.first.cells))
        links = read_columns(table, attrs.evolve(layout, first=below), exact_names)
        return apply_counts(links, counts, layout.first.line)
    return links


def _attributes_as_weights(text: str) -> str:
    """networkx ends each line with the edge's attributes, as in `0 1 {'weight': 4}`."""
    if "{" not in text:
        return text

    def weight(attributes: re.Match[str]) -> str:
        found = _WEIGHT_ATTRIBUTE.search(attributes[0])
        return found[1] if found else "1"

    return _ATTRIBUTES.sub(weight if "'weight':" in text else "", text)


def _check_comments(table: Delimited, layout: Layout) -> None:
    """Where vertices have names, one may be a hashtag."""
    if "#" not in table.text and "%" not in table.text:
        return
    for comment in _HASH_NAME.finditer(table.text):
        cells = comment[0].split(table.separator)
        fits = len(cells) == layout.width and (
            layout.weight is None or is_number(cells[-1].strip())
        )
        if fits and not named_ends(cells):
            raise at_line(
                line_of(table.text, comment.start()),
                f"{quoted(comment[0])} may be a comment or a link; put a space after the "
                f"{comment[0][0]} of a comment, or quote the name",
            )


def _is_isolated_first(links: Links) -> list[bool]:
    """For each end of the first link, whether no other link has it."""
    ends = links.tails[0], links.heads[0]
    return [not ((links.tails[1:] == end).any() or (links.heads[1:] == end).any()) for end in ends]


def _check_first_row(links: Links, layout: Layout) -> None:
    """Two names are a header if they name no vertex and are words like source and target."""
    line, cells, _ = layout.header or layout.first
    if layout.header:
        unclear = any(cell in links.names for cell in cells)
    elif layout.counts or len(links.tails) == 1 or all(map(is_count, cells)):
        unclear = False
    else:
        alone = _is_isolated_first(links)
        only_word = alone[0] and all(is_count(str(name)) for name in islice(links.names, 1, None))
        header_words = named_ends(cells) and all(len(x) > 1 and x.isalpha() for x in cells)
        unclear = all(alone) or only_word or bool(header_words)
    if unclear:
        raise at_line(line, f"{quoted(' '.join(cells))} may be a header or a link; {HEADER_OR_NOT}")


def _starts_with_counts(links: Links, layout: Layout) -> bool:
    """Whether a first line that is shaped like a link gives the numbers of vertices and edges."""
    cells = layout.first.cells
    if not all(map(is_count, cells)) or (len(cells) == 3 and cells[0] != cells[1]):
        return False
    n, m, rows = int(cells[0]), int(cells[-1]), len(links.tails) - 1
    if not links.numbered:
        only_numbers = sum(is_count(str(name)) for name in links.names) == len(set(cells))
        return (m == rows or only_numbers) and all(_is_isolated_first(links))
    last = max(links.tails[1:].max(), links.heads[1:].max())
    largest = cast(int, links.names[last])
    vertices = len(links.names) - sum(_is_isolated_first(links))
    adds_up = rows in (m, 2 * m) and (largest <= n or vertices == n)
    too_large_for_a_vertex = m > max(largest + 1, n)
    if adds_up and too_large_for_a_vertex:
        return True
    fits_counts = vertices == n or rows < m <= n * (n - 1) // 2
    if adds_up or (fits_counts and largest <= n and largest + 1 < m and len(cells) == 2):
        short = "" if adds_up else f", though {rows:,} follow and not {m:,},"
        raise at_line(
            layout.first.line,
            f"{quoted(' '.join(cells))} may count the vertices and edges{short} or be a link; "
            f"{HEADER_OR_NOT}",
        )
    return False


def apply_counts(links: Links, counts: tuple[int, ...], line: int) -> Links:
    """Check a count line against the links, and add the vertices that only it implies."""
    rows, n = len(links.tails), counts[0]
    if len(counts) > 3 or (len(counts) == 3 and counts[0] != counts[1]):
        raise at_line(line, "expected the numbers of vertices and edges; remove or correct this")
    if len(counts) > 1 and rows not in (counts[-1], 2 * counts[-1]):
        raise miscounted(line, counts[-1], rows, "link")
    if counts[1:] and rows == counts[-1]:
        links = attrs.evolve(links, count_line=line)
    if n == len(links.names):
        return links
    ids = cast("list[int]", links.names)
    first = 0 if links.numbered and ids[0] == 0 else 1
    fits = links.numbered and first <= ids[0] and ids[-1] < first + n
    if len(counts) == 1 and n == rows:
        if not fits:
            return links
        raise at_line(line, f"{n} may count vertices or edges; write both counts on this line")
    if not fits:
        raise at_line(
            line,
            f"this counts {counted(n, 'vertex', 'vertices')}, which does not fit the "
            f"{len(ids):,} named below; correct or remove it",
        )
    with located(f"line {line}"):
        check_size(n, rows)
    position = np.array(ids[:]) - first
    tails, heads = position[links.tails], position[links.heads]
    return attrs.evolve(links, names=range(first, first + n), tails=tails, heads=heads)


def check_not_halved(tails: Array, heads: Array, line: int) -> None:
    """A list that gives each edge from both ends still fits its count if half of it is lost.

    It is then in order of the first column, stops short of some vertex, and is both ways so far.
    """
    if len(tails) < 3 or (tails[1:] < tails[:-1]).any() or heads.max() <= tails[-1]:
        return
    done = (tails < tails[-1]) & (heads < tails[-1])
    if Arcs(tails[done], heads[done]).both_ways:
        raise at_line(
            line,
            "each edge is listed from both ends, and the list stops half way to this count; the "
            "file may be cut short, or else these are arcs, and need to be marked as :directed",
        )
