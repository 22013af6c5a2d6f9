"""Graphs from networkx, igraph, dimod, DataFrames and adjacency matrices."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Graph, Linear, check_size
from mixwell.io.files import quoted
from mixwell.io.graphs.presence import from_presence
from mixwell.io.matrices import objects as matrix_objects
from mixwell.io.matrices.entries import Entries, Matrix
from mixwell.io.text.cells import Numbers
from mixwell.io.text.link_columns import coder, ends_of
from mixwell.io.text.link_layout import choose_columns, named_ends
from mixwell.io.text.links import Links
from mixwell.io.text.rows import Row
from mixwell.io.text.second_readings import with_doubts
from mixwell.numbers import exact
from mixwell.values import exact_numbers

if TYPE_CHECKING:
    from pandas import DataFrame


def from_networkx(network: matrix_objects.Network) -> Graph:
    """Keep the order of the nodes. An edge without a `weight`, among others with one, weighs 1."""
    names = list(network)
    position = {name: index for index, name in enumerate(names)}
    edges = [(tail, head, edge.get("weight")) for tail, head, edge in network.edges(data=True)]
    weighted = any(weight is not None for _, _, weight in edges)
    graph = Graph.from_arcs(
        names,
        [position[edge[0]] for edge in edges],
        [position[edge[1]] for edge in edges],
        weights=_weights(edges) if weighted else None,
        directed=network.is_directed(),
        sides=_sides([node.get("bipartite") for node in network.nodes.values()]),
    )
    kinds = [node.get("type", node.get("Type")) for node in network.nodes.values()]
    return graph if graph.sides is not None else _with_types_as_sides(graph, kinds)


def _with_types_as_sides(graph: Graph, kinds: list[object]) -> Graph:
    """igraph marks two sides by the attribute `type`, which others use for any kind of vertex."""
    if None in kinds or len(set(map(str, kinds))) != 2:
        return graph
    sides = np.array(_sides(kinds), np.int8)
    if (sides[graph.arcs.tails] == sides[graph.arcs.heads]).any():
        return attrs.evolve(graph, unread=("the vertices' type, as some links join two of a type",))
    return attrs.evolve(graph, sides=sides)


def is_igraph(value: object) -> bool:
    return "igraph" in sys.modules and isinstance(value, sys.modules["igraph"].Graph)


def from_igraph(network: Any) -> Graph:
    """Vertices go by their `name`. igraph marks two sides by the attribute `type`."""
    given = network.vs.attributes()
    names = network.vs["name"] if "name" in given else range(network.vcount())
    if len(set(names)) < len(names):
        raise InputError("two vertices have the same name; give each its own")
    ends = np.array(network.get_edgelist(), int).reshape(-1, 2)
    weights = None
    if "weight" in network.es.attributes():
        weights = [_weight(names[e.source], names[e.target], e["weight"]) for e in network.es]
    two_mode = "type" in given and set(network.vs["type"]) <= {False, True}
    sides = network.vs["type"] if two_mode else None
    graph = Graph.from_arcs(
        names, *ends.T, weights=weights, directed=network.is_directed(), sides=sides
    )
    return (
        graph
        if two_mode or "type" not in given
        else _with_types_as_sides(graph, network.vs["type"])
    )


def is_quadratic_model(value: object) -> bool:
    """Whether it looks like dimod's BinaryQuadraticModel. dimod itself is not needed."""
    return all(hasattr(value, part) for part in ("to_numpy_vectors", "variables", "vartype"))


def from_quadratic_model(model: Any) -> Graph:
    """dimod states an energy, of which less is likelier, so every term changes its sign."""
    names, kind = list(model.variables), getattr(model.vartype, "name", None)
    if kind not in ("SPIN", "BINARY"):
        raise InputError("a quadratic model's variables must all be spins, or all be binary")
    terms, (tails, heads, weights), offset = model.to_numpy_vectors(variable_order=names)
    graph = Graph.from_arcs(names, tails, heads, weights=exact_numbers(-weights))
    linear = Linear(exact_numbers(-terms), -exact(offset), kind == "BINARY")
    return attrs.evolve(graph, linear=linear)


def from_frame(frame: DataFrame, *, biadjacency: bool, bipartite: bool) -> Graph:
    """From a list of edges, an adjacency matrix labelled alike on both sides, or a presence matrix."""
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    if not rows or len(columns) < 2:
        raise InputError("a DataFrame needs a row and two columns to be a graph")
    headings = [str(column) for column in columns]
    labelled = not all(isinstance(row, int) for row in rows)
    square = len(rows) == len(columns) and set(map(str, rows)) == set(headings)
    if not (biadjacency or bipartite) and square:
        if not labelled and len(rows) <= 3 and np.diag(frame.to_numpy()).any():
            raise InputError("this may be a matrix or edges; name the columns source and target")
        return from_entries(matrix_objects.from_frame(frame))
    binary = len(columns) > 2 and frame.isin([0, 1]).to_numpy().all()
    listed = named_ends(headings) or (len(columns) <= 3 and not labelled and not binary)
    if not biadjacency and listed:
        return _from_edge_frame(frame, headings, bipartite)
    if not (biadjacency or bipartite or labelled or binary):
        raise InputError(
            "name the columns of a list of edges source and target, or pass a presence matrix to "
            "as_graph with biadjacency=True"
        )
    entries = matrix_objects.rectangle(np.asarray(frame.to_numpy()), rows)
    return from_presence(entries, len(columns), rows, columns)


