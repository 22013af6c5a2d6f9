"""What the rows of a report say when they are taken together."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

import attrs

from mixwell.capabilities import Advice, Listing
from mixwell.components import describe_instance
from mixwell.compose.conditions import is_fitted
from mixwell.compose.product import Tuples
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.steppers import seal_of
from mixwell.errors import ContradictionError, Declined
from mixwell.problem import Problem
from mixwell.protocols import Chain
from mixwell.results import GIVEN, WORST, Answer, Bracket, Evidence, Finding, Report, TimedAnswer
from mixwell.spaces import Reachable
from mixwell.spaces.listed import brief_text

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain


Side = Literal["lower", "upper"]
_SURE = Evidence.PROVED, Evidence.NUMERICAL
_STRENGTH = {
    Evidence.PROVED: 3,
    Evidence.NUMERICAL: 3,
    Evidence.STATISTICAL: 2,
    Evidence.CONDITIONAL: 1,
    Evidence.ESTIMATE: 0,
    None: -1,
}


def report_of(problem: Problem) -> Report:
    """Once every bound has added its row to the problem's `findings`."""
    findings, bracket = problem.findings, problem.known
    finite, space, seal = problem.enumerated, problem.chain.space, seal_of(problem.base)
    mixes = True if bracket.upper is not None else None
    reason = remedy = None
    if finite is not None and not (mixes := finite.structure.mixes):
        reason, remedy = why_it_never_mixes(finite, problem.timed)
        for finding in findings:
            if finding.guaranteed and finding.upper is not None:
                raise ContradictionError(
                    f"{finding.name} says that τ ≤ {finding.upper:,}, but {reason}"
                )
        bracket = Bracket()
    rows = sorted(reconciled(findings, never_mixes=mixes is False), key=_merit)
    standing, tried = as_asked(problem, rows), as_asked(problem, findings)
    report = Report(
        instance=describe_instance(problem.timed or problem.chain, problem.registry),
        eps=problem.eps,
        seed=problem.seed,
        states=None if finite is None else len(finite),
        mixes=mixes,
        mixing_time=bracket,
        answer=None if mixes is False else answer_of(standing, tried),
        at_least=None if mixes is False else least_of(standing, tried),
        start=problem.start.text if problem.start else None,
        from_start=bracket_of([] if mixes is False else tried) if problem.start else None,
        steps_per_sweep=seal.graph.n
        if seal and seal.picks_a_vertex and not problem.timed
        else None,
        bounds=tuple(rows),
        fit=None if mixes is False else _fit(problem),
        reason=reason,
        remedy=remedy,
        asked=tuple(finding.name for finding in findings if problem.asked),
        chain=problem.timed or problem.chain,
        given_start=problem.start,
        reachable_from=brief_text(space, space.member()) if _is_partial(problem) else None,
    )
    if problem.timed:
        from mixwell.sampling.at_limits import with_limits

        best = report.answer, report.at_least
        answer, least = (one and TimedAnswer(*attrs.astuple(one)) for one in best)
        instance = with_limits(report.instance, problem, answer.time if answer else None)
        return attrs.evolve(report, instance=instance, answer=answer, at_least=least)
    return _about_the_observed_chain(report, problem) if is_fitted(problem.chain) else report


def _about_the_observed_chain(report: Report, problem: Problem) -> Report:
    """No row about a fitted matrix is an answer about the chain that it was fitted to."""
    from mixwell.finite.observed.fit import mixing_row

    fit = mixing_row(problem.chain, float(problem.eps), problem.budget)
    return attrs.evolve(
        report,
        fit=fit,
        answer=_best([fit], "upper", fit.confidence),
        at_least=_best([fit] if problem.start is None else [], "lower", fit.confidence),
        mixes=None if fit.upper is None else True,
    )


