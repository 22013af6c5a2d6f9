"""Checks influences, and that a weighted Hamming distance contracts under them.

If x and y differ only at v, picking u makes them differ there with probability at most R[u, v],
under a maximal coupling. So Σ_u w_u R[u, v] ≤ (1 − k) w_v at every v gives β = 1 − k/n.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from mixwell.checker.charges import require_gain, require_weights
from mixwell.checker.claims import Adviser, ByWeights, InfluenceTable, Limit, need, within
from mixwell.checker.sites import SiteLaws
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.seal import Sealed
from mixwell.values import Array


def check_weights(
    seal: Sealed, proof: ByWeights, gain: Fraction, adviser: Adviser
) -> dict[str, Any]:
    """`gain` is the share of a distance that a step must remove."""
    graph, weights, stated = seal.graph, proof.weights, proof.influences
    spread, facts = require_weights(weights, graph), check_influences(seal, stated, adviser)
    charges = [
        (np.arange(graph.n), stated.own, weights),
        (graph.indices, stated.edges, weights.repeat(graph.degrees)),
    ]
    require_gain(graph, weights, np.ones(graph.n, int), stated.table, charges, gain * graph.n)
    return {"spread": spread, **facts}


def check_influences(
    seal: Sealed, stated: InfluenceTable, adviser: Adviser, *, in_space: bool = False
) -> dict[str, Any]:
    """Reject unless no influence is understated: over all assignments, or those `in_space`."""
    graph, table, laws = seal.graph, stated.table, SiteLaws(seal, adviser)
    need(
        (stated.own.shape, stated.edges.shape) == ((graph.n,), graph.indices.shape)
        and within(stated.own, 0, len(table))
        and within(stated.edges, 0, len(table))
        and within(stated.supposed, 0, graph.n),
        "a table of influences is missing",
    )
    need(all(0 <= entry <= 1 for entry in table), "an influence must lie between 0 and 1")
    doubtful = np.ones(graph.n, bool)
    if isinstance(seal.target, Pairwise) and not (in_space and seal.allowed is not None):
        doubtful = _below_the_general_bounds(laws, seal.target, stated)
    doubtful[stated.supposed] = False
    vertices, tried = np.flatnonzero(doubtful), list[int]()
    vertices = vertices[np.lexsort((laws.kinds[vertices], graph.degrees[vertices]))]
    changes = (np.diff(laws.kinds[vertices]) != 0) | (np.diff(graph.degrees[vertices]) != 0)
    for first, end in pairwise([0, *np.flatnonzero(changes) + 1, len(vertices)]):
        if not len(alike := vertices[first:end]):
            break
        arcs = graph.indptr[alike, None] + np.arange(graph.degrees[alike[0]])
        entries = np.column_stack([stated.own[alike], stated.edges[arcs]])
        if (entries[:, 1:] == entries[0, -1]).all():
            entries = entries[:, :2]
        if (entries == entries[0]).all():
            entries = entries[:1]
        least = [min(table[k] for k in set(column)) for column in entries.T.tolist()]
        tried.append(require_at_site(laws, int(alike[0]), least, in_space=in_space))
    condition = None
    if len(stated.supposed):
        degree = graph.degrees[stated.supposed].min()
        condition = f"the chain's influence formula, only sampled at degree {degree:,}, is right"
    return {"derived": sum(map(bool, tried)), "cases": sum(tried), "condition": condition}


def require_at_site(
    laws: SiteLaws, vertex: int, stated: Sequence[Fraction], *, in_space: bool
) -> int:
    """Reject unless no place has more than its `stated` influence, where the last entry stands for
    the rest. Returns how many cases had to be tried."""
    laws.adviser.tick()
    bounds, degree = laws.bounds(vertex), int(laws.graph.degrees[vertex])

    def at(entries: Sequence[Fraction], place: int) -> Fraction:
        return entries[min(place, len(entries) - 1)]

    places = range(min(degree + 1, max(2, len(stated), len(bounds))))
    confined = in_space and laws.seal.allowed is not None
    if not confined and all(at(stated, place) >= at(bounds, place) for place in places):
        return 0
    move, cases = laws.move(vertex, in_space=in_space), 0
    for twins in filter(None, move.twins):
        least = min(at(stated, place) for place in twins)
        if least < max(at(bounds, place) for place in twins):
            where = f"an influence at degree {degree:,}"
            cases += move.require(twins[0], Limit(least, [least]), laws.adviser, where)
    return cases


def _below_the_general_bounds(laws: SiteLaws, target: Pairwise, stated: InfluenceTable) -> Array:
    """The vertices that the bounds for any table do not clear. There may be millions of couplings,
    so floats pick out the strongest under each entry of the table."""
    graph, table, strengths = laws.graph, stated.table, target.strengths
    may_hold = target.safe_position is None
    if strengths.edges is None:
        least = 1 if may_hold else laws.across((0,))
        short = np.array([entry < least for entry in table])
    else:
        sizes = np.abs(np.asarray(strengths.levels, float))[strengths.edges]
        strongest, short = np.zeros(len(table)), np.zeros(len(table), bool)
        np.maximum.at(strongest, stated.edges, sizes)
        near = sizes >= strongest[stated.edges] * (1 - 2.0**-40) - 2.0**-1000
        pairs = stated.edges[near].astype(np.int64) * len(strengths.levels) + strengths.edges[near]
        for pair in np.unique(pairs).tolist():
            entry, level = divmod(pair, len(strengths.levels))
            short[entry] |= table[entry] < laws.across((0,), strengths.levels[level])
            laws.adviser.tick()
    least_own = 1 if may_hold else laws.own
    doubtful: Array = np.array([entry < least_own for entry in table])[stated.own]
    doubtful[np.arange(graph.n, dtype=np.int32).repeat(graph.degrees)[short[stated.edges]]] = True
    return doubtful
