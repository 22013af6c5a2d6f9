"""Numbers for people to read."""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction

from mixwell.numbers.balls import Number, log, lower, upper


def show(value: Number | float, *, up: bool = False) -> str:
    """A number as text: a short fraction as it is, and anything else to six digits, or more if it is
    near 1. With `up`, it is rounded upwards."""
    middle = Fraction(value) if isinstance(value, float) else (lower(value) + upper(value)) / 2
    if isinstance(value, int | Fraction) and max(abs(middle.numerator), middle.denominator) < 10**7:
        return str(middle)
    nines = -log(abs(1 - middle)) / math.log(10) if middle != 1 else 0
    digits = Context(6 if nines > 60 else max(6, int(nines) + 4), ROUND_CEILING if up else None)
    return f"{digits.divide(Decimal(middle.numerator), middle.denominator).normalize(digits):g}"


def show_apart(first: Number | float, second: Number | float) -> tuple[str, str]:
    """Two numbers for one message, with as many digits as it takes to tell them apart.

    >>> show_apart(10**7, 10**7 + 1), show_apart(0.5, 3)
    (('10000000', '10000001'), ('0.5', '3'))
    """
    shown = show(first), show(second)
    one, other = (Fraction(x) if isinstance(x, float) else lower(x) for x in (first, second))
    if one == other or Decimal(_in_digits(one, 6)) != Decimal(_in_digits(other, 6)):
        return shown
    digits = 3 + math.ceil(log(max(abs(one), abs(other)) / abs(one - other)) / math.log(10))
    return _in_digits(one, digits), _in_digits(other, digits)


def _in_digits(value: Fraction, digits: int) -> str:
    return f"{Context(digits).divide(Decimal(value.numerator), value.denominator):g}"
