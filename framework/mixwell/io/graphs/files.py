"""Graphs from files, and the hints that say what the links mean."""

from __future__ import annotations

import attrs

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.files import PathName, naming, split_hints
from mixwell.io.readers import read_file

_MEANINGS = ("directed", "undirected", "weights", "timestamps", "simple")


def read_graph(
    path: PathName,
    *,
    format: str | None = None,
    index: int | None = None,
    header: bool | None = None,
    exact_names: bool = False,
) -> Graph:
    """The `Graph` in a file.

    `format` is a reader's name. `index` chooses among many graphs, counting from 1. `header`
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
        graph: Graph
        graph, hints = read_file(file, words, "graph", _MEANINGS)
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
