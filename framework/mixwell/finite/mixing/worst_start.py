"""The worst-start mixing time of an enumerated chain, by whichever method is cheapest."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import attrs
import numpy as np

from mixwell import limits
from mixwell.budget import Budget
from mixwell.errors import Declined, OverBudget
from mixwell.finite.chain import FiniteChain
from mixwell.finite.mixing.blocks import LANES
from mixwell.finite.mixing.dense_squaring import Floats, narrow_by_squaring
from mixwell.finite.mixing.error_bounds import Ruler, Window
from mixwell.finite.mixing.exact_ties import settle
from mixwell.finite.mixing.sparse_steps import Pusher
from mixwell.finite.orbits import true_symmetries
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

_ALWAYS_SQUARE_UP_TO = 200


@attrs.frozen
class Mixing:
    """What `mixing_time` returns: `lower` ≤ τ ≤ `upper`, and the start `worst` needs `lower` steps.

    `starts` were followed, one from each class of symmetric states. If the two ends differ,
    `shortfall` says why.
    """

    lower: int
    upper: int | None
    worst: int
    starts: int
    shortfall: str | None


def mixing_time(
    finite: FiniteChain, eps: Fraction, *, symmetry: bool = True, only: int | None = None
) -> Mixing:
    """τ(ε) as a `Mixing`, from the worst start, or `only` from the one at that position. With
    `symmetry`, one start stands for all that are symmetric to it."""
    if not finite.structure.mixes:
        raise Declined("the chain never mixes")
    size, law = len(finite), finite.stationary.probabilities
    orbit, symmetries = np.arange(size), list[Array]()
    if symmetry and only is None and size > _ALWAYS_SQUARE_UP_TO:
        orbit, symmetries = true_symmetries(finite)
    starts = np.unique(orbit if only is None else only)
    # Unlikely states tend to be slow, and finding a slow one early saves checks on the rest.
    starts = starts[np.argsort(law[starts].astype(np.float32), kind="stable")]
    # A start stands for its orbit in the matrix of floats, so that error counts twice each way.
    offset = 3 * finite.stationary.distance_error + 4 * (size + 4) * ROUNDOFF
    ruler = Ruler(float(eps), offset + float(_spread(law, orbit)), 6 * finite.error)
    window, shortfall = Window.over(starts), None
    try:
        floats = Floats(law, ruler.summing(size), orbit, symmetries)
        _narrow_in_floats(finite, ruler, floats, window, starts)
        if window.lower != window.upper:
            settle(finite, eps, window, orbit, symmetries)
    except Declined as error:
        shortfall = str(error)
    if window.lower == window.upper:
        shortfall = None
    elif shortfall is None:
        shortfall = "the distance is too close to ε to tell"
    return Mixing(window.lower, window.upper, window.worst, len(starts), shortfall)


def _spread(law: Array, orbit: Array) -> float:
    highest, lowest = np.zeros(len(law)), np.ones(len(law))
    np.maximum.at(highest, orbit, law)
    np.minimum.at(lowest, orbit, law)
    return float((highest - lowest)[orbit].sum())


def _narrow_in_floats(
    finite: FiniteChain, ruler: Ruler, floats: Floats, window: Window, starts: Array
) -> None:
    def squaring_seconds(steps: int) -> float:
        count = steps.bit_length() + 1
        fits = (count + 5) * 8 * len(finite) ** 2 <= limits.ARRAY_BYTES
        return count * floats.seconds(len(finite)) if fits else math.inf

    small = len(finite) <= _ALWAYS_SQUARE_UP_TO
    if small or not _push(Pusher(finite, ruler, window), starts, squaring_seconds, finite.budget):
        narrow_by_squaring(finite.matrix.toarray(), floats, window, finite.budget)


def _push(
    pusher: Pusher, starts: Array, squaring_seconds: Callable[[int], float], budget: Budget
) -> bool:
    """Follow every start step by step, or return False once squaring looks cheaper."""
    limit = 8
    while budget.allows(pusher.seconds(LANES, 1.25 * limit)) and squaring_seconds(limit) > min(
        budget.seconds, pusher.seconds(len(starts), limit)
    ):
        limit += limit // 4
    spread = np.linspace(LANES // 2, len(starts) - 1, LANES // 2, dtype=int)
    scouts = np.r_[starts[: LANES // 2], starts[spread]] if len(starts) > LANES else starts
    with budget.task("following a few starts") as progress:
        finished = pusher.run(scouts, limit, min(limit, 200), progress)
    rest, steps = starts[~np.isin(starts, scouts)], max(1, pusher.window.lower)
    label, squaring = f"following {len(starts):,} starts", squaring_seconds(steps)
    if not finished:
        if budget.allows(squaring):
            return False
        raise OverBudget(f"following a start beyond {limit:,} steps is over the budget")
    pushing = pusher.seconds(len(rest), steps)
    budget.require(min(pushing, squaring), label)
    if len(rest) and pushing <= squaring:
        with budget.task(label) as progress:
            pusher.run(rest, math.inf, steps, progress)
    return pushing <= squaring
