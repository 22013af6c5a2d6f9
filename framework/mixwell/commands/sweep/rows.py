"""One row of a sweep."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

import mixwell
from mixwell.budget import Listener
from mixwell.commands.pvalue.data import with_data_read
from mixwell.commands.sweep.journal import Row
from mixwell.components import Option, changes_to_input, flag
from mixwell.components.scripts import is_script, load_named
from mixwell.errors import Declined, InputError, MixwellError
from mixwell.io.files import split_hints
from mixwell.io.plain import plain
from mixwell.protocols import Bound, Chain, Metric
from mixwell.registry import Registry, installed
from mixwell.results import Answer, Evidence, TimedAnswer
from mixwell.runner import several

if TYPE_CHECKING:
    from mixwell.commands.count import Count
    from mixwell.commands.expect.command import Expectation
    from mixwell.commands.inspect.inspection import Inspection
    from mixwell.commands.proof import Proof
    from mixwell.commands.pvalue.command import Significance
    from mixwell.results import Report

RUNS = {
    "analyze": ("eps", "bounds", "coupling", "metric", "budget", "seed"),
    "prove": ("eps", "coupling", "metric", "block", "budget"),
    "inspect": ("budget",),
    "count": ("error", "confidence", "budget", "seed"),
    "expect": ("statistic", "range", "error", "confidence", "budget", "seed"),
    "pvalue": ("statistic", "start", "tail", "samples", "spacing", "budget", "seed"),
}
"""What a sweep can repeat, with the settings that each takes."""
SETTINGS = {setting for settings in RUNS.values() for setting in settings}
# These are text if they come from --vary.
_WHOLE_NUMBERS = {"seed", "block", "samples", "spacing"}


@attrs.frozen
class Task:
    chain: str
    run: str
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    registry: Registry | None
    built: Chain | Declined | InputError | None = None
    """The one point's chain, or why there is none, if the task is for a machine without our files."""

    def with_data(self, point: Row) -> Task:
        """For this point alone, with every file and script that it names read here."""
        registry, settings, scripts = self.registry or installed(), {**self.settings}, []

        def loaded(kind: str, choice: object) -> object:
            if not isinstance(choice, str | tuple):
                return choice
            name, options = (choice, {}) if isinstance(choice, str) else choice
            entry = registry.locate(kind, name)
            if is_script(name):
                scripts.append(entry := attrs.evolve(entry, name=entry.component.__name__))
            options = entry.converted(options, partial=True)
            for key, text in options.items():
                words = re.split("[,=]", text) if isinstance(text, str) else []
                if any(split_hints(word)[0].is_file() for word in words):
                    raise InputError(
                        f"the file in {flag(key)} cannot be sent; sweep on this machine"
                    )
            return entry.name, options

        try:
            built = self.chain_at(point)
            settings |= with_data_read(built.space, settings | self._own(point))
            for kind in settings.keys() & {"coupling", "metric"}:
                settings[kind] = loaded(kind, settings[kind])
            if isinstance(statistic := settings.get("statistic"), str) and is_script(statistic):
                settings["statistic"] = load_named(statistic)
            if bounds := settings.get("bounds"):
                settings["bounds"] = [loaded("bound", bound) for bound in several(bounds)]
        except (Declined, InputError) as reason:
            return Task(self.chain, self.run, {}, {}, None, reason)
        except (Exception, SystemExit) as error:
            return Task(self.chain, self.run, {}, {}, None, InputError(failed_row(error)["note"]))
        offered = Registry((*scripts, *registry.entries)) if scripts else self.registry
        return Task(self.chain, self.run, {}, settings, offered, built)

    def runs_outside_code(self, points: list[Row]) -> bool:
        """Whether a row may run a plugin, a script or a function that is not bundled."""
        plugins = {entry.plugin.distribution for entry in (self.registry or installed()).entries}
        given = [self.chain, self.options, self.settings, points]
        return plugins != {"mixwell"} or _holds_code(given)

    def _own(self, point: Row) -> Row:
        return {key: value for key, value in point.items() if key in RUNS[self.run]}

    def chain_at(self, point: Row) -> Chain:
        if isinstance(self.built, Exception):
            raise self.built
        if self.built is not None:
            return self.built
        options = {key: value for key, value in point.items() if key not in RUNS[self.run]}
        return mixwell.create(self.chain, registry=self.registry, **self.options, **options)

    def row(self, point: Row, progress: Listener | None = None) -> Row:
        """A point with no answer gets a `note`, and stops no other. `notes` are about its input."""
        settings, notes = {**self._own(point), **self.settings}, {}
        if "seed" in RUNS[self.run]:
            settings.setdefault("seed", 0)
        try:
            chain = self.chain_at(point)
            if changes := changes_to_input(chain):
                notes["notes"] = "; ".join(changes)
            for key in settings.keys() & _WHOLE_NUMBERS:
                settings[key] = Option(key, int, None).convert(settings[key])
            work, settings = getattr(mixwell, self.run), with_data_read(chain.space, settings)
            found = work(chain, registry=self.registry, progress=progress, **settings)
            return plain(_COLUMNS[self.run](found) | notes)  # type: ignore[no-any-return]
        except (Declined, InputError) as reason:
            return {"note": str(reason), "failed": type(reason) is InputError} | notes
        except (Exception, SystemExit) as error:
            return failed_row(error) | notes


