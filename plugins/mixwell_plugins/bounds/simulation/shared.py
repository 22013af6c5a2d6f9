"""What the bounds that make runs have in common."""

from __future__ import annotations

from fractions import Fraction

import attrs
import numpy as np

import mixwell
from mixwell import Array, InputError, NotApplicable, Problem, State, sampling

_TAIL_POINTS = 200
_HOPELESS_STEPS, _LONGEST_START = 10**15, 40


@mixwell.component
class Simulated:
    runs: int = attrs.field(default=400, validator=mixwell.within(1, 10**7))
    """The most runs to make, unless more are needed for any answer at all."""

    order = 2
    simulates = True

    def means(self, problem: Problem) -> tuple[int, float, int, sampling.Workers]:
        """The most runs, the seconds to spend, the seed and the workers."""
        problem.skip_if_settled("name it with --bound")
        known = problem.known if problem.start is None else problem.known_from_start
        if not problem.asked and (known.lower or 0) > _HOPELESS_STEPS:
            raise NotApplicable("no run could reach the lower bound; name it with --bound")
        for row in () if problem.asked else problem.findings:
            if row.details.get("nearly_sharp") and row.evidence == "statistical":
                raise NotApplicable(f"not needed beside {row.name}; name it with --bound")
        if problem.enumerated is not None:
            _ = problem.mixing
        share = 1 if problem.asked else 1 / 2 if problem.known.upper is None else 1 / 5
        workers = sampling.Workers(problem.executor, problem.budget.listener)
        return self.runs, share * problem.budget.seconds, problem.seed, workers


@mixwell.component
class Confident(Simulated):
    confidence: Fraction = Fraction(99, 100)
    """The probability that the bound holds."""

    def __attrs_post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError("--confidence must lie strictly between 0 and 1")


def only_without_a_bound(problem: Problem) -> None:
    unsure = "estimate", "conditional"
    better = any(row.upper is not None and row.evidence not in unsure for row in problem.findings)
    if better and not problem.asked and problem.coupling is None:
        raise NotApplicable("not needed beside a bound; name it with --bound")


def survival(times: Array) -> list[tuple[float, float]]:
    """The share of runs that are still apart, at some of the times when it drops."""
    ends = np.unique(np.quantile(times, np.linspace(0, 1, _TAIL_POINTS), method="lower"))
    return [(t, float((times > t).mean())) for t in ends[np.isfinite(ends)].tolist()]


def start_text(problem: Problem, start: State, name: str) -> str:
    """The state itself, unless it is long."""
    text = mixwell.state_text(problem.chain.space, start)
    return name if len(text) > _LONGEST_START else text
