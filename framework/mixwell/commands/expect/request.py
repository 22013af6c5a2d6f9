"""What each way of finding a mean is asked, and what it answers."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.compose.statistics import Statistic
from mixwell.protocols import Chain
from mixwell.registry import Registry
from mixwell.results import Evidence, Length
from mixwell.sampling.workers import Workers

# With no --error, an interval should reach this share of the statistic's range to either side.
_USUAL_ERROR = 0.004


@attrs.frozen(kw_only=True)
class Mean:
    """The statistic's stationary mean lies in `interval`, as surely as `evidence` says.

    For a statistic with many values, the mean and both ends are arrays, and the intervals hold
    together. `remark` says why there is no guarantee, or why the interval is wider than was wanted.
    """

    mean: Any
    interval: tuple[Any, Any]
    evidence: Evidence
    confidence: float | None = None
    condition: str | None = None
    method: str
    how: str
    remark: str | None = None
    samples: int = 0
    burn_in: Length | None = None
    effective_samples: float | None = None
    r_hat: float | None = None


@attrs.frozen(kw_only=True)
class MeanRequest:
    chain: Chain
    statistic: Statistic
    error: float | None
    confidence: float
    budget: Budget
    seed: int
    workers: Workers
    registry: Registry

    @property
    def wanted_width(self) -> float:
        """Infinite if neither the user nor a range gives a scale."""
        return 2 * (self.error or _USUAL_ERROR * (self.statistic.high - self.statistic.low))

    @property
    def look_seconds(self) -> float:
        state = self.chain.space.member()
        cells = len(state) if type(state) is tuple else 1
        return 5 * rates.PYTHON + rates.TUPLE_ENTRY * cells + self.statistic.seconds

    @property
    def values(self) -> int:
        """How many the statistic has at each state."""
        return len(self.statistic.labels or "1")

    @property
    def risk(self) -> float:
        """For each of them."""
        return (1 - self.confidence) / self.values

    def shaped(self, numbers: Any) -> Any:
        """One for each value: as an array if there are many, and otherwise as a float."""
        return np.asarray(numbers, float) if self.statistic.labels else float(np.ravel(numbers)[0])

    def within_range(self, low: Any, high: Any) -> tuple[Any, Any]:
        low, high = np.maximum(low, self.statistic.low), np.minimum(high, self.statistic.high)
        return self.shaped(low), self.shaped(high)

    def shortfall(self, low: Any, high: Any) -> str | None:
        if np.max(high - low) <= self.wanted_width:
            return None
        return f"an error of {self.wanted_width / 2:.3g} needs a larger --budget"
