"""Distances from the stationary law over time."""

from __future__ import annotations

import math
from collections.abc import Callable

import attrs
import numpy as np

from mixwell import rates
from mixwell.finite.chances import Amount, Chances
from mixwell.finite.orbits import true_symmetries
from mixwell.graph import Array

_BLOCK_CELLS = 2**21


@attrs.frozen
class Curves:
    """For t = 0, 1, …: the `distance` d(t) from π, the distance `between` two starts, d̄(t), and the
    `relative` pointwise distance, the largest |Pᵗ(x, y)/π(y) − 1| where π(y) > 0. The
    `separation` is the largest 1 − Pᵗ(x, y)/π(y).

    `between` is None from a given start, or if it is over the budget.
    """

    distance: list[Amount]
    between: list[Amount] | None
    relative: list[Amount]
    separation: list[Amount]


def curves(
    chances: Chances,
    law: Array,
    steps: int,
    start: Array | None,
    *,
    between: bool = True,
    push: Callable[[Array], Array] | None = None,
) -> Curves:
    """From the worst start at each time, or from the given law. `push` stands in for a step."""
    finite, size = chances.finite, chances.size
    starts = np.arange(size if start is None else 1)
    if start is None and not chances.exact and size > 100:
        starts = np.unique(true_symmetries(finite)[0])
    cell = 5 * rates.FRACTION if chances.exact else rates.SPARSE
    each = (steps + 1) * cell * (len(chances.heads) + 8 * size)
    finite.budget.require(len(starts) * each + rates.ARRAY_ROUND * steps, "following every start")
    pairing = size * each + (steps + 1) * cell * len(starts) * size**2
    between = between and start is None and size**2 < 2**26 and finite.budget.allows(pairing)
    blocks = np.array_split(starts, min(len(starts), 1 + len(starts) * size // _BLOCK_CELLS))
    worst, recurrent = chances.full((4, steps + 1)), finite.structure.closed[0]
    with finite.budget.task("following every start") as progress:
        for done, block in enumerate([np.arange(size)] if between else blocks):
            laws = chances.full((len(block), size))
            laws[np.arange(len(block)), block] += 1
            laws = laws if start is None else start[None]
            for t in range(steps + 1):
                gaps = np.abs(laws - law)
                with np.errstate(all="ignore"):
                    relative = (gaps.max(axis=0)[recurrent] / law[recurrent]).max()
                    least = laws.min(axis=0)[recurrent]
                    covered = (least / np.where(least > 0, law[recurrent], 1)).min()
                relative = math.inf if relative != relative else relative
                apart = max(abs(laws - laws[x]).sum(axis=1).max() for x in starts) if between else 0
                found = [gaps.sum(axis=1).max() / 2, apart / 2, relative, 1 - covered]
                worst[:, t] = np.maximum(worst[:, t], found)
                laws = (push or chances.push)(laws)
                progress((done + t / (steps + 1)) / len(blocks))
    distance, pairs, pointwise, separation = worst.tolist()
    return Curves(distance, pairs if between else None, pointwise, separation)
