"""States drawn on their graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.capabilities import Wording
from mixwell.errors import Declined
from mixwell.graph import Array, Graph
from mixwell.plots.canvas import GREY, ORANGE, canvas, literal
from mixwell.results import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from mixwell.commands.proof import Proof
    from mixwell.commands.sample import Samples

_MOST_DRAWN, _MOST_NAMED = 500, 40


def _graph_of(result: Report | Proof | Samples) -> Graph:
    graph = getattr(getattr(result.chain, "space", None), "graph", None)
    if not isinstance(graph, Graph):
        raise Declined("the chain's states are not on a graph")
    return graph


def _places(graph: Graph) -> Array:
    import networkx as nx

    if graph.n > _MOST_DRAWN:
        raise Declined(f"a graph of over {_MOST_DRAWN} vertices is not drawn")
    if shape := graph.lattice:
        return np.column_stack(np.divmod(np.arange(graph.n), shape[1])[::-1]) * [1.0, -1.0]  # type: ignore[no-any-return]
    network = nx.from_scipy_sparse_array(graph.adjacency())
    tidy = graph.n <= 100 and nx.is_connected(network)
    places = nx.kamada_kawai_layout(network) if tidy else nx.spring_layout(network, seed=0)
    return np.array([places[vertex] for vertex in range(graph.n)])


def _shades(values: Array) -> Array:
    import matplotlib

    ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    if ranks.max() < 2:
        return np.array([[0.93, 0.93, 0.93, 1], [0.34, 0.62, 0.85, 1]])[ranks]
    palette = matplotlib.colormaps["Set3" if ranks.max() < 12 else "turbo"]
    return palette(ranks if ranks.max() < 12 else ranks / ranks.max())


def _draw(
    axes: Axes, graph: Graph, places: Array, shades: Array, marked: Array | bool = False
) -> None:
    _lines(axes, places, graph.edges(), "#bbbbbb", 0.8)
    size = min(330, 14_000 / graph.n)
    ringed = np.atleast_1d(marked)
    rims, widths = np.where(ringed, ORANGE, GREY).tolist(), np.where(ringed, 3, 0.6).tolist()
    x, y = places.T
    axes.scatter(x, y, s=size, c=shades, zorder=3, edgecolors=rims, linewidths=widths)
    for name, place in zip(graph.names if graph.n <= _MOST_NAMED else (), places, strict=False):
        axes.annotate(literal(name, 12), place, ha="center", va="center", fontsize=7, zorder=4)
    axes.margins(0.12)
    axes.set_axis_off()


def _lines(axes: Axes, places: Array, edges: Array, color: str, width: float) -> None:
    from matplotlib.collections import LineCollection

    axes.add_collection(LineCollection(list(places[edges]), colors=color, linewidths=width))


def sample(drawn: Samples, index: int = 0) -> Figure:
    """A figure of the sample at this `index`, on its graph or grid."""
    graph, space = _graph_of(drawn), drawn.chain.space
    if (states := drawn.block_of_states) is None:
        raise Declined("the samples went to a file")
    figure, axes = canvas(4.6)
    one = states[index : index + 1 or None]
    if (wording := Wording.of(space)).columns:
        values = wording.tabulate(np.array(one.tolist()))[0]
        if (box := graph.box) and graph.n > _MOST_NAMED:
            layers = _shades(values.reshape(-1, *box[0][-2:]))
            axes.imshow(layers[0], interpolation="nearest")
            if len(layers) > 1:
                axes.set_title(f"the first of {len(layers):,} layers", fontsize=9)
            axes.set_axis_off()
        else:
            _draw(axes, graph, _places(graph), _shades(values))
    elif one.ndim == 1:
        _draw(axes, graph, _places(graph), _shades(np.arange(graph.n) == one[0]))
    else:
        described = wording.describe(tuple(one[0].tolist())) if wording.describe else None
        if not isinstance(described, Iterable):
            raise Declined("the space does not describe a state as a list of edges")
        position, places = {name: k for k, name in enumerate(graph.names)}, _places(graph)
        edges = [[position[end] for end in edge] for edge in described]
        _draw(axes, graph, places, _shades(np.zeros(graph.n)))
        _lines(axes, places, np.array(edges, int).reshape(-1, 2), ORANGE, 2.5)
    return figure


def failing_pair(result: Report | Proof) -> Figure:
    """A figure of the worst pair of a report or a failed proof, ringed where it differs; or else of
    the vertex whose disagreement spreads most, with the neighbours that it reaches."""
    if isinstance(result, Report):
        given = [row.details.get("counterexample") for row in result.bounds]
    else:
        given = [result.counterexample]
    examples = [example for example in given if isinstance(example, Mapping)]
    for example in examples:
        if "edges" in example:
            return _patch(example, result)
        if all(isinstance(example.get(side), Mapping) for side in "xy"):
            graph = _graph_of(result)
            values = np.array([list(example[side].values()) for side in "xy"])
            places = _places(graph)
            figure, both = canvas(3.2, ncols=2)
            for axes, side, shades in zip(both, "xy", _shades(values), strict=True):
                _draw(axes, graph, places, shades, values[0] != values[1])
                axes.set_title(side)
            return figure
    for example in examples:
        if example.get("spreads"):
            names = [example["vertex"], *(move["vertex"] for move in example["spreads"])]
            star = Graph.from_arcs(names, [0] * (len(names) - 1), range(1, len(names)))
            figure, axes = canvas(3.2)
            _draw(axes, star, _places(star), _shades(np.zeros(star.n)), np.arange(star.n) == 0)
            total = float(example["influence"])
            axes.set_title(
                f"its influences on {example['neighbors']:,} neighbours add up to {total:.4g}",
                fontsize=9,
            )
            return figure
    raise Declined("no coupling failed at a pair of assignments")


def _patch(example: Mapping[str, Any], result: Report | Proof) -> Figure:
    """Each side above, and below it the move that parts them most. Vertices show their values."""
    position = {name: k for k, name in enumerate(example["x"])}
    ends = np.array([[position[end] for end in edge] for edge in example["edges"]], int)
    patch = Graph.from_arcs(range(len(position)), *ends.reshape(-1, 2).T)
    places, whole = _places(patch), _graph_of(result)
    if (shape := whole.lattice) and all(type(name) is int for name in position):
        # Counted from the first cell, so that a patch across a torus's seam stays whole.
        spots, sides = np.column_stack(np.divmod(list(position), shape[1])), np.array(shape[:2])
        places = ((spots - spots[0] + sides // 2) % sides)[:, ::-1] * [1.0, -1.0]
    moments = [example, *example.get("moves_apart", [])[:1]]
    values = np.array([[list(moment[side].values()) for side in "xy"] for moment in moments])
    region = places[[position[name] for name in example.get("region", [])]]
    figure, panels = canvas(2.8 * len(moments), nrows=len(moments), ncols=2, squeeze=False)
    shades = _shades(values)
    for when, side in np.ndindex(len(moments), 2):
        axes, shown = panels[when, side], attrs.evolve(patch, names=values[when, side].tolist())
        axes.scatter(*region.T, s=900, marker="s", c="#e4e4d8")
        _draw(axes, shown, places, shades[when, side], values[when, 0] != values[when, 1])
        chance = f", with probability {float(moments[when]['probability']):.3g}" if when else ""
        axes.set_title(f"{'xy'[side]} {'after' if when else 'before'}{chance}", fontsize=9)
    return figure
