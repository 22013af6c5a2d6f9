"""A graph cut down to its largest component."""

from __future__ import annotations

import attrs
import numpy as np

from mixwell.graph import Graph, counted
from mixwell.values import Converted, picked

PREFIX = "largest component of "


def largest_component(graph: Graph, *, strong: bool = False, weighted: bool = False) -> Graph:
    """Of equal ones, that with the earliest vertex. In a `strong` one, arcs lead both ways between
    any two vertices. If `weighted`, a link that weighs 0 joins nothing."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    arcs = graph.arcs
    joins = np.ones(len(arcs.tails), bool)
    if weighted and arcs.weights:
        joins = np.array(list(map(bool, arcs.weights)))
    ends = arcs.tails[joins], arcs.heads[joins]
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(graph.n, graph.n))
    count, labels = connected_components(links.tocsr(), connection="strong" if strong else "weak")
    if count == 1:
        return graph
    inside = labels == labels[np.argmax(np.bincount(labels)[labels])]
    position, kept = np.cumsum(inside) - 1, np.flatnonzero(inside[arcs.tails] & inside[arcs.heads])
    part = Graph.from_arcs(
        [graph.names[vertex] for vertex in np.flatnonzero(inside).tolist()],
        position[arcs.tails[kept]],
        position[arcs.heads[kept]],
        weights=Converted(kept, arcs.weights.__getitem__) if arcs.weights else None,
        directed=arcs.directed,
        source=graph.source and PREFIX + graph.source,
        sides=None if graph.sides is None else graph.sides[inside],
    )
    kind = "strongly connected" if strong else "connected"
    outside = (
        f"{counted(graph.n - part.n, 'vertex', 'vertices')} outside the largest {kind} component"
    )
    if linear := graph.linear:
        linear = attrs.evolve(linear, terms=picked(linear.terms, np.flatnonzero(inside)))
    return attrs.evolve(
        part,
        linear=linear,
        cut_from=graph.cut_from or graph.names,
        arcs=attrs.evolve(part.arcs, maybe_times=arcs.maybe_times),
        unread=(*graph.unread, outside),
        typed=graph.typed or graph.source,
    )
