"""Results on a terminal. All text goes in as `Text`, so none of it is read as markup."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mixwell.options import flag
from mixwell.registry import Registry
from mixwell.report.proofs import argument, obstacle, proof_headline, proof_scope, threshold_lines
from mixwell.report.sentences import (
    confidence_text,
    headline,
    printable,
    scope,
    steps_text,
)
from mixwell.results import WORST, Finding, Report

if TYPE_CHECKING:
    from mixwell.proving import Proof

_UNATTENDED_WIDTH = 100
_PROSE_WIDTH = 88


def say(text: object, style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[str] = ()
) -> None:
    """The last column wraps; the others are never cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[Text(printable(cell)) for cell in row] for row in rows]
    for column, header in enumerate(headers[:-1]):
        width = max([len(header), *(row[column].cell_len for row in cells)])
        table.add_column(header, justify="right" if header in right else "left", min_width=width)
    table.add_column(headers[-1], overflow="fold", min_width=20)
    for row in cells:
        table.add_row(*row)
    console = Console()
    if not console.is_terminal:
        console = Console(width=_UNATTENDED_WIDTH)
    with console.capture() as capture:
        console.print(table, crop=False)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_report(report: Report, *, explain: bool) -> None:
    """With `explain`, also show the moves that defeat a coupling."""
    say(headline(report), "bold")
    say(scope(report))
    print()
    # Another family's theorem is not worth a line, unless it was asked for.
    shown = [f for f in report.bounds if explain or f.details.get("applies", True)]
    rows = [_row(finding) for finding in shown]
    for k in reversed(range(1, len(rows))):
        if rows[k][1:] == rows[k - 1][1:] and shown[k].declined:
            rows[k] = (*rows[k][:-1], "as above")
    print_table(
        ("bound", "lower", "upper", "evidence", "how, or why not"), rows, ("lower", "upper")
    )
    for finding in report.bounds:
        if explain and (lines := obstacle(finding.details.get("counterexample"))):
            print()
            say_all(lines)


def say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def print_proof(proof: Proof, *, verified: bool) -> None:
    say(proof_headline(proof, verified=verified), "bold")
    say_all(proof_scope(proof, verified=verified))
    steps, hindrance = argument(proof), obstacle(proof.counterexample)
    if steps or hindrance:
        print()
    for number, step in enumerate(steps, 1):
        say_all(
            textwrap.wrap(step, _PROSE_WIDTH, initial_indent=f"{number}. ", subsequent_indent="   ")
        )
    say_all(hindrance)


def print_result(result: Any, *, explain: bool = False) -> None:
    if isinstance(result, Report):
        print_report(result, explain=explain)
    elif (kind := type(result).__name__) == "Threshold":
        answer, *rest = threshold_lines(result)
        say(answer, "bold")
        say_all(rest)
    else:
        print_proof(result, verified=kind == "Verdict")


def _row(finding: Finding) -> tuple[str, ...]:
    if finding.declined is not None:
        return finding.name, "", "", "declined", finding.declined
    notes = [finding.how]
    if finding.confidence is not None:
        notes.append(confidence_text(finding))
    if finding.start != WORST:
        notes.append(f"only from {finding.start}")
    lower = "" if finding.lower is None else steps_text(finding.lower, up=False)
    upper = "" if finding.upper is None else steps_text(finding.upper, up=True)
    return finding.name, lower, upper, str(finding.evidence), "; ".join(filter(None, notes))


def print_registry(registry: Registry) -> None:
    rows = []
    for entry in registry.entries:
        options = " ".join(flag(option.name) for option in entry.typeable_options)
        source = f"{entry.plugin.distribution} {entry.plugin.version}"
        rows.append((entry.kind, entry.name, source, f"{entry.summary} {options}".strip()))
    print_table(("kind", "name", "from", "what it is, and its options"), rows)
    for fault in registry.faults:
        say(f"problem in {fault.distribution} (plugin {fault.plugin}): {fault.message}")
