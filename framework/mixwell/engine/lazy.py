"""Lazy versions of chains and couplings."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from types import MethodType
from typing import TypeVar, cast

import attrs

from mixwell.capabilities import Pairing
from mixwell.engine.kernel import Kernel, is_kernel
from mixwell.errors import InputError
from mixwell.numbers import Numeral, exact, show
from mixwell.protocols import Chain, Coupling, Draw, State, StateSpace
from mixwell.wrappers import Wrapper

Step = TypeVar("Step", bound=Callable[..., object])


def _hold_probability(value: Numeral) -> Fraction:
    hold = exact(value)
    if not 0 <= hold < 1:
        raise InputError(f"--lazy must be at least 0 and less than 1, not {show(hold)}")
    return hold


def step_like(method: Step, wrapped_step: object) -> Step:
    """The bound `method`, marked as a kernel exactly if the `wrapped_step` that it calls is one."""
    if is_kernel(wrapped_step) and isinstance(method, MethodType):
        return cast(Step, MethodType(Kernel(method.__func__), method.__self__))
    return method


@attrs.frozen
class Lazy(Wrapper):
    """The chain that holds with probability `hold`, and otherwise steps as `base` does."""

    base: Chain
    hold: Fraction = attrs.field(converter=_hold_probability)

    @property
    def space(self) -> StateSpace:
        return self.base.space

    @cached_property
    def odds(self) -> tuple[Fraction, Fraction]:
        # As weights, not a coin, both stay accurate in floats when one is tiny.
        return self.hold, 1 - self.hold

    @cached_property
    def step(self) -> Callable[[State, Draw], State]:
        return step_like(self._hold_or_step, self.base.step)

    def _hold_or_step(self, x: State, draw: Draw) -> State:
        return self.base.step(x, draw) if draw.weighted(self.odds) else x


@attrs.frozen
class LazyCoupling:
    """A coupling of a lazy chain: both sides hold together, or move as `base` has them move."""

    chain: Lazy
    base: Coupling

    @property
    def all_pairs(self) -> bool:
        return Pairing.of(self.base).all_pairs

    @cached_property
    def step(self) -> Callable[[State, State, Draw], tuple[State, State]]:
        return step_like(self._hold_or_step, self.base.step)

    def _hold_or_step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        return self.base.step(x, y, draw) if draw.weighted(self.chain.odds) else (x, y)


def split_laziness(chain: Chain) -> tuple[Chain, Fraction]:
    """The chain inside all `Lazy` wrappers, and the probability that it gets to move."""
    moving = Fraction(1)
    while type(chain) is Lazy:
        moving *= 1 - chain.hold
        chain = chain.base
    return chain, moving


def lift(coupling: Coupling, chain: Chain) -> Coupling:
    """The coupling for `chain`, given one for it or for the chain inside its `Lazy` wrappers."""
    if type(chain) is Lazy and type(coupling.chain) is not Lazy:
        return LazyCoupling(chain, lift(coupling, chain.base))
    return coupling
