"""The graph that chains run on."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Collection, Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import ArrayLike

from mixwell import limits
from mixwell.adjacency import Adjacency
from mixwell.adjacency import Strengths as Strengths
from mixwell.errors import InputError, located
from mixwell.graph.arcs import Arcs, Totals
from mixwell.values import MANY, joined, picked
from mixwell.values import Array as Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@attrs.frozen(eq=False)
class Linear:
    """The rest of a quadratic model Σ w_uv x_u x_v + Σ `terms[v]` x_v + `offset`, whose variables
    are 0 or 1 if `binary`, and else ±1. Greater values of it are the likelier."""

    terms: Sequence[Fraction]
    offset: Fraction
    binary: bool


@attrs.frozen(eq=False, repr=False)
class Graph(Adjacency):
    """A simple undirected graph on the vertices 0 … n−1, which keep the user's `names`.

    The neighbours of v are `indices[indptr[v]:indptr[v + 1]]`, in increasing order. `arcs`
    keeps what else the source says. If it declares two sides, `sides` gives 0 or 1 for each
    vertex, or −1 where it leaves one out. `unread` names what it holds that is not kept.
    `typed` is the file with its hints, as a command would take it.
    `linear` is there if the source is a quadratic model. If the graph was cut out of a larger one,
    `cut_from` has that one's names.

    >>> path = Graph.from_arcs("abc", [0, 1], [1, 2])
    >>> path.n, path.m, list(path.neighbors(1))
    (3, 2, [0, 2])
    """

    arcs: Arcs
    source: str = ""
    sides: Array | None = None
    unread: tuple[str, ...] = ()
    typed: str = ""
    linear: Linear | None = None
    cut_from: Sequence[Hashable] = ()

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
        sides: ArrayLike | None = None,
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
        arcs = Arcs(tails, heads, weights, directed)
        sides = None if sides is None else np.asarray(sides, np.int8)
        return cls(names, indptr, indices, arcs, source, sides)

    @property
    def box(self) -> tuple[tuple[int, ...], bool] | None:
        """For a grid, torus or triangular lattice made by name: its lengths, and if it wraps."""
        found = re.fullmatch(r"(?i)(grid|torus|triangular):(\d+(?:x\d+){1,2})", self.source)
        if (
            not found
            or math.prod(lengths := tuple(map(int, re.findall(r"\d+", found[2])))) != self.n
        ):
            return None
        return lengths, found[1].lower() != "grid"

    @property
    def lattice(self) -> tuple[int, int, bool] | None:
        """For a `box` in two dimensions: its rows, its columns and whether it wraps."""
        match self.box:
            case (rows, columns), wraps:
                return rows, columns, wraps
        return None

    def adjacency(self) -> csr_array[np.float64, tuple[int, int]]:
        from scipy.sparse import csr_array

        ones = np.ones(len(self.indices))
        return csr_array((ones, self.indices, self.indptr), shape=(self.n, self.n))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of `indptr` and then `indices`, as little-endian 32-bit integers."""
        digest = hashlib.sha256(self.indptr.astype("<i4", copy=False).data)
        digest.update(self.indices.astype("<i4", copy=False).data)
        return digest.hexdigest()

    @cached_property
    def has_single_edges(self) -> bool:
        """Whether there are no loops, and each edge is listed once, or once each way."""
        listed = len(self.arcs.tails)
        return listed == self.m or (
            listed == 2 * self.m and not self.arcs.loops and self.arcs.both_ways
        )

    def follows_arcs(self, directed: bool | None) -> bool:
        """What a chain's option `directed` comes to. None leaves it to the source."""
        if directed and self.arcs.directed is False:
            raise InputError(f"{self.source or 'the graph'} is undirected; leave out --directed")
        return bool(self.arcs.directed) if directed is None else directed

    def totals(self, *, weighted: bool = True, directed: bool | None = None) -> Totals:
        """The total weight of each edge or loop or, if it `follows_arcs`, of each arc.

        Repeats add up, and weigh 1 each if not `weighted`. A list that gives every edge both
        ways gives each edge once, and so do two equal and opposite arcs. Edges are refused where
        two directions disagree, or where a plain list gives only some edges both ways and
        `directed` is None.
        """
        arcs, follows = self.arcs, self.follows_arcs(directed)
        if directed is False and arcs.directed is None and not arcs.both_ways:
            arcs = attrs.evolve(arcs, directed=True)
        with located(f"{self.source or 'the graph'}"):
            return arcs.totals(self.names, weighted=weighted, directed=follows)

    def strengths(self, weighted: bool = True) -> Strengths:
        """The `totals` of the edges, laid out as the neighbours are.

        >>> Graph.from_arcs("abc", [0, 0, 1], [1, 1, 2]).strengths().edges
        array([1, 1, 0, 0], dtype=int32)
        """
        if self.has_single_edges and not (weighted and self.arcs.weights):
            return Strengths([Fraction(1)])

        from scipy.sparse import csr_array

        tails, heads, codes, totals = self.totals(
            weighted=weighted, directed=False if self.arcs.directed else None
        )
        proper, loops = tails != heads, None
        if not proper.all():
            positions = np.full(self.n, len(totals))
            positions[tails[~proper]] = codes[~proper]
            loops = picked(joined(totals, [Fraction(0)]), positions)
            tails, heads, codes = tails[proper], heads[proper], codes[proper]
        used = np.bincount(codes, minlength=len(totals)) > 0
        levels: Sequence[Fraction] = picked(totals, np.flatnonzero(used))
        levels = levels if len(levels) > MANY else list(levels)
        if len(levels) <= 1:
            return Strengths(levels or [Fraction(1)], None, loops)
        # A sparse sum drops zeros, so the positions count from 1 until it is done.
        upper = csr_array((np.cumsum(used, dtype=np.int32)[codes], (tails, heads)), (self.n,) * 2)
        return Strengths(levels, (upper + upper.T).sorted_indices().data - 1, loops)

    def simple(self) -> Graph:
        """The same vertices and edges, without weights, directions, loops, repeats or sides."""
        tails, heads = self.edges().T
        return attrs.evolve(self, arcs=Arcs(tails, heads), sides=None, linear=None)

    def summary(self, uses: Collection[str] = ()) -> str:
        """What was read, and what of it a chain sets aside.

        `uses` names what the chain uses, among weights, directions, loops, repeats, sides and
        linear.
        """
        arcs, merged = self.arcs, ""
        repeats = len(arcs.tails) - arcs.loops - self.m
        if repeats and "directions" in uses:
            repeats += self.m - arcs.distinct
        elif repeats and arcs.both_ways:
            repeats, merged = (repeats - self.m) // 2, "; an edge listed both ways counts once"
        present = {
            "loops": counted(arcs.loops, "loop") if arcs.loops else "",
            "repeats": counted(repeats, "repeated or reversed edge") if repeats else "",
            "directions": "directions" if arcs.directed else "",
            "weights": "weights" if arcs.weights else "",
            "sides": "" if self.sides is None else "sides",
            "linear": "" if self.linear is None else "linear terms",
        }
        unused = [words for kind, words in present.items() if words and kind not in uses]
        aside = ", ".join([*unused, *self.unread])
        return f"read {self!r}{merged}" + (f"; set aside {aside}" if aside else "")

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
    keys = np.concatenate([tails, heads], dtype=np.int64)
    keys <<= 32
    keys[: len(tails)] |= heads
    keys[len(tails) :] |= tails
    keys[np.tile(tails == heads, 2)] = -1
    keys.sort()
    dropped = keys < 0
    dropped[1:] |= keys[1:] == keys[:-1]
    indptr, indices = np.searchsorted(keys, np.arange(n + 1) << 32), keys.astype(np.int32)
    # The keys are half of the memory at its peak, so they go before anything more is copied.
    del keys
    if dropped.any():
        indptr -= np.flatnonzero(dropped).searchsorted(indptr)
        indices = indices[~dropped]
    return indptr.astype(np.int32), indices
