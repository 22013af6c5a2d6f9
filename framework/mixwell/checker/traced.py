"""Contraction for a traced step: both copies take one move, and its two laws are coupled.

A *change* names an adjacent pair by where it differs: each such cell or place, with its lower and
its higher value. If there are two, they go opposite ways.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, product
from typing import Any, TypeAlias

import attrs

from mixwell.checker.claims import Adviser, ByMoves, need
from mixwell.numbers import lower, show, upper
from mixwell.sealed.moves import Move, Ranges
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case

Change: TypeAlias = tuple[tuple[int, int, int], ...]
Masses: TypeAlias = dict[Case, Fraction]
Costs: TypeAlias = dict[Change, dict[tuple[Fraction, ...], tuple[Case, Case]]]
"""For each change: how far a coupled move may part each cell on average, and a pair where it does."""
_FINEST = 2**100


@attrs.frozen(eq=False)
class Distance:
    """Between the `ranges`' states. A cell counts its change `by_position`, or else as 1."""

    ranges: Ranges
    by_position: bool

    def between(self, cell: int, a: int, b: int) -> int:
        values = self.ranges.values[cell]
        return abs(values.index(a) - values.index(b)) if self.by_position else int(a != b)

    def span(self, cell: int) -> int:
        return self.between(cell, self.ranges.values[cell][0], self.ranges.values[cell][-1])

    def rises(self, cell: int) -> Iterator[tuple[int, int]]:
        values = self.ranges.values[cell]
        return pairwise(values) if self.by_position else combinations(values, 2)

    def least(self, weights: Sequence[int]) -> int:
        varying = sorted(weight for cell, weight in enumerate(weights) if self.span(cell))
        return sum(varying[: 1 if self.ranges.total is None else 2]) or 1

    def spread(self, weights: Sequence[int]) -> Fraction:
        """At least the diameter over the least distance."""
        return Fraction(sum(w * self.span(k) for k, w in enumerate(weights)), self.least(weights))

    def pairs(self, cells: Sequence[int]) -> Iterator[tuple[Change, Case, Case]]:
        """At least what each adjacent pair that differs among these cells has there, or its reverse."""
        cases, higher = dict.fromkeys(self.ranges.cases(cells)), defaultdict(list)
        for place, cell in enumerate(cells):
            for a, b in self.rises(cell):
                higher[place, a].append(b)
        for x in cases:
            ups = [(k, a, b) for k, a in enumerate(x) for b in higher.get((k, a), ())]
            raised = {up: (*x[: up[0]], up[2], *x[up[0] + 1 :]) for up in ups}
            yield from (((up,), x, y) for up, y in raised.items() if y in cases)
            if self.ranges.total is not None:
                for (up, y), k in product(raised.items(), range(len(x))):
                    below = x[k] - self.ranges.values[cells[k]].step  # type: ignore[attr-defined]
                    if k > up[0] and (z := (*y[:k], below, *y[k + 1 :])) in cases:
                        yield (up, (k, below, x[k])), x, z

    def parted(
        self, cells: Sequence[int], x: Case, y: Case, plan: dict[tuple[Case, Case], Fraction]
    ) -> tuple[Fraction, ...]:
        """The mean rise in each cell's distance. What the plan does not place may go anywhere."""
        loose, rises = Fraction(1) - sum(plan.values()), []
        for k, cell in enumerate(cells):
            after = (
                p * self.between(cell, a[k], b[k]) for (a, b), p in plan.items() if a[k] != b[k]
            )
            rise = sum(after, loose * self.span(cell) - (x[k] != y[k]))
            short = rise.denominator <= _FINEST
            rises.append(rise if short else Fraction(math.ceil(rise * _FINEST), _FINEST))
        return tuple(rises)


def _coupled(one: Masses, other: Masses, order: Any) -> dict[tuple[Case, Case], Fraction]:
    """Common mass stays together. The rest is matched in any `order`, and then in increasing order,
    which is best for one cell. Whatever the order, neither side gets more than its law has."""
    plan = {(a, a): min(p, other[a]) for a, p in one.items() if a in other}
    more, less = (
        {a: rest for a, p in sorted(side.items()) if (rest := p - plan.get((a, a), 0))}
        for side in (one, other)
    )
    advice = iter(order(more, less) if min(len(more), len(less)) > 1 and len(min(one)) > 1 else ())
    while more and less:
        a, b = next(advice, None) or (next(iter(more)), next(iter(less)))
        if a in more and b in less:
            plan[a, b] = min(more[a], less[b])
            for side, end in (more, a), (less, b):
                side[end] -= plan[a, b]
                if not side[end]:
                    del side[end]
    return plan


