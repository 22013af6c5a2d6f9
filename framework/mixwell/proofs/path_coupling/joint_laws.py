"""A coupling's exact joint laws on numbered states, with their marginals checked."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NoReturn

import attrs

from mixwell.budget import Budget
from mixwell.engine.draws.expand import Row, branches, joint_transitions, law, transitions
from mixwell.engine.local.coupled import CoupledSites, local_form
from mixwell.engine.local.sites import site_at
from mixwell.finite.enumeration import branch_seconds, heft
from mixwell.finite.states import States
from mixwell.numbers import Ball, Number, show_apart, surely_positive, upper
from mixwell.proofs.path_coupling.path_metric import refuse
from mixwell.protocols import Chain, Coupling, Draw, State, StateSpace
from mixwell.spaces import describe, state_text

Pair = tuple[int, int]


def pair_seconds(chain: Chain, start: State, budget: Budget) -> float:
    """The estimated seconds to expand and check a coupling on one pair of states like `start`."""
    each = 2.5 * branch_seconds(start) * (heft(chain) or 1)
    width = sum(1 for _ in branches(partial(chain.step, start), budget.seconds / each))
    irrational = any(isinstance(p, Ball) for p in transitions(chain, start).values())
    return width * each * (8 if irrational else 1)


def _at_vertex(form: CoupledSites, x: State, y: State, vertex: int, draw: Draw) -> tuple[int, int]:
    return form.update_sites(site_at(form.chain, x, vertex), site_at(form.chain, y, vertex), draw)


@attrs.define(eq=False)
class JointLaws:
    """The exact laws of a `coupling`'s next pair, with marginals checked against the chain's `rows`.
    Balls cannot show that two numbers are equal, so `slack` is the most by which those of any law so
    far might differ from the rows, in total."""

    coupling: Coupling
    space: StateSpace
    states: States
    rows: list[Row]
    slack: Fraction = Fraction(0)
    _at_sites: dict[Hashable, Row] = attrs.field(factory=dict, init=False)

    @cached_property
    def _form(self) -> object:
        return local_form(self.coupling)

    def law(self, pair: Pair) -> Row:
        """The exact law of the next pair. Declines unless it couples the `pair`'s rows."""
        x, y, positions = self.states[pair[0]], self.states[pair[1]], self.states.positions
        moves = self._moves(x, y)
        try:
            law = {(positions[a], positions[b]): p for (a, b), p in moves.items()}
        except KeyError as error:
            reason = "the coupling has a wrong marginal: from {x} and {y} it leaves the space, for "
            refuse(reason + state_text(self.space, error.args[0]), self.space, x, y)
        self._check_marginals(law, pair)
        return law

    def _moves(self, x: State, y: State) -> Row:
        """A coupling of single sites is expanded once for each pair of neighbourhoods."""
        if x == y or not isinstance(form := self._form, CoupledSites):
            return joint_transitions(self.coupling, x, y)
        moves: Row = {}
        for v in range(len(x)):
            one, other = site_at(form.chain, x, v), site_at(form.chain, y, v)
            case = one.kind, one.value, other.value, *one.around, *other.around
            if (row := self._at_sites.get(case)) is None:
                row = law(partial(_at_vertex, form, x, y, v))
                row = self._at_sites[case] = {
                    new: p * Fraction(1, len(x)) for new, p in row.items()
                }
            for (a, b), p in row.items():
                after = (*x[:v], a, *x[v + 1 :]), (*y[:v], b, *y[v + 1 :])
                moves[after] = moves[after] + p if after in moves else p
        return moves

    def _check_marginals(self, law: Row, pair: Pair) -> None:
        rows = self.rows[pair[0]], self.rows[pair[1]]
        chances: list[Any] = [*law.values(), *rows[0].values(), *rows[1].values()]
        rational = not any(type(p) is Ball for p in chances)
        scale = math.lcm(*{p.denominator for p in chances}) if rational else 1

        def whole(p: Any) -> Any:
            return p.numerator * (scale // p.denominator) if rational else p

        excess: list[defaultdict[int, Any]] = [
            defaultdict(int, {k: -whole(p) for k, p in row.items()}) for row in rows
        ]
        for (i, j), p in law.items():
            mass = whole(p)
            excess[0][i] += mass
            excess[1][j] += mass
        for side in 0, 1:
            for target, gap in excess[side].items():
                if gap if rational else surely_positive(abs(gap)):
                    self._refuse(pair, side, target, gap * Fraction(1, scale))
        if not rational:
            doubt = sum(abs(gap) for side in excess for gap in side.values())
            self.slack = max(self.slack, upper(doubt))

    def _refuse(self, pair: Pair, side: int, target: int, gap: Number) -> NoReturn:
        space, states = self.space, self.states
        wanted = self.rows[pair[side]].get(target, 0)
        letter, ordinal = ("y", "second") if side else ("x", "first")
        chance, right = show_apart(wanted + gap, wanted)
        reason = (
            "the coupling has a wrong marginal: from {x} and {y} it moves "
            f"the {ordinal} to {state_text(space, states[target])} with "
            f"probability {chance}, where the chain does so with {right}"
        )
        found = {"side": letter, "to": describe(space, states[target])}
        x, y = states[pair[0]], states[pair[1]]
        refuse(reason, space, x, y, **found, coupling=wanted + gap, chain=wanted)
