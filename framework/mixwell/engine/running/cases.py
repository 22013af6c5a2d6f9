"""A derived update with few cases, as a look-up in a table that is filled as they turn up.

Such an update takes one word from its generator, and a higher word never gives a lower value. The
table has the top bits of the words at which the value rises. A tie with those, a new case or a
vertex with too many cases goes to the update itself, so each run takes the step's own path.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from mixwell.engine.draws.sampler import RandomDraw, replaying
from mixwell.engine.local.conditionals import positions_of
from mixwell.engine.local.site_updates import AlikeHeatBath, HeatBath, UnlikeHeatBath
from mixwell.engine.local.sites import Site, site_at
from mixwell.engine.local.steppers import (
    SiteStepper,
)
from mixwell.engine.local.tabulated import BySum, BySumAndOwn, UpToDegree
from mixwell.engine.primitives import Fixed, Room, advanced, as_left, rank_among_eight
from mixwell.engine.running.batches import draw_sites
from mixwell.engine.slots import slots_of, width_for
from mixwell.graph import Array

INDEXES_SAFELY = True

_LEVEL_BITS = 16
_DROPPED_BITS = 64 - _LEVEL_BITS
_MOST_VALUES, _MOST_LEVELS = 17, 2**18
# A table pays if it serves this share of the vertices.
_LEAST_SERVED = 3 / 4
# The case of every vertex that the table does not serve.
_UNSERVED = 0


@attrs.frozen(eq=False)
class LevelTable:
    """A vertex's record has its first case, and then `width` slots with its neighbours.

    Its case is counted on from there, by the `positions` of their values: as a sum or as digits, and
    with its own as a last bit if the update reads that. Spare slots point at a position that stays 0.
    """

    model: SiteStepper
    records: Array
    width: Fixed
    by_sum: Fixed
    reads_own: Fixed
    levels_a_case: Fixed
    choices: Sequence[int]
    position_of: Sequence[int]
    positions: Room
    known: Room
    levels: Room
    spare_stream: Room

    def begin(self, x: Array) -> None:
        positions = as_left(self.positions)
        for vertex in range(len(x)):
            positions[vertex] = self.position_of[x[vertex] - self.choices[0]]

    def end(self, x: Array) -> None:
        positions = as_left(self.positions)
        for vertex in range(len(x)):
            x[vertex] = self.choices[positions[vertex]]

    def update(self, x: Array, vertices: Array, draw: RandomDraw) -> None:
        """Each in turn. Between `begin` and `end`, only the positions are kept up to date."""
        done = 0
        while done < len(vertices):
            done += self._while_known(vertices[done:], draw.stream)
            if done < len(vertices):
                self._by_the_update(x, vertices[done], draw)
                done += 1

    def _while_known(self, vertices: Array, stream: Array) -> int:
        """Returns how many it updated. It is a loop of its own, so as to have all the registers."""
        a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
        positions, known, done = as_left(self.positions), as_left(self.known), 0
        while done < len(vertices):
            vertex, following = vertices[done], advanced(a, b, c, counter)
            case = self._case(vertex)
            position, tied = self._rank(case, following[0] >> np.uint64(_DROPPED_BITS))
            if tied or not known[case]:
                break
            positions[vertex] = position
            _, a, b, c, counter = following
            done += 1
        stream[0], stream[1], stream[2], stream[3] = a, b, c, counter
        return done

    def _case(self, vertex: int) -> int:
        positions, record = as_left(self.positions), (self.width() + 1) * vertex
        number: Any = 0
        for slot in range(1, self.width() + 1):
            digit = positions[self.records[record + slot]]
            number = (
                np.uint8(number + digit) if self.by_sum() else number * len(self.choices) + digit
            )
        if self.reads_own():
            number = 2 * number + positions[vertex]
        return int(self.records[record] + number)

    def _rank(self, case: int, top: int) -> tuple[int, bool]:
        """How many of the case's levels are below `top`, and whether any equals it."""
        levels = as_left(self.levels)
        if self.levels_a_case() == 1:
            return int(top > levels[case]), top == levels[case]
        rank, tied = 0, False
        for first in range(0, self.levels_a_case(), 8):
            more, ties = rank_among_eight(levels, self.levels_a_case() * case + first, top)
            rank, tied = rank + more, tied | ties
        return rank, tied

    def _by_the_update(self, x: Array, vertex: int, draw: RandomDraw) -> None:
        graph, positions, known = self.model.graph, as_left(self.positions), as_left(self.known)
        x[vertex] = self.choices[positions[vertex]]
        for arc in range(graph.starts[vertex], graph.starts[vertex + 1]):
            x[graph.ends[arc]] = self.choices[positions[graph.ends[arc]]]
        site, case, words = site_at(self.model, x, vertex), self._case(vertex), draw.stream[3]
        positions[vertex] = self.position_of[self.model.update(site, draw) - self.choices[0]]
        # An update that drew nothing had no value to take, and held.
        if case > _UNSERVED + 1 and not known[case] and draw.stream[3] != words:
            self._learn(site, case, draw.tape)
            known[case] = 1

    def _learn(self, site: Site, case: int, tape: Array) -> None:
        """Level k is the greatest top whose least word gives at most position k, or else 0."""
        levels, spare = as_left(self.levels), as_left(self.spare_stream)
        for k in range(self.levels_a_case()):
            low, high = 0, 1 << _LEVEL_BITS
            while high - low > 1:
                top = (low + high) >> 1
                value = self.model.update(site, replaying(top << _DROPPED_BITS, spare, tape))
                if self.position_of[value - self.choices[0]] <= k:
                    low = top
                else:
                    high = top
            levels[self.levels_a_case() * case + k] = low


