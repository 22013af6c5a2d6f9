"""Matrix entries from numpy, scipy, nested lists, pandas and networkx."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import attrs
import numpy as np

from mixwell import limits
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.io.files import quoted
from mixwell.io.hints import NO_HINTS, Hints
from mixwell.io.matrices.entries import Entries, Matrix, is_matrix
from mixwell.io.matrices.labels import match_labels
from mixwell.io.matrices.rates import rates_by_name
from mixwell.io.matrices.run_tables import layout_of, runs_in
from mixwell.io.matrices.runs import ObservedRuns
from mixwell.io.matrices.sequences import names_states, read_sequences
from mixwell.io.text.cells import Numbers, parse_numbers
from mixwell.io.text.link_columns import coder
from mixwell.io.text.link_layout import named_ends
from mixwell.io.text.rows import Delimited

if TYPE_CHECKING:
    import networkx as nx
    from pandas import DataFrame

Network: TypeAlias = "nx.Graph[Hashable]"
_RENAME = "name them weight"


def entries_of(value: object) -> Entries:
    if is_networkx(value):
        return from_network(value)
    if is_frame(value):
        return from_frame(value)
    if is_matrix(value):
        return from_array(value)
    if isinstance(value, list | tuple):
        return from_lists(value)
    raise InputError(
        f"a {type(value).__name__} is not a transition matrix; give a file, a numpy or scipy "
        "matrix, a list of rows, a DataFrame or a networkx graph"
    )


def from_array(matrix: Matrix, labels: Sequence[Hashable] | None = None) -> Entries:
    """From a square numpy array or scipy sparse matrix."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"a transition matrix must be square, and this has shape {matrix.shape}")
    return rectangle(matrix, range(matrix.shape[0]) if labels is None else labels)


def from_runs(runs: Any, hints: Hints = NO_HINTS) -> Entries:
    """From one run of states, from several, or from a DataFrame laid out as a file would be."""
    if is_frame(runs):
        text = runs.to_csv(index=any(runs.index.names), lineterminator="\n", na_rep="NA")
        hints = attrs.evolve(hints, header=True, words=(*hints.words, "exact-names"))
        return read_sequences(Delimited(text, ","), hints)
    if hasattr(runs, "tocoo") or getattr(runs, "ndim", 1) not in (1, 2):
        raise InputError("observed runs are one list of states, or a list of such lists")
    if isinstance(runs, np.ndarray) and runs.shape[1:] == (1,):
        runs = runs.ravel()
    is_table = getattr(runs, "ndim", 1) == 2
    items: Any = runs if isinstance(runs, np.ndarray) else _as_list(runs)
    if hints.columns:
        text = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in items)
        return read_sequences(Delimited(text, ","), attrs.evolve(hints, header=False))
    if not all(isinstance(run, list) or getattr(run, "ndim", 0) == 1 for run in items):
        items = [items]
    if not any(map(len, items)):
        raise InputError("there are no observations")
    layout = layout_of(items, hints, named=None if is_table else "by-row")
    items = items.T if is_table and layout == "by-column" else runs_in(items, layout)
    if all(isinstance(run, np.ndarray) and run.dtype.kind == "i" for run in items):
        return Entries.of_runs(ObservedRuns.of_integers(items))
    found = ObservedRuns.of([list(map(_observed, _as_list(run))) for run in items])
    return Entries.of_runs(found.renamed(found.labels))


def _as_list(items: Any) -> list[object]:
    listed = items.tolist() if hasattr(items, "tolist") else items
    return [item.item() if isinstance(item, np.generic) else item for item in listed]


def _observed(state: object) -> Hashable:
    if not isinstance(state, Hashable):
        raise InputError(f"{quoted(state)} cannot be a state; give a name, a number or a tuple")
    if not isinstance(state, float):
        return None if str(state) == "<NA>" else state
    if not (math.isnan(state) or state.is_integer()):
        raise InputError(f"{state} is neither a state's number, nor in a square matrix")
    return None if math.isnan(state) else int(state)


def is_networkx(value: object) -> TypeGuard[Network]:
    """Whoever has such a graph has imported networkx, so this need not."""
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


def is_frame(value: object) -> TypeGuard[DataFrame]:
    return all(hasattr(value, name) for name in ("index", "columns", "to_numpy"))


def from_lists(rows: Sequence[Sequence[object]]) -> Entries:
    for index, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray):
            raise InputError(f"row {index} is not a list of numbers")
        if len(row) != len(rows):
            raise InputError(
                f"row {index} has {len(row)} entries; a square matrix needs {len(rows)}"
            )
    cells = np.fromiter((cell for row in rows for cell in row), object)
    return from_array(cells.reshape(len(rows), len(rows)))


