"""Shows long work on standard error: a bar on a terminal, an occasional line elsewhere."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import TYPE_CHECKING

from mixwell.budget import Listener
from mixwell.report.sentences import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.7
_SECONDS_BETWEEN_LINES = 3.0


def note(text: str) -> None:
    # Work goes on though nobody can hear of it.
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


class _Display:
    def __init__(self, notes: Iterable[str]) -> None:
        self.notes = list(notes)
        self.interactive, self.lock = sys.stderr.isatty(), Lock()
        self.shown = time.monotonic()
        self.bar: Progress | None = None

    def __call__(self, label: str, share: float | None) -> None:
        now = time.monotonic()
        wait = 0.1 if self.bar else _QUIET_SECONDS if self.interactive else _SECONDS_BETWEEN_LINES
        if share is None:
            self.close()
        elif now - self.shown >= wait:
            with self.lock:
                self.shown = now
                self._show(label, share)

    def _show(self, label: str, share: float) -> None:
        self.flush_notes()
        if not self.interactive:
            note(f"{label}: {share:.0%}" if share else f"{label} …")
            return
        if self.bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self.bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.bar.add_task(label, total=None)
            self.bar.start()
            # Ctrl-C leaves no time to bring it back.
            self.bar.console.show_cursor(True)
        self.bar.update(
            self.bar.task_ids[0], description=label, completed=share, total=1 if share else None
        )

    def flush_notes(self) -> None:
        while self.notes:
            note(self.notes.pop(0))

    def close(self) -> None:
        if self.bar is not None:
            self.bar.stop()
            self.bar, self.shown = None, 0


@contextmanager
def progress_listener(notes: Iterable[str] = ()) -> Iterator[Listener]:
    """A listener that shows progress on standard error.

    The notes wait until work is long or done, so that a mistyped option gets only its error.
    """
    display = _Display(notes)
    try:
        yield display
    finally:
        display.close()
    sys.stdout.flush()
    display.flush_notes()
