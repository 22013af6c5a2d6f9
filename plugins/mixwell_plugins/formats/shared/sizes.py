"""Checks on how much a file holds."""

from collections.abc import Sequence
from typing import TypeVar

from mixwell import Array, Graph, InputError
from mixwell.io import InputFile, at_line

T = TypeVar("T")
# These formats are held as Python objects, which take up to 50 times the room of the file.
_MOST_MIB = 64
_MOST_ITEMS = 2_000_000
_SMALLER = "save it in a plainer format, or load it in Python and pass the object"


def check_size(file: InputFile, items: int = 0, mib: int = _MOST_MIB) -> None:
    """`items` counts the vertices and edges."""
    if isinstance(file.content, bytes | str) and len(file.content) > mib << 20:
        raise InputError(f"the file is past the limit of {mib} MiB; {_SMALLER}")
    if items > _MOST_ITEMS:
        raise InputError(f"it is past the limit of {_MOST_ITEMS:,} vertices and edges; {_SMALLER}")


def choose(graphs: Sequence[T], index: int | None) -> T:
    if not graphs:
        raise InputError("there is no graph in the file")
    if index is None and len(graphs) == 1:
        return graphs[0]
    if index is None or not 1 <= index <= len(graphs):
        raise InputError(
            f"it holds {len(graphs):,} graph{'s' * (len(graphs) > 1)}; choose which by "
            f"adding :K to the file's name, with K from 1 to {len(graphs)}"
        )
    return graphs[index - 1]


def check_not_halved(tails: Array, heads: Array, line: int) -> None:
    """A list that gives each edge from both ends still fits its count if half of it is lost.

    It is then in order of the first column, stops short of some vertex, and is both ways so far.
    """
    if len(tails) < 3 or (tails[1:] < tails[:-1]).any() or heads.max() <= tails[-1]:
        return
    done = (tails < tails[-1]) & (heads < tails[-1])
    if done.any() and Graph.from_arcs(range(tails[-1]), tails[done], heads[done]).arcs.both_ways:
        raise at_line(
            line,
            "each edge is listed from both ends, and the list stops half way to this count; the "
            "file may be cut short, or else these are arcs, and need to be marked as :directed",
        )
