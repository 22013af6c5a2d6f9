"""Encloses every start of a traced step in a box: an interval of values for each cell."""

from __future__ import annotations

from functools import cache
from itertools import accumulate, groupby

import attrs
import numpy as np

from mixwell.engine.draws.sampler import RandomDraw, uniform
from mixwell.engine.primitives import Room, as_left
from mixwell.errors import Declined, NotApplicable
from mixwell.graph import Array
from mixwell.sealed.moves import Fork, Plan
from mixwell.sealed.seal import Sealed

INDEXES_SAFELY = True

_DRAW, _END = -1, -2
# Values are held in floats, and this one stands for a cell that keeps its own.
_KEPT = 2.0**53


@attrs.frozen(eq=False)
class Boxes:
    """Sends a box to the hull of its states' images, where the k-th draw of each takes one shared
    uniform number. The plans are flat: node k has the entries from `firsts[k]` up to the next's.

    A node that reads has its place in `kinds`, and an entry for the values from each of `begins`
    to each of `ends`. A draw has sums of chances in `ends`, and a branch's end the new values.
    """

    picks: Array
    guide: Array
    roots: Array
    first_place: Array
    places: Array
    kinds: Array
    firsts: Array
    begins: Array
    ends: Array
    following: Array
    uniforms: Room
    stack: Room
    hulls: Room

    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        low, high = copies[0], copies[1]
        uniforms, stack, hulls = as_left(self.uniforms), as_left(self.stack), as_left(self.hulls)
        for _ in range(steps):
            point = uniform(draw)
            move = self.guide[int(point * len(self.guide))]
            while self.picks[move] <= point:
                move += 1
            for k in range(len(uniforms)):
                uniforms[k] = uniform(draw)
            first, changes = self.first_place[move], 0
            # Each place has four entries: its interval on this branch, and the hull so far.
            for k in range(self.first_place[move + 1] - first):
                cell = self.places[first + k]
                hulls[4 * k], hulls[4 * k + 1] = low[cell], high[cell]
                hulls[4 * k + 2], hulls[4 * k + 3] = _KEPT, -_KEPT
            node, drawn, top = self.roots[move], 0, 0
            while node >= 0:
                entry = self.firsts[node]
                if self.kinds[node] == _DRAW:
                    while self.ends[entry] <= uniforms[drawn]:
                        entry += 1
                    node, drawn = self.following[entry], drawn + 1
                    continue
                if self.kinds[node] == _END:
                    changes = self.firsts[node + 1] - entry
                    for k in range(changes):
                        least = most = self.ends[entry + k]
                        if least == _KEPT:
                            least, most = hulls[4 * k], hulls[4 * k + 1]
                        hulls[4 * k + 2] = min(hulls[4 * k + 2], least)
                        hulls[4 * k + 3] = max(hulls[4 * k + 3], most)
                else:
                    stack[top], stack[top + 1], stack[top + 2] = node, entry, drawn
                    top += 3
                node = -1
                # Go on with the latest read that has values left within the box.
                while top and node < 0:
                    read, entry = stack[top - 3], stack[top - 2]
                    k, end = self.kinds[read], self.firsts[read + 1]
                    cell = self.places[first + k]
                    while entry < end and self.ends[entry] < low[cell]:
                        entry += 1
                    hulls[4 * k], hulls[4 * k + 1] = low[cell], high[cell]
                    if entry < end and self.begins[entry] <= high[cell]:
                        hulls[4 * k] = max(hulls[4 * k], self.begins[entry])
                        hulls[4 * k + 1] = min(hulls[4 * k + 1], self.ends[entry])
                        node, drawn = self.following[entry], stack[top - 1]
                        stack[top - 2] = entry + 1
                    else:
                        top -= 3
            for k in range(changes):
                cell = self.places[first + k]
                low[cell], high[cell] = int(hulls[4 * k + 2]), int(hulls[4 * k + 3])
        return steps


def boxes_of(seal: Sealed) -> tuple[Boxes, float]:
    """The mover, and roughly the cost of its step in plain ones."""
    assert seal.ranges is not None
    if seal.ranges.total is not None:
        raise NotApplicable("a fixed total keeps a box around all its states open for ever")
    if max(-seal.values[0], seal.values[-1]) >= _KEPT:
        raise Declined("its values are too large for a box")
    changed = {cell for move in seal.moves for cell in move.places[: move.changes]}
    for cell, values in enumerate(seal.ranges.values):
        if len(values) > 1 and cell not in changed:
            raise Declined(f"no move changes x[{cell}], so the starts never meet")
    kinds, rows = list[int](), list[list[tuple[float, float, int]]]()
    draws, visits = list[int](), list[float]()

    @cache
    def node(plan: Plan) -> int:
        if not isinstance(plan, Fork):
            kind, row = _END, [(0.0, _KEPT if new is None else new, 0) for new in plan]
        elif plan.place is None:
            sums = [*accumulate(map(float, plan.given[:-1])), 2.0]
            kind = _DRAW
            row = [(0, end, node(one)) for end, one in zip(sums, plan.following, strict=True)]
        else:
            runs = groupby(zip(plan.given, plan.following, strict=True), lambda pair: pair[1])
            spans = [(one, [value for value, _ in run]) for one, run in runs]
            kind, row = plan.place, [(span[0], span[-1], node(one)) for one, span in spans]
        below = [] if kind == _END else [following for *_, following in row]
        draws.append((kind == _DRAW) + max((draws[k] for k in below), default=0))
        visits.append(1 + sum(visits[k] for k in below) / (len(below) if kind == _DRAW else 1))
        kinds.append(kind)
        rows.append(row)
        return len(rows) - 1

    roots = [node(move.plan) for move in seal.moves]
    chances = np.array([float(move.chance) for move in seal.moves])
    picks, sizes = np.r_[chances.cumsum()[:-1], 2], [len(move.places) for move in seal.moves]
    begins, ends, following = np.array(
        [*(one for row in rows for one in row), (0, 0, 0.0)]
    ).T.copy()
    mover = Boxes(
        picks,
        np.searchsorted(picks, (np.arange(len(picks)) - 1e-6) / len(picks)),
        np.array(roots),
        np.cumsum([0, *sizes]),
        np.array([cell for move in seal.moves for cell in move.places], np.int64),
        np.array(kinds),
        np.cumsum([0, *map(len, rows)]),
        begins,
        ends,
        following.astype(np.int64),
        Room(max(draws)),
        Room(3 * max(sizes), np.int64),
        Room(4 * max(sizes)),
    )
    # Boxes are narrow for most of a run, and then few of the nodes are visited.
    return mover, 1 + float(chances @ np.array(visits)[roots]) / 16
