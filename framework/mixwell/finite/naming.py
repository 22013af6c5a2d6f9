"""States as their user knows them: a vertex or a matrix's row by its name, and others as they are."""

from __future__ import annotations

from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.finite.chances import Amount
from mixwell.graph import Array
from mixwell.protocols import State
from mixwell.spaces.listed import at_rest, name_of
from mixwell.start import Start, StateNames, as_start

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain

Name: TypeAlias = State


class Names:
    def __init__(self, finite: FiniteChain) -> None:
        self.finite, self.space = finite, finite.chain.space

    def __getitem__(self, position: int) -> Name:
        return name_of(self.space, self.finite.states[position])

    @cached_property
    def all(self) -> Sequence[Name]:
        return [name_of(self.space, state) for state in self.finite.states]

    @cached_property
    def positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.all)}

    @cached_property
    def _known(self) -> StateNames:
        return StateNames(self.space)

    def locate(self, name: Name) -> int:
        """Text is also matched with how each state is written, whatever its brackets and commas."""
        return next(iter(Start({self._known.state(name): Fraction(1)}, "").positions(self.finite)))

    def locate_set(self, names: Name | set[Name] | Callable[[Name], bool]) -> Array:
        """One state, a set of them, or those for which a function is true."""
        if callable(names):
            found = [position for position, name in enumerate(self.all) if names(name)]
        else:
            found = list(map(self.locate, names if isinstance(names, set | frozenset) else [names]))
        if not found:
            raise InputError("the set of states is empty")
        return np.unique(found)

    def law(self, start: Name | Mapping[Name, Amount]) -> dict[int, Fraction]:
        """One state, or a law on states, in any form that `analyze` takes."""
        return as_start(self.space, start).positions(self.finite)


@attrs.frozen(eq=False, repr=False)
class ByState(Mapping[Name, Amount]):
    """A number for each state, or for those at the positions `members`. `array` has them in order."""

    names: Names
    array: Array
    members: Array | None = None

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Name]:
        if self.members is None:
            return iter(self.names.all)
        return map(self.names.__getitem__, self.members.tolist())

    def __getitem__(self, name: Name) -> Amount:
        position = self.names.positions[at_rest(name)]
        if self.members is not None:
            if not len(found := np.flatnonzero(self.members == position)):
                raise KeyError(name)
            position = int(found[0])
        amount: Amount = self.array.item(position)
        return amount

    def items(self) -> ItemsView[Name, Amount]:
        return dict(zip(self, self.array.tolist(), strict=True)).items()

    def __repr__(self) -> str:
        return repr(dict(self.items())) if len(self) <= 100 else f"<{len(self):,} values by state>"
