"""The path coupling condition, checked on every adjacent pair."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

import attrs

from mixwell.budget import Budget
from mixwell.engine.expand import Row, branches, joint_transitions, transitions
from mixwell.finite.enumeration import branch_seconds, require_listable
from mixwell.numbers import Ball, Number, show, surely_positive, upper
from mixwell.proofs.geometry import Geometry, check_metric, refuse
from mixwell.protocols import Chain, Coupling, Metric, State
from mixwell.spaces import describe, state_text

_MOVES_SHOWN = 8


@attrs.frozen
class Contraction:
    """E φ(X₁, Y₁) ≤ `rate` × φ(x, y) on every adjacent pair, and `worst` is where it is tight.

    `rate` is `exact` unless some probability is irrational; it is then rounded up.
    """

    rate: Fraction
    exact: bool
    geometry: Geometry
    worst: tuple[int, int] | None
    moves: Row

    def explanation(self, moving: Number = 1) -> dict[str, Any]:
        """The worst pair in the user's words, with the moves that push it furthest apart.

        `moving` is the probability that a lazy chain moves at all.
        """
        if self.worst is None:
            return {}
        space, states, distance = self.geometry.space, self.geometry.states, self.geometry.distance
        before = distance(*self.worst)
        apart = [
            {
                "x": describe(space, states[i]),
                "y": describe(space, states[j]),
                "probability": p * moving,
                "distance": distance(i, j),
            }
            for (i, j), p in sorted(self.moves.items(), key=lambda move: -distance(*move[0]))
            if distance(i, j) > before and surely_positive(p)
        ]
        x, y = (describe(space, states[k]) for k in self.worst)
        return {"x": x, "y": y, "distance": before, "moves_apart": apart[:_MOVES_SHOWN]}


def check_contraction(
    chain: Chain, coupling: Coupling, metric: Metric, budget: Budget
) -> Contraction:
    """Check the metric, and on each adjacent pair the coupling's marginals and its contraction.

    The caller must still check that the metric's space contains the chain's.
    """
    require_listable(metric.space)
    start = metric.space.member()
    each = 2.5 * branch_seconds(start)
    width = sum(1 for _ in branches(partial(chain.step, start), budget.seconds / each))
    if any(isinstance(p, Ball) for p in transitions(chain, start).values()):
        each *= 8
    geometry = check_metric(metric, budget, width * each)
    states = list(geometry.states)
    rows = [exact_row(chain, geometry, x) for x in states]
    rate, worst, worst_moves, exact = Fraction(0), None, {}, True
    with budget.task(f"checking {len(geometry.pairs):,} adjacent pairs") as progress:
        for count, (i, j) in enumerate(geometry.pairs):
            moves = _numbered(joint_transitions(coupling, states[i], states[j]), geometry, i, j)
            expected = expected_distance(moves, rows[i], rows[j], geometry, (i, j))
            exact = exact and not isinstance(expected, Ball)
            if (ratio := upper(expected) / int(geometry.units[i, j])) > rate or worst is None:
                rate, worst, worst_moves = ratio, (i, j), moves
            progress(count / len(geometry.pairs))
    return Contraction(rate, exact, geometry, worst, worst_moves)


def exact_row(chain: Chain, geometry: Geometry, x: State) -> Row:
    """The chain's row, by the geometry's numbering."""
    row, positions = transitions(chain, x), geometry.states.positions
    for y in row:
        if y not in positions:
            refuse(
                "the chain leaves the metric's space, going from {x} to {y}", geometry.space, x, y
            )
    return {positions[y]: p for y, p in row.items()}


def _numbered(moves: Row, geometry: Geometry, i: int, j: int) -> Row:
    positions, states = geometry.states.positions, geometry.states
    try:
        return {(positions[x], positions[y]): p for (x, y), p in moves.items()}
    except KeyError as error:
        stray = state_text(geometry.space, error.args[0])
        reason = "the coupling has a wrong marginal: from {x} and {y} it leaves the space, for "
        refuse(reason + stray, geometry.space, states[i], states[j])


def expected_distance(
    moves: Row, left: Row, right: Row, geometry: Geometry, pair: tuple[int, int]
) -> Number:
    """At least the transport distance between the rows, in the geometry's units.

    Declines unless `moves` couples the rows. Balls cannot show that two numbers are equal, so any
    mass by which they might differ is charged the whole diameter.
    """
    chances = [*moves.values(), *left.values(), *right.values()]
    rational = not any(type(p) is Ball for p in chances)
    scale = math.lcm(*{p.denominator for p in chances}) if rational else 1  # type: ignore[union-attr]

    def whole(p: Any) -> Any:
        return p.numerator * (scale // p.denominator) if rational else p

    total, units = 0, geometry.units.item
    excess: list[defaultdict[int, Any]] = [
        defaultdict(int, {k: -whole(p) for k, p in row.items()}) for row in (left, right)
    ]
    for (i, j), p in moves.items():
        mass = whole(p)
        excess[0][i] += mass
        excess[1][j] += mass
        total += mass * units(i, j)
    for side, row in enumerate((left, right)):
        for target, gap in excess[side].items():
            if gap if rational else surely_positive(abs(gap)):
                wanted = row.get(target, 0)
                _wrong_marginal(
                    geometry, pair, side, target, wanted + gap * Fraction(1, scale), wanted
                )
    if rational:
        return Fraction(total, scale)
    return total + sum(abs(gap) for side in excess for gap in side.values()) * geometry.widest


def _wrong_marginal(
    geometry: Geometry, pair: tuple[int, int], side: int, target: int, got: Number, wanted: Number
) -> NoReturn:
    space, states = geometry.space, geometry.states
    reason = (
        "the coupling has a wrong marginal: from {x} and {y} it moves "
        f"the {('first', 'second')[side]} to {state_text(space, states[target])} with "
        f"probability {show(got)}, where the chain does so with {show(wanted)}"
    )
    found = {
        "side": "xy"[side],
        "to": describe(space, states[target]),
        "coupling": got,
        "chain": wanted,
    }
    refuse(reason, space, states[pair[0]], states[pair[1]], **found)
