"""DIMACS, PACE, METIS and Pajek files, which count their vertices and then number them from 1."""

from __future__ import annotations

import re
from itertools import dropwhile

import attrs
import numpy as np

from mixwell.errors import InputError, located
from mixwell.graph import Graph, check_size
from mixwell.io.files import at_line, miscounted, quoted
from mixwell.io.graphs.objects import with_direction
from mixwell.io.text.cells import as_names, is_count, is_number, tidy
from mixwell.io.text.edge_list import check_not_halved
from mixwell.io.text.listed_links import ListedLinks
from mixwell.io.text.rows import Delimited, content_lines, lines

_PROBLEMS = (
    "edge",
    "edges",
    "col",
    "clq",
    "graph",
    "sp",
    "max",
    "min",
    "tw",
    "td",
    "tdp",
    "tww",
    "cep",
    "ds",
    "vc",
)
_ZERO = re.compile(r"[-+]?[0.]+(?:[eE][-+]?\d+)?")
_INTERVAL = re.compile(r"\[[-\d*,]*\]?")
_DRAWING = re.compile(r"[wcpsal]|[hka][12]|ap|l[prca]|lphi|fos|font", re.IGNORECASE)


def _vertices(line: int, n: int, m: int) -> ListedLinks:
    with located(f"line {line}"):
        check_size(n, m)
    return ListedLinks(range(1, n + 1))


def read_dimacs(text: str) -> Graph:
    """`p edge N M`, then `e U V` for each edge or `a U V W` for each arc. PACE leaves out the e."""
    rows = ((number, line.lower().split()) for number, line in content_lines(text))
    rows = (row for row in rows if row[1][0][0] != "c")
    top, cells = next(rows, (1, []))
    sides = None
    match cells:
        case ["p", "cnf" | "wcnf", *_]:
            raise at_line(top, "this is a SAT formula, not a graph; spin-system --file reads it")
        case ["p", "ocr", left, right, count] if all(map(is_count, cells[2:])):
            links, m = _vertices(top, int(left) + int(right), int(count)), int(count)
            sides = np.arange(len(links.numbers)) >= int(left)
        case ["p", "hs" | "htd" | "hgr", *_]:
            raise at_line(top, "this is a PACE hypergraph, which is not read; give a graph")
        case ["p", problem, _, _] if problem not in _PROBLEMS:
            raise at_line(top, f"the problem {quoted(problem)} is not read; for a graph write edge")
        case ["p", *_, size, count] if len(cells) <= 4 and is_count(size) and is_count(count):
            links, m = _vertices(top, int(size), int(count)), int(count)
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


def read_metis(text: str) -> Graph:
    """`N M [FORMAT [WEIGHTS]]`, then a line of neighbours, perhaps empty, for each vertex."""
    rows = ((k, line.split()) for k, line in enumerate(lines(text), 1) if line.lstrip()[:1] != "%")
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
    links, weighted = _vertices(top, n, m), form[2] == "1"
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


def read_pajek(text: str) -> Graph:
    """networkx's reader takes a second section's heading for an edge, and merges equal labels."""
    rows = (row for row in Delimited(text, None).rows() if row.cells[0].lower() != "*network")
    top, (heading, *counts), _ = next(rows, (1, [""], 0))
    if heading.lower() != "*vertices" or not 1 <= len(counts) <= 2 or not is_count("".join(counts)):
        raise at_line(top, "expected Pajek's `*Vertices N`; add :edges if this is an edge list")
    n, section, matrix_rows = int(counts[0]), "*vertices", 0
    links, labels, arcs = _vertices(top, n, 0), {}, list[bool]()
    left = int(counts[1]) if counts[1:] else 0
    unread: tuple[str, ...] = ()
    relations = set[str]()
    for number, (first, *rest), _ in rows:
        if first.lower() in ("*partition", "*vector", "*cluster", "*permutation", "*hierarchy"):
            unread = (f"{first} and what follows it",)
            break
        if any(map(_INTERVAL.fullmatch, rest[section == "*vertices" :])):
            raise at_line(number, "this comes and goes in time; save the network at one time")
        if first.startswith("*"):
            section = first.lower()
            relations.update(word for word in rest[:1] if word.startswith(":"))
            if len(relations) > 1:
                raise at_line(number, "a second relation starts here; save one, or merge them")
            if section not in ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix"):
                raise at_line(number, f"{quoted(first)} is not read; save one plain network")
        elif section == "*vertices":
            labels[links.position(number, first)] = tidy(rest[0] if rest else first)
        elif section == "*matrix":
            if len(rest) + 1 != n - left:
                raise at_line(number, f"a row of this matrix needs {n - left:,} numbers")
            matrix_rows += 1
            for head, weight in enumerate([first, *rest], left + 1):
                if not _ZERO.fullmatch(weight):
                    links.add(number, str(matrix_rows), str(head), weight)
        elif section.endswith("list"):
            for other in rest:
                links.add(number, first, other)
        else:
            # Options for drawing, such as `c Blue`, may stand where the weight does.
            weights = [word for word in rest[1:2] if not _DRAWING.fullmatch(word)]
            options = rest[1 + len(weights) :]
            if len(options) % 2 or any(map(is_number, options[:1])):
                raise at_line(number, "expected two ends, a weight, and then options like c Blue")
            links.add(number, first, "".join(rest[:1]), *weights)
        directed = section.startswith("*arcs") or (section == "*matrix" and not left)
        arcs += [directed] * (len(links) - len(arcs))
    if matrix_rows not in (0, left or n) or section == "*vertices":
        raise InputError("links are missing below the vertices; the file may be cut short")
    graph = links.graph(any(arcs), np.arange(n) >= left if left else None)
    if len(set(arcs)) > 1:
        raise InputError("edges and arcs are mixed; write each edge as two arcs")
    listed = set(zip(links.tails, links.heads, links.codes, strict=True)) if matrix_rows else set()
    if listed and all((head, tail, code) in listed for tail, head, code in listed):
        graph = with_direction(graph, None)
    names = as_names([labels.get(k, str(k + 1)) for k in range(n)]) if labels else graph.names
    distinct = not labels or len(set(names)) == n
    return attrs.evolve(graph, names=names if distinct else graph.names, unread=unread)
