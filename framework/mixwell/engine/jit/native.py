"""The compiled forms of `mixwell.engine.primitives` and of the exact arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, overload

from mixwell import numbers
from mixwell.engine import primitives
from mixwell.engine.draws.sampler import RandomDraw
from mixwell.engine.jit.around import following, values_around
from mixwell.engine.jit.inlining import INLINE, Typed, struct
from mixwell.errors import Unfaithful
from mixwell.graph import Array

FORMS: list[Callable[..., Any]] = []
_U = np.uint64


def _compiles(function: Callable[..., Any]) -> Callable[[Any], Any]:
    def register(form: Any) -> Any:
        FORMS.append(function)
        overload(function, jit_options=INLINE, strict=False)(lambda *_: form)
        return form

    return register


@_compiles(numbers.exp)
def _exp(power: float) -> float:
    return math.exp(power)


@_compiles(numbers.ratio)
def _ratio(top: float, bottom: float) -> float:
    return top / bottom


@_compiles(numbers.smaller)
def _smaller(first: float, second: float) -> float:
    return first if first < second else second


@_compiles(primitives.advanced)
def _advanced(a: np.uint64, b: np.uint64, c: np.uint64, counter: np.uint64) -> Any:
    word = a + b + counter
    turned = ((c << _U(24)) | (c >> _U(40))) + word
    return word, b ^ (b >> _U(11)), c + (c << _U(3)), turned, counter + _U(1)


@_compiles(primitives.next_word)
def _next_word(stream: Array) -> Any:
    word, stream[0], stream[1], stream[2], stream[3] = primitives.advanced(
        stream[0], stream[1], stream[2], stream[3]
    )
    return word


@intrinsic  # type: ignore[untyped-decorator]
def _multiply(_: Context, word: types.Type, n: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        high = builder.trunc(builder.lshr(product, wide(64)), narrow)
        # Knowing this spares numba's test for a negative index.
        builder.assume(builder.icmp_signed(">=", high, narrow(0)))
        halves = high, builder.trunc(product, narrow)
        return context.make_tuple(builder, signature.return_type, halves)

    return types.Tuple((types.int64, types.uint64))(types.uint64, types.int64), build


@_compiles(primitives.wide_product)
def _wide_product(word: int, n: int) -> Any:
    return _multiply(word, n)


@_compiles(primitives.is_surplus)
def _is_surplus(low: np.uint64, n: int) -> np.bool:
    return low < _U(n) and low < (_U(0) - _U(n)) % _U(n)


@_compiles(primitives.unit_interval)
def _unit_interval(word: np.uint64) -> Any:
    return np.int64(word >> _U(11)) * 2.0**-53


@_compiles(primitives.as_float)
def _as_float(weight: float) -> float:
    return float(weight)


@intrinsic  # type: ignore[untyped-decorator]
def _refuse_weights(_: Context) -> Typed:
    """Raise for weights that make no law. Unlike `raise`, it leaves its caller a return type."""

    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> None:
        message = "the weights of a draw are all zero, or beyond the range of floats"
        with builder.if_then(cgutils.true_bit):
            context.call_conv.return_user_exc(builder, Unfaithful, (message,))

    return types.void(), build


@_compiles(primitives.rescaled)
def _rescaled(weights: Sequence[float]) -> Sequence[float]:
    _refuse_weights()
    return weights


@_compiles(primitives.plain)
def _plain(value: int) -> int:
    return value


@_compiles(primitives.among)
def _among(value: int, chain: object) -> int:
    return value


@_compiles(primitives.blank_tape)
def _blank_tape(draw: RandomDraw) -> Any:
    return draw.tape


@_compiles(primitives.reserve)
def _reserve(tape: Array, cells: int) -> None:
    if cells > len(tape):
        raise ValueError("one step draws from too many outcomes to be coupled when compiled")


@_compiles(primitives.cells)
def _cells(tape: Array, first: int, count: int) -> Array:
    return tape[first : first + count]


@_compiles(primitives.blank)
def _blank(room: Array) -> Array:
    for k in range(len(room)):
        room[k] = 0
    return room


@_compiles(primitives.as_left)
def _as_left(room: Array) -> Array:
    return room


@intrinsic  # type: ignore[untyped-decorator]
def _compare_eight(_: Context, kind: types.Type, first: types.Type, number: types.Type) -> Typed:
    """Compare eight entries with a number as one vector, which LLVM would not do by itself."""

    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        eight, byte = ir.VectorType(arguments[2].type, 8), ir.IntType(8)
        start = builder.gep(struct(context, builder, kind, arguments[0]).data, [arguments[1]])
        entries = builder.load(builder.bitcast(start, eight.as_pointer()), align=1)
        numbers = eight(ir.Undefined)
        for lane in range(8):
            numbers = builder.insert_element(numbers, arguments[2], ir.IntType(32)(lane))
        below = builder.bitcast(builder.icmp_unsigned("<", entries, numbers), byte)
        equal = builder.bitcast(builder.icmp_unsigned("==", entries, numbers), byte)
        rank = builder.zext(builder.ctpop(below), ir.IntType(64))
        tied = builder.icmp_unsigned("!=", equal, byte(0))
        return context.make_tuple(builder, signature.return_type, (rank, tied))

    return types.Tuple((types.int64, types.boolean))(kind, types.int64, kind.dtype), build


@_compiles(primitives.rank_among_eight)
def _rank_among_eight(table: Array, first: int, number: int) -> Any:
    return _compare_eight(table, first, number)


@intrinsic  # type: ignore[untyped-decorator]
def _move_memory(
    _: Context, kind: types.Type, to: types.Type, first: types.Type, count: types.Type
) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> None:
        array = struct(context, builder, kind, arguments[0])
        places = [builder.gep(array.data, [position]) for position in arguments[1:3]]
        cgutils.raw_memmove(builder, *places, arguments[3], kind.dtype.bitwidth // 8)

    is_flat = isinstance(kind, types.Array) and (kind.ndim, kind.layout) == (1, "C")
    if is_flat and kind.mutable and isinstance(kind.dtype, types.Integer):
        return types.void(kind, types.int64, types.int64, types.int64), build
    return None


@_compiles(primitives.copy_within)
def _copy_within(x: Array, to: int, first: int, count: int) -> None:
    if (to | first | count) < 0 or max(to, first) > len(x) - count:
        raise IndexError(primitives.NOT_WITHIN)
    _move_memory(x, to, first, count)


def _request(builder: IRBuilder, array: Value, position: Value) -> None:
    pointer, flag = cgutils.voidptr_t, ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    address = builder.bitcast(builder.gep(array, [position]), pointer)
    builder.call(hint, [address, flag(0), flag(3), flag(1)])


@intrinsic  # type: ignore[untyped-decorator]
def _hint(_: Context, kind: types.Type, position: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        _request(builder, struct(context, builder, kind, arguments[0]).data, arguments[1])

    return types.void(kind, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def _hint_all(_: Context, kind: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        around = struct(context, builder, kind, arguments[0])
        slot = cgutils.alloca_once_value(builder, around.size.type(0))
        test, body, done = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        position = builder.load(slot)
        builder.cbranch(builder.icmp_signed("<", position, around.size), body, done)
        builder.position_at_end(body)
        _request(builder, around.x, builder.load(builder.gep(around.indices, [position])))
        builder.store(following(builder, position), slot)
        builder.branch(test)
        builder.position_at_end(done)

    return types.void(kind), build


@_compiles(primitives.prefetch_values)
def _prefetch_values(around: Sequence[int]) -> None:
    _hint_all(around)


@_compiles(primitives.prefetch)
def _prefetch(array: Array, position: int) -> None:
    _hint(array, position)


@overload(primitives.position_chosen, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _position_chosen(draw: types.Type, items: types.Type) -> Any:
    """Only tied draws look at the items."""

    def by_value(draw: Any, items: Array) -> int:
        item, position = draw.choice(items), 0
        while items[position] != item:
            position += 1
        return position

    return by_value if "source" in draw.fields else lambda draw, items: draw.integer(len(items))


FORMS.append(primitives.position_chosen)


@_compiles(primitives.in_order)
def _in_order(around: Sequence[int], room: Array, counting: Array) -> Any:
    """By Shell's method, which allocates nothing."""
    count = gap = len(around)
    for k in range(count):
        room[k] = around[k]
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for k in range(gap, count):
            value, place = room[k], k
            while place >= gap and room[place - gap] > value:
                room[place] = room[place - gap]
                place -= gap
            room[place] = value
    return values_around(room, counting, 0, count)


@_compiles(primitives.neighbor_values)
def _neighbor_values(x: Array, indices: Array, first: int, end: int) -> Any:
    return values_around(x, indices, first, end)
