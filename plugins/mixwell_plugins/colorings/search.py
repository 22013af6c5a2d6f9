"""Finds a proper colouring, or shows that there is none."""

from __future__ import annotations

from collections import Counter
from heapq import heapify, heappop, heappush
from itertools import count

from mixwell import Declined, Graph

_BACKTRACKING_EFFORT = 500_000  # neighbour updates, a second or two
_BLANK = -1


def find_coloring(graph: Graph, colors: int) -> list[int] | None:
    """None if there is none. The problem is NP-hard, so the search may give up and decline."""
    easy = _peel(graph, colors)
    coloring = [_BLANK] * graph.n
    core = set(range(graph.n)).difference(easy)
    if not _color_core(
        {v: [u for u in graph.neighbors(v) if u in core] for v in core}, colors, coloring
    ):
        return None
    for vertex in reversed(easy):
        taken = {coloring[neighbor] for neighbor in graph.neighbors(vertex)}
        coloring[vertex] = next(color for color in count() if color not in taken)
    return coloring


def _peel(graph: Graph, colors: int) -> list[int]:
    """Vertices with fewer later neighbours than colours. Coloured last, they never get stuck."""
    degrees = graph.degrees.tolist()
    peeled = [vertex for vertex in reversed(range(graph.n)) if degrees[vertex] < colors]
    for vertex in peeled:
        if len(peeled) == graph.n:
            break
        for neighbor in graph.neighbors(vertex):
            degrees[neighbor] -= 1
            if degrees[neighbor] == colors - 1:
                peeled.append(neighbor)
    return peeled


def _color_core(neighbors: dict[int, list[int]], colors: int, coloring: list[int]) -> bool:
    """Backtrack, always colouring next the vertex that sees most colours."""
    seen: dict[int, Counter[int]] = {vertex: Counter() for vertex in neighbors}
    queue = [(0, -len(around), vertex) for vertex, around in neighbors.items()]
    heapify(queue)
    effort = _BACKTRACKING_EFFORT + sum(map(len, neighbors.values()))

    def paint(vertex: int, color: int) -> None:
        old, coloring[vertex] = coloring[vertex], color
        for neighbor in neighbors[vertex]:
            counts = seen[neighbor]
            counts[color] += 1
            counts[old] -= 1
            del counts[_BLANK]
            if not counts[old]:
                del counts[old]
        for changed in *neighbors[vertex], vertex:
            if coloring[changed] == _BLANK:
                heappush(queue, (-len(seen[changed]), -len(neighbors[changed]), changed))

    # Each entry: a vertex, its untried colours, and how many colours were in use before it.
    trail: list[tuple[int, list[int], int]] = []
    used = 0
    while queue:
        saturation, _, vertex = heappop(queue)
        if coloring[vertex] != _BLANK or -saturation != len(seen[vertex]):
            continue
        if not saturation:
            # A new component: nothing done so far can be to blame for a failure in it.
            trail, used = [], 0
        # Unused colours are interchangeable, so one of them is enough to try.
        options = [c for c in reversed(range(min(colors, used + 1))) if c not in seen[vertex]]
        trail.append((vertex, options, used))
        while not trail[-1][1]:
            paint(trail.pop()[0], _BLANK)
            if not trail:
                return False
        vertex, options, used = trail[-1]
        paint(vertex, options.pop())
        used = max(used, coloring[vertex] + 1)
        if (effort := effort - len(neighbors[vertex])) < 0:
            raise Declined(
                f"could not find a proper colouring with {colors} colours, or rule one out"
            )
    return True
