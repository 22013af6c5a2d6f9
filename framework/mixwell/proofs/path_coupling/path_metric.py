"""Checks that a metric is the path metric of its adjacent pairs."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NoReturn

import attrs
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from mixwell import rates
from mixwell.budget import Budget
from mixwell.capabilities import Shortcuts
from mixwell.errors import Declined
from mixwell.finite.enumeration import is_enumerable, list_states, require_listable
from mixwell.finite.states import States
from mixwell.graph import Array
from mixwell.numbers import Ball, Number, exact, number, show, show_apart
from mixwell.protocols import Metric, State, StateSpace
from mixwell.spaces import describe, pair_text

UNREACHABLE = -1


@attrs.frozen(eq=False)
class Geometry:
    """A checked path metric: state i is `units[i, j] / scale` from state j."""

    space: StateSpace
    states: States
    pairs: Array
    units: Array
    scale: int

    def distance(self, i: int, j: int) -> Fraction:
        return Fraction(int(self.units[i, j]), self.scale)

    @cached_property
    def widest(self) -> int:
        """The diameter in units."""
        return int(self.units.max())

    @property
    def diameter(self) -> Fraction:
        return Fraction(self.widest, self.scale)

    @cached_property
    def least_distance(self) -> Fraction:
        lengths = self.units[*self.pairs.T]
        return Fraction(int(lengths.min()), self.scale) if len(lengths) else Fraction(1)

    @cached_property
    def symmetric(self) -> bool:
        """Whether distances, and the adjacent pairs, are the same in both directions."""
        there, back = (
            np.sort(self.pairs @ way) for way in ([len(self.states), 1], [1, len(self.states)])
        )
        return np.array_equal(there, back) and np.array_equal(self.units, self.units.T)


def shortest_paths(size: int, lengths: Mapping[tuple[int, int], Fraction]) -> tuple[Array, int]:
    """All distances among `size` points, over arcs of positive `lengths`, and their common denominator.

    The entry is −1 where there is no path.
    """
    scale = math.lcm(*{length.denominator for length in lengths.values()})
    whole = [length.numerator * (scale // length.denominator) for length in lengths.values()]
    if size * max(whole, default=0) < 2**53:
        tails, heads = np.array(list(lengths), np.int32).reshape(-1, 2).T
        found = dijkstra(csr_array((np.array(whole, float), (tails, heads)), shape=(size, size)))
        return np.where(np.isinf(found), UNREACHABLE, found).astype(np.int64), scale

    import networkx as nx

    arcs: nx.DiGraph[int] = nx.DiGraph()
    arcs.add_nodes_from(range(size))
    arcs.add_weighted_edges_from((*pair, units) for pair, units in zip(lengths, whole, strict=True))
    units = np.full((size, size), UNREACHABLE, object)
    for source, reached in nx.all_pairs_dijkstra_path_length(arcs):
        units[source, list(reached)] = list(reached.values())
    return units, scale


def refuse(reason: str, space: StateSpace, x: State, y: State, **more: object) -> NoReturn:
    """Raise `Declined` with a pair of states as the counterexample. The `reason` may hold {x} and
    {y}."""
    before, _, after = reason.partition("{x}")
    middle, _, after = after.partition("{y}")
    one, other = pair_text(space, x, y)
    text = f"{before}{one}{middle}{other}{after}"
    raise Declined(
        text, {"counterexample": {"x": describe(space, x), "y": describe(space, y), **more}}
    )


def geodesic(metric: Metric, x: State, y: State) -> Sequence[State]:
    """A shortest path from x to y through the `metric`'s adjacent pairs, both ends included."""
    shortcut = Shortcuts.of(metric).geodesic
    if shortcut and (offered := shortcut(x, y)) is not None:
        return offered
    path = [x]
    while (here := path[-1]) != y:
        left = metric.distance(here, y)
        for state in metric.adjacent(here):
            if 0 < metric.distance(here, state) == left - metric.distance(state, y):
                path.append(state)
                break
        else:
            reason = "the metric is not a path metric: no adjacent pair leads from {x} towards {y}"
            refuse(reason, metric.space, here, y)
    return path


