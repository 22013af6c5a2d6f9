"""Which way the runs go in a table of states."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from itertools import pairwise, zip_longest

from mixwell.errors import InputError
from mixwell.io.hints import Hints
from mixwell.io.text.rows import SAMPLE_ROWS

LAYOUTS = ("by-row", "by-column", "vectors")
ASK_LAYOUT = (
    "add :by-column to the file's name if each column is a run, :by-row if each line is a run or a "
    "move, or :vectors if each line is one whole state (in Python, sequences='by-column' and so on)"
)
_RUN_NAME = re.compile(
    r"(?:chain|run|traj(?:ectory)?|walker|rep(?:lica|licate)?|sim(?:ulation)?)[\W_]*(?:\d+|[a-z])"
)
Grid = Sequence[Sequence[Hashable]]


def run_columns(names: Sequence[str]) -> list[int]:
    """The columns with names like chain1, chain2 …, if there are several."""
    found = [k for k, name in enumerate(names) if _RUN_NAME.fullmatch(name[:40].casefold())]
    return found if len({names[k] for k in found}) > 1 else []


def layout_of(rows: Grid, hints: Hints, *, named: str | None = None) -> str:
    """That which the hints give, or else the header has `named`, or else the shape leaves."""
    given = {layout for layout in LAYOUTS if layout in hints}
    if len(given) > 1:
        raise InputError(f"give only one of {', '.join(LAYOUTS)}")
    if not (given or named) and _is_ambiguous(rows):
        raise InputError(f"these {len(rows):,} lines can be read in several ways; {ASK_LAYOUT}")
    return next(iter(given), named or "by-row")


def _is_ambiguous(rows: Grid) -> bool:
    sample = rows[:SAMPLE_ROWS]
    width = max(map(len, sample))
    if width == 2 and all(a[-1] == b[0] for a, b in pairwise(sample)):
        return False
    if any(len(a) < len(b) for a, b in pairwise(sample)) and (
        2 * sum(len(row) == width for row in sample) <= len(sample)
    ):
        return False
    if len(rows) > width or len(rows) < 5:
        return len(rows) > width
    down = [x == y for a, b in pairwise(sample) for x, y in zip(a[:999], b, strict=False)]
    along = [x == y for row in sample for x, y in pairwise(row[:999])]
    spins = {str(cell) for row in sample for cell in row[:999]} <= {"-1", "1", "+1", "+", "-"}
    return spins or sum(down) / len(down) > sum(along) / len(along) + 0.1


def runs_in(rows: Grid, layout: str) -> Grid:
    if layout == "vectors":
        if len(set(map(len, rows))) > 1:
            raise InputError("the lines differ in length, so they are not whole states")
        return [[",".join(map(str, row)) for row in rows]]
    if layout == "by-row":
        return rows
    columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
    for column in columns:
        while column and column[-1] == "":
            column.pop()
    return [column for column in columns if column]
