"""A bounding chain for heat-bath on any product of tables."""

from __future__ import annotations

import math
from typing import Any

import attrs
import numpy as np

from mixwell.compose.statistics import float_logarithms
from mixwell.engine.local.conditionals import strides_of
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.engine.primitives import Room, blank, next_word, unit_interval
from mixwell.engine.running.loops import SiteMover
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.sealed.targets import Target

INDEXES_SAFELY = True

# Products of weights must stay well inside the range of floats.
_MOST_LOG_WEIGHT = 600
_NEVER = -1.0


def require_within_floats(log_weight: float) -> None:
    if log_weight > _MOST_LOG_WEIGHT:
        raise Declined("the weights at a site span too many orders for a bounding chain")


@attrs.frozen
class FactorSets(SiteMover):
    """The set of values that each site may hold, as bits. The random map is the race of `Sets`.

    It encloses the states of positive weight. In those, a site's own value always has some weight,
    so the race always has a winner.

    Vertex v has the terms from `firsts[v]` up to `firsts[v + 1]`. A term is a row of `terms`: where
    its table starts in `entries`, the stride of v there, and the span of `others` that has the
    vertex, stride and size of each of its other axes. Along the axis of v, entries are relative to
    the largest, or are negative if all are 0.
    """

    sizes: Array
    firsts: Array
    terms: Array
    others: Array
    entries: Array
    soonest: Room

    def move(self, first: Array, last: Array, vertex: int, draw: Any) -> int:
        soonest, deadline = blank(self.soonest), math.inf
        for value in range(self.sizes[vertex]):
            least = most = 1.0
            for term in range(self.firsts[vertex], self.firsts[vertex + 1]):
                low, high = self.reach(first, term, value)
                least, most = least * low, most * high
            clock = -math.log(1 - unit_interval(next_word(draw.stream)))
            soonest[value] = clock / most if most > 0 else math.inf
            deadline = min(deadline, clock / least if least > 0 else math.inf)
        possible = 0
        for value in range(self.sizes[vertex]):
            if soonest[value] <= deadline and soonest[value] < math.inf:
                possible |= 1 << value
        first[vertex] = possible
        return 0

    def reach(self, sets: Array, term: int, value: int) -> tuple[float, float]:
        """The least and greatest entry for this value, over all that the other sites may hold."""
        others, begin, end = self.others, self.terms[term, 2], self.terms[term, 3]
        settled, ways = self.terms[term, 0] + self.terms[term, 1] * value, 1
        for k in range(begin, end):
            held = int(sets[others[k, 0]])
            if held & (held - 1):
                ways *= others[k, 2]
            else:
                while held > 1:
                    held, settled = held >> 1, settled + others[k, 1]
        low, high = 1.0, 0.0
        for way in range(ways):
            at, rest, allowed = settled, way, True
            for k in range(begin, end if ways > 1 else begin):
                held = int(sets[others[k, 0]])
                if held & (held - 1):
                    rest, position = rest // others[k, 2], rest % others[k, 2]
                    at += position * others[k, 1]
                    allowed = allowed and (held >> position) & 1 == 1
            if allowed and self.entries[at] >= 0:
                low, high = min(low, self.entries[at]), max(high, self.entries[at])
        return low, high


def factor_sets(chain: SiteStepper, target: Target) -> tuple[FactorSets, float]:
    """With the cost of a move, in steps of the chain, when about half the sites are in doubt."""
    n = chain.graph.n
    sizes, depths, work = np.zeros(n, np.int64), np.zeros(n), 0.0
    around: list[list[tuple[int, int, int, int]]] = [[] for _ in range(n)]
    others, entries, start = list[tuple[int, int, int]](), [np.zeros(0)], 0
    for scopes, table in target.factors:
        logs, strides = float_logarithms(table), strides_of(table.shape)
        sizes[scopes] = table.shape
        for axis in range(table.ndim if logs.any() else 0):
            best = logs.max(axis, keepdims=True)
            relative = logs - np.where(np.isfinite(best), best, 0)
            np.add.at(depths, scopes[:, axis], -relative[np.isfinite(relative)].min(initial=0))
            entries.append(np.where(np.isfinite(best), np.exp(relative), _NEVER).ravel())
            for scope in scopes.tolist():
                rows = list(zip(scope, strides, table.shape, strict=True))
                del rows[axis]
                around[scope[axis]].append(
                    (start, strides[axis], len(others), len(others) + len(rows))
                )
                others += rows
            start += table.size
            work += len(scopes) * table.ndim * math.sqrt(table.size * table.shape[axis])
    require_within_floats(depths.max())
    mover = FactorSets(
        chain,
        sizes,
        np.r_[0, np.cumsum(list(map(len, around)))],
        np.array([term for terms in around for term in terms], np.int64).reshape(-1, 4),
        np.array(others, np.int64).reshape(-1, 3),
        np.concatenate(entries),
        Room(len(chain.values)),
    )
    return mover, 2 + 3 * work / n / chain.reads
