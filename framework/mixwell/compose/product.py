"""Several chains side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product

import attrs

from mixwell.capabilities import Listing, NullModel
from mixwell.engine.lazy import Lazy, split_laziness
from mixwell.errors import InputError
from mixwell.protocols import Chain, Draw, State, StateSpace
from mixwell.spaces import describe
from mixwell.spaces.listed import each_state


@attrs.frozen
class Tuples:
    """A state of each space."""

    parts: tuple[StateSpace, ...]

    def __contains__(self, state: State) -> bool:
        fits = isinstance(state, tuple) and len(state) == len(self.parts)
        return fits and all(x in part for x, part in zip(state, self.parts, strict=True))

    def member(self) -> State:
        return tuple(part.member() for part in self.parts)

    def describe(self, state: State) -> object:
        return list(map(describe, self.parts, state))

    def least_log_size(self) -> float:
        return sum(Listing.of(part).least_log_size() for part in self.parts)


@attrs.frozen
class ListedTuples(Tuples):
    def states(self) -> Iterator[State]:
        return product(*(each_state(Listing.of(part)) for part in self.parts))


@attrs.frozen(init=False)
class Product:
    """The chain that steps one of its `factors`, picked uniformly. A state is a tuple of theirs.

    Each eigenvalue is the mean of one from each factor.

    >>> import mixwell
    >>> ring = mixwell.create("walk", graph="cycle:5")
    >>> mixwell.analyze(Product(ring, ring), bounds="exact").states
    25
    """

    factors: tuple[Chain, ...]

    def __init__(self, *factors: Chain) -> None:
        if not factors or not all(isinstance(factor, Chain) for factor in factors):
            raise InputError("a product takes one or more chains, as in Product(first, second)")
        object.__setattr__(self, "factors", factors)

    @cached_property
    def space(self) -> Tuples:
        parts = tuple(factor.space for factor in self.factors)
        return (ListedTuples if all(Listing.of(p).states for p in parts) else Tuples)(parts)

    @property
    def observed(self) -> Callable[[], State] | None:
        """The state that the factors' inputs show, if every factor has one."""
        parts = [NullModel.of(factor).observed for factor in self.factors]
        return (lambda: tuple(part() for part in parts if part)) if all(parts) else None

    def step(self, x: State, draw: Draw) -> State:
        k = draw.integer(len(self.factors))
        return (*x[:k], self.factors[k].step(x[k], draw), *x[k + 1 :])


def sole_factor(chain: Chain) -> Chain:
    """The chain without any product of one factor, which only puts each state in a tuple."""
    base, moving = split_laziness(chain)
    if type(base) is not Product or len(base.factors) > 1:
        return chain
    factor = sole_factor(base.factors[0])
    return factor if moving == 1 else Lazy(factor, 1 - moving)
