"""The values that an author's code can read, kept so as to notice when they change."""

from __future__ import annotations

import inspect
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from numbers import Number
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from mixwell.engine.kernel import names_in
from mixwell.graph import Graph
from mixwell.numbers import Ball

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "numba", "networkx", "attr", "flint"}
_ATOMS = (Number, Ball, str, bytes, type(None), Graph)
_ABSENT = object()


def global_randomness() -> object:
    """The state of the generators behind `random` and `numpy.random`."""
    _, words, *rest = np.random.get_state(legacy=True)
    return random.getstate(), words.tobytes(), rest  # type: ignore[union-attr]


class Readings:
    """Each attribute, global and closed-over variable that a function mentions, or that those
    which it calls do. A method is not among them, as what has been sealed no longer needs it."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._names: set[str] = set()
        self.authors_code: set[CodeType] = set()
        self._getters: dict[tuple[int, str], Callable[[], object]] = {}
        # Methods mention further attributes, so go round until no new name turns up.
        named = -1
        while named < len(self._names):
            named = len(self._names)
            self._visit(function, set())
        self._kept = {key: _copied(read()) for key, read in self._getters.items()}

    def changed(self) -> list[str]:
        """The names of those that have changed since this was last asked."""
        keys = [key for key, read in self._getters.items() if not _same(read(), self._kept[key])]
        self._kept |= {key: _copied(self._getters[key]()) for key in keys}
        return [name for _, name in keys]

    def reach_a_generator(self) -> bool:
        """Whether the code mentions `random` or `numpy.random`, or a function from either."""
        owners = (getattr(value, "__self__", value) for value, _ in self._kept.values())
        kinds = random.Random | np.random.RandomState
        return "random" in self._names or any(o is random or isinstance(o, kinds) for o in owners)

    def ignore(self, names: list[str]) -> None:
        self._getters = {key: read for key, read in self._getters.items() if key[1] not in names}

    def _watch(self, holder: object, name: str, read: Callable[[], object], seen: set[int]) -> None:
        self._getters[id(holder), name] = read
        self._visit(read(), seen)

    def _visit(self, value: Any, seen: set[int]) -> None:
        if isinstance(value, _ATOMS) or id(value) in seen:
            return
        seen.add(id(value))
        if isinstance(value, MethodType):
            self._visit(value.__func__, seen)
            self._visit(value.__self__, seen)
        elif isinstance(value, partial):
            for part in value.func, *value.args, *value.keywords.values():
                self._visit(part, seen)
        elif isinstance(value, FunctionType):
            self._visit_function(value, seen)
        elif hasattr(value, "__wrapped__"):
            self._visit(value.__wrapped__, seen)
        elif not (
            isinstance(value, ModuleType) and _home(value.__name__) in {*_LIBRARIES, "mixwell"}
        ):
            self._visit_attributes(value, seen)

    def _visit_function(self, function: FunctionType, seen: set[int]) -> None:
        if (home := _home(function.__module__)) in _LIBRARIES:
            return
        mentioned = set(names_in(function.__code__))
        self._names |= mentioned
        if home != "mixwell":
            self.authors_code.add(function.__code__)
        scope = function.__globals__
        for name in mentioned & scope.keys() if home != "mixwell" else ():
            self._watch(scope, name, partial(scope.get, name), seen)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            self._watch(cell, name, partial(_contents, cell), seen)
        for k, default in enumerate(function.__defaults__ or ()):
            self._watch(function, f"default {k + 1}", partial(_itself, default), seen)

    def _visit_attributes(self, owner: object, seen: set[int]) -> None:
        kind = type(owner)
        for name in [*self._names, "__call__"]:
            member = inspect.getattr_static(owner, name, _ABSENT)
            if isinstance(member, property):
                self._visit(member.fget, seen)
            elif isinstance(member, FunctionType) and hasattr(kind, name):
                # With those that `super()` may reach.
                for base in kind.__mro__:
                    self._visit(vars(base).get(name), seen)
            elif isinstance(member, MemberDescriptorType) or not (
                member is _ABSENT or isinstance(member, cached_property) or name == "__call__"
            ):
                self._watch(owner, name, partial(_stored, owner, name), seen)


def _home(module: str | None) -> str:
    return str(module).partition(".")[0]


def _itself(value: object) -> object:
    return value


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


def _stored(owner: object, name: str) -> object:
    """The attribute, if it is there without being computed."""
    member = inspect.getattr_static(owner, name, _ABSENT)
    if isinstance(owner, type) or not isinstance(member, MemberDescriptorType):
        return member
    try:
        return member.__get__(owner)
    except AttributeError:
        return _ABSENT


def _copied(value: Any) -> tuple[object, object]:
    """The value, and what it holds now."""
    return value, _containers_copied(_state(value))


def _containers_copied(value: Any) -> object:
    if type(value) in (list, tuple, deque):
        return type(value)(map(_containers_copied, value))
    if isinstance(value, dict):
        return {key: _containers_copied(item) for key, item in value.items()}
    return value.copy() if isinstance(value, set | bytearray) else value


def _state(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return repr(getattr(value, "bit_generator", value).__getstate__())
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return value.getstate()
    # An iterator, such as `itertools.count()`, shows how far it has got.
    return repr(value) if isinstance(value, Iterator) else value


def _same(value: object, kept: tuple[object, object]) -> bool:
    if value is not kept[0] and not (type(value) is type(kept[0]) and isinstance(value, Number)):
        return False
    try:
        return (state := _state(value)) is kept[1] or bool(state == kept[1])
    except Exception:
        # Entries that are not the very same, and cannot be compared.
        return False
