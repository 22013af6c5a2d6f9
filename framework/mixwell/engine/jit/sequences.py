"""The guarded forms of what an author's compiled code does with lists, tuples and tables."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing import Context, Signature
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from mixwell.engine.jit import integers, reals
from mixwell.engine.jit.around import Around
from mixwell.engine.jit.inlining import Typed, call, inlined, struct
from mixwell.engine.jit.reals import REAL, Rounded

_LIST_OPERATIONS = operator.add, operator.iadd, operator.mul, operator.imul
_ORDERS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne


@inlined
def least_of_two(a: int, b: int) -> int:
    return min(a, b)


@inlined
def greatest_of_two(a: int, b: int) -> int:
    return max(a, b)


@inlined
def signed(a: Any) -> Any:
    if np.int64(a) < 0:
        raise ArithmeticError
    return np.int64(a)


@intrinsic  # type: ignore[untyped-decorator]
def _real(_: Context, kind: types.Type) -> Typed:
    return REAL(REAL), lambda context, builder, signature, arguments: arguments[0]


@intrinsic  # type: ignore[untyped-decorator]
def _as_reals(_: Context, kind: types.Type) -> Typed:
    alike = types.UniTuple(REAL, len(kind))
    return alike(alike), lambda context, builder, signature, arguments: arguments[0]


@intrinsic  # type: ignore[untyped-decorator]
def _as_weights(_: Context, kind: types.Type) -> Typed:
    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        entries = [builder.extract_value(arguments[0], k) for k in range(len(kind))]
        floats = [call(context, builder, reals.weight, [REAL], [entry]) for entry in entries]
        return context.make_tuple(builder, signature.return_type, floats)

    return types.UniTuple(types.float64, len(kind))(kind), build


@intrinsic  # type: ignore[untyped-decorator]
def _view(_: Context, kind: types.Type, size: types.Type) -> Typed:
    """Twice as many floats as so many reals, or else reals as the floats of their values."""
    strided = kind.dtype == REAL
    result = types.Array(types.float64, 1, "A") if strided else types.Array(REAL, 1, "C")

    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        old = struct(context, builder, kind, arguments[0])
        new = context.make_array(result)(context, builder)
        word = arguments[1].type
        data = builder.bitcast(old.data, new.data.type)
        strides = old.strides if strided else [word(16)]
        populate_array(new, data, [arguments[1]], strides, word(8 if strided else 16), old.meminfo)
        return impl_ret_borrowed(context, builder, result, new._getvalue())

    return result(kind, types.int64), build


@inlined
def _blank(site: Any) -> Any:
    """The site's room for weights, as reals. Lowering gives it twice its size for this."""
    weights = _view(site.room, len(site.room))
    for k in range(len(weights)):
        weights[k] = reals.real(0.0, 0.0)
    return weights


@inlined
def _fresh(floats: Any) -> Any:
    entries = _view(np.empty(2 * len(floats)), len(floats))
    for k in range(len(floats)):
        entries[k] = _real(floats[k])
    return entries


@inlined
def _tuple_of_weights(weights: Any) -> Any:
    reals.require_accurate(_as_reals(weights))
    return _as_weights(_as_reals(weights))


@inlined
def _list_of_weights(weights: Sequence[Rounded]) -> list[float]:
    reals.require_accurate(weights)
    return [reals.weight(entry) for entry in weights]


@inlined
def _array_of_weights(weights: Any) -> Any:
    reals.require_accurate(weights)
    for k in range(len(weights)):
        if abs(weights[k].value) <= weights[k].error:
            weights[k] = reals.real(weights[k].error, 2 * weights[k].error)
    return _view(weights, len(weights))


@inlined
def _sum_of_whole(items: Sequence[int]) -> int:
    total = 0
    for item in items:
        total = integers.add(total, signed(item) if item > 0 else item)
    return total


@inlined
def _sum_of_reals(items: Sequence[float]) -> Rounded:
    total = reals.real(0.0, 0.0)
    for item in items:
        total = reals.add(total, _real(item))
    return total


