"""Exact numbers: fractions where possible, and balls that enclose the irrational ones."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from functools import cache, lru_cache
from numbers import Integral, Rational, Real
from typing import Any, SupportsFloat, TypeAlias

from mixwell import limits
from mixwell.errors import InputError, Undecided

__all__ = [
    "ROUNDOFF",
    "Logarithm",
    "factorial",
    "flint",
    "log",
    "lower",
    "number",
    "round_up",
    "steps_still_above",
    "steps_to_shrink",
    "surely_positive",
    "to_arb",
    "to_ball",
    "upper",
]

BALL_BITS = 256
ROUNDOFF = 2.0**-53
"""The largest relative error of rounding once to a float."""
NO_WEIGHT = -1e100
# Balls reach exponents whose fractions would fill the memory.
_WIDEST = 2**16

Numeral: TypeAlias = SupportsFloat | str
"""A number as a person gives it, for `exact` to read."""


@cache
def _imported_flint() -> Any:
    import flint as library

    return library


def flint() -> Any:
    """python-flint, imported on first use and working to at least `BALL_BITS` bits.

    Its precision is global, and any code may lower it, so every operation comes through here.
    """
    library = _imported_flint()
    if library.ctx.prec < BALL_BITS:
        library.ctx.prec = BALL_BITS
    return library


def to_arb(value: Any) -> Any:
    """A flint ball that contains the number."""
    library = flint()
    if type(value) is Ball:
        return value.arb
    if type(value) is int:
        return library.arb(value)
    value = exact(value)
    return library.arb(value.numerator) / value.denominator


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[[Ball, Any], Ball]:
    return lambda self, other: Ball(operation(self.arb, to_arb(other)))


def _comparison(holds: Callable[[Any, Any], bool], fails: Callable[[Any, Any], bool]) -> Any:
    def compare(self: Ball, other: Any) -> bool:
        mine, theirs = self.arb, to_arb(other)
        if holds(mine, theirs):
            return True
        if fails(mine, theirs):
            return False
        raise Undecided(f"cannot tell {self} from {other} at {BALL_BITS} bits")

    return compare


class Ball:
    """A real number known to lie in a tiny interval.

    Arithmetic keeps the true value inside. A comparison that the intervals do not settle raises
    `Undecided`, where flint would answer False.

    >>> exp(1) > Fraction(2718, 1000)
    True
    """

    __slots__ = ("arb", "power")

    def __init__(self, arb: Any, power: Fraction | None = None) -> None:
        """`power` is the number's logarithm, if that is known to be a fraction."""
        self.arb, self.power = arb, power

    __add__ = __radd__ = _arithmetic(lambda a, b: a + b)
    __mul__ = __rmul__ = _arithmetic(lambda a, b: a * b)
    __sub__ = _arithmetic(lambda a, b: a - b)
    __rsub__ = _arithmetic(lambda a, b: b - a)
    __truediv__ = _arithmetic(lambda a, b: a / b)
    __rtruediv__ = _arithmetic(lambda a, b: b / a)
    __pow__ = _arithmetic(lambda a, b: a**b)
    __lt__ = _comparison(lambda a, b: a < b, lambda a, b: a >= b)
    __le__ = _comparison(lambda a, b: a <= b, lambda a, b: a > b)
    __gt__ = _comparison(lambda a, b: a > b, lambda a, b: a <= b)
    __ge__ = _comparison(lambda a, b: a >= b, lambda a, b: a < b)
    __eq__ = _comparison(lambda a, b: a == b, lambda a, b: a != b)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __neg__(self) -> Ball:
        return Ball(-to_arb(self))

    def __abs__(self) -> Ball:
        return Ball(abs(to_arb(self)))

    def __float__(self) -> float:
        return float(self.arb.mid())

    def __repr__(self) -> str:
        return str(self.arb.str(12, radius=False))

    def __reduce__(self) -> tuple[Any, ...]:
        return between, (lower(self), upper(self))


Number: TypeAlias = int | Fraction | Ball
"""An exact number: a whole number, a fraction, or a `Ball` around an irrational one."""


