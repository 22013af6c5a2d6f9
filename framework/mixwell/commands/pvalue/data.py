"""The state that `--start` gives."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Hashable, Sequence
from pathlib import Path

from mixwell.capabilities import Listing, Wording
from mixwell.commands.sample_files import columns_of
from mixwell.components import did_you_mean
from mixwell.errors import InputError
from mixwell.io.files import decode, naming, quoted, read_bytes
from mixwell.io.writing import spreadsheet_text
from mixwell.protocols import State, StateSpace
from mixwell.spaces import Assignments
from mixwell.spaces.listed import name_of

_WHOLE = re.compile(r"[+-]?\d{1,18}")


def with_data_read(space: StateSpace, arguments: dict[str, object]) -> dict[str, object]:
    """The arguments of `pvalue`, with a `start` that was typed made into a state."""
    text = arguments.get("start")
    return (
        arguments | {"start": state_from_text(space, text)} if isinstance(text, str) else arguments
    )


def state_from_text(space: StateSpace, given: str) -> State:
    """From the text, or from the file that it names: whole numbers, or else one state's name.

    A value for each vertex may stand under a line of the vertices' names, in any order.
    """
    text = given
    if os.path.isfile(given):
        with naming(Path(given)):
            text = decode(read_bytes(Path(given)))
    text = text.strip()
    if not isinstance(space.member(), tuple):
        return _named(space, text)
    lines = text.splitlines()
    if isinstance(space, Assignments) and len(lines) == 2:
        names, values = ([cell.strip() for cell in row] for row in csv.reader(lines))
        columns = list(map(str, columns_of(space) or ()))
        if len(values) > len(columns) and set(names) > set(columns):
            other = quoted(min(set(names) - set(columns)))
            raise InputError(f"--start names {other}, which is not one of the chain's vertices")
        if len(values) == len(columns) > 1:
            if sorted(names) != sorted(columns):
                raise InputError("the first line of --start must name each vertex once")
            values = list(map(dict(zip(names, values, strict=True)).__getitem__, columns))
            if known := Wording.of(space).value_names():
                values = list(map(_numbered, values, known))
            text = " ".join(values)
    words = re.findall(r"[^\s,;()\[\]]+", text)
    if not all(map(_WHOLE.fullmatch, words)):
        raise InputError(f"--start {quoted(given)} is neither whole numbers nor a file of them")
    return tuple(map(int, words))


def _numbered(value: str, names: Sequence[Hashable]) -> str:
    """`sample` may have put an apostrophe before the name, for a spreadsheet's sake."""
    for number, name in enumerate(names):
        if value in (str(name), spreadsheet_text(name)):
            return str(number)
    raise InputError(
        f"--start has the value {quoted(value)}; {did_you_mean(value, map(str, names))}"
    )


def _named(space: StateSpace, name: str) -> State:
    if (states := Listing.of(space).states) is None:
        if _WHOLE.fullmatch(name):
            return int(name)
    else:
        for state in states():
            if str(label := name_of(space, state)) == name:
                return label
    raise InputError(f"no state is called {quoted(name)}")
