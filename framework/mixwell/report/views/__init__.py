"""Each result as sentences and tables, which a terminal or a page then shows."""

from __future__ import annotations

from importlib import import_module

import attrs

from mixwell.catalog import COMMANDS
from mixwell.report.documents import command_of
from mixwell.report.views.parts import Numbered, Table, View
from mixwell.results import Displayed

__all__ = ["Numbered", "Table", "View", "view_of"]


def view_of(result: Displayed, **style: object) -> View:
    command = command_of(result)
    module = import_module(f"{__name__}.{COMMANDS[command].view}")
    view: View = getattr(module, command)(result, **style)
    return attrs.evolve(view, notes=result.notes)
