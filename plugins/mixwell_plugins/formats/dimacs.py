"""DIMACS and PACE graphs."""

import re

import attrs
import numpy as np

from mixwell import Graph, InputError
from mixwell.io import InputFile, ListedLinks, Reader, at_line, is_count, miscounted, quoted
from mixwell_plugins.formats.shared.sizes import check_not_halved

# The problems whose files hold a plain graph.
_PROBLEM = re.compile("edges?|col|clq|graph|sp|max|min|tww?|tdp?|cep|ds|vc")


def read_dimacs(file: InputFile) -> Graph:
    """`p edge N M`, then `e U V` for each edge or `a U V W` for each arc. PACE leaves out the e."""
    rows = ((number, line.lower().split()) for number, line in file.lines())
    rows = (row for row in rows if row[1][0][0] != "c")
    top, cells = next(rows, (1, []))
    sides = None
    match cells:
        case ["p", "cnf" | "wcnf", *_]:
            raise at_line(top, "this is a SAT formula, not a graph; spin-system --file reads it")
        case ["p", "ocr", left, right, count] if all(map(is_count, cells[2:])):
            links, m = ListedLinks.of_vertices(top, int(left) + int(right), int(count)), int(count)
            sides = np.arange(len(links.numbers)) >= int(left)
        case ["p", "hs" | "htd" | "hgr", *_]:
            raise at_line(top, "this is a PACE hypergraph, which is not read; give a graph")
        case ["p", problem, _, _] if not _PROBLEM.fullmatch(problem):
            raise at_line(top, f"the problem {quoted(problem)} is not read; for a graph write edge")
        case ["p", *_, size, count] if len(cells) <= 4 and is_count(size) and is_count(count):
            links, m = ListedLinks.of_vertices(top, int(size), int(count)), int(count)
        case _:
            raise at_line(top, "expected `p edge VERTICES EDGES` first; start comments with c")
    kinds, unread = set(), dict[str, None]()
    for number, cells in rows:
        kind, *ends = ["e", *cells] if is_count(cells[0]) else cells
        if kind in ("n", "v", "d", "x"):
            unread[f"the lines that start with {kind}"] = None
            continue
        # Three bare numbers could be a hyperedge.
        if kind not in ("e", "a") or len(ends) not in (2, 2 if is_count(cells[0]) else 3):
            raise at_line(number, f"expected an edge `e U V`, not {quoted(' '.join(cells))}")
        kinds.add(kind)
        links.add(number, *ends)
    if len(kinds) > 1:
        raise InputError("edges (e) and arcs (a) are mixed; use one kind")
    graph = links.graph("a" in kinds, sides)
    # Published files that list each edge twice count either the lines or the edges.
    if m not in (len(links), graph.m):
        raise miscounted(top, m, len(links), "edge")
    if m == len(links) and "e" in kinds:
        check_not_halved(*links.ends, top)
    return attrs.evolve(graph, unread=tuple(unread))


READER = Reader(
    "DIMACS and PACE graphs.",
    graph=read_dimacs,
    extensions=(".col", ".clq", ".dimacs", ".gr"),
    signature=r"(?im)^[ \t]*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+\s*$",
)
