"""GML, GraphML, GEXF, JSON, adjacency lists, graph6 and sparse6, checked and then read by networkx."""

from __future__ import annotations

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import compress, repeat
from typing import Any, TypeVar, cast
from xml.parsers import expat

import attrs

from mixwell import limits
from mixwell.errors import InputError, located
from mixwell.graph import Graph, counted
from mixwell.io.files import at_line, check_bytes, library_reader, line_of, quoted
from mixwell.io.graphs.objects import from_networkx, with_direction
from mixwell.io.matrices.objects import Network
from mixwell.io.text.cells import as_names, tidy
from mixwell.io.text.rows import SHEET_ERRORS, Delimited, content_lines

T = TypeVar("T")
Attributes = dict[str, Any]
_SMALLER = "save so large a graph as an edge list, or load it in Python and pass the object"

_SKIPPED_GML = r'"[^"]*"|#.*'
_GML_GRAPH = re.compile(rf"{_SKIPPED_GML}|(\bgraph\s*\[)")
_GML_BARE_EXPONENT = re.compile(rf"{_SKIPPED_GML}|(?<=\s)([-+]?\d++)(?=[eE][-+]?\d)")
_GML_ODD_DIRECTION = re.compile(rf"{_SKIPPED_GML}|(\bdirected\s++(?![01][\s\]]))")
_DIRECTIONS = {
    "edgedefault": ("directed", "undirected"),
    "defaultedgetype": ("directed", "undirected", "mutual"),
    "directed": ("true", "false"),
}
_GRAPH6 = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


def choose(graphs: Sequence[T], index: int | None) -> T:
    if not graphs:
        raise InputError("there is no graph in the file")
    if index is None and len(graphs) == 1:
        return graphs[0]
    if index is None or not 1 <= index <= len(graphs):
        raise InputError(
            f"it holds {counted(len(graphs), 'graph')}; choose which by adding :K to the file's "
            f"name, with K from 1 to {len(graphs)}"
        )
    return graphs[index - 1]


def _check_length(length: int, items: int = 0) -> None:
    check_bytes(length, limits.MARKUP_BYTES, _SMALLER)
    if items > limits.MARKUP_ITEMS:
        limit = f"{limits.MARKUP_ITEMS:,} vertices and edges for this format"
        raise InputError(f"it is past the limit of {limit}; {_SMALLER}")


