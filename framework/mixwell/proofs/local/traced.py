"""Path coupling for a traced step: the search for weights, and the pair that fails."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from operator import mul
from typing import TYPE_CHECKING, Any

import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.checker.claims import ByMoves, Rejected
from mixwell.checker.traced import Change, Costs, Distance, at_cells, best_costs, gains
from mixwell.compose.tracing.sealing import sharing_traces, traced_seal
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.numbers import log, round_up, show
from mixwell.proofs.certificates.adviser import SearchingAdviser
from mixwell.proofs.certificates.arguments import Argument, LocalSupport
from mixwell.proofs.local.traced_couplings import coupled_costs
from mixwell.protocols import Coupling
from mixwell.sealed.moves import Move
from mixwell.sealed.trees import Case

if TYPE_CHECKING:
    from mixwell.problem import Problem

_PAIR_SECONDS = 15 * rates.FRACTION
_ROUNDS, _SETBACKS, _FACTORED_UP_TO = 60, 4, 2_000
_FINEST, _MOVES_SHOWN = 2.0**40, 8


@sharing_traces()
def traced_contraction(
    problem: Problem,
    *,
    by_position: bool | None = None,
    weights: Sequence[int] | None = None,
    coupling: Coupling | None = None,
) -> Argument:
    """An `Argument` that a plain step contracts, under `l1` if `by_position`, or else under Hamming.

    Whichever of the metric, the weights and the coupling is not given is searched for.
    """
    ranges = traced_seal(problem.base, problem.budget).ranges
    assert ranges is not None
    either = max(map(len, ranges.values)) > 2 and not ranges.differences and ranges.total is None
    found, refusals = list[Argument](), list[Declined]()
    for one in [by_position] if by_position is not None else [True, False][: 1 + either]:
        try:
            found.append(_argument(problem, Distance(ranges, one), weights, coupling))
        except Declined as reason:
            refusals.append(Declined(str(reason)) if isinstance(reason, Rejected) else reason)
    if not found:
        raise min(refusals, key=lambda reason: reason.details.get("contraction", math.inf))
    return min(found, key=lambda argument: argument.steps(problem.eps))


def _argument(
    problem: Problem, distance: Distance, given: Sequence[int] | None, coupling: Coupling | None
) -> Argument:
    budget, adviser, ranges = problem.budget, SearchingAdviser(), distance.ranges
    own = traced_seal(problem.base, budget).moves
    moves: Sequence[Move] = own
    if fault := ranges.lack_of_paths(by_position=distance.by_position):
        raise Declined(fault)
    _require_time(moves, distance, budget)
    weights = [1] * len(ranges.values) if given is None else given
    with budget.task("coupling the moves"):
        if coupling is None:
            costs = best_costs(moves, distance, weights, adviser)
        else:
            moves, costs = coupled_costs(coupling, moves, distance, budget)
    with budget.task("searching for weights"):
        if given is None and ranges.total is None:
            weights = _Search(moves, costs, distance, log(problem.eps)).weights()
            if coupling is None and max(weights) > 1 and any(m.changes > 1 for m in moves):
                costs = best_costs(moves, distance, weights, adviser)
        found = gains(moves, costs, distance, weights)
    if not found:
        raise Declined("there is only one state")
    gain = found[worst := min(found, key=found.__getitem__)]
    if coupling is not None and gain > 0:
        # The checker goes by the best coupling, which rounding in the author's may seem to beat.
        best = gains(own, best_costs(own, distance, weights, adviser), distance, weights)
        gain = min([gain, *best.values()])
    rate = problem.slowed(1 - gain)
    rate = rate if rate.denominator < _FINEST else round_up(rate)
    by_position = distance.by_position and max(map(len, ranges.values)) > 2
    kind = "L1" if by_position else "Hamming"
    name = f"{'weighted ' * (min(weights) < max(weights))}{kind} distance"
    if rate >= 1:
        cells = " and ".join(f"x[{cell}]" for cell, _, _ in worst)
        example = _example(moves, costs, weights, worst, 1 - problem.slowed(Fraction(0)))
        raise Declined(
            f"{name} does not contract: β = {show(rate, up=True)} for a change at {cells}",
            {"contraction": rate, "counterexample": example},
        )
    proof = ByMoves(np.array(weights), by_position)
    coupled = None if coupling is None else problem.registry.name_of(coupling)
    return Argument(
        chain=problem.chain,
        rate=rate,
        spread=distance.spread(weights),
        support=LocalSupport(proof, None, coupled),
        how=f"{name} contracts by β = {show(rate, up=True)}, in each case of the traced step",
        details={"moves": len(own), "metric": kind.lower()},
        distance=partial(_relative, distance, weights),
    )


def _relative(distance: Distance, weights: Sequence[int], x: Case, y: Case) -> Fraction | None:
    cells = list(enumerate(zip(distance.ranges.values, weights, x, y, strict=True)))
    if not all(a in values and b in values for _, (values, _, a, b) in cells):
        return None
    apart = sum(weight * distance.between(cell, a, b) for cell, (_, weight, a, b) in cells)
    return Fraction(apart, distance.least(weights))


def _require_time(moves: Sequence[Move], distance: Distance, budget: Budget) -> None:
    """Counts the cases of each kind of move, a cell at a time."""
    ranges, pairs = distance.ranges, 0.0
    for move in {(m.plan, ranges.likeness(m.places)): m for m in moves}.values():
        sizes, known = [], dict[int, int]()
        for cell in move.places:
            sizes.append(len(options := ranges.options(cell, known) or (0,)))
            known[cell] = options[len(options) // 2]
        rises = sum(min(size - 1, 1) if distance.by_position else (size - 1) / 2 for size in sizes)
        pairs += math.prod(map(float, sizes)) * max(1, rises) / (2 if ranges.differences else 1)
    if ranges.total is not None:
        pairs += sum(map(len, ranges.values)) ** 2 / 4
    budget.require(pairs * _PAIR_SECONDS, "coupling the moves in every case")


def _last_of_each(groups: Array, values: Array) -> Array:
    """Where the greatest value of each group is."""
    order = np.lexsort((values, groups))
    return order[np.diff(groups[order], append=-1) != 0]  # type: ignore[no-any-return]


class _Search:
    """Each way in which a move may part a pair is linear in the weights. The worst ways at each cell
    make a matrix, whose Perron vector gains most. Inverse iteration heads there from equal weights
    (Noda's method), and the best bound along the way is kept."""

    def __init__(
        self, moves: Sequence[Move], costs: Sequence[Costs], distance: Distance, log_eps: float
    ) -> None:
        from scipy.sparse import csr_array

        touching, self.log_eps = Counter(k for move in moves for k in move.places), log_eps
        terms = [
            (at_cells(m, c), m, w) for m, t in zip(moves, costs, strict=True) for c, w in t.items()
        ]
        counts = Counter(change for change, _, _ in terms)
        changes = sorted(one for one, count in counts.items() if count == touching[one[0][0]])
        rows = {change: row for row, change in enumerate(changes)}
        terms = [term for term in terms if term[0] in rows]
        self.count, self.cells = (
            len(distance.ranges.values),
            [*dict.fromkeys(c[0][0] for c in rows)],
        )
        self.spans = np.array([distance.span(cell) for cell in self.cells])
        self.row_of = np.array([rows[change] for change, _, _ in terms], int)
        self.cell_of = np.array([change[0][0] for change in changes], int)
        self.term_of = np.arange(len(terms)).repeat([len(ways) for _, _, ways in terms])
        ways = [(move, way) for _, move, some in terms for way in some]
        self.ways = csr_array(
            (
                [float(move.chance) * float(rise) for move, way in ways for rise in way],
                [cell for move, way in ways for cell in move.places[: len(way)]],
                np.cumsum([0, *(len(way) for _, way in ways)]),
            ),
            shape=(len(ways), self.count),
        )[:, self.cells]

    def _worst(self, weights: Array) -> Any:
        from scipy.sparse import csr_array

        chosen = _last_of_each(self.term_of, rises := self.ways @ weights)
        rows = _last_of_each(self.cell_of, np.bincount(self.row_of, rises[chosen]))
        shape = len(self.cell_of), len(rises)
        return csr_array((np.ones(len(chosen)), (self.row_of, chosen)), shape)[rows] @ self.ways

    def _merit(self, weights: Array) -> tuple[float, float]:
        """In proportion to the bound, or failing one, by how much it fails."""
        top = (self._worst(weights) @ weights / weights).max()
        size = math.log(self.spans @ weights / weights.min()) - self.log_eps
        return size / -top if top < 0 else math.inf, top

    def weights(self) -> list[int]:
        """The smallest whole numbers that do as well as the best that were found."""
        whole = np.ones(self.count, np.int64)
        if self.cells:
            best = self._in_floats()
            wanted, best = self._merit(best)[0] * (1 + 1e-4), best / best.min()
            for least in 1, 10, 1e2, 1e3, 1e4, 1e6, _FINEST / best.max():
                whole[self.cells] = rounded = np.rint(best * least)
                if self._merit(rounded)[0] <= wanted and (wanted < math.inf or least > 10):
                    break
            whole[self.cells] //= np.gcd.reduce(whole[self.cells])
        return whole.tolist()

    def _in_floats(self) -> Array:
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import bicgstab, spsolve

        best = weights = np.ones(size := len(self.cells))
        merit, setbacks = self._merit(best), 0
        for _ in range(_ROUNDS):
            check_clock()
            ratios = (matrix := self._worst(weights)) @ weights / weights
            # The best that any weights do lies between the least and the greatest ratio.
            if ratios.min() >= 0 or np.ptp(ratios) < 1e-6 * -ratios.min() or setbacks == _SETBACKS:
                break
            shift = ratios.max() + (ratios.max() - np.average(ratios, weights=weights)) / 2
            before = weights
            for _ in range(3):
                system = ((shift + 1e-9 * -ratios.min()) * eye_array(size) - matrix).tocsc()
                small = size <= _FACTORED_UP_TO
                weights = (
                    spsolve(system, before) if small else bicgstab(system, before, maxiter=300)[0]
                )
                tried, matrix = matrix, self._worst(weights)
                if not (tried != matrix).nnz:
                    break
            if not weights.min() > 1e-9 * weights.max() > 0:
                break
            weights /= weights.max()
            setbacks += (found := self._merit(weights)) >= merit
            best, merit = (weights, found) if found < merit else (best, merit)
        return best


def _example(
    moves: Sequence[Move],
    costs: Sequence[Costs],
    weights: Sequence[int],
    change: Change,
    moving: Fraction,
) -> dict[str, object]:
    """What each move adds to the pair's distance at worst, as a share of it, and where it does."""
    before, rows = sum(weights[cell] for cell, _, _ in change), list[dict[str, Any]]()
    for move, table in zip(moves, costs, strict=True):
        seen = tuple(sorted((move.places.index(k), a, b) for k, a, b in change if k in move.places))
        held = [weights[cell] for cell in move.places[: move.changes]]
        if ways := table.get(seen):
            cost, (x, y) = max((sum(map(mul, way, held)), pair) for way, pair in ways.items())
            rows.append(
                {
                    "cells": list(move.places[: move.changes]),
                    "where": {k: a for k, a, b in zip(move.places, x, y, strict=True) if a == b},
                    "rise": float(move.chance * moving * cost / before),
                }
            )
    rows.sort(key=lambda row: -abs(row["rise"]))
    sides = [(cell, (a, b)[k], (b, a)[k]) for k, (cell, a, b) in enumerate(change)]
    return {"differences": sides, "moves": len(rows), "rises": rows[:_MOVES_SHOWN]}
