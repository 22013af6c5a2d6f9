"""Graphs from nodes and edges that carry attributes, such as a label or a weight."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import attrs

from mixwell import Graph, InputError, as_graph
from mixwell.io import as_names

Attributes = dict[str, Any]


def attributed(
    nodes: Sequence[tuple[Hashable, Attributes]],
    links: Sequence[tuple[Hashable, Hashable, Attributes]],
    directed: bool | None,
) -> Graph:
    """Name the vertices by label if the ids are serial numbers and the labels all differ."""
    import networkx as nx

    network: Any = nx.MultiDiGraph()
    network.add_nodes_from((name, {}) for name, _ in nodes)
    distinct = len(network) == len(nodes)
    for name, node in nodes:
        network.nodes[name].update(node)
    for tail, head, edge in links:
        given = [edge[key] for key in ("weight", "Weight", "value") if key in edge]
        if given[:1] == [None]:
            raise InputError(f"the link from {tail!r} to {head!r} has a weight of null; give one")
        network.add_edge(tail, head, weight=given[0] if given else None)
    if not distinct or len(network) != len(nodes):
        raise InputError("each node needs an id of its own, and each link must end at a node")
    graph = as_graph(network)
    graph = attrs.evolve(graph, arcs=attrs.evolve(graph.arcs, directed=directed))
    ids = [str(name) for name, _ in nodes]
    choices: list[Sequence[object]] = [ids]
    if all(re.fullmatch(r"n?\d+", name) for name in ids):
        choices[:0] = [[node.get(key, "") for _, node in nodes] for key in ("label", "name")]
    return _named(graph, choices)


def as_listed(parse: Callable[[bool], Any]) -> Graph:
    """networkx forgets which way an edge was written, which tells both ways from twice over."""
    graph = _labelled(parse(False))
    if graph.arcs.directed or len(graph.arcs.tails) - graph.arcs.loops < 2 * graph.m:
        return graph
    return attrs.evolve(graph, arcs=attrs.evolve(_labelled(parse(True)).arcs, directed=False))


def _labelled(network: Any) -> Graph:
    def completed(own: Attributes, kind: str) -> Attributes:
        defaults = network.graph.get(f"{kind}_default")
        return defaults | own if defaults and isinstance(defaults, dict) else own

    nodes = [(name, completed(node, "node")) for name, node in network.nodes.items()]
    links = [(tail, head, completed(edge, "edge")) for tail, head, edge in network.edges(data=True)]
    return attributed(nodes, links, network.is_directed())


def from_neighbours(neighbours: dict[str, list[str]]) -> Graph:
    position = {name: k for k, name in enumerate(neighbours)}
    listed = (head for others in neighbours.values() for head in others)
    heads = [position.setdefault(head, len(position)) for head in listed]
    tails = [tail for tail, others in enumerate(neighbours.values()) for _ in others]
    return _named(Graph.from_arcs(list(position), tails, heads, directed=None), [list(position)])


def _named(graph: Graph, choices: Sequence[Sequence[object]]) -> Graph:
    """By the first list of labels that gives every vertex a name of its own."""
    for choice in choices:
        if all(isinstance(label, str | int) and label != "" for label in choice):
            names = as_names([str(label) for label in choice])
            if len(set(names)) == graph.n:
                return attrs.evolve(graph, names=names)
    return graph
