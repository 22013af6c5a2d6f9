"""Builds a chain from its name, and says what a chain is for the record."""

from __future__ import annotations

from typing import Any

import attrs

from mixwell.engine.wrappers import FunctionChain, Lazy, split_laziness
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.numbers import exact
from mixwell.options import SUPPLIED
from mixwell.protocols import Chain
from mixwell.registry import Registry, installed


def create(
    name: str, /, *, lazy: Any = 0, registry: Registry | None = None, **options: Any
) -> Chain:
    """The chain registered under this name. Options are those of the command line.

    The name may also be `path/to/file.py:name`.

    >>> create("colorings", graph="cycle:4", colors=5).space.member()
    (0, 1, 0, 1)
    """
    try:
        hold = exact(lazy)
    except InputError as error:
        raise InputError(f"--lazy: {error}") from None
    chain: Chain = (registry or installed()).locate("chain", name).build(options)
    return Lazy(chain, hold) if hold else chain


def describe_instance(chain: Chain, registry: Registry) -> dict[str, Any]:
    base, moving = split_laziness(chain)
    options = {name: _shown(value, registry) for name, value in fields_of(base).items()}
    return {"chain": name_of_chain(base, registry), "options": options, "lazy": 1 - moving}


def name_of_chain(chain: Chain, registry: Registry) -> str:
    if isinstance(chain, FunctionChain):
        return getattr(chain.step, "__name__", "step")
    return registry.name_of(chain)


def fields_of(component: Any) -> dict[str, Any]:
    """The options that it was made with."""
    if isinstance(component, FunctionChain) or not attrs.has(type(component)):
        return {}
    fields = [f for f in attrs.fields(type(component)) if f.init and f.name != SUPPLIED]
    return {field.alias: getattr(component, field.name) for field in fields}


def _shown(value: Any, registry: Registry) -> Any:
    if isinstance(value, Graph):
        return _graph(value)
    if isinstance(value, tuple):
        return tuple(_shown(item, registry) for item in value)
    if isinstance(value, Chain):
        return name_of_chain(split_laziness(value)[0], registry)
    if hasattr(value, "source"):
        return {"source": value.source}
    return getattr(value, "__name__", value)


def _graph(graph: Graph) -> dict[str, Any]:
    return {"source": graph.source, "vertices": graph.n, "edges": graph.m, "sha256": graph.digest}
