"""A chain's stationary law on all its states, from its weights where those are sure to be it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, slowness
from mixwell.capabilities import Listing
from mixwell.compose.local import unscheduled
from mixwell.compose.metropolis import Metropolis
from mixwell.compose.model import weight_of
from mixwell.compose.statistics import log_weights_of
from mixwell.compose.weight_functions import WeightChain, WeightFunction, relative_logarithms
from mixwell.engine.lazy import split_laziness
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF
from mixwell.proofs.local.balance import stationary_target
from mixwell.protocols import Chain, State, StateSpace
from mixwell.spaces import state_text

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain
    from mixwell.finite.states import States

_STATIONARY_WITHIN = 1e-9
_LOG_ERROR = 1e5 * ROUNDOFF
_TOLERATED = 16
_CALLS_BETWEEN_LOOKS = 64


@attrs.frozen(eq=False)
class ListedLaw:
    """States along the first axis, and their `probabilities`, within `error` in total variation."""

    block: Array
    probabilities: Array
    error: float
    how: str


def listed_law(chain: Chain, budget: Budget) -> ListedLaw:
    """A listed chain's stationary law, to draw from. If there are several, its weights say which."""
    from mixwell.finite import enumerate_chain, list_states

    base = unscheduled(chain)
    if type(base) is WeightChain:
        return _by_function(base.space.extension(), base.weigh, budget)
    # A claim that the proposals are symmetric is checked on the matrix.
    if type(base) is Metropolis and not base.symmetric and Listing.of(base.space).possible:
        return _by_function(base.space, WeightFunction(base.target), budget)
    try:
        target, condition = stationary_target(chain, budget.share(1 / 4))
    except Declined:
        pass
    else:
        if condition is None:
            states = list_states(
                base.space, budget, 10 * rates.GATHER * (target.graph.n + target.graph.m)
            )
            log_weights, block = log_weights_of(target, with_constant=False), _block(states)
            return _normalised(block, log_weights(block), log_weights.error)
    return _by_matrix(enumerate_chain(split_laziness(chain)[0], budget))


def _block(states: States) -> Array:
    return np.fromiter(states, object) if states.array is None else states.array


def _normalised(block: Array, logs: Array, log_error: float) -> ListedLaw:
    if logs.max() == -math.inf:
        raise Declined("the chain gives every state the weight 0")
    block, logs = block[logs > -math.inf], logs[logs > -math.inf]
    weights = np.exp(logs - logs.max())
    # States that lie far below the likeliest weigh too little for their own rounding to matter.
    log_error += 8 * ROUNDOFF * (abs(logs.max()) + 1_000)
    error = math.expm1(min(1, 2 * log_error))
    how = f"by the weights of all {len(block):,} states"
    return ListedLaw(block, weights / weights.sum(), error, how)


def _by_function(space: StateSpace, weigh: WeightFunction, budget: Budget) -> ListedLaw:
    """It is called once at each state."""
    from mixwell.finite import list_states

    slower = slowness(_seconds(weigh.logarithm, space.member()), rates.CALL, _TOLERATED)
    states = list_states(space, budget, slower * rates.CALL)
    return _normalised(_block(states), _logarithms(states, weigh, budget), _LOG_ERROR)


def _seconds(function: Callable[[State], object], state: State) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        function(state)
        times.append(time.perf_counter() - began)
    return min(times)


def _logarithms(states: States, weigh: WeightFunction, budget: Budget) -> Array:
    logs: list[float | Fraction] = []
    with budget.task("weighing the states") as progress:
        for first in range(0, len(states), _CALLS_BETWEEN_LOOKS):
            logs += map(weigh.logarithm, states.some(first, _CALLS_BETWEEN_LOOKS))
            progress(first / len(states))
    return relative_logarithms(logs)


def _by_matrix(finite: FiniteChain) -> ListedLaw:
    if len(finite.structure.closed) == 1:
        law, how = finite.stationary, f"from the stationary law on all {len(finite):,} states"
        found = ListedLaw(_block(finite.states), law.probabilities, law.distance_error, how)
    else:
        found = _by_declared_weights(finite)
    if finite.whole:
        return found
    space = finite.chain.space
    return attrs.evolve(found, how=f"{found.how} that {state_text(space, space.member())} reaches")


def _by_declared_weights(finite: FiniteChain) -> ListedLaw:
    if (weight := weight_of(unscheduled(finite.chain))) is None:
        reason = "the chain has several stationary laws, and does not say which it means"
        raise Declined(reason, {"several_laws": True})
    logs = _logarithms(finite.states, WeightFunction(weight), finite.budget)
    found, law = _normalised(_block(finite.states), logs, 0), np.exp(logs - logs.max())
    # Relative to what leaves each state, so that a rare move cannot hide a fault.
    moves = finite.matrix.copy()
    moves.setdiag(0)
    arriving, leaving = law @ moves, law * moves.sum(axis=1)
    wrong = np.flatnonzero(abs(arriving - leaving) > _STATIONARY_WITHIN * leaving + 1e-290)
    if len(wrong):
        raise Declined(f"the chain's weights are not stationary, at {finite.text(wrong[0])}")
    return found
