"""A two-valued update's law as a table, made by expanding that update in each of its cases."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

import attrs
import numpy as np

from mixwell.engine.draws.expand import law
from mixwell.engine.local.conditionals import TwoValued
from mixwell.engine.local.site_updates import HeatBath, SiteUpdate
from mixwell.engine.local.sites import Site
from mixwell.engine.primitives import Room
from mixwell.numbers import Number, identity_of
from mixwell.protocols import Draw
from mixwell.sealed.targets import Target

INDEXES_SAFELY = True
_MOST_DEGREE = 32


@attrs.frozen(eq=False)
class BySum:
    """`odds` has the two values' probabilities in the row `stride` × degree + the neighbours' sum.

    Each kind of table is a class of its own, as a test in the compiled loop costs a fifth of its speed.
    """

    low: int
    gap: int
    stride: int
    odds: list[tuple[Number, Number]]

    def row(self, site: Site) -> int:
        return self.stride * len(site.around) + sum(site.around)

    def update(self, site: Site, draw: Draw) -> int:
        odds = self.odds[self.row(site)]
        return self.low + self.gap * draw.weighted((odds[0], odds[1]))


@attrs.frozen(eq=False)
class BySumAndOwn(BySum):
    """Each row is two, for the vertex's own low and high value."""

    def row(self, site: Site) -> int:
        return 2 * (self.stride * len(site.around) + sum(site.around)) + (site.value != self.low)


@attrs.frozen(eq=False)
class UnlessBlocked(BySum):
    """For 0 and 1, where a neighbour at 1 forces 0. The draw need not wait for the neighbours."""

    if_low: Number
    if_high: Number

    def update(self, site: Site, draw: Draw) -> int:
        return draw.weighted((self.if_low, self.if_high)) & (sum(site.around) == 0)


@attrs.frozen(eq=False)
class UpToDegree:
    table: BySum
    plain: SiteUpdate

    def update(self, site: Site, draw: Draw) -> int:
        if len(site.around) > _MOST_DEGREE:
            return self.plain.update(site, draw)
        return self.table.update(site, draw)


def tabulated(plain: SiteUpdate, target: Target) -> SiteUpdate | BySum | UpToDegree:
    """An update with the same law, and a quicker one where a table of its cases is small."""
    if not (isinstance(plain, HeatBath) and isinstance(plain.conditional, TwoValued)):
        return plain
    (low, high), graph = target.values, target.graph
    if high - low > 2 or plain.kinds.any():
        return plain
    most = min(graph.max_degree, _MOST_DEGREE)
    width, nothing = most * (high - low) + 1, Fraction(0)
    odds: list[tuple[Number, Number]] = [(nothing, nothing)] * (2 * width * (most + 1))
    unblocked, blocks = [], (low, high) == (0, 1)
    for degree in np.flatnonzero(np.bincount(graph.degrees)[: most + 1]).tolist():
        for highs in range(degree + 1):
            around = [high] * highs + [low] * (degree - highs)
            for own, value in enumerate((low, high)):
                found = law(partial(plain.update, Site(value, around, 0, Room(2))))
                row = width * degree + highs * (high - low)
                odds[2 * row + own] = found.get(low, nothing), found.get(high, nothing)
                if highs:
                    blocks &= high not in found
                else:
                    unblocked.append(odds[2 * row + own])
    from_low, from_high = ([list(map(identity_of, row)) for row in odds[own::2]] for own in (0, 1))
    kind, odds = (BySum, odds[::2]) if from_low == from_high else (BySumAndOwn, odds)
    table = kind(low, high - low, width - low, odds)
    if blocks and len({tuple(map(identity_of, row)) for row in unblocked}) == 1:
        table = UnlessBlocked(low, table.gap, table.stride, odds, *unblocked[0])
    return table if most == graph.max_degree else UpToDegree(table, plain)
