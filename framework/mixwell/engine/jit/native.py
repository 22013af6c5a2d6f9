"""The compiled forms of `mixwell.engine.primitives` and of the exact arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from mixwell import numbers
from mixwell.engine import primitives
from mixwell.engine.jit.around import following, values_around
from mixwell.engine.jit.inlining import INLINE, struct
from mixwell.errors import Unfaithful

FORMS: list[Callable[..., Any]] = []
_U = np.uint64


def _compiles(function: Callable[..., Any]) -> Callable[[Any], Any]:
    def register(form: Any) -> Any:
        FORMS.append(function)
        overload(function, jit_options=INLINE, strict=False)(lambda *_: form)
        return form

    return register


@_compiles(numbers.exp)
def _exp(power: Any) -> Any:
    return math.exp(power)


@_compiles(numbers.ratio)
def _ratio(top: Any, bottom: Any) -> Any:
    return top / bottom


@_compiles(numbers.smaller)
def _smaller(first: Any, second: Any) -> Any:
    return first if first < second else second


@_compiles(primitives.advanced)
def _advanced(a: Any, b: Any, c: Any, counter: Any) -> Any:
    word = a + b + counter
    turned = ((c << _U(24)) | (c >> _U(40))) + word
    return word, b ^ (b >> _U(11)), c + (c << _U(3)), turned, counter + _U(1)


@_compiles(primitives.next_word)
def _next_word(stream: Any) -> Any:
    word, stream[0], stream[1], stream[2], stream[3] = primitives.advanced(
        stream[0], stream[1], stream[2], stream[3]
    )
    return word


@intrinsic  # type: ignore[untyped-decorator]
def _multiply(_: Any, word: Any, n: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        high = builder.trunc(builder.lshr(product, wide(64)), narrow)
        # Knowing this spares numba's test for a negative index.
        builder.assume(builder.icmp_signed(">=", high, narrow(0)))
        halves = high, builder.trunc(product, narrow)
        return context.make_tuple(builder, signature.return_type, halves)

    return types.Tuple((types.int64, types.uint64))(types.uint64, types.int64), build


@_compiles(primitives.wide_product)
def _wide_product(word: Any, n: Any) -> Any:
    return _multiply(word, n)


@_compiles(primitives.is_surplus)
def _is_surplus(low: Any, n: Any) -> Any:
    return low < _U(n) and low < (_U(0) - _U(n)) % _U(n)


@_compiles(primitives.unit_interval)
def _unit_interval(word: Any) -> Any:
    return np.int64(word >> _U(11)) * 2.0**-53


@_compiles(primitives.as_float)
def _as_float(weight: Any) -> Any:
    return float(weight)


@intrinsic  # type: ignore[untyped-decorator]
def _refuse_weights(_: Any) -> Any:
    """Unlike `raise`, this leaves its caller a return type."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        message = "the weights of a draw are all zero, or beyond the range of floats"
        with builder.if_then(cgutils.true_bit):
            context.call_conv.return_user_exc(builder, Unfaithful, (message,))

    return types.void(), build


@_compiles(primitives.rescaled)
def _rescaled(weights: Any) -> Any:
    _refuse_weights()
    return weights


@_compiles(primitives.plain)
def _plain(value: Any) -> Any:
    return value


@_compiles(primitives.among)
def _among(value: Any, chain: Any) -> Any:
    return value


@_compiles(primitives.blank_tape)
def _blank_tape(draw: Any) -> Any:
    return draw.tape


@_compiles(primitives.reserve)
def _reserve(tape: Any, cells: Any) -> Any:
    if cells > len(tape):
        raise ValueError("one step draws from too many outcomes to be coupled when compiled")


@_compiles(primitives.cells)
def _cells(tape: Any, first: Any, count: Any) -> Any:
    return tape[first : first + count]


@_compiles(primitives.blank)
def _blank(room: Any) -> Any:
    for k in range(len(room)):
        room[k] = 0
    return room


@_compiles(primitives.as_left)
def _as_left(room: Any) -> Any:
    return room


@intrinsic  # type: ignore[untyped-decorator]
def _compare_eight(_: Any, kind: Any, first: Any, number: Any) -> Any:
    """As one vector, which LLVM does not make of so short a loop."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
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
def _rank_among_eight(table: Any, first: Any, number: Any) -> Any:
    return _compare_eight(table, first, number)


@intrinsic  # type: ignore[untyped-decorator]
def _move_memory(_: Any, kind: Any, to: Any, first: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = struct(context, builder, kind, arguments[0])
        places = [builder.gep(array.data, [position]) for position in arguments[1:3]]
        cgutils.raw_memmove(builder, *places, arguments[3], kind.dtype.bitwidth // 8)

    is_flat = isinstance(kind, types.Array) and (kind.ndim, kind.layout) == (1, "C")
    if is_flat and kind.mutable and isinstance(kind.dtype, types.Integer):
        return types.void(kind, types.int64, types.int64, types.int64), build
    return None


@_compiles(primitives.copy_within)
def _copy_within(x: Any, to: Any, first: Any, count: Any) -> Any:
    if (to | first | count) < 0 or max(to, first) > len(x) - count:
        raise IndexError(primitives.NOT_WITHIN)
    _move_memory(x, to, first, count)


def _request(builder: Any, array: Any, position: Any) -> None:
    pointer, flag = cgutils.voidptr_t, ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    address = builder.bitcast(builder.gep(array, [position]), pointer)
    builder.call(hint, [address, flag(0), flag(3), flag(1)])


@intrinsic  # type: ignore[untyped-decorator]
def _hint(_: Any, kind: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _request(builder, struct(context, builder, kind, arguments[0]).data, arguments[1])

    return types.void(kind, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def _hint_all(_: Any, kind: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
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
def _prefetch_values(around: Any) -> Any:
    _hint_all(around)


@_compiles(primitives.prefetch)
def _prefetch(array: Any, position: Any) -> Any:
    _hint(array, position)


@_compiles(primitives.neighbor_values)
def _neighbor_values(x: Any, indices: Any, first: Any, end: Any) -> Any:
    return values_around(x, indices, first, end)
