"""The seal of a plain step."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from pathlib import Path
from typing import Any

from mixwell.budget import Budget
from mixwell.compose.readings import Readings, global_randomness
from mixwell.compose.tracing.stand_in import line_testing_identity
from mixwell.compose.tracing.tracer import Traced, Tracer
from mixwell.engine.kernel import InPlace
from mixwell.engine.local.steppers import stepper_of
from mixwell.engine.running.step_errors import explained
from mixwell.errors import Declined, Impure, NotApplicable, OverBudget
from mixwell.graph import Graph
from mixwell.numbers import identity_of, ratio
from mixwell.protocols import Chain
from mixwell.sealed.moves import Fork, Move, Plan, Ranges
from mixwell.sealed.seal import Sealed
from mixwell.spaces import Cells, Reachable
from mixwell.spaces.assignments import membership_of
from mixwell.spaces.listed import brief_text

# Moves that change the same cells are merged if that makes no more cases, or at most so many.
_FEW_CASES = 2**8
_kept: ContextVar[dict[int, tuple[Chain, float, Sealed | Declined]]] = ContextVar("traces")


@contextmanager
def sharing_traces() -> Iterator[None]:
    """Inside, each chain is traced once. Afterwards its author may change what the step reads."""
    token = _kept.set(_kept.get({}))
    try:
        yield
    finally:
        _kept.reset(token)


def traced_seal(chain: Chain, budget: Budget | None = None) -> Sealed:
    """The seal of a chain on lists of whole numbers, found by following its step in every case.

    Its space must be `Cells`, or be given by a start, from which the cells' ranges are then grown.
    Raises `Declined` if the step reads too much, leaves its space or cannot be followed.

    >>> import mixwell
    >>> def step(x, draw):
    ...     k = draw.integer(len(x) - 1)
    ...     x[k] = min(x[k + 1] + draw.integer(2), 3)
    ...     return x
    >>> seal = traced_seal(mixwell.chain_from_step(step, start=[0, 0, 0]))
    >>> seal.ranges.values, [move.places for move in seal.moves]
    ([(0, 1, 2), (0, 1), (0,)], [(0, 1), (1, 2)])
    """
    kept, budget = _kept.get({}), budget or Budget()
    _, seconds, found = kept.get(id(chain), (chain, 0, OverBudget("")))
    if isinstance(found, OverBudget) and budget.seconds > seconds:
        try:
            found = _sealed(chain, budget)
        except Declined as reason:
            found = reason.with_traceback(None)
        kept[id(chain)] = chain, budget.seconds, found
    if isinstance(found, Declined):
        raise found
    return found


def is_on_cells(chain: Chain) -> bool:
    """Whether the chain's states are lists of whole numbers whose ranges `traced_seal` can find."""
    if type(space := chain.space) is Reachable:
        return type(space.start) is tuple and {int, bool} >= {*map(type, space.start)} > set()
    if (rule := membership_of(space)) is None:
        return type(space) is Cells
    # A seal's update is defined on all assignments, allowed or not.
    return bool(stepper_of(chain) or (rule.table is not None and rule.table.all()))


def _ranges_of(chain: Chain) -> Ranges:
    if not is_on_cells(chain):
        raise NotApplicable("it is for steps on lists of whole numbers, with Cells or a start")
    if rule := membership_of(space := chain.space):
        space = Cells([rule.values] * rule.graph.n)
    return space.ranges if type(space) is Cells else Ranges([(int(a),) for a in space.member()])


def _sealed(chain: Chain, budget: Budget) -> Sealed:
    ranges, step, growing = _ranges_of(chain), chain.step, type(chain.space) is Reachable
    on_lists = isinstance(getattr(step, "__func__", step), InPlace)
    tracer = Tracer(step, ranges, budget, on_lists=on_lists, growing=growing)
    tracer.has_flags = growing and bool in map(type, chain.space.member())
    moves, values = moves_of(tracer), tracer.values
    return Sealed(
        graph=Graph.from_arcs(range(len(values)), [], []),
        values=range(min(one[0] for one in values), max(one[-1] for one in values) + 1),
        moves=moves,
        ranges=tracer.ranges,
        grown_from=brief_text(chain.space, chain.space.member()) if growing else None,
    )


def moves_of(tracer: Tracer) -> tuple[Move, ...]:
    """Once the step is seen to depend on nothing else, and to do the same on a real list."""
    randomness = global_randomness()
    try:
        found = tracer.moves()
        # Whatever the step computes only once is there by now.
        readings = Readings(tracer.step)
        with tracer.budget.task("replaying the step"):
            for as_flags in {False, tracer.has_flags}:
                tracer.replay(found, as_flags=as_flags)
    except (Declined, MemoryError):
        raise
    except Exception as error:
        raise Declined(
            f"the step cannot be traced, as it fails in a case that was tried: {explained(error)}"
        ) from None
    if randomness != global_randomness():
        raise Impure("the step calls a random generator; take all randomness from `draw`")
    if changing := readings.changed():
        raise Impure(f"the step changes `{changing[0]}` each time that it runs; keep no such state")
    for code in readings.authors_code:
        if line := line_testing_identity(code):
            raise Declined(
                f"the step cannot be traced, as it uses `is`, `type` or `id` "
                f"({Path(code.co_filename).name}, line {line}); compare numbers with =="
            )
    return tuple(_merged(found, tracer.values))


def _merged(found: list[Traced], values: Sequence[Sequence[int]]) -> Iterator[Move]:
    """A mixture of the moves that change the same cells can only be coupled better."""
    groups, made = defaultdict[frozenset[int], list[Traced]](list), dict[Hashable, Any]()
    for move in found:
        groups[frozenset(move.written)].append(move)

    def once(key: Hashable, make: Callable[[], Any]) -> Any:
        return made[key] if key in made else made.setdefault(key, make())

    def placed(plan: Any, places: tuple[int, ...], changes: int) -> Plan:
        def make() -> Plan:
            if not isinstance(plan, Fork):
                return tuple(map({places[k]: value for k, value in plan}.get, range(changes)))
            following = tuple(placed(one, places, changes) for one in plan.following)
            return Fork(None if plan.place is None else places[plan.place], plan.given, following)

        return once((plan, places, changes), make) if changes else ()

    def mixture(group: list[Traced]) -> Move:
        changed = [cell for cell in group[0].places if cell in group[0].written]
        cells = [*changed, *(cell for move in group for cell in move.places if changed)]
        place = {cell: k for k, cell in enumerate(dict.fromkeys(cells))}
        weights = defaultdict[Plan, Any](int)
        for move in group:
            plan = placed(move.plan, tuple(map(place.get, move.places)), len(changed))  # type: ignore[arg-type]
            chances = (asked.chances[k] for asked, k in zip(move.draws, move.path, strict=True))
            weights[plan] += math.prod(chances, start=Fraction(1))
        total, plans = sum(weights.values()), tuple(weights)
        if len(plans) > 1:
            shares = tuple(ratio(weight, total) for weight in weights.values())
            plan = once((*map(identity_of, shares), plans), lambda: Fork(None, shares, plans))
        return Move(total, tuple(place), len(changed), plan)

    def cases(*moves: Traced) -> int:
        return math.prod(len(values[cell]) for cell in {k for move in moves for k in move.places})

    for changed, group in groups.items():
        if len(group) == 1 or not changed or cases(*group) <= max(_FEW_CASES, *map(cases, group)):
            yield mixture(group)
        else:
            yield from (mixture([move]) for move in group)
