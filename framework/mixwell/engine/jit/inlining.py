"""Small functions that compiled code calls, and how hand-built instructions call them in turn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import overload

from mixwell.engine.jit.pipelines import Borrowing

INLINE = {"forceinline": True, "error_model": "numpy", "pipeline_class": Borrowing}
Typed = tuple[Signature, Callable[..., Value]] | None
"""What an intrinsic returns: its signature and what builds its instructions, or None to refuse."""
_Function = TypeVar("_Function", bound=Callable[..., Any])


def inlined(function: _Function, **options: object) -> _Function:
    overload(function, jit_options=INLINE | options, strict=False)(lambda *_, **__: function)
    return function


def signature_of(
    typing: Context, function: Callable[..., object], kinds: Sequence[types.Type]
) -> Signature:
    # The function may have been made just now.
    typing.refresh()
    return typing.resolve_function_type(typing.resolve_value_type(function), tuple(kinds), {})


def call(
    context: BaseContext,
    builder: IRBuilder,
    function: Callable[..., object],
    kinds: Sequence[types.Type],
    values: Sequence[Value],
) -> Value:
    typing = context.typing_context
    signature = signature_of(typing, function, kinds)
    casts = zip(values, kinds, signature.args, strict=True)
    form = context.get_function(typing.resolve_value_type(function), signature)
    return form(builder, [context.cast(builder, *cast) for cast in casts])


def struct(
    context: BaseContext, builder: IRBuilder, kind: types.Type, value: Value | None = None
) -> cgutils.ValueStructProxy:
    return cgutils.create_struct_proxy(kind)(context, builder, value=value)
