"""Puts an exception from a user's step into that user's terms."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mixwell.errors import MixwellError, StepError

_DRAWS = r"\b(Odometer|Sampler|Leader|Follower|Shared|Narrowing|_Replay)\b"
_METHODS = "draw has integer(n), coin(p), weighted(weights) and choice(items)"


def explained(error: Exception) -> str:
    text, drawing = re.subn(_DRAWS, "draw", f"{type(error).__name__}: {error}")
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not Path(f.filename).is_relative_to(Path(__file__).parents[1])]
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
    except MixwellError:
        raise
    except Exception as error:
        raise StepError(f"the step failed in a run: {explained(error)}") from error
