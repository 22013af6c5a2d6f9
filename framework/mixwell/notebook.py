"""Progress in a notebook, for work that nobody else listens to."""

from __future__ import annotations

import html
import sys
import time
from collections.abc import Callable
from typing import Any

_QUIET_SECONDS, _SECONDS_BETWEEN = 1.0, 0.2


class _Bar:
    """One line under the running cell, which is emptied when the work ends."""

    def __init__(self) -> None:
        self.cell, self.due = None, 0.0
        self.handle: Any = None

    def __call__(self, label: str, share: float | None) -> None:
        if (ipython := sys.modules.get("IPython")) is None or not (shell := ipython.get_ipython()):
            return
        if self.cell != shell.execution_count:
            self.cell, self.handle = shell.execution_count, None
            self.due = time.monotonic() + _QUIET_SECONDS
        if share is None and self.handle:
            self.handle.update({"text/plain": ""}, raw=True)
        elif share is not None and time.monotonic() >= self.due:
            self.due, value = time.monotonic() + _SECONDS_BETWEEN, f' value="{share}"' * bool(share)
            bar = {"text/html": f"<progress{value}></progress> {html.escape(label)}"}
            if self.handle:
                self.handle.update(bar, raw=True)
            else:
                self.handle = ipython.display.display(bar, raw=True, display_id=True)


_bar = _Bar()


def heard(listener: Callable[[str, float | None], None] | None) -> Callable[..., None] | None:
    """The listener or, if there is none and this is a notebook, a bar."""
    return listener or (_show if "ipykernel" in sys.modules else None)


def _show(label: str, share: float | None) -> None:
    # Unlike the bar, this can be sent to another process.
    _bar(label, share)
