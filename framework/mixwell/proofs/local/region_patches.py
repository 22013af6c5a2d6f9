"""The patches of a chain that redraws regions by its author's own rule."""

from __future__ import annotations

from functools import cache, cached_property, partial
from types import SimpleNamespace
from typing import NoReturn, cast

import numpy as np

from mixwell.budget import Budget
from mixwell.capabilities import Pairing
from mixwell.compose.region_chain import RegionChain
from mixwell.engine.local.patches import Patch, RegionLayout
from mixwell.errors import Declined
from mixwell.proofs.local.cases import Case, Cases, Pair
from mixwell.proofs.local.groups import EXPOSED, INSIDE, OUTSIDE, Groups, Joint
from mixwell.proofs.local.shapes import FURTHER, ShapedRegions, require_sorting, shapes_of
from mixwell.protocols import Coupling, Draw

_MOST_BRANCHES = 10_000


class RegionPatches(Groups):
    """With `exposed`, only the first cell of a region is taken to have all its neighbours in it."""

    def __init__(self, chain: RegionChain, budget: Budget, *, exposed: bool = False) -> None:
        super().__init__(chain, budget)
        self.chain, self._exposed, self._hidden = chain, exposed, not chain.reads_boundary

    @cached_property
    def shapes(self) -> list[ShapedRegions]:
        regions = self.chain.regions
        require_sorting(int(self.graph.degrees[regions.members].sum(dtype=np.int64)), self.budget)
        places, neighbors, inside = regions.links()
        pairs = np.zeros(len(places), bool) if self._hidden else inside < 0
        marked = np.zeros(0, int)
        if self.allowed is not None:
            pairs |= inside > places
            if self._hidden and self._exposed:
                marked = np.setdiff1d(np.arange(len(regions.members)), regions.starts)
            elif self._hidden:
                marked = np.unique(places[inside < 0])
        labels = np.where(inside[pairs] < 0, OUTSIDE, INSIDE)
        labels = np.column_stack([labels, np.full(len(labels), FURTHER)])
        ends = np.column_stack([regions.members[places[pairs]], neighbors[pairs]])
        return shapes_of(
            regions,
            np.r_[regions.owners[places[pairs]].repeat(2), regions.owners[marked]],
            np.r_[labels.ravel(), np.full(len(marked), EXPOSED)],
            np.r_[ends.ravel(), regions.members[marked]],
            self.budget,
        )

    def _cases_of(self, group: int) -> Cases:
        places = self.shapes[group].shape.size
        redraw = partial(self._redraw, self._layout(group))
        cases = Cases(self.values, places, redraw, shared=self._laws)
        cases.probe((self.values[0],) * places, _MOST_BRANCHES)
        return cases

    def joint(self, coupling: Coupling) -> Joint | None:
        if (redraw_patches := Pairing.of(coupling).redraw_patches) is None:
            return None
        layout_of = cache(self._layout)

        def joint(group: int, pair: Pair, draw: Draw) -> Pair:
            layout, (x, y) = layout_of(group), map(list, pair)
            redraw_patches(_patch(layout, x), _patch(layout, y), draw)
            return tuple(x[: len(layout.cells)]), tuple(y[: len(layout.cells)])

        return joint

    def _redraw(self, layout: RegionLayout, case: Case, draw: Draw) -> Case:
        self.chain.redraw(_patch(layout, x := list(case)), draw)
        return tuple(x[: len(layout.cells)])

    def _layout(self, group: int) -> RegionLayout:
        """For a state that is just the patch."""
        shape = self.shapes[group].shape
        links = [places for label, places in shape.terms if label == OUTSIDE]
        cells, outside = np.array(links, int).reshape(-1, 2).T
        firsts = np.searchsorted(cells, np.arange(shape.cells + 1)).tolist()
        return RegionLayout(
            [0, shape.cells],
            range(shape.cells),
            firsts,
            outside.tolist(),
            self._hidden,
            self.values,
        )


class _Offered(SimpleNamespace):
    """A patch without the engine's own fields. In a run they say where it is, and hold the state."""

    def __getattr__(self, name: str) -> NoReturn:
        raise Declined(f"the update reads patch.{name}; a proof allows size, value, set and around")


def _patch(layout: RegionLayout, x: list[int]) -> Patch:
    full = layout.patch(x, 0)
    return cast(Patch, _Offered(size=full.size, value=full.value, set=full.set, around=full.around))
