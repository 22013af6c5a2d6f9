"""The graph that chains run on."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import limits
from mixwell.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]


@attrs.frozen(eq=False)
class Arcs:
    """The links as their source lists them, with loops, repeats, directions and weights.

    `directed` is None where the source does not say, as in a plain edge list.
    """

    tails: Array
    heads: Array
    weights: Sequence[Fraction] | None = None
    directed: bool | None = False


@attrs.frozen(eq=False, repr=False)
class Graph:
    """A simple undirected graph on the vertices 0 … n−1, which keep the user's `names`.

    The neighbours of v are `indices[indptr[v]:indptr[v + 1]]`, in increasing order.

    >>> path = Graph.from_arcs("abc", [0, 1], [1, 2])
    >>> path.n, path.m, list(path.neighbors(1))
    (3, 2, [0, 2])
    """

    names: Sequence[Hashable]
    indptr: Array
    indices: Array
    arcs: Arcs
    source: str = ""

    @classmethod
    def from_arcs(
        cls,
        names: Sequence[Hashable],
        tails: ArrayLike,
        heads: ArrayLike,
        *,
        weights: Sequence[Fraction] | None = None,
        directed: bool | None = False,
        source: str = "",
    ) -> Graph:
        """Join `tails[k]` to `heads[k]`, which are positions in `names`."""
        n, tails, heads = len(names), np.asarray(tails), np.asarray(heads)
        check_size(n, len(tails))
        if (
            len(tails)
            and not 0 <= min(tails.min(), heads.min()) <= max(tails.max(), heads.max()) < n
        ):
            raise InputError(f"an edge ends outside the graph's {n:,} vertices")
        tails, heads = tails.astype(np.int32, copy=False), heads.astype(np.int32, copy=False)
        indptr, indices = _simple_rows(n, tails, heads)
        return cls(names, indptr, indices, Arcs(tails, heads, weights, directed), source)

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
        """`indices`, likewise."""
        return self.indices.data

    def neighbors(self, vertex: int) -> Sequence[int]:
        """Kernels may call this."""
        return self.ends[self.starts[vertex] : self.starts[vertex + 1]]

    def edges(self) -> Array:
        """One row (u, v) with u < v for each edge."""
        tails = np.repeat(np.arange(self.n, dtype=np.int32), self.degrees)
        return np.column_stack([tails, self.indices])[tails < self.indices]

    def adjacency(self) -> csr_array[Any, tuple[int, int]]:
        from scipy.sparse import csr_array

        ones = np.ones(len(self.indices))
        return csr_array((ones, self.indices, self.indptr), shape=(self.n, self.n))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of `indptr` and then `indices`, as little-endian 32-bit integers."""
        digest = hashlib.sha256(self.indptr.astype("<i4", copy=False).data)
        digest.update(self.indices.astype("<i4", copy=False).data)
        return digest.hexdigest()

    def summary(self, *, weighted: bool = False, directed: bool = False) -> str:
        """What was read, and what of it a chain sets aside. Weights or arcs bring their loops."""
        loops = int(np.count_nonzero(self.arcs.tails == self.arcs.heads))
        repeats = len(self.arcs.tails) - loops - self.m
        found = {
            counted(loops, "loop"): loops and not (weighted or directed),
            counted(repeats, "repeated or reversed edge"): repeats and not directed,
            "directions": self.arcs.directed and not directed,
            "weights": self.arcs.weights is not None and not weighted,
        }
        aside = ", ".join(what for what, present in found.items() if present)
        return f"read {self!r}" + (f"; set aside {aside}" if aside else "")

    def __repr__(self) -> str:
        sizes = f"{counted(self.n, 'vertex', 'vertices')}, {counted(self.m, 'edge')}"
        return f"{self.source or 'graph'} ({sizes})"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def check_size(vertices: int, edges: int) -> None:
    """Refuse a graph that is empty or past the limits, before any memory is spent on it."""
    if vertices < 1:
        raise InputError("the graph has no vertices")
    for count, most, what in (
        (vertices, limits.VERTICES, "vertices"),
        (edges, limits.EDGES, "edges"),
    ):
        if count > most:
            raise InputError(f"{count:,} {what} is past the limit of {most:,}; use a smaller graph")


def _simple_rows(n: int, tails: Array, heads: Array) -> tuple[Array, Array]:
    """Sorted neighbour lists without loops or repeats."""
    keys = np.empty((2, len(tails)), np.int64)
    for half, first, second in (keys[0], tails, heads), (keys[1], heads, tails):
        half[:] = first
        half <<= 32
        half |= second
        half[tails == heads] = -1
    ordered = keys.reshape(-1)
    ordered.sort()
    fresh = ordered >= 0
    fresh[1:] &= ordered[1:] != ordered[:-1]
    if not fresh.all():
        ordered = ordered[fresh]
    indptr = np.searchsorted(ordered, np.arange(n + 1) << 32)
    return indptr.astype(np.int32), ordered.astype(np.int32)
