"""Communicating classes and periods, from which moves are possible."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs
import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from mixwell.graph import Array

if TYPE_CHECKING:
    from mixwell.finite.chain import Sparse


@attrs.frozen(eq=False)
class Structure:
    """`labels` gives each state's class; `closed` lists the classes that cannot be left.

    `period` is the least common multiple of the closed classes' periods.
    """

    labels: Array
    closed: list[Array]
    period: int

    @property
    def irreducible(self) -> bool:
        return len(self.closed[0]) == len(self.labels)

    @property
    def mixes(self) -> bool:
        return len(self.closed) == 1 and self.period == 1


def tails_of(matrix: Sparse) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def structure_of(matrix: Sparse) -> Structure:
    """The classes of a sparse `matrix`'s moves as `labels`, the `closed` ones, and the `period`."""
    count, labels = connected_components(matrix, connection="strong")
    is_closed = np.ones(count, bool)
    if count > 1:
        sources = labels[tails_of(matrix)]
        is_closed[sources[sources != labels[matrix.indices]]] = False
    members = np.flatnonzero(is_closed[labels])
    members = members[np.argsort(labels[members], kind="stable")]
    firsts = np.flatnonzero(np.diff(labels[members], prepend=-1))
    closed = sorted(np.split(members, firsts[1:]), key=lambda states: states[0])
    is_closed[labels[matrix.diagonal() > 0]] = False
    return Structure(labels, closed, _period(matrix, labels, is_closed))


def _period(matrix: Sparse, labels: Array, wanted: Array) -> int:
    """Within a class, the period divides the amount by which each move misses the next level."""
    if not wanted.any():
        return 1
    roots = np.unique(labels, return_index=True)[1][wanted]
    levels = dijkstra(matrix, indices=roots, unweighted=True, min_only=True)
    tails = tails_of(matrix)
    inside = wanted[labels[tails]]
    tails, heads = tails[inside], matrix.indices[inside]
    periods = np.zeros(len(wanted), np.int64)
    np.gcd.at(periods, labels[tails], (levels[tails] + 1 - levels[heads]).astype(np.int64))
    return int(np.lcm.reduce(np.unique(periods[wanted]).astype(object)))
