"""Notices a step that never ends."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from mixwell import limits
from mixwell.engine.expand import branches
from mixwell.errors import StepError

_LOOKS = 4


@contextmanager
def watching_steps() -> Iterator[None]:
    """Raises `StepError` inside a step that is being expanded, once one call has run too long.

    It needs the main thread, and a processor-time alarm that nobody else is using.
    """
    usable = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not usable or signal.getsignal(signal.SIGVTALRM) is not signal.SIG_DFL:
        yield
        return
    seen: list[FrameType] = []

    def look(_: int, frame: FrameType | None) -> None:
        calls = []
        while frame is not None and frame.f_code is not branches.__code__:
            calls.append(frame)
            frame = frame.f_back
        if frame is None or not calls:
            return
        seen[:] = [call for call in seen if call is calls[-1]] + calls[-1:]
        if len(seen) > _LOOKS:
            here = Path(__file__).parents[1]
            own = [call for call in calls if not Path(call.f_code.co_filename).is_relative_to(here)]
            blamed = (own or calls)[-1]
            raise StepError(
                f"the step never ends: one call has run for {limits.STEP_SECONDS:g} s, and is at "
                f"{blamed.f_code.co_filename}:{blamed.f_lineno or blamed.f_code.co_firstlineno}"
            )

    signal.signal(signal.SIGVTALRM, look)
    signal.setitimer(signal.ITIMER_VIRTUAL, *[limits.STEP_SECONDS / _LOOKS] * 2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
