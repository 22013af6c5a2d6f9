"""Words for results about a chain that was only observed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import TYPE_CHECKING, Any

import attrs

from mixwell.graph import counted
from mixwell.report.sentences import capitalized, confidence_text, goal_text, steps_text
from mixwell.report.views.parts import Table, View
from mixwell.results import Finding, Report

if TYPE_CHECKING:
    from mixwell.commands.inspect.summary import ShownEntries


def observed_headline(report: Report, fit: Finding) -> str:
    """The interval for the chain that was observed, then the fit's own τ, then what is assumed."""
    apart = fit.details.get("separation")
    sentences = [f"{capitalized(apart)}."] if apart else []
    if fit.declined is not None:
        sentences.append(f"There is no guarantee for the chain that was observed: {fit.declined}.")
    else:
        sentences += _interval(report, fit)
    lower, upper = attrs.astuple(report.from_start or report.mixing_time)
    if upper is not None:
        steps = f"{'' if lower == upper else 'at most '}{_steps(upper, fit, up=True)}"
        sentences.append(f"The fitted matrix needs {steps}, which is only an estimate.")
    elif report.reason and not apart:
        sentences.append(f"The fitted matrix does not mix, as {report.reason}.")
    if fit.declined is None:
        sentences.append(_assumed(fit.details["assumption"]))
    return " ".join(sentences)


def _assumed(assumption: str) -> str:
    unseen = "The runs say nothing of a state or a well that they never reached."
    return f"This assumes that {assumption}. {unseen}"


def _steps(steps: int, fit: Finding, *, up: bool) -> str:
    text, lag = f"{steps_text(steps, up=up)} step{'s' * (steps != 1)}", fit.details.get("lag", 1)
    if lag == 1 or not steps:
        return text
    return (
        f"{text} ({steps_text(steps * lag if up else (steps - 1) * lag + 1, up=up)} observations)"
    )


def _interval(report: Report, fit: Finding) -> Iterator[str]:
    source = f"({fit.evidence} at {confidence_text(fit.confidence or 0)}, by {fit.name})"
    least = report.at_least.length if report.at_least else 0
    needed = f"At least {_steps(least, fit, up=False)} {'is' if least == 1 else 'are'} needed"
    if fit.upper is not None:
        yield f"Run {_steps(fit.upper, fit, up=True)} {goal_text(report)} {source}."
        yield from [f"{needed}."] if least > 1 else []
    else:
        yield "No upper bound was found on the steps that the observed chain must run."
        yield from [f"{needed} {goal_text(report)} {source}."] if least > 1 else []
    if fit.details.get("cut_short"):
        yield "With so many states, a larger --budget may narrow this."
    if (seldom := fit.details.get("seldom_left")) and not fit.details["separation"]:
        each = ", ".join(f"{name} ({counted(exits, 'time')})" for name, exits in seldom.items())
        yield f"Observe for longer, as these states were left too seldom: {each}."


def observed_inspection(view: View, facts: Mapping[str, Any]) -> View:
    """The fit's figures with fewer digits, and with intervals in place of two of its tables."""
    fit, apart = facts["fit"], facts["fit"].get("separation")
    sentences = [f"{capitalized(apart)}."] if apart else []
    sentences.append(view.answer.replace("This chain", "The fitted matrix"))
    sentences.append("For the chain that was observed, all this is only an estimate.")
    if fit.keys() & {"stationary", "hitting"}:
        sentences.append(f"The intervals hold together with {confidence_text(fit['confidence'])}.")
        sentences.append(_assumed(fit["assumption"]))
    if fit["declined"]:
        sentences.append(f"Intervals are withheld: {fit['declined']}.")
    tables = {"The stationary law": "stationary", "The mean time to hit": "hitting"}
    parts = []
    for part in view.parts:
        if isinstance(part, Table):
            key = next((key for start, key in tables.items() if part.caption.startswith(start)), "")
            part = _with_intervals(part, facts[key], fit[key]) if key in fit else part
            part = part if facts["exact"] else _rounded(part)
        parts.append(part)
    return attrs.evolve(view, answer=" ".join(sentences), parts=parts)


def _short(value: float | None, rounding: str = ROUND_HALF_EVEN) -> str:
    return "inf" if value is None else f"{float(Context(3, rounding).create_decimal(value)):g}"


def _with_intervals(table: Table, entries: ShownEntries, intervals: list[dict[str, Any]]) -> Table:
    ends = {entries.numbers.names.finite.text(k): one for k, one in enumerate(intervals)}
    rows = [
        (value, _short(ends[x]["low"], ROUND_FLOOR), _short(ends[x]["high"], ROUND_CEILING), x)
        for value, x in table.rows
    ]
    numbers = table.headers[0], "from", "to"
    return Table((*numbers, "state"), rows, numbers, table.caption)


def _rounded(table: Table) -> Table:
    def short(header: str, cell: str) -> str:
        named = header in ("state", "from", "to") or cell.startswith("fails")
        return cell if named else re.sub(r"\d+\.\d{2,}", lambda x: _short(float(x[0])), cell)

    return attrs.evolve(table, rows=[list(map(short, table.headers, row)) for row in table.rows])
