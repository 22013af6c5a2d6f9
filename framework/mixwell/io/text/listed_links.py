"""Links between numbered vertices or states, gathered a line at a time."""

from __future__ import annotations

from array import array
from collections.abc import Callable

import attrs
import numpy as np

from mixwell import limits
from mixwell.errors import located
from mixwell.graph import Array, Graph, check_size
from mixwell.io.files import at_line, quoted
from mixwell.io.matrices.entries import Entries
from mixwell.io.matrices.rates import rates_by_kind, rates_by_sums
from mixwell.io.text.cells import Numbers, is_count, parse_numbers, parse_weights
from mixwell.io.text.link_columns import coder


class ListedLinks:
    """Gathers the links of a file whose vertices or states are numbered, a line at a time.

    The ends must be among `numbers`, and are kept as positions in it.
    """

    def __init__(self, numbers: range, what: str = "vertices") -> None:
        self.numbers, self.what = numbers, what
        self.tails, self.heads, self.codes = array("i"), array("i"), array("i")
        self.texts, self.text_lines = coder(), dict[int, int]()

    @classmethod
    def of_vertices(cls, line: int, n: int, m: int) -> ListedLinks:
        """An empty list for vertices 1 … n, where a `line` states n and m edges within the limits."""
        with located(f"line {line}"):
            check_size(n, m)
        return cls(range(1, n + 1))

    @classmethod
    def of_states(cls, line: int, n: int, m: int) -> ListedLinks:
        """An empty list for states 0 … n − 1, where a `line` states n and m transitions."""
        if n > limits.STATES or m > limits.TRANSITIONS:
            limit = f"{limits.STATES:,} states and {limits.TRANSITIONS:,} transitions"
            raise at_line(line, f"this is past the limit of {limit}; use a smaller model")
        return cls(range(n), "states")

    def __len__(self) -> int:
        return len(self.tails)

    def position(self, line: int, word: str) -> int:
        if not is_count(word) or int(word) not in self.numbers:
            span = f"{self.numbers.start} to {self.numbers.stop - 1:,}"
            raise at_line(line, f"{self.what} run from {span}, and {quoted(word)} is not one")
        return int(word) - self.numbers.start

    def add(self, line: int, tail: str, head: str, weight: str | None = None) -> None:
        self.tails.append(self.position(line, tail))
        self.heads.append(self.position(line, head))
        self.codes.append(self.texts["1" if weight is None else weight])
        if weight is not None:
            self.text_lines.setdefault(self.codes[-1], line)

    @property
    def ends(self) -> tuple[Array, Array]:
        return np.asarray(self.tails), np.asarray(self.heads)

    def _weights(self, parse: Callable[..., Numbers]) -> Numbers:
        texts, lines = list(self.texts), self.text_lines
        return parse(np.asarray(self.codes), texts, lambda code: f"line {lines[code]}")

    def entries(self, kind: str = "DTMC") -> Entries:
        """The links as `Entries`. `kind` is DTMC, CTMC for rates, or "" if the file does not say."""
        entries = Entries(self.numbers, *self.ends, self._weights(parse_numbers), additive=True)
        return attrs.evolve(entries, rates=rates_by_kind(kind) if kind else rates_by_sums(entries))

    def graph(self, directed: bool, sides: Array | None = None) -> Graph:
        weights = self._weights(parse_weights).sequence() if self.text_lines else None
        return Graph.from_arcs(
            self.numbers, *self.ends, weights=weights, directed=directed, sides=sides
        )
