"""Tells early that a trial run of an envelope is going nowhere.

This only ever stops a trial. To stop a run that was to give a sample would bias the others. The
sudden end of a metastable phase gives no warning, so a user who names the algorithm is not stopped.
"""

from __future__ import annotations

from bisect import bisect_left

import attrs
import numpy as np

from mixwell import Array, Declined

# Nothing is judged before this share of the time, nor from fewer looks in each half.
_LEAST_SHARE, _LEAST_LOOKS = 1 / 10, 12
# So many standard deviations are out of reach for so many sites. Chance takes fewer sites further,
# and a few that are stuck may come loose at any time.
_DEVIATIONS, _SITES, _FEWEST_SITES = 50, 400, 100
# The decline so far is taken to go on this many times as fast.
_GENEROSITY = 2


@attrs.define(eq=False)
class Watch:
    """Follows the number of entries in doubt, in a run of up to `limit` steps."""

    limit: int
    kind: str
    times: list[int] = attrs.field(factory=list)
    counts: list[int] = attrs.field(factory=list)

    def __call__(self, now: int, doubts: Array) -> None:
        """Declines if neither the trend nor the swings of that number could take it to 0 in time."""
        self.times.append(now)
        self.counts.append(int(np.count_nonzero(doubts)))
        if now < _LEAST_SHARE * self.limit:
            return
        quarter, half = (bisect_left(self.times, now / part) for part in (4, 2))
        earlier, later = np.array(self.counts[quarter:half]), np.array(self.counts[half:])
        if min(len(earlier), len(later)) < _LEAST_LOOKS or later.min() < _FEWEST_SITES:
            return
        pace = max(0, earlier.mean() - later.mean()) / (3 / 8 * now)
        swing = _DEVIATIONS * later.std() * max(1, _SITES / later.min())
        if _GENEROSITY * pace * (self.limit - now) + swing < later.min():
            raise Declined(
                f"a trial of its {self.kind} did not close in {now:,} steps, and has stalled with "
                f"{later.mean() / doubts.size:.0%} of the sites in doubt"
            )
