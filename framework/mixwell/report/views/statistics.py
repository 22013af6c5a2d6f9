"""A statistic's mean, and its p-value."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING

import numpy as np

from mixwell.report.sentences import capitalized, evidence_text, instance_text, is_timed, steps_text
from mixwell.report.views.parts import Table, View

if TYPE_CHECKING:
    from mixwell.commands.expect.command import Expectation
    from mixwell.commands.pvalue.command import Significance

# An exact mean is shown to about this share of its size.
_FINEST, _MOST_ROWS = 1e-5, 200
_AS_EXTREME = {"upper": "as large", "lower": "as small", "both": "as far out on the nearer side"}


def _rounded(value: float, place: int, rounding: str = ROUND_HALF_EVEN) -> str:
    if not math.isfinite(value):
        return str(value)
    rounded = Decimal(value).quantize(Decimal(1).scaleb(place), rounding, Context(700))
    return f"{rounded or abs(rounded):,{'f' if -12 < place < 9 else 'g'}}"


def _table(found: Expectation, labels: Sequence[Hashable], place: int) -> Table:
    rows = [
        (
            _rounded(mean, place),
            _rounded(low, place, ROUND_FLOOR),
            _rounded(high, place, ROUND_CEILING),
            str(label),
        )
        for mean, low, high, label in zip(
            found.mean, *found.interval, labels[:_MOST_ROWS], strict=False
        )
    ]
    caption = f"The first {len(rows)}; --json has them all" * (len(rows) < len(labels))
    return Table(("mean", "from", "to", "of"), rows, ("mean", "from", "to"), caption)


def expect(found: Expectation) -> View:
    low, high = found.interval
    # Two digits of the interval's width are worth showing.
    width = max(
        np.max(high - low, where=np.isfinite(high - low), initial=0),
        _FINEST * np.max(abs(found.mean)),
        1e-300,
    )
    place = math.floor(math.log10(width)) - 1
    lines = [instance_text(found.instance)]
    nominal = "a nominal " if found.method == "estimate" else ""
    if found.labels:
        value = f"given below for each of its {len(found.labels):,} values"
        if found.confidence is not None:
            value += (
                f", with intervals that hold together with {nominal}confidence {found.confidence}"
            )
            lines[0] += f": seed {found.seed}"
    elif found.confidence is None:
        value = "0" if low <= 0 <= high else f"{round(found.mean, -place):.12g}"
    else:
        ends = _rounded(low, place, ROUND_FLOOR), _rounded(high, place, ROUND_CEILING)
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
        f"The mean of {found.statistic} is {value} ({evidence_text(found)}, {found.how}).",
        lines,
        [_table(found, found.labels, place)] if found.labels else [],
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
