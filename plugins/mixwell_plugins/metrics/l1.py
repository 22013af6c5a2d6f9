"""The distance that adds up how far each cell has moved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import permutations

import mixwell
from mixwell import Cells, Chain, Declined, InputError, Listing, State, StateSpace


@mixwell.component
class L1:
    """The weighted sum of how far each cell has moved along its values.

    Adjacent states differ by one position at one cell, or at two if the total is fixed.
    """

    chain: Chain
    weights: tuple[Fraction, ...] | None = None
    """One for each cell, in order. By default they are searched for."""

    def __attrs_post_init__(self) -> None:
        if not isinstance(state := self.chain.space.member(), tuple):
            raise Declined("it is for states that are lists of whole numbers")
        if self.weights is not None and len(self.weights) != len(state):
            raise InputError(
                f"--weights needs one for each of {len(state)} cells, not {len(self.weights)}"
            )

    @cached_property
    def space(self) -> StateSpace:
        from mixwell.finite import listed_space

        return listed_space(self.chain)

    @cached_property
    def _values(self) -> Sequence[Sequence[int]]:
        if isinstance(self.space, Cells):
            return self.space.ranges.values
        if (listed := Listing.of(self.space).states) is None:
            raise Declined("l1 needs a space that has states()")
        return [sorted(set(column)) for column in zip(*listed(), strict=True)]

    @cached_property
    def lengths(self) -> Sequence[Fraction | int]:
        if self.weights is not None:
            return self.weights
        with suppress(Declined):
            found = mixwell.proofs.traced_contraction(mixwell.Problem(self.chain), by_position=True)
            return found.support.analysis.weights.tolist()  # type: ignore[union-attr,no-any-return]
        return [1] * len(self._values)

    @property
    def diameter(self) -> Fraction | int:
        return self.distance(*zip(*((one[0], one[-1]) for one in self._values), strict=True))

    @property
    def least_distance(self) -> Fraction | int:
        cells = zip(self.lengths, self._values, strict=True)
        return min((length for length, values in cells if len(values) > 1), default=1)

    def distance(self, x: State, y: State) -> Fraction | int:
        cells = zip(self.lengths, self._values, x, y, strict=True)
        return sum(
            w * abs(values.index(a) - values.index(b)) for w, values, a, b in cells if a != b
        )

    def adjacent(self, x: State) -> Iterator[State]:
        cells, ways = range(len(x)), list[dict[int, int]]()
        if getattr(self.space, "total", None) is None:
            ways = [{cell: rise} for cell in cells for rise in (-1, 1)]
        for way in ways or ({up: 1, down: -1} for up, down in permutations(cells, 2)):
            moved = {cell: self._values[cell].index(x[cell]) + rise for cell, rise in way.items()}
            if all(0 <= at < len(self._values[cell]) for cell, at in moved.items()):
                y = tuple(self._values[k][moved[k]] if k in moved else x[k] for k in cells)
                if y in self.space:
                    yield y
