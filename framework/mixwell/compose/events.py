"""A chain in continuous time, made from events that each have a change and a rate."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, product
from operator import index
from typing import Any, TypeAlias

import attrs

from mixwell.compose.tracing.stand_in import StandIn
from mixwell.continuous import ContinuousChain, clock_rate
from mixwell.engine.kernel import kernel
from mixwell.errors import InputError, located
from mixwell.numbers import Numeral, exact
from mixwell.protocols import Chain, Draw, StateSpace
from mixwell.spaces import Cells, Reachable

Rate: TypeAlias = Numeral | Callable[[Any], Numeral]
Event: TypeAlias = tuple[Mapping[int, int], Rate]
_MOST_CASES, _MOST_REACHED = 2**20, 100_000
# Apart from picking its event, a step costs as much as reading so many entries.
_READS = 48
_exact = lru_cache(2**12, typed=True)(exact)


@attrs.frozen(eq=False)
class EventStep:
    """Picks an event by its greatest rate, and lets it happen with its present share of that.

    Its entries in each flat list start at the `first_…` one. A guard (a, u, b, v, c) asks that
    a x[u] + b x[v] ≤ c. The place of its share is its origin, plus k x[u] for each term (u, k).
    """

    space: StateSpace
    peaks: list[Fraction]
    first_guards: list[int]
    guards: list[int]
    first_terms: list[int]
    terms: list[int]
    first_changes: list[int]
    changes: list[int]
    origins: list[int]
    shares: list[Fraction]

    def reads(self) -> float:
        return _READS + len(self.peaks)

    @kernel
    def step(self, x: list[int], draw: Draw) -> list[int]:
        event, guards = draw.weighted(self.peaks), self.guards
        for k in range(self.first_guards[event], self.first_guards[event + 1], 5):
            if guards[k] * x[guards[k + 1]] + guards[k + 2] * x[guards[k + 3]] > guards[k + 4]:
                return x
        case = self.origins[event]
        for k in range(self.first_terms[event], self.first_terms[event + 1], 2):
            case += x[self.terms[k]] * self.terms[k + 1]
        if draw.coin(self.shares[case]):
            for k in range(self.first_changes[event], self.first_changes[event + 1], 2):
                x[self.changes[k]] += self.changes[k + 1]
        return x


@attrs.frozen(eq=False, slots=False)
class EventChain(ContinuousChain):
    """What `chain_from_rates` makes. `limits` are pairs of a cell and a value that it cannot pass."""

    base: Chain = attrs.field(repr=False)
    rate: Fraction
    first_state: tuple[int, ...] = attrs.field()
    limits: tuple[tuple[int, int], ...] = attrs.field(repr=False)

    def remedy(self) -> str:
        return "add events that join the classes, or give states= without those that cannot occur"


def _rate_at(rate: Rate, state: Sequence[int]) -> Fraction:
    value: Any = rate(state) if callable(rate) else rate
    if (found := _exact(value + 0 if isinstance(value, int) else value)) < 0:
        raise InputError(f"its rate is {value}, which is negative")
    return found


def _outcome(rate: Rate, state: Sequence[int]) -> Fraction | Exception:
    try:
        return _rate_at(rate, state)
    except Exception as error:
        return error


def _reached(events: list[Event], start: tuple[int, ...]) -> Reachable:
    """The states that the start leads to. From any other, the tables would give wrong rates."""
    seen, queue = {start}, [start]
    for state in queue:
        for number, (change, rate) in enumerate(events):
            with located(f"event {number}, at {state}"):
                happens = _rate_at(rate, list(state))
            moved = happens and tuple(value + change.get(k, 0) for k, value in enumerate(state))
            if moved and moved not in seen:
                seen.add(moved)
                queue.append(moved)
        if len(queue) * max(1, len(events) // 4) > _MOST_REACHED:
            raise InputError(
                f"the events lead to over {len(queue) - len(events):,} states, such as {state}, and "
                "may have no limit; give each cell one, as in states=[range(101), range(51)]"
            )
    return Reachable(start, frozenset(seen))


def _table(
    rate: Rate, ranges: Sequence[range], *, forgiving: bool
) -> tuple[list[int], list[Fraction]]:
    """The cells that a rate reads, and its value in each case of theirs, in lexicographic order.

    If `forgiving`, it is 0 where it fails, as it is known not to fail at any state that is reached.
    """
    cells, state = list[int](), [values[0] for values in ranges]
    read = set[int]()

    def value_of(cell: int) -> int:
        read.add(cell)
        return state[cell]

    stand_in = StandIn(len(state), value_of)
    while True:
        if math.prod(len(ranges[cell]) for cell in cells) > _MOST_CASES:
            raise InputError(
                f"its rate reads {len(cells)} cells, with over {_MOST_CASES:,} cases; split the "
                "event into some that read fewer, or keep what it needs, such as a total, in a cell"
            )
        table = []
        for case in product(*(ranges[cell] for cell in cells)):
            for cell, value in zip(cells, case, strict=True):
                state[cell] = value
            stand_in.renew()
            traced, real = (_outcome(rate, one) for one in (stand_in, state.copy()))
            if isinstance(real, Exception) and not forgiving:
                where = "".join(f" at x[{cell}] = {state[cell]}," for cell in sorted(read))
                raise InputError(f"{where} {real}".strip()) from real
            if type(traced) is not type(real):
                # It needs a real list, so there is no telling what it reads.
                read.update(range(len(state)))
            elif isinstance(real, Fraction) and traced != real:
                raise InputError("its rate must depend on nothing but the values of the cells")
            table.append(real if isinstance(real, Fraction) else Fraction(0))
            if len(read) > len(cells):
                break
        else:
            return cells, table
        cells = sorted(read)


def _guards(change: Mapping[int, int], cells: Cells, ranges: Sequence[range]) -> list[int]:
    guards = []
    for cell, amount in change.items():
        sign, end = (1, ranges[cell][-1]) if amount > 0 else (-1, ranges[cell][0])
        guards += [sign, cell, 0, cell, sign * (end - amount)]
    for u, v, most in cells.differences:
        if (rise := change.get(u, 0) - change.get(v, 0)) > 0:
            guards += [1, u, -1, v, most - rise]
    if cells.total is not None and sum(change.values()) != 0:
        raise InputError("it changes the total, so it could never happen")
    return guards


def _checked(events: Iterable[Event], start: Iterable[int]) -> tuple[list[Event], tuple[int, ...]]:
    try:
        first = tuple(map(index, start))
        pairs = [
            ({index(k): index(n) for k, n in change.items() if n}, rate) for change, rate in events
        ]
    except (TypeError, ValueError, AttributeError):
        raise InputError(
            "start= is a list of whole numbers, and an event is a pair such as ({0: -1, 1: +1}, rate)"
        ) from None
    if strays := [cell for change, _ in pairs for cell in change if not 0 <= cell < len(first)]:
        raise InputError(
            f"an event changes cell {strays[0]}, but they run from 0 to {len(first) - 1}"
        )
    return list(pairs), first


def chain_from_rates(
    events: Iterable[Event], *, start: Iterable[int], states: Cells | Iterable[range] | None = None
) -> Chain:
    """Make a chain in continuous time, on lists of whole numbers, from its events.

    An event that would leave the space does not happen. Each rate is read once, in every case of
    the cells that it looks at.

    Args:
        events: Pairs (change, rate). A change maps cells to the amounts that are added to them. A
            rate is a number, or a function of the state.
        start: The state from which runs begin.
        states: A range for each cell, or `Cells`. By default, those that `start` leads to.

    Returns:
        The chain, for any other function to take.

    Examples:
        >>> import mixwell
        >>> beds = [({0: +1}, 2), ({0: -1}, lambda x: x[0])]
        >>> ward = chain_from_rates(beds, start=[0], states=[range(4)])
        >>> mixwell.expect(ward, lambda x: x[0] == 3).mean  # doctest: +ELLIPSIS
        0.210526...
    """
    events, start = _checked(events, start)
    reached = None if states else _reached(events, start)
    if reached is not None:
        states = [range(min(one), max(one) + 1) for one in zip(*reached.known or (), strict=True)]
    cells = states if isinstance(states, Cells) else Cells(states or ())
    ranges: Any = cells.ranges.values
    if start not in cells:
        raise InputError(f"the start {start} is not among the states")
    if any(len(values) != values[-1] - values[0] + 1 for values in ranges):
        raise InputError("each cell must hold consecutive numbers; count in a larger unit")
    peaks, terms, origins, shares = [], [], [], list[Fraction]()
    for number, (change, rate) in enumerate(events):
        with located(f"event {number}"):
            read, table = _table(rate, ranges, forgiving=reached is not None)
            guards = _guards(change, cells, ranges)
        if peak := max(table):
            strides = [math.prod(len(ranges[k]) for k in read[j + 1 :]) for j in range(len(read))]
            steps = list(zip(read, strides, strict=True))
            terms.append((guards, sum(steps, ()), sum(change.items(), ())))
            origins.append(len(shares) - sum(ranges[cell][0] * stride for cell, stride in steps))
            peaks.append(peak)
            shares += map(lru_cache(None)(peak.__rtruediv__), table)
    if not peaks:
        raise InputError("no event ever has a positive rate")
    lists: list[Any] = []
    for kind in zip(*terms, strict=True):
        # A compiled list cannot be empty.
        lists += [0, *accumulate(map(len, kind))], [n for each in kind for n in each] or [0]
    base = EventStep(reached or cells, peaks, *lists, origins, shares)  # type: ignore[call-arg]
    ends = (
        (k, end)
        for k, one in enumerate(ranges)
        for end in (one[0], one[-1])
        if end and len(one) > 1
    )
    return EventChain(base, clock_rate(sum(peaks)), start, tuple(ends))
