"""Bounds from the narrowest cut."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Array, Assignments, Declined, Evidence, Problem, Result, show
from mixwell_plugins.bounds.geometric import AFTER_THE_SHARP_ONES, briefly, described

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain

_LISTED, _SHOWN = 100, 4


@mixwell.component
class Conductance:
    """The bottleneck: the set that the chain is slowest to leave.

    Let Φ_S = Q(S, S̄)/π(S), where Q(x, y) = π(x) P(x, y). Any set gives τ ≥ (1 − π(S) − ε)/Φ_S. The
    least Φ_S over π(S) ≤ ½ is Φ, and the gap is at least Φ²/2 (Jerrum and Sinclair 1989). That
    needs every set tried, so a large chain gets the lower bound only, from sweep cuts.

    >>> cube = mixwell.create("hypercube", dimension=4)
    >>> round(mixwell.analyze(cube, bounds="conductance").bounds[0].details["conductance"], 9)
    0.125
    """

    order = AFTER_THE_SHARP_ONES
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        finite = problem.mixing
        from mixwell.finite import conductance

        with briefly(problem) as brief:
            cut = conductance(brief.finite)
            if not cut.error < 0.1:
                raise Declined("the stationary law is not known accurately enough")
            slack = 1 + Fraction(cut.error)
            outside = 1 - Fraction(cut.mass) * slack - problem.eps
            lower = max(0, math.ceil(outside / (Fraction(cut.ratio) * slack)))
            members = cut.members[np.argsort(-finite.stationary.logs[cut.members], kind="stable")]
            details: dict[str, object] = {
                "conductance": cut.ratio if cut.exact else None,
                "bottleneck": {
                    "ratio": cut.ratio,
                    "mass": cut.mass,
                    "size": len(members),
                    "states": [described(finite, k) for k in members[:_LISTED].tolist()],
                },
            }
            how = f"Φ {'=' if cut.exact else '≤'} {show(cut.ratio)}, "
            how += f"at {_set_text(finite, members, examples=problem.asked)}"
            try:
                if cut.exact:
                    gap = (cut.ratio / float(slack) ** 2) ** 2 / 2
                    found = brief.from_gap(gap, how, details)
                    return attrs.evolve(found, lower=lower)
            except Declined as reason:
                how += f"; no upper bound: {reason}"
        return Result(evidence=Evidence.NUMERICAL, lower=lower, how=how, details=details)


def _set_text(finite: FiniteChain, members: Array, *, examples: bool) -> str:
    """By a rule, if a simple one picks out these states."""
    space, array = finite.chain.space, finite.states.array
    count = f"{len(members):,} states" if len(members) > 1 else "1 state"
    if isinstance(space, Assignments) and array is not None:
        inside = np.isin(np.arange(len(array)), members)
        for site in np.flatnonzero(np.ptp(array[members], axis=0) == 0).tolist():
            if np.array_equal(array[:, site] == (value := array[members[0], site]), inside):
                return f"the {count} with {value} at vertex {space.graph.names[site]}"
        totals = array.sum(axis=1)
        if totals[inside].max() < totals[~inside].min():
            return f"the {count} with a sum of at most {totals[inside].max()}"
        if totals[inside].min() > totals[~inside].max():
            return f"the {count} with a sum of at least {totals[inside].min()}"
    if not examples:
        return f"a set of {count}"
    shown = ", ".join(map(finite.text, members[:_SHOWN].tolist()))
    if len(members) > _SHOWN:
        shown += ", …"
    return f"a set of {count}: {shown}"
