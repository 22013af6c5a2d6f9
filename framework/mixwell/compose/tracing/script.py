"""The `draw` of a traced step, which follows a given path and then takes each first outcome."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from operator import index
from typing import Any, NamedTuple

from mixwell.engine.draws.expand import law
from mixwell.errors import OverBudget, TooManyDraws, Undecided
from mixwell.numbers import Number, identity_of, number
from mixwell.protocols import Item

# Plans are read by recursion.
DEEPEST = 100
_MANY_WEIGHTS = 32


class Asked(NamedTuple):
    """A draw's possible outcomes, in the order of a uniform number's quantiles. Equal draws have
    one object as their `chances`."""

    outcomes: Sequence[Any]
    chances: tuple[Number, ...]


def _key(value: Any) -> Hashable:
    value = index(value) if isinstance(value, int) else value
    return value if type(value) in (float, int) else identity_of(number(value))


class Script:
    """`log` gets each draw, and `path` has the position of its outcome at the same depth.

    A `refusal` is kept, as the step may catch it.
    """

    def __init__(self, widest: float) -> None:
        self.widest, self.path, self.log = widest, list[int](), list[Any]()
        self.onward = 0
        """The position of the outcome that is taken past the end of the path."""
        self.refusal: OverBudget | None = None
        self._asked: dict[Hashable, Asked] = {}
        self._last_many: tuple[Sequence[Any], Asked] | None = None

    def _outcome(self, asked: Asked) -> Any:
        depth = len(self.log)
        self.log.append(asked)
        if depth == len(self.path):
            if depth >= DEEPEST:
                self.refusal = TooManyDraws(
                    f"one branch of the step makes over {DEEPEST} draws and reads; a loop that "
                    "redraws until it succeeds can be written as one draw.choice"
                )
                raise self.refusal
            self.path.append(self.onward)
        return asked.outcomes[self.path[depth]]

    def integer(self, n: int) -> int:
        if (asked := self._asked.get(n := index(n))) is None:
            if n > self.widest:
                self.refusal = OverBudget(f"a draw has {n:,} outcomes, too many for the budget")
                raise self.refusal
            # An empty range gets the usual complaint.
            chance = Fraction(1, n) if n > 0 else law(lambda draw: draw.integer(n))[0]
            asked = self._asked[n] = Asked(range(n), (chance,) * n)
        return self._outcome(asked)  # type: ignore[no-any-return]

    def coin(self, p: Any) -> bool:
        if (asked := self._asked.get(key := ("coin", _key(p)))) is None:
            outcomes, chances = zip(*law(lambda draw: draw.coin(p)).items(), strict=True)
            asked = self._asked[key] = Asked(outcomes[::-1], chances[::-1])
        return self._outcome(asked)  # type: ignore[no-any-return]

    def weighted(self, weights: Sequence[Any]) -> int:
        if len(weights) > _MANY_WEIGHTS and self._last_many:
            with suppress(Undecided):
                if list(weights) == self._last_many[0]:
                    return self._outcome(self._last_many[1])  # type: ignore[no-any-return]
        if (asked := self._asked.get(key := tuple(map(_key, weights)))) is None:
            found = law(lambda draw: draw.weighted(weights))
            asked = self._asked[key] = Asked(tuple(found), tuple(found.values()))
        if len(weights) > _MANY_WEIGHTS:
            self._last_many = list(weights), asked
        return self._outcome(asked)  # type: ignore[no-any-return]

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.integer(len(items))]
