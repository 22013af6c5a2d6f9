"""Bounds from a coupling on all pairs of states."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import mixwell
from mixwell import Evidence, NotApplicable, Pairing, Problem, Result, show
from mixwell.numbers import ROUNDOFF, lower, steps_to_shrink, upper

if TYPE_CHECKING:
    from mixwell_plugins.bounds.pair_chain import PairChain


def _pair_chain(problem: Problem) -> tuple[PairChain, str]:
    """With the coupling's name."""
    problem.skip_if_settled("name it with --bound")
    finite = problem.mixing if problem.coupling is None else problem.finite
    from mixwell.proofs import on_all_pairs
    from mixwell_plugins.bounds.pair_chain import PairChain

    coupling = problem.chosen_coupling()
    name = problem.registry.name_of(coupling)
    if not Pairing.of(coupling).all_pairs:
        coupling, name = on_all_pairs(coupling, problem.chosen_metric()), f"{name} along geodesics"
    return PairChain(finite, mixwell.lift(coupling, problem.chain), problem.budget), name


def _refuse(problem: Problem, reason: str, pair: tuple[int, int], **more: object) -> None:
    from mixwell.proofs import refuse

    states = problem.finite.states
    refuse(reason, problem.chain.space, states[pair[0]], states[pair[1]], **more)


@mixwell.component
class CouplingLemma:
    """The time by which a coupling has met, from every pair, with probability at least 1 − ε.

    d(t) ≤ max P(X_t ≠ Y_t) (Aldous 1983), computed on the chain of all pairs. The details hold
    that tail, and the mean meeting time from the slowest pair.

    >>> cube = mixwell.create("hypercube", dimension=2)
    >>> found = mixwell.analyze(cube, bounds="coupling-lemma").bounds[0]
    >>> found.upper, found.details["mean_meeting_time"]
    (3, Fraction(3, 1))
    """

    order = 1

    def evaluate(self, problem: Problem) -> Result:
        if not problem.asked and (problem.known.lower or 0) > 1 / ROUNDOFF:
            raise NotApplicable("floats cannot follow the pairs as far as the lower bound")
        pairs, name = _pair_chain(problem)
        if (stuck := pairs.never_meets()) is not None:
            _refuse(problem, name + " never brings {x} and {y} together", stuck)
        meeting, times = pairs.meeting(problem.eps), pairs.mean_times()
        details: dict[str, object] = {
            "coupling": name,
            "tail": meeting.tail,
            "mean_meeting_time": None,
        }
        how = f"{name} on all {len(pairs.pairs):,} pairs"
        if times is not None and len(times):
            slowest = max(range(len(times)), key=times.__getitem__)
            space, states = problem.chain.space, problem.finite.states
            details["mean_meeting_time"] = times[slowest]
            details["slowest_pair"] = [
                mixwell.describe(space, states[k]) for k in pairs.pairs[slowest]
            ]
            how += f"; the slowest meets after {show(times[slowest])} steps on average"
        return Result(evidence=Evidence.NUMERICAL, upper=meeting.steps, how=how, details=details)


@mixwell.component
class Variance:
    """For a coupling that does not contract, but never expands and keeps moving.

    Let the distance φ be a whole number. If from every unequal pair E φ does not rise, and φ
    changes with probability at least α, the mean meeting time is at most Diam²/α, and
    τ ≤ ⌈e Diam²/α⌉ ⌈ln(1/ε)⌉ (Luby, Randall and Sinclair 2001).

    >>> walk = mixwell.create("walk", graph="cycle:5", lazy=0.5)
    >>> found = mixwell.analyze(walk, bounds="variance", coupling="optimal").bounds[0]
    >>> found.upper >= mixwell.analyze(walk).mixing_time.upper
    True
    """

    order = 1

    def evaluate(self, problem: Problem) -> Result:
        pairs, name = _pair_chain(problem)
        if not pairs.pairs:
            return Result(evidence=Evidence.PROVED, upper=0, how="there is one state")
        distance = self._whole_distances(problem, pairs)
        diameter, least = max(distance.values()), Fraction(1)
        for pair, law in zip(pairs.pairs, pairs.each_law(), strict=True):
            changes = [(distance.get(cell, 0) - distance[pair], p) for cell, p in law.items()]
            drift = upper(sum(change * p for change, p in changes)) + pairs.slack * diameter
            if drift > 0:
                reason = name + " may push {x} and {y} apart on average, by " + show(drift, up=True)
                _refuse(problem, reason, pair, drift=drift)
            moving = lower(sum(p for change, p in changes if change)) - pairs.slack
            if moving <= 0:
                _refuse(problem, name + " never changes the distance from {x} to {y}", pair)
            least = min(least, moving)
        mean = diameter**2 / least
        rounds = steps_to_shrink(mixwell.exp(-1), 1, problem.eps)
        return Result(
            evidence=Evidence.PROVED,
            upper=math.ceil(upper(mixwell.exp(1) * mean)) * rounds,
            how=f"under {name} the distance never rises on average, and changes with probability "
            f"at least {float(least):.4g}",
            details={"alpha": least, "diameter": diameter, "mean_meeting_time_at_most": mean},
        )

    def _whole_distances(self, problem: Problem, pairs: PairChain) -> dict[tuple[int, int], int]:
        """In the largest unit that makes them all whole. The metric's other laws are not needed."""
        metric, states = problem.chosen_metric(), list(problem.finite.states)
        found = {
            (i, j): mixwell.exact(metric.distance(states[i], states[j])) for i, j in pairs.pairs
        }
        for pair, distance in found.items():
            if distance <= 0:
                _refuse(problem, "the distance from {x} to {y} is not positive", pair)
        tops, bottoms = zip(
            *(value.as_integer_ratio() for value in set(found.values())), strict=True
        )
        unit = Fraction(math.gcd(*tops), math.lcm(*bottoms))
        return {pair: int(distance / unit) for pair, distance in found.items()}
