"""What an author's update of a region sees."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from mixwell.engine.primitives import neighbor_values
from mixwell.errors import Declined
from mixwell.sealed.regions import Regions
from mixwell.sealed.trees import Case


@attrs.frozen(eq=False)
class RegionLayout:
    """Region r has the `cells` from `first_cell[r]` on. The k-th of all the cells has the neighbours
    `outside` its region from `first_outside[k]` on, unless those are `hidden`."""

    first_cell: Sequence[int]
    cells: Sequence[int]
    first_outside: Sequence[int]
    outside: Sequence[int]
    hidden: bool
    values: Sequence[int]

    @classmethod
    def of(cls, regions: Regions, values: Sequence[int], *, hidden: bool) -> RegionLayout:
        places = neighbors = np.zeros(0, int)
        if not hidden:
            places, neighbors, inside = regions.links()
            places, neighbors = places[inside < 0], neighbors[inside < 0]
        firsts = np.searchsorted(places, np.arange(len(regions.members) + 1))
        arrays = regions.starts, regions.members, firsts, neighbors
        first_cell, cells, first_outside, outside = (a.astype(np.int32).data for a in arrays)
        return cls(first_cell, cells, first_outside, outside, hidden, values)

    def places(self, region: int) -> tuple[Sequence[int], Sequence[int]]:
        """The region's cells, and the neighbours outside of each in turn."""
        first, end = self.first_cell[region], self.first_cell[region + 1]
        reads = self.outside[self.first_outside[first] : self.first_outside[end]]
        return self.cells[first:end], reads

    def patch(self, x: list[int], region: int) -> Patch:
        first = self.first_cell[region]
        return Patch(self.first_cell[region + 1] - first, x, self, first)


class Patch(NamedTuple):
    """All that `redraw` may know: its region's `size` cells, numbered from 0, and their neighbours.

    The fields after `size` are the engine's own.
    """

    size: int
    whole_state: list[int]
    layout: RegionLayout
    first: int

    def value(self, cell: int) -> int:
        return self.whole_state[self.layout.cells[self.place(cell)]]

    def set(self, cell: int, value: int) -> None:
        if value not in self.layout.values:
            raise ValueError("patch.set was given something that is not among the chain's values")
        self.whole_state[self.layout.cells[self.place(cell)]] = value

    def around(self, cell: int) -> Sequence[int]:
        """The values of the cell's neighbours outside the region."""
        if self.layout.hidden:
            raise ValueError("patch.around needs reads_boundary = True")
        starts, place = self.layout.first_outside, self.place(cell)
        return neighbor_values(
            self.whole_state, self.layout.outside, starts[place], starts[place + 1]
        )

    def place(self, cell: int) -> int:
        if not 0 <= cell < self.size:
            raise IndexError("the patch has no such cell")
        return self.first + cell


class LonePatch(Patch):
    """A patch that is in no state, for one case. The fields that would say where it is are refused."""

    _whole: Patch

    @classmethod
    def of(cls, case: Case, outside: Sequence[int], values: Sequence[int], *, hidden: bool) -> Self:
        """Cell k has `outside[k]` neighbours, whose values follow the cells' in the case."""
        size, firsts = len(outside), [0, *accumulate(outside)]
        layout = RegionLayout(
            [0, size], range(size), firsts, range(size, len(case)), hidden, values
        )
        patch = cls(size, [], layout, 0)
        patch._whole = layout.patch(list(case), 0)
        return patch

    def cells(self) -> Case:
        return tuple(self._whole.whole_state[: self.size])

    def __getattribute__(self, name: str) -> Any:
        if name in ("value", "set", "around"):
            return getattr(self._whole, name)
        if name in ("whole_state", "layout", "first", "place"):
            raise Declined(
                f"the update reads patch.{name}; a proof allows size, value, set and around"
            )
        return super().__getattribute__(name)
