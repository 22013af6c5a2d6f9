"""Samples as networkx graphs and as DataFrames."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

from mixwell.components import fields_of
from mixwell.engine.lazy import split_laziness
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.protocols import Chain, State
from mixwell.spaces.listed import describe, name_of
from mixwell.values import data_frame

if TYPE_CHECKING:
    import networkx as nx


def _graph_of(chain: Chain) -> tuple[Graph | None, bool]:
    """The graph that the chain was given, and whether the chain follows its arcs."""
    options = fields_of(split_laziness(chain)[0])
    graph = next((value for value in options.values() if isinstance(value, Graph)), None)
    return graph, bool(graph and "directed" in options and graph.follows_arcs(options["directed"]))


def _edges(chain: Chain, state: State) -> list[tuple[Hashable, Hashable]] | None:
    """If the space describes the state as a list of pairs."""
    words = describe(chain.space, state)
    if isinstance(words, list) and all(isinstance(x, list) and len(x) == 2 for x in words):
        return [(tail, head) for tail, head in words]
    return None


def by_name(chain: Chain, states: list[State]) -> list[Any]:
    on_graph = _graph_of(chain)[0] is not None
    named = (_edges(chain, state) if on_graph else None for state in states)
    return [
        name_of(chain.space, state) if edges is None else edges
        for state, edges in zip(states, named, strict=True)
    ]


def to_networkx(chain: Chain, state: State) -> nx.Graph[Hashable]:
    import networkx as nx

    graph, directed = _graph_of(chain)
    edges, words = _edges(chain, state), describe(chain.space, state)
    values = words if isinstance(words, Mapping) else {}
    if graph is None or (edges is None and not values):
        raise InputError("these samples are neither graphs nor values on a graph's vertices")
    network: nx.Graph[Hashable] = nx.DiGraph() if directed else nx.Graph()
    network.add_nodes_from(graph.names)
    if graph.sides is not None:
        sides = dict(zip(graph.names, graph.sides.tolist(), strict=True))
        nx.set_node_attributes(network, sides, "bipartite")
    if edges is None:
        edges = [(graph.names[u], graph.names[v]) for u, v in graph.edges().tolist()]
        network.add_nodes_from((name, {"value": value}) for name, value in values.items())
    network.add_edges_from(edges)
    return network


def to_table(chain: Chain, state: State) -> Any:
    import networkx as nx

    graph, edges = _graph_of(chain)[0], _edges(chain, state)
    if graph is None or edges is None:
        raise InputError("these samples are not graphs; to_frame() has a row for each")
    network, names = to_networkx(chain, state), list(graph.names)
    if graph.sides is None or network.is_directed():
        return data_frame(nx.to_numpy_array(network).astype(int), index=names, columns=names)
    rows, columns = (
        [names[v] for v in range(graph.n) if graph.sides[v] == side] for side in (0, 1)
    )
    cells = nx.bipartite.biadjacency_matrix(network, rows, columns).toarray().astype(int)
    return data_frame(cells, index=rows, columns=columns)


def to_frame(chain: Chain, states: list[State]) -> Any:
    if _graph_of(chain)[0] is None or _edges(chain, states[0]) is None:
        return data_frame({"state": by_name(chain, states)})
    rows = [(k, *edge) for k, edges in enumerate(by_name(chain, states)) for edge in edges]
    return data_frame(rows, columns=["sample", "source", "target"])
