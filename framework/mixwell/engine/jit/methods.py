"""Lets compiled code call the methods of a record.

numba's `overload_method` ties a method's name to one signature, and records from different
plugins share names such as `step`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from llvmlite.ir import IRBuilder, Value
from numba.core import types, utils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin


def _resolve(
    typing: Context, name: str, arguments: Sequence[types.Type], keywords: object
) -> tuple[types.Function, Signature]:
    function = arguments[0].instance_class.compiled_methods[name]
    function_type = typing.resolve_value_type(function)
    signature = function_type.get_call_type(typing, arguments, keywords)
    return function_type, signature.replace(pysig=utils.pysignature(function))


@infer_getattr
class _RecordMethods(AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(
        self, record: types.BaseNamedTuple, name: str
    ) -> types.BoundFunction | None:
        if name not in getattr(record.instance_class, "compiled_methods", ()):
            return None

        class Method(AbstractTemplate):  # type: ignore[misc]
            key = (_RecordMethods, name)

            def generic(self, arguments: Sequence[types.Type], keywords: object) -> Signature:
                return _resolve(self.context, name, (record, *arguments), keywords)[1].as_method()

        return types.BoundFunction(Method, record)


@cache
def expose(name: str) -> None:
    """Teach numba a name in a record's `compiled_methods`, before code that calls it is compiled."""

    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        function = context.get_function(*_resolve(context.typing_context, name, signature.args, {}))
        context.add_linking_libs(getattr(function, "libs", ()))
        return function(builder, arguments)

    lower_builtin((_RecordMethods, name), types.BaseNamedTuple, types.VarArg(types.Any))(call)
