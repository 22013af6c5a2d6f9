"""Runs independent jobs on threads or on any executor. Results never depend on which."""

from __future__ import annotations

import io
import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

import attrs
import numpy as np

from mixwell.budget import Listener, check_clock, cores
from mixwell.components.scripts import own_file, script_modules
from mixwell.engine.draws.sampler import Seed
from mixwell.engine.running.batches import Tick, unheard
from mixwell.graph import Array
from mixwell.notebook import heard
from mixwell.sampling.jobs import next_done, outcome_from_afar, submit

Outcome = TypeVar("Outcome")
# A job is worth about this many seconds, and holds at most this many cells.
_JOB_SECONDS = 0.1
_JOB_CELLS = 2**21
# Jobs handed to another's executor before their results are needed. It may have many workers.
AHEAD = 128


def branch(seed: Seed, *path: int) -> np.random.SeedSequence:
    """An independent seed for each path. Unlike `spawn`, it gives the same one every time."""
    root = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return np.random.SeedSequence(root.entropy, spawn_key=(*root.spawn_key, *path))


def batches(
    count: int, seconds_each: float, cells_each: int, together: int = 1
) -> Iterator[tuple[int, int]]:
    """The number and size of each job. They depend on the problem alone, not on the machine."""
    size = max(1, int(min(_JOB_SECONDS / max(seconds_each, 1e-9), _JOB_CELLS / cells_each)))
    if 2 * count >= together:
        size = together * max(1, size // together)
    for number, first in enumerate(range(0, count, size)):
        yield number, min(size, count - first)


@cache
def _threads() -> Executor:
    # Kept for later calls, as each thread has its own loaded code.
    return ThreadPoolExecutor(cores(), "mixwell")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)


@attrs.frozen
class Workers:
    """Where jobs run, and who hears of their progress. By default, a thread on each core."""

    executor: Executor | None = None
    listener: Listener | None = attrs.field(default=None, converter=heard)

    @contextmanager
    def watching(self, label: str, seconds: float) -> Iterator[Tick]:
        """A tick that shows progress through so many seconds of work, or 0 if that is unknown.

        It raises once the clock of the work around it runs out.
        """
        done = 0.0

        def tick(more: float) -> None:
            nonlocal done
            done += more
            if self.listener:
                self.listener(label, min(1, done / seconds) if seconds else 0)
            check_clock()

        try:
            yield tick
        finally:
            if self.listener:
                self.listener(label, None)

    def map(
        self,
        job: Callable[..., Outcome],
        arguments: Iterable[tuple[object, ...]],
        label: str,
        total: float,
    ) -> Iterator[Outcome]:
        """`job(*each, tick)` for each of the arguments, in order, over `total` seconds of work.

        A job calls its `tick` often. That shows progress, and raises once the job is not wanted.
        """
        stopped, worked = threading.Event(), deque[float]()

        def heard(seconds: float) -> None:
            if stopped.is_set():
                raise CancelledError
            worked.append(seconds)

        pending: deque[Future[tuple[Outcome, float]]] = deque()
        local = self.executor is None or isinstance(self.executor, ThreadPoolExecutor)
        ahead = 2 * cores() if self.executor is None else AHEAD
        with ExitStack() as stack:
            show = stack.enter_context(self.watching(label, total))
            stack.callback(lambda: [future.cancel() for future in pending])
            stack.callback(stopped.set)

            def show_worked() -> None:
                show(sum(worked.popleft() for _ in range(len(worked))))

            def oldest() -> Outcome:
                next_done(executor, [pending[0]], show_worked)
                future = pending.popleft()
                outcome, seconds = future.result() if local else outcome_from_afar(future)
                show(0 if local else seconds)
                return outcome

            executor = self.executor or _threads()
            task = partial(_timed, job, heard) if local else partial(_unpacked, _as_it_is_now(job))
            for each in arguments:
                pending.append(submit(executor, task, each))
                if len(pending) >= ahead:
                    yield oldest()
            while pending:
                yield oldest()

    def replicate(
        self,
        job: Callable[[Seed, int, Tick], Array],
        seed: Seed,
        count: int,
        cost: tuple[float, int] | tuple[float, int, int],
        label: str,
    ) -> Iterator[Array]:
        """Yields blocks from `job(seed, count, tick)`, with `count` replicates in all."""
        jobs = ((branch(seed, number), size) for number, size in batches(count, *cost))
        return self.map(job, jobs, label, count * cost[0])


def packed(job: object) -> bytes:
    """For another process, which may not be able to import the user's functions or script."""
    import cloudpickle

    for module in script_modules():
        cloudpickle.register_pickle_by_value(module)

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> object:
            # It would arrive as bytes, and compiled code reads such tables unchecked.
            if isinstance(value, memoryview):
                return _view_of, (np.asarray(value),)
            return super().reducer_override(value)

    Packer(file := io.BytesIO()).dump(job)
    return file.getvalue()


def _as_it_is_now(job: object) -> bytes:
    """`packed`, with the user's own modules too: imported afresh, they would lose any change."""
    import cloudpickle

    modules = [
        module
        for name, module in dict(sys.modules).items()
        if own_file(module) and not name.startswith(("mixwell", "__")) and name == module.__name__
    ]
    added = [m for m in modules if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return packed(job)
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _view_of(table: Array) -> memoryview:
    return table.data


# A worker keeps its latest jobs, and with them their compiled code.
unpack = lru_cache(maxsize=4)(pickle.loads)


def _unpacked(job: bytes, each: tuple[object, ...]) -> tuple[Any, float]:
    return _timed(unpack(job), unheard, each)


def _timed(
    job: Callable[..., Outcome], heard: Tick, each: tuple[object, ...]
) -> tuple[Outcome, float]:
    total = 0.0

    def tick(seconds: float) -> None:
        nonlocal total
        total += seconds
        heard(seconds)

    return job(*each, tick), total
