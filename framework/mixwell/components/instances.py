"""What a result records of a chain: its name, its options, and notes on its input."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from numbers import Number
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.capabilities import Advice
from mixwell.components.options import SUPPLIED
from mixwell.compose.all_graphs import AllGraphs, bound_of, max_degree_of
from mixwell.compose.events import EventChain, EventStep
from mixwell.compose.functions import FunctionChain
from mixwell.compose.local import LocalChain, unscheduled
from mixwell.continuous import Continuous, ContinuousChain
from mixwell.engine.lazy import split_laziness
from mixwell.graph import Graph
from mixwell.graph.largest_component import PREFIX
from mixwell.protocols import Chain
from mixwell.results import Instance
from mixwell.values import Reals

if TYPE_CHECKING:
    from mixwell.registry import Registry


def fields_of(component: object) -> dict[str, Any]:
    """The options that it was made with."""
    if type(component) is LocalChain:
        schedule = {"scan": component.scan} if component.scan != "random" else {}
        region = {} if component.region is None else {"region": component.region}
        return fields_of(component.base) | schedule | region
    kind = type(component)
    if isinstance(component, FunctionChain | EventStep) or not attrs.has(kind):
        return {}
    fields = [f for f in attrs.fields(kind) if f.init and f.name != SUPPLIED]
    return {field.alias: getattr(component, field.name) for field in fields}


def describe_instance(chain: Chain, registry: Registry) -> Instance:
    if isinstance(chain, EventChain):
        return describe_instance(chain.base, registry) | {"clock_rate": chain.rate}
    if type(chain) is Continuous:
        instance = describe_instance(chain.base, registry) | {"notes": changes_to_input(chain)}
        options = instance["options"] | {"continuous": True}
        return instance | {"options": options, "clock_rate": chain.rate}
    base, moving = split_laziness(chain)
    given = fields_of(base)
    options = {name: _shown(value, registry) for name, value in given.items()}
    name, notes = name_of_chain(base, registry), changes_to_input(chain)
    instance = Instance(chain=name, options=options, lazy=1 - moving, notes=notes)
    if defaults := negatable(type(unscheduled(base)), given):
        instance["defaults"] = defaults
    if isinstance(chain, ContinuousChain):
        instance["clock_rate"] = chain.rate
    return instance


def negatable(component: type, given: Mapping[str, object]) -> dict[str, bool | None]:
    """The defaults of the given switches that are turned off by --no-…, not by leaving them out."""
    fields = attrs.fields(component) if attrs.has(component) else ()
    switches = [field for field in fields if type(given.get(field.alias)) is bool]
    return {f.alias: f.default for f in switches if f.default is True or f.default is None}


def notes_on(chain: Chain) -> list[str]:
    """What the chain and those inside it read, and what of it they changed or do not use."""
    if type(chain) is Continuous:
        clock = [] if chain.rate == 1 else [f"its clock rings at the rate {chain.rate}"]
        return notes_on(chain.base) + clock
    base = split_laziness(chain)[0]
    own = Advice.of(base).notes
    notes = list(own()) if own else []
    for value in fields_of(base).values():
        for part in value if isinstance(value, tuple) else [value]:
            if isinstance(part, Graph) and not own:
                notes.append(part.summary())
            elif not isinstance(part, Number | str) and isinstance(part, Chain):
                notes += notes_on(part)
    return list(dict.fromkeys(notes)) if notes and max_degree_of(chain) is None else []


def changes_to_input(chain: Chain) -> list[str]:
    """The notes, without those that only say what was read."""
    return [note for note in notes_on(chain) if not re.fullmatch(r"read .* \([^()]*\)", note)]


def name_of_chain(chain: Chain, registry: Registry) -> str:
    if isinstance(chain, EventStep):
        return "events"
    if isinstance(chain, FunctionChain):
        return getattr(chain.step, "__name__", "step")
    return registry.name_of(unscheduled(chain))


def _shown(value: object, registry: Registry) -> object:
    if isinstance(value, Graph):
        return _graph(value)
    if isinstance(value, tuple):
        return tuple(_shown(item, registry) for item in value)
    if isinstance(value, Reals):
        digest = hashlib.sha256(np.asarray(value, "<f8").tobytes()).hexdigest()
        return {"source": f"({len(value):,} values)", "values": len(value), "sha256": digest}
    if isinstance(value, Chain):
        return name_of_chain(split_laziness(value)[0], registry)
    if hasattr(value, "source"):
        return {"source": value.source, **_path(value)}
    return getattr(value, "__name__", value)


def _graph(graph: Graph) -> Mapping[str, object]:
    if isinstance(graph, AllGraphs):
        return {"max_degree": bound_of(graph)}
    shown = {"source": graph.source, "vertices": graph.n, "edges": graph.m, "sha256": graph.digest}
    if graph.source.startswith(PREFIX):
        shown |= {"path": graph.source.removeprefix(PREFIX), "largest_component": True}
    return shown | _path(graph)


def _path(data: object) -> dict[str, str]:
    """The file with its folder and hints, where its name alone would not find it again."""
    typed = getattr(data, "typed", "")
    return {"path": typed} if typed and typed != getattr(data, "source", "") else {}
