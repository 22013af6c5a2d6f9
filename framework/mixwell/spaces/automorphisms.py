"""A quick search for a graph's symmetries.

It refines colour classes and singles out vertices, without backtracking, so it may miss some
symmetries. That only costs time later: each one found is true.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mixwell.graph import Array, Graph

_EFFORT = 60_000_000  # array cells touched, about half a second
_CALL_CELLS = 3_000


def automorphisms(graph: Graph) -> Iterator[Array]:
    """Permutations of the vertices that generate all or most of the automorphism group."""
    search = _Search(graph)
    stable = search.refine(np.ones(graph.n, np.uint64))
    while search.effort > 0 and len(cell := _first_cell(stable)):
        fixed = search.single_out(stable, cell[0])
        leaf = np.argsort(search.descend(fixed))
        orbit = np.arange(graph.n)
        for vertex in cell[1:]:
            if orbit[vertex] == orbit[cell[0]] or search.effort <= 0:
                continue
            permutation = np.empty(graph.n, np.intp)
            permutation[leaf] = np.argsort(search.descend(search.single_out(stable, vertex)))
            if search.keeps_edges(permutation):
                orbit = join_orbits(orbit, permutation)
                yield permutation
        stable = fixed


def join_orbits(orbit: Array, permutation: Array) -> Array:
    """The labels in `orbit`, with the classes that a `permutation` links merged under the least."""
    orbit = orbit.copy()
    while (apart := orbit != orbit[permutation]).any():
        one, other = orbit[apart], orbit[permutation][apart]
        orbit[np.maximum(one, other)] = np.minimum(one, other)
        while not np.array_equal(parent := orbit[orbit], orbit):
            orbit = parent
    return orbit


def _first_cell(colors: Array) -> Array:
    """The largest class, as it promises the largest orbit; nothing once all are single."""
    labels, sizes = np.unique(colors, return_counts=True)
    return np.flatnonzero((colors == labels[sizes.argmax()]) & (sizes.max() > 1))


def _count_distinct(colors: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(colors)))) + 1


def _scramble(colors: Array) -> Array:
    colors = colors * np.uint64(0x9E3779B97F4A7C15)
    colors ^= colors >> np.uint64(29)
    return colors


class _Search:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.edges = graph.edges()
        self.effort = _EFFORT

    def _spend(self) -> None:
        self.effort -= 2 * (self.graph.n + self.graph.m) + _CALL_CELLS

    def refine(self, colors: Array) -> Array:
        """Hash each colour with its neighbours' until no class splits."""
        classes, sums = 0, np.zeros(len(self.graph.indices) + 1, np.uint64)
        while self.effort > 0:
            before, classes = classes, _count_distinct(colors)
            if classes <= before:
                break
            np.cumsum(_scramble(colors)[self.graph.indices], out=sums[1:])
            colors = _scramble(colors + _scramble(np.diff(sums[self.graph.indptr])))
            self._spend()
        return colors

    def single_out(self, colors: Array, vertex: int) -> Array:
        colors = colors.copy()
        colors[vertex] ^= np.uint64(0x5851F42D4C957F2D)
        return self.refine(colors)

    def descend(self, colors: Array) -> Array:
        while self.effort > 0 and len(cell := _first_cell(colors)):
            colors = self.single_out(colors, cell[-1])
        return colors

    def keeps_edges(self, permutation: Array) -> bool:
        self._spend()
        weights = np.array([self.graph.n, 1])
        images = np.sort(np.sort(permutation[self.edges], axis=1) @ weights)
        return np.array_equal(images, self.edges @ weights)
