"""Hands a result over in the form that was asked for."""

from __future__ import annotations

from typing import Any

from mixwell.report import to_json


def deliver(
    result: Any, *, as_json: bool, html: str | None = None, chain: Any = None, **style: Any
) -> None:
    if as_json:
        print(to_json(result))
    else:
        from mixwell.report.terminal import print_result

        print_result(result, **style)
