"""The moves that a user declares to be the only possible ones."""

from __future__ import annotations

import attrs
import numpy as np

from mixwell import Graph, InputError
from mixwell.io import TransitionMatrix


def with_possible_moves(matrix: TransitionMatrix, graph: Graph, *, whole: bool) -> TransitionMatrix:
    """A state may always hold. An edge goes both ways, unless the graph says that it is directed.

    Unless the `whole` chain is wanted, the graph may have states that were not seen.
    """
    if matrix.departures is None:
        raise InputError("--possible is for observed runs or counts, and this is a matrix")
    names, declared = list(map(str, matrix.labels)), list(map(str, graph.names))
    vertex_of = {name: k for k, name in enumerate(declared)}
    if lacking := [name for name in names if name not in vertex_of]:
        raise InputError(f"--possible has no vertex for the observed state {lacking[0]!r}; add it")
    if whole and (unseen := sorted(vertex_of.keys() - set(names))):
        raise InputError(
            f"--possible has the state {unseen[0]!r}, which was never seen. The chain may stay "
            "there for any time, so the data cannot say how long it must run"
        )
    possible = np.eye(len(declared), dtype=bool)
    possible[graph.arcs.tails, graph.arcs.heads] = True
    vertices = [vertex_of[name] for name in names]
    possible = possible[vertices][:, vertices]
    if not graph.arcs.directed:
        possible = possible | possible.T
    tails = np.repeat(np.arange(len(names)), np.diff(matrix.indptr))
    if len(wrong := np.flatnonzero(~possible[tails, matrix.indices])):
        tail, head = names[tails[wrong[0]]], names[matrix.indices[wrong[0]]]
        raise InputError(f"the move from {tail!r} to {head!r} was seen; add it to --possible")
    return attrs.evolve(matrix, possible=possible)