def _is_partial(problem: Problem) -> bool:
    """Whether results cover only the states that the space's one member reaches."""
    finite, space = problem.enumerated, problem.chain.space
    unlisted_factor = isinstance(space, Tuples) and not Listing.of(space).states
    return (
        isinstance(space, Reachable) or unlisted_factor or (finite is not None and not finite.whole)
    )


def as_asked(problem: Problem, rows: Sequence[Finding]) -> Sequence[Finding]:
    """The rows as they would be if the given start, where there is one, were the only start."""
    if problem.start is None:
        return rows
    own = [attrs.evolve(row, start=WORST) for row in rows if row.start == GIVEN]
    if _is_partial(problem) and list(problem.start.law) != [problem.chain.space.member()]:
        if problem.enumerated is None:
            return own
        problem.start.positions(problem.enumerated)  # This refuses a start that is not covered.
    return own + [attrs.evolve(row, lower=None) for row in rows if row.start == WORST]


def _fit(problem: Problem) -> Finding | None:
    try:
        found = Advice.of(problem.base).fit_interval(problem)
    except Declined as reason:
        return Finding(name="resampling", declined=str(reason))
    if found is None:
        return None
    return Finding.of("resampling", found)


def _merit(finding: Finding) -> tuple[bool, bool, bool, int]:
    return bool(finding.declined), not finding.guaranteed, finding.upper is None, finding.upper or 0


def why_it_never_mixes(finite: FiniteChain, timed: Chain | None = None) -> tuple[str, str]:
    """The reason and the remedy."""
    closed, period = finite.structure.closed, finite.structure.period
    if len(closed) == 1:
        return (
            f"it is periodic: it can return to a state only after a multiple of {period} steps",
            "let it hold now and then, with --lazy 0.5",
        )
    base, (x, y) = split_laziness(finite.chain)[0], finite.pair_text(closed[0][0], closed[1][0])
    return (
        f"it is reducible: its {len(finite):,} states have {len(closed):,} closed classes, and no "
        f"moves lead from {x} to {y}",
        Advice.of(timed or base).remedy(),
    )


def bracket_of(findings: Sequence[Finding]) -> Bracket:
    """What is guaranteed. It is an error if that cannot all be true."""
    sure = [finding for finding in findings if finding.guaranteed]
    low, high = _best(sure, "lower"), _best(sure, "upper")
    if low and high and low.steps > high.steps:
        raise ContradictionError(
            f"{low.bound} says that τ ≥ {low.steps:,} but {high.bound} says that "
            f"τ ≤ {high.steps:,}; one of them is wrong, so neither is reported"
        )
    return Bracket(low.steps if low else None, high.steps if high else None)


def reconciled(findings: Sequence[Finding], *, never_mixes: bool) -> list[Finding]:
    """The rows, with each one withdrawn that a row of no weaker evidence speaks against."""
    rows = []
    for row in findings:
        if row.evidence in _SURE or row.declined is not None:
            rows.append(row)
        elif objection := _objection(row, findings, never_mixes):
            details = {"withdrawn": row.evidence}
            rows.append(Finding(name=row.name, declined=objection, details=details))
        else:
            rows.append(row)
    return rows


def _objection(row: Finding, findings: Sequence[Finding], never_mixes: bool) -> str | None:
    guess = row.evidence is Evidence.ESTIMATE
    claim = "its estimate" if guess else f"its {row.evidence} bound"
    # From one start, a chain that never mixes may still come close to a stationary law.
    if never_mixes and row.upper is not None and (guess or row.start == WORST):
        return f"{claim} is withdrawn, as the chain never mixes"
    for other in sorted(findings, key=lambda other: -_STRENGTH[other.evidence]):
        if _STRENGTH[other.evidence] < _STRENGTH[row.evidence]:
            break
        source = f"{other.name} ({other.evidence})"
        if _exceeds(other, row):
            value = "" if guess else f" τ ≤ {row.upper:,}"
            return f"{claim}{value} is withdrawn, as {source} says that τ ≥ {other.lower:,}"
        if _exceeds(row, other):
            value = "" if guess else f" τ ≥ {row.lower:,}"
            return f"{claim}{value} is withdrawn, as {source} says that τ ≤ {other.upper:,}"
        if guess and other.still_apart and row.upper is not None:
            return f"{claim} is withdrawn, as the runs of {other.name} were still apart"
    return None


