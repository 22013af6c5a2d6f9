"""Binary files that hold one or more tables: numpy's, MATLAB's and Excel's."""

from __future__ import annotations

import csv
import io
import struct
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.io.files import (
    at_line,
    check_unpacked,
    extension,
    library_reader,
    quoted,
    read_bytes,
    room_to_unpack,
)
from mixwell.io.matrices.entries import Matrix

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

_SHEET_ROWS = 2**20
_MATLAB_HEADER = 128
_MATLAB_MATRIX, _MATLAB_PACKED = 14, 15
_MATLAB_STRUCT = 2
_MATLAB_NUMERIC_CLASSES = range(5, 16)
_MATLAB_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16}
_Element = tuple[int, bytes]


def read_content(file: Path, hints: list[str]) -> tuple[Matrix | str | bytes, list[str]]:
    """An array, a sheet as CSV text, or else the file's bytes; and the hints that are left.

    The first hint may name an array or a sheet.
    """
    data = read_bytes(file)
    if data.startswith(b"\x93NUMPY"):
        with library_reader("numpy data"):
            return _array(data), hints
    if data.startswith(b"MATLAB"):
        with library_reader("MATLAB data"):
            return _chosen_array(_matlab_arrays(data), hints)
    if data.startswith(b"PK\x03\x04"):
        with library_reader("workbook or numpy data"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
            members = archive.namelist()
            if "xl/workbook.xml" in members:
                return _sheet(data, hints)
            if all(member.endswith(".npy") for member in members):
                arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in members}
                if {"format", "shape", "data"} <= arrays.keys():
                    return _sparse(data, int(arrays["shape"].max())), hints
                return _chosen_array(arrays, hints)
    elif extension(file) in (".npy", ".npz"):
        raise InputError("this is not a numpy file; write it with numpy.save")
    return data, hints


def _choose(names: Collection[str], likely: list[str], hints: list[str]) -> tuple[str, list[str]]:
    if hints and hints[0] in names:
        return hints[0], hints[1:]
    if len(likely) == 1:
        return likely[0], hints
    if not likely:
        raise InputError("it holds no table")
    choices = ", ".join(map(quoted, likely[:10]))
    raise InputError(f"it holds {choices}; add :NAME to the file's name to choose one")


def _chosen_array(arrays: Mapping[str, Matrix], hints: list[str]) -> tuple[Matrix, list[str]]:
    tables = [name for name, array in arrays.items() if array.ndim == 2 and min(array.shape) > 1]
    tables = tables or [name for name, array in arrays.items() if array.ndim == 2]
    name, hints = _choose(arrays, tables or list(arrays), hints)
    return arrays[name], hints


def _array(data: bytes) -> Array:
    stream = io.BytesIO(data)
    first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0
        if first_version
        else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which could run code; save an array of floats")
    if np.prod(shape, dtype=object) * max(dtype.itemsize, 1) > len(data):
        raise InputError(f"it is too short for its shape {shape}; save the array again")
    return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))


def _sparse(data: bytes, side: int) -> Matrix:
    from scipy.sparse import load_npz

    _check_side(side)
    return _checked(cast(Matrix, load_npz(io.BytesIO(data))))


def _check_side(side: int) -> None:
    if side > limits.VERTICES:
        raise InputError(f"{side:,} rows is past the limit of {limits.VERTICES:,}; use fewer")


def _checked(matrix: Matrix) -> Matrix:
    _check_side(max(matrix.shape))
    if hasattr(matrix, "check_format"):
        # scipy's compiled routines trust these indices.
        matrix.check_format(full_check=True)
    return matrix


