"""The laws of a Chain, and of what it may declare."""

from __future__ import annotations

import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from mixwell.budget import Budget
from mixwell.capabilities import InfluenceFormula, Listing, NullModel, Order, Shape
from mixwell.compose.local import unscheduled
from mixwell.compose.model import Model, weight_of
from mixwell.engine.draws.expand import FOREIGN_RANDOMNESS, Row, branches
from mixwell.engine.draws.sampler import sampler, stream_of
from mixwell.engine.local.steppers import seal_of
from mixwell.engine.running.batches import states_in
from mixwell.engine.running.loops import chain_runner
from mixwell.engine.running.state_rows import is_compilable
from mixwell.errors import Declined, StepError
from mixwell.finite import enumerate_chain
from mixwell.numbers import Number, number, show, surely_positive, upper
from mixwell.proofs.local.balance import stationary_target
from mixwell.proofs.local.influences import influences_of
from mixwell.proofs.local.patches import Patches
from mixwell.protocols import Chain, State
from mixwell.sampling.orders import declared_order
from mixwell.testing.audit import compare
from mixwell.testing.subject import Subject, Untested, Violation, size_of

SECONDS = 20.0
_DRAWS = 1_500


def differ(first: Number, second: Number) -> bool:
    return surely_positive(first - second) or surely_positive(second - first)


def _chain(subject: Subject) -> Chain:
    assert subject.chain is not None
    return subject.chain


def _rows(subject: Subject, states: list[State]) -> dict[State, Row]:
    """The states' rows, for the laws that are tried after those of the step itself."""
    try:
        rows = {x: subject.row(x) for x in states}
    except Violation:
        raise Untested("the step itself is at fault") from None
    if subject.complete and not set(subject.states).issuperset(y for r in rows.values() for y in r):
        raise Untested("the step leaves the space")
    return rows


def rows_sum_to_one(subject: Subject) -> None:
    """Expanding checks that the step ends, and that each draw is given a law."""
    for x in subject.states:
        subject.row(x)


