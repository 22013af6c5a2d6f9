"""A number for each vertex: one for all, a list, an array, by name, or from a file."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.containers import read_content
from mixwell.io.files import at_line, decode, naming, quoted
from mixwell.io.text.cells import MISSING, is_number, parse_weights, tidy
from mixwell.io.text.rows import Delimited
from mixwell.numbers import exact
from mixwell.values import MANY, exact_numbers, joined, picked


@attrs.frozen(eq=False)
class ByName:
    """Numbers for the vertices of these names. The others get 0."""

    names: Sequence[Hashable]
    numbers: Sequence[Fraction]


def as_vertex_values(value: object) -> Fraction | Sequence[Fraction] | ByName:
    """A number for each vertex, from an option's `value`, to pass to `in_vertex_order`. Text is a
    number, numbers with commas between them, `name=number` pairs, or a file's name.

    A file is a .npy vector, or has on each line a number, or a name and a number.

    >>> as_vertex_values("1/2,0")
    (Fraction(1, 2), Fraction(0, 1))
    """
    if isinstance(value, ByName):
        return value
    if isinstance(value, os.PathLike) or (isinstance(value, str) and _names_a_file(value)):
        with naming(file := Path(value)):
            return _read(file)
    if isinstance(value, str) and "=" in value:
        pairs = [pair.rpartition("=") for pair in value.split(",")]
        return ByName([name.strip() for name, _, _ in pairs], [exact(x) for _, _, x in pairs])
    if isinstance(value, str):
        return _listed(value.split(",")) if "," in value else exact(value)
    if hasattr(value, "items"):
        given = list(value.items())
        return ByName([name for name, _ in given], _listed([number for _, number in given]))
    return _listed(value) if isinstance(value, Iterable) else exact(value)


def in_vertex_order(given: Sequence[Fraction] | ByName, graph: Graph) -> Sequence[Fraction]:
    """One number for each of the `graph`'s vertices, from what `as_vertex_values` has `given`.

    For a graph that was cut out of a larger one, they may be given for the larger one.
    """
    if not isinstance(given, ByName) and len(given) == graph.n:
        return given
    names = graph.cut_from or graph.names
    if isinstance(given, ByName):
        given = _by_position(given, names)
    if len(given) != len(names):
        raise InputError(
            f"needs one value, or one for each of the {len(names):,} vertices, not {len(given):,}"
        )
    if len(names) == graph.n:
        return given
    kept = set(graph.names)
    return _listed(picked(given, np.flatnonzero([name in kept for name in names])))


def _by_position(given: ByName, names: Sequence[Hashable]) -> Sequence[Fraction]:
    vertices: dict[Hashable, int] = {name: vertex for vertex, name in enumerate(names)}
    if not vertices.keys() >= set(given.names):
        vertices = {str(name): vertex for name, vertex in vertices.items()} | vertices
    positions = [absent := len(given.names)] * len(names)
    for position, name in enumerate(given.names):
        if name not in vertices:
            raise InputError(f"names {quoted(str(name))}, which is not a vertex of the graph")
        if positions[vertices[name]] != absent:
            raise InputError(f"names {quoted(str(name))} twice")
        positions[vertices[name]] = position
    return _listed(picked(joined(given.numbers, [Fraction(0)]), np.array(positions)))


def _names_a_file(text: str) -> bool:
    if is_number(text.strip()):
        return False
    return os.path.exists(text) or text.lower().endswith((".npy", ".txt", ".csv", ".tsv", ".gz"))


def _listed(items: Iterable[object]) -> Sequence[Fraction]:
    if isinstance(items, list | tuple) and set(map(type, items)) <= {float, np.float64}:
        items = np.array(items)
    numbers = exact_numbers(items)
    if len(numbers) <= MANY:
        return tuple(numbers)
    return picked(numbers, np.arange(len(numbers)))


def _read(file: Path) -> Sequence[Fraction] | ByName:
    data = read_content(file, [])[0]
    if not isinstance(data, bytes | str):
        if not isinstance(data, np.ndarray) or data.size != max(data.shape, default=0):
            raise InputError(f"it must hold a vector, not an array of shape {data.shape}")
        return _listed(data.ravel())
    table = Delimited.of(data if isinstance(data, str) else decode(data))
    rows = list(table.rows())
    if rows and not is_number(last := rows[0].cells[-1]) and last.lower() not in MISSING:
        del rows[0]
    if not rows:
        raise InputError("it holds no numbers")
    for row in rows:
        if len(row.cells) != len(rows[0].cells) or len(row.cells) > 2:
            raise at_line(row.line, "give every line a number, or every line a name and a number")
    cells = [row.cells[-1] for row in rows]
    found = parse_weights(
        np.arange(len(cells)), cells, lambda k: f"line {rows[k].line:,}", table.separator
    )
    if len(rows[0].cells) == 1:
        return _listed(found.sequence())
    return ByName([tidy(row.cells[0]) for row in rows], found.sequence())
