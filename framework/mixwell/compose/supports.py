"""The states to which a target gives a positive weight."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import attrs
import numpy as np
from typing_extensions import override

from mixwell.compose.all_graphs import stars_for
from mixwell.compose.stated_targets import as_stated
from mixwell.delegation import delegated, owner_of
from mixwell.errors import InputError
from mixwell.graph import Array, Graph
from mixwell.numbers import upper
from mixwell.protocols import State
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target
from mixwell.spaces import Assignments, first_row
from mixwell.spaces.assignments import Membership, membership_of

_SEARCH_BLOCKS = 2_000


@attrs.frozen(eq=False)
class _EdgeRule:
    """The pairs of values that a target allows on an edge."""

    target: Target

    def allows(self, first: Array, second: Array) -> Array:
        target = self.target
        if not isinstance(target, Pairwise) or target.is_soft:
            return np.array(True)
        if target.alike is not None:
            return np.not_equal(first, second)
        return target.allowed_pairs[*(np.searchsorted(target.values, x) for x in (first, second))]


@attrs.frozen
class Support(Assignments):
    """The states of a target. A subclass may know a quicker way to one, or better words for it."""

    target: Target = attrs.field(repr=False, converter=as_stated)

    @delegated
    def compatible(self) -> Callable[[Array, Array], Array]:
        return _EdgeRule(self.target).allows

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

    @override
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

    target: Pairwise = attrs.field(repr=False, converter=as_stated)

    @override
    def _guess(self) -> State:
        """Each vertex in turn takes the first value that its earlier neighbours allow."""
        values, state = np.asarray(self.values), np.empty(self.graph.n, np.int64)
        for vertex in range(self.graph.n):
            around = np.asarray(self.graph.neighbors(vertex), int)
            fits = self.compatible(values[:, None], state[around[around < vertex]])
            state[vertex] = values[np.atleast_2d(fits).all(axis=1).argmax()]
        return tuple(state.tolist())

    @override
    def member(self) -> State:
        if (safe := self.target.safe_position) is None:
            return super().member()
        return (self.values[safe],) * self.graph.n

    @override
    def extension(self) -> Assignments:
        """The space of all assignments, or this one if a safe value joins any two of its states."""
        return super().extension() if self.target.safe_position is None else self

    @override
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

    @cached_property
    def _membership(self) -> Membership:
        return Membership(self.graph, self.values, self.compatible, self._fits)

    def _fits(self, x: Array) -> bool:
        if (x >= self._sizes).any():
            return False
        return all(positive[*x[scopes].T].all() for scopes, positive in self._constraints)

    @override
    def _joining(self, rows: Array, vertex: int, placed: Array) -> Array:
        allowed = np.zeros((len(rows), len(self.values)), bool)
        allowed[:, : (count := self._sizes[vertex])] = True
        for scope, positive in self._constraints_at.get(vertex, ()):
            if all(placed[v] or v == vertex for v in scope):
                held = (np.arange(count) if v == vertex else rows[:, v, None] for v in scope)
                allowed[:, :count] &= positive[*held]
        return allowed

    @override
    def least_log_size(self) -> float:
        return float(np.log(np.delete(self._sizes, list(self._constraints_at))).sum())


def support_of(target: Target, graph: Graph) -> Support:
    kind = PairwiseSupport if isinstance(target, Pairwise) else FactorSupport
    return kind(graph, target.values, target)


def supported_target(space: object) -> Target | None:
    """The target whose states are just those of the space, if there is one."""
    rule = membership_of(space)
    if rule is None or not isinstance(edges := owner_of(rule.compatible), _EdgeRule):
        return None
    target = edges.target
    fits = stars_for(rule.graph) is target.graph and rule.values == target.values
    return target if fits and isinstance(target, Pairwise) == (rule.further is None) else None


def safe_constraint(space: object, graph: Graph, values: Sequence[int]) -> Array | None:
    """The table for a seal's `allowed`."""
    rule = membership_of(space)
    if rule is None or len(values) != 2 or list(rule.values) != list(values):
        return None
    if rule.graph is not graph and rule.graph.digest != graph.digest:
        return None
    table = rule.table
    return table if table is not None and table.sum() == 3 and table[0, 1] == table[1, 0] else None