def _matlab_arrays(data: bytes) -> dict[str, Matrix]:
    """scipy unpacks without limit and trusts each tag, so it sees only numeric arrays, checked."""
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise InputError("this is MATLAB's version 7.3 (HDF5), which is not read; save it with -v7")
    header, arrays, unpacked = data[:_MATLAB_HEADER], dict[str, Matrix](), 0
    order = "<" if header.endswith(b"IM") else ">"
    for kind, body in _matlab_elements(data[_MATLAB_HEADER:], order):
        if kind == _MATLAB_PACKED:
            body = zlib.decompressobj().decompress(body, room_to_unpack(len(data)) + 1)
            check_unpacked(unpacked := unpacked + len(body), len(data))
            kind, body = next(_matlab_elements(body, order))
        for name, parts in _matlab_numbers(body if kind == _MATLAB_MATRIX else b"", order):
            # A field of a struct has no name of its own.
            body = b"".join(
                _matlab_element(*part, order) for part in [*parts[:2], (1, b"A"), *parts[3:]]
            )
            alone = io.BytesIO(header + _matlab_element(_MATLAB_MATRIX, body, order))
            arrays[name] = _checked(loadmat(alone)["A"])  # type: ignore[arg-type]
    return {name: array for name, array in arrays.items() if name}


def _matlab_numbers(
    body: bytes, order: str, name: str = ""
) -> Iterator[tuple[str, list[_Element]]]:
    """The parts of a numeric array, or of each one inside a struct, with a name like Problem.A."""
    if not (parts := list(_matlab_elements(body, order))):
        return
    (flags_type, flags), (_, shape), (_, own), *rest = parts
    name, kind = name or own.decode(), struct.unpack_from(f"{order}I", flags)[0] % 256
    if kind in _MATLAB_NUMERIC_CLASSES:
        if (flags_type, len(flags)) != (6, 8) or {x for x, _ in parts} - _MATLAB_PLAIN_TYPES:
            raise ValueError("an array has a part of unknown type")
        yield name, parts
    elif (
        kind == _MATLAB_STRUCT and shape == struct.pack(f"{order}II", 1, 1) and name.count(".") < 3
    ):
        (_, room), (_, names), *fields = rest
        (size,) = struct.unpack(f"{order}I", room)
        for k, (_, field) in enumerate(fields):
            label = names[k * size : (k + 1) * size].rstrip(b"\0").decode()
            yield from _matlab_numbers(field, order, f"{name}.{label}")


def _matlab_element(kind: int, body: bytes, order: str) -> bytes:
    return struct.pack(f"{order}II", kind, len(body)) + body + bytes(-len(body) % 8)


def _matlab_elements(data: bytes, order: str) -> Iterator[_Element]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # Up to four bytes share their tag's word.
            yield kind % 2**16, data[at + 4 : at + 8][: kind >> 16]
            at += 8
            continue
        if at + 8 + size > len(data):
            raise ValueError("it is cut short")
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _MATLAB_PACKED else -size % 8)


def _sheet(data: bytes, hints: list[str]) -> tuple[str, list[str]]:
    """A formula is never run: the value that was saved with it is read."""
    with library_reader("Excel data"):
        from openpyxl import load_workbook

        saved, typed = (
            load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)
            for values in (True, False)
        )
        shown = [sheet for sheet in typed.worksheets if sheet.sheet_state == "visible"]
        filled = [sheet.title for sheet in shown if any(map(any, _rows(sheet)))]
        name, hints = _choose(saved.sheetnames, filled, hints)
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        rows = [[_cell(value) for value in row] for row in _rows(saved[name])]
        for line, (row, formulas) in enumerate(zip(rows, _rows(typed[name]), strict=True), 1):
            if any(x is None and formula for x, formula in zip_longest(row, formulas)):
                raise at_line(line, "a formula has no saved value; open the workbook and save it")
        width = max(map(len, rows), default=0)
        _check_cells(len(rows), len(rows) * width)
        writer.writerows(row + [None] * (width - len(row)) for row in rows)
    return text.getvalue(), hints


def _rows(sheet: ReadOnlyWorksheet) -> Iterator[tuple[object, ...]]:
    sheet.reset_dimensions()  # The size that a sheet states may be wrong.
    cells = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        _check_cells(line, cells := cells + len(row))
        yield row


def _check_cells(rows: int, cells: int) -> None:
    if rows > _SHEET_ROWS or cells > limits.TABLE_CELLS:
        raise InputError(f"the sheet is past the limit of {limits.TABLE_CELLS:,} cells")


def _cell(value: object) -> object:
    return " ".join(value.split()) if isinstance(value, str) else value
