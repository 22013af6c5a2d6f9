"""Hands a result over in the form that was asked for."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import attrs

from mixwell.cli.progress import note
from mixwell.errors import InputError
from mixwell.report.documents import to_json

if TYPE_CHECKING:
    from mixwell.results import Displayed

# What is added to the name of --out for the file that goes with it.
_BESIDE = {".npy": ".json", ".csv": ".partial", ".jsonl": ".partial"}


@attrs.frozen
class Form:
    """The options that say how a result is shown, and which files it goes to."""

    as_json: bool
    html: str | None = None
    latex: str | None = None
    certificate: str | None = None

    def check(self, out: str | None, options: object) -> None:
        """Refuse, before the work, files that cannot be written. `out` is the work's own."""
        files = out, self.certificate, self.html, self.latex
        if not (names := [name for name in files if name is not None]):
            return
        from mixwell.io.writing import check_writable, protect

        protect(options)
        if self.html is not None:
            from mixwell.report.page import require_report_extra

            require_report_extra()
        taken = set()
        for name in names:
            check_writable(name)
            if _real(name) in taken:
                raise InputError(
                    f"writing {name} would replace another file of this command; rename it"
                )
            beside = _BESIDE.get(os.path.splitext(name)[1].lower(), "")
            taken |= {_real(name), _real(name + beside)}

    def deliver(self, result: Displayed, **style: bool) -> None:
        """Print the result, and then write its page, even if the printing has no reader."""
        try:
            if self.as_json:
                print(to_json(result))
            else:
                from mixwell.report.terminal import print_result

                print_result(result, **style)
        finally:
            if self.html is not None:
                from mixwell.report.page import to_html

                write(self.html, to_html(result))


def write(name: str, text: str) -> None:
    from mixwell.io.writing import replacing

    with replacing(name) as stream:
        stream.write(text.encode())
    note(f"wrote {name}")


def _real(name: str) -> str:
    return os.path.realpath(os.path.expanduser(name))
