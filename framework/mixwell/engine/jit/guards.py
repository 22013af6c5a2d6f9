"""Each operation of an author's compiled code gives what Python would, or raises `Unfaithful`.

`rewriting` turns the operations into calls of `guard`, which picks a form by the operands' types.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import attrs
import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba.core import ir, types
from numba.core.base import BaseContext
from numba.core.callconv import CPUCallConv
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from mixwell import numbers
from mixwell.engine.jit import integers, reals, sequences
from mixwell.engine.jit.inlining import Typed, call, inlined, signature_of
from mixwell.engine.jit.reals import REAL
from mixwell.engine.primitives import plain
from mixwell.errors import Unfaithful

_WHOLE = types.Boolean | types.Integer
_NUMBER = reals.PLAIN | reals.Real
COMPARISONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_BITWISE = operator.and_, operator.or_, operator.xor
_MONOTONE = "exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "sinh", "tanh"
_ROUNDINGS = {int: np.trunc, math.trunc: np.trunc, math.floor: np.floor, math.ceil: np.ceil}

# For each operation, its form on whole numbers and its form on the rest. With only one form, the
# operands are converted. "same" hands back its operand.
FORMS: dict[Any, tuple[Any, Any]] = {
    operator.add: (integers.add, reals.add),
    operator.sub: (integers.subtract, reals.subtract),
    operator.mul: (integers.multiply, reals.multiply),
    operator.truediv: (None, reals.divide),
    operator.floordiv: (integers.floor_divide, reals.floor_divide),
    operator.mod: (integers.remainder, reals.remainder),
    operator.pow: (None, reals.power),
    "written power": (integers.power, reals.power),
    operator.lshift: (integers.shift_left, None),
    operator.rshift: (integers.shift_right, None),
    operator.invert: (operator.invert, None),
    operator.neg: (integers.negative, reals.negative),
    operator.pos: ("same", "same"),
    operator.not_: (operator.not_, reals.is_zero),
    bool: (bool, reals.is_not_zero),
    abs: (integers.absolute, reals.absolute),
    min: (sequences.least_of_two, reals.smaller),
    max: (sequences.greatest_of_two, reals.larger),
    float: (None, "same"),
    round: ("same", reals.rounding(np.rint)),
    numbers.smaller: (sequences.least_of_two, reals.smaller),
    numbers.ratio: (None, reals.ratio),
    numbers.exp: (None, reals.exp),
    "whole": ("same", None),
    plain: ("same", "same"),
    "entry": ("same", "same"),
    "chance": (None, reals.chance),
    **{name: (name, None) for name in _BITWISE},
    **{name: (name, reals.comparison(name)) for name in COMPARISONS},
    **{name: ("same", reals.rounding(form)) for name, form in _ROUNDINGS.items()},
    **{
        getattr(module, name): (None, reals.monotone(getattr(math, name)))
        for module in (math, np)
        for name in _MONOTONE
    },
}


@attrs.define
class Place:
    """One operation in the source. `limits` is the range of numpy's type, if Python would use one."""

    operation: Any
    where: str
    in_place: Any = None
    limits: tuple[int, int] | None = None


PLACES: list[Place] = []


def place_of(line: ir.Stmt, kinds: Mapping[str, types.Type]) -> Place | None:
    """The operation on this line of typed code, if it is a guard."""
    value: Any = getattr(line, "value", None)
    is_call = isinstance(value, ir.Expr) and value.op == "call"
    if is_call and getattr(kinds[value.func.name], "typing_key", None) is guard:
        return PLACES[int(kinds[value.args[0].name].literal_value)]
    return None


def holds_reals(kind: types.Type) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(holds_reals, kind))
    if isinstance(kind, types.IterableType) and not isinstance(kind, types.UnicodeType):
        return holds_reals(kind.iterator_type.yield_type)
    if isinstance(kind, types.Optional):
        return holds_reals(kind.type)
    return isinstance(kind, types.Float | types.Complex | reals.Real)


def unguarded(what: str, where: str) -> Unfaithful:
    return Unfaithful(f"{what} at {where} has no compiled form that is sure to agree with Python")


