"""Results as JSON documents."""

from __future__ import annotations

import json
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import attrs

import mixwell
from mixwell.catalog import COMMANDS
from mixwell.errors import InputError
from mixwell.io.plain import plain
from mixwell.report.sentences import is_timed

FORMAT_VERSION = 1
_LEFT_OUT = {"asked", "block_of_states", "certificate", "chain", "curves", "given_start"}
_LONGEST_INDENTED = 200


def command_of(result: object) -> str:
    for kind in type(result).__mro__:
        for name, command in COMMANDS.items():
            if command.result == kind.__name__:
                return name
    raise InputError(f"a {type(result).__name__} is not one of mixwell's results")


def document(command: str, body: Mapping[str, object]) -> str:
    head = {"format": f"mixwell.{command}", "format_version": FORMAT_VERSION}
    whole = plain({**head, "mixwell_version": mixwell.__version__, **body})
    lines = []
    for key, value in whole.items():
        # Indenting takes Python's slow encoder, and would give each number of a sample a line.
        long = key == "samples" or (type(value) is list and len(value) > _LONGEST_INDENTED)
        text = json.dumps(value) if long else json.dumps(value, indent=2).replace("\n", "\n  ")
        lines.append(f"  {json.dumps(key)}: {text}")
    return "{\n" + ",\n".join(lines) + "\n}"


def _fields(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_fields, value))
    return attrs.asdict(value, recurse=False) if attrs.has(type(value)) else value


def to_json(result: Any) -> str:
    """The document that `--json` prints, as text, for the `result` of any command."""
    if (command := command_of(result)) == "inspect":
        body = {**result.summary, "eps": result.eps}
    else:
        body = {
            key: _fields(value) for key, value in _fields(result).items() if key not in _LEFT_OUT
        }
    if command in ("sample", "prove", "verify"):
        del body["steps" if is_timed(body["instance"]) or body["time"] is not None else "time"]
    if command == "analyze":
        if is_timed(body["instance"]):
            del body["steps_per_sweep"]
        for answer in body["answer"], body["at_least"]:
            for key in "condition", "package":
                if answer and answer[key] is None:
                    del answer[key]
    elif command == "threshold":
        exactly = body["value"]
        body |= {"value": float(exactly) if type(exactly) is Fraction else exactly}
        body["value_exact"] = exactly
    elif command == "sample":
        body["samples"] = result.in_words
    if (eps := body.get("eps")) is not None:
        body |= {"eps": float(eps), "eps_exact": eps}
    return document(command, {"seed": None, **body})