class Logarithm:
    """The logarithm of `factor` × e^`power`, kept exactly. Compiled code gets it as a float.

    Sums of these are products of weights, so one piece of code is exact in Python, and safe from
    overflow when compiled. The logarithm of zero is a float far below `NO_WEIGHT`.

    >>> exp(Logarithm.of(3) * 2 + Logarithm.of(exp(1)) - Logarithm.of(exp(1)))
    Fraction(9, 1)
    """

    __slots__ = ("factor", "power", "rough")

    def __init__(self, factor: Any, power: Fraction | int, rough: float) -> None:
        self.factor, self.power, self.rough = factor, power, rough

    @classmethod
    def of(cls, weight: Number) -> Logarithm:
        if isinstance(weight, Ball) and weight.power is not None:
            return cls(1, weight.power, float(weight.power))
        return cls(weight, 0, log(weight) if upper(weight) else NO_WEIGHT * 1e100)

    @property
    def number(self) -> Number:
        if not self.power or (type(self.factor) is not Ball and not self.factor):
            return self.factor * Fraction(1)  # type: ignore[no-any-return]
        exponential = _exp_of_fraction(Fraction(self.power))
        return (
            exponential
            if type(self.factor) is int and self.factor == 1
            else exponential * self.factor
        )

    def __add__(self, other: Logarithm) -> Logarithm:
        factor = self.factor * other.factor
        return Logarithm(factor, self.power + other.power, self.rough + other.rough)

    def __sub__(self, other: Logarithm) -> Logarithm:
        # A number over itself is 1, which a ball could not show.
        factor = 1 if self.factor is other.factor else ratio(self.factor, other.factor)
        return Logarithm(factor, self.power - other.power, self.rough - other.rough)

    def __mul__(self, times: Fraction | int) -> Logarithm:
        if not times or (type(self.factor) is int and self.factor == 1):
            factor: Any = 1
        elif times.denominator == 1:
            factor = (self.factor * Fraction(1)) ** times.numerator
        else:
            factor = to_ball(self.factor) ** times
        return Logarithm(factor, self.power * times, self.rough * float(times))

    def __float__(self) -> float:
        return self.rough


def identity_of(value: Number) -> object:
    """Hashable. Balls count as alike only if they are one interval, which then holds both."""
    if isinstance(value, Ball):
        return value.arb.mid().man_exp(), value.arb.rad().man_exp()
    return value.as_integer_ratio()


def to_ball(value: Number) -> Ball:
    """For powers and products whose fractions would be too long."""
    return Ball(to_arb(value))


def between(low: Number, high: Number) -> Ball:
    """A ball that contains both numbers."""
    return Ball(to_arb(low).union(to_arb(high)))


def lower(value: Number) -> Fraction:
    """A fraction that is at most the number, and equal to it unless it is a ball."""
    return -upper(-value) if isinstance(value, Ball) else Fraction(value)


def upper(value: Number) -> Fraction:
    """A fraction that is at least the number, and equal to it unless it is a ball."""
    if not isinstance(value, Ball):
        return Fraction(value)
    end = to_arb(value).upper()
    mantissa, exponent = map(int, end.man_exp()) if end.is_finite() else (1, _WIDEST + 1)
    if exponent > _WIDEST:
        raise Undecided("a number is too large to bound")
    if exponent < -_WIDEST:
        return Fraction(int(mantissa > 0), 1 << _WIDEST - mantissa.bit_length())
    return Fraction(mantissa << exponent) if exponent >= 0 else Fraction(mantissa, 1 << -exponent)


def surely_positive(value: Number) -> bool:
    """False for a ball that touches zero."""
    return bool(value.arb > 0 if isinstance(value, Ball) else value > 0)


def smaller(first: Any, second: Any) -> Any:
    """`min` that also works for balls that overlap. Kernels may call it."""
    if isinstance(first, Ball) or isinstance(second, Ball):
        one, other = to_arb(first), to_arb(second)
        return first if one <= other else second if other <= one else Ball(one.min(other))
    return min(first, second)


