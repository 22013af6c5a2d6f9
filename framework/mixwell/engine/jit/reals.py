"""A number that is not whole, in an author's compiled code: a float and a bound on its error.

Python may hold a fraction, a ball or a float there, and each lies within the bound. What the bound
leaves open raises `ArithmeticError`. The compiler drops the bounds that nothing looks at.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typeconv import Conversion
from numba.core.typing import Context, Signature
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import (
    intrinsic,
    lower_cast,
    make_attribute_wrapper,
    models,
    overload,
    register_model,
)

from mixwell.engine.jit.inlining import INLINE, Typed, call, inlined

PLAIN = types.Boolean | types.Integer | types.Float
# Twice the roundoff, as Python may round too. `_LEAST` allows for underflow.
_ULP, _LEAST = 2.0**-52, 2.0**-1020
# The share of a draw's probability that may be in doubt.
_DRAW_ERROR = 2.0**-32


class Rounded(Protocol):
    """A value of the type `Real`, as compiled code sees it."""

    value: float
    error: float


class Real(types.Type):  # type: ignore[misc]
    def unify(self, _: Context, other: types.Type) -> Real | None:
        return self if isinstance(other, PLAIN) else None

    def can_convert_from(self, _: Context, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, PLAIN) else None


REAL = Real("real")


@register_model(Real)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, kind: Real) -> None:
        super().__init__(manager, kind, [("value", types.float64), ("error", types.float64)])


make_attribute_wrapper(Real, "value", "value")
make_attribute_wrapper(Real, "error", "error")


def _pair(_: Context, value: types.Type, error: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        pair = builder.insert_value(context.get_value_type(REAL)(None), arguments[0], 0)
        return builder.insert_value(pair, arguments[1], 1)

    return REAL(types.float64, types.float64), build


real: Callable[[float, float], Rounded] = intrinsic(_pair)


@inlined
def looks_exact(value: Any) -> Any:
    """Whether a float is short enough to be taken as exact. Lowering makes that true."""
    return (np.abs(value) < 2.0**32) & (np.floor(value * 2.0**16) == value * 2.0**16)


@inlined
def _from_float(value: float) -> Rounded:
    exact = looks_exact(value) or math.isinf(value)
    return real(value, 0.0 if exact else abs(value) * _ULP + _LEAST)


@inlined
def _from_whole(value: float) -> Rounded:
    return real(value, 0.0 if abs(value) < 2.0**53 else abs(value) * _ULP)


def _cast(
    context: BaseContext, builder: IRBuilder, kind: types.Type, _: Real, value: Value
) -> Value:
    form = _from_float if isinstance(kind, types.Float) else _from_whole
    value = context.cast(builder, value, kind, types.float64)
    return call(context, builder, form, [types.float64], [value])


for _kind in types.Boolean, types.Integer, types.Float:
    lower_cast(_kind, Real)(_cast)

# For the engine's own code, when an author's function hands it such a number.
overload(float, jit_options=INLINE)(lambda a: (lambda a: a.value) if a == REAL else None)


@inlined
def _finite(a: Rounded) -> Rounded:
    if not abs(a.value) < math.inf:
        raise ArithmeticError
    return a


@inlined
def _digits(value: float) -> int:
    return 53 - int(trailing_zeros(np.float64(value).view(np.int64) | 1 << 52))


@inlined
def negative(a: Rounded) -> Rounded:
    return real(-a.value, a.error)


@inlined
def absolute(a: Rounded) -> Rounded:
    return real(abs(a.value), a.error)


@inlined
def add(a: Rounded, b: Rounded) -> Rounded:
    total, error = a.value + b.value, a.error + b.error
    exact = (error == 0) & (total - a.value == b.value) & (total - b.value == a.value)
    return _finite(real(total, 0.0 if exact else error + (abs(a.value) + abs(b.value)) * _ULP))


@inlined
def subtract(a: Rounded, b: Rounded) -> Rounded:
    return add(a, negative(b))


@inlined
def _product(a: Rounded, b: Rounded) -> Rounded:
    product = a.value * b.value
    zero = (abs(a.value) + a.error == 0) | (abs(b.value) + b.error == 0)
    short = (_digits(a.value) + _digits(b.value) <= 53) & (abs(product) > _LEAST)
    error = abs(a.value) * b.error + (abs(b.value) + b.error) * a.error
    exact = zero | (short & (a.error + b.error == 0))
    return real(product, 0.0 if exact else error + abs(product) * _ULP + _LEAST)


@inlined
def multiply(a: Rounded, b: Rounded) -> Rounded:
    return _finite(_product(a, b))


@inlined
def divide(a: Rounded, b: Rounded) -> Rounded:
    if not abs(_finite(b).value) > 2 * b.error:
        raise ArithmeticError
    share = a.value / b.value
    back = _product(real(share, 0.0), b)
    exact = (a.error + back.error == 0) & (back.value == a.value)
    error = (a.error + abs(share) * b.error) / (abs(b.value) - b.error)
    return _finite(real(share, 0.0 if exact else error + abs(share) * _ULP + _LEAST))


@inlined
def _as_read(a: Rounded) -> Rounded:
    """The number as `ratio` and `exp` take it, which read a long float as a decimal."""
    if a.error == 0 and not looks_exact(a.value):
        return real(a.value, abs(a.value) * _ULP)
    return a


@inlined
def ratio(a: Rounded, b: Rounded) -> Rounded:
    return divide(_as_read(a), _as_read(b))


@cache
def monotone(function: Callable[[float], float]) -> Callable[[Rounded], Rounded]:
    def form(a: Rounded) -> Rounded:
        value = function(a.value)
        if a.error == 0 and (a.value == 0 or a.value == 1) and (value == 0 or value == 1):
            return real(value, 0.0)
        spread = abs(function(a.value + 2 * a.error) - function(a.value - 2 * a.error))
        if not spread < math.inf:
            raise ArithmeticError
        return real(value, spread + 4 * abs(value) * _ULP + _LEAST)

    return inlined(form)


_log = monotone(math.log)
# A number past all floats may be compared with a float, and nothing else.
_BEYOND = math.inf, 1.0


@inlined
def exp(a: Rounded) -> Rounded:
    a = _as_read(_finite(a))
    if a.value == 0 and a.error == 0:
        return real(1.0, 0.0)
    if a.value - a.error > 710:
        return real(_BEYOND[0], _BEYOND[1])
    if not a.error < 0.5:
        raise ArithmeticError
    value = math.exp(a.value)
    return _finite(real(value, value * (2 * a.error + 2 * _ULP) + _LEAST))


@inlined
def power(a: Rounded, b: Rounded) -> Rounded:
    if b.error > 0 or b.value != np.floor(b.value) or abs(b.value) > 2.0**53:
        return exp(multiply(b, _log(a)))
    base = divide(real(1.0, 0.0), a) if b.value < 0 else _finite(a)
    square, result, left = base, real(1.0, 0.0), int(abs(b.value))
    while left:
        if left & 1:
            result = _product(result, square)
        square, left = _product(square, square), left >> 1
    if not abs(result.value) < math.inf:
        return exp(multiply(b, _log(a)))
    return result


@inlined
def order(a: Rounded, b: Rounded) -> float:
    """A float with the sign of a − b."""
    error = a.error + b.error
    if error == 0 and a.value == b.value:
        return 0.0
    if not abs(a.value - b.value) > 2 * error:
        raise ArithmeticError
    return a.value - b.value


@cache
def comparison(holds: Callable[[float, float], bool]) -> Callable[[Rounded, Rounded], bool]:
    return inlined(lambda a, b: holds(order(a, b), 0.0))


@inlined
def is_zero(a: Rounded) -> bool:
    return order(a, real(0.0, 0.0)) == 0


@inlined
def is_not_zero(a: Rounded) -> bool:
    return not is_zero(a)


@inlined
def smaller(a: Rounded, b: Rounded) -> Rounded:
    """The lesser of the two. A near tie does no harm, as either number will then do."""
    least = a if a.value < b.value else b
    if abs(a.value - b.value) > 2 * (a.error + b.error):
        return least
    return real(least.value, max(a.error, b.error))


@inlined
def larger(a: Rounded, b: Rounded) -> Rounded:
    return negative(smaller(negative(a), negative(b)))


@cache
def rounding(function: Callable[[float], float]) -> Callable[[Rounded], int]:
    def form(a: Rounded) -> int:
        low, high = function(a.value - 2 * a.error), function(a.value + 2 * a.error)
        if low != high or not abs(low) < 2.0**63:
            raise ArithmeticError
        return int(low)

    return inlined(form)


_floor = rounding(np.floor)


@inlined
def whole(a: Rounded) -> int:
    if a.error != 0 or _floor(a) != a.value:
        raise ArithmeticError
    return int(a.value)


@inlined
def floor_divide(a: Rounded, b: Rounded) -> Rounded:
    return _from_whole(float(_floor(divide(a, b))))


@inlined
def remainder(a: Rounded, b: Rounded) -> Rounded:
    return subtract(a, multiply(floor_divide(a, b), b))


@inlined
def chance(p: Rounded) -> float:
    """The float for `draw.coin`. An outcome that may be possible stays so, for the matrix."""
    if not p.error <= _DRAW_ERROR * max(1.0, abs(p.value)):
        raise ArithmeticError
    if abs(1 - p.value) <= p.error:
        return 1 - p.error
    return weight(p)


@inlined
def weight(a: Rounded) -> float:
    return a.error if abs(a.value) <= a.error else a.value


@inlined
def require_accurate(weights: Iterable[Rounded]) -> None:
    total = error = 0.0
    for entry in weights:
        total, error = total + entry.value, error + entry.error
    if not error <= _DRAW_ERROR * total < math.inf:
        raise ArithmeticError
