"""Gaps for every choice of degrees, from two preprints."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

import attrs
import numpy as np

import mixwell
from mixwell import Array, Ball, Evidence, NotApplicable, Number, OverBudget, Problem, Result
from mixwell.numbers import to_arb, upper
from mixwell_plugins.switches.arcs import SameArcDegrees
from mixwell_plugins.switches.chain import Switch
from mixwell_plugins.switches.margins import Margins
from mixwell_plugins.switches.space import SameDegrees

_UNREFEREED = "is right: a 2026 preprint with a machine-generated proof, not known to be refereed"
_FOR_MATRICES = (
    'Fu, Qin and Wang\'s "Spectral gap for the binary fixed-margin swap chain" '
    f"(arXiv:2606.22636) {_UNREFEREED}"
)
_FOR_GRAPHS = (
    'OpenAI\'s "Polynomial mixing of the switch chain for every graphical degree sequence" '
    f"{_UNREFEREED}"
)
# An exact count tightens the bound only a little, so it is tried only where it may be quick.
_COUNTING_SECONDS, _COUNTED_BELOW = 1.5, 25


@mixwell.component
class SwitchTheorem:
    """For `switch` on simple graphs and presence matrices, conditional on a preprint for each.

    Trades among k vertices or rows have a gap of at least 1/C(k, 2). With m edges, swaps have
    1/(m(m − 1)) on a simple graph, and 4/m² on a matrix.

    >>> ring = mixwell.create("switch", graph="cycle:6")
    >>> mixwell.analyze(ring, bounds="switch-theorem").answer.evidence
    <Evidence.CONDITIONAL: 'conditional'>
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Switch, "switch")
        space, size = chain.space, len(chain.owner)
        if isinstance(space, SameDegrees):
            rarity, condition = _log_graphs(space), _FOR_GRAPHS
            swap_time = Fraction(size // 2 * (size // 2 - 1))
        elif space.rows is not None:
            rarity, condition = _log_matrices(space), _FOR_MATRICES
            swap_time = Fraction(size**2, 4)
            if (tables := Margins.of(chain).tables).log_states < _COUNTED_BELOW:
                with suppress(OverBudget):
                    count = tables.count(problem.budget.at_most(_COUNTING_SECONDS))
                    rarity = Ball(to_arb(count).log())
        else:
            raise NotApplicable("no theorem covers directed graphs")
        if upper(rarity) < Fraction(1, 2):
            return Result(evidence=Evidence.PROVED, upper=0, how="no other graph has these degrees")
        if chain.rule == "swap":
            time, negative = swap_time, 1 - 1 / swap_time
        else:
            time, negative = Fraction(math.comb(len(chain.traders), 2)), Fraction(0)
        why = f"the gap is at least 1/{math.ceil(time):,}"
        found = problem.from_spectrum(1 / time, rarity, why, negative=negative)
        return attrs.evolve(found, evidence=Evidence.CONDITIONAL, condition=condition)


def _log_factorial(n: int) -> Ball:
    return Ball(to_arb(n + 1).lgamma())


def _sum_over(degrees: Array, term: Callable[[int], Ball]) -> Number:
    values, counts = np.unique(degrees, return_counts=True)
    return sum(term(d) * times for d, times in zip(values.tolist(), counts.tolist(), strict=True))


def _log_graphs(space: SameDegrees) -> Number:
    """At least ln of their number, as each comes from Π d! pairings of the edges' ends."""
    if space.is_alone:
        return 0
    m = space.graph.m
    pairings = _log_factorial(2 * m) - _log_factorial(m) - Ball(to_arb(2).log()) * m
    return pairings - _sum_over(space.graph.degrees, _log_factorial)


def _log_matrices(space: SameArcDegrees) -> Number:
    """The least of three counts: by pairings, by free rows, and by free columns."""
    out, into = space.degrees

    def freely(sums: Array, places: int) -> Number:
        return _sum_over(
            sums, lambda k: _log_factorial(places) - _log_factorial(k) - _log_factorial(places - k)
        )

    pairings = _log_factorial(len(space.heads)) - _sum_over(np.r_[out, into], _log_factorial)
    by_rows = freely(out, int(np.count_nonzero(into)))
    return min(map(upper, (pairings, by_rows, freely(into, int(np.count_nonzero(out))))))
