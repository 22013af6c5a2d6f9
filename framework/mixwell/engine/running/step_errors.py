"""Puts an exception from a user's step into that user's terms, and notices one that never ends."""

from __future__ import annotations

import re
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from mixwell import limits
from mixwell.engine.draws.expand import branches
from mixwell.errors import EndlessStep, MixwellError, StepError
from mixwell.protocols import Draw

_FRAMEWORK = Path(__file__).parents[2]
_METHODS = "draw has integer(n), coin(p), weighted(weights) and choice(items)"


def _draws_in(error: Exception) -> set[str]:
    """The classes of the draws that the failing code had in hand."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    kinds = {type(value) for frame in frames for value in frame.f_locals.values()}
    methods = {name for name in vars(Draw) if not name.startswith("_")}
    return {kind.__name__ for kind in kinds if methods <= set(dir(kind))}


def explained(error: Exception) -> str:
    text, drawing = f"{type(error).__name__}: {error}", 0
    for name in _draws_in(error):
        text, count = re.subn(rf"\b{name}\b", "draw", text)
        drawing += count
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not Path(f.filename).is_relative_to(_FRAMEWORK)]
    if own := [frame for frame in own if not frame.filename.endswith("contextlib.py")]:
        text += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
    if "'tuple' object does not support item assignment" in text:
        text += "; to edit the state, give start= as a list, or mark the step with @kernel"
    return f"{text}; {_METHODS}" if drawing else text


@contextmanager
def blaming_the_step() -> Iterator[None]:
    """For runs, which do not know at which state a step failed."""
    try:
        yield
    except (MixwellError, MemoryError):
        raise
    except Exception as error:
        raise StepError(f"the step failed in a run: {explained(error)}") from error


_LOOKS = 4


@contextmanager
def watching_steps(caller: Callable[..., object] = branches) -> Iterator[None]:
    """Raises `EndlessStep` inside a step that the `caller` runs, once one call has run too long.

    It needs the main thread, and a processor-time alarm that nobody else is using.
    """
    usable = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not usable or signal.getsignal(signal.SIGVTALRM) is not signal.SIG_DFL:
        yield
        return
    seen: list[FrameType] = []

    def look(_: int, frame: FrameType | None) -> None:
        calls = []
        while frame is not None and frame.f_code is not caller.__code__:
            calls.append(frame)
            frame = frame.f_back
        if frame is None or not calls:
            return
        seen[:] = [call for call in seen if call is calls[-1]] + calls[-1:]
        if len(seen) > _LOOKS:
            own = [
                call
                for call in calls
                if not Path(call.f_code.co_filename).is_relative_to(_FRAMEWORK)
            ]
            blamed = (own or calls)[-1]
            raise EndlessStep(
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
