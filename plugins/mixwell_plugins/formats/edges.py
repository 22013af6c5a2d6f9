"""Graphs from lists of links, with what KONECT, SNAP and Gephi write above or beside them."""

import re

import attrs
import numpy as np

from mixwell import Graph, InputError
from mixwell.io import Hints, InputFile, Links, Reader, at_line, line_of, miscounted
from mixwell_plugins.formats.shared.sizes import check_not_halved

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


def read_edges(file: InputFile) -> Graph:
    top, hints = file.text[:_TOP], file.hints
    if re.search(r"^# *vartype *=", top, re.M):
        raise InputError(
            "this is dimod's COO, which is not read; in Python, load it with "
            "dimod.serialization.coo.load and pass the model as the graph"
        )
    directed, snap = _direction(file.text), _SNAP_KIND.search(top)
    if konect := _KONECT.search(top):
        if hints.columns:
            raise InputError("KONECT's first line fixes the columns; leave out :columns=")
        links = _read_konect(file, konect)
        directed = konect[1].lower() == "asym"
    else:
        links = file.links()
    if links.count_line and not (directed or "directed" in hints or konect):
        check_not_halved(links.tails, links.heads, links.count_line)
    if (count := _SNAP_COUNT.search(top)) and int(count[1]) > len(links.tails):
        raise miscounted(line_of(top, count.start()), int(count[1]), len(links.tails), "edge")
    if "bipartite" in hints and links.sides is None:
        if len(np.union1d(links.tails, links.heads)) < len(links.names):
            raise InputError("its count line adds vertices that are on neither side; remove it")
        links = links.on_two_sides()
    links = attrs.evolve(
        links,
        maybe_sides="" if konect or snap or count else links.maybe_sides,
        maybe_times=links.maybe_times and not re.search("(?<!un)weight", top, re.I),
        unread=tuple(x for x in links.unread if directed is None or "'type'" not in x.lower()),
    )
    # Sorting the neighbours is the peak of memory.
    file.close()
    graph = links.graph(directed)
    if directed and snap and graph.arcs.both_ways:
        # SNAP calls an undirected graph directed if it saves each edge twice.
        return attrs.evolve(graph, arcs=attrs.evolve(graph.arcs, directed=None))
    return graph


def _direction(text: str) -> bool | None:
    pattern = _GEPHI_KIND if _GEPHI_HEADER.search(text, 0, _TOP) else _SNAP_KIND
    found = pattern.findall(text if pattern is _GEPHI_KIND else text[:_TOP])
    kinds = {kind.lower() for kind in found}
    if len(kinds) > 1:
        raise InputError("directed and undirected links are mixed; write each edge as two arcs")
    return "directed" in kinds if kinds else None


def _read_konect(file: InputFile, kind: re.Match[str]) -> Links:
    """`% sym|asym|bip KIND`, perhaps `% LINKS ROWS COLUMNS`, then `FROM TO [WEIGHT [TIME]]`."""
    line = line_of(text := file.text, kind.start(1))
    if kind[2] == "dynamic":
        raise at_line(line, "this lists edges that come and go; save the graph at one time")
    counts = _KONECT_COUNTS.match(text, kind.end())
    if next(file.lines(), (line + 2,))[0] <= line + bool(counts):
        # A spreadsheet has put quotes around those lines.
        text = "\n" * (top := line + bool(counts)) + "".join(text.split("\n", top)[top:])
    first = next(InputFile(file.path, text).rows(), None)
    if first is None or not 2 <= (width := len(first.cells)) <= 4:
        raise at_line(first.line if first else line, "expected links, as FROM TO [WEIGHT [TIME]]")
    roles = ("source", "target", "weight", "time") if width == 4 else ()
    hints = Hints(header=False, columns=roles, words=("weights", *file.hints.words))
    links = InputFile(file.path, text, hints).links()
    if counts and int(counts[1]) != len(links.tails):
        raise miscounted(line + 1, int(counts[1]), len(links.tails), "link")
    if kind[1].lower() == "bip":
        return links.on_two_sides((int(counts[2]), int(counts[3])) if counts else None, line + 1)
    return links.with_counts((int(counts[2]), len(links.tails)), line + 1) if counts else links


READER = Reader(
    "An edge list, also as KONECT, SNAP and Gephi write it.",
    graph=read_edges,
    fallback=True,
    hints=("columns", "bipartite"),
)
