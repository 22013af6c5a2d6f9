"""How often a chain made from events is at its limits, which shows whether they matter."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from mixwell.compose.events import EventChain
from mixwell.engine.draws.sampler import stream_of
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.results import Instance
from mixwell.sampling.timed_runs import runner_of

if TYPE_CHECKING:
    from mixwell.problem import Problem

_LOOKS, _LOOKS_IN_A_WARM_UP, _SHOWN, _SECONDS = 2_000, 8, 4, 1.0


def _law(problem: Problem, chain: EventChain, warm_up: float | None) -> tuple[Array, Array, str]:
    """States and their weights: all of them, or else those that one run shows after its warm-up."""
    if (finite := problem.enumerated) is not None:
        return np.array(list(finite.states)), finite.stationary.probabilities, "numerical"
    if not warm_up:
        raise Declined("no warm-up is known")
    runner, stream = runner_of(chain, chain.first_state), stream_of(problem.seed)
    thin, run = warm_up / _LOOKS_IN_A_WARM_UP, runner.rows(chain.first_state)
    looks = min(_LOOKS, int(min(_SECONDS, problem.budget.seconds / 5) / (thin * runner.seconds)))
    if looks < _LOOKS / 20:
        raise Declined("the run is over the budget")
    seen = []
    for time in [warm_up] + [thin] * (looks - 1):
        runner.advance(run[None], stream, time)
        seen.append(run[0].copy())
    return np.array(seen), np.full(looks, 1 / looks), "estimate"


def with_limits(instance: Instance, problem: Problem, warm_up: float | None = None) -> Instance:
    """With the stationary chance of being at each limit, and a note on the greatest of them."""
    if isinstance(chain := problem.timed, EventChain) and chain.limits:
        with suppress(Declined):
            states, weights, evidence = _law(problem, chain, warm_up)
            found = [(float(weights @ (states[:, k] == end)), k, end) for k, end in chain.limits]
            shown = [f"{p:.2g} at x[{k}] = {end}" for p, k, end in sorted(found, reverse=True)]
            rest = ", and no more at any other" * (len(shown) > _SHOWN)
            note = f"the stationary chance of a limit is {', '.join(shown[:_SHOWN])}{rest} ({evidence})"
            limits = [
                {"cell": k, "value": end, "chance": p, "evidence": evidence} for p, k, end in found
            ]
            return instance | {"limits": limits, "notes": [*instance["notes"], note]}
    return instance
