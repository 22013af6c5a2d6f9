"""The states on which laws are tried, smallest first, and the two ways in which a law can not pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice

from mixwell.capabilities import Listing
from mixwell.engine.draws.expand import Row, transitions
from mixwell.engine.running.step_errors import explained
from mixwell.errors import MixwellError, OverBudget, TooManyDraws
from mixwell.finite.enumeration import is_enumerable, require_listable
from mixwell.protocols import Chain, State, StateSpace
from mixwell.spaces import pair_text, state_text
from mixwell.spaces.listed import each_state

MOST_STATES = 1_500
_MOST_ENTRIES = 60_000


class Violation(AssertionError):
    """The error when a law is broken. `counterexample` holds the smallest states found to break it."""

    def __init__(self, message: str, **counterexample: object) -> None:
        super().__init__(message)
        self.counterexample = counterexample


class Untested(MixwellError):
    """The error when a law cannot be tried on this instance."""


def size_of(state: State) -> tuple[int, int, str]:
    parts = state if isinstance(state, tuple | frozenset) else (state,)
    return len(parts), sum(abs(part) for part in parts if type(part) is int), repr(state)


def listed(space: StateSpace) -> list[State] | None:
    """The states as the space lists them; None if it cannot, or has too many."""
    try:
        if not is_enumerable(space) or require_listable(space) > MOST_STATES:
            return None
    except OverBudget:
        return None
    every = each_state(Listing.of(space))
    return found if len(found := list(islice(every, MOST_STATES + 1))) <= MOST_STATES else None


class Subject:
    """A space, with its chain if there is one. Unless `complete`, only some states are tried."""

    def __init__(self, space: StateSpace, chain: Chain | None = None) -> None:
        self.space, self.chain, self._rows = space, chain, dict[State, Row]()

    def text(self, state: State) -> str:
        with suppress(Exception):
            return state_text(self.space, state)
        return repr(state)

    def pair(self, x: State, y: State, joint: str = "and") -> str:
        with suppress(Exception):
            return f" {joint} ".join(pair_text(self.space, x, y))
        return f"{x!r} {joint} {y!r}"

    @contextmanager
    def blaming(self, *states: State) -> Iterator[None]:
        try:
            yield
        except (Violation, Untested):
            raise
        except Exception as error:
            if isinstance(error, OverBudget) and not isinstance(error, TooManyDraws):
                raise Untested(str(error)) from None
            cause = str(error) if isinstance(error, MixwellError) else explained(error)
            where = self.pair(states[0], states[1]) if len(states) > 1 else self.text(states[0])
            raise Violation(
                f"at {where}, {cause}", **dict(zip("xy", states, strict=False))
            ) from error

    def row(self, state: State) -> Row:
        assert self.chain is not None
        if state not in self._rows:
            with self.blaming(state):
                self._rows[state] = transitions(self.chain, state)
        return self._rows[state]

    @cached_property
    def _found(self) -> tuple[list[State], bool]:
        if (states := listed(self.space)) is not None:
            return sorted(dict.fromkeys(states), key=size_of), True
        states, entries = [self.space.member()], 0
        if isinstance(states[0], tuple) and len(states[0]) > 2_000:
            raise Untested("the instance is too large; laws are best checked on a small one")
        known = set(states)
        for done, state in enumerate(states if self.chain else ()):
            if done >= MOST_STATES or entries > _MOST_ENTRIES:
                return states[:done], False
            with suppress(Violation):
                entries += len(row := self.row(state)) * (1 + size_of(state)[0] // 8)
                states += sorted(
                    (y for y in row if y not in known and y in self.space), key=size_of
                )
                known.update(row)
        return states, self.chain is not None and not is_enumerable(self.space)

    @property
    def states(self) -> list[State]:
        return self._found[0]

    @property
    def complete(self) -> bool:
        return self._found[1]

    @property
    def all_states(self) -> list[State]:
        if not self.complete:
            raise Untested(f"it needs every state listed, and at most {MOST_STATES:,} of them")
        return self.states

    def spread(self, most: int) -> list[State]:
        """The smallest states, and others from all through the list."""
        stride = 1 + 2 * len(self.states) // most if len(self.states) > most else 1
        return self.states[: most // 2] + self.states[most // 2 :: stride]

    def forbid(self, broken: Callable[[State], object], complaint: str) -> None:
        """Raise `Violation` at a state that is `broken`. The complaint may hold {x}."""
        for x in self.states:
            if broken(x):
                raise Violation(complaint.replace("{x}", self.text(x)), x=x)
