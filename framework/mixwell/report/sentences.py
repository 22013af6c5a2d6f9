"""Results in words."""

from __future__ import annotations

import math
import shlex
from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from mixwell.components import flag
from mixwell.graph import counted
from mixwell.numbers import Ball, exact, show
from mixwell.results import Answer, Evidence, Finding, Length, Report, TimedAnswer

if TYPE_CHECKING:
    from mixwell import Count, Expectation, Samples, Significance

_LONGEST_ARGUMENT, _CLOSE = 1_000, 12


def printable(text: object) -> str:
    """With control characters spelt out, so that a name cannot command the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def is_timed(instance: Mapping[str, Any] | None) -> bool:
    return instance is not None and "clock_rate" in instance


def steps_text(steps: Length, *, up: bool) -> str:
    """In full or, if it is very long, rounded to the safe side. A time is rounded already."""
    if isinstance(steps, float):
        return f"{steps:,g}"
    if steps < 10**18:
        return f"{steps:,}"
    return f"{Context(4, ROUND_CEILING if up else ROUND_FLOOR).create_decimal(steps):e}"


def _steps(steps: Length, report: Report, *, up: bool) -> str:
    if is_timed(report.instance):
        return f"{steps_text(steps, up=up)} units of time"
    text = f"{steps_text(steps, up=up)} step{'' if steps == 1 else 's'}"
    if report.instance["options"].get("scan") in ("systematic", "checkerboard"):
        return text.replace("step", "sweep")
    if (sites := report.steps_per_sweep) is None or sites < 2 or steps == 0:
        return text
    if steps >= 10 * sites:
        sweeps = steps_text(-(-steps // sites) if up else steps // sites, up=up)
    else:
        sweeps = f"{Context(2, ROUND_CEILING if up else ROUND_FLOOR).divide(steps, sites):f}"
    return f"{text} ({sweeps} sweep{'' if sweeps == '1' else 's'})"


def value_text(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {value_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return show(value) if isinstance(value, Fraction | Ball | float) else str(value)


def evidence_text(result: Expectation | Significance | Samples | Count) -> str:
    return f"{result.evidence}: if {result.condition}" if result.condition else str(result.evidence)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def headline(report: Report) -> str:
    """The answer in a sentence, and then what else the reader should know."""
    if report.mixes is False:
        sentences = [f"This chain never mixes, as {report.reason}. Remedy: {report.remedy}."]
    elif report.answer:
        sentences = list(_answered(report, report.answer))
    else:
        sentences = list(_unanswered(report))
    if report.fit:
        sentences.append(_fitted(report.fit))
    for row in report.bounds:
        if row.details.get("withdrawn") not in (None, Evidence.ESTIMATE):
            sentences.append(f"Warning about {row.name}: {row.declined}.")
    return " ".join(sentences)


def _fitted(fit: Finding) -> str:
    opening = "That is for the fitted matrix. The chain that was observed"
    if fit.declined is not None:
        return f"{opening} may need far more, and there is no estimate: {fit.declined}."
    most = "any number of" if fit.upper is None else steps_text(fit.upper, up=True)
    span = f"from {steps_text(fit.lower or 0, up=False)} to {most} steps"
    if fit.lower == fit.upper is not None:
        span = "the same"
    return f"{opening} may need {span} ({fit.evidence}: {fit.how})."


def goal_text(report: Report) -> str:
    starts = "any start" if report.reachable_from is None else "any reachable start"
    starts = report.start or starts
    return f"to be within {show(report.eps)} of the stationary law from {starts}"


def _source(answer: Answer | TimedAnswer) -> str:
    sureness = "" if answer.confidence is None else f" at {confidence_text(answer.confidence)}"
    package = f", on the word of the package {answer.package}" if answer.package else ""
    return f"({answer.evidence}{sureness}, by {answer.bound}{package})"


def trivial_length(report: Report) -> int:
    """A lower bound up to this is not worth a sentence."""
    return 0 if is_timed(report.instance) else 1


def is_close(report: Report) -> bool:
    """Whether the answer is known to be within a factor of about ten of τ."""
    least = report.at_least.length if report.at_least else 0
    return report.answer is not None and report.answer.length <= _CLOSE * max(
        trivial_length(report), least
    )


def estimate_of(report: Report) -> Finding | None:
    """The largest estimate that stands, unless the answer is as good."""
    guesses = [row for row in report.bounds if row.evidence is Evidence.ESTIMATE and row.upper]
    guess = max(guesses, key=lambda row: row.upper or 0, default=None)
    if guess and report.answer and report.answer.length <= _CLOSE * (guess.upper or 0):
        return None
    return guess


def _estimated(report: Report) -> Iterator[str]:
    if (guess := estimate_of(report)) and guess.upper:
        yield f"An estimate, with no guarantee, is {_steps(guess.upper, report, up=True)}."


def _answered(report: Report, answer: Answer | TimedAnswer) -> Iterator[str]:
    steps = _steps(answer.length, report, up=True)
    run = f"{f'Run {steps}' if is_close(report) else f'{steps} are enough'} {goal_text(report)}"
    bracket = report.from_start or report.mixing_time
    lower, upper = bracket.lower, bracket.upper
    if lower == upper == answer.length:
        yield f"{run}; no fewer will do {_source(answer)}."
        return
    condition = "" if answer.condition is None else f", if {answer.condition}"
    yield f"{run}{condition} {_source(answer)}."
    yield from _estimated(report)
    if upper is not None and upper != answer.length:
        sure = next(row for row in report.bounds if row.confidence is None and row.upper == upper)
        yield f"{_steps(upper, report, up=True)} are guaranteed ({sure.evidence}, by {sure.name})."
    if (least := report.at_least) and least.length > trivial_length(report):
        opening = f"With {confidence_text(least.confidence)}, at" if least.confidence else "At"
        yield f"{opening} least {_steps(least.length, report, up=False)} are needed."


def _unanswered(report: Report) -> Iterator[str]:
    if (least := report.at_least) and least.length > trivial_length(report):
        steps = _steps(least.length, report, up=False)
        yield f"At least {steps} are needed {goal_text(report)} {_source(least)}."
        yield f"{'The chain mixes, but no' if report.mixes else 'No'} bound says how many will do."
    else:
        opening = "The chain mixes, but no" if report.mixes else "Unknown: no"
        length = "a time" if is_timed(report.instance) else "a number of steps"
        yield f"{opening} bound guarantees {length} {goal_text(report)}."
    yield from _estimated(report)
    if not estimate_of(report) and any(row.still_apart for row in report.bounds):
        yield "Runs from different starts were still apart when they stopped, so there is no estimate."


def confidence_text(confidence: float) -> str:
    """Rounded down."""
    risk = 1 - Decimal(str(confidence))
    if risk > Decimal("1e-5") or risk <= 0:
        return f"confidence {Context(6, ROUND_FLOOR).plus(1 - risk).normalize():f}"
    return f"confidence 1 − {Context(1, ROUND_CEILING).plus(risk):e}"


def instance_text(instance: Mapping[str, Any]) -> str:
    """As it would be typed."""
    if instance["chain"] == "WeightChain":
        options = dict(instance["options"])
        sites = options["sites"] if type(options["sites"]) is int else len(options["sites"])
        words = [f"your weight function on {counted(sites, 'site')}, by the {options['rule']} rule"]
        instance = {
            **instance,
            "options": {"scan": options.get("scan"), "region": options.get("region")},
        }
    else:
        words = ["your step function" if instance["chain"] == "<lambda>" else instance["chain"]]
    for name, value in {**instance["options"], "lazy": instance["lazy"] or None}.items():
        if isinstance(value, Mapping) and "max_degree" in value:
            name, value = "max_degree", value["max_degree"]
        elif isinstance(value, tuple | list):
            value = ",".join(map(value_text, value)) or None
        if name in instance.get("defaults", {}):
            if value != instance["defaults"][name]:
                words.append(flag(name if value else f"no-{name}"))
        elif isinstance(value, Mapping) and isinstance(value.get("path"), tuple | list):
            words += [f"{flag(name)} {_argument(path)}" for path in value["path"]]
        elif value is not None and value is not False:
            words.append(flag(name) if value is True else f"{flag(name)} {_argument(value)}")
        if isinstance(value, Mapping) and value.get("largest_component"):
            words.append("--largest-component")
    return " ".join(words)


def _argument(value: object) -> str:
    text = _typed(value)
    if not text:
        return "(given in Python)"
    return shlex.quote(text) if len(text) <= _LONGEST_ARGUMENT else f"{text[:80]}…"


def _typed(value: object) -> str:
    if isinstance(value, Mapping) and "source" in value:
        return str(value.get("path") or value["source"])
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_typed(item)}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return ",".join(map(_typed, value))
    if isinstance(value, Fraction) and Fraction(show(value)) != value:
        # A rounded number would make another chain.
        short = repr(float(value)) if abs(value) < 10**300 else "0"
        return short if exact(short) == value else str(value)
    return repr(value) if isinstance(value, float) else value_text(value)


def scope(report: Report) -> str:
    """What the answer is about."""
    size = "states not listed" if report.states is None else counted(report.states, "state")
    if report.reachable_from is not None:
        size += f"; only those reachable from {report.reachable_from} are covered"
    return f"{instance_text(report.instance)}: {size}"