def check_metric(metric: Metric, budget: Budget, seconds_per_pair: float = 0) -> Geometry:
    """The `Geometry` of a `metric`, once its laws hold on all pairs. It declines unless
    `seconds_per_pair` of further work is affordable too."""
    space = metric.space
    if not is_enumerable(space):
        raise Declined("the metric's space cannot list its states")
    require_listable(space)
    each = rates.PYTHON if Shortcuts.of(metric).distances else rates.CALL
    states = list_states(space, budget, max(seconds_per_pair, math.sqrt(each * budget.seconds)))
    seconds = each * len(states) ** 2
    budget.require(seconds, "checking the metric", memory=32 * len(states) ** 2)
    sample = [states[k] for k in range(0, len(states), len(states) // 8 + 1)]
    pairs = len(states) * sum(len(list(metric.adjacent(x))) for x in sample) / len(sample)
    budget.require(
        seconds + pairs * seconds_per_pair, f"checking about {pairs:,.0f} adjacent pairs"
    )

    lengths = _adjacent_lengths(metric, states)
    adjacent = np.array(list(lengths), np.int64).reshape(-1, 2)
    geometry = Geometry(space, states, adjacent, *shortest_paths(len(states), lengths))
    _check_distances(metric, geometry, budget)
    if not geometry.diameter <= number(metric.diameter):
        raise Declined(f"the metric misstates its diameter, which is {show(geometry.diameter)}")
    if lengths and not 0 < number(metric.least_distance) <= geometry.least_distance:
        raise Declined(
            f"the metric misstates its least distance, which is {show(geometry.least_distance)}"
        )
    return geometry


def _rational(distance: Number | float) -> Fraction:
    if isinstance(distance, Ball):
        raise Declined("a metric's distances must be rational; round its lengths")
    return exact(distance)


def _adjacent_lengths(metric: Metric, states: States) -> dict[tuple[int, int], Fraction]:
    lengths = {}
    for i, x in enumerate(states):
        for y in metric.adjacent(x):
            if not isinstance(y, Hashable):
                raise Declined(
                    f"adjacent must give states, but gives a {type(y).__name__}; use tuples"
                )
            if y not in states:
                refuse("the metric joins {x} to {y}, outside its space", metric.space, x, y)
            if x != y:
                lengths[i, states.positions[y]] = length = _rational(metric.distance(x, y))
                if length <= 0:
                    reason = "lengths must be positive, but that from {x} to {y} is " + show(length)
                    refuse(reason, metric.space, x, y, distance=length)
    return lengths


def _check_distances(metric: Metric, geometry: Geometry, budget: Budget) -> None:
    states, true = list(geometry.states), geometry.units
    if in_bulk := Shortcuts.of(metric).distances:
        claimed, scale = in_bulk(states)
        if scale != geometry.scale:
            claimed, true = claimed.astype(object) * geometry.scale, true.astype(object) * scale
    else:
        rows = []
        with budget.task("checking the metric") as progress:
            for x in states:
                rows.append([number(metric.distance(x, y)) * geometry.scale for y in states])
                progress(len(rows) / len(states))
        claimed = np.array(rows, object)
    if len(apart := np.argwhere(geometry.units == UNREACHABLE)):
        i, j = apart[0]
        reason = "the metric is not a path metric: no adjacent pairs lead from {x} to {y}"
        refuse(reason, metric.space, states[i], states[j], path_length=None)
    if len(wrong := np.argwhere(claimed != true)):
        i, j = wrong[0]
        distance, path = _rational(metric.distance(states[i], states[j])), geometry.distance(i, j)
        said, shortest = show_apart(distance, path)
        reason = (
            "the metric is not the path metric of its adjacent pairs: from {x} to {y} it says "
            f"{said}, but the shortest path has length {shortest}"
        )
        if abs(distance - path) < path / 10**9:
            reason += "; floats do not add up exactly, so round the weights to whole numbers"
        refuse(reason, metric.space, states[i], states[j], distance=distance, path_length=path)
