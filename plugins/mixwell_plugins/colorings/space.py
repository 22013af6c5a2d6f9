"""The proper colourings of a graph."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from mixwell import Declined, InputError
from mixwell.compose import PairwiseSupport
from mixwell_plugins.colorings.search import find_coloring


@attrs.frozen
class ProperColorings(PairwiseSupport):
    """The target's states, with a search for one that is made for colourings."""

    @cached_property
    def _found(self) -> list[int] | Declined | None:
        try:
            return find_coloring(self.graph, len(self.values))
        except Declined as gave_up:
            return gave_up

    def refuse_if_empty(self) -> None:
        if len(self.values) <= self.graph.max_degree and self._found is None:
            name, colors = self.graph.source or "the graph", len(self.values)
            raise InputError(f"{name} has no proper colouring with --colors {colors}; use more")

    def member(self) -> tuple[int, ...]:
        self.refuse_if_empty()
        if not isinstance(self._found, list):
            raise Declined(str(self._found))
        return tuple(self._found)

    def least_log_size(self) -> float:
        spare = len(self.values) - self.graph.degrees.astype(float)
        greedily = float(np.log(spare).sum()) if spare.min() > 0 else 0
        if spare.min() > 1:
            return greedily
        # Given a colouring, the vertices of one colour can each take any colour that they do not see.
        colors, count = np.array(self.member()), len(self.values)
        tails = np.repeat(np.arange(self.graph.n), self.graph.degrees)
        seeing = np.unique(tails * count + colors[self.graph.indices]) // count
        free = np.log(count - np.bincount(seeing, minlength=self.graph.n))
        # So can those of any independent set. A random order puts v before all its neighbours, and
        # so in one, 1/(degree + 1) of the time.
        at_random = (free / (self.graph.degrees + 1)).sum()
        return float(max(greedily, np.bincount(colors, free).max(), at_random))
