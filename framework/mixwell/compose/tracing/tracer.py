"""Follows every draw and every read of a step, and writes down its moves."""

from __future__ import annotations

import math
import random
import traceback
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from operator import is_
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.compose.tracing.script import DEEPEST, Asked, Script
from mixwell.compose.tracing.stand_in import SEARCHED_UP_TO, StandIn, Unread
from mixwell.engine.running.step_errors import watching_steps
from mixwell.errors import Declined, Impure, OverBudget
from mixwell.protocols import Draw
from mixwell.sealed.moves import Fork, Plan, Ranges

Options = Callable[[int, Mapping[int, int]], Sequence[int]]
_BRANCH_SECONDS = 2 * rates.BRANCH
_MOST_READS, _MOST_REREADS, _MOST_GROWN = DEEPEST // 2, 10**5, 2**10
# So many replays are made at least, so that a small step meets many fillings of its unread cells.
_LEAST_REPLAYS = 1_000
_WHOLE = int, bool, np.int64, Unread
_FRAMEWORK = Path(__file__).parents[2]


class _TooMuch(BaseException):
    """It passes through a step that catches every `Exception`."""


@attrs.define(eq=False)
class Traced:
    """A move as it is found: the `path` through the `draws` that pick it, and then its `plan`.

    `places` numbers its cells as they are met. A branch ends in pairs of a place and its new value.
    """

    path: list[int]
    draws: list[Asked]
    places: dict[int, int] = attrs.field(factory=dict)
    written: set[int] = attrs.field(factory=set)
    plan: Plan | None = None


