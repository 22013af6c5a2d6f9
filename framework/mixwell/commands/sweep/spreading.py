"""Does a sweep's rows in this process, on the local cores, or on the user's executor."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, suppress
from itertools import islice
from pickle import PicklingError

from mixwell import rates
from mixwell.budget import Listener, cores
from mixwell.commands.sweep.code import own_modules
from mixwell.commands.sweep.journal import Row
from mixwell.commands.sweep.rows import Task, failed_row
from mixwell.errors import WorkersLost
from mixwell.io.interrupts import tidily
from mixwell.registry import installed
from mixwell.sampling.jobs import next_done, outcome_from_afar, submit
from mixwell.sampling.workers import AHEAD, packed, unpack

# Starting other processes takes about this long, so a shorter sweep stays in this one.
_SPREAD_FROM_SECONDS = 3.0
_KILLED = "its process was killed, perhaps for want of memory"


def finished_rows(
    task: Task,
    points: Mapping[int, Row],
    executor: Executor | None,
    heard: Listener | None,
    *,
    apart: bool,
) -> Generator[tuple[int, Row]]:
    """Each point's number and row, as soon as it is done. If `apart`, none runs in this process."""
    waiting, label = dict(points), f"sweeping {len(points):,} rows"

    def report(*_: object) -> None:
        if heard:
            heard(label, 1 - len(waiting) / len(points))

    rows = (
        _locally(task, waiting, report, apart=apart and _can_be_sent(task, points))
        if executor is None
        else _afar(executor, task, waiting, report)
    )
    try:
        for k, row in rows:
            yield k, row
            del waiting[k]
            report()
    finally:
        rows.close()
        if heard:
            heard(label, None)


def _can_be_sent(task: Task, points: Mapping[int, Row]) -> bool:
    try:
        packed([task, points])
    except (TypeError, PicklingError):
        return False
    return True


def _locally(
    task: Task, waiting: Mapping[int, Row], report: Callable[..., None], *, apart: bool
) -> Generator[tuple[int, Row]]:
    """The caller takes each row out of `waiting`."""
    began, total = time.monotonic(), len(waiting)
    for k in [] if apart else list(waiting):
        # The first row also pays for imports.
        spent = max(0, time.monotonic() - began - rates.LOADING)
        left = spent / max(1, total - len(waiting)) * len(waiting)
        if min(cores(), len(waiting)) > 1 and left > _SPREAD_FROM_SECONDS:
            break
        yield k, task.row(waiting[k], report)
    while waiting:
        with suppress(WorkersLost):
            yield from _on_new_processes(task, dict(waiting), report)
        # A worker was killed, as for want of memory. The rows that were running are tried alone.
        for k in list(waiting)[: cores()]:
            try:
                yield from _on_new_processes(task, {k: waiting[k]}, report)
            except WorkersLost as loss:
                # If the worker lived, it could not load what it was sent.
                killed = isinstance(loss.__cause__, BrokenExecutor)
                yield (
                    k,
                    failed_row(WorkersLost(_KILLED)) if killed else task.row(waiting[k], report),
                )


def _on_new_processes(
    task: Task, waiting: Mapping[int, Row], report: Callable[[], None]
) -> Iterator[tuple[int, Row]]:
    # Unlike the standard pool, this needs no guard in the user's script.
    from loky import ProcessPoolExecutor

    with tidily(), ExitStack() as stack:
        pool = ProcessPoolExecutor(
            min(cores(), len(waiting)),
            env={"OPENBLAS_NUM_THREADS": "1"},
            initializer=_serve,
            initargs=(os.getpid(),),
        )
        stack.callback(pool.shutdown, kill_workers=True)
        whole = packed(task)
        for k, future in _on(pool, _local_row, lambda _: whole, waiting, {}, report):
            yield k, outcome_from_afar(future)


def _afar(
    executor: Executor, task: Task, waiting: Mapping[int, Row], report: Callable[[], None]
) -> Generator[tuple[int, Row]]:
    """The user's executor may be on machines with other files, and outlives the sweep."""
    sent: dict[Future[Row], int] = {}
    try:
        jobs = _on(executor, _row, lambda at: packed(task.with_data(at)), waiting, sent, report)
        for k, future in jobs:
            try:
                row = outcome_from_afar(future)
            except WorkersLost as loss:
                # This raises if the executor is lost too, and not only that row's worker.
                outcome_from_afar(next_done(executor, [submit(executor, int)], report))
                row = failed_row(loss)
            yield k, row
    finally:
        for future in sent:
            future.cancel()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on(
    executor: Executor,
    job: Callable[[bytes, bytes], Row],
    task_for: Callable[[Row], bytes],
    waiting: Mapping[int, Row],
    sent: dict[Future[Row], int],
    report: Callable[[], None],
) -> Iterator[tuple[int, Future[Row]]]:
    """Each point's number and job, once that is done."""
    unsent = iter(list(waiting))
    for _ in range(len(waiting)):
        for k in islice(unsent, AHEAD - len(sent)):
            sent[submit(executor, job, task_for(waiting[k]), packed(waiting[k]))] = k
        future = next_done(executor, sent, report)
        yield sent.pop(future), future


def _local_row(task: bytes, point: bytes) -> Row:
    """With the `code` that the worker imported for it."""
    return _row(task, point) | {"code": own_modules(unpack(task).registry or installed())}


def _row(task: bytes, point: bytes) -> Row:
    row: Row = unpack(task).row(unpack(point))
    return row
