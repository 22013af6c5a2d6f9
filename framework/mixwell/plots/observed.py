"""A picture of how nearly observed runs are those of a Markov chain."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.errors import Declined
from mixwell.finite.observed.fit import Observations
from mixwell.finite.observed.memory import implied_time_scales
from mixwell.plots.canvas import BLUE, GREEN, GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mixwell.commands.inspect.inspection import Inspection
    from mixwell.results import Report

_USUAL_LAGS, _COLORS = 12, (BLUE, ORANGE, GREEN)


def time_scales(result: Report | Inspection) -> Figure:
    """A figure of the slowest time scales that observed runs imply at each lag. A Markov chain's are
    level."""
    data = Observations.behind(result.chain, Budget())
    if (runs := data.table.runs) is None or (longest := int(runs.lengths.max())) < 4:
        raise Declined("time scales need runs of at least four observations")
    data.budget.require(
        _USUAL_LAGS * 10 * len(runs.labels) ** 3 * rates.EIGENVALUES, "the time scales"
    )
    lags, found = [1], [implied_time_scales(runs, 1, len(_COLORS))]
    # Past the slowest time scale there is only noise.
    while lags[-1] < min(
        longest / 4, max(8, 2 * runs.lag, np.nan_to_num(found[-1]).max(initial=0))
    ):
        lags.append(2 * lags[-1])
        found.append(implied_time_scales(runs, lags[-1], len(_COLORS)))
    scales = np.array(found)
    figure, axes = canvas()
    for k, color in zip(range(scales.shape[1]), _COLORS, strict=False):
        axes.plot(lags, scales[:, k], "o-", color=color, markersize=3)
    axes.fill_between(lags, lags, color=GREY, alpha=0.2, label="quicker than the lag")
    axes.axvline(runs.lag, color=GREY, linestyle=":", label="the lag in use")
    axes.set(xscale="log", yscale="log", xlabel="lag", ylabel="implied time scale, in observations")
    axes.legend(frameon=False)
    return figure
