"""Turns ordinary objects and functions into ones that numba can compile.

An object becomes a record: a named tuple of the attributes that the compiled code mentions, with
its methods attached. A function becomes a copy whose globals and closure are lowered in turn.

Each record class and function copy is named by a digest of all that the compiler will freeze into
it: code, constants, and the digests of what it calls. The disk cache is keyed by those names, so an
edit anywhere in a step's reach, in whatever file, gives a new key.
"""

from __future__ import annotations

import hashlib
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, SupportsFloat

import numba
import numpy as np
from numba.extending import is_jitted

from mixwell.engine.jit import native
from mixwell.engine.jit.audit import AuditTypedCode
from mixwell.engine.jit.comprehensions import with_whole_handlers
from mixwell.engine.jit.floats import as_floats
from mixwell.engine.jit.forwarding import forwarded, is_delegated
from mixwell.engine.jit.inlining import inlined
from mixwell.engine.jit.list_semantics import AsForLists
from mixwell.engine.jit.methods import expose
from mixwell.engine.jit.pipelines import Borrowing, Inference, Unchecked
from mixwell.engine.jit.rewriting import Guarding
from mixwell.engine.jit.updates import keeping_to_values, value_slots
from mixwell.engine.kernel import InPlace, names_in
from mixwell.engine.local.own_updates import OwnUpdate, SiteCode
from mixwell.engine.primitives import Fixed, Room
from mixwell.graph import Array
from mixwell.values import Reals

_KNOWN_TO_NUMBA = sys.stdlib_module_names | {"numba", "numpy"}
_CACHE_LINE = 64
_PLAIN = (bool, int, float, str, bytes, type(None), np.generic)
_named_tuple: Any = namedtuple
_functions: dict[str, FunctionType] = {}


class _Unfit(Exception):
    """A value has no compiled form. If the step does use it, numba points at the line."""


class _Guarded(Borrowing):
    """The pipeline for authors' code, which guards each operation."""

    def define_pipelines(self) -> list[Any]:
        (manager,) = super().define_pipelines()
        typing = [step for step, _ in manager.passes].index(Inference)
        manager.passes.insert(typing, (Guarding, "guard each operation"))
        for check in AuditTypedCode, AsForLists:
            manager.add_pass_after(check, Inference)
        manager.finalize()
        return [manager]


