"""Looks over an author's function once it is typed, for what the guards do not cover.

A library call must be on a list of harmless ones. And in Python an entry of a numpy table is a
numpy scalar, as is all that is computed from it, so its guards must keep to that type's range.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import AnalysisPass, register_pass

from mixwell.engine.jit.guards import COMPARISONS, holds_reals, place_of, unguarded
from mixwell.engine.jit.rewriting import where
from mixwell.engine.primitives import plain

# These only move values about.
_MOVERS = {"len", "list", "enumerate", "zip", "iter", "next", "range", "slice", "print"}
_MOVERS |= {"append", "extend", "insert", "pop", "reverse", "copy", "clear", "isinstance"}
_MOVERS |= {"zeros", "ones", "empty", "full"}
# These compare values, and so are safe on whole numbers.
_COMPARERS = {"sorted", "sort", "any", "all", "count", "index", "remove", "min", "max", "set"}
_COMPARERS |= {"add", "discard", "argmin", "argmax", "searchsorted", "count_nonzero"}
_WRAPPING: set[object] = {operator.add, operator.sub, operator.mul, operator.lshift, operator.pow}
_WRAPPING |= {"written power", operator.neg, operator.invert, operator.floordiv, abs, sum}
_TO_PYTHON: set[object] = {int, float, bool, round, plain, operator.not_, operator.contains}
_TO_PYTHON |= {"whole", "chance", "weights"}


@register_pass(mutates_CFG=False, analysis_only=True)
class AuditTypedCode(AnalysisPass):  # type: ignore[misc]
    _name = "mixwell_audit"

    def __init__(self) -> None:
        AnalysisPass.__init__(self)

    def run_pass(self, state: StateDict) -> bool:
        body = [line for block in state.func_ir.blocks.values() for line in block.body]
        for line in body:
            if isinstance(line, ir.Assign) and (what := _unsure(line, state)):
                raise unguarded(what, where(line))
        if state.func_id.func.numpy_types:
            _Scalars(state.func_id.func, state.typemap).limit(body)
        return False


def _lowered(callee: types.Type) -> Any:
    """The function that is called, if it is an author's or the engine's."""
    if isinstance(callee, types.BoundFunction) and isinstance(callee.this, types.BaseNamedTuple):
        methods = getattr(callee.this.instance_class, "compiled_methods", {})
        return methods.get(_name(callee))
    function = getattr(callee, "typing_key", None)
    return function if hasattr(function, "numpy_types") else None


def _name(callee: types.Type) -> str:
    key = getattr(callee, "typing_key", callee)
    key = key[1] if isinstance(key, tuple) else key
    return str(getattr(key, "__name__", key)).rpartition(".")[2]


def _is_call(value: object) -> bool:
    return isinstance(value, ir.Expr) and value.op == "call"


def _unsure(line: ir.Stmt, state: StateDict) -> str | None:
    kinds, value = state.typemap, line.value
    made = kinds[line.target.name]
    if isinstance(made, types.Dispatcher | types.MakeFunctionLiteral):
        return "a function passed as a value"
    if isinstance(made, types.Set | types.DictType) and holds_reals(made):
        return "a set of numbers that are not whole"
    if not _is_call(value) or place_of(line, kinds) or _lowered(callee := kinds[value.func.name]):
        return None
    if isinstance(callee, types.NamedTupleClass | types.ExceptionClass):
        return None
    if getattr(getattr(callee, "typing_key", None), "__module__", None) == plain.__module__:
        return None
    name, given = _name(callee), [kinds[variable.name] for variable in value.list_vars()]
    given += [callee.this] if isinstance(callee, types.BoundFunction) else []
    if name not in _MOVERS and (name not in _COMPARERS or any(map(holds_reals, given))):
        return f"the call of {name}"
    for argument, wanted in zip(value.args, state.calltypes[value].args, strict=False):
        kind = types.unliteral(kinds[argument.name])
        lossy = isinstance(wanted, types.Number | types.Boolean) and types.unliteral(wanted) != kind
        if lossy and (wanted != types.int64 or holds_reals(kind) or kind == types.uint64):
            return f"the call of {name}"
    return None


class _Scalars:
    """The numpy types that each variable, or its entries, may have in Python."""

    def __init__(self, function: Any, kinds: Mapping[str, types.Type]) -> None:
        self.function, self.kinds = function, kinds
        self.held: dict[str, set[str]] = defaultdict(set)

    def limit(self, body: list[ir.Stmt]) -> None:
        # A loop carries types back to earlier lines, so repeat until none spreads further.
        while True:
            known = self.types_known()
            for line in body:
                self.follow(line)
            if self.types_known() == known:
                break
        for line in body:
            if isinstance(line, ir.Return):
                self.function.returns |= self.held[line.value.name]
            elif place := place_of(line, self.kinds):
                if place.operation in _WRAPPING:
                    place.limits = self.limits(line.value.args[1:])
            elif _is_call(call := getattr(line, "value", None)):
                self.require_typed(call, line)

    def types_known(self) -> int:
        return sum(map(len, self.held.values()))

    def named(self, name: str) -> set[str]:
        return {dtype for table, dtype in self.function.numpy_types if table == name}

    def own(self, name: str) -> set[str]:
        """What an argument's type tells. The state is writable, and in Python a list."""
        kind = self.kinds[name]
        if isinstance(kind, types.Array):
            kind = None if kind.mutable else kind.dtype
        elif kind in (types.int64, types.float64, types.boolean):
            return set()
        return {str(kind)} & {dtype for _, dtype in self.function.numpy_types}

    def of(self, variables: list[ir.Var]) -> set[str]:
        return set().union(*(self.held[variable.name] for variable in variables))

    def follow(self, line: ir.Stmt) -> None:
        if isinstance(line, ir.SetItem | ir.StaticSetItem):
            self.held[line.target.name] |= self.held[line.value.name]
        if not isinstance(line, ir.Assign):
            return
        value, held = line.value, self.held[line.target.name]
        if isinstance(value, ir.Arg | ir.FreeVar):
            held |= self.own(line.target.name)
        elif isinstance(value, ir.Global):
            held |= self.named(value.name)
        elif isinstance(value, ir.Var):
            held |= self.held[value.name]
        elif place := place_of(line, self.kinds):
            found = self.of(value.args[2:] if place.operation == "store" else value.args[1:])
            if place.operation in COMPARISONS:
                held |= {"bool"} if found else set()
            elif place.operation not in _TO_PYTHON:
                held |= found
        elif _is_call(value):
            callee = self.kinds[value.func.name]
            if _name(callee) != "len":
                held |= self.of(value.list_vars()) | getattr(_lowered(callee), "returns", set())
        elif isinstance(value, ir.Expr) and value.op in ("getitem", "static_getitem"):
            held |= self.held[value.value.name]
        elif isinstance(value, ir.Expr) and value.op == "getattr":
            if value.attr not in ("shape", "size"):
                held |= self.named(value.attr) | self.held[value.value.name]
        elif isinstance(value, ir.Expr):
            held |= self.of(value.list_vars())

    def limits(self, operands: list[ir.Var]) -> tuple[int, int] | None:
        kinds = {types.unliteral(self.kinds[operand.name]) for operand in operands} - {types.none}
        held = self.of(operands)
        if any(map(holds_reals, kinds)):
            return None
        if kinds == {types.boolean} and held:
            return 0, 1
        ranges = [np.iinfo(name) for name in held if "int" in name]
        if not ranges:
            return None
        # numpy makes a float of a signed and an unsigned word.
        most = min(2**53 if one.dtype == np.uint64 else one.max for one in ranges)
        return max(one.min for one in ranges), most

    def require_typed(self, call: ir.Expr, line: ir.Stmt) -> None:
        """Refuse to pass a narrow scalar as a plain one: the callee could not tell its range."""
        callee = _lowered(self.kinds[call.func.name])
        if callee is None or not callee.numpy_types:
            return
        for argument in call.args:
            narrow = {name for name in self.held[argument.name] if "int" in name} - {"int64"}
            if self.kinds[argument.name] == types.int64 and narrow:
                raise unguarded(f"passing a numpy {min(narrow)} without int()", where(line))
