"""Path coupling for a chain of regions, in weighted Hamming distance.

Take two states that differ only at v, and pick the same region for both. If its patch has v, the
update leaves them at most the patch's *cost* apart within the region; and otherwise it changes
nothing. So at each v, what the regions that hold it may heal must outweigh the sum of the costs.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mixwell.checker.claims import PatchCosts
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.proofs.local.costs import SHORT_UNIT
from mixwell.proofs.path_coupling.rows import common_denominator

HEAVIEST = 2**20
"""The largest weight that a vertex may have in a proof by regions."""


def charges(
    patches: list[PatchCosts], weights: Array, unit: int | None = None
) -> tuple[Array, Array]:
    """At each vertex: how many regions hold it, and the weighted costs of the patches that have it.

    A patch costs at most its total at its lightest cell's weight, and each cell's excess over that
    as often as the cell may differ. The costs are floats, or whole multiples of 1/`unit` rounded up.
    """

    def table(entries: list[Fraction] | list[list[Fraction]]) -> Array:
        exact = np.array(entries, object)
        return exact.astype(float) if unit is None else (-(-exact * unit // 1)).astype(np.int64)

    held, charged = np.zeros(len(weights), np.int64), np.zeros_like(weights)
    for patch in patches:
        cells = weights[patch.vertices[:, : patch.cells]]
        lightest = cells.min(axis=1, keepdims=True)
        np.add.at(
            charged,
            patch.vertices,
            lightest * table(patch.totals) + (cells - lightest) @ table(patch.each).T,
        )
        np.add.at(held, patch.vertices[:, : patch.cells], 1)
    return held, charged


def least_gain(patches: list[PatchCosts], weights: Array) -> tuple[Fraction, int]:
    """The least, over vertices, of what is healed beyond the costs for each unit of weight; and where.

    With R regions, distance contracts by 1 − gain/R. `weights` are whole numbers up to `HEAVIEST`.
    """
    rows = [patch.totals for patch in patches]
    if weights.min() < weights.max():
        rows += [row for patch in patches for row in patch.each]
    unit = common_denominator((cost for row in rows for cost in row), 2**33) or SHORT_UNIT
    held, rough = charges(patches, weights.astype(float))
    if max(float(rough.max()) + 1, int((held * weights).max())) * unit > 2**62:
        raise Declined("the weights are too large to add up exactly")
    gains = held * weights * unit - charges(patches, weights, unit)[1]
    ratios = gains / weights
    close = np.flatnonzero(ratios <= ratios.min() + 1e-12 * abs(ratios).max())
    sums = zip(gains[close].tolist(), weights[close].tolist(), strict=True)
    rivals = dict(zip(sums, close.tolist(), strict=True))
    return min((Fraction(gain, weight * unit), vertex) for (gain, weight), vertex in rivals.items())
