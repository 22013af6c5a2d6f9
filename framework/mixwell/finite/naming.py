"""States as their user knows them: a vertex or a matrix's row by its name, and others as they are."""

from __future__ import annotations

import re
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np

from mixwell.distributions import as_law
from mixwell.errors import InputError
from mixwell.finite.chances import Amount
from mixwell.graph import Array
from mixwell.protocols import State
from mixwell.spaces.listed import at_rest, describe, name_of

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain

Name: TypeAlias = State


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;:()\[\]{}'\"]+", text))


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

    def _lookup(self, name: Name) -> int | None:
        array, name = self.finite.states.array, at_rest(name)
        if array is None or array.ndim == 1 or "positions" in vars(self):
            return self.positions.get(name)
        if not (isinstance(name, tuple) and len(name) == array.shape[1]):
            return None
        return next(iter(np.flatnonzero((array == name).all(axis=1)).tolist()), None)

    def locate(self, name: Name) -> int:
        """Text is also matched with how each state is written, whatever its brackets and commas."""
        if (found := self._lookup(name)) is not None:
            return found
        if isinstance(name, str) and (found := self._by_text(_words(name))) is not None:
            return found
        example = self.finite.text(0)
        raise InputError(f"{str(name)[:200]!r} is not a state of this chain; one is {example}")

    def _by_text(self, words: tuple[str, ...]) -> int | None:
        # Where states are shown as lists of vertices' names, numbers must not pass for positions.
        raw = not isinstance(describe(self.space, self.finite.states[0]), list)
        numbers = raw and all(re.fullmatch(r"-?\d{1,18}", word) for word in words)
        if numbers and (found := self._lookup(tuple(map(int, words)))) is not None:
            return found
        written = (str(describe(self.space, state)) for state in self.finite.states)
        alike = [position for position, text in enumerate(written) if _words(text) == words]
        if len(alike) > 1:
            raise InputError(f"{' '.join(words)!r} could mean several states")
        return next(iter(alike), None)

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
        """One state, or a mapping from states to probabilities."""
        if not isinstance(start, Mapping):
            return {self.locate(start): Fraction(1)}
        _ = self.positions
        law: dict[int, Fraction] = {}
        for name, p in as_law(start).items():
            position = self.locate(name)
            law[position] = law.get(position, 0) + p
        return law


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
