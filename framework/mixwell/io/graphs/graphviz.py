"""Graphviz files, parsed by pydot. networkx's conversion would drop subgraphs and defaults."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import accumulate, product
from typing import Any

import attrs

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.files import check_bytes, library_reader
from mixwell.io.graphs.networkx_files import choose, labelled
from mixwell.io.matrices.objects import Network

_BRACE = re.compile(
    r'"(?:[^"\\]|\\.)*+"|/\*.*?\*/|(?://|^#)[^\n]*|([{}])', re.DOTALL | re.MULTILINE
)
_ID = re.compile(r'"((?:[^"\\]|\\.)*)"|<.*>|[^:]*', re.DOTALL)
# pydot's time doubles with each level of braces.
_DEEPEST = 5
_Links = list[tuple[str, str, dict[str, str]]]


def read_graphviz(text: str, index: int | None) -> Graph:
    import networkx as nx

    depths = accumulate({"{": 1, "}": -1}.get(brace, 0) for brace in _BRACE.findall(text))
    if (depth := max(depths, default=0)) > _DEEPEST:
        raise InputError(f"its braces are nested past the limit of {_DEEPEST}; flatten it")
    most = limits.GRAPHVIZ_BYTES if depth <= 2 else limits.GRAPHVIZ_BYTES // 4
    check_bytes(len(text), most, "save so large a graph as an edge list or GraphML")
    with library_reader("Graphviz"):
        from pydot.dot_parser import GraphParser

        parsed = choose(list(GraphParser.parser.parse_string(text, parse_all=True)), index).obj_dict
        directed = parsed["type"].lower() == "digraph"
        # In a strict graph, an edge that is named again is the same edge.
        kinds = (nx.Graph, nx.DiGraph) if parsed["strict"] else (nx.MultiGraph, nx.MultiDiGraph)
        network: Network = kinds[directed]()
        _add(parsed, {}, network, links := _Links())
        network.add_edges_from(links)
    graph = labelled(network)
    if not directed and not parsed["strict"]:
        listed: Network = nx.MultiDiGraph()
        listed.add_nodes_from(network)
        listed.add_edges_from(links)
        graph = attrs.evolve(graph, arcs=attrs.evolve(labelled(listed).arcs, directed=False))
    arrows = any("dir" in edge for _, _, edge in links)
    return attrs.evolve(graph, unread=("the attribute dir",) if arrows else ())


def _add(
    graph: Mapping[str, Any], defaults: dict[str, str], network: Network, links: _Links
) -> list[str]:
    """Follow a graph's statements in order, and give the nodes that they name."""
    groups = [*graph["nodes"].values(), *graph["edges"].values(), *graph["subgraphs"].values()]
    names: list[str] = []
    heads: list[str] = []
    last = None
    for part in sorted((part for group in groups for part in group), key=lambda p: p["sequence"]):
        given = {name: _unquoted(value or "") for name, value in part["attributes"].items()}
        if part["type"] == "edge":
            tail, head = part["points"]
            # In a -> {b -> c} -> d, the middle ends one edge and starts the next.
            tails = heads if tail is last else _ends(tail, defaults, network, links)
            heads, last = _ends(head, defaults, network, links), head
            if len(links) + len(tails) * len(heads) > limits.GRAPHVIZ_BYTES:
                raise InputError(f"it is past the limit of {limits.GRAPHVIZ_BYTES:,} edges")
            links += [(*ends, defaults | given) for ends in product(tails, heads)]
            network.add_nodes_from(tails + heads)
            names += tails + heads
        elif part["type"] != "node":
            names += _add(part, defaults, network, links)
        elif part["name"].lower() == "edge":
            defaults = defaults | given
        elif part["name"].lower() not in ("node", "graph"):
            names.append(_unquoted(part["name"]))
            network.add_nodes_from([(names[-1], given)])
    return list(dict.fromkeys(names))


def _ends(
    end: str | Mapping[str, Any], defaults: dict[str, str], network: Network, links: _Links
) -> list[str]:
    return [_unquoted(end)] if isinstance(end, str) else _add(end, defaults, network, links)


def _unquoted(text: str) -> str:
    """Without its quotes, and without the port that may follow a node's name."""
    found = _ID.match(text)
    assert found
    return found[0] if found[1] is None else found[1].replace('\\"', '"')
