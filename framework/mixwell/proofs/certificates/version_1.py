"""What a certificate of format version 1 is about.

Then, a chain saw a simple graph unless its option `weighted` or `directed` was on. With either, it
saw loops too, and still each link only once. The chains that now have those options use all that a
graph says, so they are given a graph that says no more than they then saw.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import cast

from mixwell.graph import Graph

CHANGED_OPTIONS = frozenset({"weighted", "directed"})


def graph_as_used(graph: Graph, stored: Mapping[str, object]) -> Graph:
    """`stored` are the certificate's options."""
    weighted, directed = stored.get("weighted") is True, stored.get("directed") is True
    if not (weighted or directed):
        return graph.simple()
    arcs = graph.arcs
    weights = arcs.weights if weighted and arcs.weights else [Fraction(1)] * len(arcs.tails)
    listed = zip(arcs.tails.tolist(), arcs.heads.tolist(), weights, strict=True)
    links = sorted({(u, v, w) if directed or u < v else (v, u, w) for u, v, w in listed})
    tails, heads = [u for u, _, _ in links], [v for _, v, _ in links]
    kept = [weight for _, _, weight in links] if weighted else None
    return Graph.from_arcs(
        graph.names, tails, heads, weights=kept, directed=directed, source=graph.source
    )


def sees_as_then(graph: Graph, options: Mapping[str, object], then: Graph) -> bool:
    """Whether a chain with these options sees the same edges as in `then`.

    Loops and sides change some chains and not others, so the checker is left to tell.
    """

    def links(of: Graph, weighted: bool, directed: bool | None) -> list[tuple[int, int, Fraction]]:
        tails, heads, codes, levels = of.totals(weighted=weighted, directed=directed)
        ends = zip(tails.tolist(), heads.tolist(), codes.tolist(), strict=True)
        return [(u, v, levels[code]) for u, v, code in ends if u != v]

    directed = cast(bool | None, options.get("directed", False))
    now = links(graph, bool(options.get("weighted")), directed)
    return graph.n == then.n and now == links(then, True, None)


def note_on(graph: Graph, stored: Mapping[str, object]) -> str:
    uses = {"weights": stored.get("weighted"), "directions": stored.get("directed")}
    kind = ", ".join(
        word if stored.get(word) is True else f"un{word}" for word in ("weighted", "directed")
    )
    kept = [what for what, used in uses.items() if used is True]
    return (
        f"this certificate has format version 1, so it is about the {kind} graph, without "
        f"repeats or sides; its proof {graph.summary([*kept, 'loops'] if kept else [])}"
    )
