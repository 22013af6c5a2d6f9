"""Wilson's lower bound, from an author's function."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from itertools import islice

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
    show,
)
from mixwell.numbers import ROUNDOFF

_SAMPLED_STATES, _EXTREMES = 60, 8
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
    """The same at the states that the chain suggests, and along ever longer runs from them."""
    chain, member = problem.chain, problem.chain.space.member()
    length = len(member) if isinstance(member, tuple) else 1
    each = rates.BRANCH + rates.CALL + rates.PYTHON * length
    most = problem.budget.seconds / 2 / each / _SAMPLED_STATES
    offered = mixwell.Projections.of(problem.base).distinct_starts or tuple
    states = [member, *islice(mixwell.Advice.of(problem.base).extremes(), _EXTREMES)]
    states += islice(offered(), _EXTREMES)
    rows = []
    with problem.budget.task("sampling the function") as progress:
        lengths = np.geomspace(1, max(1, min(most, 2_000)), _SAMPLED_STATES - len(states))
        for k, steps in enumerate(lengths.astype(int).tolist()):
            states.append(mixwell.sampling.state_after(chain, states[-1], steps, problem.seed + k))
        for state in states:
            value = float(function(state))
            law = mixwell.law(lambda draw, x=state: float(function(chain.step(x, draw))), most)  # type: ignore[misc]
            chances, changes = np.array(list(map(float, law.values()))), np.array(list(law)) - value
            with np.errstate(all="ignore"):
                rows.append((value, chances @ changes, chances @ changes**2))
            progress(len(rows) / len(states))
    values, changes, squares = np.array(rows).T
    return values, changes, squares, 1e-9
