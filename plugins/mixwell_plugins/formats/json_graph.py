"""JSON, as networkx, Cytoscape and D3 write a graph."""

import json
from collections import Counter
from collections.abc import Hashable
from typing import Any, cast

from mixwell import Graph, InputError
from mixwell.io import Entries, InputFile, Reader, library_reader, quoted
from mixwell_plugins.formats.shared.attributes import (
    attributed,
    from_neighbours,
)
from mixwell_plugins.formats.shared.sizes import check_size


def read_json(file: InputFile) -> Graph:
    """networkx's node-link, adjacency and Cytoscape layouts, or a list of neighbours by vertex."""
    text = file.text
    check_size(file, text.count("{") + text.count("["))
    with library_reader("JSON for a graph"):
        data = json.loads(text, object_pairs_hook=_without_repeats)
        match data:
            case {"type": "BinaryQuadraticModel"}:
                raise InputError(
                    "this is dimod's JSON, which is not read; in Python, load it with "
                    "dimod.BinaryQuadraticModel.from_serializable and pass the model as the graph"
                )
            case {"nodes": _, "edges": _, "links": _}:
                raise InputError("it has both edges and links; keep one list")
            case {"nodes": nodes, "adjacency": rows}:
                return _from_adjacency(data, nodes, rows)
            case {"nodes": nodes, "edges": edges} | {"nodes": nodes, "links": edges}:
                ids = [node.get("id", k) for k, node in enumerate(nodes)]
            case {"elements": {"nodes": nodes}}:
                nodes = [node["data"] for node in nodes]
                edges = [edge["data"] for edge in data["elements"].get("edges", [])]
                ids = _cytoscape_ids(nodes, edges)
            case dict() if data and all(isinstance(ends, list) for ends in data.values()):
                return _from_lists(data)
            case _:
                raise InputError("this JSON holds no graph; write it with networkx.node_link_data")
        links = [(_frozen(edge["source"]), _frozen(edge["target"]), edge) for edge in edges]
        named = list(zip(map(_frozen, ids), nodes, strict=True))
        return attributed(named, links, _direction(data, edges))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {quoted(key)} stands twice in one object; merge the two")
    return found


def _frozen(name: Any) -> Hashable:
    """JSON writes a tuple as a list."""
    return tuple(map(_frozen, name)) if isinstance(name, list) else cast(Hashable, name)


def _cytoscape_ids(nodes: list[Any], edges: list[Any]) -> list[Any]:
    """Cytoscape's edges go by the nodes' id, and networkx's by their value."""
    ids = [node["id"] for node in nodes]
    ends = {_frozen(edge[end]) for edge in edges for end in ("source", "target")}
    return ids if ends <= set(ids) else [node.get("value", node["id"]) for node in nodes]


def _direction(data: dict[str, Any], edges: list[Any]) -> bool | None:
    parts = [data, *(data.get(key) for key in ("graph", "data")), *edges]
    said = {str(part.get("directed")).lower() for part in parts if isinstance(part, dict)}
    said.discard("none")
    if odd := said - {"true", "1", "false", "0"}:
        raise InputError(f"directed must be true or false, not {quoted(min(odd))}")
    if len(kinds := {word in ("true", "1") for word in said}) > 1:
        raise InputError("directed and undirected links are mixed; write each edge as two arcs")
    return kinds.pop() if kinds else None


def _from_adjacency(data: dict[str, Any], nodes: list[Any], rows: list[Any]) -> Graph:
    ids, directed = [_frozen(node["id"]) for node in nodes], _direction(data, [])
    listed = zip(ids, rows, strict=True)
    links = [(tail, _frozen(edge["id"]), edge) for tail, row in listed for edge in row]
    times = Counter((tail, head, str(edge | {"id": 0})) for tail, head, edge in links)
    if directed is False and all(times[v, u, rest] == k for (u, v, rest), k in times.items()):
        # Each edge is listed at both its ends, but each loop once.
        position = {name: k for k, name in enumerate(ids)}
        links = [link for link in links if position[link[0]] <= position[link[1]]]
    return attributed(list(zip(ids, nodes, strict=True)), links, directed)


def _from_lists(data: dict[str, list[Any]]) -> Graph:
    neighbours = {name: list(map(_name, ends)) for name, ends in data.items()}
    lengths = set(map(len, neighbours.values()))
    apart = all(neighbours.keys().isdisjoint(ends) for ends in neighbours.values())
    if len(neighbours) > 1 and apart and (len(lengths - {0}) == 1):
        first, second, *_ = map(quoted, neighbours)
        raise InputError(
            f"{first} and {second} may be the columns of a table, or vertices; save a table as CSV, "
            "or else give each neighbour a list too, which may be empty"
        )
    return from_neighbours(neighbours)


def _name(name: object) -> str:
    if not isinstance(name, str | int):
        raise InputError(f"{quoted(name)} is not the name of a vertex")
    return str(name)


def read_rows(file: InputFile) -> Entries:
    if file.text.lstrip().startswith("{"):
        raise InputError("this looks like a graph file or a JSON object; walk --graph reads graphs")
    return file.runs() if file.holds("runs") else file.table()


READER = Reader(
    "JSON: a graph in one of networkx's layouts, or the rows of a matrix.",
    graph=read_json,
    matrix=read_rows,
    extensions=(".json", ".cyjs"),
    signature=r'\A\s*\{\s*"',
)
