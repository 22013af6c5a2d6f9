"""The compiled form of `site.around`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, lower_builtin, models, overload, overload_method
from numba.extending import register_model as model_of

from mixwell.engine.jit.inlining import INLINE, Typed, struct


def following(builder: IRBuilder, position: Value) -> Value:
    """The next position, through an empty instruction that LLVM cannot see into. It would otherwise
    unroll and vectorise the loop, which at the usual degrees costs more than the loop itself."""
    shape = ir.FunctionType(position.type, [position.type])
    hidden = builder.asm(shape, "", "=r,0", [builder.add(position, position.type(1))], False)
    hidden.attributes.add("readnone")
    hidden.attributes.add("nounwind")
    return hidden


class Around(types.IterableType):  # type: ignore[misc]
    """The neighbours' values, read in place through their indices."""

    def __init__(self, stored: types.Integer) -> None:
        self.stored, self.dtype = stored, types.int64
        super().__init__(f"around({stored})")

    @property
    def iterator_type(self) -> _AroundIterator:
        return _AroundIterator(self)


class _AroundIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, around: Around) -> None:
        self.around = around
        super().__init__(f"iter({around})", types.int64)


@model_of(Around)
class _AroundModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, kind: Around) -> None:
        pointers = [("x", types.CPointer(kind.stored)), ("indices", types.CPointer(types.int32))]
        super().__init__(manager, kind, [*pointers, ("size", types.int64)])


@model_of(_AroundIterator)
class _AroundIteratorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, kind: _AroundIterator) -> None:
        members = [("around", kind.around), ("position", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, members)


def _load(
    context: BaseContext,
    builder: IRBuilder,
    kind: Around,
    around: cgutils.ValueStructProxy,
    position: Value,
) -> Value:
    vertex = builder.zext(builder.load(builder.gep(around.indices, [position])), ir.IntType(64))
    value = builder.load(builder.gep(around.x, [vertex]))
    return context.cast(builder, value, kind.stored, types.int64)


@intrinsic  # type: ignore[untyped-decorator]
def values_around(
    _: Context, x: types.Type, indices: types.Type, first: types.Type, end: types.Type
) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        around = struct(context, builder, signature.return_type)
        around.x = struct(context, builder, x, arguments[0]).data
        start = struct(context, builder, indices, arguments[1]).data
        around.indices = builder.gep(start, [arguments[2]])
        around.size = builder.sub(arguments[3], arguments[2])
        return around._getvalue()

    return Around(x.dtype)(x, indices, types.int64, types.int64), build


@lower_builtin("getiter", Around)  # type: ignore[untyped-decorator]
def _start_iterating(
    context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
) -> Value:
    iterator = struct(context, builder, signature.return_type)
    iterator.around = arguments[0]
    iterator.position = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
    return iterator._getvalue()


@lower_builtin("iternext", _AroundIterator)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _iterate(
    context: BaseContext,
    builder: IRBuilder,
    signature: Signature,
    arguments: Sequence[Value],
    result: Any,
) -> None:
    kind = signature.args[0]
    iterator = struct(context, builder, kind, arguments[0])
    around = struct(context, builder, kind.around, iterator.around)
    position = builder.load(iterator.position)
    more = builder.icmp_signed("<", position, around.size)
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_load(context, builder, kind.around, around, position))
        builder.store(following(builder, position), iterator.position)


@intrinsic  # type: ignore[untyped-decorator]
def _size(_: Context, kind: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        return struct(context, builder, kind, arguments[0]).size

    return types.int64(kind), build


@intrinsic  # type: ignore[untyped-decorator]
def _item(_: Context, kind: types.Type, position: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        around = struct(context, builder, kind, arguments[0])
        return _load(context, builder, kind, around, arguments[1])

    return types.int64(kind, types.int64), build


def _for_around(register: Any) -> Callable[[Any], Any]:
    return lambda form: register(lambda kind, *_: form if isinstance(kind, Around) else None)


@_for_around(overload(len, jit_options=INLINE, strict=False))
def _length(around: Sequence[int]) -> Any:
    return _size(around)


@_for_around(overload(operator.getitem, jit_options=INLINE, strict=False))
def _at(around: Sequence[int], position: int) -> Any:
    if not -_size(around) <= position < _size(around):
        raise IndexError("site.around has no such position")
    return _item(around, position + _size(around) * (position < 0))


@_for_around(overload(operator.contains, jit_options=INLINE, strict=False))
def _contains(around: Sequence[int], wanted: int) -> bool:
    # No early exit: on the usual small degrees a mispredicted branch costs more than the rest.
    found = False
    for value in around:
        found |= value == wanted
    return found


def _count(around: Sequence[int], wanted: int) -> int:
    count = 0
    for value in around:
        count += value == wanted
    return count


# A method's arguments are matched to those of this lambda, so it cannot take them as *_.
overload_method(Around, "count", jit_options=INLINE, strict=False)(lambda around, wanted: _count)


@_for_around(overload(sum, jit_options=INLINE, strict=False))
def _sum(around: Sequence[int]) -> int:
    total = 0
    for value in around:
        total += value
    return total
