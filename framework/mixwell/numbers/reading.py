"""The fraction that a float or a text stands for."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Rational, Real
from typing import SupportsFloat, TypeAlias

from mixwell import limits
from mixwell.errors import InputError

_SIMPLE_UP_TO = 10**6
# Below this, floats lie so close that a simple fraction which rounds to one is its last simple
# convergent.
_DENSE_BELOW = 2**11

Numeral: TypeAlias = SupportsFloat | str
"""A number as a person gives it, for `exact` to read."""


def exact(value: object) -> Fraction:
    """The fraction that a person means by a number or its text.

    A float stands for the fraction with a denominator up to a million that rounds to it, if
    there is one, and otherwise for the decimal that Python prints.

    >>> exact("2.5e-1"), exact(0.1), exact(1 / 3)
    (Fraction(1, 4), Fraction(1, 10), Fraction(1, 3))
    """
    if type(value) is Fraction:
        return value
    if type(value) is float:
        return _from_float(value)
    if isinstance(value, Integral):
        return Fraction(int(value))
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real):
        return _from_float(float(value))
    return _from_text(str(value).strip().replace("\N{MINUS SIGN}", "-"))


@lru_cache(maxsize=2**16)
def _from_float(value: float) -> Fraction:
    if not math.isfinite(value):
        raise InputError(f"{value} is not a finite number")
    if abs(value) < _DENSE_BELOW:
        top, bottom = _last_simple_convergent(*value.as_integer_ratio())
    else:
        top, bottom = Fraction(value).limit_denominator(_SIMPLE_UP_TO).as_integer_ratio()
    return Fraction(top, bottom) if top / bottom == value else Fraction(Decimal(repr(value)))


def _last_simple_convergent(top: int, bottom: int) -> tuple[int, int]:
    """Several times quicker than `Fraction.limit_denominator`."""
    earlier_p, earlier_q, p, q = 0, 1, 1, 0
    while bottom and (following := earlier_q + (whole := top // bottom) * q) <= _SIMPLE_UP_TO:
        earlier_p, earlier_q, p, q = p, q, earlier_p + whole * p, following
        top, bottom = bottom, top - whole * bottom
    return p, q


def _from_text(text: str) -> Fraction:
    most = limits.NUMBER_DIGITS
    exponent = re.search(r"[eE][-+]?(\d[\d_]*)$", text)
    if len(text) > most or (exponent and int(exponent[1].replace("_", "")) > most):
        raise InputError(f"{text[:20]!r} is past the limit of {most:,} digits in a number")
    try:
        return Fraction(re.sub(r"\s*/\s*", "/", text))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{text!r} is not a number; write it like 0.25, 1/4 or 2.5e-1") from None
