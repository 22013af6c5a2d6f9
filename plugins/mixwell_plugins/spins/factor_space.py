"""The configurations to which a factor model gives a positive weight."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property

import attrs
import numpy as np

from mixwell import Array, Assignments, InputError, State
from mixwell.io import FactorModel
from mixwell.spaces import first_row

_SEARCH_BLOCKS = 2_000


@attrs.frozen
class Configurations(Assignments):
    model: FactorModel

    @cached_property
    def _constraints(self) -> dict[int, list[tuple[list[int], Array]]]:
        """For each variable, the factors with a zero that it is in, and where they are positive."""
        found, model = defaultdict(list), self.model
        for scope, table in zip(model.scopes, model.tables, strict=True):
            if not all(table):
                shape = [model.cardinalities[v] for v in scope]
                positive = np.array(list(map(bool, table))).reshape(shape)
                for variable in scope:
                    found[variable].append((list(scope), positive))
        return dict(found)

    def __contains__(self, state: State) -> bool:
        if not super().__contains__(state) or (np.array(state) >= self.model.cardinalities).any():
            return False
        constraints = (one for some in self._constraints.values() for one in some)
        return all(positive[*(state[v] for v in scope)] for scope, positive in constraints)

    def allowed(self, rows: Array, vertex: int, placed: Array) -> Array:
        allowed = np.zeros((len(rows), len(self.values)), bool)
        allowed[:, : (count := self.model.cardinalities[vertex])] = True
        for scope, positive in self._constraints.get(vertex, ()):
            if all(placed[v] or v == vertex for v in scope):
                held = (np.arange(count) if v == vertex else rows[:, v, None] for v in scope)
                allowed[:, :count] &= positive[*held]
        return allowed

    @cached_property
    def _found(self) -> State:
        if (zeros := (0,) * self.graph.n) in self:
            return zeros
        patience = self.graph.n + _SEARCH_BLOCKS
        return first_row(self.blocks(), patience, "a configuration of positive weight")

    def member(self) -> State:
        if self._found is None:
            raise InputError(f"{self.model!r} gives every configuration the weight 0")
        return self._found

    def least_log_size(self) -> float:
        sizes = enumerate(self.model.cardinalities)
        return sum(math.log(size) for v, size in sizes if v not in self._constraints)

    def extension(self) -> Assignments:
        return Assignments(self.graph, self.values)
