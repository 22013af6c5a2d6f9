"""Which reader a matrix file goes to."""

from __future__ import annotations

import re
from itertools import islice
from pathlib import Path

from mixwell.errors import InputError
from mixwell.io.containers import read_content
from mixwell.io.files import decode, extension, refuse_foreign
from mixwell.io.hints import parse_hints
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.matrix_market import read_matrix_market
from mixwell.io.matrices.model_checkers import read_drn, read_tra, with_state_names
from mixwell.io.matrices.objects import from_array, from_runs
from mixwell.io.matrices.rates import rates_by_name
from mixwell.io.matrices.run_tables import ASK_LAYOUT, LAYOUTS
from mixwell.io.matrices.sequences import is_sequences, read_sequences
from mixwell.io.matrices.tables import read_table
from mixwell.io.text.cells import MISSING, is_number, whole_number
from mixwell.io.text.edge_list import read_links
from mixwell.io.text.link_layout import named_ends, names_weight
from mixwell.io.text.rows import Delimited

FORMATS = ("table", "list", "sequences", "mtx", "tra", "drn", "numpy")

_SIGNATURES = {
    "mtx": r"\A\s*%%?MatrixMarket",
    "tra": r"\A\s*(?:# Transitions \(|(?:dtmc|ctmc|mdp) *$)",
    "drn": r"^@type:",
}
_EXTENSIONS = {".mtx": "mtx", ".mm": "mtx", ".tra": "tra", ".drn": "drn"}
_GRAPH_EXTENSIONS = (".gml", ".graphml", ".gexf", ".dot", ".gv", ".net", ".graph", ".col", ".g6")


def read_entries(file: Path, words: list[str]) -> Entries:
    content, words = read_content(file, words)
    hints = parse_hints(words, FORMATS, ("exact-names", *LAYOUTS))
    if hints.index is not None:
        raise InputError(f"it has no sheet or array called {hints.index}")
    format, header = hints.format, hints.header
    if hints.columns or any(layout in hints for layout in LAYOUTS):
        format = format or ("list" if "weight" in hints.columns else "sequences")
    if not isinstance(content, bytes | str):
        is_run = content.ndim == 1 or min(content.shape, default=0) == 1 < max(content.shape)
        return from_runs(content, words) if format == "sequences" or is_run else from_array(content)
    text = content if isinstance(content, str) else decode(content)
    del content
    format = format or _format(file, text)
    if format == "numpy":
        raise InputError("this is not a numpy file; write it with numpy.save")
    if format == "mtx":
        matrix = read_matrix_market(text)
        return from_array(matrix, range(1, matrix.shape[0] + 1))
    if format == "tra":
        return with_state_names(read_tra(text), file)
    if format == "drn":
        return read_drn(text)
    table = Delimited.of(_without_brackets(text))
    if format == "sequences" or (format is None and is_sequences(table)):
        return read_sequences(table, hints)
    if format == "table" or (format is None and header is None and not _is_list(table)):
        return read_table(table)
    links = read_links(text, hints)
    if links.weights is None:
        raise InputError(
            "the list has no probabilities; write each line as from,to,probability. If these "
            f"are observed states, {ASK_LAYOUT}"
        )
    rates = rates_by_name([links.weight_name], "name that column weight")
    return Entries(links.names, links.tails, links.heads, links.weights, rates=rates)


def _format(file: Path, text: str) -> str | None:
    if format := _EXTENSIONS.get(extension(file)):
        return format
    for format, signature in _SIGNATURES.items():
        if re.search(signature, text[: 2**12], re.IGNORECASE | re.MULTILINE):
            return format
    refuse_foreign(file)
    if extension(file) in _GRAPH_EXTENSIONS or text.lstrip().startswith(('{"', "{\n")):
        raise InputError("this looks like a graph file or a JSON object; walk --graph reads graphs")
    if extension(file) in (".uai", ".bif", ".cnf"):
        raise InputError(
            "this looks like a factor model, not a matrix; spin-system --file reads it"
        )
    return None


def _without_brackets(text: str) -> str:
    """A matrix pasted from Python, JSON or MATLAB, with each row on a line of its own."""
    if not re.fullmatch(r"\s*(?:(?:np\.)?array\()?\[[-+\d\s.,;/eE\[\]]*\]\)?;?\s*", text):
        return text
    inner = text[text.index("[") : text.rindex("]")]
    rows = re.split(r"[];]", inner) if inner.count("[") > 1 else re.split(r"[;\n]", inner)
    return "\n".join(" ".join(re.sub(r"[\[,]", " ", row).split()) for row in rows)


def _is_list(table: Delimited) -> bool:
    """Whether the rows are from,to,probability, which a table of three columns resembles."""
    rows = [row.cells for row in islice(table.rows(), 30) if len(row.cells) > 1]
    if any(_is_list_header(row, rows[k + 1 :]) for k, row in enumerate(rows[:5])):
        return True
    if not rows or len(rows[-1]) != 3:
        return False
    if len(rows) == 3 and not is_number(rows[0][0]) and {*rows[0][1:]} == {rows[1][0], rows[2][0]}:
        return False
    body = [row for row in rows if len(row) == 3 and is_number(row[2])]
    if any("" in row for row in body):
        return False
    if any(_is_name(row[1]) for row in body[1:] or body):
        return True
    numbered_columns = len(body) == 4 and body[0] in (["0", "1", "2"], ["1", "2", "3"])
    if len(body) > 3 and not numbered_columns:
        whole = all(whole_number(cell) is not None for row in body for cell in row[:2])
        return whole or _could_be_moves(body)
    headed = any(len(row) == 3 and row not in body for row in rows)
    if body and not headed and _could_be_moves(body):
        raise InputError(
            "this may be a table or a from,to,probability list; add :table or :list to the "
            "file's name"
        )
    return False


def _is_name(cell: str) -> bool:
    return any(map(str.isalnum, cell)) and not is_number(cell) and cell.lower() not in MISSING


def _is_list_header(row: list[str], below: list[list[str]]) -> bool:
    """A table may have states called Start and End, but not one called Probability as well."""
    ends = named_ends(row) if 3 <= len(row) <= 10 else None
    if not ends or any(row[end] == other[0] for end in ends for other in below):
        return False
    plainly = {row[end].lower() for end in ends} in ({"from", "to"}, {"source", "target"})
    return plainly or any(map(names_weight, row)) or len(below) > len(row)


def _could_be_moves(body: list[list[str]]) -> bool:
    """Whether rows of three numbers make a list of moves."""
    moves = {(row[0], row[1]) for row in body if whole_number(row[2]) != 0}
    closed = {head for _, head in moves} <= {tail for tail, _ in moves}
    return len(moves) == len(body) and closed
