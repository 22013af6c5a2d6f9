"""METIS graphs."""

import re
from itertools import dropwhile

import attrs

from mixwell import Graph, InputError
from mixwell.io import InputFile, ListedLinks, Reader, at_line, is_count, miscounted


def read_metis(file: InputFile) -> Graph:
    """`N M [FORMAT [WEIGHTS]]`, then a line of neighbours, perhaps empty, for each vertex."""
    rows = ((k, line.split()) for k, line in file.lines(every=True) if line.lstrip()[:1] != "%")
    filled = dropwhile(lambda row: not row[1], rows)
    top, cells = next(filled, (1, []))
    form = "".join(cells[2:3]).zfill(3)
    if (
        not 2 <= len(cells) <= 4
        or not all(map(is_count, cells))
        or not re.fullmatch("[01]{3}", form)
    ):
        raise at_line(top, "expected METIS's `VERTICES EDGES`; add :edges if this is an edge list")
    n, m, listed = int(cells[0]), int(cells[1]), 0
    links, weighted = ListedLinks.of_vertices(top, n, m), form[2] == "1"
    skipped = int(form[0]) + int(form[1]) * int(cells[3] if len(cells) == 4 else 1)
    for listed, (number, cells) in enumerate(filled, 1):
        if cells and listed > n:
            raise at_line(number, f"the {n:,} vertices have had their lines; an empty line is one")
        if weighted and len(cells[skipped:]) % 2:
            raise at_line(number, "each neighbour needs a weight")
        for k in range(skipped, len(cells), 1 + weighted):
            links.add(number, str(listed), *cells[k : k + 1 + weighted])
    if len(links) != 2 * m:
        raise miscounted(top, m, len(links) // 2, "edge")
    graph = links.graph(directed=False)
    if listed < n or (m and not graph.arcs.both_ways):
        raise InputError("METIS gives each vertex a line, and lists each edge at both its ends")
    return attrs.evolve(graph, unread=("the weights of the vertices",) if skipped else ())


READER = Reader("METIS.", graph=read_metis, extensions=(".graph", ".metis"))
