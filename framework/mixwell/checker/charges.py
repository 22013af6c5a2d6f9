"""Adds up, at each vertex, the weighted costs of the moves that a change there can affect."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from mixwell.adjacency import Adjacency
from mixwell.checker.claims import Rejected, need, within
from mixwell.numbers import show
from mixwell.values import Array

Charge: TypeAlias = tuple[Array, Array, Array]
"""Vertices, positions in a table of costs, and the whole numbers to multiply those costs by. The
three are broadcast together."""
_HEAVIEST, _FINEST = 2**32, 2**32


def require_weights(weights: Array, graph: Adjacency) -> Fraction:
    """The diameter over the least distance."""
    need(
        weights.shape == (graph.n,), f"there must be a weight for each of the {graph.n:,} vertices"
    )
    need(within(weights, 1, _HEAVIEST), "every weight must be positive, and below 2³²")
    return Fraction(int(weights.sum()), int(weights.min()))


def require_gain(
    graph: Adjacency,
    weights: Array,
    held: Array,
    table: Sequence[Fraction],
    charges: Sequence[Charge],
    gain: Fraction,
) -> None:
    """Reject unless held[v] × weights[v] is above v's charges by `gain` × weights[v], at every v.

    `held` counts the moves that write a vertex, and no cost is negative. Costs that are rounded up to
    whole units clear most vertices, and the others are added up again in fractions.
    """
    unit = 1
    for denominator in {cost.denominator for cost in table}:
        unit = min(math.lcm(unit, denominator), _FINEST + 1)
        if unit > _FINEST:
            unit = _FINEST
            break
    units = np.array([math.ceil(cost * unit) for cost in table], np.int64)
    sums, rough = np.zeros(graph.n, np.int64), np.zeros(graph.n)
    for vertices, entries, amounts in charges:
        for totals, costs in (sums, units), (rough, units.astype(float)):
            added = np.broadcast_to(costs[entries] * amounts, vertices.shape)
            np.add.at(totals, vertices.ravel(), added.ravel())
    # Where the floats show that the whole numbers cannot have overflowed, those are exact.
    unsure = rough >= 2.0**62
    excess = sums / (weights * float(unit)) - held + float(min(gain, Fraction(2**62)))
    close = np.flatnonzero(excess > -1e-9 * (held + 1))
    room = (held[close].astype(object) * gain.denominator - gain.numerator) * unit
    unsure[close] |= sums[close].astype(object) * gain.denominator > room * weights[close]
    suspects = np.flatnonzero(unsure)
    suspects = suspects[np.argsort(-excess[suspects], kind="stable")]
    for some in (suspects[:1], suspects[1:]) if len(suspects) else ():
        exact, costs = np.zeros(graph.n, object), np.array(table, object)
        for charge in charges:
            vertices, entries, amounts = np.broadcast_arrays(*charge)
            at = np.isin(vertices, some)
            np.add.at(exact, vertices[at], costs[entries[at]] * amounts[at].astype(object))
        for v in some.tolist():
            load, most = Fraction(exact[v], int(weights[v])), int(held[v]) - gain
            if load > most:
                raise Rejected(
                    f"the weighted influences of vertex {graph.names[v]} add up to "
                    f"{show(load, up=True)}, but β allows at most {show(most)}",
                    {"counterexample": {"vertex": graph.names[v]}},
                )