def read_graph6(text: str, index: int | None) -> Graph:
    import networkx as nx

    _check_length(len(text))
    number, line = choose(list(content_lines(text)), index)
    with located(f"line {number}"):
        if not (code := _GRAPH6.fullmatch(line.strip())):
            raise InputError(f"{quoted(line)} is not graph6, which uses the characters ? to ~")
        with library_reader("graph6"):
            graph6: Any = nx.readwrite.graph6
            n, _ = graph6.data_to_n([byte - 63 for byte in code[2][:8].encode()])
            # An edge takes one bit in graph6, and in sparse6 the bits of a vertex's number.
            ones = sum((ord(x) - 63).bit_count() * k for x, k in Counter(code[2]).items())
            _check_length(0, n + (6 * len(code[2]) // max(1, n.bit_length()) if code[1] else ones))
            parse: Any = nx.from_sparse6_bytes if code[1] else nx.from_graph6_bytes
            return from_networkx(parse((code[1] + code[2]).encode()))


def read_gml(text: str) -> Graph:
    import networkx as nx

    _check_length(len(text), text.count("node") + text.count("edge"))
    if odd := next((found for found in _GML_ODD_DIRECTION.finditer(text) if found[1]), None):
        raise at_line(line_of(text, odd.start()), "directed must be 0 or 1")
    # networkx reads 1e-05 as 1.
    text = _GML_BARE_EXPONENT.sub(lambda found: found[0] + (".0" if found[1] else ""), text)

    def parse(oriented: bool) -> Network:
        # It also refuses a repeated edge outside a multigraph.
        flag = " multigraph 1 directed 1 " if oriented else " multigraph 1 "
        flagged = _GML_GRAPH.sub(lambda found: found[0] + (flag if found[1] else ""), text)
        with library_reader("GML"):
            return nx.parse_gml(flagged, label="id")

    return _as_listed(parse)


def read_graphml(data: bytes, index: int | None) -> Graph:
    import networkx as nx

    data = _checked_markup(data, "GraphML")
    reader: Any = nx.readwrite.graphml.GraphMLReader(force_multigraph=True)
    # networkx finds nothing outside the namespace, which files typed by hand leave out.
    namespace = f'<graphml xmlns="{reader.NS_GRAPHML}"'.encode()
    data = re.sub(rb"<graphml(?![^>]*xmlns\s*=)", namespace, data, count=1)

    def parse(oriented: bool) -> Network:
        markup = data
        if oriented:
            markup = re.sub(rb"""\s(edgedefault|directed)\s*=\s*["']\w+["']""", b"", markup)
            markup = re.sub(rb"<graph(?=[\s>])", b'<graph edgedefault="directed"', markup)
        with library_reader("GraphML"):
            return choose(list(reader(string=markup)), index)

    return _as_listed(parse)


def read_gexf(data: bytes) -> Graph:
    import networkx as nx

    data = _checked_markup(data, "GEXF")
    if re.search(rb"""<graph\s[^>]*\bmode\s*=\s*["']dynamic""", data):
        raise InputError("its edges come and go; save the graph at one time")
    # Gephi marks each edge, and may leave the graph unmarked.
    marked = re.search(rb"""<edge\s[^>]*\btype\s*=\s*["'](directed|mutual)""", data)

    def parse(oriented: bool) -> Network:
        markup = data
        if oriented:
            markup = re.sub(rb"""\stype\s*=\s*["']undirected["']""", b"", markup)
        if oriented or (marked and b"defaultedgetype" not in data):
            markup = re.sub(rb"""\sdefaultedgetype\s*=\s*["']\w+["']""", b"", markup)
            markup = re.sub(rb"<graph(?=[\s>])", b'<graph defaultedgetype="directed"', markup)
        with library_reader("GEXF"):
            return nx.read_gexf(io.BytesIO(markup))

    return _as_listed(parse)


def read_json(text: str) -> Graph:
    """networkx's node-link, adjacency and Cytoscape layouts, or a list of neighbours by vertex."""
    _check_length(len(text), text.count("{") + text.count("["))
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
                return _from_json_adjacency(data, nodes, rows)
            case {"nodes": nodes, "edges": edges} | {"nodes": nodes, "links": edges}:
                ids = [node.get("id", k) for k, node in enumerate(nodes)]
            case {"elements": {"nodes": nodes}}:
                nodes = [node["data"] for node in nodes]
                edges = [edge["data"] for edge in data["elements"].get("edges", [])]
                ids = _cytoscape_ids(nodes, edges)
            case dict() if data and all(isinstance(ends, list) for ends in data.values()):
                return _from_json_neighbours(data)
            case _:
                raise InputError("this JSON holds no graph; write it with networkx.node_link_data")
        links = [(_frozen(edge["source"]), _frozen(edge["target"]), edge) for edge in edges]
        named = list(zip(map(_frozen, ids), nodes, strict=True))
        return attributed(named, links, _json_direction(data, edges))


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


def _json_direction(data: dict[str, Any], edges: list[Any]) -> bool | None:
    parts = [data, *(data.get(key) for key in ("graph", "data")), *edges]
    said = {str(part.get("directed")).lower() for part in parts if isinstance(part, dict)} - {
        "none"
    }
    if odd := said - {"true", "1", "false", "0"}:
        raise InputError(f"directed must be true or false, not {quoted(min(odd))}")
    if len(kinds := {word in ("true", "1") for word in said}) > 1:
        raise InputError("directed and undirected links are mixed; write each edge as two arcs")
    return kinds.pop() if kinds else None


def _from_json_adjacency(data: dict[str, Any], nodes: list[Any], rows: list[Any]) -> Graph:
    ids, directed = [_frozen(node["id"]) for node in nodes], _json_direction(data, [])
    listed = zip(ids, rows, strict=True)
    links = [(tail, _frozen(edge["id"]), edge) for tail, row in listed for edge in row]
    graph = attributed(list(zip(ids, nodes, strict=True)), links, directed)
    arcs = graph.arcs
    weighed = Counter(
        zip(arcs.tails.tolist(), arcs.heads.tolist(), arcs.weights or repeat(1), strict=False)
    )
    if directed is False and all(weighed[v, u, w] == k for (u, v, w), k in weighed.items()):
        # Each edge is listed at both its ends, but each loop once.
        once = (graph.arcs.tails <= graph.arcs.heads).tolist()
        return attributed(list(zip(ids, nodes, strict=True)), list(compress(links, once)), False)
    return graph


def _from_json_neighbours(data: dict[str, list[Any]]) -> Graph:
    neighbours = {name: list(map(_json_name, ends)) for name, ends in data.items()}
    lengths = set(map(len, neighbours.values()))
    apart = all(neighbours.keys().isdisjoint(ends) for ends in neighbours.values())
    if len(neighbours) > 1 and apart and (len(lengths - {0}) == 1):
        first, second, *_ = map(quoted, neighbours)
        raise InputError(
            f"{first} and {second} may be the columns of a table, or vertices; save a table as CSV, "
            "or else give each neighbour a list too, which may be empty"
        )
    return _from_neighbours(neighbours)


def _json_name(name: object) -> str:
    if not isinstance(name, str | int):
        raise InputError(f"{quoted(name)} is not the name of a vertex")
    return str(name)


def read_adjacency_list(text: str) -> Graph:
    """On each line a vertex, perhaps a colon, and its neighbours."""
    _check_length(len(text))
    neighbours: dict[str, list[str]] = {}
    # Many lines may hold one name or two, so any one line can show the separator.
    bare = "".join(re.sub(r'"[^"]*"', "", line) for _, line in content_lines(text))
    separator = next((mark for mark in ";," if mark in bare), None)
    for line, cells, _ in Delimited(re.sub(r":(?=\s|$)", separator or " ", text), separator).rows():
        vertex, *others = [tidy(cell) for cell in cells if cell]
        if errors := [cell for cell in (vertex, *others) if cell in SHEET_ERRORS]:
            raise at_line(line, f"{errors[0]} is a spreadsheet's error; correct it")
        if vertex in neighbours or any(other.startswith("{") for other in others):
            raise at_line(
                line,
                "an adjacency list has one line for each vertex, with only its neighbours; add "
                ":edges or :adjacency to the name of an edge list or a matrix",
            )
        neighbours[vertex] = others
    return _from_neighbours(neighbours)


def _from_neighbours(neighbours: dict[str, list[str]]) -> Graph:
    position = {name: k for k, name in enumerate(neighbours)}
    listed = (head for others in neighbours.values() for head in others)
    heads = [position.setdefault(head, len(position)) for head in listed]
    tails = [tail for tail, others in enumerate(neighbours.values()) for _ in others]
    return _named(Graph.from_arcs(list(position), tails, heads, directed=None), [list(position)])


def _as_listed(parse: Callable[[bool], Network]) -> Graph:
    """networkx forgets which way an edge was written, which tells both ways from twice over."""
    graph = labelled(parse(False))
    if graph.arcs.directed or len(graph.arcs.tails) - graph.arcs.loops < 2 * graph.m:
        return graph
    return attrs.evolve(graph, arcs=attrs.evolve(labelled(parse(True)).arcs, directed=False))


def _checked_markup(data: bytes, kind: str) -> bytes:
    _check_length(len(data), data.count(b"<node") + data.count(b"<edge"))
    with library_reader(kind):
        _MarkupCheck().run(data := data.lstrip())
    return data


class _MarkupCheck:
    """Refuses what networkx would expand without bound, drop or invent."""

    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.depth = 0
        self.nodes: set[str | None] = set()
        self.ends: dict[str | None, int] = {}

    def run(self, data: bytes) -> None:
        self.parser.EntityDeclHandler = lambda *_: self.refuse("XML entities are not read")
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.Parse(data, True)

    def refuse(self, cause: str) -> None:
        raise at_line(self.parser.CurrentLineNumber, f"{cause}; export a plain graph")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        for name, allowed in _DIRECTIONS.items() if tag in ("graph", "edge") else ():
            if attributes.get(name, allowed[0]) not in allowed:
                self.refuse(f"{name} must be {' or '.join(allowed)}")
        if tag in ("node", "edge", "spell") and not attributes.keys().isdisjoint(
            ("start", "end", "timestamp")
        ):
            self.refuse("this comes and goes in time")
        if tag == "graph":
            self.depth += 1
            if self.depth > 1:
                self.refuse("graphs inside nodes are not read")
        elif tag == "node":
            if "id" not in attributes or attributes["id"] in self.nodes:
                self.refuse("each node needs an id of its own")
            self.nodes.add(attributes["id"])
        elif tag == "edge":
            for end in "source", "target":
                self.ends.setdefault(attributes.get(end), self.parser.CurrentLineNumber)

    def end(self, tag: str) -> None:
        if tag != "graph":
            return
        for end, line in self.ends.items():
            if end not in self.nodes:
                raise at_line(line, f"an edge ends at {quoted(end)}, which is no node; add it")
        self.depth, self.nodes, self.ends = 0, set(), {}


def labelled(network: Network) -> Graph:
    def completed(own: Attributes, kind: str) -> Attributes:
        defaults = network.graph.get(f"{kind}_default")
        return defaults | own if defaults and isinstance(defaults, dict) else own

    nodes = [(name, completed(node, "node")) for name, node in network.nodes.items()]
    links = [(tail, head, completed(edge, "edge")) for tail, head, edge in network.edges(data=True)]
    return attributed(nodes, links, network.is_directed())


def attributed(
    nodes: Sequence[tuple[Hashable, Attributes]],
    links: Sequence[tuple[Hashable, Hashable, Attributes]],
    directed: bool | None,
) -> Graph:
    """Name the vertices by label if the ids are serial numbers and the labels all differ."""
    import networkx as nx

    network: Network = nx.MultiDiGraph()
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
    graph = with_direction(from_networkx(network), directed)
    ids = [str(name) for name, _ in nodes]
    choices: list[Sequence[object]] = [ids]
    if all(re.fullmatch(r"n?\d+", name) for name in ids):
        choices[:0] = [[node.get(key, "") for _, node in nodes] for key in ("label", "name")]
    return _named(graph, choices)


def _named(graph: Graph, choices: Sequence[Sequence[object]]) -> Graph:
    """By the first list of labels that gives every vertex a name of its own."""
    for choice in choices:
        if all(isinstance(label, str | int) and label != "" for label in choice):
            names = as_names([tidy(str(label)) for label in choice])
            if len(set(names)) == graph.n:
                return attrs.evolve(graph, names=names)
    return graph