def from_frame(frame: DataFrame) -> Entries:
    """From a DataFrame that is either a labelled matrix or a from, to, probability list."""
    rows, columns, cells = list(frame.index), list(frame.columns), np.asarray(frame.to_numpy())
    if not rows or not columns:
        raise InputError("the DataFrame is empty")
    ends = named_ends([str(column) for column in columns])
    names = [str(name) for name in (*filter(None, getattr(frame.index, "names", ())), *columns)]
    if not ends and set(rows).isdisjoint(columns) and names_states(names):
        return from_runs(frame)
    if ends and len(columns) == 2 and set(rows).isdisjoint(columns):
        return from_runs(frame[[columns[end] for end in ends]].to_numpy().tolist())
    if ends and len(columns) == 3 and set(rows).isdisjoint(columns):
        tails, heads, weights = (frame[columns[k]].tolist() for k in (*ends, 3 - sum(ends)))
        entries = _from_triples(list(zip(tails, heads, weights, strict=True)), ())
        return attrs.evolve(entries, rates=rates_by_name([columns[3 - sum(ends)]], _RENAME))
    # An index or header that pandas made up labels nothing.
    if len(rows) == len(columns) and set(map(str, rows)).isdisjoint(map(str, columns)):
        serial = list(range(len(rows)))
        rows, columns = columns if rows == serial else rows, rows if columns == serial else columns
    return match_labels(rectangle(cells, rows), columns)


def from_network(network: Network) -> Entries:
    """An edge's probability is its `weight`, `probability` or `p`, and otherwise 1."""
    triples, others = [], set[str]()
    for tail, head, edge in network.edges(data=True):
        given = [edge[key] for key in ("weight", "probability", "p") if key in edge]
        weight = given[0] if given else 1
        others.update(() if given else edge)
        triples.append((tail, head, weight))
        if not network.is_directed() and tail != head:
            triples.append((head, tail, weight))
    entries = _from_triples(triples, list(network))
    return attrs.evolve(entries, additive=True, rates=rates_by_name(others, _RENAME))


def _from_triples(
    triples: list[tuple[Hashable, Hashable, object]], states: Sequence[Hashable]
) -> Entries:
    labels = list(dict.fromkeys([*states, *(end for triple in triples for end in triple[:2])]))
    position = {label: index for index, label in enumerate(labels)}
    ends = np.array([(position[tail], position[head]) for tail, head, _ in triples], int)
    rows, columns = ends.reshape(-1, 2).T
    weights = np.fromiter((weight for _, _, weight in triples), object, len(triples))
    return Entries(labels, rows, columns, _numbers(weights, rows, labels))


def rectangle(matrix: Matrix, labels: Sequence[Hashable]) -> Entries:
    if matrix.dtype.kind not in "biufOU":
        raise InputError(f"a transition matrix must hold real numbers, not {matrix.dtype}")
    if len(labels) > limits.STATES:
        raise InputError(
            f"{len(labels):,} states is past the limit of {limits.STATES:,}; use fewer"
        )
    if hasattr(matrix, "tocoo"):
        sparse = matrix.tocoo()
        rows, columns, values = sparse.row, sparse.col, sparse.data
    else:
        dense = np.asarray(matrix)
        rows, columns = np.nonzero(dense if dense.dtype.kind in "biuf" else np.ones(dense.shape))
        values = dense[rows, columns]
    if len(values) > limits.TRANSITIONS:
        raise InputError(f"{len(values):,} entries is past the limit of {limits.TRANSITIONS:,}")
    # Dividing a row of zero counts by its sum leaves a row of NaN.
    if values.dtype.kind == "f":
        missing = np.isnan(values)
    else:
        missing = np.array([isinstance(x, float) and math.isnan(x) for x in values], bool)
    states, counts = np.unique(rows[missing], return_counts=True)
    undefined = states[counts == matrix.shape[1]]
    kept = ~np.isin(rows, undefined)
    return Entries(
        labels,
        rows[kept],
        columns[kept],
        _numbers(values[kept], rows[kept], labels),
        undefined=frozenset(undefined.tolist()),
        additive=True,
    )


def _numbers(values: Array, rows: Array, labels: Sequence[Hashable]) -> Numbers:
    def place(code: int) -> str:
        return f"row {quoted(labels[rows[np.argmax(codes == code)]])}"

    if values.dtype == object:
        # 0.5 and Fraction(1, 2) are equal, but only one of them may have been rounded.
        seen = coder()
        typed = ((type(x), x if isinstance(x, Hashable) else str(x)) for x in values)
        codes = np.array([seen[key] for key in typed], int)
        return parse_numbers(codes, [x for _, x in seen], place)
    distinct, codes = np.unique(values, return_inverse=True)
    if values.dtype.kind != "f" or values.dtype.itemsize >= 8:
        return parse_numbers(codes, distinct.tolist(), place)
    # A short float stands for the decimal that it prints as, and is no finer than its precision.
    numbers = parse_numbers(codes, [float(str(x)) for x in distinct], place)
    precision = Fraction(float(np.finfo(values.dtype).eps))
    return attrs.evolve(numbers, unit=max(numbers.unit, precision))