@attrs.frozen(eq=False)
class RandomScan:
    """Takes its draws in the order that a `SiteMover` does."""

    cases: LevelTable

    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        x = copies[0]
        self.cases.begin(x)
        for done in range(0, steps, len(sites)):
            draw_sites(sites, len(x), draw)
            self.cases.update(x, sites[: steps - done], draw)
        self.cases.end(x)
        return steps


@attrs.frozen(eq=False)
class Sweeping(RandomScan):
    visits: Array

    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        x = copies[0]
        self.cases.begin(x)
        for _ in range(steps):
            self.cases.update(x, self.visits, draw)
        self.cases.end(x)
        return steps


def cases_of(model: SiteStepper) -> LevelTable | None:
    """None unless the update is of that sort, and most vertices have few enough cases."""
    graph, count = model.graph, len(model.values)
    update = model.quick_update
    table = update.table if isinstance(update, UpToDegree) else update
    by_sum, reads_own = isinstance(table, BySum), isinstance(table, BySumAndOwn)
    by_digits = type(update) in (HeatBath, AlikeHeatBath, UnlikeHeatBath)
    if not (by_sum or by_digits) or not 2 <= count <= _MOST_VALUES:
        return None
    levels_a_case, width = 1 if count == 2 else 8 * ((count + 6) // 8), width_for(graph.degrees)
    # Vertices share their cases only if they have both one kind and one degree.
    keys = (width + 2) * model.site_kinds.astype(np.int64) + np.minimum(graph.degrees, width + 1)
    keys, group_of = np.unique(keys, return_inverse=True)
    degrees = keys % (width + 2)
    sizes = (1.0 + reads_own) * (degrees + 1) if by_sum else float(count) ** degrees
    sizes[degrees > width] = np.inf
    order = np.argsort(sizes)
    ends = np.zeros(len(keys))
    ends[order] = _UNSERVED + 2 + np.cumsum(sizes[order])
    fits = levels_a_case * ends <= _MOST_LEVELS
    if (served := fits[group_of]).mean() < _LEAST_SERVED:
        return None
    firsts = np.full(len(keys), _UNSERVED)
    firsts[fits] = ends[fits] - sizes[fits]
    arcs = slots_of(graph.indptr, width, served)
    records = np.c_[firsts[group_of], np.append(graph.indices, graph.n)[arcs]]
    total = int(ends[fits].max())
    return LevelTable(
        model=model,
        records=records.astype(np.uint16 if records.max() < 2**16 else np.uint32).ravel(),
        width=Fixed(width),
        by_sum=Fixed(by_sum),
        reads_own=Fixed(reads_own),
        levels_a_case=Fixed(levels_a_case),
        choices=model.values,
        position_of=positions_of(model.values),
        positions=Room(graph.n + 1, np.uint8),
        known=Room(total, np.uint8),
        levels=Room(levels_a_case * total, np.uint16),
        spare_stream=Room(4, np.uint64),
    )
