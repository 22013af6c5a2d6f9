"""The columns of an edge or transition list as arrays: by numpy if it can, or else by row."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import count, islice
from typing import Any

import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import Array, check_size
from mixwell.io.files import at_line, quoted
from mixwell.io.text.cells import (
    MISSING,
    Numbers,
    as_names,
    is_number,
    parse_weights,
    tidy,
    whole_number,
)
from mixwell.io.text.link_layout import LinkLayout
from mixwell.io.text.links import Links
from mixwell.io.text.rows import COMMENT_MARKS, SHEET_ERRORS, Delimited, lines
from mixwell.values import Converted

_PADDED_INTEGER = re.compile(r"0(?<![\d.eE+-]0)\d")
_NOT_VERTICES = MISSING | {"null", "none", "total", "sum", "inf"}
_GAPS = {"NA", "N/A", "n/a", "NaN", "nan", "<NA>", "\\N", *SHEET_ERRORS}
_ROOM_FOR_NAMES = limits.ARRAY_BYTES // 4
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_Named = tuple[list[str], Array, Array, Array]
"""The names as they are spelled, the tails and heads among them, and the weights' codes."""


def coder() -> defaultdict[Any, int]:
    """Numbers its keys in order of first appearance."""
    return defaultdict(count().__next__)


def ends_of(links: Iterable[tuple[Hashable, Hashable]]) -> list[Hashable]:
    """Each end once: in numerical order if all are integers, and otherwise as they appear."""
    ends = list(dict.fromkeys(end for link in links for end in link))
    numbers = [end for end in ends if isinstance(end, int)]
    return [*sorted(numbers)] if len(numbers) == len(ends) else ends


def number_links(tails: Array, heads: Array, weights: Numbers | None) -> Links:
    """Links between integer names, which become positions in numerical order."""
    low, high = int(min(tails.min(), heads.min())), int(max(tails.max(), heads.max()))
    if low >= 0 and high < 4 * len(tails) + 1000:
        used = np.zeros(high + 1, bool)
        used[tails] = used[heads] = True
        ids, position = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1
        tails, heads = position[tails], position[heads]
    else:
        ids, ends = np.unique(np.concatenate([tails, heads]), return_inverse=True)
        tails, heads = np.split(ends.astype(np.int32), 2)
    gapless = len(ids) == high - low + 1
    names = range(low, high + 1) if gapless else Converted(ids, int)
    return Links(names, tails, heads, weights, numbered=True)


def read_columns(table: Delimited, layout: LinkLayout, exact_names: bool) -> Links:
    start = sum(len(line) + 1 for line in islice(lines(table.text), layout.first.line - 1))
    plain = all(table.text.find(mark, start) < 0 for mark in (*COMMENT_MARKS, '"'))
    if plain and not _PADDED_INTEGER.search(table.text, start):
        weights = coder()
        if columns := _load(table, layout, "i8", weights):
            return number_links(*columns[:2], _weights(table, layout, columns[2], weights))
    found = _load_named(table, layout, weights := coder()) if plain else None
    names, tails, heads, codes = found or _load_by_row(table, layout, weights := coder())
    spelled = Links(names, tails, heads, _weights(table, layout, codes, weights), False)
    return _name_links(table, layout, spelled, exact_names)


def _load(
    table: Delimited, layout: LinkLayout, kind: str, weights: dict[str, int]
) -> tuple[Array, Array, Array] | None:
    """The tails and heads, of this numpy type, and the weights' codes. None if a row is irregular."""
    first, ends = layout.first, (layout.tail, layout.head)
    if first.width < layout.width or any(first.cells[layout.width :]):
        return None
    # A cell past the last column must be empty, and only the empty text is in that table.
    converters: dict[int | str, Callable[[str], int]] = {
        k: len if k < layout.width else {"": 0}.__getitem__
        for k in range(first.width)
        if k not in ends
    }
    if layout.weight is not None:
        converters[layout.weight] = weights.__getitem__
    try:
        rows = np.loadtxt(
            islice(lines(table.text), first.line - 1, None),
            dtype=[(str(k), kind if k in ends else "i4") for k in range(first.width)],
            delimiter=table.separator,
            comments=None,
            converters=converters,
            ndmin=1,
        )
    except ValueError:
        return None
    check_size(1, len(rows))
    codes = np.zeros(0, np.int32) if layout.weight is None else rows[str(layout.weight)].copy()
    return rows[str(layout.tail)], rows[str(layout.head)], codes


def _load_named(table: Delimited, layout: LinkLayout, weights: dict[str, int]) -> _Named | None:
    """Each name gets the room of the longest line, unless that would take too much memory."""
    letters = "S" if table.text.isascii() else "U"
    kind = f"{letters}{max(map(len, lines(table.text)))}"
    if 2 * np.dtype(kind).itemsize * table.text.count("\n") > _ROOM_FOR_NAMES:
        return None
    if not (columns := _load(table, layout, kind, weights)):
        return None
    longest = max(np.strings.str_len(column).max() for column in columns[:2])
    ends, codes = np.stack(columns[:2], 1, dtype=f"{letters}{longest // 8 * 8 + 8}"), columns[2]
    del columns
    distinct, positions = by_first_appearance(ends.ravel())
    names = distinct.astype(str).tolist()
    return (names, positions[::2], positions[1::2], codes) if all(map(str.strip, names)) else None


