"""Storm's own format, DRN."""

import re
from itertools import dropwhile

import attrs

from mixwell import InputError
from mixwell.io import (
    Entries,
    InputFile,
    ListedLinks,
    Reader,
    at_line,
    is_count,
    line_of,
    miscounted,
)
from mixwell_plugins.formats.shared.model_checkers import DECISIONS, check_kind

_DRN_SECTION = re.compile(r"^ *@(\w+):?([^@]*)", re.MULTILINE)


def read_drn(file: InputFile) -> Entries:
    """Sections that start with @, and in the last `state N`, `action A` and `TO : PROBABILITY`."""
    text = file.text
    head, _, _ = text.partition("@model")
    bare = re.sub(r"(?m)^\s*?//.*", "", head)
    sections = {name: body.strip() for name, body in _DRN_SECTION.findall(bare)}
    check_kind(sections.get("type", ""))
    if sections.get("parameters") or "interval" in sections.get("value_type", ""):
        raise InputError("its probabilities are parameters or intervals; export plain numbers")
    if not is_count(size := sections.get("nr_states", "")) or head == text:
        raise InputError("@nr_states or @model is missing; the file may be cut short")
    top = line_of(text, len(head))
    links, state_lines, state = ListedLinks.of_states(top, int(size), 0), dict[int, int](), ""
    actions = 0
    for line, content in dropwhile(lambda row: row[0] <= top, file.lines()):
        match content.replace(":", " : ").split():
            case ["state", state, *_]:
                state_lines[links.position(line, state)], actions = line, 0
            case ["action", *_]:
                if (actions := actions + 1) > 1:
                    raise at_line(line, DECISIONS)
            case [target, ":", probability]:
                links.add(line, state, target, probability)
            case _:
                raise at_line(line, "expected `state N`, `action A` or `TO : PROBABILITY`")
    if len(state_lines) != int(size):
        raise miscounted(top, int(size), len(state_lines), "state")
    return attrs.evolve(links.entries(sections["type"]), lines=state_lines)


READER = Reader(
    "A chain in Storm's own format.",
    matrix=read_drn,
    extensions=(".drn",),
    signature=r"(?im)^@type:",
)
