"""A chain as data in a certificate, and back. Only installed chains are ever built from it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.checker.claims import need
from mixwell.components import fields_of, name_of_chain
from mixwell.compose.all_graphs import AllGraphs, all_graphs, bound_of
from mixwell.compose.local import unscheduled
from mixwell.engine.lazy import split_laziness
from mixwell.graph import Graph, Linear, check_size
from mixwell.graph.arcs import pair_keys
from mixwell.io import FactorModel, TransitionMatrix
from mixwell.io.graphs.generators import generate, is_generator
from mixwell.proofs.certificates.fields import (
    StoredInstance,
    damage_to,
    fraction,
    restored,
    stored,
    whole,
    wholes,
)
from mixwell.protocols import Chain
from mixwell.values import Reals

if TYPE_CHECKING:
    from mixwell.registry import Registry

# What these give may change with numpy's version, so their names are only labels.
_RANDOM_GRAPHS = ("regular", "barabasi")


def store_instance(chain: Chain, registry: Registry) -> StoredInstance:
    """`installed` is false if the chain cannot be rebuilt from its name and options."""
    base, moving = split_laziness(chain)
    options = {name: _store(value) for name, value in fields_of(base).items()}
    known = any(entry.component is type(unscheduled(base)) for entry in registry.all("chain"))
    return {
        "chain": name_of_chain(base, registry).rpartition(":")[2],
        "installed": known and not any(map(_is_opaque, options.values())),
        "lazy": str(1 - moving),
        "options": options,
    }


def _is_opaque(value: object) -> bool:
    if type(value) is list:
        return any(map(_is_opaque, value))
    return type(value) is dict and "object" in value


def _store(value: object) -> object:
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float):
        return {"float": value.hex()}
    if isinstance(value, Fraction):
        return {"fraction": str(value)}
    if isinstance(value, tuple | Reals):
        return list(map(_store, value))
    if isinstance(value, AllGraphs):
        return {"max_degree": bound_of(value)}
    if isinstance(value, Graph):
        return {"graph": _store_graph(value)}
    if isinstance(value, TransitionMatrix):
        layout = {"starts": value.indptr.tolist(), "columns": value.indices.tolist()}
        entries = {"labels": _names(value.labels), "entries": list(map(str, value.probabilities))}
        if value.departures is not None:
            layout["departures"] = value.departures.tolist()
        return {"matrix": {"source": _label(value.source), **layout, **entries}}
    if isinstance(value, FactorModel):
        shape = {"sizes": list(value.cardinalities), "scopes": list(map(list, value.scopes))}
        tables = [list(map(str, table)) for table in value.tables]
        names = {"variables": _names(value.variables), "values": list(map(_names, value.values))}
        return {"factors": {"source": _label(value.source), **shape, "tables": tables, **names}}
    return {"object": type(value).__name__}


def _label(source: str) -> str:
    """Certificates are passed around, and folders are nobody else's business."""
    return os.path.basename(source)


def _names(names: Sequence[Hashable]) -> list[object]:
    return list(map(stored, names))


def _store_graph(graph: Graph) -> dict[str, object]:
    arcs = graph.arcs
    return {
        "source": _label(graph.source),
        "sha256": graph.digest,
        "vertices": graph.n,
        "directed": arcs.directed,
        "names": None if graph.names == range(graph.n) else _names(graph.names),
        "tails": arcs.tails.tolist(),
        "heads": arcs.heads.tolist(),
        "weights": None if arcs.weights is None else list(map(str, arcs.weights)),
        "sides": None if graph.sides is None else graph.sides.tolist(),
        **_store_linear(graph.linear),
    }


def _store_linear(linear: Linear | None) -> dict[str, object]:
    if linear is None:
        return {}
    terms, offset = list(map(str, linear.terms)), str(linear.offset)
    return {"linear": {"terms": terms, "offset": offset, "binary": linear.binary}}


def _restore_linear(body: Mapping[str, Any], size: int) -> Linear:
    terms = [fraction(term, "a linear term") for term in body["terms"]]
    need(len(terms) == size and type(body["binary"]) is bool, "the linear terms are misshapen")
    return Linear(terms, fraction(body["offset"], "the offset"), body["binary"])


def restore_options(options: Mapping[str, object]) -> dict[str, object]:
    restored_options = {}
    for name, value in options.items():
        with damage_to(name):
            restored_options[name] = _restore(value)
    return restored_options


def _restore(value: object) -> object:
    if type(value) is list:
        return tuple(map(_restore, value))
    if type(value) is not dict:
        need(type(value) is not float, "an option is not exact")
        return value
    ((kind, body),) = value.items()
    need(kind in _READERS, "an option cannot be rebuilt from the certificate")
    return _READERS[kind](body)


