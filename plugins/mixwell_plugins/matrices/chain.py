"""The chain that a transition matrix describes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

import mixwell
from mixwell import Array, Graph, State
from mixwell.compose import MatrixChain
from mixwell.io import TransitionMatrix, as_matrix
from mixwell_plugins.matrices.declared import with_possible_moves


@attrs.frozen(eq=False)
class Rows:
    """The positions of a matrix's rows, shown by their labels."""

    labels: Sequence[Hashable]

    def __contains__(self, state: State) -> bool:
        return isinstance(state, int) and 0 <= state < len(self.labels)

    def member(self) -> int:
        return 0

    def states(self) -> Iterable[int]:
        return range(len(self.labels))

    def blocks(self) -> Iterator[Array]:
        yield np.arange(len(self.labels))

    def least_log_size(self) -> float:
        return float(np.log(len(self.labels)))

    def describe(self, state: int) -> object:
        return self.labels[state]


@mixwell.component
class Matrix(MatrixChain):
    """Your own transition matrix: row x is the law of the next state.

    >>> chain = mixwell.create("matrix", file=[[0.99, 0.01], [0.01, 0.99]])
    >>> mixwell.analyze(chain, bounds="exact").mixing_time.upper
    35
    """

    file: TransitionMatrix = attrs.field(metadata={"repeatable": True})
    """A table, a from,to,probability list, observed runs, or a .xlsx, .mat, .npy, .npz, .mtx, .tra
    or .drn file. Repeat it for several files of runs. Python may also pass an array, a sparse
    matrix, a list of rows, a DataFrame or a networkx graph."""
    normalize: bool = False
    """Divide each row of counts or weights by its sum."""
    transpose: bool | None = None
    """Read a matrix whose columns sum to 1."""
    absorbing: bool = False
    """Make a state with no row, or an empty one, stay put."""
    largest_component: bool = False
    """Keep only the largest closed class."""
    counts: bool | None = None
    """Whether the entries count observed moves, or are exact weights. Under --normalize, whole
    numbers are taken for counts."""
    lag: int | None = None
    """For observed runs: count moves this many observations apart."""
    missing: str | None = None
    """For observed runs: the marks for a missing observation, such as 99,X, or none."""
    possible: Graph | None = None
    """For observed moves: a graph of the only ones that can happen, besides holding."""

    def __attrs_post_init__(self) -> None:
        read = as_matrix(
            self.file,
            normalize=self.normalize,
            transpose=self.transpose,
            absorbing=self.absorbing,
            counts=self.counts,
            lag=self.lag,
            missing=self.missing,
        )
        if self.possible is not None:
            read = with_possible_moves(read, self.possible, whole=not self.largest_component)
        object.__setattr__(self, "file", _largest_class(read) if self.largest_component else read)

    @property
    def transition_matrix(self) -> TransitionMatrix:
        return self.file

    @cached_property
    def space(self) -> Rows:
        return Rows(self.file.labels)

    def notes(self) -> Iterator[str]:
        yield f"read {self.file!r}"
        yield from self.file.notes
        if self.possible is not None:
            yield self.possible.summary(("directions", "loops", "repeats"))

    def remedy(self) -> str:
        if self.file.departures is not None:
            return "the runs never meet, or end apart, so observe them for longer"
        return (
            "keep one closed class, the largest, with --largest-component; mixwell inspect shows "
            "the classes, and where each start ends"
        )


def _largest_class(matrix: TransitionMatrix) -> TransitionMatrix:
    """No move leaves a closed class, so its rows stay as they are."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    n, lengths = len(matrix.labels), np.diff(matrix.indptr)
    links = csr_array((np.ones(len(matrix.indices)), matrix.indices, matrix.indptr), shape=(n, n))
    count, classes = connected_components(links, connection="strong")
    if count == 1:
        return matrix
    sizes, origins = np.bincount(classes), np.repeat(classes, lengths)
    sizes[origins[origins != classes[matrix.indices]]] = 0
    inside = classes == classes[np.argmax(sizes[classes])]
    states, moves = np.flatnonzero(inside), np.flatnonzero(np.repeat(inside, lengths))
    notes = [f"kept the largest closed class, {len(states):,} of {n:,} states"]
    if matrix.departures is not None:
        notes.append("no run goes from those to the others, so the whole chain may be far slower")
    kept = [
        label if is_kept else None for label, is_kept in zip(matrix.labels, inside, strict=True)
    ]
    runs = matrix.runs and matrix.runs.renamed(kept, ordered=False)
    labels = [matrix.labels[state] for state in states.tolist()]
    return attrs.evolve(
        matrix,
        labels=labels,
        indptr=np.r_[0, np.cumsum(lengths[states])],
        indices=np.searchsorted(states, matrix.indices[moves]).astype(np.int32),
        probabilities=[matrix.probabilities[move] for move in moves.tolist()],
        departures=None if matrix.departures is None else matrix.departures[states],
        runs=runs,
        possible=None if matrix.possible is None else matrix.possible[states][:, states],
        notes=(*matrix.notes, *notes),
    )
