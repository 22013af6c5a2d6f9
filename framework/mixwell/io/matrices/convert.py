"""Whatever a user calls a transition matrix, as a `TransitionMatrix`."""

from __future__ import annotations

import os
from functools import partial

import attrs

from mixwell.io.files import naming, split_hints
from mixwell.io.matrices.stochastic import TransitionMatrix, make_stochastic


def as_matrix(
    value: object,
    *,
    normalize: bool = False,
    transpose: bool | None = None,
    absorbing: bool = False,
    sequences: bool = False,
) -> TransitionMatrix:
    """An exact stochastic matrix from a file, array, nested list, DataFrame or networkx graph.

    `normalize` divides each row of counts or weights by its sum. `transpose` reads a matrix whose
    columns sum to 1; to normalize the rows of such a matrix, it must be False. `absorbing` makes a
    state with no row, or an empty one, stay put. A `TransitionMatrix` is returned as it is.
    `sequences` fits the matrix to observed runs, as the hint :sequences does for a file.

    >>> matrix = as_matrix([[0.333, 0.333, 0.333], [0.5, 0.25, 0.25], [0, 0.5, 0.5]])
    >>> matrix.probabilities[0], matrix.notes
    (Fraction(1, 3), ('rescaled 1 row that rounding left up to 0.001 away from 1',))
    """
    if isinstance(value, TransitionMatrix):
        return value
    # Every command loads this module with the plugins, and few need the readers.
    from mixwell.io.matrices.files import read_entries
    from mixwell.io.matrices.objects import entries_of, from_runs

    settle = partial(make_stochastic, normalize=normalize, transpose=transpose, absorbing=absorbing)
    if not isinstance(value, str | os.PathLike):
        return settle(from_runs(value) if sequences else entries_of(value))
    file, hints = split_hints(value)
    hints += ["sequences"] if sequences else []
    with naming(file):
        matrix = settle(read_entries(file, hints))
    return attrs.evolve(matrix, source=file.name, typed=":".join([str(file), *hints]))
