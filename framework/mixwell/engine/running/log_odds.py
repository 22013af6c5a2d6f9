"""Sweeps of a two-valued update that has no small table, as its couplings or fields differ.

The update compares its log odds with a level that one word gives. Here both are rounded to whole
numbers, which settles all but about one case in 4,000, and for the rest the update itself is given
that word. So each run takes just the path that the step would.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from mixwell.engine.draws.sampler import replaying
from mixwell.engine.local.sites import Site
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.engine.primitives import Fixed, Room, advanced, as_left, neighbor_values
from mixwell.engine.running.lanes import FEWEST_ABREAST, LANES, lane_words
from mixwell.graph import Array
from mixwell.numbers import Logarithm
from mixwell.sealed.pairwise import Pairwise

INDEXES_SAFELY = True

_KEPT_BITS = 12
_DROPPED_BITS = np.uint64(64 - _KEPT_BITS)
# Rounded log odds stay within this, and so do the finite levels.
_REACH = 2**29
# From this degree and this share of all pairs, a row of the matrix is quicker than its entries.
_DENSE_DEGREE, _DENSE_SHARE = 32, 1 / 4
_UNSETTLED = 2
_MOST_UNROLLED = 8


@attrs.frozen(eq=False)
class LogOdds:
    """A vertex's log odds are its `bias` plus the `couplings` of its arcs to high neighbours.

    Heat-bath goes high if they reach the word's level. If it `flips`, Metropolis moves if the
    move's log odds do. A word's top bits put its level between the two halves of an entry of
    `levels`, with room for all rounding.
    """

    model: SiteStepper
    visits: Array
    starts: Array
    ends: Sequence[int]
    bias: Array
    couplings: Array
    levels: Array
    flips: Fixed
    degree: Fixed
    """That of every vertex, if they share a small one, and otherwise 0."""
    low: int
    high: int
    values: Room
    odds: Room
    spare_stream: Room
    fewest_abreast: int

    def sweep(self, x: Array, stream: Array, steps: int) -> None:
        self._begin(x)
        a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
        for _ in range(steps):
            visit = 0
            while visit < len(self.visits):
                v = self.visits[visit]
                word, a, b, c, counter = advanced(a, b, c, counter)
                new, unsettled = self._roughly(self._log_odds(x, v), x[v], word)
                if unsettled:
                    new = self._by_the_update(x, 1, v, word)
                self._set(x, v, new)
                visit += 1
        stream[0], stream[1], stream[2], stream[3] = a, b, c, counter

    def _begin(self, x: Array) -> None:
        pass

    def _set(self, x: Array, v: int, bit: int) -> None:
        x[v] = bit

    def _log_odds(self, x: Array, v: int) -> int:
        odds, degree = self.bias[v], self.degree()
        first = degree * v if degree else self.starts[v]
        for arc in range(degree):
            odds += self.couplings[first + arc] * x[self.ends[first + arc]]
        if not degree:
            for bit in neighbor_values(x, self.ends, first, self.starts[v + 1]):
                odds += self.couplings[first] * bit
                first += 1
        return int(odds)

    def _roughly(self, odds: int, own: int, word: int) -> tuple[bool, bool]:
        """The new bit, and whether it may be wrong."""
        down, levels = own & self.flips(), self.levels[word >> _DROPPED_BITS]
        of_move = np.int32((odds ^ -down) + down)
        reached = of_move >= np.int32(levels >> 32)
        return reached != down, reached != (of_move >= np.int32(levels))

    def sweep_lanes(self, bits: Array, words: Array) -> None:
        odds = as_left(self.odds)
        for visit in range(len(self.visits)):
            v = self.visits[visit]
            own, bias = bits[LANES * v :], self.bias[v]
            for k in range(LANES):
                odds[k] = bias
            for arc in range(self.starts[v], self.starts[v + 1]):
                other, coupling = bits[LANES * self.ends[arc] :], self.couplings[arc]
                for k in range(LANES):
                    odds[k] += coupling if other[k] else 0
            drawn = lane_words(words, visit, len(self.visits))
            any_unsettled = False
            for k in range(LANES):
                new, unsettled = self._roughly(odds[k], own[k], drawn[k])
                odds[k] = _UNSETTLED if unsettled else new
                any_unsettled |= unsettled
            for k in range(LANES if any_unsettled else 0):
                if odds[k] == _UNSETTLED:
                    odds[k] = self._by_the_update(bits[k:], LANES, v, drawn[k])
            for k in range(LANES):
                own[k] = odds[k]

    def _by_the_update(self, bits: Array, stride: int, v: int, word: int) -> bool:
        model, values = self.model, as_left(self.values)
        first, end = self.starts[v], self.starts[v + 1]
        for other in self.ends[first:end]:
            values[other] = self.high if bits[stride * other] else self.low
        own, around = bits[stride * v], neighbor_values(values, self.ends, first, end)
        site = Site(self.high if own else self.low, around, int(model.site_kinds[v]), model.room)
        spare = as_left(self.spare_stream)
        return model.update(site, replaying(word, spare, spare)) == self.high


@attrs.frozen(eq=False)
class DenseLogOdds(LogOdds):
    """Each run keeps all its log odds, and adds a row of the couplings' `matrix` at each change.

    That is quicker than lanes, which would read every coupling at every visit.
    """

    matrix: Array
    kept: Room

    def _begin(self, x: Array) -> None:
        kept = as_left(self.kept)
        for v in range(len(x)):
            kept[v] = self.bias[v]
        for v in range(len(x)):
            bit, x[v] = x[v], 0
            self._set(x, v, bit)

    def _set(self, x: Array, v: int, bit: int) -> None:
        kept, row = as_left(self.kept), self.matrix[v]
        if bit != x[v]:
            x[v] = bit
            for other in range(len(row)):
                kept[other] += row[other] if bit else -row[other]

    def _log_odds(self, x: Array, v: int) -> int:
        return int(as_left(self.kept)[v])


def log_odds_of(model: SiteStepper, target: Pairwise, visits: Sequence[int]) -> LogOdds:
    """For a target that forbids no pair, under heat-bath or a Metropolis rule that flips."""
    graph, strengths, flips = target.graph, target.strengths, model.seal.rule == "metropolis"
    edge = np.vectorize(Logarithm.of, [object])(target.edge_table).astype(float)
    own = target.rough_vertex_logs[target.vertex_tables[1]]
    powers = np.ones(len(graph.indices))
    if strengths.edges is not None:
        powers = np.asarray(strengths.levels, float)[strengths.edges]
    tails = np.repeat(np.arange(graph.n, dtype=np.int32), graph.degrees)
    gain_beside_low, gain_beside_high = edge[1] - edge[0]
    bias = own[:, 1] - own[:, 0] + gain_beside_low * np.bincount(tails, powers, graph.n)

    uniforms = np.linspace(0, 1, 2**_KEPT_BITS + 1)
    with np.errstate(divide="ignore"):
        levels = np.log1p(-uniforms) - (0 if flips else np.log(uniforms))
    # The unit is far above the errors of floats, even where the terms cancel.
    sizes = abs(own).sum(axis=1) + 2 * abs(edge).sum() * np.bincount(tails, abs(powers), graph.n)
    unit = (sizes.max() + _KEPT_BITS) / _REACH
    # Each term is off by half a unit at most.
    margin = graph.max_degree + 4

    def rounded(logs: Array) -> Array:
        return np.rint(np.clip(logs / unit, -2 * _REACH, 2 * _REACH)).astype(np.int32)  # type: ignore[no-any-return]

    couplings = rounded((gain_beside_high - gain_beside_low) * powers)
    least, most = rounded(levels[1:]) - margin, rounded(levels[:-1]) + margin
    is_regular = len(couplings) == graph.n * graph.max_degree
    sparse = LogOdds(
        model=model,
        visits=np.asarray(visits, np.uint32),
        starts=graph.indptr,
        ends=graph.ends,
        bias=rounded(bias),
        couplings=couplings,
        levels=most.astype(np.int64) << 32 | least.view(np.uint32),
        flips=Fixed(flips),
        degree=Fixed(graph.max_degree if is_regular and graph.max_degree <= _MOST_UNROLLED else 0),
        low=target.values[0],
        high=target.values[1],
        values=Room(graph.n, np.int64),
        odds=Room(LANES, np.int32),
        spare_stream=Room(4, np.uint64),
        fewest_abreast=FEWEST_ABREAST,
    )
    if len(couplings) < graph.n * max(_DENSE_DEGREE, _DENSE_SHARE * graph.n):
        return sparse
    matrix = np.zeros((graph.n, graph.n), np.int32)
    matrix[tails, graph.indices] = couplings
    shared: dict[str, Any] = attrs.asdict(sparse, recurse=False) | {"fewest_abreast": LANES + 1}
    return DenseLogOdds(**shared, matrix=matrix, kept=Room(graph.n, np.int32))
