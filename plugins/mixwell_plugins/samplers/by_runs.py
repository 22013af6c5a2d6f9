"""Samples from runs that are known to be long enough."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import Chain, Declined, Evidence, NotApplicable, Registry, proofs, rates, sampling
from mixwell_plugins.samplers.stalling import Watch

if TYPE_CHECKING:
    from mixwell import Finding, SampleRequest, SamplingPlan

_PILOTS, _LEAST_VISITS = 8, 8
_QUICK_PROOF_SECONDS, _ANALYSIS_SECONDS = 1.0, 5.0
_QUICK_TRIAL_SECONDS = 0.02


def _best_bound(request: SampleRequest, *, quickly: bool) -> Finding:
    """For runs from the default start. `quickly` tries only the proof that lists no states."""
    entries = [
        entry
        for entry in request.registry.entries
        if entry.kind != "bound"
        or (entry.name == "influence" if quickly else not entry.planning.simulates)
    ]
    seconds = _QUICK_PROOF_SECONDS if quickly else request.budget.seconds
    report = mixwell.analyze(
        request.timed or request.chain,
        request.eps,
        start=None if quickly else mixwell.Start.default(request.chain.space),
        budget=seconds if seconds < _ANALYSIS_SECONDS else None,
        registry=Registry(tuple(entries)),
        progress=request.budget.listener,
    )
    if report.mixes is False:
        raise Declined(f"the chain never mixes, as {report.reason}")
    rows = [row for row in report.bounds if row.upper is not None and row.confidence is None]
    sure = [row for row in rows if row.evidence in (Evidence.PROVED, Evidence.NUMERICAL)]
    if not (rows := sure or [row for row in rows if row.condition and not quickly]):
        raise Declined(
            "no bound guarantees " + ("a time" if request.timed else "a number of steps")
        )
    return min(rows, key=lambda row: row.upper or 0)


def _quick_bound(request: SampleRequest) -> Finding | None:
    """Only if the user left the method open."""
    if request.method is not None or request.algorithms == ("cftp",):
        return None
    try:
        return _best_bound(request, quickly=True)
    except Declined:
        return None


@mixwell.component
class Certified:
    """Run the chain for as many steps as a bound guarantees."""

    method = "certified"
    order = 9
    simulates = True

    def plan(self, request: SampleRequest) -> SamplingPlan:
        best = _quick_bound(request) or _best_bound(request, quickly=False)
        assert best.upper is not None
        assert best.evidence is not None
        package = f" of the package {best.details['package']}" if "package" in best.details else ""
        chain = request.timed or request.chain
        runs = mixwell.SamplingPlan.of_runs(chain, best.upper, chain.space.member())
        return attrs.evolve(
            runs,
            evidence=best.evidence,
            condition=best.condition,
            how=runs.how.replace("with no guarantee", f"by the bound {best.name}{package}"),
            eps=request.eps,
        )


@mixwell.component
class FromThePast:
    """Coupling from the past, by an order or by a bounding chain (Propp and Wilson 1996).

    Trial runs choose how far back to start. They have their own seed, so that this biases nothing.
    """

    method = "perfect"
    order = 1
    simulates = True

    def plan(self, request: SampleRequest) -> SamplingPlan:
        from mixwell_plugins.bounds.simulation.sweeps import scheduled_envelope

        base = mixwell.unscheduled(request.chain)
        if type(base) is mixwell.WeightChain and base.space.is_listable:
            raise NotApplicable("to check the order of a weight function costs more than listing")
        base.space.member()  # A model that has no state is refused here.
        budget, (chain, condition) = request.budget, _easiest_chain(request)
        checking = budget.at_most(max(_ANALYSIS_SECONDS, budget.seconds / 12))
        envelope = scheduled_envelope(chain, checking)
        # Each sample visits every site several times, which tells the runner whether to compile.
        envelope.runner.spent += _LEAST_VISITS * request.count * envelope.shortest
        # With a proof in hand, there is no point in waiting much longer than it would take.
        fallback = _quick_bound(attrs.evolve(request, timed=None))
        patience, each = (fallback and fallback.upper) or math.inf, envelope.runner.seconds
        limit = int(min(patience, budget.seconds / each / max(4, 2 * request.count)))
        watch = None if request.algorithms == ("cftp",) else Watch(limit, envelope.kind)
        with request.workers.watching("timing coupling from the past", 0) as tick:
            times = sampling.closing_times(envelope, limit, request.seed, 1, tick, watch)
            if times[0] == math.inf:
                raise Declined(f"a trial of its {envelope.kind} did not close in {limit:,} steps")
            if times[0] * each < _QUICK_TRIAL_SECONDS:
                times = sampling.closing_times(envelope, 4 * limit, request.seed, _PILOTS, tick)
        first = 1 + int(1.3 * min(float(np.quantile(times, 0.6, method="lower")), 4 * limit))
        furthest = max(64 * first, int(budget.seconds / each))
        return mixwell.SamplingPlan(
            job=partial(sampling.from_the_past, envelope, first, furthest),
            evidence=Evidence.PROVED,
            how=f"by coupling from the past, with its {envelope.kind} ({envelope.how})",
            seconds=1.5 * first * each + 2 * rates.PYTHON,
            cells=envelope.everything.size,
        ).only_if(condition, envelope.condition)


def _easiest_chain(request: SampleRequest) -> tuple[Chain, str | None]:
    """One with the same stationary law, and the condition for that: heat-bath, if there is a target."""
    try:
        target, condition = proofs.stationary_target(
            request.chain, request.budget.at_most(_ANALYSIS_SECONDS)
        )
    except Declined:
        base = mixwell.split_laziness(request.chain)[0]
        # Unless each update keeps one law, a sweep's stationary law is not that of random picks.
        sweeps = (seal := mixwell.seal_of(base)) and seal.scan != "random"
        return base if sweeps else mixwell.unscheduled(base), None
    return mixwell.chain_from_target(target), condition
