"""Results as JSON documents."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

import mixwell
from mixwell.numbers import Ball
from mixwell.results import Report

FORMAT_VERSION = 1
_COMMANDS = {"Report": "analyze", "Proof": "prove", "Verdict": "verify", "Threshold": "threshold"}


def plain(value: Any) -> Any:
    """The value in JSON's types. A fraction becomes text such as "19/20", to stay exact."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, Ball):
        return plain(float(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Mapping):
        if len({str(key) for key in value}) < len(value):
            return [plain(pair) for pair in value.items()]
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return str(value)


def document(command: str, body: Mapping[str, Any]) -> str:
    head = {"format": f"mixwell.{command}", "format_version": FORMAT_VERSION}
    return json.dumps(plain({**head, "mixwell_version": mixwell.__version__, **body}), indent=2)


def with_eps(body: Mapping[str, Any], eps: Fraction) -> dict[str, Any]:
    return {**body, "eps": float(eps), "eps_exact": eps}


def to_json(result: Any) -> str:
    """The document that `--json` prints, for the result of any command."""
    body = attrs.asdict(result, recurse=False)
    command = _COMMANDS[type(result).__name__]
    if isinstance(result, Report):
        body["mixing_time"] = attrs.asdict(result.mixing_time)
        body["bounds"] = [attrs.asdict(finding, recurse=False) for finding in result.bounds]
    elif command == "threshold":
        exactly = body["value"]
        body |= {
            "value": float(exactly) if type(exactly) is Fraction else exactly,
            "value_exact": exactly,
        }
    body.pop("certificate", None)
    return document(command, body if result.eps is None else with_eps(body, result.eps))