def refuted_by(row: Finding, findings: Sequence[Finding]) -> str | None:
    """How the row contradicts one that is guaranteed, if it does."""
    for sure in findings:
        for low, high in ((row, sure), (sure, row)) if sure.evidence in _SURE else ():
            if _exceeds(low, high):
                return (
                    f"{low.name} ({low.evidence}) says that τ ≥ {low.lower:,} but {high.name} "
                    f"({high.evidence}) says that τ ≤ {high.upper:,}"
                )
    return None


def _exceeds(low: Finding, high: Finding) -> bool:
    """A bound from one start may be below τ. An estimate may not, as it is read as τ."""
    if low.lower is None or high.upper is None or low.lower <= high.upper:
        return False
    return high.start in (WORST, low.start) or high.evidence is Evidence.ESTIMATE


def answer_of(rows: Sequence[Finding], tried: Sequence[Finding]) -> Answer | None:
    """The guaranteed upper bound, unless a statistical one is under half of it or stands alone.
    Failing those, a conditional one. `tried` has the rows as they were before any was withdrawn."""
    sure = _best([row for row in rows if row.guaranteed], "upper")
    likely = _likely(rows, tried, "upper")
    if likely and (sure is None or 2 * likely.steps < sure.steps):
        return likely
    if sure:
        return sure
    supposed = _worst_start(rows, Evidence.CONDITIONAL)
    sampled = [
        *_worst_start(tried, Evidence.CONDITIONAL),
        *_worst_start(tried, Evidence.STATISTICAL),
    ]
    return _best(supposed, "upper", _confidence([*sampled, *_gave_up(tried)], "upper"))


def least_of(rows: Sequence[Finding], tried: Sequence[Finding]) -> Answer | None:
    """The greatest lower bound that is guaranteed or statistical."""
    sure = _best([row for row in rows if row.guaranteed], "lower")
    likely = _likely(rows, tried, "lower")
    return likely if likely and (sure is None or likely.steps > sure.steps) else sure


def _worst_start(rows: Sequence[Finding], evidence: Evidence) -> list[Finding]:
    return [row for row in rows if row.evidence is evidence and row.start == WORST]


def _gave_up(rows: Sequence[Finding]) -> list[Finding]:
    """Bounds that gave no upper bound once they had made their test, and so took its risk."""
    return [row for row in rows if "upper_confidence" in row.details]


def _likely(rows: Sequence[Finding], tried: Sequence[Finding], side: Side) -> Answer | None:
    confidence = _confidence([*_worst_start(tried, Evidence.STATISTICAL), *_gave_up(tried)], side)
    return _best(_worst_start(rows, Evidence.STATISTICAL), side, confidence) if confidence else None


def _confidence(tried: Sequence[Finding], side: Side) -> float:
    """The best of several bounds is wrong if any of them is, so their risks add."""
    risk = Fraction(0)
    for row in tried:
        level = row.confidence if getattr(row, side) is not None else None
        if (level := row.details.get(f"{side}_confidence", level)) is not None:
            risk += 1 - Fraction(str(level))
    return max(0.0, float(1 - risk))


def _best(rows: Sequence[Finding], side: Side, confidence: float | None = None) -> Answer | None:
    answers = []
    for row in rows:
        if (steps := row.lower if side == "lower" else row.upper) is not None and row.evidence:
            sureness = None if row.confidence is None else confidence
            package = row.details.get("package")
            answers.append(Answer(steps, row.evidence, sureness, row.name, row.condition, package))
    sign = -1 if side == "lower" else 1
    return min(answers, key=lambda answer: sign * answer.steps, default=None)
