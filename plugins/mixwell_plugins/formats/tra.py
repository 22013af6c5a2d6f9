"""The .tra files of PRISM and Storm, with .sta for the names of states."""

import re
from itertools import chain

import attrs

from mixwell import InputError
from mixwell.io import Entries, InputFile, ListedLinks, Reader, at_line, is_count, miscounted
from mixwell.limits import STATES
from mixwell_plugins.formats.shared.model_checkers import DECISIONS, check_kind

_KIND = re.compile(r"\s*(?:# *Transitions *\()?([a-z]+)\)? *$", re.IGNORECASE | re.MULTILINE)
_NAMED_STATE = re.compile(r"([0-9]{1,18}) *: *\((.*)\)")


def read_tra(file: InputFile) -> Entries:
    """PRISM starts with the numbers of states and transitions, and Storm with the word dtmc."""
    kind = found[1] if (found := _KIND.match(file.text)) else ""
    check_kind(kind or "DTMC")
    rows = file.rows(None)
    top, cells, _ = next(rows, (1, [], 0))
    counted = len(cells) == 2 and all(map(is_count, cells))
    if len(cells) == 3 and all(map(is_count, cells)):
        raise at_line(top, DECISIONS)
    if not counted and "".join(cells).lower() not in ("dtmc", "ctmc"):
        raise at_line(top, "expected the numbers of states and transitions, or the word dtmc")
    n, m = map(int, cells) if counted else (STATES, 0)
    links, state_lines = ListedLinks.of_states(top, n, m), dict[int, int]()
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
    entries = attrs.evolve(links.entries(kind), labels=range(n), lines=state_lines)
    beside = file.path.with_name(file.path.name.removesuffix(".gz")).with_suffix(".sta")
    if beside == file.path or not beside.is_file():
        return entries
    try:
        names = _state_names(InputFile.open(beside), n)
    except InputError as error:
        raise InputError(f"{beside.name}: {error}") from None
    return attrs.evolve(entries, labels=names, notes=(f"named the states from {beside.name}",))


def _state_names(file: InputFile, n: int) -> list[str]:
    """`(x,y)`, then `0:(1,true)`, which gives the name x=1,y=true."""
    rows = file.lines()
    variables, names = next(rows, (1, ""))[1].strip("() \t").split(","), list[str]()
    for line, content in rows:
        found = _NAMED_STATE.fullmatch(content.strip())
        values = found[2].split(",") if found and int(found[1]) == len(names) else []
        if len(values) != len(variables):
            raise at_line(line, f"expected {len(names)}:(…), with a value for each variable")
        names.append(",".join(map("=".join, zip(variables, values, strict=True))))
    if len(set(names)) != len(names) or len(names) != n:
        raise InputError(f"it must give {n:,} different states, or be moved")
    return names


READER = Reader(
    "A chain from PRISM or Storm, with a transition or a row on each line.",
    matrix=read_tra,
    extensions=(".tra",),
    signature=r"(?im)\A\s*(?:# Transitions \(|(?:dtmc|ctmc|mdp) *$)",
)
