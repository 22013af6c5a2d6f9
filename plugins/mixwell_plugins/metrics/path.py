"""The shortest-path distance of any adjacency."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

import mixwell
from mixwell import Array, Chain, Declined, InputError, State, StateSpace, rates


@mixwell.component
class PathMetric:
    """The length of the shortest path through adjacent pairs: by default the chain's own moves.

    >>> from mixwell.proofs import geodesic
    >>> ring = mixwell.chain_from_step(lambda x, draw: (x + draw.integer(2)) % 3, states=range(3))
    >>> one_way = PathMetric(ring, {(0, 1): 1, (1, 2): 1, (2, 0): 0.5})
    >>> one_way.distance(0, 2), one_way.distance(2, 0), geodesic(one_way, 1, 0)
    (Fraction(2, 1), Fraction(1, 2), [1, 2, 0])
    """

    chain: Chain
    lengths: Mapping[tuple[State, State], Fraction | float] | None = None
    """A length for each ordered adjacent pair. By default each move, and its reverse, has length 1."""
    over: StateSpace | None = None
    """A larger space to use instead of the chain's."""

    order = 2

    @staticmethod
    def suits(chain: Chain) -> bool:
        return True

    @cached_property
    def space(self) -> StateSpace:
        from mixwell.finite import listed_space

        return listed_space(self.chain) if self.over is None else self.over

    @cached_property
    def _positions(self) -> dict[State, int]:
        from mixwell.finite import list_states

        return list_states(self.space, mixwell.Budget(), 30 * rates.CALL).positions

    @cached_property
    def _arcs(self) -> dict[State, dict[State, Fraction]]:
        arcs: dict[State, dict[State, Fraction]] = {state: {} for state in self._positions}
        lengths = self.lengths
        if lengths is None:
            moves = [(x, y) for x in arcs for y in mixwell.transitions(self.chain, x) if y in arcs]
            lengths = dict.fromkeys([*moves, *((y, x) for x, y in moves)], 1)
        for (x, y), length in lengths.items():
            if x not in arcs or y not in arcs:
                raise InputError(f"the pair {(x, y)} has a length, but is not in the space")
            if x != y:
                arcs[x][y] = mixwell.exact(length)
        return arcs

    @cached_property
    def _table(self) -> tuple[Array, int]:
        from mixwell.proofs import refuse, shortest_paths

        at, lengths = self._positions, {}
        for x, row in self._arcs.items():
            for y, length in row.items():
                if length <= 0:
                    reason = "lengths must be positive, but that from {x} to {y} is not"
                    refuse(reason, self.space, x, y, distance=length)
                lengths[at[x], at[y]] = length
        return shortest_paths(len(at), lengths)

    @property
    def diameter(self) -> Fraction:
        return Fraction(int(self._table[0].max()), self._table[1])

    @property
    def least_distance(self) -> Fraction:
        return min((min(row.values()) for row in self._arcs.values() if row), default=Fraction(1))

    def distance(self, x: State, y: State) -> Fraction:
        units, scale = self._table
        if (found := int(units[self._positions[x], self._positions[y]])) < 0:
            raise Declined(f"no adjacent pairs lead from {x} to {y}")
        return Fraction(found, scale)

    def adjacent(self, x: State) -> Iterable[State]:
        return self._arcs[x].keys()

    def distances(self, states: Sequence[State]) -> tuple[Array, int]:
        order = [self._positions[state] for state in states]
        return self._table[0][np.ix_(order, order)], self._table[1]
