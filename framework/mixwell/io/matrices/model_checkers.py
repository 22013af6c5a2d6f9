"""The explicit files of PRISM and Storm: .tra, with .sta for the names of states, and .drn."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import attrs

from mixwell import limits
from mixwell.errors import InputError
from mixwell.io.files import at_line, decode, line_of, miscounted, naming, quoted, read_bytes
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.rates import rates_by_kind, rates_by_sums
from mixwell.io.text.cells import is_count
from mixwell.io.text.listed_links import ListedLinks
from mixwell.io.text.rows import Delimited, Row, content_lines

_KIND = re.compile(r"\s*(?:# *Transitions *\()?([a-z]+)\)? *$", re.IGNORECASE | re.MULTILINE)
_DECISIONS = "this is a decision process (MDP), not a chain; fix a strategy and export its DTMC"
_DRN_SECTION = re.compile(r"^ *@(\w+):?([^@]*)", re.MULTILINE)
_NAMED_STATE = re.compile(r"([0-9]{1,18}) *: *\((.*)\)")


def _check_kind(kind: str) -> None:
    if kind.upper() in ("MDP", "POMDP", "SMG", "MA", "MARKOV AUTOMATON"):
        raise InputError(_DECISIONS)
    if kind.upper() not in ("DTMC", "CTMC"):
        raise InputError(f"a model of the type {quoted(kind)} is not read; export a DTMC")


def _states(line: int, n: int, m: int) -> ListedLinks:
    if n > limits.STATES or m > limits.TRANSITIONS:
        limit = f"{limits.STATES:,} states and {limits.TRANSITIONS:,} transitions"
        raise at_line(line, f"this is past the limit of {limit}; use a smaller model")
    return ListedLinks(range(n), "states")


def read_tra(text: str) -> Entries:
    """PRISM starts with the numbers of states and transitions, and Storm with the word dtmc."""
    kind = found[1] if (found := _KIND.match(text)) else ""
    _check_kind(kind or "DTMC")
    rows: Iterator[Row] = Delimited(text, None).rows()
    top, cells, _ = next(rows, Row(1, [], 0))
    counted = len(cells) == 2 and all(map(is_count, cells))
    if len(cells) == 3 and all(map(is_count, cells)):
        raise at_line(top, _DECISIONS)
    if not counted and "".join(cells).lower() not in ("dtmc", "ctmc"):
        raise at_line(top, "expected the numbers of states and transitions, or the word dtmc")
    n, m = map(int, cells) if counted else (limits.STATES, 0)
    links, state_lines = _states(top, n, m), dict[int, int]()
    for line, (tail, *rest), _ in rows:
        if rest and ":" in rest[0]:
            moves = [cell.split(":")[1::-1] for cell in rest]
        else:
            has_action = len(rest) == 3 and not rest[2][:1].isdigit()
            moves = [rest[:2] if has_action else rest]
        for move in moves:
            if len(move) != 2:
                raise at_line(line, "write a transition as FROM TO PROBABILITY")
            links.add(line, tail, *move)
        state_lines.setdefault(links.tails[-1], line)
    if not counted:
        n = max(chain(links.tails, links.heads), default=-1) + 1
    elif len(links) != m:
        raise miscounted(top, m, len(links), "transition")
    entries = Entries(range(n), *links.ends, links.weights(), lines=state_lines, additive=True)
    return attrs.evolve(entries, rates=rates_by_kind(kind) if kind else rates_by_sums(entries))


def read_drn(text: str) -> Entries:
    """Sections that start with @, and in the last `state N`, `action A` and `TO : PROBABILITY`."""
    head, _, _ = text.partition("@model")
    bare = re.sub(r"(?m)^\s*?//.*", "", head)
    sections = {name: body.strip() for name, body in _DRN_SECTION.findall(bare)}
    _check_kind(sections.get("type", ""))
    if sections.get("parameters") or "interval" in sections.get("value_type", ""):
        raise InputError("its probabilities are parameters or intervals; export plain numbers")
    if not is_count(size := sections.get("nr_states", "")) or head == text:
        raise InputError("@nr_states or @model is missing; the file may be cut short")
    top = line_of(text, len(head))
    links, state_lines, state = _states(top, int(size), 0), dict[int, int](), ""
    actions = 0
    for line, content in content_lines(text, top + 1):
        match content.replace(":", " : ").split():
            case ["state", state, *_]:
                state_lines[links.position(line, state)], actions = line, 0
            case ["action", *_]:
                if (actions := actions + 1) > 1:
                    raise at_line(line, _DECISIONS)
            case [target, ":", probability]:
                links.add(line, state, target, probability)
            case _:
                raise at_line(line, "expected `state N`, `action A` or `TO : PROBABILITY`")
    if len(state_lines) != int(size):
        raise miscounted(top, int(size), len(state_lines), "state")
    entries = Entries(links.numbers, *links.ends, links.weights(), lines=state_lines, additive=True)
    return attrs.evolve(entries, rates=rates_by_kind(sections["type"]))


def with_state_names(entries: Entries, file: Path) -> Entries:
    """From the .sta file beside it: `(x,y)`, then `0:(1,true)`, which gives the name x=1,y=true."""
    names_file = file.with_name(file.name.removesuffix(".gz")).with_suffix(".sta")
    if names_file == file or not names_file.is_file():
        return entries
    with naming(Path(names_file.name)):
        rows = content_lines(decode(read_bytes(names_file)))
        variables, names = next(rows, (1, ""))[1].strip("() \t").split(","), list[str]()
        for line, content in rows:
            found = _NAMED_STATE.fullmatch(content.strip())
            values = found[2].split(",") if found and int(found[1]) == len(names) else []
            if len(values) != len(variables):
                raise at_line(line, f"expected {len(names)}:(…), with a value for each variable")
            names.append(",".join(map("=".join, zip(variables, values, strict=True))))
        if len(set(names)) != len(names) or len(names) != len(entries.labels):
            raise InputError(f"it must give {len(entries.labels):,} different states, or be moved")
    return attrs.evolve(entries, labels=names, notes=(f"named the states from {names_file.name}",))
