"""Which reader a graph file goes to."""

from __future__ import annotations

import re
from pathlib import Path

import attrs

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.containers import read_content
from mixwell.io.files import (
    PathName,
    decode,
    extension,
    naming,
    refuse_foreign,
    split_hints,
)
from mixwell.io.graphs import networkx_files, numbered_files
from mixwell.io.graphs.graphviz import read_graphviz
from mixwell.io.graphs.link_lists import read_link_list
from mixwell.io.graphs.objects import from_adjacency, from_entries
from mixwell.io.graphs.presence import is_presence_matrix, read_presence
from mixwell.io.hints import Hints, parse_hints
from mixwell.io.matrices.entries import Matrix
from mixwell.io.matrices.matrix_market import read_matrix_market
from mixwell.io.matrices.tables import read_table
from mixwell.io.text.rows import Delimited

_EXTENSIONS = {
    "edges": (),
    "adjacency": (),
    "biadjacency": (),
    "adjlist": (".adjlist", ".adj"),
    "dimacs": (".col", ".clq", ".dimacs", ".gr"),
    "metis": (".graph", ".metis"),
    "pajek": (".net", ".paj"),
    "mtx": (".mtx", ".mm"),
    "gml": (".gml",),
    "graphml": (".graphml", ".xml"),
    "gexf": (".gexf",),
    "dot": (".dot", ".gv"),
    "json": (".json", ".cyjs"),
    "graph6": (".g6", ".s6", ".graph6"),
    "numpy": (),
}
FORMATS = tuple(_EXTENSIONS)
_MEANINGS = ("directed", "undirected", "weights", "timestamps", "simple")
_SIGNATURES = {
    "mtx": r"(?i)\A\s*%%?MatrixMarket",
    "graphml": r"<graphml[\s>]",
    "gexf": r"<gexf[\s>]",
    "graph6": r"\A>>(graph|sparse)6<<",
    "json": r'\A\s*\{\s*"',
    "dimacs": r"(?im)^[ \t]*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+\s*$",
    "pajek": r"(?im)^[ \t]*\*vertices[ \t]+\d",
    "dot": r'(?im)^[ \t]*(strict\s+)?(di)?graph\b[\w" \t]*\n?\{',
    "gml": r"(?m)^[ \t]*graph\s*\[",
}


def read_graph(
    path: PathName,
    *,
    format: str | None = None,
    index: int | None = None,
    header: bool | None = None,
    exact_names: bool = False,
) -> Graph:
    """The graph in a file.

    `format` is one of `FORMATS`. `index` chooses among many graphs, counting from 1. `header`
    says whether an edge list's first row is a header or count line. `exact_names` accepts names
    that look like slips, such as Ann beside ann. Each may also follow the file's name, as in
    `all.g6:7`, `friends.txt:no-header` or `table.csv:adjacency`. So may :directed, :undirected,
    :weights, :timestamps and :simple, which say what the links mean.
    """
    file, words = split_hints(path)
    keywords = {format: format, str(index): index is not None, "exact-names": exact_names}
    keywords |= {"header": header, "no-header": header is False}
    words += [word for word, given in keywords.items() if word and given]
    with naming(file):
        content, left = read_content(file, words)
        hints = parse_hints(left, FORMATS, ("exact-names", "bipartite", *_MEANINGS))
        held = [content]
        del content
        graph = _read(file, held, hints)
        for meaning in (meanings := [word for word in hints.words if word in _MEANINGS]):
            graph = _meant(graph, meaning)
    number = [] if hints.index is None else [str(hints.index)]
    source = ":".join([file.name, *number, *meanings])
    return attrs.evolve(graph, source=source, typed=":".join([str(file), *words]))


def _meant(graph: Graph, meaning: str) -> Graph:
    arcs = graph.arcs
    match meaning:
        case "simple":
            return graph.simple()
        case "timestamps" if arcs.weights:
            arcs = attrs.evolve(arcs, weights=None)
            graph = attrs.evolve(graph, unread=(*graph.unread, "timestamps"))
        case "weights":
            arcs = attrs.evolve(arcs, maybe_times=False)
        case "directed" if arcs.directed is False:
            raise InputError("it says that the graph is undirected; leave out :directed")
        case "directed" | "undirected":
            arcs = attrs.evolve(arcs, directed=meaning == "directed")
    return attrs.evolve(graph, arcs=arcs)


def _format(file: Path, text: str) -> str:
    for format, signature in _SIGNATURES.items():
        if re.search(signature, text[: 2**16]):
            return format
    refuse_foreign(file, text)
    for format, extensions in _EXTENSIONS.items():
        if extension(file) in extensions:
            return format
    if extension(file) in (".tra", ".drn", ".uai", ".bif"):
        raise InputError("this looks like a model, not a graph; matrix or spin-system reads it")
    return "biadjacency" if is_presence_matrix(text) else "edges"


def _read(file: Path, held: list[Matrix | str | bytes], hints: Hints) -> Graph:
    content = held.pop()
    if not isinstance(content, bytes | str):
        _check_index(hints.index)
        return from_adjacency(
            content, biadjacency=hints.format == "biadjacency" or "bipartite" in hints
        )
    text = content if isinstance(content, str) else decode(content)
    format = hints.format or ("edges" if hints.columns else _format(file, text))
    if hints.format == "biadjacency" and re.match(_SIGNATURES["mtx"], text):
        format = "mtx"
    if format not in ("graph6", "graphml", "dot"):
        _check_index(hints.index)
    # XML states its own encoding, which the parser follows.
    markup = content if isinstance(content, bytes) and format in ("graphml", "gexf") else b""
    del content
    match format:
        case "graphml":
            return networkx_files.read_graphml(markup, hints.index)
        case "gexf":
            return networkx_files.read_gexf(markup)
        case "graph6":
            return networkx_files.read_graph6(text, hints.index)
        case "dot":
            return read_graphviz(text, hints.index)
        case "mtx":
            matrix = read_matrix_market(text)
            names = range(1, matrix.shape[0] + 1)
            oblong = matrix.shape[0] != matrix.shape[1]
            return from_adjacency(
                matrix, names, biadjacency=oblong or hints.format == "biadjacency"
            )
        case "adjacency":
            return from_entries(read_table(Delimited.of(text)))
        case "biadjacency":
            return read_presence(text, hinted=hints.format is not None)
        case "numpy":
            raise InputError("this is not a numpy file; write it with numpy.save")
        case "edges":
            build = read_link_list(text, hints)
            del text
            return build()
    return {
        "gml": networkx_files.read_gml,
        "json": networkx_files.read_json,
        "adjlist": networkx_files.read_adjacency_list,
        "dimacs": numbered_files.read_dimacs,
        "metis": numbered_files.read_metis,
        "pajek": numbered_files.read_pajek,
    }[format](text)


def _check_index(index: int | None) -> None:
    if index not in (None, 1):
        raise InputError(f"it holds one graph, so leave out the :{index}")
