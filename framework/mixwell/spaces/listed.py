"""Spaces given by a list, by a start, or by the vertices of a graph."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import takewhile
from numbers import Real
from operator import eq

import attrs
import numpy as np

from mixwell.budget import check_clock
from mixwell.capabilities import Listing, Wording
from mixwell.errors import InputError
from mixwell.graph import Array, Graph
from mixwell.protocols import State, StateSpace
from mixwell.spaces.automorphisms import automorphisms

_LONGEST_TEXT, _BRIEF_TEXT = 200, 48


def at_rest(state: State) -> State:
    """The tuple that a list or an array stands for, or any other `state` as it is."""
    if isinstance(state, np.ndarray | np.generic):
        state = state.tolist()
    return tuple(state) if isinstance(state, list) else state


def each_state(listing: Listing) -> Iterator[State]:
    """A space's states, whether it lists them singly or in blocks."""
    if listing.states:
        yield from listing.states()
    elif listing.blocks:
        for block in listing.blocks():
            check_clock()
            yield from map(at_rest, block)


def describe(space: StateSpace, state: State) -> object:
    """The `state` in the user's own words, if the `space` has any, and otherwise as it is."""
    in_words = Wording.of(space).describe
    return in_words(state) if in_words else state


def name_of(space: StateSpace, state: State) -> State:
    """A vertex or a matrix's row by its label, and any other state as it is."""
    if type(state) is int and isinstance(name := describe(space, state), Hashable):
        return name
    return state


def state_named(space: StateSpace, name: State) -> State:
    """The inverse of `name_of`. Where no label is a number, a number stands for a position."""
    name, states = at_rest(name), Listing.of(space).states
    if states and Wording.of(space).describe and type(space.member()) is int:
        if type(name) is int and name in space and name_of(space, name) == name:
            return name
        labels = {name_of(space, state): state for state in states()}
        if isinstance(name, Hashable) and name in labels:
            return labels[name]
        if type(name) is not int or any(isinstance(label, Real) for label in labels):
            example = next(iter(labels))
            raise InputError(f"{str(name)[:200]} is not a state of this chain; one is {example!r}")
    if name not in space:
        raise InputError(f"{str(name)[:200]} is not a state of this chain")
    return name


def state_text(space: StateSpace, state: State) -> str:
    """A `state` of a `space` as text that fits within a line."""
    return _cut(_whole_text(describe(space, state)))


def brief_text(space: StateSpace, state: State) -> str:
    """The state in a few words. A long one is summed up by its values.

    >>> brief_text(Reachable(()), (0,) * 60), brief_text(Reachable(()), (0,) * 59 + (7,))
    ('all 0', 'a state with 59 × 0 and 1 × 7')
    """
    text = state_text(space, state)
    if len(text) <= _BRIEF_TEXT or not isinstance(state, tuple):
        return text
    counts = Counter(state).most_common()
    if len(counts) > 4 or isinstance(describe(space, state), list):
        return text[: _BRIEF_TEXT - 1] + "…"
    if len(counts) == 1:
        return f"all {state[0]}"
    return "a state with " + " and ".join(f"{count:,} × {value}" for value, count in counts)


def pair_text(space: StateSpace, x: State, y: State) -> tuple[str, str]:
    """Two states of a `space` as short texts. Long ones are cut down to where they differ.

    >>> pair_text(Reachable(()), (0,) * 99 + (1,), (0,) * 100)
    ('{…, position 99: 1, …}', '{…, position 99: 0, …}')
    """
    return told_apart(describe(space, x), describe(space, y))


def told_apart(x: object, y: object) -> tuple[str, str]:
    """As `pair_text`, for states that have been put into words."""
    one, other = _whole_text(x), _whole_text(y)
    if max(len(one), len(other)) <= _LONGEST_TEXT or one == other:
        return _cut(one), _cut(other)
    if isinstance(x, tuple | list) and isinstance(y, tuple | list) and len(x) == len(y):
        x, y = ({f"position {k}": item for k, item in enumerate(side)} for side in (x, y))
    if isinstance(x, Mapping) and isinstance(y, Mapping) and x.keys() == y.keys():
        keys = [key for key in x if x[key] != y[key]]
        one, other = (
            "{…, " + "".join(f"{key}: {side[key]}, " for key in keys) + "…}" for side in (x, y)
        )
    alike = sum(1 for _ in takewhile(bool, map(eq, one, other)))
    if alike > _LONGEST_TEXT // 2:
        one, other = (f"…{text[alike - _LONGEST_TEXT // 5 :]}" for text in (one, other))
    return _cut(one), _cut(other)


def _whole_text(shown: object) -> str:
    if isinstance(shown, Mapping):
        return "{" + ", ".join(f"{name}: {value}" for name, value in shown.items()) + "}"
    return str(shown)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _ordered_set(states: Iterable[State]) -> dict[State, None]:
    return dict.fromkeys(map(at_rest, states))


@attrs.frozen(eq=False)
class Listed:
    """The space of exactly the states that are given."""

    _states: dict[State, None] = attrs.field(converter=_ordered_set, repr=False)

    def __contains__(self, state: State) -> bool:
        return state in self._states

    def member(self) -> State:
        if not self._states:
            raise InputError("the list of states is empty")
        return next(iter(self._states))

    def states(self) -> Iterable[State]:
        return self._states


@attrs.frozen
class Reachable:
    """The space of whatever states the chain reaches from `start`."""

    start: State = attrs.field(converter=at_rest)
    known: frozenset[State] | None = attrs.field(default=None, eq=False, repr=False)
    """The states that it reaches, if they have been found."""

    def __contains__(self, state: State) -> bool:
        return self.known is None or state in self.known

    def member(self) -> State:
        return self.start


@attrs.frozen
class Vertices:
    """The space of the vertices 0 … n−1 of a `graph`, shown by their names."""

    graph: Graph

    def __contains__(self, state: State) -> bool:
        return isinstance(state, int) and 0 <= state < self.graph.n

    def member(self) -> int:
        return 0

    def states(self) -> Iterable[int]:
        return range(self.graph.n)

    def blocks(self) -> Iterator[Array]:
        yield np.arange(self.graph.n)

    def least_log_size(self) -> float:
        return math.log(self.graph.n)

    def symmetries(self) -> Iterable[Callable[[Array], Array]]:
        return (permutation.take for permutation in automorphisms(self.graph))

    def describe(self, state: int) -> object:
        return self.graph.names[state]
