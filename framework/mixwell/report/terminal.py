"""Views on a terminal. All text goes in as `Text`, so none of it is read as markup."""

from __future__ import annotations

import textwrap
from typing import Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from mixwell.options import flag
from mixwell.registry import Registry
from mixwell.report.sentences import printable
from mixwell.report.views import Numbered, Table, view_of

_UNATTENDED_WIDTH = 100
_PROSE_WIDTH = 88


def say(text: object, style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def print_table(content: Table) -> None:
    """The last column wraps; the others are never cut."""
    table = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    headers, *cells = (
        [Text(printable(cell)) for cell in row] for row in [content.headers, *content.rows]
    )
    for column, header in enumerate(headers[:-1]):
        width = max(row[column].cell_len for row in [headers, *cells])
        side: Any = "right" if content.headers[column] in content.right else "left"
        table.add_column(header, justify=side, min_width=width)
    table.add_column(headers[-1], overflow="fold", min_width=20)
    for row in cells:
        table.add_row(*row)
    console = Console()
    if not console.is_terminal:
        console = Console(width=_UNATTENDED_WIDTH)
    with console.capture() as capture:
        console.print(table, crop=False)
    if content.caption:
        say(content.caption)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_result(result: Any, *, stderr: bool = False, **style: Any) -> None:
    view = view_of(result, **style)
    say(view.answer, "bold", stderr=stderr)
    for line in view.scope:
        say(line, stderr=stderr)
    for block in view.blocks:
        print()
        if isinstance(block, Table):
            print_table(block)
        elif isinstance(block, Numbered):
            for number, step in enumerate(map(printable, block.steps), 1):
                first = f"{number}. "
                print(
                    textwrap.fill(step, _PROSE_WIDTH, initial_indent=first, subsequent_indent="   ")
                )
        else:
            print("\n".join(map(printable, block)))


def print_registry(registry: Registry) -> None:
    rows = []
    for entry in registry.entries:
        options = " ".join(flag(option.name) for option in entry.typeable_options)
        source = f"{entry.plugin.distribution} {entry.plugin.version}"
        rows.append((entry.kind, entry.name, source, f"{entry.summary} {options}".strip()))
    print_table(Table(("kind", "name", "from", "what it is, and its options"), rows))
    for fault in registry.faults:
        say(f"problem in {fault.distribution} (plugin {fault.plugin}): {fault.message}")
