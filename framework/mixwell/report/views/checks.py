"""Laws and audits."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from mixwell.graph import counted
from mixwell.report.sentences import instance_text
from mixwell.report.views.parts import Table, View

if TYPE_CHECKING:
    from mixwell.testing import Audit, Conformance


def check(found: Conformance) -> View:
    tally = Counter(law.status for law in found.laws)
    answer = f"Passed: {counted(tally['passed'], 'law')} hold."
    if tally["failed"]:
        answer = f"Failed: {tally['failed']} of {counted(len(found.laws), 'law')}."
    elif not found.passed:
        answer = "Not checked: the step could not be tried; use a smaller instance."
    if tally["untested"]:
        answer += f" {tally['untested']} could not be tried."
    rows = [(law.kind, law.name, law.status, law.message or "") for law in found.laws]
    return View(
        answer, [instance_text(found.instance)], [Table(("of", "law", "result", "why"), rows)]
    )


def audit(found: Audit) -> View:
    basis = f"{counted(found.samples, 'sample')} over {counted(found.states, 'state')}"
    if found.spacing > 1:
        basis += f", taken {found.spacing:,} apart as nearer ones are alike"
    answer = (
        f"{'No bias shows in' if found.passed else 'Biased, by'} {basis} (p = {found.p_value:.2g})."
    )
    if found.strays:
        answer = f"Wrong: of {basis}, {found.strays:,} lie outside the target."
    tables = [
        Table(
            ("observed", "expected", "state"),
            [(f"{one.observed:.4g}", f"{one.expected:.4g}", str(one.state)) for one in shares],
            ("observed", "expected"),
            caption,
        )
        for caption, shares in (
            ("Too often", found.oversampled),
            ("Too seldom", found.undersampled),
        )
    ]
    about = [instance_text(found.instance)] if found.instance else []
    return View(answer, about, [] if found.passed else tables)
