"""The chain that a certificate is about: rebuilt from it, or given and held against it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING

import attrs

from mixwell.checker.claims import need
from mixwell.components import Option, fields_of, options_of, schedule_options
from mixwell.compose.local import unscheduled
from mixwell.engine.lazy import Lazy, split_laziness
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.graph.largest_component import PREFIX, largest_component
from mixwell.io.graphs.generators import is_generator
from mixwell.proofs.certificates import version_1
from mixwell.proofs.certificates.fields import Certificate, StoredInstance, fraction
from mixwell.proofs.certificates.instances import restore_options, same_graph, store_instance
from mixwell.protocols import Chain

if TYPE_CHECKING:
    from mixwell.registry import Entry, Registry


class Unavailable(Exception):
    """The chain is not at hand, so nothing can be said of the certificate."""


def subject_of(
    document: Certificate, chain: Chain | str | None, graph: Graph | None, registry: Registry
) -> tuple[Chain, list[str]]:
    """The chain to check, and notes on how an earlier version's graph is to be understood."""
    instance, old = document["instance"], document["format_version"] == 1
    stored, entry = instance["options"], None
    if chain is None or isinstance(chain, str):
        entry = _entry(instance, chain, registry)
        names = {option.name for option in entry.options}
    else:
        names = set(fields_of(split_laziness(chain)[0]))
    held = {
        name: value for name, value in stored.items() if type(value) is dict and "graph" in value
    }
    graphs = {name: one for name, one in restore_options(held).items() if isinstance(one, Graph)}
    notes, changed = [], old and not names.isdisjoint(version_1.CHANGED_OPTIONS)
    if changed:
        read = [graph] if graph else graphs.values()
        notes = [version_1.note_on(one, stored) for one in read if not is_generator(one.source)]
        graphs = {name: version_1.graph_as_used(one, stored) for name, one in graphs.items()}
    if graph is not None:
        mine = version_1.graph_as_used(graph, stored) if changed else graph
        parts = [mine]
        if any(one.source.startswith(PREFIX) for one in graphs.values()):
            ways = product((False, True), repeat=2)
            parts += [largest_component(mine, strong=s, weighted=w) for s, w in ways]
            notes.append("the certificate is about the graph's largest component only")
        pairs = product(parts, graphs.values())
        # Version 1 has no sides, and did not read from an edge list whether it is directed.
        alike = (same_graph(part, one, declared=not old) for part, one in pairs)
        need(any(alike), f"it is not about the graph {graph!r}")
    if entry is None:
        assert isinstance(chain, Chain)
        _require_same(chain, instance, graphs, registry, old=old, changed=changed)
        return chain, notes
    rest = {name: value for name, value in stored.items() if name not in graphs}
    if entry.ready is None:
        options = restore_options(rest) | graphs
    else:
        options = restore_options({name: rest[name] for name in rest.keys() & names})
    for option in entry.options:
        # Text given to any other kind of option would be taken for a file to open.
        plain = option.kind is str or option.choices or option.name not in options
        need(plain or type(options[option.name]) is not str, "an option has the wrong type")
    built: Chain = entry.build(options)
    hold = 1 - (1 - fraction(instance["lazy"], "the laziness")) / split_laziness(built)[1]
    built = Lazy(built, hold) if hold else built
    if entry.ready is not None:
        _require_same(built, instance, graphs, registry, old=old, changed=changed)
    return built, notes


def _entry(instance: StoredInstance, chain: str | None, registry: Registry) -> Entry:
    name = instance["chain"]
    if chain is None and not instance["installed"]:
        raise Unavailable(
            f"the chain {name[:80]} was defined in Python; name it with --chain FILE.py:NAME, "
            "or pass it to verify as chain="
        )
    try:
        return registry.find("chain", name) if chain is None else registry.locate("chain", chain)
    except InputError as error:
        raise Unavailable(str(error)) from None


def _require_same(
    chain: Chain,
    instance: StoredInstance,
    graphs: Mapping[str, Graph],
    registry: Registry,
    *,
    old: bool,
    changed: bool,
) -> None:
    base, given = split_laziness(chain)[0], store_instance(chain, registry)
    options, stored = fields_of(base), instance["options"]
    same = given["lazy"] == instance["lazy"] and stored.keys() <= options.keys()
    inner = type(unscheduled(base))
    own = options_of(inner) if attrs.has(inner) and options else []
    for option in own + schedule_options(inner):
        name, value = option.name, options.get(option.name, option.default)
        if changed and name in version_1.CHANGED_OPTIONS:
            continue
        if name not in stored:
            same &= not option.required and value == _default(option, base)
        elif name not in graphs or not isinstance(value, Graph):
            # In version 1, a switch that was left out was stored as false.
            left_out = old and value is None and stored[name] is False
            same &= left_out or _claim(given["options"].get(name)) == _claim(stored[name])
        elif changed:
            same &= version_1.sees_as_then(value, options, graphs[name])
        else:
            same &= same_graph(value, graphs[name], declared=not old)
    need(same, f"the certificate is about {instance['chain'][:80]} with other options or data")


def _default(option: Option, owner: object) -> object:
    default = option.default
    if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
        default = default.factory(owner) if default.takes_self else default.factory()
    return option.convert(default)


def _claim(value: object) -> object:
    """A stored option without its labels."""
    if isinstance(value, Mapping):
        labels = ("source", "names", "labels", "variables", "values", "departures")
        return {key: _claim(item) for key, item in value.items() if key not in labels}
    return value
