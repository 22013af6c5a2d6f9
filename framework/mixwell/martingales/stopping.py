"""The optional stopping theorem, with its conditions checked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container
from fractions import Fraction
from functools import cache

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.compose.functions import chain_from_step
from mixwell.engine.draws.expand import transitions
from mixwell.errors import Declined, InputError, OverBudget
from mixwell.finite import enumerate_chain
from mixwell.finite.chances import Chances
from mixwell.finite.hitting.times import Approach
from mixwell.finite.linalg import is_rational
from mixwell.finite.naming import Name
from mixwell.martingales.drifts import Drift, Kind
from mixwell.numbers import Number, number, show
from mixwell.protocols import Chain, Draw, State
from mixwell.spaces.listed import Reachable, name_of, state_named

_RELATIONS = {"martingale": "=", "submartingale": "≥", "supermartingale": "≤"}


@attrs.frozen
class Stopping:
    """What `optional_stopping` returns: E M_T `relation` `initial`, by the `condition` that was
    checked.

    `final` is E M_T computed directly, from the law `exits` of the last state and from `mean_time`.
    Those three are floats if the chain's chances are irrational, or if fractions are over the budget.
    """

    kind: Kind
    relation: str
    condition: str
    initial: Number
    final: Number | float
    exits: dict[Name, Number | float]
    mean_time: Number | float
    proved: bool
    """False if an irrational drift could not be told from 0."""


def optional_stopping(
    chain: Chain,
    function: Callable[..., Number | float],
    *,
    start: Name,
    stop: Container[Name] | Callable[[Name], bool],
    per_step: Number | float = 0,
    limit: int | None = None,
    timed: bool = False,
    budget: float = 5,
) -> Stopping:
    """The optional stopping theorem, checked and applied, as a `Stopping`. It is for M_t =
    `function`(X_t) + `per_step` × t from `start`, stopped when X is in `stop`, or at the time
    `limit`.

    `stop` is a set of states or a test. If `timed`, the function takes (state, t), and a limit is
    needed. Only states that can come before the stop are looked at, so the chain may be infinite.
    Declines, with a witness, if M drifts both ways or no condition of the theorem holds.

    >>> import mixwell
    >>> walk = mixwell.chain_from_step(lambda x, draw: x + draw.choice([-1, 1]), start=0)
    >>> found = optional_stopping(walk, lambda x: x * x, per_step=-1, start=0, stop={-2, 3})
    >>> found.kind, str(found.exits[-2]), str(found.mean_time)
    ('martingale', '3/5', '6')
    """
    space, allowed, slope = chain.space, Budget(budget), number(per_step)
    if timed and limit is None:
        raise InputError("a timed function can be checked only up to a limit; or use per_step")
    if limit is not None and limit < 0:
        raise InputError(f"the limit cannot be negative, as {limit} is")
    if not (callable(stop) or isinstance(stop, Container)) or isinstance(stop, str):
        raise InputError(f"stop must be a set of states or a test, as in {{{stop!r}}}")
    first = state_named(space, start)

    def stopped(state: State) -> bool:
        return bool(
            stop(name_of(space, state)) if callable(stop) else name_of(space, state) in stop
        )

    def value(state: State, t: int) -> Number:
        name = name_of(space, state)
        return number(function(name, t) if timed else function(name)) + slope * t

    if limit is None:
        going, ends, mean_time = _until_stopped(chain, first, stopped, allowed)
        condition = "M is bounded, and T is finite"
        condition = "E T is finite, and the increments are bounded" if slope else condition
    else:
        going, ends, mean_time = _until_limit(chain, first, stopped, limit, allowed)
        condition = "T is bounded"
    drifts = {}
    if not timed:
        going = list(dict.fromkeys((state, 0) for state, _ in going))
    for state, t in going:
        name = name_of(space, state)
        change = sum(p * value(y, t + 1) for y, p in transitions(chain, state).items())
        drifts[(name, t) if timed else name] = change - value(state, t)
    if (found := Drift.of(drifts)).kind == "neither":
        raise Declined(
            f"M is no martingale: it drifts by {show(drifts[found.rises])} at {found.rises}, and by "
            f"{show(drifts[found.falls])} at {found.falls}",
            {"counterexample": {"rises": found.rises, "falls": found.falls}},
        )
    exits: dict[Name, Number | float] = defaultdict(int)
    for (state, _), p in ends.items():
        exits[name_of(space, state)] += p
    final = sum(p * value(state, t) for (state, t), p in ends.items())
    if limit is None:
        final += slope * mean_time
    relation = _RELATIONS[found.kind]
    return Stopping(
        found.kind,
        relation,
        condition,
        value(first, 0),
        final,
        dict(exits),
        mean_time,
        found.proved,
    )


Timed = tuple[State, int]
Run = tuple[list[Timed], dict[Timed, Number | float], Number | float]
"""Where the chain may go on from, the law of where it stops, and the mean time until then."""


def _until_stopped(
    chain: Chain, first: State, stopped: Callable[[State], bool], budget: Budget
) -> Run:
    def step(state: State, draw: Draw) -> State:
        return state if stopped(state) else chain.step(state, draw)

    try:
        finite = enumerate_chain(chain_from_step(step, states=Reachable(first)), budget)
    except OverBudget:
        raise Declined(
            "too many states can come before the stop to show that M or E T is bounded, and a finite "
            "T alone is not enough; give a limit, or stop on every side"
        ) from None
    for members in finite.structure.closed:
        if not stopped(trap := finite.states[members[0]]):
            trap = name_of(chain.space, trap)
            raise Declined(f"T may be infinite: the chain can reach {trap}, and then never stops")
    try:
        return _by_visits(Chances(finite, exact=is_rational(finite.exact_rows)))
    except OverBudget:
        return _by_visits(Chances(finite))


def _by_visits(chances: Chances) -> Run:
    finite, start = chances.finite, chances.full(chances.size)
    approach = Approach(chances, np.sort(np.concatenate(finite.structure.closed)))
    start[0] += 1
    visits = approach.visits(start)
    law = chances.push(visits[None])[0] + start
    ends = {(finite.states[k], 0): law.item(k) for k in approach.targets.tolist()}
    return [(finite.states[k], 0) for k in approach.passage.inside], ends, sum(visits.tolist())


def _until_limit(
    chain: Chain, first: State, stopped: Callable[[State], bool], limit: int, budget: Budget
) -> Run:
    row = cache(lambda state: transitions(chain, state))
    law: dict[State, Number] = {first: Fraction(1)}
    going, ends = list[Timed](), dict[Timed, Number | float]()
    mean_time: Number = Fraction(0)
    for t in range(limit + 1):
        earlier, law = law, defaultdict(int)
        for state, p in earlier.items():
            if t == limit or stopped(state):
                ends[state, t] = p
                continue
            going.append((state, t))
            mean_time += p
            for following, q in row(state).items():
                law[following] += p * q
        if not law:
            break
        seconds = 4 * rates.BRANCH * len(going)
        budget.require(seconds, f"following the chain for {t + 1:,} steps", at_least=True)
    return going, ends, mean_time
