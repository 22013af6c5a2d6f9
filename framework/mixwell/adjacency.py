"""All that the checker reads of a graph: who is whose neighbour, and how strongly."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from operator import mul

import attrs
import numpy as np

from mixwell.values import Array, coded


@attrs.frozen(eq=False)
class Strengths:
    """How strong each edge of a graph is: the sum of the weights of its repeats, with their signs.

    `levels` are the distinct strengths. `edges` gives a position in `levels` for each entry of
    `graph.indices`, or is None if every edge has `levels[0]`. `diagonal` gives the total of the
    loops at each vertex, if there are any. There may be millions of levels, and then
    `numpy.asarray(levels, float)` is quick where a loop over them is not.
    """

    levels: Sequence[Fraction]
    edges: Array | None = None
    diagonal: Sequence[Fraction] | None = None

    @cached_property
    def loops(self) -> Fraction:
        """The total of all the loops."""
        codes, levels = coded(self.diagonal or ())
        return sum(map(mul, np.bincount(codes).tolist(), levels), Fraction(0))


@attrs.frozen(eq=False, repr=False)
class Adjacency:
    """The neighbour lists of a `Graph`, without what else its source says."""

    names: Sequence[Hashable]
    indptr: Array
    indices: Array

    @cached_property
    def n(self) -> int:
        """The number of vertices."""
        return len(self.indptr) - 1

    @property
    def m(self) -> int:
        """The number of edges."""
        return len(self.indices) // 2

    @cached_property
    def degrees(self) -> Array:
        return np.diff(self.indptr)

    @cached_property
    def max_degree(self) -> int:
        return int(self.degrees.max())

    @cached_property
    def starts(self) -> Sequence[int]:
        """`indptr` as Python integers, which are quick and cannot overflow in an uncompiled step."""
        return self.indptr.data

    @cached_property
    def ends(self) -> Sequence[int]:
        """`indices` as Python integers."""
        return self.indices.data

    def neighbors(self, vertex: int) -> Sequence[int]:
        """A vertex's neighbours, in increasing order. Kernels may call this."""
        return self.ends[self.starts[vertex] : self.starts[vertex + 1]]

    def edges(self) -> Array:
        """One row (u, v) with u < v for each edge."""
        tails = np.repeat(np.arange(self.n, dtype=np.int32), self.degrees)
        return np.column_stack([tails, self.indices])[tails < self.indices]
