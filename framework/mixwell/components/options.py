"""A component's fields as options: their types convert text."""

from __future__ import annotations

import ast
import difflib
import inspect
import textwrap
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from operator import gt, le, lt
from pathlib import Path
from typing import (
    Any,
    Literal,
    TypeAlias,
    TypeVar,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import attrs

from mixwell.compose.all_graphs import AllGraphs
from mixwell.compose.local import LocalChain
from mixwell.compose.region_chain import RegionChain
from mixwell.compose.sites import SiteChain
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.graph.largest_component import largest_component
from mixwell.numbers import exact, show_apart
from mixwell.sealed.seal import Scan

SUPPLIED = "chain"
LARGEST = "largest_component"
Made = TypeVar("Made")
Limit: TypeAlias = float | Fraction | None
_Field: TypeAlias = "attrs.Attribute[object]"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    known = sorted(known)
    if close := difflib.get_close_matches(name, known, n=1):
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(known)}" if known else "there are none"


@attrs.frozen
class Option:
    name: str
    kind: object
    default: Any
    python_only: bool = False
    several: bool = False
    """Whether it may also be a list of its kind."""
    reader: Callable[[object], object] | None = None
    """From the field's metadata: what converts a value, in place of its kind."""
    repeatable: bool = False
    """From the field's metadata: a command may give it several times, which makes a tuple."""

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING

    @property
    def typeable(self) -> bool:
        """False for functions, mappings and spaces, which only Python can pass."""
        python_only = self.python_only or get_origin(self.kind) in (Callable, Mapping)
        return not (
            python_only or self.name == "problem" or getattr(self.kind, "_is_protocol", False)
        )

    @property
    def choices(self) -> tuple[object, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    def convert(self, value: object) -> object:
        try:
            if value is None and self.default is None:
                return None
            if self.reader:
                return self.reader(value)
            listed = "," in value if isinstance(value, str) else isinstance(value, Iterable)
            return _convert(value, tuple[self.kind, ...] if self.several and listed else self.kind)  # type: ignore[name-defined]
        except InputError as error:
            if self.kind is Graph:
                raise
            raise InputError(f"{flag(self.name)}: {error}") from None


@cache
def options_of(component: type) -> list[Option]:
    hints = get_type_hints(component)
    found = []
    for field in attrs.fields(component):
        if field.init and field.name != SUPPLIED:
            kind, several = _kind_of(hints.get(field.name, object))
            python_only = field.metadata.get("python_only", False)
            reader = field.metadata.get("reader")
            option = Option(field.alias, kind, field.default, python_only, several, reader)
            found.append(attrs.evolve(option, repeatable=field.metadata.get("repeatable", False)))
    return found


def schedule_options(component: type) -> list[Option]:
    """Those of `LocalChain`, which any local chain takes unless it has its own of that name."""
    if not issubclass(component, SiteChain | RegionChain):
        return []
    own = attrs.fields_dict(component) if attrs.has(component) else {}
    options = Option("scan", Scan, "random"), Option("region", str, None)
    return [option for option in options if option.name not in own]


def take_schedule(component: type, values: dict[str, Any]) -> Callable[[Any], Any]:
    """Takes the `schedule_options` out of the values, and returns what applies them to a chain."""
    schedule = {}
    for option in schedule_options(component):
        if (value := values.pop(option.name, option.default)) != option.default:
            schedule[option.name] = value
    # Metropolis seldom accepts a whole region, so it is used for one only if it was asked for.
    rules = [option.choices for option in options_of(component) if option.name == "rule"]
    if "region" in schedule and rules and "heat-bath" in rules[0]:
        values.setdefault("rule", "heat-bath")
    return partial(LocalChain, **schedule) if schedule else lambda chain: chain


def graph_options(component: type) -> list[Option]:
    """That which any chain on a graph takes, unless it has its own of that name."""
    own = options_of(component)
    if all(option.kind is not Graph for option in own) or LARGEST in attrs.fields_dict(component):
        return []
    return [Option(LARGEST, bool, False)]


def on_largest_component(component: type, values: Mapping[str, object]) -> dict[str, object]:
    """The options, with each graph cut down. Links join what they do for this chain."""
    chosen = {option.name: option.default for option in options_of(component)} | dict(values)
    cut = dict(values)
    for name, graph in values.items():
        if isinstance(graph, AllGraphs):
            raise InputError(
                "--max-degree is about every simple, unweighted graph, so leave out --largest-component"
            )
        if isinstance(graph, Graph):
            directed = chosen.get("directed", False)
            strong = graph.follows_arcs(None if directed is None else bool(directed))
            cut[name] = largest_component(
                graph, strong=strong, weighted=chosen.get("weighted") is True
            )
    return cut


def help_of(component: type) -> dict[str, str]:
    """The string that follows each field in the class's source."""
    found = {
        LARGEST: "Keep only the largest component; if arcs are followed, a strongly connected one."
    }
    for owner in LocalChain, *reversed(component.__mro__[:-1]):
        with suppress(OSError, TypeError):
            definition = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0]
            for field, after in pairwise(ast.iter_child_nodes(definition)):
                match field, after:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = " ".join(text.split())
    return found


