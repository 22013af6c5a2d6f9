"""Graphs by name, such as `torus:32x32`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TypeAlias

import attrs
import numpy as np

from mixwell.errors import InputError, located
from mixwell.graph import Array, Graph, check_size
from mixwell.io.graphs.random_graphs import barabasi_edges, regular_edges

_Built: TypeAlias = tuple[int, Array, Array]
_UNWRAPPED = {
    1: "the loop that wraps around a side of 1",
    2: "the second edge that wraps around a side of 2",
}


def _path(n: int) -> _Built:
    check_size(n, n - 1)
    return n, np.arange(n - 1), np.arange(1, n)


def _cycle(n: int) -> _Built:
    return _torus(1, n)


def _complete(n: int) -> _Built:
    check_size(n, n * (n - 1) // 2)
    vertices = np.arange(n, dtype=np.int32)
    later = [vertices[v + 1 :] for v in range(n)]
    return n, np.repeat(vertices, vertices[::-1]), np.concatenate(later)


def _star(n: int) -> _Built:
    check_size(n, n - 1)
    return n, np.zeros(n - 1, np.int32), np.arange(1, n)


def _empty(n: int) -> _Built:
    check_size(n, 0)
    return n, np.arange(0), np.arange(0)


def _grid(*sides: int, wrap: bool = False) -> _Built:
    # Wrapping a side of one or two vertices would only add a loop or a repeat.
    links, n = [side if wrap and side > 2 else side - 1 for side in sides], math.prod(sides)
    check_size(n, sum(n // side * count for side, count in zip(sides, links, strict=True) if side))
    cells, tails, heads = np.arange(n, dtype=np.int32).reshape(sides), [], []
    for axis in reversed(range(len(sides))):
        linked = (slice(None),) * axis + (slice(links[axis]),)
        tails.append(cells[linked])
        heads.append(np.roll(cells, -1, axis)[linked])
    return n, np.concatenate(tails, axis=None), np.concatenate(heads, axis=None)


def _torus(*sides: int) -> _Built:
    return _grid(*sides, wrap=True)


def _triangular(rows: int, columns: int) -> _Built:
    """The torus, with a diagonal in each square."""
    if min(rows, columns) < 3:
        raise InputError("a triangular lattice needs at least 3 rows and 3 columns")
    check_size(rows * columns, 3 * rows * columns)
    n, tails, heads = _torus(rows, columns)
    cells = np.arange(n, dtype=np.int32).reshape(rows, columns)
    return n, np.append(tails, cells), np.append(heads, np.roll(cells, (-1, -1), (0, 1)))


def _hexagonal(rows: int, columns: int) -> _Built:
    """Each cell holds two vertices. The second also joins the first of the cells right and below."""
    if min(rows, columns) < 2:
        raise InputError("a hexagonal lattice needs at least 2 rows and 2 columns")
    check_size(n := 2 * rows * columns, 3 * rows * columns)
    firsts = np.arange(0, n, 2, dtype=np.int32).reshape(rows, columns)
    heads = firsts, np.roll(firsts, -1, 1), np.roll(firsts, -1, 0)
    return n, np.tile(firsts.ravel() + 1, 3), np.concatenate(heads, axis=None)


def _petersen() -> _Built:
    outer = np.arange(5)
    tails, heads = (outer, outer, outer + 5), ((outer + 1) % 5, outer + 5, (outer + 2) % 5 + 5)
    return 10, np.concatenate(tails), np.concatenate(heads)


def _regular(degree: int, n: int, seed: int = 0) -> _Built:
    if degree >= n or degree * n % 2:
        raise InputError("regular:D,N needs a degree D below the N vertices, and D × N even")
    check_size(n, degree * n // 2)
    return n, *regular_edges(degree, n, seed)


def _barabasi(n: int, m: int, seed: int = 0) -> _Built:
    if not 1 <= m < n:
        raise InputError("barabasi:N,M needs more vertices N than edges M for each, and M ≥ 1")
    check_size(n, m * (n - m))
    return n, *barabasi_edges(n, m, seed)


_GENERATORS: dict[str, tuple[str, Callable[..., _Built]]] = {
    "path": (":N", _path),
    "cycle": (":N", _cycle),
    "complete": (":N", _complete),
    "star": (":N", _star),
    "empty": (":N", _empty),
    "grid": (":AxB[xC]", _grid),
    "torus": (":AxB[xC]", _torus),
    "triangular": (":AxB", _triangular),
    "hexagonal": (":AxB", _hexagonal),
    "petersen": ("", _petersen),
    "regular": (":D,N[,SEED]", _regular),
    "barabasi": (":N,M[,SEED]", _barabasi),
}
GENERATOR_FORMS = ", ".join(name + form for name, (form, _) in _GENERATORS.items())


def _name(text: str) -> str:
    return text.partition(":")[0].strip().lower()


def is_generator(text: str) -> bool:
    return _name(text) in _GENERATORS


def generate(text: str) -> Graph:
    """The graph that a name stands for.

    >>> generate("grid:2x3")
    grid:2x3 (6 vertices, 7 edges)
    """
    name = _name(text)
    form, build = _GENERATORS[name]
    pattern = re.sub("[A-Z]+", "([0-9]{1,40})", form.replace("[", "(?:").replace("]", ")?"))
    typed = re.sub(r"\s*([:,x×])\s*", r"\1", text.strip().lower()).replace("×", "x")
    sizes = re.fullmatch(name + pattern, re.sub(r"(?<=\d)_(?=\d)", "", typed))
    if not sizes:
        digits = ", with whole numbers in plain digits" if form else ""
        raise InputError(f"{text!r} is not a graph; write {name}{form}{digits}")
    numbers = [int(size) for size in sizes.groups() if size]
    with located(f"{sizes[0]}"):
        n, tails, heads = build(*numbers)
    graph = Graph.from_arcs(range(n), tails, heads, source=text.strip())
    wrapped = numbers if build in (_torus, _cycle) else []
    return attrs.evolve(graph, unread=tuple(_UNWRAPPED[k] for k in _UNWRAPPED if k in wrapped))
