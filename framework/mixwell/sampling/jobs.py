"""Jobs on an executor whose workers or scheduler may vanish."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from typing import TypeVar

from mixwell.errors import MixwellError, WorkersLost

Outcome = TypeVar("Outcome")
_POLL_SECONDS = 0.1
# A cluster that has lost its scheduler may leave jobs pending for ever, but refuses new ones.
_PING_SECONDS = 3.0


def next_done(
    executor: Executor, futures: Collection[Future[Outcome]], meanwhile: Callable[[], None]
) -> Future[Outcome]:
    """Wait for any one of the futures. `meanwhile` is called often, and may raise."""
    pinged = time.monotonic()
    while True:
        wait(futures, _POLL_SECONDS, FIRST_COMPLETED)
        meanwhile()
        for future in futures:
            if future.done():
                return future
        if time.monotonic() - pinged > _PING_SECONDS:
            submit(executor, int)
            pinged = time.monotonic()


def submit(executor: Executor, job: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
    with _blaming_the_workers():
        return executor.submit(job, *arguments)


def outcome_from_afar(future: Future[Outcome]) -> Outcome:
    """Of a job that is done, in another process."""
    with _blaming_the_workers():
        return future.result()


@contextmanager
def _blaming_the_workers() -> Iterator[None]:
    try:
        yield
    except MixwellError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}".removesuffix(": ")
        raise WorkersLost(f"a worker failed, or it or its scheduler was lost ({cause})") from error