def _from_edge_frame(frame: DataFrame, headings: list[str], bipartite: bool) -> Graph:
    """The columns are chosen as in a file. A DataFrame does not say whether its links are arcs."""
    sample = [Row(0, list(map(str, row)), len(row)) for row in frame.head(200).to_numpy().tolist()]
    tail, head, weight = choose_columns(headings, sample)
    if head >= len(headings) or frame.iloc[:, [tail, head]].isna().to_numpy().any():
        raise InputError("a link has an empty end; fill it in or drop the row")
    ends = list(zip(frame.iloc[:, tail].tolist(), frame.iloc[:, head].tolist(), strict=True))
    names = ends_of(ends)
    position = {name: index for index, name in enumerate(names)}
    weights = None
    if weight is not None:
        given, codes = zip(ends, frame.iloc[:, weight].tolist(), strict=True), coder()
        coded = np.array([codes[_weight(*link, value)] for link, value in given])
        weights = Numbers(coded, list(codes), Fraction(0))
    tails, heads = (np.array([position[link[k]] for link in ends]) for k in (0, 1))
    taken = {tail: "source", head: "target", weight: "weight"}
    links = Links(
        names,
        tails,
        heads,
        weights,
        numbered=all(isinstance(name, int) for name in names),
        unread=tuple(f"the column {quoted(x)}" for k, x in enumerate(headings) if k not in taken),
        weight_name="" if weight is None else headings[weight],
    )
    roles = [taken.get(k, "-") for k in range(len(headings))]
    links = with_doubts(links, headings, roles, ends_known=bipartite, frame=True)
    return (links.on_two_sides() if bipartite else links).graph()


def _sides(declared: list[object]) -> list[int] | None:
    """From the nodes' attribute `bipartite`, which is usually 0 or 1, but may be any two labels."""
    labels = sorted({str(side) for side in declared if side is not None})
    if not labels:
        return None
    known = {label: side for side, label in enumerate(labels)} if len(labels) <= 2 else {}
    return [known.get(str(side), -1) for side in declared]


def _weights(edges: list[tuple[Hashable, Hashable, object]]) -> Sequence[Fraction]:
    given = [weight for _, _, weight in edges]
    if set(map(type, given)) <= {float, np.float64} and np.isfinite(np.array(given)).all():
        return exact_numbers(np.array(given))
    return [_weight(*edge) for edge in edges]


def _weight(tail: Hashable, head: Hashable, weight: object) -> Fraction:
    try:
        return exact(1 if weight is None else weight)
    except InputError as error:
        raise InputError(f"the weight of the edge from {tail!r} to {head!r}: {error}") from None


def from_adjacency(
    matrix: Matrix, names: Sequence[Hashable] | None = None, *, biadjacency: bool = False
) -> Graph:
    """Each nonzero entry is a link. The graph is directed unless the matrix is symmetric.

    An oblong matrix is a presence matrix, if it cannot be an array of edges.
    """
    from scipy.sparse import csr_array

    if len(matrix.shape) == 2 and (biadjacency or _is_presence(matrix)):
        entries = matrix_objects.rectangle(matrix, range(matrix.shape[0]))
        return from_presence(entries, matrix.shape[1])
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"an adjacency matrix must be square, and this one has shape {matrix.shape}; "
            "give edges as a DataFrame or a file, and mark a presence matrix as biadjacency"
        )
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"an adjacency matrix must hold real numbers, not {matrix.dtype}")
    check_size(matrix.shape[0], 0)
    rows: Any = csr_array(matrix.astype(float if matrix.dtype.kind == "f" else np.int64))
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if not np.isfinite(rows.data).all():
        raise InputError("the adjacency matrix holds NaN or infinity; write 0 for no edge")
    directed = bool((rows != rows.T).nnz)
    links = rows.tocoo()
    kept = (links.row <= links.col) | directed
    return Graph.from_arcs(
        range(matrix.shape[0]) if names is None else names,
        links.row[kept],
        links.col[kept],
        weights=None if (links.data == 1).all() else exact_numbers(links.data[kept]),
        directed=directed,
    )


def _is_presence(matrix: Matrix) -> bool:
    if matrix.shape[0] == matrix.shape[1] or matrix.dtype.kind not in "biuf":
        return False
    return hasattr(matrix, "tocoo") or bool(min(matrix.shape) > 2 and np.isin(matrix, (0, 1)).all())


def from_entries(entries: Entries) -> Graph:
    """The same for a table, whose entries are exact already."""
    if entries.undefined:
        raise InputError("the adjacency matrix holds NaN; write 0 for no edge")
    ends = zip(entries.rows.tolist(), entries.columns.tolist(), strict=True)
    links = {end: x for end, x in zip(ends, entries.values.sequence(), strict=True) if x}
    directed = any(links.get((head, tail)) != weight for (tail, head), weight in links.items())
    kept = {end: weight for end, weight in links.items() if directed or end[0] <= end[1]}
    return Graph.from_arcs(
        entries.labels,
        [tail for tail, _ in kept],
        [head for _, head in kept],
        weights=None if set(kept.values()) <= {1} else list(kept.values()),
        directed=directed,
    )
