"""Each result as sentences and tables, which a terminal or a page then shows."""

from __future__ import annotations

from importlib import import_module

import attrs

from mixwell.report.documents import command_of
from mixwell.report.views.parts import Numbered, Table, View
from mixwell.results import Displayed

__all__ = ["Numbered", "Table", "View", "view_of"]

_HOMES = {
    "analyze": "analysis",
    "inspect": "inspection",
    **dict.fromkeys(("expect", "pvalue"), "statistics"),
    **dict.fromkeys(("prove", "verify", "threshold"), "proofs"),
    **dict.fromkeys(("sample", "count", "sweep"), "runs"),
    **dict.fromkeys(("check", "audit"), "checks"),
}


def view_of(result: Displayed, **style: object) -> View:
    command = command_of(result)
    view: View = getattr(import_module(f"{__name__}.{_HOMES[command]}"), command)(result, **style)
    return attrs.evolve(view, notes=result.notes)
