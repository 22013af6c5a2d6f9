"""The states to which a target gives a positive weight."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array, Graph
from mixwell.numbers import upper
from mixwell.protocols import State
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target
from mixwell.spaces import Assignments, first_row

_SEARCH_BLOCKS = 2_000


@attrs.frozen
class Support(Assignments):
    """A subclass may know a quicker way to a member, or better words for a state."""

    target: Target = attrs.field(eq=False, repr=False)

    @cached_property
    def _found(self) -> State:
        for value in self.values[:2]:
            if (state := (value,) * self.graph.n) in self:
                return state
        if (state := self._guess()) in self:
            return state
        patience = self.graph.n + _SEARCH_BLOCKS
        return first_row(self.blocks(), patience, "a state of positive weight")

    def _guess(self) -> State:
        """Worth trying before the search, which keeps a whole state for each vertex."""
        return None

    def member(self) -> State:
        if self._found is None:
            raise InputError("the model gives every configuration the weight 0")
        return self._found

    def extension(self) -> Assignments:
        """All assignments, on which Hamming distance is a path metric."""
        return Assignments(self.graph, self.values)


@attrs.frozen
class PairwiseSupport(Support):
    """The assignments to which a `Pairwise` target gives a positive weight."""

    target: Pairwise = attrs.field(eq=False, repr=False)

    def compatible(self, first: Array, second: Array) -> Array:
        if self.target.is_soft:
            return np.array(True)
        if self.target.alike is not None:
            return np.not_equal(first, second)
        ends = (np.searchsorted(self.values, end) for end in (first, second))
        return self.target.allowed_pairs[*ends]

    def _guess(self) -> State:
        """Each vertex in turn takes the first value that its earlier neighbours allow."""
        values, state = np.asarray(self.values), np.empty(self.graph.n, np.int64)
        for vertex in range(self.graph.n):
            around = np.asarray(self.graph.neighbors(vertex), int)
            fits = self.compatible(values[:, None], state[around[around < vertex]])
            state[vertex] = values[np.atleast_2d(fits).all(axis=1).argmax()]
        return tuple(state.tolist())

    def member(self) -> State:
        if (safe := self.target.safe_position) is None:
            return super().member()
        return (self.values[safe],) * self.graph.n

    def extension(self) -> Assignments:
        """Any two states are joined through a safe value, so nothing need be added then."""
        return super().extension() if self.target.safe_position is None else self

    def least_log_size(self) -> float:
        if self.target.safe_position is None:
            return 0
        # An independent set may take any values, and one has Σ 1/(degree + 1) vertices (Caro and Wei).
        free = self.graph.n if self.target.is_soft else (1 / (self.graph.degrees + 1)).sum()
        return float(free) * math.log(len(self.values))


@attrs.frozen
class FactorSupport(Support):
    """The assignments to which a `Factors` target gives a positive weight."""

    @cached_property
    def _sizes(self) -> Array:
        sizes = np.full(self.graph.n, len(self.values))
        for scopes, table in self.target.factors:
            sizes[scopes] = table.shape
        return sizes

    @cached_property
    def _constraints(self) -> list[tuple[Array, Array]]:
        """The factors with a zero, and where they are positive."""
        marked = ((s, np.vectorize(upper, [bool])(table)) for s, table in self.target.factors)
        return [(scopes, positive) for scopes, positive in marked if not positive.all()]

    @cached_property
    def _constraints_at(self) -> dict[int, list[tuple[list[int], Array]]]:
        found = defaultdict(list)
        for scopes, positive in self._constraints:
            for scope in scopes.tolist():
                for variable in scope:
                    found[variable].append((scope, positive))
        return dict(found)

    def __contains__(self, state: State) -> bool:
        if not super().__contains__(state) or ((x := np.array(state)) >= self._sizes).any():
            return False
        return all(positive[*x[scopes].T].all() for scopes, positive in self._constraints)

    def allowed(self, rows: Array, vertex: int, placed: Array) -> Array:
        allowed = np.zeros((len(rows), len(self.values)), bool)
        allowed[:, : (count := self._sizes[vertex])] = True
        for scope, positive in self._constraints_at.get(vertex, ()):
            if all(placed[v] or v == vertex for v in scope):
                held = (np.arange(count) if v == vertex else rows[:, v, None] for v in scope)
                allowed[:, :count] &= positive[*held]
        return allowed

    def least_log_size(self) -> float:
        return float(np.log(np.delete(self._sizes, list(self._constraints_at))).sum())


def support_of(target: Target) -> Support:
    if isinstance(target, Pairwise):
        return PairwiseSupport(target.graph, target.values, target)
    return FactorSupport(target.graph, target.values, target)


def is_support(space: object, target: Target) -> bool:
    """Whether the space holds just the target's states: a subclass may have forbidden more."""
    derived = type(support_of(target))
    rules = "compatible", "allowed", "blocks", "__contains__"
    if not (isinstance(space, derived) and space.target is target):
        return False
    return all(getattr(type(space), rule) is getattr(derived, rule) for rule in rules)


def safe_constraint(space: Assignments, graph: Graph) -> Array | None:
    """Which pairs of values an edge of the graph allows, if there are two values, one may stand
    beside either, and that is the space's only rule. Hamming distance is then a path metric on the
    space itself."""
    rules = "allowed", "blocks", "__contains__"
    by_edges = all(getattr(type(space), rule) is getattr(Assignments, rule) for rule in rules)
    if len(space.values) != 2 or not by_edges or space.graph.digest != graph.digest:
        return None
    values = np.array(space.values, np.int64)
    allowed = np.broadcast_to(space.compatible(values[:, None], values), (2, 2)).astype(bool)
    return allowed if allowed.sum() == 3 and allowed[0, 1] and allowed[1, 0] else None
