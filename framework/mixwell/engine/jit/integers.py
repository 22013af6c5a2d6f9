"""Python's arithmetic on whole numbers of 64 bits. What does not fit raises `ArithmeticError`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from mixwell.engine.jit.inlining import Typed, inlined


def _watching_overflow(instruction: str) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def operation(_: Context, a: types.Type, b: types.Type) -> Typed:
        def build(
            context: BaseContext,
            builder: IRBuilder,
            signature: Signature,
            arguments: Sequence[Value],
        ) -> Value:
            result = getattr(builder, f"{instruction}_with_overflow")(*arguments)
            with builder.if_then(builder.extract_value(result, 1), likely=False):
                context.call_conv.return_user_exc(builder, ArithmeticError)
            return builder.extract_value(result, 0)

        return types.int64(types.int64, types.int64), build

    return operation


add, subtract, multiply = map(_watching_overflow, ("sadd", "ssub", "smul"))


@inlined
def negative(a: int) -> Any:
    return subtract(0, a)


@inlined
def absolute(a: int) -> Any:
    return max(a, negative(a))


@inlined
def floor_divide(a: int, b: int) -> Any:
    if b == 0:
        raise ArithmeticError
    return negative(a) if b == -1 else a // b


@inlined
def remainder(a: int, b: int) -> int:
    if b == 0:
        raise ArithmeticError
    return a % b


@inlined
def power(a: int, b: int) -> int:
    """a to the power b, where b is written out, and so is known not to be negative."""
    result = 1
    while b:
        if b & 1:
            result = multiply(result, a)
        b >>= 1
        if b:
            a = multiply(a, a)
    return result


@inlined
def shift_left(a: int, b: int) -> int:
    if not 0 <= b < 64 or (a << b) >> b != a:
        raise ArithmeticError
    return a << b


@inlined
def shift_right(a: int, b: int) -> int:
    if b < 0:
        raise ArithmeticError
    return a >> min(b, 63)
