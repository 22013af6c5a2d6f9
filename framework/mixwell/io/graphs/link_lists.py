"""Graphs from lists of links, with what KONECT, SNAP and Gephi write above or beside them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array, Graph, check_size
from mixwell.graph.arcs import Arcs
from mixwell.io.files import at_line, line_of, miscounted
from mixwell.io.hints import Hints
from mixwell.io.text.cells import Numbers
from mixwell.io.text.edge_list import apply_counts, check_not_halved, read_links
from mixwell.io.text.link_columns import Links, read_columns
from mixwell.io.text.link_layout import Layout
from mixwell.io.text.rows import Delimited

_TOP = 2**12
_KONECT = re.compile(
    r'^[ \t"]*%[ \t,;"]*(sym|asym|bip)\b[ \t,;"]*(?:(\w*weighted|\w*signed|positive|dynamic).*)?$',
    re.M | re.I,
)
_KONECT_COUNTS = re.compile(r'\s*"?%[ \t,;"]*(\d{1,18})[ \t,;]+(\d{1,18})[ \t,;]+(\d{1,18})\b')
_SNAP_COUNT = re.compile(r"^# *Nodes: *\d+\s+Edges: *(\d{1,18})\s*$", re.M)
_SNAP_KIND = re.compile(r"^# *((?:un)?directed)(?: +\w+)?? +(?:graph|network)\b", re.M | re.I)
_GEPHI_HEADER = re.compile(r"^(?=.*\bsource\b).*\btype\b", re.M | re.I)
_GEPHI_KIND = re.compile(r'(?:^|[,;\t]) *"?((?:un)?directed)"? *(?=[,;\t]|$)', re.M | re.I)
# Years, dates such as 20240131, and Unix time in seconds down to nanoseconds.
_TIMES = [(1900, 2100), (19000101, 21001231)]
_TIMES += [(10**8 * unit, 5 * 10**9 * unit) for unit in (1, 10**3, 10**6, 10**9)]
# With fewer distinct numbers, their order may be chance, and repeats may be meant to add up.
_FEWEST_TIMES = 8


def read_link_list(text: str, hints: Hints) -> Callable[[], Graph]:
    """Sorting the neighbours is the peak of memory, so it waits until the text can be freed."""
    top = text[:_TOP]
    sides, directed = None, _direction(text)
    if konect := _KONECT.search(top):
        if hints.columns:
            raise InputError("KONECT's first line fixes the columns; leave out :columns=")
        links, sides = _read_konect(text, konect)
        directed = konect[1].lower() == "asym"
    else:
        links = read_links(text, hints)
    if links.count_line and not (directed or "directed" in hints or konect):
        check_not_halved(links.tails, links.heads, links.count_line)
    if (count := _SNAP_COUNT.search(top)) and int(count[1]) > len(links.tails):
        raise miscounted(line_of(top, count.start()), int(count[1]), len(links.tails), "edge")
    weights = links.weights.sequence() if links.weights else None
    arcs = Arcs(links.tails, links.heads, weights, directed)
    if directed and _SNAP_KIND.search(top) and arcs.both_ways:
        # SNAP calls an undirected graph directed if it saves each edge twice.
        arcs = attrs.evolve(arcs, directed=None)
    if links.weights and not hints.columns and not re.search("(?<!un)weight", top, re.I):
        arcs = _with_signs_of_times(arcs, links.weights)
    unread = tuple(
        what for what in links.unread if directed is None or "'type'" not in what.lower()
    )

    def build() -> Graph:
        graph = Graph.from_arcs(links.names, links.tails, links.heads, sides=sides)
        kept = attrs.evolve(arcs, tails=graph.arcs.tails, heads=graph.arcs.heads)
        return attrs.evolve(graph, arcs=kept, unread=unread)

    return build


def _direction(text: str) -> bool | None:
    pattern = _GEPHI_KIND if _GEPHI_HEADER.search(text, 0, _TOP) else _SNAP_KIND
    found = pattern.findall(text if pattern is _GEPHI_KIND else text[:_TOP])
    kinds = {kind.lower() for kind in found}
    if len(kinds) > 1:
        raise InputError("directed and undirected links are mixed; write each edge as two arcs")
    return "directed" in kinds if kinds else None


def _with_signs_of_times(arcs: Arcs, column: Numbers) -> Arcs:
    """Times that count from 0 show only in that a log of contacts is in order, and meets the same
    pairs again. Either sign alone also fits weights."""
    values = column.distinct
    if any(all(first <= x <= last for x in values) for first, last in _TIMES):
        return attrs.evolve(arcs, maybe_times=True)
    if len(values) < _FEWEST_TIMES:
        return arcs
    in_order = all(a <= b for a, b in pairwise(column.sequence()))
    recurring = arcs.distinct + arcs.loops < len(arcs.tails)
    if in_order and recurring:
        return attrs.evolve(arcs, maybe_times=True)
    if not (in_order or recurring):
        return arcs
    sign = "it never falls" if in_order else "links recur"
    doubt = (
        f"took the third column for weights, though {sign}, as in a log of times; add :timestamps "
        "to the file's name to set it aside, or :weights to confirm it"
    )
    return attrs.evolve(arcs, doubt=doubt)


def _read_konect(text: str, kind: re.Match[str]) -> tuple[Links, Array | None]:
    """`% sym|asym|bip KIND`, perhaps `% LINKS ROWS COLUMNS`, then `FROM TO [WEIGHT [TIME]]`."""
    line, table = line_of(text, kind.start(1)), Delimited.of(text)
    if kind[2] == "dynamic":
        raise at_line(line, "this lists edges that come and go; save the graph at one time")
    counts = _KONECT_COUNTS.match(text, kind.end())
    first = next(table.rows(line + (2 if counts else 1)), None)
    if first is None or not 2 <= (width := len(first.cells)) <= 4:
        raise at_line(first.line if first else line, "expected links, as FROM TO [WEIGHT [TIME]]")
    layout = Layout(first, width, 0, 1, 2 if width > 2 else None, None, (), 0)
    links = read_columns(table, layout, exact_names=False)
    if counts and int(counts[1]) != len(links.tails):
        raise miscounted(line + 1, int(counts[1]), len(links.tails), "link")
    if width == 4:
        links = attrs.evolve(links, unread=("timestamps",))
    if kind[1].lower() == "bip":
        sizes = (int(counts[2]), int(counts[3])) if counts else None
        return _two_sides(links, sizes, line + 1)
    if counts:
        links = apply_counts(links, (int(counts[2]), len(links.tails)), line + 1)
    return links, None


def _two_sides(links: Links, sizes: tuple[int, int] | None, line: int) -> tuple[Links, Array]:
    """Each column numbers a side of its own, whose vertices become L1, L2 … and R1, R2 …"""
    names: list[str] = []
    ends = []
    check_size(sum(sizes or (1,)), len(links.tails))
    for side, column in enumerate((links.tails, links.heads)):
        used, positions = np.unique(column, return_inverse=True)
        own: Sequence[object] = [links.names[k] for k in used.tolist()]
        if sizes:
            numbers = range(1, sizes[side] + 1)
            if not links.numbered or own[0] not in numbers or own[-1] not in numbers:
                complaint = f"column {side + 1} should run from 1 to {sizes[side]:,}, and does not"
                raise at_line(line, f"by this count, {complaint}; correct or remove it")
            own, positions = numbers, np.array(own)[positions] - 1
        ends.append(positions + len(names))
        names += [f"{'LR'[side]}{name}" for name in own]
    sides = np.arange(len(names)) >= len(names) - len(own)
    return attrs.evolve(links, names=names, tails=ends[0], heads=ends[1], numbered=False), sides