def by_first_appearance(texts: Array) -> tuple[Array, Array]:
    """The distinct texts, whose width is a multiple of 8 bytes, and each one's position among them.

    A dictionary of millions of names misses the cache at each look, so their hashes are sorted.
    """
    keys: Array = np.zeros(count := len(texts), np.uint64)
    for word in texts.view(np.uint64).reshape(count, -1).T:
        keys = (keys ^ keys >> 32 ^ word) * _ODD_MULTIPLIER
    # The low bits give way to the position, so that the first of each hash is sorted to its front.
    bits, places = count.bit_length(), np.arange(count, dtype=np.int32)
    keys = keys >> bits << bits | places.astype(np.uint64)
    keys.sort()
    order, keys = (keys & (1 << bits) - 1).astype(np.int32), keys >> bits
    fronts = np.maximum.accumulate(places * np.r_[True, keys[1:] != keys[:-1]])
    first = np.empty(count, np.int32)
    first[order] = order[fronts]
    colliding: dict[object, int] = {}
    for k in np.flatnonzero(texts[first] != texts).tolist():
        first[k] = colliding.setdefault(texts[k], k)
    fresh = first == places
    return texts[fresh], (np.cumsum(fresh, dtype=np.int32) - 1)[first]


def _load_by_row(table: Delimited, layout: LinkLayout, weights: dict[str, int]) -> _Named:
    names, tails, heads, codes = coder(), array("i"), array("i"), array("i")
    for line, cells, width in table.rows(layout.first.line):
        if len(cells) > layout.width or width < min(layout.width, len(layout.first.cells)):
            raise at_line(
                line,
                f"expected {layout.width} cells and found {len(cells)}; give every link the same "
                "columns and separator, and quote names that hold the separator",
            )
        cells += [""] * (layout.width - len(cells))
        if not cells[layout.tail] or not cells[layout.head]:
            if (cells[layout.tail] + cells[layout.head]).lower() == "total" and tails:
                continue
            raise at_line(line, "a link has an empty end; fill it in or remove the line")
        tails.append(names[cells[layout.tail]])
        heads.append(names[cells[layout.head]])
        if layout.weight is not None:
            codes.append(weights[cells[layout.weight]])
    return list(names), np.asarray(tails), np.asarray(heads), np.asarray(codes)


def line_of_link(table: Delimited, layout: LinkLayout, link: int) -> int:
    rows = islice(table.rows(layout.first.line), link, None)
    return next(rows, layout.first).line


def _weights(
    table: Delimited, layout: LinkLayout, codes: Array, weights: dict[str, int]
) -> Numbers | None:
    def place(code: int) -> str:
        return f"line {line_of_link(table, layout, int(np.argmax(codes == code)))}, weight"

    texts = [text.strip() for text in weights]
    if any(texts) and not any(map(is_number, texts)):
        raise InputError(
            f"{place(0)}: {quoted(texts[0])} is not a number; give each column its role by a hint "
            "such as :columns=source,target,- or :columns=time,source,target"
        )
    return parse_weights(codes, texts, place, table.separator) if any(texts) else None


def _name_links(table: Delimited, layout: LinkLayout, spelled: Links, exact_names: bool) -> Links:
    tails, heads, weights = spelled.tails, spelled.heads, spelled.weights
    texts = [tidy(str(spelling)) for spelling in spelled.names]
    if all(whole_number(text) is not None for text in texts):
        names = as_names(texts)
        # As objects, because a name may not fit in 64 bits.
        ordered, position = np.unique(np.array(names, object), return_inverse=True)
        return Links(ordered.tolist(), position[tails], position[heads], weights, numbered=True)
    if not exact_names and (odd := stray_word(texts) or lookalike(texts)):
        code, cause = odd
        link = int(np.argmax((tails == code) | (heads == code)))
        raise at_line(
            line_of_link(table, layout, link),
            f"{quoted(texts[code])} {cause}; correct it, or add :exact-names to the file's name",
        )
    if texts != spelled.names:
        merged = coder()
        position = np.array([merged[text] for text in texts], np.int32)
        texts, tails, heads = list(merged), position[tails], position[heads]
    return Links(texts, tails, heads, weights, numbered=False)


def stray_word(texts: list[str]) -> tuple[int, str] | None:
    """A word such as NA that is more likely a gap than a vertex."""
    if gaps := [code for code, text in enumerate(texts) if text in _GAPS]:
        return gaps[0], "may stand for a missing name"
    strays = [code for code, text in enumerate(texts) if text.lower() in _NOT_VERTICES]
    if not strays or len(strays) == len(texts):
        return None
    integers = sum(whole_number(text) is not None for text in texts)
    return (strays[0], "stands among numbers") if integers + len(strays) == len(texts) else None


def lookalike(texts: list[str]) -> tuple[int, str] | None:
    """A second spelling, such as ann for Ann or 07 for 7. Case counts in short names like Aa."""
    keys = [unicodedata.normalize("NFKC", text).rstrip(".") for text in texts]
    keys = [x.lstrip("0") if x.isdigit() else x.casefold() if len(x) > 2 else x for x in keys]
    if keys == texts:
        return None
    first: dict[str, str] = {}
    for code, (key, text) in enumerate(zip(keys, texts, strict=True)):
        if first.setdefault(key, text) != text:
            return code, f"may be a second spelling of {quoted(first[key])}"
    return None
