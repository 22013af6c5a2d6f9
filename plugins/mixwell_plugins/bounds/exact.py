"""The mixing time itself."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import mixwell
from mixwell import Array, Declined, Evidence, Problem, Result, show
from mixwell.numbers import upper

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain

_RARE = 1e-100
# A larger bound would not fit in a float, for a plot or a table.
_MOST_STEPS = 10**300


@mixwell.component
class Exact:
    """τ(ε) itself, from the distance at each time and from every start.

    It is the least t with max_x ‖Pᵗ(x, ·) − π‖ ≤ ε in total variation. Rounding errors are bounded,
    and a comparison with ε that they leave open is redone in fractions or balls.

    >>> flip = mixwell.chain_from_step(lambda x, draw: x ^ draw.coin(0.25), states=[0, 1])
    >>> mixwell.analyze(flip, bounds="exact").mixing_time  # a tie: d(1) is exactly 1/4
    Bracket(lower=1, upper=1)
    """

    symmetry: bool = True
    """Follow only one start from each class of symmetric states."""

    order = -1
    continuous = True

    def from_start(self, problem: Problem) -> Result:
        from mixwell.finite import mixing_time_from, time_to_mix

        assert problem.start is not None
        start, ticks = problem.start.positions(problem.finite), None
        if problem.timed:
            found, ticks = time_to_mix(problem.mixing, problem.eps, start)
        else:
            found = mixing_time_from(problem.mixing, problem.eps, start)
        if found.upper is None and found.lower <= 1:
            raise Declined(str(found.shortfall))
        moment = "time" if ticks else "step"
        return Result(
            evidence=Evidence.NUMERICAL,
            lower=found.lower,
            upper=found.upper,
            start="given",
            how="; ".join(filter(None, [f"the distance at each {moment}", found.shortfall])),
            transfer=ticks,
        )

    def evaluate(self, problem: Problem) -> Result:
        finite = problem.mixing
        from mixwell.finite import mixing_time, time_to_mix

        if problem.timed:
            found, ticks = time_to_mix(finite, problem.eps)
        elif finite.error == math.inf and (trapped := _between_traps(finite, problem.eps)):
            return trapped
        else:
            found, ticks = mixing_time(finite, problem.eps, symmetry=self.symmetry), None
        if found.upper is None and found.lower <= 1:
            raise Declined(str(found.shortfall))
        how = "the distance from every start"
        if found.starts < len(finite):
            how += f" ({found.starts:,} up to symmetry)"
        if found.shortfall:
            how = f"{'from some starts only' if found.upper is None else how}: {found.shortfall}"
        slowest = mixwell.describe(finite.chain.space, finite.states[found.worst])
        return Result(
            evidence=Evidence.NUMERICAL,
            lower=found.lower,
            upper=found.upper,
            how=how,
            details={"slowest_start": slowest, "distinct_starts": found.starts},
            transfer=ticks,
        )


def _between_traps(finite: FiniteChain, eps: Fraction) -> Result | None:
    """For moves too rare for floats. Let each step leave two disjoint sets with a chance of at most
    q. One of them has at most half of π, and from there d(t) ≥ ½ − tq."""
    from mixwell.finite import structure_of

    common = finite.matrix.copy()
    common.data[common.data < _RARE] = 0
    common.eliminate_zeros()
    if len(traps := structure_of(common).closed) < 2 or 2 * eps >= 1:
        return None

    def leaving(trap: Array) -> Fraction:
        inside = set(trap.tolist())
        rows = (finite.exact_rows[x] for x in inside)
        return max(
            sum((upper(p) for y, p in row.items() if y not in inside), Fraction()) for row in rows
        )

    (_, one), (chance, other) = sorted((leaving(trap), int(trap[0])) for trap in traps)[:2]
    x, y = finite.pair_text(one, other)
    return Result(
        evidence=Evidence.PROVED,
        lower=min(_MOST_STEPS, math.ceil((Fraction(1, 2) - eps) / chance)),
        how=f"some moves are too unlikely for floating point, but a step leaves the states around "
        f"{x}, and those around {y}, with a chance of at most {show(chance, up=True)}",
    )
