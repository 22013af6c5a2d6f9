"""Matrix Market files, checked and then read by scipy."""

import io
import math
import re
import sys
from typing import Any

import attrs
import numpy as np

from mixwell import Graph, InputError, as_graph
from mixwell.io import (
    Entries,
    InputFile,
    Reader,
    at_line,
    is_count,
    library_reader,
    line_of,
    quoted,
)
from mixwell.limits import EDGES, VERTICES

_BANNER = re.compile(
    r"\s*%%?MatrixMarket +matrix +(coordinate|array) +"
    r"(real|double|(?:unsigned-)?integer|pattern) +"
    r"(general|(?:skew-)?symmetric) *\n",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^ *%.*", re.MULTILINE)
_FIRST_LINE = re.compile(r"\S.*")
_REAL = r"[-+]?(?:[0-9]{1,30}+\.?[0-9]{0,99}+|\.[0-9]{1,99}+)(?:[eE][-+]?[0-9]{1,3})?"
_EXTREME = re.compile(r"(?<!\S)(\S+?)[eE][-+]?[1-9][0-9]{2}")
_VALUES = {"real": [_REAL], "double": [_REAL], "integer": ["[-+]?[0-9]{1,18}"], "pattern": []}
_VALUES["unsigned-integer"] = [r"\+?[0-9]{1,18}"]


def read_graph(file: InputFile) -> Graph:
    matrix = _read(file.text)
    two_sided = file.hints.format == "biadjacency" or "bipartite" in file.hints
    if two_sided or matrix.shape[0] != matrix.shape[1]:
        return as_graph(matrix, biadjacency=True)
    return attrs.evolve(as_graph(matrix), names=range(1, matrix.shape[0] + 1))


def read_matrix(file: InputFile) -> Entries:
    entries = InputFile(file.path, _read(file.text)).table()
    return attrs.evolve(entries, labels=range(1, len(entries.labels) + 1))


def _read(text: str) -> Any:
    """A numpy or scipy matrix. scipy reads 0,5 as 0 and 1/3 as 1, so each line is checked first."""
    from scipy.io import mmread

    text = text.replace("\t", " ")
    if not (banner := _BANNER.match(text)):
        raise at_line(
            1,
            "expected `%%MatrixMarket matrix`, then coordinate or array, then real, integer or "
            "pattern, then general, symmetric or skew-symmetric; complex matrices are not read",
        )
    form, field, symmetry = (word.lower() for word in banner.groups())
    text = _COMMENT.sub("", text)
    if not (size_line := _FIRST_LINE.search(text)):
        raise InputError("the line with the matrix's size is missing; the file may be cut short")
    top = line_of(text, size_line.start())
    entries = _size(top, size_line[0].split(), form, symmetry)
    cells = ["[0-9]{1,9}"] * (2 if form == "coordinate" else 0) + _VALUES[field]
    stray = re.compile(rf"\n(?! *+(?:{' +'.join(cells)})? *+$)(.*)", re.MULTILINE)
    if found := stray.search(text, size_line.end()):
        raise at_line(
            line_of(text, found.start(1)),
            f"{quoted(found[1])} is not a {form} {field} entry; write plain numbers like 0.25",
        )
    for found in _EXTREME.finditer(text, size_line.end()):
        if float(found[1]) and not sys.float_info.min <= abs(float(found[0])) < math.inf:
            complaint = f"{quoted(found[0])} is out of a float's range; give a list of entries"
            raise at_line(line_of(text, found.start()), complaint)
    body = re.sub(r"\+(?<![eE]\+)", "", text[size_line.end() :].rstrip())
    listed = len(re.findall(r"\n *+(?=\S)", body))
    if listed != entries:
        raise at_line(
            top,
            f"this calls for {entries:,} entries, but {listed:,} follow; "
            "the file may be cut short, or else correct the size",
        )
    # Blank comments keep scipy's line numbers true.
    padding = "%\n" * (top - 2)
    clean = f"%%MatrixMarket matrix {form} {field} {symmetry}\n{padding}{size_line[0]}{body}\n"
    with library_reader("Matrix Market"):
        matrix: Any = mmread(io.BytesIO(clean.encode()))
    if isinstance(matrix, np.ndarray):
        return matrix
    if field == "pattern":
        return matrix.astype(bool)
    if symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise InputError("an entry is listed twice; a symmetric file stores one triangle only")
    return matrix


def _size(line: int, cells: list[str], form: str, symmetry: str) -> int:
    if len(cells) != (3 if form == "coordinate" else 2) or not all(map(is_count, cells)):
        raise at_line(line, "expected the numbers of rows, columns and (unless an array) entries")
    n, columns, *stated = map(int, cells)
    if n != columns and symmetry != "general":
        raise at_line(line, f"the matrix is {n:,} × {columns:,}, and so cannot be symmetric")
    stored = {"general": n * columns, "symmetric": n * (n + 1) // 2}.get(symmetry, n * (n - 1) // 2)
    entries = stated[0] if stated else stored
    if not 0 < min(n, columns) <= max(n, columns) <= VERTICES or entries > EDGES:
        limit = f"from 1 to {VERTICES:,} rows and columns, and {EDGES:,} entries"
        raise at_line(line, f"this size is outside the limit of {limit}")
    return entries


READER = Reader(
    "Matrix Market.",
    graph=read_graph,
    matrix=read_matrix,
    extensions=(".mtx", ".mm"),
    signature=r"(?i)\A\s*%%?MatrixMarket",
    hints=("bipartite",),
)
