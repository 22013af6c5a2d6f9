"""Whether one random map keeps an order, so that its two ends enclose every other start.

In that map the k-th draw of every copy is a quantile of the same uniform number.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise, permutations

import attrs

from mixwell import rates
from mixwell.budget import Budget
from mixwell.capabilities import Listing, Order
from mixwell.engine.draws.random_map import Narrowing, Shared, random_map
from mixwell.engine.draws.sampler import sampler
from mixwell.engine.running.batches import step_seconds
from mixwell.errors import NotApplicable, OverBudget, StepError
from mixwell.limits import DRAWS_PER_STEP
from mixwell.proofs.local.cases import Case, Line
from mixwell.proofs.local.patches import Patches
from mixwell.protocols import Chain, Draw, State
from mixwell.spaces import pair_text, state_text

# Irrational probabilities that are equal may round differently, by far less than this.
_NEGLIGIBLE = Fraction(1, 10**60)
_SHARE_TO_SAMPLE = 1 / 20
_TRIES_FOR_A_PAIR, _MOST_SAMPLED_STEPS = 4, 5_000


@attrs.frozen
class KeptOrder:
    """A step that makes at most so many `draws` keeps the order, if the `condition` holds.

    `sign` is −1 if raising a neighbour lowers a vertex.
    """

    draws: int
    how: str
    condition: str | None = None
    sign: int = 1


class _Mapper:
    """Applies the random map to pairs, and remembers the most draws that a step made."""

    def __init__(self, step: Callable[[State, Draw], State], seconds: float = math.inf) -> None:
        self.step, self.draws, self.branches_left = step, 0, seconds / (12 * rates.BRANCH)

    def _counted(self, state: State, draw: Draw) -> State:
        assert isinstance(draw, Narrowing)
        if (left := self.branches_left - 1 / 2) < 0:
            raise OverBudget("the random map has too many branches")
        moved, self.branches_left = self.step(state, draw), left
        self.draws = max(self.draws, draw.count)
        return moved

    def images(self, x: State, y: State) -> list[tuple[State, State]]:
        return [pair for pair, p in random_map(self._counted, (x, y)).items() if p > _NEGLIGIBLE]


def attraction_of(chain: Chain, budget: Budget) -> KeptOrder:
    """For a single-site chain, from its cases. Larger rises follow from those to the next value."""
    patches = Patches(chain, budget, by_draws=True)

    def update(at: tuple[int, Case], draw: Draw) -> int:
        return patches.chain.update(patches.site(*at), draw)

    mapper, signs = _Mapper(update, budget.seconds), {1, -1}

    def check(lines: Iterable[tuple[int, Line]]) -> None:
        for group, (place, line) in lines:
            for pair in pairwise((group, case) for case in line):
                for before, after in mapper.images(*pair):
                    if place and before != after:
                        signs.discard(1 if after < before else -1)
                    if not signs or (not place and after < before):
                        raise NotApplicable("its update keeps no order among the values")

    # Most updates that keep no order show it at once.
    check(islice(patches.sampled_lines(budget.seconds * _SHARE_TO_SAMPLE), 400))
    with suppress(OverBudget):
        patches.try_within(budget.seconds / 8)
        with budget.task("checking the update's order") as progress:
            for done, (group, cases) in enumerate(patches.known.items()):
                check((group, line) for line in cases.lines())
                progress(done / len(patches))
        if patches.complete:
            return KeptOrder(mapper.draws, "its order was checked in every case", None, max(signs))
    condition = "the update keeps the order of its values, which was only sampled"
    return KeptOrder(2 * mapper.draws, "its order was sampled", condition, max(signs))


def declared_order(chain: Chain, budget: Budget) -> KeptOrder:
    """For a chain with `extremes` and `precedes`. Raises `StepError` if they are false."""
    order, space, text = Order.of(chain), chain.space, partial(state_text, chain.space)
    if not (order.extremes and order.precedes):
        raise NotApplicable("the chain declares no order")
    (bottom, top), precedes = order.extremes(), order.precedes
    if bottom not in space or top not in space:
        raise StepError(
            f"the chain's extremes must be among its states, but are {bottom!r:.99} and {top!r:.99}"
        )

    def check(
        x: State, y: State, images: Callable[[State, State], Iterable[tuple[State, ...]]]
    ) -> None:
        if not (precedes(bottom, x) and precedes(x, top)):
            raise StepError(f"{text(x)} does not lie between the chain's extremes")
        if x == y or not precedes(x, y):
            return
        if precedes(y, x):
            raise StepError(
                "{} and {} precede each other, so that is no order".format(*pair_text(space, x, y))
            )
        for after in images(x, y):
            if not precedes(*after):
                raise StepError(
                    "the chain declares that {} precedes {}, but on the same draws they go to "
                    "{} and {}, which breaks the order".format(
                        *pair_text(space, x, y), *pair_text(space, *after)
                    )
                )

    mapper, listing = _Mapper(chain.step, budget.seconds / 2), Listing.of(space)
    most = math.isqrt(int(mapper.branches_left))
    with budget.task("checking the declared order") as progress:
        few = listing.states and listing.least_log_size() <= math.log(most + 1)
        states = list(islice(listing.states(), most + 1)) if listing.states and few else []
        if 0 < len(states) <= most:
            with suppress(OverBudget):
                for done, pair in enumerate(permutations(states, 2)):
                    check(*pair, mapper.images)
                    progress(done / len(states) ** 2)
                return KeptOrder(mapper.draws, "its order was checked on every pair")
        seconds = (3 + 2 * _TRIES_FOR_A_PAIR) * step_seconds(chain, bottom, compiled=False)
        steps = int(min(_MOST_SAMPLED_STEPS, max(4, budget.seconds * _SHARE_TO_SAMPLE / seconds)))
        trials = _Trials(chain)
        for done, (x, y) in enumerate(_nearby(chain, (bottom, top), steps)):
            check(x, y, trials.images)
            check(y, x, trials.images)
            progress(done / (steps + 1))
    condition = "the chain keeps its declared order, which was only sampled"
    return KeptOrder(2 * trials.draws, "its order was sampled", condition)


class _Trials:
    """Applies the random map to pairs a few times, with random uniform numbers."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.draws, self.chance = chain, 0, random.Random(0)
        self.pool = [self.chance.random() for _ in range(DRAWS_PER_STEP)]

    def images(self, *states: State) -> Iterator[tuple[State, ...]]:
        for _ in range(_TRIES_FOR_A_PAIR):
            self.pool[: self.draws] = (self.chance.random() for _ in range(self.draws))
            draws = [Shared([0, *self.pool]) for _ in states]
            moved = tuple(map(self.chain.step, states, draws))
            self.draws = max(self.draws, *(draw.uniforms[0] for draw in draws))
            yield moved


def _nearby(chain: Chain, ends: tuple[State, State], steps: int) -> Iterator[tuple[State, State]]:
    """Pairs that are one move apart, along runs from each end. A false order nearly always breaks on
    such a pair."""
    yield ends
    draw = sampler(0)
    for state in ends:
        for _ in range(steps // 2):
            state, before = chain.step(state, draw), state
            yield before, state