def failed_row(error: BaseException) -> Row:
    """It is not kept, so a sweep that carries on tries it again."""
    if isinstance(error, MixwellError):
        return {"note": str(error), "failed": True}
    note = f"it failed with {type(error).__name__}: {error}".removesuffix(": ")
    return {"note": note, "failed": True}


def _holds_code(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return any(map(_holds_code, value.values() if isinstance(value, Mapping) else value))
    if isinstance(value, str):
        return is_script(value)
    return callable(value) or isinstance(value, Chain | Bound | Metric)


def _analysis(report: Report) -> Row:
    sure = (row for row in report.bounds if row.guaranteed and row.upper is not None)
    best = next(sure, None)
    row = {"states": report.states, "mixes": report.mixes, **attrs.asdict(report.mixing_time)}
    row |= {"evidence": best and best.evidence, "by": best and best.name, "note": report.reason}
    if report.fit is not None:
        row |= {
            "evidence": best and Evidence.ESTIMATE,
            "note": report.fit.declined or report.reason,
        }
        row |= {"fit.lower": report.fit.lower, "fit.upper": report.fit.upper}
    for field in attrs.fields(TimedAnswer if "clock_rate" in report.instance else Answer):
        row[f"answer_{field.name}"] = report.answer and getattr(report.answer, field.name)
    for one in report.bounds:
        if "curve" in one.details and one.upper is not None and one.lower == one.upper:
            row["curve"] = one.details["curve"]
        for side in "lower", "upper":
            if (steps := getattr(one, side)) is not None:
                row[f"{one.name}.{side}"] = steps
    return row


def _proof(proof: Proof) -> Row:
    rate = None if proof.contraction is None else float(proof.contraction)
    unit = "time" if "clock_rate" in (proof.instance or ()) else "steps"
    return {
        "proved": proof.proved,
        unit: getattr(proof, unit),
        "contraction": rate,
        "note": proof.reason,
    }


def _inspection(found: Inspection) -> Row:
    keys = "states", "irreducible", "period", "reversible", "absolute_gap", "gap_evidence"
    return {key: getattr(found, key) for key in keys}


def _count(found: Count) -> Row:
    low, high = found.log_interval
    row = {"log_count": found.log_count, "log_low": low, "log_high": high}
    return {**row, "count": found.count, "evidence": found.evidence}


def _mean(found: Expectation) -> Row:
    if found.labels:
        raise InputError(f"a sweep has one mean to a row, but {found.statistic} has many values")
    low, high = found.interval
    row = {"mean": found.mean, "low": low, "high": high, "evidence": found.evidence}
    return {**row, "confidence": found.confidence, "note": found.condition or found.remark}


def _significance(found: Significance) -> Row:
    keys = "p_value", "observed", "null_mean", "null_sd", "effective_samples", "evidence"
    return {key: getattr(found, key) for key in keys} | {"note": found.condition or found.remark}


_COLUMNS: dict[str, Callable[..., Row]] = {
    "analyze": _analysis,
    "prove": _proof,
    "inspect": _inspection,
    "count": _count,
    "expect": _mean,
    "pvalue": _significance,
}