def ratio(top: Any, bottom: Any) -> Any:
    """Division that keeps whole numbers exact. Kernels may call it.

    >>> ratio(1, 3)
    Fraction(1, 3)
    """
    if type(bottom) is int and bottom == 1 and type(top) is Fraction:
        return top
    return number(top) / (Fraction(bottom) if type(bottom) is int else number(bottom))


def exp(power: Any) -> Any:
    """e to a power, as a ball, or as a float inside a compiled kernel."""
    if isinstance(power, Ball):
        return Ball(to_arb(power).exp())
    if isinstance(power, Logarithm):
        return power.number
    return _exp_of_fraction(exact(power))


@lru_cache(maxsize=2**16)
def _exp_of_fraction(power: Fraction) -> Number:
    return Ball(to_arb(power).exp(), power) if power else Fraction(1)


def factorial(n: int) -> Number:
    """A ball, once it is too long to write out."""
    return math.factorial(n) if n <= 400 else Ball(to_arb(n + 1).gamma())


def log(value: Number) -> float:
    """The natural logarithm, rounded to a float, of a number of any size."""
    return float(to_arb(value).log().mid())


def number(value: Any) -> Number:
    """The value itself if it is exact already, and otherwise `exact(value)`."""
    return value if type(value) in (int, Fraction, Ball) else exact(value)


def exact(value: Any) -> Fraction:
    """The fraction that a person means by a number or its text.

    A float stands for the fraction with a denominator up to a million that rounds to it, if
    there is one, and otherwise for the decimal that Python prints.

    >>> exact("2.5e-1"), exact(0.1), exact(1 / 3)
    (Fraction(1, 4), Fraction(1, 10), Fraction(1, 3))
    """
    if type(value) is Fraction:
        return value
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
    simple = Fraction(value).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(repr(value))


def _from_text(text: str) -> Fraction:
    most = limits.NUMBER_DIGITS
    exponent = re.search(r"[eE][-+]?(\d[\d_]*)$", text)
    if len(text) > most or (exponent and int(exponent[1].replace("_", "")) > most):
        raise InputError(f"{text[:20]!r} is past the limit of {most:,} digits in a number")
    try:
        return Fraction(re.sub(r"\s*/\s*", "/", text))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{text!r} is not a number; write it like 0.25, 1/4 or 2.5e-1") from None


def show(value: Number | float, *, up: bool = False) -> str:
    """A short fraction as it is, and anything else to six digits, or more if it is near 1."""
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


def round_up(rate: Fraction) -> Fraction:
    """A short decimal, no smaller, that keeps nine digits of the rate's distance from 1."""
    if rate == 1:
        return rate
    unit = 10 ** max(9, 9 - math.floor(log(abs(1 - rate)) / math.log(10)))
    return Fraction(math.ceil(rate * unit), unit)


def steps_to_shrink(rate: Number, start: Number, goal: Fraction) -> int:
    """The least t ≥ 0 with start × rate^t ≤ goal, for a rate below 1. Never too small.

    >>> steps_to_shrink(Fraction(1, 2), 4, Fraction(1, 4))
    4
    """
    rate = upper(rate)
    if rate and isinstance(start, Ball) and start.arb > 2**1000:
        return math.ceil(upper(_log_ratio(rate, start, goal)))
    start = upper(start)
    if start <= goal:
        return 0
    if rate == 0:
        return 1
    steps = math.ceil(upper(_log_ratio(rate, start, goal)))
    # Balls cannot see a tie, and a tie needs rate^t to be as short a fraction as goal / start.
    if steps <= (goal / start).denominator.bit_length() and start * rate ** (steps - 1) <= goal:
        return steps - 1
    return steps


def steps_still_above(rate: Number, start: Number, goal: Fraction) -> int:
    """The least t ≥ 0 with start × rate^t ≤ goal, for a rate below 1. Never too large."""
    rate, start = lower(rate), lower(start)
    if start <= goal:
        return 0
    return max(1, math.ceil(lower(_log_ratio(rate, start, goal)))) if rate > 0 else 1


def _log_ratio(rate: Fraction, start: Number, goal: Fraction) -> Ball:
    log_rate = to_arb(rate - 1).log1p() if 2 * rate > 1 else to_arb(rate).log()
    return Ball(to_arb(goal / start).log() / log_rate)
