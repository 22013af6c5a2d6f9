"""What a sampler is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Protocol

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.commands.choice import candidates, credited, first_answer, passed_on
from mixwell.compose.conditions import joined, supposing
from mixwell.continuous import ContinuousChain, timed
from mixwell.engine.draws.sampler import Seed, streams_of
from mixwell.engine.running.batches import Runner, Tick
from mixwell.engine.running.probe import probe
from mixwell.errors import Declined, NotApplicable
from mixwell.graph import Array
from mixwell.protocols import Chain, State
from mixwell.registry import Entry, Registry
from mixwell.results import Evidence, Length
from mixwell.sampling.timed_runs import runner_of
from mixwell.sampling.workers import Workers
from mixwell.transfers import NO_TRANSFER

_QUICK_SECONDS, _LONG_SECONDS = 0.25, 2.0


@attrs.frozen(kw_only=True, eq=False)
class SamplingPlan:
    """What a `Sampler` returns. Its `job(seed, count, tick)` draws so many independent samples,
    along an array's first axis.

    It may run in another process, and should tell `tick` the seconds of work that it has done. One
    sample takes about `seconds`, and `cells` entries of memory, and they are quickest so many
    `together`. If each is only within `eps` of the
    stationary law, it ends a run of `steps` or, in continuous time, of this `time`.
    """

    job: Callable[[Seed, int, Tick], Array]
    evidence: Evidence = attrs.field(converter=Evidence)
    how: str
    seconds: float = rates.PYTHON
    cells: int = 1
    together: int = 1
    condition: str | None = None
    steps: int | None = None
    time: float | None = None
    eps: Fraction | None = None

    @property
    def method(self) -> str:
        if self.steps is None and self.time is None:
            return "perfect"
        return "certified" if self.eps is not None else "steps" if self.time is None else "time"

    @property
    def cost(self) -> tuple[float, int, int]:
        return self.seconds, self.cells, self.together

    def only_if(self, *conditions: str | None) -> SamplingPlan:
        """The plan, made conditional on those of these that are not None."""
        if condition := joined(self.condition, *conditions):
            return attrs.evolve(self, evidence=Evidence.CONDITIONAL, condition=condition)
        return self

    @classmethod
    def of_runs(cls, chain: Chain, steps: Length, start: State) -> SamplingPlan:
        """A plan whose samples each end a run of so many `steps`, or in continuous time of that
        time. As it stands, that promises nothing."""
        runner, in_time = runner_of(chain, start, steps), timed(chain) is not None
        length = f"a time of {steps:,g}" if in_time else f"{steps:,} steps"
        cells = max(1, len(start)) if isinstance(start, tuple) else 1
        return cls(
            job=partial(_run, runner, start, steps),
            evidence=Evidence.ESTIMATE,
            how=f"after {length} each, with no guarantee",
            seconds=min(steps, 1e200) * runner.seconds
            + (rates.ARRAY_ROUND if in_time else rates.PYTHON)
            + rates.CELL * cells,
            cells=cells,
            together=runner.together,
            steps=None if in_time else steps,
            time=steps if in_time else None,
        )


def _run(runner: Runner, start: State, steps: int, seed: Seed, count: int, tick: Tick) -> Array:
    runs = np.repeat(runner.rows(start)[None], count, axis=0)
    runner.advance(runs, streams_of(seed, count), steps, tick)
    return runner.block(runs[:, 0])


@attrs.frozen(kw_only=True)
class SampleRequest:
    """What a `Sampler` is asked for: `count` samples of the `chain`'s stationary law, which if
    certified must be within `eps`.

    `budget` is for making the plan, and `seed` for any trial runs. The user's choice, if there was
    one, is in `method` and `algorithms`. In continuous time `timed` is the user's chain, and `chain`
    is a discrete one with the same stationary law.
    """

    chain: Chain
    count: int
    eps: Fraction
    budget: Budget
    seed: Seed
    workers: Workers
    registry: Registry
    method: str | None = None
    algorithms: tuple[str, ...] = ()
    timed: ContinuousChain | None = None

    def choose(self) -> SamplingPlan:
        """The first plan of an installed sampler whose samples fit the budget. If they would take
        long, it gives way to one that is as sure, makes no runs, and takes under half as long."""
        return supposing(self._quickest(), self.chain)

    def _quickest(self) -> SamplingPlan:
        entries = candidates(self.registry, "sampler", self.method, self.algorithms)
        plan = self._first_of(entries)
        if (seconds := self.count * plan.seconds) < _LONG_SECONDS or plan.method != "perfect":
            return plan
        direct = [e for e in entries if e.method == "perfect" and not e.planning.simulates]
        with suppress(Declined):
            quicker = attrs.evolve(self, budget=self.budget.at_most(seconds / 2))._first_of(direct)
            if (quicker.evidence, quicker.condition) == (plan.evidence, plan.condition):
                return quicker
        return plan

    def _first_of(self, entries: list[Entry]) -> SamplingPlan:
        def attempt(entry: Entry, budget: Budget) -> SamplingPlan:
            sampler: Sampler = entry.build({})
            plan = sampler.plan(
                attrs.evolve(self, budget=budget, algorithms=passed_on(self.algorithms, entry))
            )
            if self.timed and plan.steps is not None:
                raise NotApplicable(NO_TRANSFER)
            seconds = self.count * plan.seconds
            if plan.method != "perfect" or entry.planning.simulates:
                seconds *= probe(self.chain, self.chain.space.member()).slowness
            self.budget.require(seconds, f"{self.count:,} such samples")
            return credited(plan, sampler, self.registry)

        return first_answer(
            entries, attempt, self.budget, [_QUICK_SECONDS, self.budget.seconds / 4]
        )

    def perfectly_through(self, chain: Chain) -> SamplingPlan:
        """For a sampler that `delegates`: perfect samples of another chain, if they are wanted."""
        entries = candidates(self.registry, "sampler", self.method, self.algorithms)
        perfect = [e.name for e in entries if e.method == "perfect" and not e.planning.delegates]
        if not perfect:
            raise NotApplicable("perfect samples were not asked for")
        return attrs.evolve(self, chain=chain, method="perfect", algorithms=tuple(perfect)).choose()


class Sampler(Protocol):
    """A way to draw independent samples.

    Law: they follow the chain's stationary law, as closely and as surely as the plan says.
    """

    method: str
    """Either "perfect" or "certified"."""

    def plan(self, request: SampleRequest) -> SamplingPlan:
        """A `SamplingPlan` for the `request`. Check every hypothesis, and decline if one fails."""
