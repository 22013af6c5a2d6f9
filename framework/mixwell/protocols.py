"""The five protocols, and the `draw` that every step takes its randomness from.

Nothing inherits from these: an object fits by having the members. `mixwell.capabilities` lists
what a component may add.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, runtime_checkable

if TYPE_CHECKING:
    from mixwell.numbers import Number
    from mixwell.problem import Problem
    from mixwell.results import Result

State: TypeAlias = Any
"""Any hashable value. Kernels use whole numbers, or tuples of them."""

Item = TypeVar("Item")


class Draw(Protocol):
    """A step's only source of randomness. Successive draws are independent."""

    def integer(self, n: int) -> int:
        """A whole number, uniform on 0 … n−1."""

    def coin(self, p: Any) -> bool:
        """True with probability p."""

    def weighted(self, weights: Sequence[Any]) -> int:
        """An index, with probability proportional to its weight."""

    def choice(self, items: Sequence[Item]) -> Item:
        """The item at a uniform position."""


@runtime_checkable
class StateSpace(Protocol):
    """A finite set of states.

    Law: `member() in space`.
    """

    def __contains__(self, state: State) -> bool: ...

    def member(self) -> State:
        """Any one state. Raises `InputError` if there is none."""


@runtime_checkable
class Chain(Protocol):
    """A Markov chain: a `space` of states, and one `step`.

    Laws: a step from the space stays in it, ends, and depends on nothing but the state and what
    `draw` returns.
    """

    @property
    def space(self) -> StateSpace: ...

    def step(self, state: State, draw: Draw) -> State:
        """The next state."""


@runtime_checkable
class Coupling(Protocol):
    """One joint step of two copies of a chain.

    Law: each side, seen alone, moves as `chain.step` does. This must hold on the adjacent pairs of
    the metric in use, and on all pairs if the coupling sets `all_pairs = True`. The engine moves
    equal states itself, once for both, so `step` only sees unequal ones.
    """

    @property
    def chain(self) -> Chain: ...

    def step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        """The next pair."""


@runtime_checkable
class Metric(Protocol):
    """A distance between states. It need not be symmetric.

    Laws: adjacent states are a positive distance apart, and `distance(x, y)` is the length of the
    shortest path of adjacent states from x to y. Between unequal states it is at least
    `least_distance` and at most `diameter`.
    """

    @property
    def space(self) -> StateSpace:
        """The chain's space, or a larger one on which its step is defined."""

    @property
    def diameter(self) -> Number: ...

    @property
    def least_distance(self) -> Number: ...

    def distance(self, x: State, y: State) -> Number: ...

    def adjacent(self, x: State) -> Iterable[State]:
        """Every y for which (x, y) is an adjacent pair."""


@runtime_checkable
class Bound(Protocol):
    """An argument about the mixing time, whose `evaluate` turns a `Problem` into a `Result`.

    Law: the true mixing time lies between the result's `lower` and `upper`, as surely as its
    `evidence` says.
    """

    def evaluate(self, problem: Problem) -> Result:
        """The `Result` for the `problem`. Check every hypothesis, and decline if one fails."""
