"""Wilson's lower bound, from an author's function."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import count, islice

import numpy as np

import mixwell
from mixwell import (
    Array,
    Declined,
    Evidence,
    InputError,
    NotApplicable,
    Number,
    OverBudget,
    Problem,
    Result,
    State,
    rates,
    sampling,
    show,
)
from mixwell.numbers import ROUNDOFF

_SAMPLED, _STARTS = 20, 8
# The worst state is seldom in a sample, so what the sample shows is multiplied by this.
_MARGIN = 2
Function = Callable[[State], Number | float]


@mixwell.component
class Wilson:
    """A lower bound from a function Φ whose mean each step multiplies by about λ (Wilson 2004).

    If |PΦ − λΦ| ≤ η and E(Φ(X₁) − Φ(x))² ≤ R at every state, then Φ tells the chain from its
    stationary law until λᵗ|Φ(x₀)| falls to about √(R/(1 − λ²)). λ, η and R are found from the step.

    >>> cube = mixwell.create("hypercube", dimension=10)
    >>> mixwell.analyze(cube, bounds=[Wilson(lambda x: sum(x) - 5)]).mixing_time.lower
    10
    """

    function: Callable[[State], Number | float] | None = None
    """Φ, in place of the chain's own `eigenfunction`."""

    def __attrs_post_init__(self) -> None:
        if self.function is not None and not callable(self.function):
            raise InputError("function must be a function of a state")

    def evaluate(self, problem: Problem) -> Result:
        function = self.function or mixwell.Projections.of(problem.base).eigenfunction
        if function is None:
            raise NotApplicable("it needs a function: the chain's eigenfunction, or function=")
        try:
            (values, changes, squares, rounding), whole = _listed(problem, function), True
        except OverBudget:
            (values, changes, squares, rounding), whole = _sampled(problem, function), False
        height = float(np.abs(values).max())
        if not (1e-100 < height < 1e100 and np.isfinite(squares).all()):
            raise Declined("the function must be finite, with a largest size from 1e-100 to 1e100")
        gap = float(-(values @ changes) / (values @ values))
        slack = float(np.abs(changes + gap * values).max() + rounding * np.sqrt(squares.max()))
        slack = slack * (1 + rounding) + 4 * ROUNDOFF * abs(gap) * height
        jump, rate = float(squares.max()) * (1 + rounding), 1 - Fraction(gap)
        if not whole:
            slack, jump = _MARGIN * slack, _MARGIN * jump
        if not 0 < rate < 1:
            raise Declined(f"a step multiplies the function by about {float(rate):.6g}, not 0 to 1")
        # The function was taken through the whole chain, so its laziness must not count twice.
        moving = mixwell.split_laziness(problem.chain)[1]
        steps = problem.least_by_eigenfunction(
            Fraction(height),
            1 - Fraction(gap) / moving,
            Fraction(jump) / moving,
            Fraction(slack) / moving,
        )
        facts = f"|PΦ − {show(float(rate))} Φ| ≤ {show(slack, up=True)}"
        facts += f" and E(ΔΦ)² ≤ {show(jump, up=True)}"
        if not steps:
            raise Declined(f"{facts}, which is too weak for |Φ| ≤ {show(height)}")
        sampled = f"{facts} at every state, as at {len(values)} sampled ones"
        return Result(
            evidence=Evidence.NUMERICAL if whole else Evidence.CONDITIONAL,
            lower=steps,
            how=f"{facts}, from a start with |Φ| = {show(height)}",
            condition=None if whole else sampled,
            details={"eigenvalue": float(rate), "slack": slack, "jump": jump, "height": height},
        )


def _listed(problem: Problem, function: Function) -> tuple[Array, Array, Array, float]:
    """Φ as floats, the mean and mean square of its change, and their relative error."""
    finite = problem.mixing
    if finite.error > 1e-6:
        raise Declined("some moves are too unlikely for floating point")
    problem.budget.require(len(finite) * rates.CALL, "evaluating the function")
    values, moves = np.array([float(function(state)) for state in finite.states]), finite.matrix
    widths = np.diff(moves.indptr)
    with np.errstate(all="ignore"):
        steps = values[moves.indices] - values.repeat(widths)
        changes, squares = (
            np.add.reduceat(moves.data * steps**k, moves.indptr[:-1]) for k in (1, 2)
        )
    return values, changes, squares, 2 * (finite.error + (int(widths.max()) + 8) * ROUNDOFF)


def _sampled(problem: Problem, function: Function) -> tuple[Array, Array, Array, float]:
    """The same at dispersed states, on a way down from the largest |Φ|, and at the worst states
    that a local search finds. Declines unless they span Φ from its extreme to 0."""
    chain, member = problem.chain, problem.chain.space.member()
    length = len(member) if isinstance(member, tuple) else 1
    each = rates.BRANCH + rates.CALL + rates.PYTHON * length
    allowed = problem.budget.seconds / 4 / each
    offered = mixwell.Projections.of(problem.base).distinct_starts or tuple
    states = [*sampling.dispersed_starts(chain, _STARTS, problem.seed), *islice(offered(), _STARTS)]
    seeds = count(problem.seed)

    def moved(state: State) -> State:
        progress(0)
        return sampling.state_after(chain, state, 1, next(seeds), compiled=False)

    @cache
    def moments(state: State) -> tuple[float, float, float]:
        progress(0)
        value = float(function(state))
        law = mixwell.law(lambda draw: float(function(chain.step(state, draw))), allowed / _SAMPLED)
        chances, changes = np.array(list(map(float, law.values()))), np.array(list(law)) - value
        with np.errstate(all="ignore"):
            return value, chances @ changes, chances @ changes**2

    with problem.budget.task("sampling the function") as progress:
        moments(member)
        highest = max(states, key=lambda state: abs(float(function(state))))
        states += _way_down(moved, function, highest, int(allowed))
        values, changes, _ = np.array(list(map(moments, states))).T
        with np.errstate(all="ignore"):
            gap = -(values @ changes) / (values @ values)
        for badness in (
            lambda x: moments(x)[2],
            lambda x: abs(moments(x)[1] + gap * moments(x)[0]),
        ):
            worst = max(states, key=badness)
            for _ in range(_SAMPLED):
                worst = max(worst, moved(worst), key=badness)
            states.append(worst)
    values, changes, squares = np.array(list(map(moments, dict.fromkeys(states)))).T
    return values, changes, squares, 1e-9


def _way_down(
    moved: Callable[[State], State], function: Function, state: State, most: int
) -> list[State]:
    """States at evenly spaced heights, on a run that keeps only the steps that do not raise |Φ|,
    until Φ reaches 0. Plain runs would stay near the start, where Φ may hardly change."""
    start, share, passed = float(function(state)), 1.0, [state]
    for _ in range(most if start else 0):
        following = moved(state)
        if (lower := float(function(following)) / start) <= share:
            state, share = following, lower
        if share <= 1 - len(passed) / _SAMPLED or share <= 0:
            passed.append(state)
        if share <= 0:
            return passed
    raise Declined(
        f"the states cannot be listed, and a search of {most:,} steps for a sample of them never "
        "brought the function to 0, its stationary mean"
    )