def randomness_comes_from_draw(subject: Subject) -> None:
    def outside() -> object:
        return random.getstate(), pickle.dumps(np.random.get_state())

    for x in _rows(subject, subject.spread(60)):
        before, step = outside(), partial(_chain(subject).step, x)
        with subject.blaming(x):
            first = [y for y, _ in branches(step)]
            again = ([y for y, _ in branches(step)] for _ in range(1 + 32 // len(first)))
            if any(outcomes != first for outcomes in again):
                raise StepError(FOREIGN_RANDOMNESS)
            if outside() != before:
                raise StepError(
                    "the step uses random or numpy.random; take all randomness from `draw`"
                )


def steps_stay_in_the_space(subject: Subject) -> None:
    known = set(subject.states)
    for x in subject.states:
        try:
            row = subject.row(x)
        except Violation:
            raise Untested("the step itself is at fault") from None
        for y in sorted((y for y in row if y not in known), key=size_of):
            if subject.complete or y not in subject.space:
                where = f"from {subject.pair(x, y, 'to')}"
                raise Violation(f"the step goes {where}, which the space lacks", x=x, y=y)


def target_is_stationary(subject: Subject) -> None:
    weight_at = weight_of(unscheduled(_chain(subject)))
    assert weight_at is not None
    weights = {x: number(weight_at(x)) for x in subject.all_states}
    subject.forbid(lambda x: upper(weights[x]) < 0, "the weight of {x} is negative")
    inflow: dict[State, Number] = defaultdict(int)
    for x, row in _rows(subject, subject.states).items():
        for y, p in row.items():
            inflow[y] += weights[x] * p
    for x, weight in weights.items():
        if differ(weight, inflow[x]):
            raise Violation(
                f"{subject.text(x)} has the weight {show(weight)}, but one step from the target "
                f"gives it {show(inflow[x])}",
                x=x,
            )


def moves_are_in_balance(subject: Subject) -> None:
    rows, weight = _rows(subject, subject.all_states), weight_of(_chain(subject))
    if weight is None:
        raise Untested("the chain states no weights")
    for x, row in rows.items():
        for y, p in row.items():
            if differ(number(weight(x)) * p, number(weight(y)) * rows[y].get(x, 0)):
                raise Violation(
                    f"the flow from {subject.text(x)} to {subject.text(y)} is not that of the way back",
                    x=x,
                    y=y,
                )


def space_is_connected(subject: Subject) -> None:
    _rows(subject, subject.all_states)
    finite = enumerate_chain(_chain(subject), Budget(SECONDS), compiled=False)
    if len(closed := finite.structure.closed) > 1:
        smallest = (min((finite.states[k] for k in members), key=size_of) for members in closed)
        x, y = sorted(smallest, key=size_of)[:2]
        raise Violation(f"no moves lead from {subject.pair(x, y, 'to')}", x=x, y=y)


def sampling_agrees_with_expanding(subject: Subject) -> None:
    draw = sampler(0)
    for x, row in _rows(subject, subject.spread(6)).items():
        with subject.blaming(x):
            counts = Counter(_chain(subject).step(x, draw) for _ in range(_DRAWS))
        found = compare(counts, {y: float(p) for y, p in row.items()}, risk=1e-7)
        if not found.passed:
            worst = found.oversampled[0]
            raise Violation(
                f"from {subject.text(x)}, {worst.observed:.3g} of sampled steps go to "
                f"{subject.text(worst.state)}, but expanding the step gives {worst.expected:.3g}",
                x=x,
                y=worst.state,
            )


def compiling_changes_nothing(subject: Subject) -> None:
    chain, states = _chain(subject), subject.spread(8)
    rows = _rows(subject, subject.states)
    # A compiled runner first holds a long run of its own against Python, so each is made once.
    runners = cache(partial(chain_runner, chain))

    def end(x: State, steps: int, seed: int, compiled: bool) -> State:
        runner = runners(x, compiled)
        runner.advance((run := runner.rows(x))[None], stream_of(seed), steps)
        return states_in(runner.block(run))[0]

    for steps in 1, 3, 40:
        for seed, x in enumerate(states * 3, 100 * steps):
            with subject.blaming(x):
                ends = [end(x, steps, seed, compiled) for compiled in (False, True)]
            if ends[0] != ends[1]:
                plain, quick = map(subject.text, ends)
                raise Violation(
                    f"{steps} steps from {subject.text(x)} with seed {seed} end at {plain}, but "
                    f"compiled they end at {quick}",
                    x=x,
                )
    if subject.complete:
        finite = enumerate_chain(chain, Budget(SECONDS), compiled=True)
        at, matrix = finite.states.positions, finite.matrix.toarray()
        subject.forbid(
            lambda x: any(abs(matrix[at[x], at[y]] - float(p)) > 1e-9 for y, p in rows[x].items()),
            "compiled, the step has other probabilities from {x}",
        )


def symmetries_are_true(subject: Subject) -> None:
    space, states = subject.space, subject.all_states
    symmetries = Shape.of(space).symmetries
    assert symmetries is not None
    rows = _rows(subject, states)
    for count, symmetry in enumerate(symmetries(), 1):
        if (listing := Listing.of(space)).blocks:
            block = np.array(states, listing.dtype or np.int64)
            image = dict(zip(states, states_in(np.asarray(symmetry(block))), strict=True))
        else:
            image = {x: symmetry(x) for x in states}
        hit = set(image.values())
        for x in states:
            if x not in hit or image[x] not in rows:
                raise Violation(f"symmetry {count} is no bijection, at {subject.text(x)}", x=x)
        for x, y in [(tail, head) for tail in states for head in rows[tail]]:
            if differ(rows[x][y], rows[image[x]].get(image[y], 0)):
                move = f"from {subject.pair(x, y, 'to')}"
                raise Violation(
                    f"symmetry {count} changes the probability of going {move}", x=x, y=y
                )


def order_is_kept(subject: Subject) -> None:
    if declared_order(_chain(subject), Budget(SECONDS)).condition:
        raise Untested(
            "it holds where it was sampled, but only a smaller instance shows every pair"
        )


def _unconditionally(check: Callable[[], str | None]) -> None:
    """Require that `check` holds. It returns any condition, and declines with a counterexample."""
    try:
        condition = check()
    except Declined as reason:
        if "counterexample" not in reason.details:
            raise Untested(str(reason)) from None
        raise
    if condition:
        raise Untested(f"results hold only if {condition}")


def update_is_in_balance_with_the_target(subject: Subject) -> None:
    _unconditionally(lambda: stationary_target(_chain(subject), Budget(SECONDS))[1])


def influences_are_not_understated(subject: Subject) -> None:
    _unconditionally(lambda: influences_of(Patches(_chain(subject), Budget(SECONDS))).condition)


def laws_of_chain(subject: Subject) -> Iterator[Callable[[Subject], None]]:
    chain, space = _chain(subject), subject.space
    yield from (rows_sum_to_one, randomness_comes_from_draw, steps_stay_in_the_space)
    if weight_of(unscheduled(chain)):
        yield target_is_stationary
    yield from (space_is_connected, sampling_agrees_with_expanding)
    if is_compilable(chain, space.member()):
        yield compiling_changes_nothing
    # The framework's own spaces know no chain, so they only guess; each guess is checked before use.
    symmetries = Shape.of(space).symmetries
    if symmetries and not symmetries.__module__.startswith("mixwell."):
        yield symmetries_are_true
    if NullModel.of(chain).reversibility:
        yield moves_are_in_balance
    if Order.of(chain).precedes:
        yield order_is_kept
    if (seal := seal_of(chain)) and seal.cases and seal.picks_a_vertex and seal.moving == 1:
        if isinstance(chain, Model):
            yield update_is_in_balance_with_the_target
        if InfluenceFormula.of(chain).influence:
            yield influences_are_not_understated
