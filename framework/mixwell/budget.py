"""How much work is allowed, the clock that holds it to that, and who hears about its progress.

Estimates decide what is tried, so that answers do not depend on the machine's load. The clock only
stops work that has run far longer than it was expected to.
"""

from __future__ import annotations

import gc
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import attrs

from mixwell import limits
from mixwell.errors import OverBudget
from mixwell.notebook import heard

DEFAULT_SECONDS = 5.0
PROOF_SECONDS = 10.0
NAMED_SECONDS = 300.0
# For bounds that nobody asked for, once the mixing time is known exactly.
SETTLED_SECONDS = 1.0
# One piece of work is stopped after this many budgets, and a command of many pieces after this many.
BUDGETS_FOR_A_TASK, BUDGETS_FOR_A_COMMAND = 3, 5
# The clock goes by at least this budget, as loading a library or compiling takes its time.
LEAST_CLOCKED_SECONDS = 5.0
# Waiting for a core, or for another machine, counts for this share of the time that it takes.
_WAITING_SHARE = 1 / 4
_OBJECTS_A_COLLECTION = 50_000

Listener = Callable[[str, float | None], None]
"""Hears a task's label with the share of it that is done, and with None when it ends."""


@attrs.frozen(eq=False)
class Deadline:
    """The seconds that a piece of work may run, from the wall and CPU times at which it began."""

    label: str
    seconds: float
    began: float
    worked: float

    def left(self) -> float:
        passed, worked = time.monotonic() - self.began, time.process_time() - self.worked
        return self.seconds - min(passed, max(worked, _WAITING_SHARE * passed))


class _Clock(threading.local):
    def __init__(self) -> None:
        self.deadlines: list[Deadline] = []


_clock = _Clock()


def check_clock() -> None:
    """Raise `OverBudget` if any work that this thread is in has run out of time. It is cheap."""
    for deadline in _clock.deadlines:
        if time.monotonic() - deadline.began > deadline.seconds and deadline.left() < 0:
            raise OverBudget(f"{deadline.label} was stopped after {deadline.seconds:g} s")


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Collect garbage less often inside: each full collection walks all that the work has kept."""
    youngest, *older = gc.get_threshold()
    if not 0 < youngest < _OBJECTS_A_COLLECTION:
        yield
        return
    gc.set_threshold(_OBJECTS_A_COLLECTION, *older)
    try:
        yield
    finally:
        gc.set_threshold(youngest, *older)


@attrs.frozen
class Budget:
    """An allowance of time: the `seconds` that any one piece of work may be expected to take."""

    seconds: float = DEFAULT_SECONDS
    listener: Listener | None = attrs.field(default=None, converter=heard)

    def share(self, part: float) -> Budget:
        """This budget, with only that part of its seconds."""
        return self.at_most(self.seconds * part)

    def at_most(self, seconds: float) -> Budget:
        return self if self.seconds <= seconds else attrs.evolve(self, seconds=seconds)

    def allows(self, seconds: float) -> bool:
        """Whether work of so many estimated seconds fits."""
        return seconds <= self.seconds

    def require(
        self, seconds: float, what: str, *, memory: float = 0, at_least: bool = False
    ) -> None:
        """Raise `OverBudget` unless work of this estimated size, in seconds and bytes, fits.

        With `at_least` the work may be any amount larger, so no time is quoted.
        """
        if memory > limits.ARRAY_BYTES:
            most = limits.ARRAY_BYTES // 2**30
            raise OverBudget(f"{what} would pass the limit of {most} GB of memory")
        if self.allows(seconds):
            return
        if at_least:
            raise OverBudget(f"{what} would take more than the budget of {self.seconds:.3g} s")
        advice = "; raise --budget" if seconds < 86_400 else ""
        raise OverBudget(
            f"{what} would take {_duration(seconds)}, over the budget of "
            f"{self.seconds:g} s{advice}",
            {"estimated_seconds": min(seconds, 1e300)},
        )

    @contextmanager
    def clock(self, label: str, budgets: float = BUDGETS_FOR_A_TASK) -> Iterator[Deadline]:
        """Inside, runs, expansions and tasks raise `OverBudget` once so many budgets have passed.

        So does running out of memory.
        """
        seconds = budgets * max(self.seconds, LEAST_CLOCKED_SECONDS)
        deadline = Deadline(label, seconds, time.monotonic(), time.process_time())
        deadlines = _clock.deadlines
        deadlines.append(deadline)
        try:
            with fewer_collections():
                yield deadline
        except MemoryError:
            raise OverBudget(f"{label} ran out of memory") from None
        finally:
            # Later ones go too: a generator that was abandoned may not have removed its own.
            if deadline in deadlines:
                del deadlines[deadlines.index(deadline) :]

    @contextmanager
    def task(self, label: str) -> Iterator[Callable[[float], None]]:
        """Run long work under the clock. Call what this yields, often, with the share done."""

        def advance(share: float) -> None:
            if self.listener:
                self.listener(label, min(1.0, max(0.0, share)))
            check_clock()

        try:
            with self.clock(label):
                advance(0)
                yield advance
        finally:
            if self.listener:
                self.listener(label, None)


class Budgeted:
    """Something that computes within a budget, and keeps what it has computed."""

    # The budget is kept out of `__dict__`, which views share.
    __slots__ = ("__dict__", "budget")
    budget: Budget

    def under(self, budget: Budget) -> Self:
        """A view with another budget. What is computed through either is known to both."""
        if budget is self.budget:
            return self
        view = object.__new__(type(self))
        view.__dict__, view.budget = self.__dict__, budget
        return view


def slowness(measured: float, estimated: float, tolerated: float) -> float:
    """The measured time over the estimate, up to a power of 2; or 1 if that is `tolerated`."""
    if measured <= tolerated * estimated:
        return 1
    return 2.0 ** math.ceil(math.log2(measured / estimated))


def _duration(seconds: float) -> str:
    if seconds > 3e7:
        return "years"
    for unit, length in ("days", 86_400), ("hours", 3_600), ("minutes", 60):
        if seconds >= 2 * length:
            return f"about {seconds / length:.0f} {unit}"
    return f"about {seconds:.0f} s" if seconds >= 10 else f"about {seconds:.2g} s"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
