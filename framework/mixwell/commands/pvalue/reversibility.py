"""Whether a chain run backward is the same chain, which is all that the test needs of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.capabilities import NullModel
from mixwell.compose.local import plain_base, unscheduled
from mixwell.compose.metropolis import Metropolis
from mixwell.compose.model import Model, weight_of
from mixwell.compose.product import Product
from mixwell.compose.weight_functions import WeightFunction, relative_logarithms
from mixwell.engine.draws.expand import Row, law
from mixwell.engine.draws.sampler import sampler
from mixwell.engine.local.steppers import seal_of
from mixwell.errors import Declined, NotApplicable, OverBudget
from mixwell.numbers import Number, log, number, ratio, surely_positive
from mixwell.proofs.local.balance import stationary_target
from mixwell.protocols import Chain, State
from mixwell.registry import installed
from mixwell.spaces import pair_text

# For the logarithms of two flows that are computed in floats.
_EQUAL_WITHIN = 1e-9
_BRANCH_SECONDS, _BRANCH_CELL_SECONDS = 4 * rates.BRANCH, 3 * rates.TUPLE_ENTRY
_MOVES_TRIED, _STEPS_TO_MOVE = 12, 1_000
_SAMPLED = "the chain is reversible, which was only sampled"


@attrs.frozen
class Reversibility:
    why: str
    condition: str | None = None


def reversibility_of(chain: Chain, data: State, budget: Budget) -> Reversibility:
    """Raises `Declined` if the chain is not reversible, or if nothing could be checked."""
    base = plain_base(chain)
    if (seal := seal_of(base)) and seal.scan != "random":
        raise Declined("a sweep is not reversible; use --scan random")
    if type(base) is Product:
        share = budget.share(1 / len(base.factors))
        parts = zip(base.factors, data, strict=True)
        conditions = [reversibility_of(factor, part, share).condition for factor, part in parts]
        return Reversibility("each factor is reversible", next(filter(None, conditions), None))
    if type(base) is Metropolis and not base.symmetric:
        return Reversibility("the Metropolis filter balances every move")
    if isinstance(unscheduled(base), Model):
        with suppress(NotApplicable):
            condition = stationary_target(base, budget)[1]
            return Reversibility("each update is in balance with the target", condition)
    proof = NullModel.of(base).reversibility if "reversibility" in vars(type(base)) else None
    # A plugin's own proof has the standing of its bounds. Any other declaration is checked.
    if proof and any(entry.component is type(base) for entry in installed().all("chain")):
        return Reversibility(proof())
    return _by_matrix(base, data, budget) or _by_some_moves(base, data, budget)


def _unbalanced(chain: Chain, x: State, y: State) -> Declined:
    one, other = pair_text(chain.space, x, y)
    return Declined(
        f"the chain is not reversible: the flow from {one} to {other} is not that of the way back",
        {"counterexample": {"from": one, "to": other}},
    )


def _by_matrix(chain: Chain, data: State, budget: Budget) -> Reversibility | None:
    """Against the chain's weights, or else every stationary law. None if it cannot be listed."""
    from mixwell.finite import enumerate_chain
    from mixwell.finite.stationary import stationary_law

    try:
        finite = enumerate_chain(chain, budget)
    except Declined:
        return None
    if not math.isfinite(finite.error) or not (finite.whole or data in finite.states):
        return None
    if weight := weight_of(chain):
        logs = relative_logarithms(list(map(WeightFunction(weight).logarithm, finite.states)))
    else:
        logs = np.full(len(finite), -math.inf)
        for closed in finite.structure.closed:
            check_clock()
            logs[closed] = stationary_law(finite.matrix, closed, finite.error, budget).logs[closed]
    moves = finite.matrix.tocoo()
    tails, heads = (end[np.isfinite(logs[moves.coords[0]])] for end in moves.coords)
    with np.errstate(divide="ignore"):
        there = logs[tails] + np.log(finite.matrix[tails, heads])
        back = logs[heads] + np.log(finite.matrix[heads, tails])
    if len(wrong := np.flatnonzero(~(abs(there - back) <= _EQUAL_WITHIN))):
        raise _unbalanced(chain, *(finite.states[end[wrong[0]]] for end in (tails, heads)))
    return Reversibility(f"detailed balance was checked on all {len(finite):,} states")


def _by_some_moves(chain: Chain, x: State, budget: Budget) -> Reversibility:
    """Without weights, all that one move can show is that there is a way back."""
    draw, weight = sampler(0), weight_of(chain)
    cells = len(x) if isinstance(x, tuple) else 1
    most = budget.seconds / (_BRANCH_SECONDS + _BRANCH_CELL_SECONDS * cells)

    def row(state: State) -> Row:
        return law(partial(chain.step, state), most / 2)

    tried = 0
    with budget.task("checking that the chain is reversible") as progress:
        while tried < _MOVES_TRIED and most > 0:
            steps = (chain.step(x, draw) for _ in range(_STEPS_TO_MOVE))
            if (y := next((state for state in steps if state != x), None)) is None:
                break
            try:
                there, back = row(x), row(y)
            except OverBudget as reason:
                if tried:
                    break
                raise Declined(f"reversibility could not be checked, as {reason}") from None
            if x not in back or (weight and _differ(weight, x, there[y], y, back[x])):
                raise _unbalanced(chain, x, y)
            x, tried, most = y, tried + 1, most - len(there) - len(back)
            progress(tried / _MOVES_TRIED)
    return Reversibility(f"{tried} moves were held against the way back", _SAMPLED)


def _differ(
    weight: Callable[[State], Number], x: State, there: Number, y: State, back: Number
) -> bool:
    forth, returning = number(weight(x)) * there, number(weight(y)) * back
    return surely_positive(forth) and not (
        surely_positive(returning) and abs(log(ratio(returning, forth))) <= _EQUAL_WITHIN
    )
