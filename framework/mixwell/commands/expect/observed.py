"""A mean for the chain that a matrix was fitted to."""

from __future__ import annotations

import numpy as np

from mixwell.commands.expect.request import Mean, MeanRequest
from mixwell.compose.conditions import is_fitted
from mixwell.errors import Declined
from mixwell.graph import counted
from mixwell.results import Evidence


def from_observations(request: MeanRequest, fitted: Mean) -> Mean | None:
    """The fit's mean with an interval that allows for the data, if the chain is a fitted matrix."""
    if not is_fitted(request.chain):
        return None
    from mixwell.finite.observed.averages import mean_intervals
    from mixwell.finite.observed.fit import Observations

    try:
        data = Observations.behind(request.chain, request.budget)
    except Declined:
        return None
    try:
        plausible = data.plausible(request.confidence)
    except Declined as reason:
        raise Declined(f"the mean is withheld: {reason}", reason.details) from None
    values = np.asarray(request.statistic(np.arange(len(plausible))), float)
    low, high = mean_intervals(plausible, values.reshape(len(values), -1))
    remark = f"this assumes that {data.assumption}"
    if request.error and max(high - low) > 2 * request.error:
        remark += f"; an error of {request.error:g} needs more observations"
    return Mean(
        mean=fitted.mean,
        interval=request.within_range(np.minimum(low, fitted.mean), np.maximum(high, fitted.mean)),
        evidence=Evidence.STATISTICAL,
        confidence=request.confidence,
        method=fitted.method,
        how=f"from {counted(int(data.counts.sum()), 'observed move')}",
        remark=remark,
    )