def _kind_of(hint: object) -> tuple[object, bool]:
    """The type that converts text, and whether a list of that type will do too."""
    if get_origin(hint) not in (Union, types.UnionType):
        return hint, False
    first, *others = (one for one in get_args(hint) if one is not type(None))
    if others and others not in ([tuple[first, ...]], [Sequence[first]]):  # type: ignore[valid-type]
        return object, False
    return first, bool(others)


def _convert(value: Any, kind: object) -> object:
    if kind is Graph:
        from mixwell.io import as_graph

        return as_graph(value)
    if kind in (Fraction, float):
        return exact(value) if kind is Fraction else float(exact(value))
    if kind is int:
        if (whole := exact(value)).denominator != 1:
            raise InputError(f"{value} is not a whole number")
        return int(whole)
    if kind is bool and isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if kind is bool and value not in (True, False):
        raise InputError(f"{value!r} is neither True nor False")
    if get_origin(kind) is Literal:
        choices = {str(choice): choice for choice in get_args(kind)}
        if str(value) not in choices:
            raise InputError(f"unknown value {value!r}; {did_you_mean(str(value), choices)}")
        return choices[str(value)]
    if get_origin(kind) is tuple and get_args(kind)[1:] == (...,):
        items = value.split(",") if isinstance(value, str) else value
        return tuple(_convert(item, get_args(kind)[0]) for item in items)
    return Path(value) if kind is Path else value


@dataclass_transform(frozen_default=True, field_specifiers=(attrs.field,))
def component(cls: type[Made]) -> type[Made]:
    """A class decorator like `attrs.frozen`, whose fields become the component's options. Each
    argument is converted as its annotation says."""

    def converter(name: str) -> Callable[[object], object]:
        return lambda value: next(o for o in options_of(made) if o.name == name).convert(value)

    def with_converters(_: type, fields: list[_Field]) -> list[_Field]:
        return [
            field
            if field.converter or field.name == SUPPLIED or not field.init
            else field.evolve(converter=converter(field.name.lstrip("_")))
            for field in fields
        ]

    made: type = attrs.frozen(cls, field_transformer=with_converters)
    return cast(type[Made], made)


def within(
    low: Limit = None, high: Limit = None, *, above: Limit = None
) -> Callable[[object, Any, Any], None]:
    """An attrs validator: low ≤ value ≤ high, and value > above, for those that are given."""

    def check(owner: object, field: _Field, value: Any) -> None:
        if isinstance(value, tuple):
            for one in value:
                check(owner, field, one)
            return
        for limit, breaks, rule in (
            (low, lt, "at least"),
            (high, gt, "at most"),
            (above, le, "more than"),
        ):
            if limit is not None and breaks(value, limit):
                wanted, given = show_apart(limit, value)
                raise InputError(
                    f"{flag(field.alias or field.name)} must be {rule} {wanted}, not {given}"
                )

    return check
