"""How far apart an update leaves two patches that differ at one place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from mixwell.checker.claims import Plan
from mixwell.graph import Array, Graph
from mixwell.proofs.local.cases import Case, Pair
from mixwell.proofs.local.shapes import ShapedRegions
from mixwell.proofs.path_coupling.transport import cheapest_flows

SHORT_UNIT = 10**9
Move = tuple[Case, Case, Fraction]
"""The two sides' new cells, and their probability."""
_MOVES_KEPT = 8


@attrs.frozen(eq=False)
class Coupled:
    """A joint law of two patches' new cells: `mass[k] / unit` for `left[k]` with `right[k]`.

    Only unequal cells need be listed. A further `loose / unit` may go anywhere.
    """

    left: Array
    right: Array
    mass: Array
    unit: int
    loose: int

    @cached_property
    def apart(self) -> tuple[int, ...]:
        """At least `unit` times the probability that the two differ, at each cell."""
        return tuple(int(total) + self.loose for total in self.mass @ (self.left != self.right))

    @property
    def moves(self) -> list[Move]:
        """Those that leave the two furthest apart."""
        distances = (self.left != self.right).sum(axis=1)
        order = sorted(np.flatnonzero(distances), key=lambda k: (-distances[k], -self.mass[k]))
        sides = self.left.tolist(), self.right.tolist()
        return [
            (tuple(sides[0][k]), tuple(sides[1][k]), Fraction(int(self.mass[k]), self.unit))
            for k in order[:_MOVES_KEPT]
        ]


def optimally(fillings: Array, first: Array, second: Array, unit: int) -> Coupled:
    """The coupling of least expected Hamming distance, for whole masses on the rows of `fillings`.

    Each side's masses are at most its probabilities times `unit`.
    """
    sources, sinks, masses = cheapest_plan(fillings, first, second)
    loose = unit - min(int(first.sum()), int(second.sum()))
    return Coupled(fillings[sources], fillings[sinks], masses, unit, loose)


def cheapest_plan(fillings: Array, first: Array, second: Array) -> Plan:
    excess = first - second
    # What rounding leaves one side over the other is set loose.
    surplus = int(excess.sum())
    for k in np.argsort(-np.sign(surplus) * excess) if surplus else ():
        cut = np.clip(excess[k], min(0, surplus), max(0, surplus))
        excess[k], surplus = excess[k] - cut, surplus - int(cut)
        if not surplus:
            break
    sources, sinks = np.flatnonzero(excess > 0), np.flatnonzero(excess < 0)
    flows = np.zeros((0, 0), np.int64)
    if len(sources):
        costs = sum(cell[sources, None] != cell[sinks] for cell in fillings.T)
        flows = cheapest_flows(
            excess[excess > 0][None], -excess[excess < 0][None], np.asarray(costs)[None]
        )[0]
    rows, columns = np.nonzero(flows)
    return sources[rows], sinks[columns], flows[rows, columns]


@attrs.define(eq=False)
class Cost:
    """For pairs of patches that differ at one place, over so many `cases`: after the update, at most
    `total` cells differ on average, and cell k does with probability at most `each[k]`.

    The `worst` pair reaches the total, by the `coupled` law if that was made.
    """

    each: list[Fraction]
    total: Fraction = Fraction(0)
    cases: int = 0
    worst: Pair | None = None
    coupled: Coupled | None = None
    by_symmetry: bool = False
    """Whether one case stood for all that differ from it only in the names of the values."""
    _added: set[tuple[int, ...]] = attrs.field(factory=set, init=False)

    def add(self, pair: Pair, apart: Sequence[Fraction], coupled: Coupled | None = None) -> None:
        self.each = list(map(max, self.each, apart))
        if (total := sum(apart, Fraction(0))) > self.total or self.worst is None:
            self.total, self.worst, self.coupled = total, pair, coupled

    def add_coupled(self, pair: Pair, coupled: Coupled) -> None:
        # Most pairs cost just what an earlier one did, and fractions are slow.
        if (key := (coupled.unit, *coupled.apart)) not in self._added:
            self._added.add(key)
            self.add(pair, [Fraction(mass, coupled.unit) for mass in coupled.apart], coupled)


def shortened(cost: Fraction) -> Fraction:
    """A long fraction is rounded up with a margin, so that another computation of it is no larger."""
    if cost.denominator <= SHORT_UNIT:
        return cost
    return Fraction(math.ceil(cost * SHORT_UNIT + Fraction(1, 100)), SHORT_UNIT)


def _changed_place(pair: Pair) -> int:
    return next(place for place, (a, b) in enumerate(zip(*pair, strict=True)) if a != b)


def pair_example(graph: Graph, vertices: list[int], pair: Pair) -> dict[str, object]:
    """Two cases on these vertices, in the user's words."""
    names = {vertex: graph.names[vertex] for vertex in vertices}
    x, y = (dict(zip(names.values(), case, strict=True)) for case in pair)
    edges = [
        [names[u], names[v]] for u in names for v in graph.neighbors(u) if u < v and v in names
    ]
    return {"vertex": names[vertices[_changed_place(pair)]], "x": x, "y": y, "edges": edges}


def patch_example(
    graph: Graph, shaped: ShapedRegions, pair: Pair, cost: Cost | None = None
) -> dict[str, object]:
    """The pair at the first region of its shape, with its cost and the moves that part it."""
    vertices, cells = shaped.vertices[0].tolist(), shaped.shape.cells
    names = [graph.names[vertex] for vertex in vertices]
    example = pair_example(graph, vertices, pair) | {"distance": 1, "region": names[:cells]}
    if cost is not None:
        example["cost"] = shortened(cost.total)
    if cost is not None and cost.coupled is not None:
        outside = int(_changed_place(pair) >= cells)
        example["moves_apart"] = [
            {
                "x": dict(zip(names, left + pair[0][cells:], strict=True)),
                "y": dict(zip(names, right + pair[1][cells:], strict=True)),
                "probability": p if p.denominator < SHORT_UNIT else float(p),
                "distance": distance,
            }
            for left, right, p in cost.coupled.moves
            if (distance := int(np.not_equal(left, right).sum()) + outside) > 1
        ]
    return example
