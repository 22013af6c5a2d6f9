"""The sets of vertices that an update redraws."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from mixwell.values import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from mixwell.graph import Graph


@attrs.frozen(eq=False)
class Regions:
    """Region r has the vertices `members[starts[r]:starts[r + 1]]`, which are its *cells*.

    A star's centre comes first, and a tile goes row by row.
    """

    graph: Graph
    starts: Array
    members: Array

    def __len__(self) -> int:
        return len(self.starts) - 1

    def cells(self, region: int) -> Array:
        return self.members[self.starts[region] : self.starts[region + 1]]

    @cached_property
    def owners(self) -> Array:
        """The region of each of the `members`."""
        return np.arange(len(self)).repeat(np.diff(self.starts))

    def matrix(self) -> csr_array[np.bool_, tuple[int, int]]:
        """A row for each region, with an entry at each of its vertices."""
        from scipy.sparse import csr_array

        entries = np.ones(len(self.members), bool), (self.owners, self.members)
        return csr_array(entries, shape=(len(self), self.graph.n))

    def links(self) -> tuple[Array, Array, Array]:
        """For each neighbour of each cell: the cell's place in `members`, the neighbour, and the
        neighbour's own place there, or −1 if it is outside the region."""
        graph = self.graph
        places, arcs = spans(graph.indptr, self.members)
        keys, neighbors = self.owners * graph.n + self.members, graph.indices[arcs]
        wanted, order = self.owners[places] * graph.n + neighbors, np.argsort(keys)
        found = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
        return places, neighbors, np.where(keys[found] == wanted, found, -1)


def spans(starts: Array, rows: Array) -> tuple[Array, Array]:
    """Every position from `starts[row]` up to `starts[row + 1]`, with its row's place in `rows`."""
    lengths = starts[rows + 1] - starts[rows]
    places = np.arange(len(rows)).repeat(lengths)
    return places, np.arange(len(places)) + (starts[rows] - np.cumsum(lengths) + lengths)[places]
