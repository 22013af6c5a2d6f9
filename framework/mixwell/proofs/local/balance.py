"""Whether a chain's stated target is its stationary law."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

from mixwell import limits
from mixwell.budget import Budget
from mixwell.compose.local import unscheduled
from mixwell.compose.model import Model, is_derived, moves_clusters
from mixwell.compose.sites import is_single_site
from mixwell.compose.supports import is_support
from mixwell.engine.local.conditionals import conditional_of
from mixwell.errors import Declined, NotApplicable
from mixwell.numbers import Number, exp, ratio, upper
from mixwell.proofs.local.cases import Case, Law, gap_between
from mixwell.proofs.local.patches import Patches
from mixwell.protocols import Chain
from mixwell.sealed.targets import Target

TOLERANCE = Fraction(1, 10**66)
"""Balls cannot show that two numbers are equal, only that they agree to about this much."""
_SHARE_TO_SAMPLE = 1 / 10


def in_balance(values: Sequence[int], weights: Sequence[Number], laws: Sequence[Law]) -> bool:
    """Whether detailed balance holds, given each value's weight and the update's law from it."""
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
    if not (isinstance(model, Model) and is_support(model.space, model.stated)):
        raise NotApplicable("the chain states no target")
    target = model.stated
    if is_derived(model) or moves_clusters(model):
        return target, None
    small = len(target.values) <= limits.TABULATED_VALUES
    if not (small and model.kinds is model.plain_update.kinds and is_single_site(model)):
        raise NotApplicable(
            "the chain has a step of its own, which cannot be held against its target"
        )
    patches = Patches(model, budget, tallies=target.exchangeable)
    conditional = conditional_of(target)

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
