"""A statistic's mean, and its p-value."""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING

from mixwell.report.sentences import capitalized, evidence_text, instance_text, is_timed, steps_text
from mixwell.report.views.parts import View

if TYPE_CHECKING:
    from mixwell.commands.expect.command import Expectation
    from mixwell.commands.pvalue.command import Significance

# An exact mean is shown to about this share of its size.
_FINEST = 1e-5
_AS_EXTREME = {"upper": "as large", "lower": "as small", "both": "as far out on the nearer side"}


def _rounded(value: float, place: int, rounding: str = ROUND_HALF_EVEN) -> str:
    rounded = Decimal(value).quantize(Decimal(1).scaleb(place), rounding, Context(700))
    return f"{rounded or abs(rounded):,{'f' if -12 < place < 9 else 'g'}}"


def expect(found: Expectation) -> View:
    low, high = found.interval
    # Two digits of the interval's width are worth showing.
    width = max(high - low, _FINEST * abs(found.mean), 1e-300)
    place = math.floor(math.log10(width)) - 1
    lines = [instance_text(found.instance)]
    if found.confidence is None:
        value = "0" if low <= 0 <= high else f"{round(found.mean, -place):.12g}"
    else:
        ends = _rounded(low, place, ROUND_FLOOR), _rounded(high, place, ROUND_CEILING)
        nominal = "a nominal " if found.method == "estimate" else ""
        value = f"about {_rounded(found.mean, place)}, and from {ends[0]} to {ends[1]}"
        value += f" with {nominal}confidence {found.confidence}"
        lines[0] += f": seed {found.seed}"
    if found.r_hat is not None:
        burn_in = steps_text(found.burn_in, up=True)
        unit = "units of time" if is_timed(found.instance) else "steps"
        lines.append(
            f"The burn-in was {burn_in} {unit}, the effective sample size is "
            f"{found.effective_samples:,.0f}, and R̂ is {found.r_hat:.3f}."
        )
    if found.remark:
        lines.append(f"{capitalized(found.remark)}.")
    return View(
        f"The mean of {found.statistic} is {value} ({evidence_text(found)}, {found.how}).", lines
    )


def pvalue(found: Significance) -> View:
    lines = [
        f"{instance_text(found.instance)}: seed {found.seed}",
        f"Of {found.samples:,} samples, {found.spacing:,} steps apart, {found.extreme:,} were "
        f"{_AS_EXTREME[found.tail]}. Their mean is {found.null_mean:,.6g}, and their standard "
        f"deviation {found.null_sd:,.4g}.",
    ]
    if found.effective_samples is not None:
        lines.append(f"They are worth about {found.effective_samples:,.0f} independent ones.")
    if found.remark:
        lines.append(f"{capitalized(found.remark)}.")
    sides = "two-sided " if found.tail == "both" else ""
    return View(
        f"The data has {found.statistic} = {found.observed:,.10g}, with a {sides}p-value of "
        f"{found.p_value:.4g} ({evidence_text(found)}, {found.how}).",
        lines,
    )
