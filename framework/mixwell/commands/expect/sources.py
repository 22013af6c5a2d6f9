"""Where values of a statistic come from, if their mean is to be guaranteed."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import attrs
import numpy as np

from mixwell.commands.expect.request import MeanRequest
from mixwell.commands.samplers import SampleRequest, SamplingPlan
from mixwell.commands.trace import watch_runs
from mixwell.compose.statistics import Statistic
from mixwell.engine.draws.sampler import Seed, streams_of
from mixwell.engine.running.batches import Runner, Tick, states_in
from mixwell.engine.running.loops import chain_runner
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.registry import Registry
from mixwell.runner import analyze
from mixwell.sampling.workers import branch
from mixwell.start import Start

LEAST_SAMPLES = 100
_LOOKS_ALONG_A_RUN = 16
_ANALYSIS_SECONDS = 5.0


@attrs.frozen(kw_only=True)
class Source:
    """`draw(seed, count)` gives values that serve as independent ones, whose mean is off by at most
    the share `bias` of the range. A call takes `setup` seconds, and `seconds` for each value."""

    draw: Callable[[Seed, int], Array]
    seconds: float
    bias: float
    noun: str
    how: str
    condition: str | None
    setup: float = 0
    burn_in: int | None = None

    def affordable(self, seconds: float) -> int:
        return max(0, int((seconds - self.setup) / self.seconds))


def sampling_plan(request: MeanRequest, bias: float) -> SamplingPlan:
    return SampleRequest(
        chain=request.chain,
        count=LEAST_SAMPLES,
        eps=Fraction(f"{bias:.1e}"),
        budget=request.budget.share(3 / 4),
        seed=branch(request.seed, 0),
        workers=request.workers,
        registry=request.registry,
    ).choose()


def _at_samples(
    plan: SamplingPlan, statistic: Statistic, seed: Seed, count: int, tick: Tick
) -> Array:
    return statistic(plan.job(seed, count, tick))


def _replicate(
    request: MeanRequest,
    job: Callable[[Seed, int, Tick], Array],
    cost: tuple[float, int],
    seed: Seed,
    count: int,
) -> Array:
    return np.concatenate(list(request.workers.replicate(job, seed, count, cost, "sampling")))


def from_samples(request: MeanRequest, plan: SamplingPlan) -> Source:
    seconds, job = (
        plan.seconds + request.look_seconds,
        partial(_at_samples, plan, request.statistic),
    )
    return Source(
        draw=partial(_replicate, request, job, (seconds, plan.cells + request.values - 1)),
        seconds=seconds,
        bias=float(plan.eps or 0),
        noun=f"{plan.method} samples",
        how=plan.how,
        condition=plan.condition,
        burn_in=plan.steps,
    )


def _along_runs(
    plan: SamplingPlan,
    statistic: Statistic,
    runner: Runner,
    steps: int,
    seed: Seed,
    count: int,
    tick: Tick,
) -> Array:
    block = plan.job(branch(seed, 0), count, tick)
    total, runs = statistic(block).astype(float), runner.rows(*states_in(block))[:, None]
    streams = streams_of(branch(seed, 1), count)
    for _ in range(_LOOKS_ALONG_A_RUN):
        runner.advance(runs, streams, steps, tick)
        total += statistic(runner.block(runs[:, 0]))
    return np.asarray(total / (1 + _LOOKS_ALONG_A_RUN))


def from_runs_of_samples(request: MeanRequest, plan: SamplingPlan) -> Source:
    """A run from a sample stays as near the stationary law, so its average is no more biased.

    Each run takes about as long as the sample did.
    """
    runner = chain_runner(request.chain, request.chain.space.member())
    steps = max(1, int(plan.seconds / _LOOKS_ALONG_A_RUN / runner.seconds))
    plain, each = from_samples(request, plan), steps * runner.seconds + request.look_seconds
    seconds = plain.seconds + _LOOKS_ALONG_A_RUN * each
    job = partial(_along_runs, plan, request.statistic, runner, steps)
    return attrs.evolve(
        plain,
        draw=partial(_replicate, request, job, (seconds, plan.cells)),
        seconds=seconds,
        noun=f"runs of {_LOOKS_ALONG_A_RUN * steps:,} steps, which start at {plain.noun}",
    )


def _along_one_run(request: MeanRequest, thin: int, burn: int, seed: Seed, count: int) -> Array:
    starts, watched = [request.chain.space.member()], {"statistic": request.statistic}
    lengths = count, thin, burn
    found = watch_runs(request.chain, starts, lengths, watched, seed, request.workers)
    return found["statistic"][0]  # type: ignore[no-any-return]


def from_gap(request: MeanRequest, bias: float, risk: float) -> Source:
    """One run of a reversible chain, which forgets its start but for a chance of `risk`.

    It is then looked at so seldom that the chain from look to look has no eigenvalue above `bias`.
    """
    entries = [e for e in request.registry.entries if e.kind != "bound" or not e.planning.simulates]
    seconds = request.budget.seconds
    report = analyze(
        request.chain,
        Fraction(risk),
        start=Start.default(request.chain.space),
        budget=seconds if seconds < _ANALYSIS_SECONDS else None,
        registry=Registry(tuple(entries)),
        progress=request.budget.listener,
    )
    sure = [row for row in report.bounds if row.guaranteed and row.upper is not None]
    gaps = {row.name: gap for row in sure if (gap := row.details.get("reversible_gap"))}
    if not gaps or not report.from_start or (burn := report.from_start.upper) is None:
        raise Declined("no bound proves a gap")
    name = max(gaps, key=gaps.__getitem__)
    # (1 − gap)ᵗ ≤ e^(−gap t). The step more allows for rounding.
    thin = 1 + math.ceil(min(1e200, -math.log(bias) / gaps[name] * (1 + 1e-9)))
    each = chain_runner(request.chain, request.chain.space.member()).seconds
    return Source(
        draw=partial(_along_one_run, request, thin, burn),
        seconds=thin * each + request.look_seconds,
        setup=min(burn, 10**200) * each,
        bias=bias,
        noun=f"looks {thin:,} steps apart",
        how=f"after a burn-in of {burn:,} steps, by the gap that the bound {name} proves",
        condition=None,
        burn_in=burn,
    )
