"""The one thing to do when an analysis has no useful answer. Each suggestion is tried first."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import attrs

from mixwell.budget import Budget
from mixwell.capabilities import NullModel
from mixwell.commands.samplers import SampleRequest
from mixwell.components import options_of
from mixwell.engine.lazy import Lazy, split_laziness
from mixwell.errors import MixwellError
from mixwell.registry import Registry, installed
from mixwell.report.sentences import estimate_of, is_close, is_timed, steps_text
from mixwell.results import Report
from mixwell.runner import analyze
from mixwell.sampling.workers import Workers

_RUNNABLE_STEPS, _LONGEST_BUDGET = 10**10, 1_800
_SAMPLE_SECONDS, _PROOF_SECONDS = 4.0, 0.5


def next_step(report: Report) -> str | None:
    if report.mixes is False or report.asked or report.chain is None or report.fit:
        return None
    if is_timed(report.instance):
        return None
    runnable = report.answer is not None and report.answer.length <= _RUNNABLE_STEPS
    if runnable and is_close(report):
        return None
    others = () if runnable else (_perfect_samples, _another_rule, _p_values)
    for suggestion in _larger_budget, *others:
        with suppress(MixwellError), Budget().clock("looking for a next step", 1):
            if text := suggestion(report):
                return text
    return None


def _larger_budget(report: Report) -> str | None:
    """A bound that lacked only time may say what budget it needs for each step of τ."""
    guess, least = estimate_of(report), report.at_least.length if report.at_least else 0
    if guess is None and any(row.still_apart for row in report.bounds):
        return None
    steps = max(2 * guess.upper if guess and guess.upper else 0, 4 * min(least, 10**18))
    for row in report.bounds:
        if steps and (each := row.details.get("budget_a_step")):
            seconds = max(each * steps, row.details.get("estimated_seconds", 0), 10)
            unit = 10 ** math.floor(math.log10(seconds))
            if (budget := unit * math.ceil(seconds / unit)) <= _LONGEST_BUDGET:
                return f"For an answer near the truth, add --bound {row.name} --budget {budget}."
    return None


def _perfect_samples(report: Report) -> str | None:
    plan = SampleRequest(
        chain=report.chain,
        count=1,
        eps=report.eps,
        budget=Budget(_SAMPLE_SECONDS),
        seed=report.seed,
        workers=Workers(None),
        registry=installed(),
        method="perfect",
    ).choose()
    pace = "under a second" if plan.seconds < 1 else "a few seconds"
    text = f"You need not run it: mixwell sample draws perfect samples of its law, in {pace} each."
    return None if plan.condition else text


def _another_rule(report: Report) -> str | None:
    base: Any
    base, moving = split_laziness(report.chain)
    kind: type = type(base)
    rules = [rule for o in options_of(kind) if o.name == "rule" for rule in o.choices or ()]
    quick = [e for e in installed().entries if e.kind != "bound" or not e.planning.simulates]
    now = report.answer.length if report.answer else math.inf
    for rule in rules:
        with suppress(MixwellError):
            if (other := attrs.evolve(base, rule=rule)).rule == base.rule:
                continue
            chain = other if moving == 1 else Lazy(other, 1 - moving)
            found = analyze(
                chain, report.eps, budget=_PROOF_SECONDS, registry=Registry(tuple(quick))
            )
            if (upper := found.mixing_time.upper) is not None and upper < min(now, _RUNNABLE_STEPS):
                return f"With --rule {rule}, {steps_text(upper, up=True)} steps are enough."
    return None


def _p_values(report: Report) -> str | None:
    model = NullModel.of(split_laziness(report.chain)[0])
    text = "To test data against this law, mixwell pvalue is valid however slowly the chain mixes."
    return text if model.reversibility and model.observed else None
