"""Hands a result over in the form that was asked for."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from mixwell.cli.progress import note
from mixwell.errors import InputError
from mixwell.report.documents import to_json


def check_html(path: str | None) -> None:
    """Before the work, not after it."""
    if path is not None:
        from mixwell.io.writing import check_writable
        from mixwell.report.page import require_report_extra

        require_report_extra()
        check_writable(path)


def refuse_to_overwrite(outputs: Iterable[str | None], inputs: Iterable[object]) -> None:
    """Not an input, and not one output with another."""
    if not (written := list(filter(None, outputs))):
        return
    from mixwell.io.files import split_hints

    files = (split_hints(text)[0] for text in inputs if isinstance(text, str))
    taken = {_real(str(file)) for file in files if os.path.isfile(file)}
    for output in written:
        if _real(output) in taken:
            raise InputError(
                f"writing {output} would replace another file of this command; rename it"
            )
        taken.add(_real(output))


def _real(name: str) -> str:
    return os.path.realpath(os.path.expanduser(name))


def deliver(result: Any, *, as_json: bool, html: str | None = None, **style: Any) -> None:
    if as_json:
        print(to_json(result))
    else:
        from mixwell.report.terminal import print_result

        print_result(result, **style)
    if html is not None:
        from mixwell.io.writing import replacing
        from mixwell.report.page import to_html

        page = to_html(result).encode()
        with replacing(html) as stream:
            stream.write(page)
        note(f"wrote {html}")
