"""What `analyze` found."""

from __future__ import annotations

import attrs

from mixwell.report.observed import observed_headline
from mixwell.report.sentences import confidence_text, headline, scope, steps_text
from mixwell.report.views.obstacles import obstacle
from mixwell.report.views.parts import Table, View
from mixwell.results import GIVEN, OBSERVATIONS, WORST, Evidence, Finding, Report


def analyze(report: Report, *, explain: bool = False) -> View:
    """With `explain`, also show the moves that defeat a coupling."""
    # Another family's theorem is not worth a line, unless it was asked for.
    shown = [f for f in report.bounds if f.applies or f.name in report.asked]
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
    answer = headline(report)
    if report.fit and report.fit.name == OBSERVATIONS:
        answer = observed_headline(report, report.fit)
        table = attrs.evolve(table, caption="Bounds for the fitted matrix")
    return View(answer, [scope(report) + seed], [table, *filter(None, examples)])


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
