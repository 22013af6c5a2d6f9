"""Lists of links, one to a line: the ways in which their first lines can be misread."""

from __future__ import annotations

import re
from itertools import islice
from typing import cast

import attrs

from mixwell.io.files import at_line, line_of, quoted
from mixwell.io.hints import Hints
from mixwell.io.text.cells import is_count, is_number
from mixwell.io.text.link_columns import read_columns
from mixwell.io.text.link_layout import HEADER_OR_NOT, LinkLayout, find_layout, named_ends
from mixwell.io.text.links import Links
from mixwell.io.text.rows import Delimited
from mixwell.io.text.second_readings import with_doubts

_ATTRIBUTES = re.compile(r"\{(?:'[^{}\n]*+)?\}(?=[ \t]*$)", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?'?([^,')}]+)")
_HASH_NAME = re.compile(r"^[#%]\w.*", re.MULTILINE)


def read_links(text: str, hints: Hints) -> Links:
    table = Delimited.of(_attributes_as_weights(text))
    layout = find_layout(table, hints)
    links = _read_below_counts(table, layout, hints)
    header = layout.header.cells if layout.header else []
    names = header + [""] * (layout.width - len(header))
    taken = {layout.tail: "source", layout.head: "target", layout.weight: "weight"}
    unread = [
        f"the column {quoted(name)}"
        if name
        else "timestamps"
        if k == hints.column("time")
        else f"column {k + 1}"
        for k, name in enumerate(names)
        if k not in taken and (name or hints.columns)
    ]
    links = attrs.evolve(links, unread=tuple(unread))
    if hints.columns:
        return links
    links = attrs.evolve(links, weight_name="" if layout.weight is None else names[layout.weight])
    roles = [taken.get(k, "-") for k in range(layout.width)]
    # A count of the vertices, or a word on the third column, settles which columns are the ends.
    counted = bool(layout.counts or links.count_line)
    settled = counted or any(word in hints for word in ("weights", "timestamps", "bipartite"))
    return with_doubts(links, names, roles, ends_known=settled, one_set=counted)


def _read_below_counts(table: Delimited, layout: LinkLayout, hints: Hints) -> Links:
    header, exact_names = hints.header, hints.exact_names
    links = read_columns(table, layout, exact_names)
    if not links.numbered:
        _check_comments(table, layout)
        # pandas heads a column that has no name with 0.
        pandas_header = not layout.header and layout.first.cells[2:] == ["0"]
        guessed = not named_ends(layout.header.cells) if layout.header else layout.weight is None
        if header is None and (guessed or layout.width == 2 or pandas_header):
            _check_first_row(links, layout)
    if layout.counts:
        return links.with_counts(layout.counts, layout.counts_line)
    if layout.header or header is False or len(links.tails) == 1 or layout.tail + layout.head > 1:
        return links
    if header or _starts_with_counts(links, layout):
        below = next(islice(table.rows(layout.first.line), 1, None))
        counts = tuple(map(int, layout.first.cells))
        links = read_columns(table, attrs.evolve(layout, first=below), exact_names)
        return links.with_counts(counts, layout.first.line)
    return links


def _attributes_as_weights(text: str) -> str:
    """networkx ends each line with the edge's attributes, as in `0 1 {'weight': 4}`."""
    if "{" not in text:
        return text

    def weight(attributes: re.Match[str]) -> str:
        found = _WEIGHT_ATTRIBUTE.search(attributes[0])
        return found[1] if found else "1"

    return _ATTRIBUTES.sub(weight if "'weight':" in text else "", text)


def _check_comments(table: Delimited, layout: LinkLayout) -> None:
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


def _check_first_row(links: Links, layout: LinkLayout) -> None:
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


def _starts_with_counts(links: Links, layout: LinkLayout) -> bool:
    """Whether a first line that is shaped like a link gives the numbers of vertices and edges."""
    cells = layout.first.cells
    if not all(map(is_count, cells)):
        return False
    n, m, rows = int(cells[0]), int(cells[-1]), len(links.tails) - 1
    if len(cells) == 3 and cells[0] != cells[1]:
        greatest = all(ends[0] == ends.max() for ends in (links.tails, links.heads))
        if links.numbered and greatest and m == rows:
            raise at_line(
                layout.first.line,
                f"{quoted(' '.join(cells))} may count two sides and the links, or be a link; remove "
                "it and add :bipartite to the file's name, or else add :no-header",
            )
        return False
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
