"""The links of a list, and the graph that they make."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import cast

import attrs
import numpy as np

from mixwell.errors import InputError, located
from mixwell.graph import Array, Graph, check_size, counted
from mixwell.io.files import at_line, miscounted
from mixwell.io.text.cells import Numbers


@attrs.frozen(eq=False)
class Links:
    """The links of a list: the k-th goes from `names[tails[k]]` to `names[heads[k]]`.

    Names that are all integers are `numbered`, and increase. `unread` names the columns that were
    set aside.
    """

    names: Sequence[Hashable]
    tails: Array
    heads: Array
    weights: Numbers | None
    numbered: bool
    unread: tuple[str, ...] = ()
    count_line: int = 0
    """The line that counts exactly these links, if there is one."""
    weight_name: str = ""
    """What the header calls the weights, unless a hint chose them."""
    maybe_times: bool = False
    """Whether the weights could as well be times."""
    maybe_sides: str = ""
    """If the two ends could be two sides, a question to that effect."""
    sides: Array | None = None

    def with_counts(self, counts: tuple[int, ...], line: int) -> Links:
        """These links, checked against stated `counts`, and with the vertices that those imply."""
        links, rows, n = self, len(self.tails), counts[0]
        if len(counts) > 3 or (len(counts) == 3 and counts[0] != counts[1]):
            raise at_line(
                line, "expected the numbers of vertices and edges; remove or correct this"
            )
        if len(counts) > 1 and rows not in (counts[-1], 2 * counts[-1]):
            raise miscounted(line, counts[-1], rows, "link")
        if counts[1:] and rows == counts[-1]:
            links = attrs.evolve(links, count_line=line)
        if n == len(links.names):
            return links
        ids = cast("list[int]", links.names)
        first = 0 if links.numbered and ids[0] == 0 else 1
        fits = links.numbered and first <= ids[0] and ids[-1] < first + n
        if len(counts) == 1 and n == rows:
            if not fits:
                return links
            raise at_line(line, f"{n} may count vertices or edges; write both counts on this line")
        if not fits:
            raise at_line(
                line,
                f"this counts {counted(n, 'vertex', 'vertices')}, which does not fit the "
                f"{len(ids):,} named below; correct or remove it",
            )
        with located(f"line {line}"):
            check_size(n, rows)
        position = np.array(ids[:]) - first
        tails, heads = position[links.tails], position[links.heads]
        return attrs.evolve(links, names=range(first, first + n), tails=tails, heads=heads)

    def on_two_sides(self, sizes: tuple[int, int] | None = None, line: int = 0) -> Links:
        """These links with each end on a side of its own, perhaps of `sizes` that a `line` states.

        Numbers, and names that both sides have, become L1, L2 … and R1, R2 …
        """
        sides: list[Sequence[Hashable]] = []
        ends = []
        check_size(sum(sizes or (1,)), len(self.tails))
        for side, column in enumerate((self.tails, self.heads)):
            used, positions = np.unique(column, return_inverse=True)
            own: Sequence[Hashable] = [self.names[k] for k in used.tolist()]
            if sizes:
                numbers = range(1, sizes[side] + 1)
                if not self.numbered or own[0] not in numbers or own[-1] not in numbers:
                    complaint = f"column {side + 1} should run from 1 to {sizes[side]:,}"
                    raise at_line(line, f"by this count, {complaint}; correct or remove it")
                own, positions = numbers, np.array(own)[positions] - 1
            ends.append(positions + sum(map(len, sides)))
            sides.append(own)
        left, right = sides
        names = [*left, *right]
        if self.numbered or not set(left).isdisjoint(right):
            names = [*(f"L{name}" for name in left), *(f"R{name}" for name in right)]
        return attrs.evolve(
            self,
            names=names,
            tails=ends[0],
            heads=ends[1],
            numbered=False,
            maybe_sides="",
            sides=np.arange(len(names)) >= len(left),
        )

    def graph(self, directed: bool | None = None) -> Graph:
        """The links as a `Graph`. `directed` is None if the source does not say. Any question about
        the sides is raised."""
        if self.maybe_sides:
            raise InputError(self.maybe_sides)
        weights = self.weights.sequence() if self.weights else None
        graph = Graph.from_arcs(
            self.names, self.tails, self.heads, weights=weights, directed=directed, sides=self.sides
        )
        arcs = attrs.evolve(graph.arcs, maybe_times=self.maybe_times)
        return attrs.evolve(graph, arcs=arcs, unread=self.unread)
