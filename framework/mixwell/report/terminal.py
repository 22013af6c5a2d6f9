"""Views on a terminal. All text goes in as `Text`, so none of it is read as markup."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from mixwell.discovery import Fault
from mixwell.report.sentences import printable
from mixwell.report.views import Numbered, Table, View, view_of

if TYPE_CHECKING:
    from mixwell.results import Displayed

_UNATTENDED_WIDTH = 100
_PROSE_WIDTH = 88


def say(text: object, style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def _unattended() -> Console:
    return Console(width=_UNATTENDED_WIDTH, force_terminal=False, force_jupyter=False)


def _console() -> Console:
    return console if (console := Console()).is_terminal else _unattended()


def _table_text(content: Table, console: Console) -> str:
    """The last column wraps; the others are never cut."""
    table = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    headers, *cells = (
        [Text(printable(cell)) for cell in row] for row in [content.headers, *content.rows]
    )
    for column, header in enumerate(headers[:-1]):
        width = max(row[column].cell_len for row in [headers, *cells])
        numbers = content.headers[column] in content.right
        table.add_column(header, justify="right" if numbers else "left", width=width)
    table.add_column(headers[-1], overflow="fold", min_width=20)
    for row in cells:
        table.add_row(*row)
    with console.capture() as capture:
        console.print(table, crop=False)
    lines = capture.get().splitlines()
    if content.caption:
        lines.insert(0, printable(content.caption))
    return "\n".join(line.rstrip() for line in lines)


def _paragraphs(view: View, console: Console) -> Iterator[str]:
    for part in view.parts:
        if isinstance(part, Table):
            yield _table_text(part, console)
        elif isinstance(part, Numbered):
            steps = (f"{k}. {printable(step)}" for k, step in enumerate(part.steps, 1))
            yield "\n".join(textwrap.fill(s, _PROSE_WIDTH, subsequent_indent="   ") for s in steps)
        else:
            yield "\n".join(map(printable, part))


def to_text(result: Displayed, **style: bool) -> str:
    """The text that the command line prints for a `result`. For a report, `all=True` shows every
    bound."""
    view = view_of(result, **style)
    opening = "\n".join(map(printable, [view.answer, *view.about]))
    return "\n\n".join([opening, *_paragraphs(view, _unattended())])


def print_result(result: Displayed, *, stderr: bool = False, **style: bool) -> None:
    view = view_of(result, **style)
    say(view.answer, "bold", stderr=stderr)
    for line in view.about:
        say(line, stderr=stderr)
    for paragraph in _paragraphs(view, _console()):
        print(f"\n{paragraph}")


def print_plugins(components: list[dict[str, Any]], faults: list[Fault]) -> None:
    rows = []
    for one in components:
        source = f"{one['distribution']} {one['version']}"
        rows.append(
            (one["kind"], one["name"], source, " ".join([one["summary"], *one["options"]]).strip())
        )
    print(
        _table_text(
            Table(("kind", "name", "from", "what it is, and its options"), rows), _console()
        )
    )
    for fault in faults:
        say(f"problem in {fault.distribution} (plugin {fault.plugin}): {fault.message}")