@cache
def _extreme(better: Any) -> Any:
    def form(items: Any) -> Any:
        best = _real(items[0])
        for item in items:
            best = better(best, _real(item))
        return best

    return inlined(form, boundscheck=True)


@cache
def _wide_list(convert: Any) -> Any:
    def form(items: Any) -> Any:
        wide = [convert(0)] * len(items)
        for k in range(len(items)):
            wide[k] = convert(items[k])
        return wide

    return inlined(form)


@inlined
def _contains(items: Sequence[float], wanted: float) -> bool:
    found = False
    for item in items:
        found |= item == wanted
    return found


@inlined
def _contains_real(items: Sequence[float], wanted: float) -> bool:
    found = False
    for item in items:
        found |= reals.order(_real(item), _real(wanted)) == 0
    return found


@cache
def _fitting(kind: types.Type) -> Any:
    low, high = (0, 1) if kind == types.boolean else (kind.minval, min(kind.maxval, 2**63 - 1))

    def one(_: Any, value: int) -> int:
        if not low <= value <= high:
            raise ArithmeticError
        return value

    def each(target: Any, values: Any) -> Any:
        for value in values:
            one(target, value)
        return values

    return inlined(one), inlined(each)


@inlined
def _second(_: Any, value: Any) -> Any:
    return value


def _entry(kind: types.Type) -> types.Type | None:
    if isinstance(kind, types.DictType):
        return kind.value_type
    return getattr(kind, "dtype", None)


def storing(target: types.Type, value: types.Type) -> tuple[Any, list[types.Type]] | None:
    """How a number is made fit to be an entry of the target, and the types that this takes."""
    entry = _entry(target)
    if entry in (REAL, value):
        return _second, [target, entry]
    if isinstance(entry, types.Boolean | types.Integer):
        return _fitting(entry)[0], [target, types.int64]
    return None


def form_of(operation: Any, kinds: list[types.Type], rounded: bool) -> Any:
    """The operation's sure form, or None. `rounded` says that an operand holds a float or a real."""
    first, last = kinds[0], kinds[-1]
    entry = _entry(first)
    flat = isinstance(entry, reals.PLAIN | reals.Real) and getattr(first, "ndim", 1) == 1
    arrays = any(isinstance(kind, types.Array) for kind in kinds)
    if operation == "blank":
        return _blank
    if operation == "fresh":
        if flat and entry == types.float64:
            return _fresh
        return "same" if entry in (types.int64, types.boolean) else None
    if operation is list:
        wide = _wide_list(_real if rounded else np.int64) if arrays and flat else list
        return list if entry in (types.boolean, types.uint64) else wide
    if operation == "weights":
        if isinstance(first, types.Tuple) or (isinstance(first, types.UniTuple) and entry == REAL):
            return _tuple_of_weights
        if entry == REAL:
            return _array_of_weights if arrays else _list_of_weights
        return "same"
    if operation == "store":
        if last == entry or _entry(last) == entry:
            return _second
        whole = isinstance(entry, types.Integer) and not rounded
        return _fitting(entry)[1] if whole else None
    if operation is sum and isinstance(first, Around) and first.stored.bitwidth < 64:
        return sum
    if operation is sum and flat:
        return _sum_of_reals if rounded else _sum_of_whole
    if operation in (min, max) and flat and rounded and len(kinds) == 1:
        return _extreme(reals.smaller if operation is min else reals.larger)
    if operation is operator.contains and flat and (rounded or isinstance(first, types.List)):
        return _contains_real if rounded else _contains
    if operation in _LIST_OPERATIONS and not arrays:
        return operation if first == last or types.int64 in map(_widest, kinds) else None
    if operation in (bool, operator.not_):
        return None if arrays or (rounded and isinstance(first, types.Optional)) else operation
    if operation in (min, max, operator.contains) or (operation in _ORDERS and not arrays):
        return None if rounded else operation
    return None


def _widest(kind: types.Type) -> types.Type:
    return types.int64 if isinstance(kind, types.Integer) else kind
