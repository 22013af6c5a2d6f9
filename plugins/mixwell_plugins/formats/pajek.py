"""Pajek networks."""

import re

import attrs
import numpy as np

from mixwell import Graph, InputError
from mixwell.io import (
    InputFile,
    ListedLinks,
    Reader,
    as_names,
    at_line,
    is_count,
    is_number,
    quoted,
)

_ZERO = re.compile(r"[-+]?[0.]+(?:[eE][-+]?\d+)?")
_INTERVAL = re.compile(r"\[[-\d*,]*\]?")
_DRAWING = re.compile(r"[wcpsal]|[hka][12]|ap|l[prca]|lphi|fos|font", re.IGNORECASE)


def read_pajek(file: InputFile) -> Graph:
    """networkx's reader takes a second section's heading for an edge, and merges equal labels."""
    rows = (row for row in file.rows(None) if row.cells[0].lower() != "*network")
    top, (heading, *counts), _ = next(rows, (1, [""], 0))
    if re.fullmatch(r"net\{?|node|discrete", heading):
        raise InputError("this is a Bayesian network in Hugin's .net, which is not read")
    if heading.lower() != "*vertices" or not 1 <= len(counts) <= 2 or not is_count("".join(counts)):
        raise at_line(top, "expected Pajek's `*Vertices N`; add :edges if this is an edge list")
    n, section, matrix_rows = int(counts[0]), "*vertices", 0
    links, labels, arcs = ListedLinks.of_vertices(top, n, 0), {}, list[bool]()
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
            labels[links.position(number, first)] = rest[0] if rest else first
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
        graph = attrs.evolve(graph, arcs=attrs.evolve(graph.arcs, directed=None))
    names = as_names([labels.get(k, str(k + 1)) for k in range(n)]) if labels else graph.names
    distinct = not labels or len(set(names)) == n
    return attrs.evolve(graph, names=names if distinct else graph.names, unread=unread)


READER = Reader(
    "Pajek.",
    graph=read_pajek,
    extensions=(".net", ".paj"),
    signature=r"(?im)^[ \t]*\*vertices[ \t]+\d",
)
