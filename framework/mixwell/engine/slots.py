"""Neighbours in rows of one width, as a loop of fixed length is unrolled and never mispredicted."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mixwell.graph import Array, Graph

# Each width is compiled apart, so there are few.
_WIDTHS = 2, 4, 5, 6, 8, 10, 12, 16
# A vertex that does not fit costs as much as this many slots.
_OVERFLOW_SLOTS = 100
_MOST_PADDING = 1.25


def width_for(degrees: Array) -> int:
    return min(_WIDTHS, key=lambda width: width + _OVERFLOW_SLOTS * np.mean(degrees > width))


def slots_of(starts: Array, width: int, served: Array) -> Array:
    """Each vertex's arcs at the end of its row, and −1 before them, or throughout if not `served`."""
    arcs = starts[1:, None] + np.arange(-width, 0, dtype=starts.dtype)
    return np.where(served[:, None] & (arcs >= starts[:-1, None]), arcs, -1)


def even_slots(graph: Graph) -> Sequence[int] | None:
    """Each vertex's neighbours and then itself, up to the greatest degree, if that wastes little."""
    width = graph.max_degree
    if not 0 < width <= _WIDTHS[-1] or graph.n * width > _MOST_PADDING * 2 * graph.m:
        return None
    arcs = slots_of(graph.indptr, width, np.ones(graph.n, bool))
    slots = np.where(arcs < 0, np.arange(graph.n)[:, None], graph.indices[arcs])
    return slots.astype(np.uint16 if graph.n <= 2**16 else np.uint32).ravel().data
