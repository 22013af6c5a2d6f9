"""Observed runs of a chain, as counts of their transitions."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any

import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import counted
from mixwell.io.files import at_line, quoted
from mixwell.io.matrices.entries import Entries
from mixwell.io.text.cells import MISSING, Numbers, as_names, is_number, parse_numbers, tidy
from mixwell.io.text.link_columns import ends_of, lookalike
from mixwell.io.text.link_layout import HEADER_OR_NOT, named_ends
from mixwell.io.text.rows import SAMPLE_ROWS, Delimited, Row, lines

_ARROW = re.compile(r" ?(?:-+>|→|(?<= )>(?= )) ?")
_ID = re.compile(
    r"|(?:.*[\W_])?(?:id|run|subject|patient|user|session|sequence|unit|case)(?:_?id)?"
)
_TIME = re.compile(r"(?:.*[\W_])?(?:t|time|timestamp|step|date|day|week|month|year|period|wave)")
_STATE = re.compile(r"(?:.*[\W_])?(?:states?|status|stage|rating|event|page|value|x)")
_Runs = list[list[str]]


def is_sequences(table: Delimited) -> bool:
    """Whether a file with no hint can only hold runs: one column, one line, or a plain header."""
    rows = [row.cells for row in islice(table.rows(), SAMPLE_ROWS)]
    for k, row in enumerate(rows[:5]):
        # A table of two states may have the columns Start and End.
        long = len(rows) > k + 3 and all(len(other) <= len(row) for other in rows[k:])
        if (long and _pair_columns(row)) or all(_roles(row)) or _is_timed_run(row):
            return True
    if len(rows) == 1:
        states = [cell for cell in rows[0] if not _ARROW.fullmatch(cell)]
    else:
        late = rows[len(rows) // 2 :]
        states = [row[0] for row in rows] if all(len(row) == 1 for row in late) else []
    whole = not any(is_number(state) and re.search(r"[.,/%]\d*[1-9]", state) for state in states)
    return whole and len(set(states)) < len(states) > 2


def _is_timed_run(names: list[str]) -> bool:
    return len(names) == 2 and _roles(names)[1:] == [[0], [1]] and len(names[1]) > 1


def read_sequences(table: Delimited, header: bool | None, exact_names: bool) -> Entries:
    if table.separator is None and _ARROW.search(table.text):
        table = Delimited(_ARROW.sub("\t", table.text), "\t")
    rows, cells = [], 0
    for row in table.rows():
        if (cells := cells + row.width) > limits.TABLE_CELLS:
            raise at_line(
                row.line, f"this is past the limit of {limits.TABLE_CELLS:,} observations"
            )
        rows.append(row)
    names, body = _split_header(rows, header)
    runs, notes = _runs(names, body, table, sure=header is not None)
    spellings = list(dict.fromkeys(tidy(state) for state in {s: 0 for run in runs for s in run}))
    states = [state for state in spellings if state and state.lower() not in MISSING]
    if not exact_names:
        _check_spellings(states)
        for k in _roles(names)[0]:
            _check_spellings(list({tidy(row.cells[k]): 0 for row in body if k < len(row.cells)}))
    name_of = dict(zip(states, as_names(states), strict=True))
    return fit(([name_of.get(tidy(state)) for state in run] for run in runs), notes)


def _check_spellings(names: list[str]) -> None:
    if odd := lookalike(names):
        raise InputError(
            f"{quoted(names[odd[0]])} {odd[1]}; correct it, or add :exact-names to the file's name"
        )


def fit(runs: Iterable[Sequence[Hashable]], notes: Sequence[str] = ()) -> Entries:
    """None is a missing observation, and no transition is counted across it."""
    moves, gaps = Counter[tuple[Hashable, Hashable]](), 0
    for run in runs:
        moves.update(pair for pair in pairwise(run) if None not in pair)
        gaps += sum(state is None for state in run)
    states = ends_of(moves)
    if moves.total() < max(1, len(states)):
        raise InputError(
            "no state is seen twice, so nothing can be fitted; separate the states of a run by "
            "commas, spaces or line ends"
        )
    position = {state: k for k, state in enumerate(states)}
    tails, heads = np.array([(position[tail], position[head]) for tail, head in moves]).T
    distinct, codes = np.unique(list(moves.values()), return_inverse=True)
    counts = Numbers(codes, list(map(Fraction, distinct.tolist())), Fraction(0))
    said = [f"the matrix is fitted to {counted(moves.total(), 'observed transition')}", *notes]
    if gaps:
        said.append(f"counted no transition to or from {counted(gaps, 'missing observation')}")
    return Entries(states, tails, heads, counts, tuple(said), observed=True)


def _roles(names: list[str]) -> list[list[int]]:
    """The columns that are named as the run, the time and the state."""
    return [
        [k for k, name in enumerate(names) if role.fullmatch(name[:80].casefold())]
        for role in (_ID, _TIME, _STATE)
    ]


def _pair_columns(names: list[str]) -> tuple[int, int] | None:
    return named_ends(names) if len([name for name in names if name]) == 2 else None


def _split_header(rows: list[Row], header: bool | None) -> tuple[list[str], list[Row]]:
    """Titles and a header are rows at the top whose words never come up again."""
    if not rows:
        raise InputError("there are no observations")
    times = Counter(cell for row in rows for cell in set(row.cells))
    numbers = all(is_number(cell) for row in rows[len(rows) // 2 :] for cell in row.cells if cell)
    for top, (row, below) in enumerate(pairwise(rows)):
        if header is False or not (header or _stands_alone(row.cells, times)):
            return [], rows[top:]
        apart = below.line > row.line + 1 and rows[-1].line - below.line < 2 * (len(rows) - top - 2)
        named = named_ends(row.cells) or any(_roles(row.cells))
        fits = len(row.cells) >= len(below.cells) and (len(row.cells) > 1 or not apart)
        if fits and (named or (not apart and (header or numbers))):
            return row.cells, rows[top + 1 :]
        if not (apart or numbers or len(row.cells) == 1 < len(below.cells)):
            complaint = f"{quoted(' '.join(row.cells))} may be a header or observed"
            raise at_line(row.line, f"{complaint}; {HEADER_OR_NOT}")
    return [], rows[-1:]


def _stands_alone(cells: list[str], times: Counter[str]) -> bool:
    words = [cell for cell in cells if cell and not is_number(cell)]
    return bool(words) and len(set(words)) == len(words) and all(times[x] == 1 for x in words)


def _runs(
    names: list[str], body: list[Row], table: Delimited, sure: bool
) -> tuple[_Runs, list[str]]:
    ids, times, states = _roles(names)
    ends = named_ends(names)
    if ends or (len(names) > 1 and (times or states) and len(times) <= 1 >= len(states)):
        for row in body:
            if len(row.cells) > len(names) or row.width < len(names):
                raise at_line(row.line, f"expected {len(names)} cells, as in the header")
            row.cells.extend([""] * (len(names) - len(row.cells)))
        ids = [k for k in ids if names[k]]
        others = [
            k for k, name in enumerate(names) if name and k not in (ends or ids + times + states)
        ]
        if ends and not _pair_columns(names):
            raise InputError(f"pairs need only two columns; leave out {quoted(names[others[0]])}")
        if ends:
            return [[row.cells[end] for end in ends] for row in body], []
        if len(ids) > 1 or len(states or others) != 1 or (states and others and not ids):
            raise InputError("it is unclear which column is which; name them id, time and state")
        runs, notes = _long_runs(body, ids, times, (states or others)[0])
        return runs, notes + [f"set aside the column {quoted(names[k])}" for k in states and others]
    if all(len(row.cells) == 1 for row in body):
        _check_no_gaps(body, table)
        return [[row.cells[0] for row in body]], []
    if ids[:1] == [0]:
        return [row.cells[1:] for row in body], []
    if not sure and _has_keys(body):
        raise at_line(
            body[0].line,
            "the first columns may be ids or times; name them in a header such as id,time,state, "
            "or add :no-header to the file's name if each line is a run",
        )
    return [row.cells for row in body], []


def _has_keys(body: list[Row]) -> bool:
    """Whether the lines look like `id,time,state` or `id,state,state…`, and not like runs."""
    firsts, lasts = ({row.cells[k] for row in body} for k in (0, -1))
    later = {cell for row in body for cell in row.cells[1:]}
    if len(firsts) == len(body) > 2 and 2 * len(firsts - later) > len(body):
        return True
    if {len(row.cells) for row in body} != {3} or not all(
        row.cells[1][:1].isdigit() for row in body
    ):
        return len(body) > 3 and {len(row.cells) for row in body} == {2} and not firsts & lasts
    return len({(row.cells[0], row.cells[1]) for row in body}) == len(body) > 3


def _check_no_gaps(body: list[Row], table: Delimited) -> None:
    """Comments do not break a run, and nor does double spacing."""
    steps = {after.line - before.line for before, after in pairwise(body)}
    for line, text in islice(enumerate(lines(table.text), 1), body[0].line, body[-1].line):
        if len(steps) > 1 and not text.strip(' \t,;"'):
            raise at_line(line, "this empty row may end a run; write NA in it if so, or remove it")


def _long_runs(
    body: list[Row], ids: list[int], times: list[int], state: int
) -> tuple[_Runs, list[str]]:
    """A row for each observation, in the order of its time, or else of the file."""
    moments = _moments(body, times[0]) if times else range(len(body))
    runs = defaultdict[str, dict[Any, str]](dict)
    for row, moment in zip(body, moments, strict=True):
        if ids and not row.cells[ids[0]]:
            raise at_line(row.line, "this observation has no id; fill it in")
        run = runs[tidy(row.cells[ids[0]]) if ids else ""]
        if moment in run:
            raise at_line(row.line, "its run has this time already; give each run an id of its own")
        run[moment] = row.cells[state]
    spacings = {b - a for run in runs.values() for a, b in pairwise(sorted(run))}
    uneven = times and spacings and max(spacings) > 1.2 * min(spacings)
    notes = ["the times are unevenly spaced, and each next observation counts as one step"]
    return [[run[t] for t in sorted(run)] for run in runs.values()], notes if uneven else []


def _moments(body: list[Row], column: int) -> Sequence[Any]:
    texts = [row.cells[column] for row in body]
    if is_number(texts[0]) and texts[0].count(".") < 2:
        return parse_numbers(np.arange(len(body)), texts, lambda k: f"line {body[k].line}").distinct
    moments = []
    for row, text in zip(body, texts, strict=True):
        try:
            moment = datetime.fromisoformat(text.replace("/", "-"))
        except ValueError:
            raise at_line(row.line, f"write the time {quoted(text)} like 7 or 2024-01-31") from None
        moments.append(moment.replace(tzinfo=moment.tzinfo or UTC))
    return moments
