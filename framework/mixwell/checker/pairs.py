"""Checks a path coupling of a listed chain, pair by pair.

A plan may not take more from a state than the row has. Of what it leaves, the mass that both rows
have in common stays together, and the rest is charged the diameter. So the plan extends to a coupling
that costs no more.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from mixwell.checker.claims import Adviser, ByPairs, Rejected, need
from mixwell.errors import OverBudget
from mixwell.numbers import Ball, Number, flint, lower, show, to_arb
from mixwell.values import Array

LONGEST_BLOCK = 1_000
# States squared times the block: the size of the matrix power.
_LARGEST_POWER = 10**8


def check_pairs(
    rows: Sequence[dict[int, Number]], proof: ByPairs, rate: Fraction, adviser: Adviser
) -> dict[str, Any]:
    """A rejection's details have the `pair` at fault, if there is one."""
    unit, costs, loose = proof.unit, list[int](), list[int]()
    need(unit > 0 and 0 < proof.block <= LONGEST_BLOCK, "the unit or the block is out of range")
    distances = _distances(proof, len(rows))
    diameter = int(distances.max())
    masses = [
        {j: lower(p) * unit // 1 for j, p in row.items()} for row in _power(rows, proof.block)
    ]
    for x, y, length, plan in proof.pairs:
        left, right, cost, placed = masses[x].copy(), masses[y].copy(), 0, 0
        for a, b, mass in zip(plan[::3], plan[1::3], plan[2::3], strict=True):
            if not 0 < mass <= min(left.get(a, 0), right.get(b, 0)):
                raise Rejected("moves probability that the chain does not have", {"pair": (x, y)})
            left[a] -= mass
            right[b] -= mass
            cost += mass * distances.item(a, b)
            placed += mass
        placed += sum(max(0, min(left[z], right[z])) for z in left.keys() & right.keys())
        loose.append(unit - placed)
        costs.append(cost + loose[-1] * diameter)
        if costs[-1] * rate.denominator > rate.numerator * length * unit:
            found = show(Fraction(costs[-1], length * unit), up=True)
            raise Rejected(f"contracts only by {found}", {"pair": (x, y)})
        adviser.tick()
    shortest = min((length for _, _, length, _ in proof.pairs), default=1)
    spread = Fraction(diameter, shortest) or Fraction(1, 10**1000)
    return {"spread": spread, "diameter": diameter, "costs": costs, "loose": loose}


def _power(rows: Sequence[dict[int, Number]], block: int) -> Sequence[dict[int, Number]]:
    if block == 1:
        return rows
    if len(rows) ** 2 * block > _LARGEST_POWER:
        raise OverBudget("the block is too long to check")
    size, entries = len(rows), [row.get(j, 0) for row in rows for j in range(len(rows))]
    if any(isinstance(p, Ball) for p in entries):
        balls = flint().arb_mat(size, size, list(map(to_arb, entries))) ** block
        return [dict(enumerate(map(Ball, row))) for row in balls.tolist()]
    fractions = [flint().fmpq(*lower(p).as_integer_ratio()) for p in entries]
    power = (flint().fmpq_mat(size, size, fractions) ** block).tolist()
    return [{j: Fraction(int(p.p), int(p.q)) for j, p in enumerate(row)} for row in power]


def _distances(proof: ByPairs, size: int) -> Array:
    """Shortest paths. Floats add whole numbers below 2⁵³ exactly, and Python's are for longer ones."""
    from scipy.sparse import csgraph, csr_array

    arcs = {(x, y): length for x, y, length, _ in proof.pairs}
    need(len(arcs) == len(proof.pairs), "a pair is listed twice")
    joins = all(0 <= x < size and 0 <= y < size and x != y for x, y in arcs)
    need(joins, "a pair must join two listed states")
    need(min(arcs.values(), default=1) > 0, "every length must be positive")
    # Older versions of scipy search only matrices with 32-bit indices.
    ends: Any = tuple(np.array(list(arcs), np.int32).reshape(-1, 2).T)
    is_short = max(arcs.values(), default=1) < 2**53 // size
    lengths: Array = np.array(list(arcs.values()), float) if is_short else np.ones(len(arcs))
    found = csgraph.dijkstra(csr_array((lengths, ends), (size, size)), not proof.symmetric)
    need(np.isfinite(found).all(), "the pairs do not lead from every state to every other")
    if is_short:
        return np.asarray(found, np.int64)

    import networkx as nx

    graph: Any = nx.MultiGraph() if proof.symmetric else nx.DiGraph()
    graph.add_weighted_edges_from((*pair, length) for pair, length in arcs.items())
    reached = dict(nx.all_pairs_dijkstra_path_length(graph))
    return np.array([[reached[x][y] for y in range(size)] for x in range(size)], object)
