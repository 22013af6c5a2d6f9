"""The independent sets of a graph."""

from __future__ import annotations

import math

import attrs

from mixwell import Array, Assignments


@attrs.frozen
class Independent(Assignments):
    """1 for a vertex in the set, and 0 for one outside."""

    values: tuple[int, int] = (0, 1)

    def compatible(self, first: Array, second: Array) -> Array:
        return first + second < 2

    def least_log_size(self) -> float:
        # Some independent set has Σ 1/(degree + 1) vertices (Caro and Wei), and each subset counts.
        return math.log(2) * float((1 / (self.graph.degrees + 1)).sum())
