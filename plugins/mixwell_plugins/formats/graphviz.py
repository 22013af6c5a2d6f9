"""Graphviz files, parsed by pydot. networkx's conversion would drop subgraphs and defaults."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

import attrs

from mixwell import Graph, InputError
from mixwell.io import (
    InputFile,
    Reader,
    at_line,
    library_reader,
    line_of,
    quoted,
)
from mixwell_plugins.formats.shared.attributes import (
    Attributes,
    attributed,
)
from mixwell_plugins.formats.shared.sizes import check_size, choose

# Strings and comments as pydot skips them. One that is left open runs to the end.
_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*+"?|/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*|[{}<]|-[->]|\w+', re.DOTALL
)
_ANGLE = re.compile("[<>]")
_ID = re.compile(r'"((?:[^"\\]|\\.)*)"|<.*>|[^:]*', re.DOTALL)
# pydot's time doubles with each level of braces.
_DEEPEST = 5
_MOST_MIB = 4
_MOST_EDGES = 2_000_000


def read_graphviz(file: InputFile) -> Graph:
    check_size(file, mib=_MOST_MIB)
    text, index = file.text, file.hints.index
    check_size(file, mib=_MOST_MIB if _depth(text) <= 2 else _MOST_MIB // 4)
    with library_reader("Graphviz"):
        from pydot.dot_parser import GraphParser

        parsed = choose(list(GraphParser.parser.parse_string(text, parse_all=True)), index).obj_dict
        drawing = _Drawing(parsed["type"].lower() == "digraph", bool(parsed["strict"]))
        drawing.follow(parsed, _Subgraph(None))
    nodes = [(name, _filled(node)) for name, node in drawing.nodes.items()]
    links = [(tail, head, _filled(edge)) for tail, head, edge in drawing.links.values()]
    graph = attributed(nodes, links, drawing.directed)
    arrows = any("dir" in edge for _, _, edge in links)
    return attrs.evolve(graph, unread=graph.unread + ("the attribute dir",) * arrows)


def _depth(text: str) -> int:
    """How deep the braces go. pydot takes either arrow in any graph, so they are checked here."""
    depth = deepest = at = 0
    arrow = ""
    while token := _TOKEN.search(text, at):
        word, at = token[0].lower(), token.end()
        if word == "<":
            at = _end_of_html(text, at)
        elif word in ("graph", "digraph") and not depth:
            arrow = "--" if word == "graph" else "->"
        elif word in ("--", "->") and arrow and word != arrow:
            complaint = "a graph joins its nodes by --, and a digraph by ->; use one kind"
            raise at_line(line_of(text, at), complaint)
        depth = max(0, depth + (word == "{") - (word == "}"))
        if (deepest := max(deepest, depth)) > _DEEPEST:
            raise InputError(f"its braces are nested past the limit of {_DEEPEST}; flatten it")
    return deepest


def _end_of_html(text: str, start: int) -> int:
    depth = 1
    for angle in _ANGLE.finditer(text, start):
        if not (depth := depth + (1 if angle[0] == "<" else -1)):
            return angle.end()
    return len(text)


@attrs.define
class _Subgraph:
    """One that is opened again under its name has the nodes and the defaults that it had."""

    parent: _Subgraph | None
    members: dict[str, None] = attrs.field(factory=dict)
    own: dict[str, Attributes] = attrs.field(factory=lambda: {"node": {}, "edge": {}, "graph": {}})
    named: dict[str, _Subgraph] = attrs.field(factory=dict)

    def defaults(self, kind: str) -> Attributes:
        return (self.parent.defaults(kind) if self.parent else {}) | self.own[kind]

    def add(self, name: str) -> None:
        self.members[name] = None
        if self.parent:
            self.parent.add(name)


@attrs.define
class _Drawing:
    """The nodes and links that the statements so far have made. Defaults reach only new ones."""

    directed: bool
    strict: bool
    nodes: dict[str, Attributes] = attrs.field(factory=dict)
    links: dict[object, tuple[str, str, Attributes]] = attrs.field(factory=dict)
    stated: int = 0

    def follow(self, graph: Mapping[str, Any], scope: _Subgraph) -> None:
        groups = [*graph["nodes"].values(), *graph["edges"].values(), *graph["subgraphs"].values()]
        last, heads = None, dict[str, None]()
        for part in sorted((x for group in groups for x in group), key=lambda x: x["sequence"]):
            if bare := [name for name, value in part["attributes"].items() if value is None]:
                raise InputError(f"the attribute {quoted(bare[0])} has no value; quote each value")
            given = {_unquoted(name): _unquoted(x) for name, x in part["attributes"].items()}
            if part["type"] == "edge":
                tail, head = part["points"]
                # In a -> {b -> c} -> d, the middle ends one edge and starts the next.
                tails = (
                    heads if tail is last and not isinstance(tail, str) else self.ends(tail, scope)
                )
                heads, last = self.ends(head, scope), head
                self.join(list(tails), list(heads), scope.defaults("edge"), given)
            elif part["type"] != "node":
                self.ends(part, scope)
            elif part["name"].lower() in scope.own:
                scope.own[part["name"].lower()] |= given
            else:
                self.nodes[next(iter(self.ends(part["name"], scope)))] |= given

    def ends(self, end: str | Mapping[str, Any], scope: _Subgraph) -> dict[str, None]:
        """The nodes that a name or a subgraph stands for."""
        if isinstance(end, str):
            self.nodes.setdefault(name := _unquoted(end), scope.defaults("node"))
            scope.add(name)
            return {name: None}
        inner = _Subgraph(scope)
        if name := _unquoted(end["name"]):
            inner = scope.named.setdefault(name, inner)
        self.follow(end, inner)
        return inner.members

    def join(
        self, tails: list[str], heads: list[str], defaults: Attributes, given: Attributes
    ) -> None:
        self.stated += len(tails) * len(heads)
        if self.stated > _MOST_EDGES:
            raise InputError(f"it is past the limit of {_MOST_EDGES:,} edges")
        for tail, head in product(tails, heads):
            # An edge that is named again is the same edge, in a strict graph or under one key.
            ends = (tail, head) if self.directed else frozenset((tail, head))
            key = ends if self.strict else (ends, given.get("key", len(self.links)))
            self.links.setdefault(key, (tail, head, dict(defaults)))[2].update(given)


def _filled(attributes: Attributes) -> Attributes:
    """Graphviz unsets an attribute by the empty text."""
    return {name: value for name, value in attributes.items() if value}


def _unquoted(text: str) -> str:
    """Without its quotes, and without the port that may follow a node's name."""
    found = _ID.match(text)
    assert found
    return found[0] if found[1] is None else found[1].replace('\\"', '"')


READER = Reader(
    "Graphviz.",
    graph=read_graphviz,
    extensions=(".dot", ".gv"),
    signature=r'(?im)^[ \t]*(strict\s+)?(di)?graph\b[\w" \t]*\n?\{',
    hints=("index",),
)
