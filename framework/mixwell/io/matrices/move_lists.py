"""Lists of moves, as from,to,probability."""

from __future__ import annotations

from itertools import islice

from mixwell.errors import InputError
from mixwell.io.hints import Hints
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.rates import rates_by_name
from mixwell.io.matrices.run_tables import ASK_LAYOUT
from mixwell.io.text.cells import MISSING, is_number, whole_number
from mixwell.io.text.edge_list import read_links
from mixwell.io.text.link_layout import named_ends, names_weight
from mixwell.io.text.rows import Delimited


def read_moves(text: str, hints: Hints) -> Entries:
    links = read_links(text, hints)
    if links.weights is None:
        raise InputError(
            "the list has no probabilities; write each line as from,to,probability. If these "
            f"are observed states, {ASK_LAYOUT}"
        )
    rates = rates_by_name([links.weight_name], "name that column weight")
    return Entries(links.names, links.tails, links.heads, links.weights, rates=rates)


def is_move_list(table: Delimited) -> bool:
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