def _restore_graph(body: Mapping[str, Any]) -> Graph:
    size, source = whole(body["vertices"], "the number of vertices", 1), str(body["source"])
    check_size(size, len(body["tails"]))
    names = range(size) if body["names"] is None else list(map(restored, body["names"]))
    tails, heads = (np.array(wholes(body[end], "edges"), np.int64) for end in ("tails", "heads"))
    weights = body["weights"] and [fraction(weight, "a weight") for weight in body["weights"]]
    counts = {len(tails), len(heads), len(tails if weights is None else weights)}
    need(len(names) == size and len(counts) == 1, "the graph's parts differ in length")
    need(body["directed"] in (None, False, True), "directed must be true, false or null")
    sides = body.get("sides")
    fits = sides is None or (len(wholes(sides, "sides")) == size and set(sides) <= {-1, 0, 1})
    need(fits, "sides must give -1, 0 or 1 for each vertex")
    graph = Graph.from_arcs(
        names, tails, heads, weights=weights, directed=body["directed"], source=source, sides=sides
    )
    if "linear" in body:
        graph = attrs.evolve(graph, linear=_restore_linear(body["linear"], size))
    need(graph.digest == body["sha256"], "the graph does not match its digest")
    if is_generator(source) and not source.lower().startswith(_RANDOM_GRAPHS):
        is_named = _may_be_named(source, graph) and same_graph(generate(source), graph)
        need(is_named, f"the graph is not {source[:80]}")
    return graph


def _may_be_named(source: str, graph: Graph) -> bool:
    """False if the graph of that name must be larger, so that a short file cannot have it built."""
    name, n = source.strip().lower(), graph.n
    if (
        math.prod(
            int(size.lstrip("0")[:20] or 0) for size in re.findall(r"\d+", name.replace("_", ""))
        )
        > n
    ):
        return False
    least = n * (n - 1) // 2 if name.startswith("complete") else n - 1
    return graph.m >= least or name.startswith("empty")


def same_graph(one: Graph, other: Graph, *, declared: bool = True) -> bool:
    """With weights and repeats, but whatever the vertices are called.

    If `declared`, they must also say the same about their direction and their sides.
    """
    oriented = False not in (one.arcs.directed, other.arcs.directed)
    if one.digest != other.digest or _links(one, oriented) != _links(other, oriented):
        return False
    if _store_linear(one.linear) != _store_linear(other.linear):
        return False
    sides = [None if graph.sides is None else graph.sides.tolist() for graph in (one, other)]
    return not declared or (one.arcs.directed == other.arcs.directed and sides[0] == sides[1])


def _links(graph: Graph, oriented: bool) -> object:
    arcs = graph.arcs
    keys = pair_keys(arcs.tails, arcs.heads)
    if not oriented:
        keys = np.minimum(keys, pair_keys(arcs.heads, arcs.tails))
    if arcs.weights:
        return sorted(zip(keys.tolist(), arcs.weights, strict=True))
    return np.sort(keys).tobytes()


def _restore_matrix(body: Mapping[str, Any]) -> TransitionMatrix:
    labels, starts = list(map(restored, body["labels"])), wholes(body["starts"], "row starts")
    columns = wholes(body["columns"], "columns")
    entries = [fraction(entry, "a probability") for entry in body["entries"]]
    fits = len(starts) == len(labels) + 1 and starts[0] == 0
    fits = fits and starts[-1] == len(columns) == len(entries) and min(entries) > 0
    for first, end in pairwise(starts):
        rising = all(a < b for a, b in pairwise([-1, *columns[first:end], len(labels)]))
        fits = fits and 0 <= first < end and rising and sum(entries[first:end]) == 1
    need(fits, "the matrix is not stochastic")
    layout = np.array(starts, np.int32), np.array(columns, np.int32)
    seen = np.array(wholes(body["departures"], "departures")) if "departures" in body else None
    return TransitionMatrix(labels, *layout, entries, source=str(body["source"]), departures=seen)


def _restore_factors(body: Mapping[str, Any]) -> FactorModel:
    sizes = tuple(wholes(body["sizes"], "sizes"))
    scopes = tuple(tuple(wholes(scope, "scopes")) for scope in body["scopes"])
    tables = tuple(tuple(fraction(entry, "an entry") for entry in t) for t in body["tables"])
    model = FactorModel(sizes, scopes, tables, str(body["source"]))
    if "variables" not in body:
        return model
    values = [list(map(restored, names)) for names in body["values"]]
    return attrs.evolve(model, variables=list(map(restored, body["variables"])), values=values)


_READERS: Mapping[str, Callable[..., object]] = {
    "float": float.fromhex,
    "fraction": lambda text: fraction(text, "an option"),
    "graph": _restore_graph,
    "max_degree": all_graphs,
    "matrix": _restore_matrix,
    "factors": _restore_factors,
}
