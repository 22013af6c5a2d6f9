"""The values that `--vary` takes."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from fractions import Fraction

from mixwell.errors import InputError
from mixwell.io.hints import ROLES
from mixwell.limits import SWEEP_ROWS
from mixwell.numbers import exact

_RANGE = re.compile(r"([-+]?[\d.][\d./eE+-]*?)\.\.([-+]?[\d.][\d./eE+-]*)(?::(.+))?")


def values_in(text: str) -> list[str]:
    """A list, a range with both ends, or either between braces inside other text.

    >>> values_in("3..7:2,10"), values_in("0.1..0.3:0.1"), values_in("torus:{4,8}x{}")
    (['3', '5', '7', '10'], ['0.1', '0.2', '0.3'], ['torus:4x4', 'torus:8x8'])
    """
    if braces := re.search(r"\{([^{}]+)\}", text):
        pattern = text[: braces.start()] + "{}" + text[braces.end() :]
        if re.search(r"\{[^}]", pattern):
            raise InputError("--vary takes one list in braces; repeat its value with {}")
        return [pattern.replace("{}", value) for value in values_in(braces[1])]
    # The commas in regular:4,100 and in a file's :columns=source,target belong to the graph.
    role = rf",(?:{'|'.join(ROLES)})(?=[,:]|$)"
    items = re.findall(
        rf"(?i)\s*((?:regular|barabasi):\d+,\d+|[^,]+:columns=(?:[^,]|{role})+|[^,]+)", text
    )
    return [value for item in items for value in _expanded(item.strip())]


def _expanded(item: str) -> list[str]:
    if not (found := _RANGE.fullmatch(item)):
        if re.fullmatch(r"\w+:\d+\.\.\d+", item):
            raise InputError(f"put the range in braces, as in {item.replace(':', ':{')}}}")
        return [item]
    first, last = exact(found[1]), exact(found[2])
    if found[3] is None and (first.denominator, last.denominator) != (1, 1):
        raise InputError(f"give the range a step, as in {item}:0.1")
    if (step := abs(exact(found[3] or 1))) == 0:
        raise InputError(f"the range {item} has a step of 0")
    if (count := math.floor(abs(last - first) / step) + 1) > SWEEP_ROWS:
        raise InputError(f"the range {item} is past the limit of {SWEEP_ROWS:,} rows")
    return [_text(first + k * step * (1 if last >= first else -1)) for k in range(count)]


def _text(value: Fraction) -> str:
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if decimal == value else str(value)
