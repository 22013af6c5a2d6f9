"""Balls that enclose irrational numbers, and arithmetic that mixes them with fractions."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, TypeAlias

from mixwell.errors import Undecided
from mixwell.numbers.reading import exact

BALL_BITS = 256
ROUNDOFF = 2.0**-53
"""The largest relative error of rounding once to a float."""
NO_WEIGHT = -1e100
# Balls reach exponents whose fractions would fill the memory.
_WIDEST = 2**16
_HIGHEST_EXACT_POWER = 2**27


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


def to_arb(value: object) -> Any:
    """A flint ball that contains the number."""
    library = flint()
    if type(value) is Ball:
        return value.arb
    if type(value) is int:
        return library.arb(value)
    value = exact(value)
    return library.arb(value.numerator) / value.denominator


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[[Ball, object], Ball]:
    return lambda self, other: Ball(operation(self.arb, to_arb(other)))


def _comparison(holds: Callable[[Any, Any], bool], fails: Callable[[Any, Any], bool]) -> Any:
    def compare(self: Ball, other: object) -> bool:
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

    def __reduce__(self) -> tuple[object, ...]:
        if self.power is not None:
            return exp, (self.power,)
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
        return cls(weight, 0, log(weight) if is_possible(weight) else NO_WEIGHT * 1e100)

    @property
    def number(self) -> Number:
        if not self.power or (type(self.factor) is not Ball and not self.factor):
            return self.factor * Fraction(1)  # type: ignore[no-any-return]
        exponential = _exp_of_fraction(Fraction(self.power))
        return (
            exponential
            if type(self.factor) is not Ball and self.factor == 1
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
        elif times.denominator == 1 and abs(times.numerator) < _HIGHEST_EXACT_POWER:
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
    """A `Ball` around the number, for powers and products whose fractions would be too long."""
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
    """Whether a number is above zero, which is False for a ball that touches zero."""
    return bool(value.arb > 0 if isinstance(value, Ball) else value > 0)


def is_possible(weight: Number) -> bool:
    """Whether a weight, of any size, may be above 0."""
    return surely_positive(weight) or upper(weight) > 0


def smaller(first: Any, second: Any) -> Any:
    """The lesser of two numbers, even of balls that overlap. Kernels may call it."""
    if isinstance(first, Ball) or isinstance(second, Ball):
        one, other = to_arb(first), to_arb(second)
        return first if one <= other else second if other <= one else Ball(one.min(other))
    return min(first, second)


_quotient = lru_cache(maxsize=2**10)(Fraction)


def ratio(top: Any, bottom: Any) -> Any:
    """The quotient `top`/`bottom`, which is exact for whole numbers. Kernels may call it.

    >>> ratio(1, 3)
    Fraction(1, 3)
    """
    if type(bottom) is int and bottom == 1 and type(top) is Fraction:
        return top
    if type(top) is type(bottom) is int:
        return _quotient(top, bottom)
    return number(top) / (Fraction(bottom) if type(bottom) is int else number(bottom))


def exp(power: Any) -> Any:
    """The number e to a `power`, as a `Ball`, or as a float inside a compiled kernel."""
    if isinstance(power, Ball):
        return Ball(to_arb(power).exp())
    if isinstance(power, Logarithm):
        return power.number
    return _exp_of_fraction(exact(power))


@lru_cache(maxsize=2**16)
def _exp_of_fraction(power: Fraction) -> Number:
    return Ball(to_arb(power).exp(), power) if power else Fraction(1)


def factorial(n: int) -> Number:
    """The factorial of `n`, as a whole number, or as a `Ball` once it is too long to write out."""
    return math.factorial(n) if n <= 400 else Ball(to_arb(n + 1).gamma())


def log(value: Number) -> float:
    """The natural logarithm, rounded to a float, of a number of any size."""
    return float(to_arb(value).log().mid())


def number(value: object) -> Number:
    """The value itself if it is exact already, and otherwise `exact(value)`."""
    return value if type(value) in (int, Fraction, Ball) else exact(value)  # type: ignore[return-value]
