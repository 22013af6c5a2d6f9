"""Writes samples as they come."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain as joined
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

import mixwell
from mixwell.capabilities import Wording
from mixwell.engine.running.batches import as_numbers, states_in
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.io.files import PathName
from mixwell.io.plain import plain
from mixwell.io.writing import check_writable, replacing, spreadsheet_text
from mixwell.protocols import Chain, StateSpace
from mixwell.spaces import describe

if TYPE_CHECKING:
    from mixwell.commands.sample import Samples

_ROWS_AT_ONCE = 256
_NOT_AN_ARRAY = "these states are not equally long rows of whole numbers; write .csv or .jsonl"


def _numeric(block: Array) -> Array:
    if (array := as_numbers(block)).dtype == object:
        raise InputError(_NOT_AN_ARRAY)
    return array


def columns_of(space: StateSpace) -> Sequence[Hashable] | None:
    columns = Wording.of(space).columns
    return columns() if columns else None


def tabulated(space: StateSpace, block: Array) -> Array:
    return Wording.of(space).tabulate(_numeric(block))


def with_names(space: StateSpace, block: Array) -> Array:
    """As `tabulated`, with the values by name if they have names."""
    table, names = tabulated(space, block), Wording.of(space).value_names()
    if names is None:
        return table
    pairs = zip(names, table.T, strict=True)
    return np.column_stack([np.fromiter(own, object)[column] for own, column in pairs])


def check_target(path: PathName, chain: Chain) -> None:
    """Before any time is spent on the samples."""
    if (suffix := Path(path).suffix.lower()) not in _WRITERS:
        raise InputError(f"--out must end in .npy, .csv or .jsonl, as {path} does not")
    state = chain.space.member()
    if suffix == ".npy" and set(map(type, state if type(state) is tuple else [state])) - {int}:
        raise InputError(_NOT_AN_ARRAY)
    check_writable(path)
    if suffix == ".npy":
        check_writable(f"{path}.json")


def write(drawn: Samples, path: PathName, blocks: Iterator[Array]) -> None:
    suffix = Path(path).suffix.lower()
    with replacing(path) as stream:
        _WRITERS[suffix](stream, drawn, blocks)
    if suffix == ".npy":
        # An array has no room for the vertices' names.
        with replacing(f"{path}.json") as stream:
            stream.write(mixwell.to_json(drawn).encode() + b"\n")


def _npy(stream: BinaryIO, drawn: Samples, blocks: Iterator[Array]) -> None:
    space = drawn.chain.space
    arrays = (tabulated(space, block) for block in blocks)
    first = next(arrays)
    shape = drawn.count, *first.shape[1:]
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for array in joined([first], arrays):
        if array.shape[1:] != shape[1:]:
            raise InputError(_NOT_AN_ARRAY)
        stream.write(array.astype(first.dtype, copy=False).tobytes())


def in_words(space: StateSpace, block: Array) -> list[object]:
    return [plain(describe(space, state)) for state in states_in(block)]


def _jsonl(stream: BinaryIO, drawn: Samples, blocks: Iterator[Array]) -> None:
    for block in blocks:
        lines = map(json.dumps, in_words(drawn.chain.space, block))
        stream.write(("\n".join(lines) + "\n").encode())


def csv_text(
    space: StateSpace, blocks: Iterable[Array], clean: Callable[[object], str] = str
) -> Iterator[str]:
    """A column for each vertex, or else one for the state: its name, or its parts as JSON."""

    def text(rows: Iterable[Iterable[object]]) -> str:
        csv.writer(buffer := io.StringIO()).writerows(rows)
        return buffer.getvalue()

    @cache
    def safe(name: object) -> str:
        return spreadsheet_text(clean(name))

    columns = columns_of(space)
    headers = ["state"] if columns is None else columns
    yield text([[spreadsheet_text(clean(header)) for header in headers]])
    for block in blocks:
        if columns is not None:
            table = with_names(space, block)
            # A few rows at a time stay in the cache, and are gone before the collector looks.
            for first in range(0, len(table), _ROWS_AT_ONCE):
                rows = table[first : first + _ROWS_AT_ONCE].tolist()
                yield text([map(safe, row) for row in rows] if table.dtype == object else rows)
        else:
            words = in_words(space, block)
            cells = (w if isinstance(w, str) else json.dumps(w, ensure_ascii=False) for w in words)
            yield text([spreadsheet_text(clean(cell))] for cell in cells)


def _csv(stream: BinaryIO, drawn: Samples, blocks: Iterator[Array]) -> None:
    for text in csv_text(drawn.chain.space, blocks):
        stream.write(text.encode(errors="backslashreplace"))


_WRITERS = {".npy": _npy, ".csv": _csv, ".jsonl": _jsonl}
