"""Whatever a user calls a transition matrix, as a `TransitionMatrix`."""

from __future__ import annotations

import os
from contextlib import nullcontext
from typing import Any

import attrs

from mixwell.errors import InputError
from mixwell.io.files import PathName, naming, split_hints
from mixwell.io.matrices.fitting import fitted, without_marks
from mixwell.io.matrices.runs import ObservedRuns
from mixwell.io.matrices.stochastic import TransitionMatrix, make_stochastic

_NOT_RUNS = "--lag and --missing are for observed runs, and this is a matrix"


def as_matrix(
    value: object,
    *,
    normalize: bool = False,
    transpose: bool | None = None,
    absorbing: bool = False,
    counts: bool | None = None,
    sequences: bool | str = False,
    lag: int | None = None,
    missing: str | None = None,
) -> TransitionMatrix:
    """An exact stochastic matrix from a file, array, nested list, DataFrame or networkx graph.

    `normalize` divides each row of counts or weights by its sum. `transpose` reads a matrix whose
    columns sum to 1; to normalize the rows of such a matrix, it must be False. `absorbing` makes a
    state with no row, or an empty one, stay put. A `TransitionMatrix` is returned as it is,
    unless `lag` refits it. `counts` says whether the entries count observed moves, or are weights.

    `sequences` fits the matrix to observed runs, as the hint :sequences does for a file. It may be
    another hint, such as "by-column" or "columns=id,time,state". Runs may come in a list of files.
    Their moves are counted `lag` observations apart, and not across the marks that are `missing`.

    >>> matrix = as_matrix([[0.333, 0.333, 0.333], [0.5, 0.25, 0.25], [0, 0.5, 0.5]])
    >>> matrix.probabilities[0], matrix.notes
    (Fraction(1, 3), ('rescaled 1 row that rounding left up to 0.001 away from 1',))
    """
    if lag is not None and lag < 1:
        raise InputError(f"--lag must be at least 1, not {lag}")
    if isinstance(value, TransitionMatrix):
        if lag and value.departures is None:
            raise InputError(_NOT_RUNS)
        if value.runs is None or lag in (None, value.runs.lag):
            return value
        refit = fitted(attrs.evolve(value.runs, lag=lag or 1), absorbing=absorbing)
        return attrs.evolve(refit, source=value.source, typed=value.typed)
    # Every command loads this module with the plugins, and few need the readers.
    from mixwell.io.hints import parse_hints
    from mixwell.io.matrices.objects import entries_of, from_runs, is_networkx
    from mixwell.io.matrices.run_tables import LAYOUTS
    from mixwell.io.readers import read_file

    words = ["sequences", *(sequences.split(":") if isinstance(sequences, str) else [])]
    words = words if sequences else []
    files = [(file, hints + words) for file, hints in map(split_hints, _paths(value, words))]
    layout = parse_hints([] if files else words, ["sequences"], ("exact-names", *LAYOUTS))
    read = [] if files else [from_runs(value, layout) if words else entries_of(value)]
    for file, hints in files:
        with naming(file):
            read.append(read_file(file, hints, "matrix")[0])
            if len(files) > 1 and read[-1].observed is None:
                raise InputError("this holds a matrix; only runs come in several files")
    with naming(files[0][0]) if len(files) == 1 else nullcontext():
        if parts := [entries.observed for entries in read if entries.observed]:
            if transpose or counts is False:
                option = "--transpose" if transpose else "--no-counts"
                raise InputError(f"these are observed runs, not a table; leave out {option}")
            runs = without_marks(ObservedRuns.joined(parts) if parts[1:] else parts[0], missing)
            matrix = fitted(attrs.evolve(runs, lag=lag or 1), absorbing=absorbing)
        elif lag or missing:
            raise InputError(_NOT_RUNS)
        else:
            matrix = make_stochastic(
                read[0],
                normalize=normalize or bool(counts),
                transpose=transpose,
                absorbing=absorbing,
                counts=bool(counts) if is_networkx(value) else counts,
            )
    typed = tuple(":".join([str(file), *hints]) for file, hints in files)
    source = ", ".join(file.name for file, _ in files)
    return attrs.evolve(matrix, source=source, typed=typed if typed[1:] else "".join(typed))


def _paths(value: Any, words: list[str]) -> list[PathName]:
    """The files that it names. A list of words may instead be a run."""
    if isinstance(value, str | os.PathLike):
        return [value]
    kinds = os.PathLike if words else (str, os.PathLike)
    if not (isinstance(value, list | tuple) and all(isinstance(one, kinds) for one in value)):
        return []
    distinct = {(os.path.realpath(file), *hints) for file, hints in map(split_hints, value)}
    if len(distinct) < len(value):
        raise InputError("a file is given twice, so its moves would count twice; give each once")
    return list(value)
