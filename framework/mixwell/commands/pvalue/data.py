"""The state that `--start` gives."""

from __future__ import annotations

from mixwell.errors import InputError
from mixwell.protocols import State, StateSpace
from mixwell.spaces.listed import name_of
from mixwell.start import as_start


def with_data_read(space: StateSpace, arguments: dict[str, object]) -> dict[str, object]:
    """The arguments of `pvalue`, with a `start` that was typed made into a state."""
    text = arguments.get("start")
    return (
        arguments | {"start": state_from_text(space, text)} if isinstance(text, str) else arguments
    )


def state_from_text(space: StateSpace, given: str) -> State:
    """From the text, or from the file that it names. A vertex or a matrix's row goes by its name."""
    state, *others = as_start(space, given).law
    if others:
        raise InputError("--start must be the one state that was observed, and not a law")
    return name_of(space, state)
