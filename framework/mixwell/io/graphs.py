"""Whatever a user calls a graph, as a `Graph`."""

from __future__ import annotations

import sys

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.generators import GENERATOR_FORMS, generate, is_generator
from mixwell.io.graph_objects import from_adjacency, from_networkx


def as_graph(value: object) -> Graph:
    """A `Graph` from a networkx graph, an adjacency matrix, a file or a name such as `cycle:5`.

    >>> as_graph("petersen")
    petersen (10 vertices, 15 edges)
    """
    if isinstance(value, Graph):
        return value
    if isinstance(value, str) and is_generator(value):
        return generate(value)
    if "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph):
        return from_networkx(value)
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return from_adjacency(value)
    raise InputError(
        f"a {type(value).__name__} is not a graph; give a networkx graph, a numpy or scipy "
        f"adjacency matrix, a file, or one of {GENERATOR_FORMS}"
    )
