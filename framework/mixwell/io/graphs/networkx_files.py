"""GML, GraphML, GEXF, JSON, adjacency lists, graph6 and sparse6, checked and then read by networkx."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from xml.parsers import expat

import attrs

from mixwell import limits
from mixwell.errors import InputError, located
from mixwell.graph import Graph, check_size, counted
from mixwell.io.files import at_line, check_bytes, library_reader, quoted
from mixwell.io.graphs.objects import from_networkx, with_direction
from mixwell.io.matrices.objects import Network
from mixwell.io.text.cells import as_names, tidy
from mixwell.io.text.rows import Delimited, content_lines

T = TypeVar("T")

_SKIPPED_GML = r'"[^"]*"|#.*'
_GML_GRAPH = re.compile(rf"{_SKIPPED_GML}|(\bgraph\s*\[)")
_GML_BARE_EXPONENT = re.compile(rf"{_SKIPPED_GML}|(?<=\s)([-+]?\d++)(?=[eE][-+]?\d)")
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


def _check_length(length: int) -> None:
    check_bytes(length, limits.MARKUP_BYTES, "save so large a graph as an edge list")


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
            check_size(n, 0)
            parse: Any = nx.from_sparse6_bytes if code[1] else nx.from_graph6_bytes
            return from_networkx(parse((code[1] + code[2]).encode()))


def read_gml(text: str) -> Graph:
    import networkx as nx

    _check_length(len(text))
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
    import networkx as nx

    _check_length(len(text))
    with library_reader("JSON for a graph"):
        data = json.loads(text)
        keys = set(data) if isinstance(data, dict) else set()
        if {"nodes", "adjacency"} <= keys:
            network, nodes = nx.adjacency_graph(data), data["nodes"]
        elif "nodes" in keys and (links := keys & {"edges", "links"}):
            as_listed = data | {"directed": True, "multigraph": True}
            network, nodes = nx.node_link_graph(as_listed, edges=min(links)), data["nodes"]
        elif "elements" in keys:
            nodes = data["elements"]["nodes"]
            for node in nodes:
                node["data"].setdefault("value", node["data"]["id"])
            network = nx.cytoscape_graph({"data": {}, "directed": True} | data)
        elif keys and all(isinstance(ends, list) for ends in data.values()):
            return _from_neighbours({name: list(map(_json_name, data[name])) for name in data})
        else:
            raise InputError("this JSON holds no graph; write it with networkx.node_link_data")
        if len(network) != len(nodes):
            raise InputError("each node needs an id of its own, and each link must end at a node")
        graph = labelled(network)
    return with_direction(graph, None if data.get("directed") is None else bool(data["directed"]))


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
    _check_length(len(data))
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
    """Name the vertices by label if the ids are serial numbers and the labels all differ."""
    defaults = network.graph.get("edge_default")
    for _, _, edge in network.edges(data=True):
        known = defaults | edge if isinstance(defaults, dict) else edge
        keys = [key for key in ("weight", "Weight", "value") if key in known]
        edge["weight"] = known[keys[0]] if keys else None
    graph = from_networkx(network)
    ids = [str(node) for node in network]
    choices = [ids]
    if all(re.fullmatch(r"n?\d+", node) for node in ids):
        choices[:0] = [
            [node.get(key, "") for node in network.nodes.values()] for key in ("label", "name")
        ]
    return _named(graph, choices)


def _named(graph: Graph, choices: Sequence[Sequence[object]]) -> Graph:
    """By the first list of labels that gives every vertex a name of its own."""
    for choice in choices:
        if all(isinstance(label, str | int) and label != "" for label in choice):
            names = as_names([tidy(str(label)) for label in choice])
            if len(set(names)) == graph.n:
                return attrs.evolve(graph, names=names)
    return graph