def _choose(place: Place, kinds: list[types.Type]) -> tuple[Any, list[types.Type]]:
    """The form of the operation, and the types in which it takes its operands."""
    operation, first = place.operation, kinds[0]
    if types.float32 in kinds:
        raise unguarded("a float32", place.where)
    if operation == "store" and isinstance(kinds[1], _NUMBER):
        return sequences.storing(first, kinds[1]) or _refuse(place)
    if operation == "chance" and first == types.float64:
        return "same", kinds
    if operation in FORMS and all(isinstance(kind, _NUMBER) for kind in kinds):
        if set(kinds) == {types.boolean} and operation in (*_BITWISE, "entry"):
            return FORMS[operation][0], kinds
        if operation == "whole" and isinstance(first, types.Integer):
            return "same", kinds
        if operation is operator.mul and set(kinds) == {types.boolean, types.int64}:
            return operation, [types.int64] * 2
        on_whole, on_reals = FORMS[operation]
        if on_whole and (not on_reals or all(isinstance(kind, _WHOLE) for kind in kinds)):
            return on_whole, [types.int64] * len(kinds)
        return on_reals, [REAL] * len(kinds)
    if operation in ("whole", "entry"):
        return "same", kinds
    if form := sequences.form_of(place.in_place or operation, kinds, any(map(holds_reals, kinds))):
        return form, kinds
    _refuse(place)


def _refuse(place: Place) -> NoReturn:
    raise unguarded("the operation", place.where)


class _Blaming(CPUCallConv):  # type: ignore[misc]
    """Whatever a guard's form raises comes out as `Unfaithful`, with the author's line."""

    where: str

    def return_user_exc(self, builder: IRBuilder, *_: object, **__: object) -> None:
        message = (
            f"the arithmetic at {self.where} overflows, divides by zero, "
            "or is too close to call in floating point"
        )
        super().return_user_exc(builder, Unfaithful, (message,))

    def return_status_propagate(self, builder: IRBuilder, status: object) -> None:
        self.return_user_exc(builder)


def _blaming(context: BaseContext, where: str) -> BaseContext:
    convention, copy = _Blaming(context), context.subtarget()
    convention.where = where
    copy.__class__ = type("Blaming", (type(context),), {"call_conv": convention})
    return copy


@inlined
def _require_within(value: float, low: int, high: int) -> None:
    if not low <= value <= high:
        raise ArithmeticError


def _converted(
    context: BaseContext, builder: IRBuilder, value: Value, kind: types.Type, wanted: types.Type
) -> Value:
    if wanted == types.int64 and (kind == types.uint64 or not isinstance(kind, _WHOLE)):
        if kind == types.uint64:
            return call(context, builder, sequences.signed, [kind], [value])
        value = context.cast(builder, value, kind, REAL)
        return call(context, builder, reals.whole, [REAL], [value])
    return context.cast(builder, value, kind, wanted)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def guard(typing: Context, label: types.Type, first: types.Type, second: types.Type) -> Typed:
    """The operation `PLACES[label]`. `second` is None if there is one operand."""
    if not isinstance(label, types.IntegerLiteral):
        return None
    place = PLACES[label.literal_value]
    given = [types.unliteral(kind) for kind in (first, second)]
    # A value that may be None is cast to its type, which fails for None as Python would.
    if place.operation not in (bool, operator.not_, operator.eq, operator.ne, "entry"):
        given = [kind.type if isinstance(kind, types.Optional) else kind for kind in given]
    kinds = given[: 1 if second == types.none and place.operation not in COMPARISONS else 2]
    form, wanted = _choose(place, kinds)
    chosen: Callable[..., Any] | None = None if isinstance(form, str) else form
    result = signature_of(typing, chosen, wanted).return_type if chosen else wanted[0]

    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        context = _blaming(context, place.where)
        operands = zip(arguments[1:], kinds, wanted, strict=False)
        values = [_converted(context, builder, *operand) for operand in operands]
        if chosen is None:
            return impl_ret_borrowed(context, builder, result, values[0])
        value = call(context, builder, chosen, wanted, values)
        if place.limits and result in (types.int64, REAL):
            shown = types.int64 if result == types.int64 else types.float64
            checked = builder.extract_value(value, 0) if result == REAL else value
            limits = [context.get_constant(types.int64, limit) for limit in place.limits]
            shape = [shown, types.int64, types.int64]
            call(context, builder, _require_within, shape, [checked, *limits])
        return value

    return result(label, *given), build
