"""A local chain's regions, in groups that have the same patches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

from mixwell.budget import Budget
from mixwell.compose.all_graphs import stars_for
from mixwell.compose.asking import require_pure
from mixwell.engine.local.steppers import (
    Stepper,
)
from mixwell.errors import Declined
from mixwell.proofs.local.cases import Cases, Law, Pair
from mixwell.proofs.local.shapes import ShapedRegions
from mixwell.protocols import Coupling, Draw
from mixwell.spaces import Assignments

# The terms of a shape: a cell and a neighbour outside, two cells that are neighbours, and a cell
# whose neighbours outside are hidden.
OUTSIDE, INSIDE, EXPOSED = range(3)
Joint = Callable[[int, Pair, Draw], Pair]
"""From a group and two of its cases to their new cells."""


def require_own_space(chain: Stepper) -> None:
    space = chain.space
    fits = isinstance(space, Assignments) and stars_for(space.graph).n == chain.graph.n
    if not (fits and (space.values is chain.values or [*space.values] == [*chain.values])):
        raise Declined("the chain's space is not made of assignments of its values to its graph")


class Groups(ABC):
    """A subclass sorts the regions, and shows a case to the chain as a site or as a patch."""

    relabel = False
    """Whether the update is sure to treat all the values alike."""

    def __init__(self, chain: Stepper, budget: Budget) -> None:
        self.seal, self.budget = chain.seal, budget
        self.graph, self.values, self.allowed = chain.graph, chain.values, chain.seal.allowed
        self._cases, self._laws = dict[int, Cases](), dict[object, Law]()
        require_pure(chain)
        require_own_space(chain)

    def cases(self, group: int) -> Cases:
        if group not in self._cases:
            self._cases[group] = self._cases_of(group)
        return self._cases[group]

    @cached_property
    @abstractmethod
    def shapes(self) -> list[ShapedRegions]:
        """For each group."""

    @abstractmethod
    def _cases_of(self, group: int) -> Cases: ...

    @abstractmethod
    def joint(self, coupling: Coupling) -> Joint | None:
        """An author's coupling, if it is written on such patches."""
