"""What `analyze` found."""

from __future__ import annotations

import attrs

from mixwell.graph import counted
from mixwell.report.next_step import next_step
from mixwell.report.observed import observed_headline
from mixwell.report.sentences import (
    confidence_text,
    estimate_of,
    headline,
    scope,
    steps_text,
    trivial_length,
)
from mixwell.report.views.obstacles import obstacle
from mixwell.report.views.parts import Table, View
from mixwell.results import GIVEN, OBSERVATIONS, WORST, Evidence, Finding, Report

_REASONS = 3


def analyze(report: Report, *, explain: bool = False, all: bool = False) -> View:
    """With `explain`, also show the moves that defeat a coupling. With `all`, every bound."""
    # Another family's theorem is not worth a line, unless it was asked for.
    tried = [f for f in report.bounds if f.applies or f.name in report.asked]
    whole = all or explain or bool(report.asked)
    shown = tried if whole else _deciding(report, tried)
    rows = [_row(finding) for finding in shown if finding.declined is None]
    reasons: dict[str, list[str]] = {}
    for finding in shown:
        if finding.declined is not None:
            reasons.setdefault(finding.declined, []).append(finding.name)
    for reason, (name, *others) in reasons.items():
        rest = f" (likewise {', '.join(others)})" if others else ""
        rows.append((name, "", "", "declined", reason + rest))
    table = Table(
        ("bound", "lower", "upper", "evidence", "how, or why not"), rows, ("lower", "upper")
    )
    examples = (obstacle(f.details.get("counterexample")) for f in report.bounds if explain)
    drew = any(f.confidence is not None or f.evidence is Evidence.ESTIMATE for f in report.bounds)
    seed = f"; seed {report.seed}" if drew else ""
    answer = " ".join(filter(None, [headline(report), next_step(report)]))
    if report.fit and report.fit.name == OBSERVATIONS:
        answer = observed_headline(report, report.fit)
        table = attrs.evolve(table, caption="Bounds for the fitted matrix")
    parts = [table] * bool(rows) + [example for example in examples if example]
    if hidden := len(tried) - len(shown):
        more = counted(hidden, "more row" if shown else "row")
        parts.append([f"{more} can be seen with --all, or to_frame() in Python."])
    return View(answer, [scope(report) + seed], parts)


def _deciding(report: Report, rows: list[Finding]) -> list[Finding]:
    """Those that the sentences rest on, and any fault. With no answer, the first reasons why not."""
    names = {
        one.bound
        for one in (report.answer, report.at_least)
        if one and one.length > trivial_length(report)
    }
    if report.answer:
        upper = (report.from_start or report.mixing_time).upper
        sure = [
            f.name for f in rows if upper != report.answer.length and f.upper == upper is not None
        ]
        names |= {report.answer.bound, *sure[:1]}
    elif report.mixes is not False:
        reasons = list(dict.fromkeys(f.declined for f in rows if f.declined))[:_REASONS]
        names |= {next(f.name for f in rows if f.declined == reason) for reason in reasons}
    guess = estimate_of(report)
    return [f for f in rows if f.name in names or f is guess or "traceback" in f.details]


def _row(finding: Finding) -> tuple[str, ...]:
    notes = [finding.how]
    if finding.confidence is not None:
        notes.append(confidence_text(finding.confidence))
    if finding.condition is not None:
        notes.append(f"if {finding.condition}")
    if finding.start != WORST:
        notes.append(f"only from {'the given start' if finding.start == GIVEN else finding.start}")
    lower = "" if finding.lower is None else steps_text(finding.lower, up=False)
    upper = "" if finding.upper is None else steps_text(finding.upper, up=True)
    return finding.name, lower, upper, str(finding.evidence), "; ".join(filter(None, notes))