class Tracer:
    """`step(state, draw)` takes a list if `on_lists`, and else a tuple.

    If the ranges are `growing`, they take in each value that is written. Otherwise a step that may
    leave them is declined. `options` may rule out more cases than the ranges do.
    """

    def __init__(
        self,
        step: Callable[[Any, Draw], Any],
        ranges: Ranges,
        budget: Budget,
        *,
        on_lists: bool,
        growing: bool = False,
        options: Options | None = None,
    ) -> None:
        self.step, self.on_lists, self.growing, self.budget = step, on_lists, growing, budget
        self.values = list(ranges.values)
        self.ranges = attrs.evolve(ranges, values=self.values)
        self.options = options or self.ranges.options
        self.allowed = budget.seconds / _BRANCH_SECONDS
        self.script, self.state = Script(self.allowed), StandIn(len(self.values), self._read)
        self.known, self.rereads = dict[int, int](), 0
        self.forks: dict[Hashable, Fork] = {}
        self.grown, self.lines = set[int](), list[str]()
        self.has_flags = False
        """Whether cells may hold True and False, which a step can tell from 1 and 0."""
        self.spent, self.limit, self.blaming = 0.0, self.allowed, False
        self.bounds = defaultdict[int, list[tuple[int, int, int]]](list)
        for (u, v), most in ranges.differences.items():
            self.bounds[u].append((u, v, most))
            self.bounds[v].append((u, v, most))

    def _read(self, cell: int) -> int:
        if (value := self.known.get(cell)) is not None:
            self.rereads += 1
            if self.rereads > _MOST_REREADS:
                raise Declined(f"the step may never end where {listed(self.known)}")
            return value
        if not self.growing and len(self.values[cell]) == 1:
            return self.values[cell][0]
        path, log = self.script.path, self.script.log
        if self.blaming:
            self.lines += _authors_line()
        if len(log) < len(path):
            log.append(None)
        elif len(self.known) >= _MOST_READS:
            raise _TooMuch
        else:
            # No state has this case if there is no option, and it is safe to try one too many.
            options = self.options(cell, self.known) or self.values[cell][:1]
            path.append(options[0])
            log.append((cell, options))
        value = self.known[cell] = path[len(log) - 1]
        return value

    def _run(self, path: list[int]) -> dict[int, int]:
        """What the step writes on the first branch that begins with the path, which is extended."""
        self.script.path, self.script.log, self.known, self.rereads = path, [], {}, 0
        self.state.renew()
        state = self.state if self.on_lists else tuple(self.state.fresh)
        written = self.state.changes(result := self.step(state, self.script))
        if self.script.refusal:
            raise self.script.refusal
        self.spent += max(1, len(path) / 7) + (result is not self.state) * len(self.values) / 500
        for cell, value in written.items():
            if type(value) is not int:
                if type(value) not in _WHOLE:
                    raise Declined(f"the step writes {value!r:.40}, which is not of the type int")
                self.has_flags |= type(value) is bool
                written[cell] = int(value)
            if self.ranges.total is not None:
                self._read(cell)
        if self.spent > self.limit:
            raise _TooMuch
        return written

    def moves(self) -> list[Traced]:
        """Every move, once none leaves the ranges."""
        try:
            # A search for a free cell never ends in a case where there is none.
            with watching_steps(Tracer._run):
                moves = list(self._picks())
                self._trace(moves)
        except _TooMuch:
            raise self._too_much() from None
        return moves

    def _picks(self) -> Iterator[Traced]:
        pending: list[list[int]] = [[]]
        while pending:
            check_clock()
            given = len(path := pending.pop())
            written, log = self._run(path), self.script.log
            lead = next((k for k, asked in enumerate(log) if type(asked) is not Asked), len(log))
            # Each move is run once to find it, and at least once more.
            if 2 * math.prod(len(asked.chances) for asked in log[:lead]) > self.allowed:
                raise OverBudget("the step has too many moves to trace; raise --budget")
            for depth in range(given, lead):
                pending += [[*path[:depth], k] for k in range(len(log[depth].chances) - 1, 0, -1)]
            if self.growing:
                # What its first and last branches write shows early how large the ranges will be.
                self._admit(written)
                self.script.onward = -1
                self._admit(self._run(path[:lead]))
                self.script.onward = 0
            yield Traced(path[:lead], log[:lead])

    def _trace(self, moves: list[Traced]) -> None:
        """In a random order, so that the first few show what all of them will cost."""
        waiting, queued = deque(random.Random(0).sample(moves, len(moves))), set(moves)
        readers, begun, before = defaultdict[int, dict[Traced, None]](dict), 0, self.spent
        with self.budget.task("tracing the step") as progress:
            while waiting:
                queued.remove(move := waiting.popleft())
                begun += move.plan is None
                share = min(1, max(1 / 8, 1.2 * begun / len(moves)))
                self.limit = min(self.spent + self.allowed / 8, before + share * self.allowed)
                move.plan = self._extended(move, move.plan, list(move.path), {})
                if self.bounds:
                    move.plan = self._extended(move, move.plan, move.path, {}, completing=True)
                for cell in move.places if self.growing else ():
                    readers[cell][move] = None
                for other in [one for cell in sorted(self.grown) for one in readers[cell]]:
                    if other not in queued:
                        queued.add(other)
                        # A count that has no limit shows itself soonest if it is followed first.
                        (waiting.appendleft if other is move else waiting.append)(other)
                self.grown.clear()
                progress(begun / len(moves))

    def _fork(self, place: int | None, given: Sequence[Any], following: list[Plan]) -> Fork:
        key = place, id(given) if place is None else given, (plans := tuple(following))
        return self.forks.get(key) or self.forks.setdefault(key, Fork(place, given, plans))

    def _explored(self, move: Traced, path: list[int]) -> Plan:
        """All that follows the path. Each branch is run once."""
        given, places = len(path), move.places
        written, log = self._run(path), self.script.log
        self._admit(written)
        move.written.update(written)
        plan: Plan = tuple((places.setdefault(k, len(places)), new) for k, new in written.items())
        for depth in range(len(path) - 1, given - 1, -1):
            check_clock()
            if type(asked := log[depth]) is Asked:
                place, options, others = None, asked.chances, range(1, len(asked.chances))
            else:
                place, options = places.setdefault(asked[0], len(places)), asked[1]
                others = options[1:]
            following = [self._explored(move, [*path[:depth], other]) for other in others]
            plan = self._fork(place, options, [plan, *following])
        return plan

    def _extended(
        self,
        move: Traced,
        plan: Plan | None,
        path: list[int],
        known: dict[int, int],
        *,
        completing: bool = False,
    ) -> Plan:
        """With the values that have been added since. If `completing`, a branch also reads the
        cells that it keeps and others write, as the differences then tell what those may hold."""
        if plan is None:
            return self._explored(move, path)
        cells = list(move.places)
        if not isinstance(plan, Fork):
            kept = completing and move.written - known.keys() - {cells[k] for k, _ in plan}
            if not kept:
                return plan
            options = self.options(cell := min(kept), known)
            plan = Fork(move.places[cell], options, (plan,) * len(options))
        self.spent += len(plan.following) / 20
        if self.spent > self.limit:
            raise _TooMuch
        if plan.place is None:
            given, ways = plan.given, [(k, one, known) for k, one in enumerate(plan.following)]
        else:
            cell, old = cells[plan.place], dict(zip(plan.given, plan.following, strict=True))
            given = self.values[cell] if self.growing else plan.given
            ways = [(v, old.get(v), known | {cell: v} if completing else known) for v in given]  # type: ignore[misc]
        following = [
            one
            if type(one) is tuple and not completing
            else self._extended(move, one, [*path, way], seen, completing=completing)
            for way, one, seen in ways
        ]
        return self._fork(plan.place, given, following)

    def _admit(self, written: dict[int, int]) -> None:
        """Grow the ranges, or see that no state with the known values is taken out of them."""
        for cell, value in written.items():
            if value not in (values := self.values[cell]):
                if not self.growing:
                    raise self._leaving(written, f"x[{cell}] cannot be {value}")
                if len(values) == _MOST_GROWN:
                    raise self._unlimited(cell)
                self.values[cell] = tuple(sorted((*values, value)))
                self.grown.add(cell)
            for u, v, most in self.bounds.get(cell, ()):
                highs, lows = self._afterwards(u, written), self._afterwards(v, written)
                if highs and lows and highs[-1] - lows[0] > most:
                    raise self._leaving(written, f"x[{u}] − x[{v}] may pass {most}")
        fixed = self.ranges.total is not None
        if fixed and sum(written.values()) != sum(map(self._read, written)):
            raise self._leaving(written, "the total changes")

    def _afterwards(self, cell: int, written: dict[int, int]) -> Sequence[int]:
        value = written.get(cell, self.known.get(cell))
        return self.options(cell, self.known) if value is None else (value,)

    def _leaving(self, written: dict[int, int], fault: str) -> Declined:
        given = f"where {listed(self.known)}, " if self.known else ""
        return Declined(f"the step leaves its space: {given}it sets {listed(written)}, but {fault}")

    def _unlimited(self, cell: int) -> OverBudget:
        return OverBudget(
            f"x[{cell}] takes {len(self.values[cell]):,} values or more; if it has a limit, give "
            "states=Cells(…) in place of the start"
        )

    def _too_much(self) -> OverBudget:
        """Runs the last branch again, to see which line reads most."""
        widest = max(range(len(self.values)), key=lambda cell: len(self.values[cell]))
        if self.growing and len(self.values[widest]) > _MOST_GROWN / 8:
            return self._unlimited(widest)
        self.blaming, self.limit = True, math.inf
        try:
            self._run(list(self.script.path))
            count = str(len(self.known))
        except _TooMuch:
            count = f"over {_MOST_READS}"
        if len(self.lines) < 4:
            return OverBudget("the step has too many cases to trace; raise --budget")
        return OverBudget(
            f"the step has too many cases to trace: one move reads {count} cells, most of them in "
            f"{Counter(self.lines).most_common(1)[0][0]}. Draw where to act before reading "
            "anything, and then read only a few cells"
        )

    def replay(self, moves: list[Traced], *, as_flags: bool = False) -> None:
        """Run each branch on real numbers, with the unread cells filled at random. With
        `as_flags`, every 0 and 1 is False and True."""
        held = {0: False, 1: True} if as_flags else {}
        chance, self.spent, x = random.Random(0), 0, list[int]()
        stride = 1 + len(self.values) // SEARCHED_UP_TO * 4

        def follow(cells: list[int], plan: Any, path: list[int], draws: list[Any]) -> None:
            nonlocal x
            if type(plan) is Fork and plan.place is None:
                check_clock()
                for k, following in enumerate(plan.following):
                    follow(cells, following, [*path, k], [*draws, plan.given])
            elif type(plan) is Fork and plan.place is not None:
                before = wanted[cell := cells[plan.place]]
                for value, following in zip(plan.given, plan.following, strict=True):
                    wanted[cell] = x[cell] = held.get(value, value)
                    follow(cells, following, path, draws)
                x[cell] = wanted[cell] = before
            else:
                self.script.path, self.script.log, self.spent = path, [], self.spent + 1
                result = self.step(x if self.on_lists else tuple(x), self.script)
                asked = [one.chances for one in self.script.log]
                alike = len(asked) == len(draws) and all(map(is_, asked, draws))
                if result is not x:
                    result, x = list(result), wanted.copy()
                for place, value in plan:
                    alike = alike and result[cells[place]] == value
                    result[cells[place]] = wanted[cells[place]]
                # A stray change stays in the list, so it is enough to look now and then.
                if not alike or ((result is not x or not self.spent % stride) and result != wanted):
                    raise Impure(_UNLIKE)

        while self.spent < _LEAST_REPLAYS:
            wanted = [held.get(value, value) for value in map(chance.choice, self.values)]
            x = wanted.copy()
            for move in moves:
                follow([*move.places], move.plan, [*move.path], [one.chances for one in move.draws])
            if x != wanted:
                raise Impure(_UNLIKE)


_UNLIKE = (
    "the step does not do the same on a real list as when it is traced; take all randomness from "
    "`draw`, keep no state, and do not test cells with `is` or `type`"
)


def listed(cells: Mapping[int, int]) -> str:
    return ", ".join(f"x[{cell}] = {value}" for cell, value in sorted(cells.items())[:12])


def _authors_line() -> list[str]:
    """The innermost line outside the framework."""
    for frame in reversed(traceback.extract_stack(limit=8)):
        if not (path := Path(frame.filename)).is_relative_to(_FRAMEWORK):
            text = f" (`{frame.line:.80}`)" if frame.line else ""
            return [f"line {frame.lineno} of {path.name}{text}"]
    return []
