"""Whether a chain's stated target is its stationary law."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np

from mixwell import limits
from mixwell.budget import Budget
from mixwell.compose.local import unscheduled
from mixwell.compose.model import target_of
from mixwell.engine.local.conditionals import conditional_of
from mixwell.engine.local.steppers import (
    seal_of,
)
from mixwell.errors import Declined, NotApplicable
from mixwell.numbers import Number, exp, ratio, upper
from mixwell.proofs.local.cases import Case, Law, gap_between
from mixwell.proofs.local.patches import Patches
from mixwell.protocols import Chain
from mixwell.sealed.targets import Target

TOLERANCE = Fraction(1, 10**66)
"""How closely two balls must agree to count as equal, since they cannot show equality."""
_SHARE_TO_SAMPLE = 1 / 10


def in_balance(values: Sequence[int], weights: Sequence[Number], laws: Sequence[Law]) -> bool:
    """Whether detailed balance holds, given the `weights` of the `values` and the `laws` from each."""
    for a, b in combinations(range(len(values)), 2):
        there, back = laws[a].get((values[b],), 0), laws[b].get((values[a],), 0)
        excess = gap_between(weights[a] * there, weights[b] * back)
        if any(upper(weights[k]) and upper(ratio(excess, weights[k])) > TOLERANCE for k in (a, b)):
            return False
    return True


def stationary_target(chain: Chain, budget: Budget) -> tuple[Target, str | None]:
    """The chain's target, and the condition under which it is stationary, if that is not certain.

    A derived update keeps it by construction. The author's own is held against it, case by case.
    """
    model = unscheduled(chain)
    if (target := target_of(model)) is None:
        raise NotApplicable("the chain states no target")
    if (seal := seal_of(model)) and seal.target is target:
        return target, None
    if not (
        seal
        and seal.cases
        and seal.picks_a_vertex
        and len(target.values) <= limits.TABULATED_VALUES
    ):
        raise NotApplicable(
            "the chain has a step of its own, which cannot be held against its target"
        )
    conditional = conditional_of(target)
    same = seal.graph.digest == target.graph.digest and list(seal.values) == list(target.values)
    if not (same and np.array_equal(seal.cases.kinds, conditional.kinds)):
        raise NotApplicable("the chain's graph, values or kinds are not those of its target")
    patches = Patches(model, budget, by_draws=True, ordered=not target.exchangeable)

    def check(group: int, line: list[Case], laws: list[Law]) -> None:
        values, site = [case[0] for case in line], patches.site(group, line[0])
        weights: list[Number] = [
            exp(conditional.log_weight(site, target.values.index(value))) for value in values
        ]
        if not in_balance(values, weights, laws):
            raise Declined(
                f"the chain's update is not in balance with its target, at {patches.text(line[0])}",
                {"counterexample": {"value": site.value, "around": site.around}},
            )

    patches.try_within(budget.seconds)
    for group, cases in patches.known.items():
        for line in cases.walk.lines_at(0):
            check(group, line, list(map(cases.law, line)))
    if patches.complete:
        return target, None
    for group, (_, line) in patches.sampled_lines(budget.seconds * _SHARE_TO_SAMPLE):
        line = [(value, *line[0][1:]) for value in target.values]
        check(group, line, [patches.law(group, case) for case in line])
    return target, "the chain's own update is in balance with its target, which was only sampled"
