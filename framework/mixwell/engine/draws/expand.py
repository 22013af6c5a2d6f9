"""The `draw` that replays a step over every branch, like an odometer, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from math import lcm
from operator import index
from typing import Any

from mixwell import limits
from mixwell.budget import check_clock
from mixwell.errors import InputError, OverBudget, StepError, TooManyDraws
from mixwell.numbers import Ball, Number, between, number, show, surely_positive
from mixwell.protocols import Chain, Coupling, Draw, Item, State

Row = dict[State, Number]
# A probability as an unreduced numerator and denominator: far quicker than a Fraction.
Chance = tuple[Any, int]
FOREIGN_RANDOMNESS = (
    "the step gave different results for the same draws; take all randomness from `draw`"
)


class _Wheel:
    """One draw of the current branch. `options` is None if it is uniform on 0 … size−1."""

    __slots__ = ("before", "chance", "options", "outcome", "position", "shape", "size")

    def __init__(
        self, before: Chance, shape: int, options: list[tuple[int, Chance]] | None
    ) -> None:
        self.before, self.shape, self.options = before, shape, options
        self.size = shape if options is None else len(options)
        self.position = self.outcome = -1
        self.chance = before[0], before[1] * shape
        self.turn()

    def turn(self) -> bool:
        self.position += 1
        if self.position == self.size:
            return False
        if self.options is None:
            self.outcome = self.position
        else:
            self.outcome, (top, bottom) = self.options[self.position]
            self.chance = self.before[0] * top, self.before[1] * bottom
        return True


class Odometer:
    """Replays the wheels that are set, and starts a new wheel for each further draw."""

    def __init__(self) -> None:
        self.wheels: list[_Wheel] = []
        self.depth = 0

    def _replay(self, shape: int) -> int:
        wheel = self.wheels[self.depth]
        if wheel.shape != shape:
            raise StepError(FOREIGN_RANDOMNESS)
        self.depth += 1
        return wheel.outcome

    def _start(self, shape: int, options: list[tuple[int, Chance]] | None) -> int:
        if self.depth == limits.DRAWS_PER_STEP:
            raise TooManyDraws(
                f"the step may never end: one branch makes over {self.depth:,} draws; "
                "a loop that redraws until it succeeds can be written as one draw.choice"
            )
        self.wheels.append(_Wheel(self.chance, shape, options))
        return self._replay(shape)

    @property
    def chance(self) -> Chance:
        return self.wheels[-1].chance if self.wheels else (1, 1)

    def integer(self, n: int) -> int:
        if self.depth < len(self.wheels):
            return self._replay(n)
        if not hasattr(n, "__index__") or n < 1:
            raise StepError(f"draw.integer needs a whole number from 1 up, not {n!r}")
        return self._start(index(n), None)

    def coin(self, p: Any) -> bool:
        if self.depth < len(self.wheels):
            return self._replay(-1) == 1
        p = _checked(p)
        rest = _checked(1 - p, p)
        return self._start(-1, _options((rest, p))) == 1

    def weighted(self, weights: Sequence[Any]) -> int:
        if self.depth < len(self.wheels):
            return self._replay(-1 - len(weights))
        options = _options([_checked(weight) for weight in weights])
        if not options:
            raise StepError("draw.weighted needs a positive weight")
        return self._start(-1 - len(weights), options)

    def choice(self, items: Sequence[Item]) -> Item:
        if not len(items):
            raise StepError("draw.choice needs at least one item")
        return items[self.integer(len(items))]


def _checked(value: Any, given: Any = None) -> Number:
    try:
        checked = number(value)
    except InputError as error:
        raise StepError(f"a draw was given a bad probability: {error}") from None
    if checked.arb < 0 if type(checked) is Ball else checked.numerator < 0:  # type: ignore[union-attr]
        shown = show(checked if given is None else given)
        raise StepError(f"a draw was given {shown} as a probability or weight")
    return checked


def _options(weights: Sequence[Any]) -> list[tuple[int, Chance]]:
    if not any(type(weight) is Ball for weight in weights):
        scale = lcm(*(weight.denominator for weight in weights))
        whole = [weight.numerator * (scale // weight.denominator) for weight in weights]
        total = sum(whole)
        return [(k, (weight, total)) for k, weight in enumerate(whole) if weight]
    # A ball that touches zero may be a real branch, so it stays.
    kept = [
        (k, w) for k, w in enumerate(weights) if (not w.arb.is_zero() if type(w) is Ball else w)
    ]
    total = sum(weight for _, weight in kept)
    if not surely_positive(total):
        return [(k, (between(0, 1), 1)) for k, _ in kept]
    return [(k, (weight / total, 1)) for k, weight in kept]


def branches(
    step: Callable[[Draw], Any], most: float = limits.BRANCHES_PER_STEP
) -> Iterator[tuple[Any, Chance]]:
    """The outcome and probability of each way in which the draws can fall."""
    draw = Odometer()
    wheels = draw.wheels
    for count in range(int(min(most, limits.BRANCHES_PER_STEP))):
        if not count % 8:
            check_clock()
        draw.depth = 0
        outcome = step(draw)
        if draw.depth != len(wheels):
            raise StepError(FOREIGN_RANDOMNESS)
        yield outcome, wheels[-1].chance if wheels else (1, 1)
        while wheels and not wheels[-1].turn():
            wheels.pop()
        if not wheels:
            return
    if most < limits.BRANCHES_PER_STEP:
        raise OverBudget(f"one step has over {most:,.0f} branches, too many for the budget")
    raise OverBudget(f"one step is past the limit of {limits.BRANCHES_PER_STEP:,} branches")


_fraction = lru_cache(maxsize=2**14)(Fraction)


def law(step: Callable[[Draw], Any], most: float = limits.BRANCHES_PER_STEP) -> Row:
    """The exact law of what `step(draw)` returns, as a mapping. It may have `most` branches.

    >>> law(lambda draw: draw.integer(2) + draw.coin(0.25))
    {0: Fraction(3, 8), 1: Fraction(1, 2), 2: Fraction(1, 8)}
    """
    sums: dict[Any, Chance] = {}
    for outcome, chance in branches(step, most):
        try:
            earlier = sums.get(outcome)
        except TypeError:
            kind = type(outcome).__name__
            advice = "; return a tuple, or give start= as a list" if kind == "list" else ""
            raise StepError(
                f"a step returned a {kind}, but states must be hashable{advice}"
            ) from None
        if earlier is None:
            sums[outcome] = chance
        elif earlier[1] == chance[1]:
            sums[outcome] = earlier[0] + chance[0], chance[1]
        else:
            scale = lcm(earlier[1], chance[1])
            top = earlier[0] * (scale // earlier[1]) + chance[0] * (scale // chance[1])
            sums[outcome] = top, scale
    if len(sums) == 1:
        return dict.fromkeys(sums, Fraction(1))
    return {
        outcome: _fraction(top, bottom) if type(top) is int else top / bottom
        for outcome, (top, bottom) in sums.items()
    }


def transitions(chain: Chain, state: State) -> Row:
    """The `state`'s row of the transition matrix, as a mapping to fractions or balls."""
    step = chain.step
    return law(lambda draw: step(state, draw))


def joint_step(coupling: Coupling, x: State, y: State, draw: Draw) -> tuple[State, State]:
    """One step of a coupling. Equal states step once and stay equal."""
    if x == y:
        moved = coupling.chain.step(x, draw)
        return moved, moved
    pair = coupling.step(x, y, draw)
    if type(pair) is not tuple or len(pair) != 2:
        raise StepError(f"a coupling's step must return the pair (x, y), not {pair!r}")
    return pair


def joint_transitions(coupling: Coupling, x: State, y: State) -> Row:
    """The exact law of the pair after one step of the `coupling` from (x, y), as a mapping."""
    return law(lambda draw: joint_step(coupling, x, y, draw))
