"""Whatever a user calls a graph, as a `Graph`."""

from __future__ import annotations

import os

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.files import split_hints
from mixwell.io.graphs.generators import GENERATOR_FORMS, generate, is_generator


def as_graph(value: object, *, biadjacency: bool = False, bipartite: bool = False) -> Graph:
    """A `Graph` from networkx, igraph, a DataFrame, a matrix, a file or a name such as `cycle:5`.

    `biadjacency` says that a table is a presence matrix, whose rows and columns are two sides.
    `bipartite` says that the two ends in a list of links are two sides.

    >>> as_graph("petersen")
    petersen (10 vertices, 15 edges)
    """
    if isinstance(value, Graph):
        return value
    if isinstance(value, str) and is_generator(value):
        return generate(value)
    # The readers take longer to load than a small graph takes to make.
    from mixwell.io.graphs import objects
    from mixwell.io.graphs.files import read_graph
    from mixwell.io.matrices.entries import Entries, is_matrix
    from mixwell.io.matrices.objects import is_frame, is_networkx

    if isinstance(value, str) and not os.path.exists(split_hints(value)[0] if value else ""):
        raise InputError(f"{value!r} is neither a file nor one of {GENERATOR_FORMS}")
    if isinstance(value, str | os.PathLike):
        value = f"{os.fspath(value)}:bipartite" if bipartite else value
        return read_graph(value, format="biadjacency" if biadjacency else None)
    if isinstance(value, Entries):
        return objects.from_entries(value)
    if is_networkx(value):
        return objects.from_networkx(value)
    if objects.is_igraph(value):
        return objects.from_igraph(value)
    if is_frame(value):
        return objects.from_frame(value, biadjacency=biadjacency, bipartite=bipartite)
    if objects.is_quadratic_model(value):
        return objects.from_quadratic_model(value)
    if is_matrix(value):
        return objects.from_adjacency(value, biadjacency=biadjacency or bipartite)
    raise InputError(
        f"a {type(value).__name__} is not a graph; give a networkx or igraph graph, a DataFrame, "
        f"a numpy or scipy adjacency matrix, a file, or one of {GENERATOR_FORMS}"
    )
