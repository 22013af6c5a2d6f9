"""Refuses to compile what means one thing for a list and another for an array.

A kernel is written, expanded and proved on lists, but compiled it gets an array. The state is told from
the chain's tables by being writable.
"""

from __future__ import annotations

import operator

from numba.core import ir, types
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import AnalysisPass, register_pass
from numba.core.errors import TypingError

from mixwell.engine.jit.guards import place_of

_ONLY_READ = sum, len, min, max, list, sorted, any, all, operator.contains, "weights"


@register_pass(mutates_CFG=False, analysis_only=True)
class AsForLists(AnalysisPass):  # type: ignore[misc]
    _name = "mixwell_list_semantics"

    def __init__(self) -> None:
        AnalysisPass.__init__(self)

    def run_pass(self, state: StateDict) -> bool:
        body = [line for block in state.func_ir.blocks.values() for line in block.body]
        kinds, given = state.typemap, set(state.func_ir.arg_names)
        for line in body:
            copied = isinstance(line, ir.Assign) and isinstance(line.value, ir.Var)
            if copied and line.value.unversioned_name in given:
                given.add(line.target.unversioned_name)

        def is_state(variable: ir.Var) -> bool:
            kind = kinds.get(variable.name)
            row = isinstance(kind, types.Array) and kind.mutable and kind.ndim == 1
            return (
                row and isinstance(kind.dtype, types.Integer) and variable.unversioned_name in given
            )

        def only_reads(line: ir.Stmt) -> bool:
            if place := place_of(line, kinds):
                return place.operation in _ONLY_READ
            if (op := _operation(line)) == "call":
                return getattr(kinds[line.value.func.name], "typing_key", None) in _ONLY_READ
            return op == "getiter"

        def fault(line: ir.Stmt) -> str | None:
            if _operation(line) in ("getitem", "static_getitem") and is_state(line.value.value):
                users = (use for use in body if use is not line and line.target in use.list_vars())
                if isinstance(kinds[line.target.name], types.Array) and not all(
                    map(only_reads, users)
                ):
                    return "this slice would be a view of the state, not a copy; write list(x[a:b])"
            return None

        for line in body:
            if message := fault(line):
                raise TypingError(message, loc=line.loc)
        return False


def _operation(line: ir.Stmt) -> str | None:
    return (
        line.value.op if isinstance(line, ir.Assign) and isinstance(line.value, ir.Expr) else None
    )
