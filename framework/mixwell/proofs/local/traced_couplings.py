"""An author's coupling of a traced step, traced as one step on the two states side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from mixwell.budget import Budget, check_clock
from mixwell.checker.traced import Costs, Distance
from mixwell.compose.tracing.sealing import moves_of
from mixwell.compose.tracing.tracer import Tracer, listed
from mixwell.errors import Declined
from mixwell.numbers import lower
from mixwell.protocols import Coupling, Draw
from mixwell.sealed.moves import Move, Ranges
from mixwell.sealed.trees import Case

# The checker rests on the best coupling, so an author's may be off by the rounding of floats.
_TOLERANCE = 1e-9


def coupled_costs(
    coupling: Coupling, own: Sequence[Move], distance: Distance, budget: Budget
) -> tuple[list[Move], list[Costs]]:
    """A move for each set of cells that the chain changes, which has all that either one reads.

    Declines unless both of the coupling's sides follow the chain's moves on those cells.
    """
    n = len(distance.ranges.values)
    groups = defaultdict[frozenset[int], tuple[list[Move], list[Move]]](lambda: ([], []))
    for side, moves in enumerate([own, _traced(coupling, distance, budget)]):
        for move in moves:
            groups[frozenset(k % n for k in move.places[: move.changes])][side].append(move)
    groups.pop(frozenset(), None)
    for cells, (single, _) in groups.items():
        if not single:
            raise Declined(
                f"the coupling's sides take different moves: it may change the cells {sorted(cells)}"
                " in one, and the chain has no such move. Pick one move for both"
            )
    found = [_costs(sorted(cells), *both, distance) for cells, both in groups.items()]
    return [move for move, _ in found], [costs for _, costs in found]


def _traced(coupling: Coupling, distance: Distance, budget: Budget) -> Sequence[Move]:
    ranges, n = distance.ranges, len(distance.ranges.values)

    def step(both: Case, draw: Draw) -> list[int]:
        x, y = coupling.step(both[:n], both[n:], draw)
        return [*x, *y] if len(x) == n else []

    def options(cell: int, known: Mapping[int, int]) -> Sequence[int]:
        """The two states are adjacent."""
        own = {k % n: value for k, value in known.items() if (k < n) == (cell < n)}
        alone = ranges.options(cell % n, own)
        if (twin := known.get((cell + n) % (2 * n))) is None:
            return alone
        apart = sum(known.get(k + n, value) != value for k, value in known.items())
        reach = apart < (1 if ranges.total is None else 2)
        return tuple(v for v in alone if distance.between(cell % n, v, twin) <= reach) or alone[:1]

    both = Ranges([*ranges.values] * 2)
    try:
        return moves_of(Tracer(step, both, budget, on_lists=False, options=options))
    except Declined as reason:
        raise type(reason)(str(reason).replace("the step", "the coupling")) from None


def _mixed(moves: Iterable[Move], state: Mapping[int, int], cells: list[int]) -> dict[Case, Any]:
    """The chance that one of the moves is picked, and leaves these values at the cells."""
    found = defaultdict[Case, Any](Fraction)
    for move in moves:
        for after, p in move.law(tuple(state[k] for k in move.places)).items():
            changed = dict(zip(move.places, after, strict=False))
            found[tuple(changed.get(k, state[k]) for k in cells)] += lower(move.chance * p)
    return found


def _costs(
    cells: list[int], single: list[Move], joint: list[Move], distance: Distance
) -> tuple[Move, Costs]:
    n, size, costs = len(distance.ranges.values), len(cells), Costs()
    places = tuple(dict.fromkeys([*cells, *(k % n for m in single + joint for k in m.places)]))
    wanted = cache(lambda x: _mixed(single, dict(zip(places, x, strict=True)), cells))

    def rises(x: Case, y: Case) -> tuple[Fraction, ...]:
        check_clock()
        both = dict(zip([*places, *(k + n for k in places)], x + y, strict=True))
        law = _mixed(joint, both, [*cells, *(k + n for k in cells)])
        plan = defaultdict(Fraction, {(z[:size], z[size:]): p for z, p in law.items()})
        for side, case in enumerate([x, y]):
            for after in ({ends[side] for ends in plan} | wanted(case).keys()) - {case[:size]}:
                got = float(sum(p for ends, p in plan.items() if ends[side] == after))
                if abs(got - (due := float(wanted(case).get(after, 0)))) > _TOLERANCE * due:
                    raise Declined(
                        f"the coupling's {'xy'[side]} does not follow the chain's move: where "
                        f"{listed(dict(zip(places, case, strict=True)))}, it sets "
                        f"{listed(dict(zip(cells, after, strict=True)))} with probability "
                        f"{got:.6g}, and the chain does with {due:.6g}"
                    )
        # Any other move leaves these cells to the other tables.
        plan[x[:size], y[:size]] += 1 - sum(law.values())
        return distance.parted(cells, x, y, plan)

    for change, x, y in distance.pairs(places):
        for pair in (x, y), (y, x):
            costs.setdefault(change, {}).setdefault(rises(*pair), pair)
    hidden = any(distance.span(cell) for cell in range(n) if cell not in places)
    for x in distance.ranges.cases(places) if hidden else ():
        if max(rises(x, x)) > 0:
            raise Declined(
                f"the coupling parts two states that agree on all that it reads, at x[{cells[0]}]; "
                "let both sides use the same draws there"
            )
    return Move(1, places, size, ()), costs
