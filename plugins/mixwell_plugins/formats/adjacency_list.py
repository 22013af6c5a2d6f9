"""Adjacency lists."""

import re

from mixwell import Graph
from mixwell.io import InputFile, Reader, as_names, at_line
from mixwell_plugins.formats.shared.attributes import from_neighbours
from mixwell_plugins.formats.shared.sizes import check_size


def read_adjacency_list(file: InputFile) -> Graph:
    """On each line a vertex, perhaps a colon, and its neighbours."""
    check_size(file)
    neighbours: dict[str, list[str]] = {}
    # Many lines may hold one name or two, so any one line can show the separator.
    bare = "".join(re.sub(r'"[^"]*"', "", line) for _, line in file.lines())
    separator = next((mark for mark in ";," if mark in bare), None)
    plain = InputFile(file.path, re.sub(r":(?=\s|$)", separator or " ", file.text))
    for line, cells, _ in plain.rows(separator):
        vertex, *others = map(str, as_names([cell for cell in cells if cell], numbers=False))
        if vertex in neighbours or any(other.startswith("{") for other in others):
            raise at_line(
                line,
                "an adjacency list has one line for each vertex, with only its neighbours; add "
                ":edges or :adjacency to the name of an edge list or a matrix",
            )
        neighbours[vertex] = others
    return from_neighbours(neighbours)


READER = Reader(
    "A vertex and its neighbours on each line.",
    graph=read_adjacency_list,
    extensions=(".adjlist", ".adj"),
)