def best_costs(
    moves: Sequence[Move], distance: Distance, weights: Sequence[int], adviser: Adviser
) -> list[Costs]:
    """For each move. Like moves share theirs, unless their weights had a say in the coupling."""
    known: dict[object, Costs] = {}

    def costs_of(move: Move) -> Costs:
        cells, found, advised = move.places[: move.changes], Costs(), False
        kind, held = (move.plan, distance.ranges.likeness(move.places)), [weights[k] for k in cells]
        if (shared := known.get(kind, known.get((kind, *held)))) is not None:
            return shared

        def order(more: Masses, less: Masses) -> Iterable[tuple[Case, Case]]:
            nonlocal advised
            advised = True
            apart = (map(distance.between, cells, a, b) for a in more for b in less)
            return adviser.matches(more, less, [sum(map(int.__mul__, held, d)) for d in apart])

        law = cache(lambda x: {a: q for a, p in move.law(x).items() if (q := lower(p)) > 0})
        for change, x, y in distance.pairs(move.places):
            adviser.tick()
            rises = distance.parted(cells, x, y, _coupled(law(x), law(y), order))
            found.setdefault(change, {}).setdefault(rises, (x, y))
        known[(kind, *held) if advised else kind] = found
        return found

    return list(map(costs_of, moves))


def at_cells(move: Move, change: Change) -> Change:
    return tuple(sorted((move.places[place], a, b) for place, a, b in change))


def gains(
    moves: Sequence[Move], costs: Sequence[Costs], distance: Distance, weights: Sequence[int]
) -> dict[Change, Fraction]:
    """For each adjacent pair, at most the share of its distance that a step removes on average."""
    sums, counts = defaultdict[Change, Fraction](Fraction), Counter[Change]()
    touching, known = Counter(k for move in moves for k in move.places), dict[object, Any]()
    for move, table in zip(moves, costs, strict=True):
        held = [weights[cell] for cell in move.places[: move.changes]]
        if (worst := known.get(key := (id(table), *held))) is None:
            worst = known[key] = {
                change: max(
                    sum(rise * w for rise, w in zip(one, held, strict=True)) for one in ways
                )
                for change, ways in table.items()
            }
        for change, cost in worst.items():
            # A move that sees both cells of a change is counted at each of them too.
            cost -= sum(worst.get((one,), 0) for one in change) if len(change) > 1 else 0
            counts[where := at_cells(move, change)] += 1
            sums[where] += upper(move.chance * cost)
    singles = [(cell, *rise) for cell in range(len(weights)) for rise in distance.rises(cell)]
    if distance.ranges.total is None:
        # A move has every case that a state has, so a change that it lacks is no pair's.
        real = (one for one in singles if counts[one,] == touching[one[0]])
        return {(one,): -sums[one,] / weights[one[0]] for one in real}
    shared = Counter(pair for move in moves for pair in combinations(sorted(move.places), 2))
    for u, v in combinations(dict.fromkeys(cell for cell, _, _ in singles), 2):
        need(shared[u, v], f"no move has both x[{u}] and x[{v}], so a pair there need not close")
    return {
        (a, b): -(sums[a, b] + sums[a,] + sums[b,]) / (weights[a[0]] + weights[b[0]])
        for a, b in combinations(singles, 2)
        if a[0] != b[0] and counts[a, b] == shared[a[0], b[0]]
    }


def check_moves(seal: Sealed, proof: ByMoves, gain: Fraction, adviser: Adviser) -> dict[str, Any]:
    """The step stays in the ranges, where the distance is that of the shortest path."""
    assert seal.ranges is not None
    distance, weights = Distance(seal.ranges, proof.by_position), proof.weights.tolist()
    need(len(weights) == seal.graph.n and min(weights) > 0, "each cell needs a positive weight")
    need(not (fault := seal.ranges.lack_of_paths(by_position=proof.by_position)), str(fault))
    costs = best_costs(seal.moves, distance, weights, adviser)
    found = gains(seal.moves, costs, distance, weights)
    least = min(found.values(), default=Fraction(1))
    need(
        least >= gain, f"a step may leave {show(1 - least, up=True)} of a distance, which is over β"
    )
    return {"spread": distance.spread(weights), "gains": found}