class Lowering:
    """Lowers a driver together with its arguments."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        # The names that authors' code mentions, and the numpy tables among them with their types.
        self.authors_names: set[str] = set()
        self.numpy_types: set[tuple[str, str]] = set()
        self.open: list[int] = []
        self.forwarding: set[tuple[int, str]] = set()
        self.tables: dict[int, tuple[Any, Any]] = {}

    def lower(self, driver: Any, *arguments: Any) -> tuple[FunctionType, list[Any], str]:
        """The driver, its arguments, and a key that identifies the code that they compile to."""
        # Methods mention further attributes, so repeat until no new name turns up.
        while True:
            known = self._names_known()
            function, key = self._function(driver)
            lowered = [self._value(argument)[0] for argument in arguments]
            if self._names_known() == known:
                break
        return function, lowered, _digest(key, [str(numba.typeof(value)) for value in lowered])

    def _names_known(self) -> int:
        return len(self.names) + len(self.authors_names) + len(self.numpy_types)

    def _value(self, value: Any, frozen: bool = False) -> tuple[Any, object]:
        """The lowered value, and what identifies it if it is `frozen` into the code."""
        if _is_long_number(value):
            value = as_floats(np.array([value], object)).item()
        if isinstance(value, _PLAIN):
            return value, repr(value)
        if isinstance(value, Room):
            return _memory_for(value), value
        if isinstance(value, InPlace):
            return self._value(value.__wrapped__)
        if isinstance(value, OwnUpdate):
            return self._value(value.to_compile, frozen)
        if is_jitted(value):
            return self._value(value.py_func)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return self._record(value, frozen, value._fields)
        if isinstance(value, np.ndarray | memoryview | list | tuple | range | Reals):
            table = self._table(value)
            content = frozen and hashlib.sha256(table.tobytes()).hexdigest()
            return table, (table.dtype.str, table.shape, content)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type) and hasattr(value, "_fields"):
            record = self._record_class(value, value._fields, self._methods_of(value))
            return record, record.__name__
        home = getattr(value, "__module__", None) or type(value).__module__
        if callable(value) and (home.split(".")[0] in _KNOWN_TO_NUMBA or value in native.FORMS):
            return value, (home, getattr(value, "__qualname__", None) or repr(value))
        if isinstance(value, FunctionType):
            return self._function(value)
        if callable(value) or home.split(".")[0] in _KNOWN_TO_NUMBA:
            raise _Unfit
        return self._record(value, frozen)

    def _named(self, name: str | None, value: Any, frozen: bool) -> tuple[Any, object]:
        lowered = self._value(value, frozen)
        if name is None or name in self.authors_names:
            inner = value[0] if isinstance(value, list | tuple) and value else value
            if isinstance(inner, np.ndarray | np.generic):
                self.numpy_types.add((name or "", inner.dtype.name))
        return lowered

    @contextmanager
    def _visiting(self, value: object) -> Iterator[None]:
        """Guards against objects and functions that lead back to themselves."""
        if id(value) in self.open:
            raise _Unfit
        self.open.append(id(value))
        try:
            yield
        finally:
            self.open.pop()

    def _table(self, value: Any) -> Any:
        if id(value) not in self.tables:
            try:
                table = np.asarray(value)
                if table.dtype == object:
                    table = as_floats(table)
            except (ValueError, TypeError):
                raise _Unfit from None
            if table.dtype.kind not in "biuf":
                raise _Unfit
            self.tables[id(value)] = value, np.ascontiguousarray(table)
        return self.tables[id(value)][1]

    def _members(self, owner: object, names: Any = None) -> Iterator[tuple[str, Any]]:
        for name in sorted(self.names if names is None else names):
            # Names are gathered from all the code, so most are not this object's at all.
            with suppress(AttributeError):
                if not name.startswith("__"):
                    yield name, getattr(owner, name)

    def _module(self, module: ModuleType, names: set[str] | None = None) -> tuple[Any, object]:
        if module.__name__.split(".")[0] in _KNOWN_TO_NUMBA:
            return module, module.__name__
        copy, keys = ModuleType(module.__name__), []
        with self._visiting(module):
            for name, member in self._members(module, names):
                with suppress(_Unfit):
                    lowered, key = self._named(name, member, frozen=True)
                    setattr(copy, name, lowered)
                    keys.append((name, key))
        return copy, keys

    def _function(self, function: FunctionType) -> tuple[FunctionType, str]:
        code = function.__code__
        mentioned = set(names_in(code))
        self.names |= mentioned
        checked = _is_authors(function)
        if checked:
            self.authors_names |= {*mentioned, *code.co_freevars, *code.co_varnames}
        scope, keys = {"__name__": __name__}, []
        with self._visiting(function):
            for name in sorted(mentioned & function.__globals__.keys()):
                value = function.__globals__[name]
                with suppress(_Unfit):
                    # Other code's names, such as a method `check`, must not pull in `mixwell.check`.
                    if isinstance(value, ModuleType) and value.__name__ == "mixwell":
                        scope[name], key = self._module(value, mentioned)
                    else:
                        scope[name], key = self._named(name, value, frozen=True)
                    keys.append((name, key))
            cells = [self._constant(cell.cell_contents) for cell in function.__closure__ or ()]
            defaults = [self._constant(value) for value in function.__defaults__ or ()]
        numpy_types = frozenset(self.numpy_types if checked else ())
        # Guards name their lines.
        guards = checked and (code.co_filename, list(code.co_lines()), sorted(numpy_types))
        key = _digest(guards, _code_key(code), keys, [key for _, key in cells + defaults])
        if key not in _functions:
            closure = tuple(CellType(value) for value, _ in cells)
            copy: Any = FunctionType(
                with_whole_handlers(code),
                scope,
                None,
                tuple(value for value, _ in defaults),
                closure,
            )
            # Libraries loaded from the cache are linked by name, so names must not be reused.
            copy.__qualname__ = f"{function.__name__.strip('<>')}_{key}"
            copy.numpy_types, copy.returns = numpy_types, set()
            pipeline = _Guarded if checked else Unchecked
            _functions[key] = inlined(copy, boundscheck=checked, pipeline_class=pipeline)
        return _functions[key], key

    def _constant(self, value: Any) -> tuple[Any, object]:
        try:
            return self._named(None, value, frozen=True)
        except _Unfit:
            return object(), None

    def _methods_of(self, kind: type) -> dict[str, FunctionType]:
        members = self._members(kind)
        return {name: self._function(m)[0] for name, m in members if isinstance(m, FunctionType)}

    def _record(self, owner: Any, frozen: bool, order: tuple[str, ...] = ()) -> tuple[Any, object]:
        fields: dict[str, Any] = {}
        methods, keys = {}, []
        # The names of the engine's own tables would be mistaken for an author's.
        engines = getattr(sys.modules.get(type(owner).__module__), "INDEXES_SAFELY", False)
        with self._visiting(owner):
            for name, member in self._members(owner, {*self.names, *order}):
                with suppress(_Unfit):
                    if isinstance(member, MethodType) and member.__self__ is owner:
                        function = member.__func__
                        if name == "update" and isinstance(owner, SiteCode):
                            function = keeping_to_values(function)
                            fields["value_slots"] = value_slots(owner.values)
                        methods[name] = self._value(function)[0]
                    elif is_delegated(member):
                        fields[f"{name}_owner"], key = self._other_owner(
                            owner, name, member, frozen
                        )
                        methods[name] = self._function(forwarded(member, f"{name}_owner"))[0]
                        keys.append(key)
                    elif isinstance(member, Fixed):
                        methods[name] = self._value(member.as_method())[0]
                    elif isinstance(member, FunctionType | InPlace) or is_jitted(member):
                        methods[name] = self._function(_as_method(member))[0]
                    elif not callable(member):
                        fields[name], key = (
                            self._value(member, frozen)
                            if engines
                            else self._named(name, member, frozen)
                        )
                        keys.append(key)
                        if (
                            not order
                            and isinstance(fields[name], np.ndarray)
                            and type(member) is not Room
                        ):
                            fields[name] = fields[name].view()
                            fields[name].flags.writeable = False
        # numba cannot type an empty record.
        fields = fields or {"nothing": 0}
        record = self._record_class(type(owner), tuple(fields), methods)
        return record(*fields.values()), (record.__name__, keys)

    def _other_owner(
        self, holder: object, name: str, method: MethodType, frozen: bool
    ) -> tuple[Any, object]:
        """The object whose method the holder has. It may lead back to the holder, less that name."""
        if (id(holder), name) in self.forwarding:
            raise _Unfit
        self.forwarding.add((id(holder), name))
        visiting, self.open = self.open, self.open[:-1]
        try:
            return self._value(method.__self__, frozen)
        finally:
            self.open = visiting
            self.forwarding.remove((id(holder), name))

    def _record_class(
        self, kind: type, fields: tuple[str, ...], methods: dict[str, FunctionType]
    ) -> Any:
        key = _digest(fields, [(name, m.__qualname__) for name, m in methods.items()])
        name = f"{kind.__name__.strip('_')}_{key}"
        if name not in globals():
            # The cache pickles types by name, so the class must be found in this module.
            record = _named_tuple(name, fields, rename=True, module=__name__)
            record._fields, record.compiled_methods = fields, methods
            globals()[name] = record
            for method in methods:
                expose(method)
        return globals()[name]


def _memory_for(room: Room) -> Array:
    """The room's array. It starts on a line of the cache, so that no vector straddles two."""
    # Authors' code keeps a bound on the error beside each entry.
    memory = np.zeros(2 * room.size + _CACHE_LINE, room.dtype)
    first = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[first : first + room.size]


def _is_authors(function: Any) -> bool:
    """Whether it needs guards: all code does but the engine's, which sets `INDEXES_SAFELY`."""
    return not getattr(function, "__globals__", {}).get("INDEXES_SAFELY", False)


def _is_long_number(value: object) -> bool:
    """A fraction, a ball or the like, or a whole number past 64 bits."""
    if isinstance(value, int):
        return not -(2**63) <= value < 2**63
    return isinstance(value, SupportsFloat) and not isinstance(value, (*_PLAIN, np.ndarray, type))


def _as_method(function: Callable[..., Any]) -> Any:
    def call(self: Any, *arguments: Any) -> Any:
        return function(*arguments)

    return call


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr((_toolchain(), parts)).encode()).hexdigest()[:24]


def _code_key(code: CodeType) -> object:
    constants = [_code_key(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    shape = code.co_argcount, code.co_flags, code.co_varnames, code.co_freevars, code.co_names
    return code.co_code, code.co_exceptiontable, shape, constants


@cache
def _toolchain() -> object:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(sources).hexdigest(), numba.__version__, np.__version__, sys.version
