"""Checks a path coupling that is given pair by pair.

A plan lists where the two copies go when they end up apart. It may not take more from a state than
the row has. Of what it leaves, the mass that both rows have in common stays together, and the rest
is charged the diameter, so that the plan extends to a coupling that costs no more.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import NotRequired, TypedDict

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from mixwell.capabilities import Listing
from mixwell.graph import Array
from mixwell.numbers import Ball, Number, flint, lower, show, to_arb
from mixwell.proofs.checker.fields import (
    MOST_CLASSES,
    Facts,
    Rejected,
    need,
    restored,
    stored,
    whole,
    wholes,
)
from mixwell.proofs.checker.replay import outcomes
from mixwell.protocols import Chain, State
from mixwell.spaces import describe, pair_text, state_text

MOST_STATES = 12_000
# States squared times the block: the size of the matrix power.
_LARGEST_POWER = 10**8


class PairsProof(TypedDict):
    """Each of the `pairs` is two states, their length and their plan."""

    symmetric: bool
    unit: int
    states: list[object]
    pairs: list[tuple[int, int, int, list[object]]]
    loose: NotRequired[object]


def check_pairs(proof: PairsProof, chain: Chain, claimed: Fraction, block: int) -> Facts:
    whole(len(proof["states"]), "the number of states", 1, MOST_STATES)
    need(block == 1 or len(proof["states"]) ** 2 * block <= _LARGEST_POWER, "the block is too long")
    unit, pairs = whole(proof["unit"], "the unit", 1, 10**1000), proof["pairs"]
    need(type(proof["symmetric"]) is bool, "symmetric must be true or false")
    states, rows, start = _rows(proof["states"], chain)
    masses = [{j: lower(p) * unit // 1 for j, p in row.items()} for row in _power(rows, block)]
    distances = _distances(pairs, len(states), symmetric=proof["symmetric"])
    diameter, worst = int(distances.max()), (0, 1)
    stated = wholes(proof["loose"], "the loose masses") if "loose" in proof else None
    need(stated is None or len(stated) == len(pairs), "each pair must have a loose mass")
    rational = not any(isinstance(p, Ball) for row in rows for p in row.values())
    loose: list[int] = []
    classes: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for k, (x, y, length, plan) in enumerate(pairs):
        cost, unplaced = _cost(wholes(plan, "a plan"), masses[x], masses[y], distances, unit)
        if cost is not None:
            # Another computation of irrational rows may round a unit or two the other way.
            slack = 0 if rational else len(masses[x]) + len(masses[y])
            need(
                stated is None or stated[k] >= max(0, unplaced - slack),
                "a loose mass is understated",
            )
            loose.append(unplaced if stated is None else max(unplaced, stated[k]))
            cost += loose[-1] * diameter
            classes.setdefault((length, cost), []).append((x, y))
        if cost is None or cost * claimed.denominator > claimed.numerator * length * unit:
            fault = "moves probability that the chain does not have"
            if cost is not None:
                fault = f"contracts only by {show(Fraction(cost, length * unit), up=True)}"
            one, other = pair_text(chain.space, states[x], states[y])
            example = {"x": describe(chain.space, states[x]), "y": describe(chain.space, states[y])}
            raise Rejected(f"the plan for {one} and {other} {fault}", {"counterexample": example})
        worst = (cost, length) if cost * worst[1] > worst[0] * length else worst
    lengths = [pair[2] for pair in pairs] or [1]
    worst_first = sorted(classes, key=lambda c: (-Fraction(c[1], c[0]), c[0]))
    return {
        "kind": "pairs",
        "spread": Fraction(diameter, min(lengths)) or Fraction(1, 10**1000),
        "rate": Fraction(worst[0], worst[1] * unit),
        "states": len(states),
        "pairs": len(pairs) * (1 + proof["symmetric"]),
        "shortest": min(lengths),
        "longest": max(lengths),
        "diameter": diameter,
        "reachable_from": start,
        "classes": [
            {
                "pairs": len(classes[length, cost]) * (1 + proof["symmetric"]),
                "length": length,
                "rate": Fraction(cost, length * unit),
                "example": pair_text(chain.space, *(states[k] for k in classes[length, cost][0])),
            }
            for length, cost in worst_first[:MOST_CLASSES]
        ],
        "tables": {"loose": loose},
    }


def _rows(
    listed: list[object], chain: Chain
) -> tuple[list[State], list[dict[int, Number]], str | None]:
    """The certificate's states must include the chain's, and the step must not leave them."""
    space, listing = chain.space, Listing.of(chain.space)
    keys = {json.dumps(item): k for k, item in enumerate(listed)}
    need(len(keys) == len(listed), "a state is listed twice")
    states: dict[int, State] = {}
    rows: dict[int, dict[int, Number]] = {}
    positions: dict[State, int] = {}

    def position(state: State) -> int:
        if state not in positions:
            k = keys.get(json.dumps(stored(state)), -1)
            need(k >= 0, f"the certificate lacks the state {state_text(space, state)}")
            need(k not in states, f"two states are both written {state_text(space, state)}")
            states[k], positions[state] = state, k
            pending.append(k)
        return positions[state]

    pending: list[int] = []
    required = (
        islice(_each_state(listing), len(listed) + 1) if listing.possible else [space.member()]
    )
    for state in required:
        position(state)
    extras = iter(range(len(listed)))
    while len(rows) < len(listed):
        if not pending:
            k = next(k for k in extras if k not in states)
            need(position(restored(listed[k])) == k, "a listed state is not one of the chain's")
        k = pending.pop()
        rows[k] = {position(y): p for y, p in outcomes(partial(chain.step, states[k])).items()}
    order = range(len(listed))
    start = None if listing.possible else state_text(space, space.member())
    return [states[k] for k in order], [rows[k] for k in order], start


def _each_state(listing: Listing) -> Iterator[State]:
    if listing.states:
        yield from listing.states()
    elif listing.blocks:
        for block in listing.blocks():
            yield from map(restored, block.tolist())


def _power(rows: list[dict[int, Number]], block: int) -> list[dict[int, Number]]:
    if block == 1:
        return rows
    size, entries = len(rows), [row.get(j, 0) for row in rows for j in range(len(rows))]
    if any(isinstance(p, Ball) for p in entries):
        balls = flint().arb_mat(size, size, list(map(to_arb, entries))) ** block
        return [dict(enumerate(map(Ball, row))) for row in balls.tolist()]
    fractions = [flint().fmpq(*lower(p).as_integer_ratio()) for p in entries]
    power = (flint().fmpq_mat(size, size, fractions) ** block).tolist()
    return [{j: Fraction(int(p.p), int(p.q)) for j, p in enumerate(row)} for row in power]


def _distances(
    pairs: list[tuple[int, int, int, list[object]]], size: int, *, symmetric: bool
) -> Array:
    """Shortest paths. Their lengths are whole numbers below 2⁵³, which floats add exactly."""
    for x, y, length, _ in pairs:
        wholes([x, y, length], "a pair's states and length")
        need(0 <= x < size and 0 <= y < size and x != y, "a pair must join two listed states")
        need(0 < length < 2**53 // size, "every length must be positive, and below 2⁵³ / states")
    need(len({(x, y) for x, y, _, _ in pairs}) == len(pairs), "a pair is listed twice")
    tails, heads, lengths = np.array([pair[:3] for pair in pairs], np.int64).reshape(-1, 3).T
    # Older versions of scipy search only matrices with 32-bit indices.
    arcs = csr_array(
        (lengths.astype(float), tuple(np.array([tails, heads], np.int32))), shape=(size, size)
    )
    found = dijkstra(arcs, directed=not symmetric)
    need(np.isfinite(found).all(), "the pairs do not lead from every state to every other")
    return np.asarray(found, np.int64)


def _cost(
    plan: list[int],
    left: dict[int, int],
    right: dict[int, int],
    distances: Array,
    unit: int,
) -> tuple[int | None, int]:
    """The plan's expected distance, or None if it overdraws a row; and the mass left loose."""
    left, right, cost, placed = left.copy(), right.copy(), 0, 0
    for a, b, mass in zip(plan[::3], plan[1::3], plan[2::3], strict=True):
        if not 0 < mass <= min(left.get(a, 0), right.get(b, 0)):
            return None, 0
        left[a] -= mass
        right[b] -= mass
        cost += mass * distances.item(a, b)
        placed += mass
    placed += sum(max(0, min(left[z], right[z])) for z in left.keys() & right.keys())
    return cost, unit - placed
