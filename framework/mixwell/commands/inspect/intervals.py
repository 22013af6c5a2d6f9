"""For a fitted matrix: intervals that allow for the data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from mixwell.errors import Declined
from mixwell.finite.naming import Name
from mixwell.finite.observed.averages import ROUNDS, hitting_intervals, mean_intervals
from mixwell.finite.observed.fit import CONFIDENCE, Observations
from mixwell.spaces import describe

if TYPE_CHECKING:
    from mixwell.commands.inspect.inspection import Inspection

Intervals = dict[Name, tuple[float, float]]


def intervals_of(found: Inspection, data: Observations, target: Name = None) -> Intervals:
    """For the mean times to hit the target or, with none, for the stationary law."""
    plausible, rows = data.plausible(), np.array(list(found.finite.states))
    if target is None:
        seconds = ROUNDS * plausible.seconds(2 * len(plausible))
        found.budget.require(seconds, "intervals for the stationary law")
        ends = mean_intervals(plausible, np.eye(len(plausible)))
    else:
        ends = hitting_intervals(plausible, rows[found.names.locate_set(target)])
    pairs = zip(*(end[rows].tolist() for end in ends), strict=True)
    return dict(zip(found.names.all, pairs, strict=True))


def fit_summary(found: Inspection) -> dict[str, Any]:
    """What is printed. An upper end of None is no bound."""
    body: dict[str, Any] = {"confidence": CONFIDENCE, "declined": None}
    words = [describe(found.chain.space, state) for state in found.finite.states]
    targets = {"hitting": found.asked.hitting} if found.asked.hitting is not None else {}
    try:
        data = Observations.behind(found.chain, found.budget)
        body["separation"] = data.separation
        body["assumption"] = data.assumption
        for key, target in (targets | {"stationary": None}).items():
            ends = intervals_of(found, data, target).values()
            body[key] = [
                {"state": word, "low": low, "high": high if high < np.inf else None}
                for word, (low, high) in zip(words, ends, strict=True)
            ]
    except Declined as reason:
        body["declined"] = str(reason)
    return body
