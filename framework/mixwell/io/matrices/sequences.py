"""Observed runs of a chain, read from text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import Any

import attrs
import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.io.files import at_line, quoted
from mixwell.io.hints import Hints
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.fitting import MARKS
from mixwell.io.matrices.run_tables import LAYOUTS, Grid, layout_of, run_columns, runs_in
from mixwell.io.matrices.runs import ObservedRuns
from mixwell.io.text.cells import MISSING, as_names, is_number, parse_numbers, tidy
from mixwell.io.text.link_columns import lookalike
from mixwell.io.text.link_layout import HEADER_OR_NOT, named_ends
from mixwell.io.text.rows import SAMPLE_ROWS, Delimited, Row, lines

_ARROW = re.compile(r" ?(?:-+>|→|(?<= )>(?= )) ?")
_ID = re.compile(
    r"|(?:.*[\W_])?(?:id|run|subject|patient|user|session|sequence|unit|case|customer|client"
    r"|person|individual|firm|company|obligor|issuer|account|chain|trajectory)(?:_?id)?"
)
_TIME = re.compile(
    r"(?:.*[\W_])?(?:t|time|timestamp|step|date|day|week|month|quarter|year|period|wave|iter(?:ation)?)"
)
_LETTERS = re.compile(r"(?:[^\W_]|[-*?]){8,}")
_STATE = re.compile(r"(?:.*[\W_])?(?:states?|status|stage|rating|event|page|value|x)")
_Runs = list[list[str]]


def is_sequences(table: Delimited) -> bool:
    """Whether a file with no hint can only hold runs: one column, one line, or a plain header."""
    rows = [row.cells for row in islice(table.rows(), SAMPLE_ROWS)]
    for k, row in enumerate(rows[:5]):
        # A table of two states may have the columns Start and End.
        long = len(rows) > k + 3 and all(len(other) <= len(row) for other in rows[k:])
        labels_rows = len({below[0] for below in rows[k + 1 :]} & set(row)) > 1
        if (long and _pair_columns(row)) or (names_states(row) and not labels_rows):
            return True
    if _are_unseparated(rows):
        return True
    if len(rows) == 1:
        states = [cell for cell in rows[0] if not _ARROW.fullmatch(cell)]
    else:
        late = rows[len(rows) // 2 :]
        states = [row[0] for row in rows] if all(len(row) == 1 for row in late) else []
    whole = not any(is_number(state) and re.search(r"[.,/%]\d*[1-9]", state) for state in states)
    return whole and len(set(states)) < len(states) > 2


def names_states(names: list[str]) -> bool:
    """Whether a header can only be that of observed runs."""
    ids, times, states = _roles(names)
    plainly = bool(times and states) and len(names[states[0]]) > 1 and len(names) <= 3
    return plainly or bool((ids and times and states) or run_columns(names))


def _are_unseparated(rows: list[list[str]]) -> bool:
    """Whether the lines are like ACGTTGCA: long, seldom alike, and made of few letters."""
    words = [row[0] for row in rows]
    if not all(len(row) == 1 and _LETTERS.fullmatch(row[0]) for row in rows):
        return False
    letters = sum(len(set(word)) for word in words)
    return 2 * len(set(words)) > len(words) and 2 * letters <= sum(map(len, words))


def read_sequences(table: Delimited, hints: Hints) -> Entries:
    if table.separator is None and _ARROW.search(table.text):
        table = Delimited(_ARROW.sub("\t", table.text), "\t")
    rows, cells = [], 0
    for row in table.rows():
        if (cells := cells + row.width) > limits.TABLE_CELLS:
            raise at_line(
                row.line, f"this is past the limit of {limits.TABLE_CELLS:,} observations"
            )
        rows.append(row)
    headed = int(bool(hints.header) or (len(rows) > 1 and any(_roles(rows[0].cells))))
    if _are_unseparated([row.cells for row in rows[headed:]]):
        letters = [row.cells[0] for row in rows[headed:]]
        found = ObservedRuns.of(runs_in(letters, layout_of(letters, hints)))
        found = attrs.evolve(found, notes=("took each character for one observation",))
        names, body = list[str](), rows
    else:
        names, body = _split_header(rows, hints)
        found = ObservedRuns.of(*_runs(names, body, table, hints))
    spellings = [tidy(str(label)) for label in found.labels]
    states = [x for x in dict.fromkeys(spellings) if x and x.lower() not in MISSING]
    if not hints.exact_names:
        _check_spellings(states)
        for k in _roles(list(hints.columns) or names)[0]:
            _check_spellings(list({tidy(row.cells[k]): 0 for row in body if k < len(row.cells)}))
    unmarked = [state for state in states if state not in MARKS]
    name_of = dict(zip([*states, *unmarked], [*states, *as_names(unmarked)], strict=True))
    return Entries.of_runs(found.renamed([name_of.get(text) for text in spellings]))


def _check_spellings(names: list[str]) -> None:
    if odd := lookalike(names):
        raise InputError(
            f"{quoted(names[odd[0]])} {odd[1]}; correct it, or add :exact-names to the file's name"
        )


def _roles(names: list[str]) -> list[list[int]]:
    """The columns that are named as the run, the time and the state."""
    return [
        [k for k, name in enumerate(names) if role.fullmatch(name[:80].casefold())]
        for role in (_ID, _TIME, _STATE)
    ]


def _pair_columns(names: list[str]) -> tuple[int, int] | None:
    return named_ends(names) if len([name for name in names if name]) == 2 else None


def _split_header(rows: list[Row], hints: Hints) -> tuple[list[str], list[Row]]:
    """Titles and a header are rows at the top whose words never come up again."""
    if not rows:
        raise InputError("there are no observations")
    header, times = hints.header, Counter(cell for row in rows for cell in set(row.cells))
    numbers = all(is_number(cell) for row in rows[len(rows) // 2 :] for cell in row.cells if cell)
    for top, (row, below) in enumerate(pairwise(rows)):
        if header is False or not (header or _stands_alone(row.cells, times)):
            return [], rows[top:]
        apart = below.line > row.line + 1 and rows[-1].line - below.line < 2 * (len(rows) - top - 2)
        named = (
            named_ends(row.cells)
            or any(_roles(row.cells))
            or run_columns(row.cells)
            or hints.columns
        )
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
    names: list[str], body: list[Row], table: Delimited, hints: Hints
) -> tuple[Grid, list[str]]:
    ids, times, states = _roles(names)
    if hints.columns:
        return _by_role([*hints.columns], names, body)
    plain = len(names) > 1 and (times or states) and len(times) <= 1 >= len(states)
    if not (run_columns(names) or any(x in hints for x in LAYOUTS)) and (
        named_ends(names) or plain
    ):
        return _by_role(_guess_roles(names), names, body)
    rows = [row.cells for row in body]
    if all(len(row) == 1 for row in rows):
        _check_no_gaps(body, table)
        return [[row[0] for row in rows]], []
    if run_columns(names) or "by-column" in hints or "vectors" in hints:
        layout = layout_of(rows, hints, named="by-column")
        if hints.header is None and _may_be_header(rows, headed=bool(names)):
            advice = "remove it if it is one, or add :header" if names else HEADER_OR_NOT
            raise at_line(body[0].line, f"this may be a header or observed; {advice}")
        width = max(map(len, [names, *rows]))
        clock = times[:1] == [0] or names[:1] == [""] or len({x[0] for x in rows}) == len(rows) > 9
        kept = run_columns(names) or range(clock, width)
        rows = [[row[k] for k in kept if k < len(row)] for row in rows]
        return runs_in(rows, layout), _set_aside(names, set(range(width)) - set(kept))
    if ids[:1] == [0] and names[0]:
        return [row[1:] for row in rows], []
    timed = len(names) > 1 and all(
        _TIME.fullmatch(name.casefold().rstrip("0123456789_ .")) for name in names[1:]
    )
    if names[:1] == [""]:
        rows = [row[1:] for row in rows]
    elif hints.header is None and "by-row" not in hints and _has_keys(body):
        raise at_line(
            body[0].line,
            "the first columns may be ids or times; name them in a header such as id,time,state or "
            "with :columns=id,time,state, or add :by-row to the file's name if each line is a run",
        )
    return runs_in(rows, layout_of(rows, hints, named="by-row" if timed else None)), []


def _may_be_header(rows: list[list[str]], *, headed: bool) -> bool:
    """Whether the first row has units under a header, or is the header that pandas makes up."""
    first = [cell for cell in rows[0] if cell]
    if headed:
        return not any(map(is_number, first)) and all(map(is_number, rows[-1]))
    return first == list(map(str, range(len(first))))


def _set_aside(names: list[str], columns: Iterable[int]) -> list[str]:
    shown = (quoted(names[k]) if any(names[k : k + 1]) else k + 1 for k in sorted(columns))
    return [f"set aside the column {name}" for name in shown]


def _guess_roles(names: list[str]) -> list[str]:
    roles = ["-"] * len(names)
    if ends := named_ends(names):
        if not _pair_columns(names):
            raise InputError("pairs need only two columns; name them with :columns=source,target,-")
        roles[ends[0]], roles[ends[1]] = "source", "target"
        return roles
    ids, times, states = _roles(names)
    ids = [k for k in ids if names[k]]
    others = [k for k, name in enumerate(names) if name and k not in ids + times + states]
    if len(ids) > 1 or len(states or others) != 1 or (states and others and not ids):
        raise InputError(
            "it is unclear which column is which; name them id, time and state, or give their "
            'roles in order, as in FILE:columns=id,time,state or sequences="columns=id,time,state"'
        )
    for role, found in ("id", ids), ("time", times), ("state", states or others):
        if found:
            roles[found[0]] = role
    return roles


def _by_role(roles: list[str], names: list[str], body: list[Row]) -> tuple[Grid, list[str]]:
    for row in body:
        if len(row.cells) > len(roles) or row.width < len(roles):
            raise at_line(row.line, f"expected {len(roles)} cells, one for each column")
        row.cells.extend([""] * (len(roles) - len(row.cells)))
    pairs = "source" in roles
    used = ("source", "target") if pairs else ("id", "time", "state")
    notes = _set_aside(names, (k for k, role in enumerate(roles) if role not in used))
    if pairs:
        tail, head = map(roles.index, used)
        return [[row.cells[tail], row.cells[head]] for row in body], notes
    ids, times, states = ([k for k, x in enumerate(roles) if x == role] for role in used)
    runs, uneven = _long_runs(body, ids, times, states[0])
    return runs, uneven + notes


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
