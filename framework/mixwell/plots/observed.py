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

_LAGS, _COLORS = 16, (BLUE, ORANGE, GREEN)


def time_scales(result: Report | Inspection) -> Figure:
    """The slowest time scales that observed runs imply at each lag. A Markov chain's are level."""
    data = Observations.behind(result.chain, Budget())
    if (runs := data.table.runs) is None or (longest := int(runs.lengths.max())) < 4:
        raise Declined("time scales need runs of at least four observations")
    data.budget.require(_LAGS * 10 * len(runs.labels) ** 3 * rates.EIGENVALUES, "the time scales")
    slowest = np.nan_to_num(implied_time_scales(runs, runs.lag, 1)).max(initial=0)
    last = min(longest // 2, max(10, 4 * runs.lag, 2 * slowest))
    lags = np.unique(np.geomspace(1, last, _LAGS).round().astype(int))
    scales = np.array([implied_time_scales(runs, lag, len(_COLORS)) for lag in lags])
    figure, axes = canvas()
    for k, color in zip(range(scales.shape[1]), _COLORS, strict=False):
        axes.plot(lags, scales[:, k], "o-", color=color, markersize=3)
    axes.fill_between(lags, lags, color=GREY, alpha=0.2, label="quicker than the lag")
    axes.axvline(runs.lag, color=GREY, linestyle=":", label="the lag in use")
    axes.set(xscale="log", yscale="log", xlabel="lag", ylabel="implied time scale, in observations")
    axes.legend(frameon=False)
    return figure
