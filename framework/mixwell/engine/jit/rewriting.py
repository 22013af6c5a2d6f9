"""Puts a guard in place of each operation of an author's function, before it is typed."""

from __future__ import annotations

import operator
from collections.abc import Hashable
from functools import reduce

import numpy as np
from numba.core import ir, ir_utils
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import FunctionPass, register_pass

from mixwell import numbers
from mixwell.engine.jit.guards import FORMS, PLACES, Place, guard

_DRAWS = {"integer": "whole", "coin": "chance", "weighted": "weights", "append": "entry"}
_NEW_ARRAYS = np.zeros, np.ones, np.empty, np.full


@register_pass(mutates_CFG=False, analysis_only=False)
class Guarding(FunctionPass):  # type: ignore[misc]
    _name = "mixwell_guarding"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: StateDict) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        for block in code.blocks.values():
            lines = (_Statement(code, block.scope, line) for line in block.body)
            block.body = [new for line in lines for new in line.rewritten()]
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def where(line: ir.Stmt) -> str:
    return f"{line.loc.filename}:{line.loc.line}"


class _Statement:
    """One line of a function, with the calls of guards that must come `before` it."""

    def __init__(self, code: ir.FunctionIR, scope: ir.Scope, line: ir.Stmt) -> None:
        self.code, self.scope, self.line = code, scope, line
        self.before: list[ir.Stmt] = []

    def rewritten(self) -> list[ir.Stmt]:
        line = self.line
        if isinstance(line, ir.SetItem):
            line.index = self.guarded("whole", line.index)
        if isinstance(line, ir.SetItem | ir.StaticSetItem):
            line.value = self.guarded("store", line.target, line.value)
        elif isinstance(line, ir.Assign) and isinstance(line.value, ir.Expr):
            line.value = self.expression(line.value)
        return [*self.before, line]

    def named(self, value: ir.Inst | ir.AbstractRHS) -> ir.Var:
        variable = self.scope.redefine("$guarded", self.line.loc)
        self.before.append(ir.Assign(value, variable, self.line.loc))
        return variable

    def guarded(
        self,
        operation: Hashable,
        first: ir.Var,
        second: ir.Var | None = None,
        in_place: Hashable = None,
    ) -> ir.Var:
        loc = self.line.loc
        PLACES.append(Place(operation, where(self.line), in_place))
        function = self.named(ir.Global("guard", guard, loc))
        label = self.named(ir.Const(len(PLACES) - 1, loc))
        second = second or self.named(ir.Const(None, loc))
        return self.named(ir.Expr.call(function, [label, first, second], (), loc))

    def expression(self, value: ir.Expr) -> ir.Expr | ir.Var:
        if value.op == "unary":
            return self.guarded(value.fn, value.value)
        if value.op == "binop" and value.fn not in (operator.is_, operator.is_not):
            return self.binary(value.fn, value.lhs, value.rhs)
        if value.op == "inplace_binop":
            return self.binary(value.immutable_fn, value.lhs, value.rhs, value.fn)
        if value.op == "call" and not value.vararg:
            return self.call(value)
        if value.op == "getitem":
            value.index = self.guarded("whole", value.index)
        if value.op == "build_list":
            value.items = [self.guarded("entry", item) for item in value.items]
        return value

    def binary(
        self, operation: Hashable, first: ir.Var, second: ir.Var, in_place: Hashable = None
    ) -> ir.Var:
        if operation in (operator.pow, pow):
            exponent = self.constant(second)
            written = type(exponent) is int and exponent >= 0
            operation = "written power" if written else operator.pow
        return self.guarded(operation, first, second, in_place)

    def call(self, value: ir.Expr) -> ir.Expr | ir.Var:
        function, given = self.constant(value.func), list(value.args)
        if function in _NEW_ARRAYS:
            return self.guarded("fresh", self.named(value))
        if function is None:
            return self.method(value)
        if value.kws:
            return value
        if function in (range, slice):
            value.args = [self.guarded("whole", argument) for argument in given]
        elif function in (min, max) and len(given) > 1:
            return reduce(lambda a, b: self.guarded(function, a, b), given)
        elif function is pow and len(given) == 2:
            return self.binary(pow, *given)
        elif function is divmod and len(given) == 2:
            parts = [self.guarded(part, *given) for part in (operator.floordiv, operator.mod)]
            return ir.Expr.build_tuple(parts, value.loc)
        elif function is sum and len(given) == 2:
            return self.guarded(operator.add, given[1], self.guarded(sum, given[0]))
        elif function in (sum, list) or (callable(function) and function in FORMS):
            pair = function in (numbers.ratio, numbers.smaller)
            if len(given) == 1 + pair:
                return self.guarded(function, *given)
        return value

    def method(self, value: ir.Expr) -> ir.Expr | ir.Var:
        source = self.definition(value.func)
        if not (isinstance(source, ir.Expr) and source.op == "getattr"):
            return value
        if source.attr == "blank_weights":
            return self.guarded("blank", source.value)
        if source.attr in _DRAWS and len(value.args) + len(value.kws) == 1:
            operation = _DRAWS[source.attr]
            value.args = [self.guarded(operation, argument) for argument in value.args]
            value.kws = [(name, self.guarded(operation, given)) for name, given in value.kws]
        return value

    def definition(self, variable: ir.Var) -> ir.AbstractRHS | None:
        return ir_utils.guard(ir_utils.get_definition, self.code, variable)

    def constant(self, variable: ir.Var) -> Hashable:
        """The value, if it is a global, a constant or a module's member."""
        source = self.definition(variable)
        if isinstance(source, ir.Expr) and source.op == "getattr":
            module = self.constant(source.value)
            return getattr(module, source.attr, None) if isinstance(module, type(np)) else None
        if not isinstance(source, ir.Global | ir.FreeVar | ir.Const):
            return None
        return source.value if isinstance(source.value, Hashable) else None
