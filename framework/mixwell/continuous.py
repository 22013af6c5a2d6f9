"""Chains in continuous time. Each is a discrete chain and a clock."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import attrs

from mixwell.capabilities import Advice
from mixwell.engine.lazy import Lazy, split_laziness
from mixwell.errors import InputError, located
from mixwell.numbers import Numeral, exact
from mixwell.protocols import Chain, Draw, State, StateSpace
from mixwell.wrappers import Wrapper, chains_within

NO_STEPS = (
    "a chain in continuous time has no steps to hold, filter or combine; do that to a discrete "
    "chain, and make the result continuous"
)
_EXTREME = 10**100


class ContinuousChain(Wrapper):
    """Base of the chains that take a step of `base` whenever a Poisson clock of this `rate` rings.

    Such a chain refuses to `step`, so that nothing can take its times for steps.
    """

    first_state: State = None
    """Where runs begin by default, if that is not the space's `member()`."""

    if TYPE_CHECKING:

        @property
        def rate(self) -> Fraction: ...

    @property
    def space(self) -> StateSpace:
        return self.base.space

    def remedy(self) -> str:
        return Advice.of(split_laziness(self.base)[0]).remedy()

    def step(self, state: State, draw: Draw) -> NoReturn:
        raise InputError(NO_STEPS)

    @cached_property
    def discrete(self) -> Chain:
        """What bounds and samplers are given: `base`, held half of the time so that it has no
        period. At the rate `rings`, it is the same process."""
        return Lazy(self.base, Fraction(1, 2))

    @property
    def rings(self) -> Fraction:
        return 2 * self.rate


def clock_rate(value: Numeral) -> Fraction:
    if not Fraction(1, _EXTREME) <= (rate := exact(value)) <= _EXTREME:
        raise InputError("a clock's rate must be from 1e-100 to 1e100; change the unit of time")
    return rate


@attrs.frozen(slots=False)
class Continuous(ContinuousChain):
    """Any chain in continuous time: it steps when a clock of this `rate` rings.

    >>> import mixwell
    >>> flip = mixwell.chain_from_step(lambda x, draw: 1 - x, states=[0, 1])
    >>> mixwell.analyze(Continuous(flip), bounds="exact").mixing_time  # (ln 2)/2
    Bracket(lower=0.346573, upper=0.346574)
    """

    base: Chain = attrs.field()
    rate: Fraction = attrs.field(default=Fraction(1), converter=clock_rate)

    @base.validator
    def _is_discrete(self, _: object, base: Chain) -> None:
        if not isinstance(base, Chain) or isinstance(base, ContinuousChain):
            raise InputError("Continuous takes a chain in discrete time")


def timed(chain: Chain) -> ContinuousChain | None:
    """The chain, if it runs in continuous time. One that only wraps such a chain is refused."""
    outer, *inner = chains_within(chain)
    if any(isinstance(part, ContinuousChain) for part in inner):
        raise InputError(NO_STEPS)
    return outer if isinstance(outer, ContinuousChain) else None


def as_time(value: Numeral, name: str = "the time") -> float:
    with located(name):
        if not 0 <= (time := exact(value)) <= _EXTREME**2:
            raise InputError(f"it must be from 0 to 1e200, not {value}")
    return float(time)
