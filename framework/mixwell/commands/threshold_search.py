"""Finds where proofs end among an option's values: by a ladder from one value, and then bisection."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction

import attrs

from mixwell.errors import Declined, InputError, MixwellError, OverBudget
from mixwell.numbers import exact, log

_DIGITS = 4
_SMALLEST, _LARGEST = Fraction(1, 2**30), Fraction(2**24)
_HAIR = Fraction(1, 10**40)
# A range is tried at this many values each way from its middle.
_RUNGS = 4
Value = int | Fraction


@attrs.frozen
class Attempt:
    """At one value: why no proof was found, if none was. There may not even be a chain.

    `bound` names the theorem that gave the proof, if one did. `refusals` are by the bound's name.
    """

    refusal: MixwellError | None
    instance: Mapping[str, object] | None = None
    steps: int | None = None
    how: str = ""
    bound: str | None = None
    refusals: Mapping[str, Declined] = attrs.field(factory=dict)

    @property
    def unfinished(self) -> tuple[str, ...]:
        """The bounds that were over the budget, and so neither held nor failed."""
        return tuple(name for name, why in self.refusals.items() if isinstance(why, OverBudget))

    @property
    def proved(self) -> bool:
        return self.refusal is None

    @property
    def over_budget(self) -> bool:
        return isinstance(self.refusal, OverBudget)

    @property
    def contraction(self) -> Fraction | float:
        """Of the best argument that failed."""
        details = self.refusal.details if isinstance(self.refusal, Declined) else {}
        rate: Fraction | float = details.get("contraction", math.inf)
        return rate


@attrs.frozen
class Edge:
    """`inside` has a proof. `outside` is beyond it on the `side` "least" or "most", and has none."""

    inside: Value
    outside: Value | None
    side: str


@attrs.define
class Search:
    """Over whole numbers, or else those of four digits; between the two `ends`, or else above 0."""

    _make_attempt: Callable[[Value], Attempt]
    whole: bool
    ends: tuple[Value, Value] | None
    tried: dict[Value, Attempt] = attrs.field(factory=dict, init=False)

    def attempt(self, value: Value) -> Attempt:
        if value not in self.tried:
            self.tried[value] = self._make_attempt(value)
        return self.tried[value]

    def edge(self, guess: Value | float | None, side: str | None) -> Edge | None:
        """One edge of the proved values, which is expected near `guess` and on that `side`."""
        anchor = self._anchor(guess)
        ladders, found = self._ladders(anchor), None
        # A range may hold an edge on the side that was not expected.
        sides = ["most", "least"] if side == "most" else ["least", "most"]
        for edge in self._edges(anchor, ladders, sides[:1] if side and not self.ends else sides):
            has_chain = edge.outside is not None and self.tried[edge.outside].instance is not None
            if found is None or has_chain:
                found = edge
            # Where the chain itself ends says less than where its proofs do, so look the other way.
            if has_chain or not self.attempt(anchor).proved:
                break
        if found is None and self.attempt(anchor).proved:
            side = side or ("least" if self.whole else "most")
            return Edge(ladders[side][-1], None, side)
        return None if found is None else self._bisected(found)

    def limit(self, edge: Edge) -> Value | None:
        """The simplest value at the edge, if the contraction passes through 1 just there.

        A contraction that was only rounded up to 1 is still 1 a little further on.
        """
        if (simplest := edge.outside) is None:
            return None
        if not self.whole:
            simplest = _simplest_between(*map(Fraction, sorted((edge.inside, simplest))))
        if self.attempt(simplest).contraction != 1:
            return None
        onward = (1 if self.whole else _HAIR) * (1 if edge.side == "most" else -1)
        return simplest if 1 < self.attempt(simplest + onward).contraction < math.inf else None

    def _on_grid(self, value: Fraction) -> Value:
        if self.whole:
            return math.floor(value)
        if abs(value) < _SMALLEST / 2:
            return Fraction(0)
        step = Fraction(10) ** (math.floor(log(abs(value)) / math.log(10) + 1e-12) + 1 - _DIGITS)
        return value // step * step

    def _between(self, one: Value, other: Value) -> Value | None:
        middle = self._on_grid(Fraction(one + other, 2))
        return middle if min(one, other) < middle < max(one, other) else None

    def _anchor(self, guess: Value | float | None) -> Value:
        anchor = self._on_grid(exact(guess or 1))
        if self.ends is None:
            return anchor if anchor > 0 else 1
        if guess is not None and self.ends[0] <= anchor <= self.ends[1]:
            return anchor
        return max(self.ends[0], self._on_grid(Fraction(sum(self.ends), 2)))

    def _ladders(self, anchor: Value) -> dict[str, list[Value]]:
        """The values to try from the anchor, toward the "least" and toward the "most"."""
        if ends := self.ends:
            ladders = {}
            for side, end in zip(("least", "most"), ends, strict=True):
                inner = (anchor + Fraction(k, _RUNGS) * (end - anchor) for k in range(1, _RUNGS))
                rungs = [anchor, *map(self._on_grid, inner), end]
                ladders[side] = [v for v in dict.fromkeys(rungs) if ends[0] <= v <= ends[1]]
            return ladders
        down, up = [anchor], [anchor]
        while down[-1] > (1 if self.whole else _SMALLEST):
            down.append(self._on_grid(Fraction(down[-1], 2)))
        while up[-1] < _LARGEST:
            up.append(self._on_grid(Fraction(2 * up[-1])))
        return {"least": down, "most": up}

    def _edges(
        self, anchor: Value, ladders: Mapping[str, list[Value]], sides: list[str]
    ) -> Iterator[Edge]:
        """The nearest one on each side, between two rungs."""
        if not (inside := self.attempt(anchor).proved):
            ladders = {"least": ladders["most"], "most": ladders["least"]}
        untried = {side: ladders[side] for side in sides}
        for rung in range(1, max(map(len, untried.values()))):
            for side, rungs in list(untried.items()):
                if rung >= len(rungs):
                    continue
                near, far = rungs[rung - 1], rungs[rung]
                if not inside:
                    near, far = self._short_of_the_budget(near, far)
                if self.attempt(far).proved != inside:
                    yield Edge(near, far, side) if inside else Edge(far, near, side)
                    del untried[side]

    def _short_of_the_budget(self, near: Value, far: Value) -> tuple[Value, Value]:
        """Proofs may lie between a value that fails and one that has too many cases to try."""
        while self.attempt(far).over_budget and not self.attempt(near).over_budget:
            if (middle := self._between(near, far)) is None:
                break
            if self.attempt(middle).proved or self.attempt(middle).over_budget:
                far = middle
            else:
                near = middle
        return near, far

    def _bisected(self, edge: Edge) -> Edge:
        inside, outside = edge.inside, edge.outside
        while outside is not None and (middle := self._between(inside, outside)) is not None:
            inside, outside = (middle, outside) if self.attempt(middle).proved else (inside, middle)
        return Edge(inside, outside, edge.side)


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction of least denominator, by continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def range_of(text: str, *, whole: bool) -> tuple[Value, Value]:
    low, dots, high = text.partition("..")
    if not dots or ":" in high:
        raise InputError(f"--vary takes OPTION or OPTION=LOW..HIGH, such as beta=0..2, not {text}")
    ends = exact(low), exact(high)
    if not ends[0] < ends[1] or (whole and any(end.denominator != 1 for end in ends)):
        kind = "whole number" if whole else "number"
        raise InputError(f"the range {text} must go from one {kind} to a larger one")
    return (int(ends[0]), int(ends[1])) if whole else ends
