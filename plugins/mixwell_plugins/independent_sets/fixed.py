"""Independent sets of one size: the chain, and the argument that it mixes."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

import mixwell
from mixwell import Array, Chain, Declined, Draw, Graph, Problem, Result, State
from mixwell_plugins.independent_sets.fixed_space import FixedSets

# In a smaller set, to compare every member is quicker than to bisect.
_SEARCHED_FROM = 16


def _holds(x: list[int], vertex: int) -> bool:
    if len(x) < _SEARCHED_FROM:
        found = False
        for member in x:
            found |= member == vertex
        return found
    first, count = 0, len(x)
    while count > 1:
        middle = first + (count >> 1)
        first = middle if x[middle] <= vertex else first
        count = (count >> 1) + (count & 1)
    return x[first] == vertex


@mixwell.component
class FixedIndependentSets:
    """Independent sets of one size, uniformly: exchange a picked member for a picked vertex.

    A state lists the positions of the set's vertices in order.
    """

    graph: Graph
    size: int = attrs.field(validator=mixwell.within(1))
    """The number of vertices in a set."""

    default_coupling = "matched-swap"
    default_metric = "set-difference"

    def __attrs_post_init__(self) -> None:
        with suppress(Declined):
            self.space.member()

    @cached_property
    def space(self) -> FixedSets:
        return FixedSets(self.graph, self.size)

    @mixwell.kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        self.exchange(x, draw.integer(len(x)), draw.integer(self.graph.n))
        return x

    def exchange(self, x: list[int], at: int, vertex: int) -> None:
        blocked = _holds(x, vertex)
        for neighbor in self.graph.neighbors(vertex):
            blocked |= neighbor != x[at] and _holds(x, neighbor)
        if blocked:
            return
        while at > 0 and x[at - 1] > vertex:
            x[at] = x[at - 1]
            at -= 1
        while at + 1 < len(x) and x[at + 1] < vertex:
            x[at] = x[at + 1]
            at += 1
        x[at] = vertex

    def weight(self, state: State) -> int:
        return 1

    def resemblance(self, start: State, block: Array) -> Array:
        return np.isin(block, start).sum(axis=1)  # type: ignore[no-any-return]

    def remedy(self) -> str:
        return "ask for a smaller --size, or use independent-sets, whose size may vary"


def _require_fixed_sets(chain: Chain) -> None:
    if not isinstance(chain, FixedIndependentSets):
        raise Declined("it is for fixed-independent-sets")


@mixwell.component
class MatchedSwap:
    """For fixed-independent-sets: pair off x∖y with y∖x, and offer both sides the same vertex."""

    chain: FixedIndependentSets
    all_pairs = True

    def __attrs_post_init__(self) -> None:
        _require_fixed_sets(self.chain)

    @mixwell.kernel
    def step(self, x: list[int], y: list[int], draw: Draw) -> tuple[list[int], list[int]]:
        at, vertex = draw.integer(len(x)), draw.integer(self.chain.graph.n)
        # The k-th member that both have goes with itself, and the k-th of the others with y's k-th.
        common, rank, partner = _holds(y, x[at]), 0, -1
        for k in range(at + 1):
            rank += _holds(y, x[k]) == common
        while rank:
            partner += 1
            rank -= _holds(x, y[partner]) == common
        self.chain.exchange(x, at, vertex)
        self.chain.exchange(y, partner, vertex)
        return x, y


@mixwell.component
class SetDifference:
    """For fixed-independent-sets: the size of x∖y. Every pair is adjacent, as one exchange at a
    time may need a detour."""

    chain: FixedIndependentSets
    least_distance = 1

    def __attrs_post_init__(self) -> None:
        _require_fixed_sets(self.chain)

    @property
    def space(self) -> FixedSets:
        return self.chain.space

    @property
    def diameter(self) -> int:
        return self.chain.size

    def distance(self, x: State, y: State) -> int:
        return len(set(x).difference(y))

    def adjacent(self, x: State) -> Iterable[State]:
        return (y for y in self.space.states() if y != x)


@mixwell.component
class FixedSetsTheorem:
    """For independent sets of size k, at any size, if n > 3(k − 1)(Δ + 1).

    Under matched-swap the size of x∖y contracts by 1 − (n − 3(k − 1)(Δ + 1))/(kn) (Bubley and Dyer
    1997).
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(FixedIndependentSets, "fixed-independent-sets")
        n, k = chain.graph.n, chain.size
        if n <= (needed := 3 * (k - 1) * (chain.graph.max_degree + 1)):
            raise Declined(f"it needs more than 3(k − 1)(Δ + 1) = {needed:,} vertices")
        rate = 1 - Fraction(n - needed, k * n)
        return problem.from_rate(rate, k, "there are more than 3(k − 1)(Δ + 1) vertices")
