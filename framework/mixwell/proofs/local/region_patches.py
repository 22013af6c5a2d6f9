"""The patches of a chain that redraws regions by its author's own rule."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np
from typing_extensions import override

from mixwell.budget import Budget
from mixwell.engine.local.coupled import CoupledRegions, local_form
from mixwell.engine.local.patches import LonePatch
from mixwell.engine.local.steppers import (
    RegionStepper,
)
from mixwell.proofs.local.cases import Case, Cases, Law, Pair, width_of
from mixwell.proofs.local.groups import EXPOSED, INSIDE, OUTSIDE, Groups, Joint
from mixwell.proofs.local.shapes import FURTHER, ShapedRegions, require_sorting, shapes_of
from mixwell.protocols import Coupling, Draw
from mixwell.sealed.trees import Tree, law_of


class RegionPatches(Groups):
    """With `exposed`, only the first cell of a region is taken to have all its neighbours in it."""

    def __init__(self, chain: RegionStepper, budget: Budget, *, exposed: bool = False) -> None:
        super().__init__(chain, budget)
        assert chain.own is not None
        self._exposed, self._hidden = exposed, chain.own.code.layout.hidden
        self._read = cache(self._places_read)

    @cached_property
    def shapes(self) -> list[ShapedRegions]:
        regions = self.seal.regions
        assert regions is not None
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

    def _places_read(self, group: int) -> tuple[list[int], list[int]]:
        """The places in the order of the seal's cases, and how many each cell has outside."""
        shape = self.shapes[group].shape
        links = [places for label, places in shape.terms if label == OUTSIDE]
        cells, outside = np.array(links, int).reshape(-1, 2).T
        counts = np.bincount(cells, minlength=shape.cells).tolist()
        return [*range(shape.cells), *outside.tolist()], counts

    def _as_sealed(self, group: int, case: Case) -> Case:
        return tuple(case[place] for place in self._read(group)[0])

    def _tree(self, group: int, case: Case) -> Tree:
        assert self.seal.cases is not None
        kind = int(self.seal.cases.kinds[self.shapes[group].regions[0]])
        return self.seal.cases.tree(kind, self._as_sealed(group, case))

    @override
    def _cases_of(self, group: int) -> Cases:
        places = self.shapes[group].shape.size
        width = width_of(self._tree(group, (self.values[0],) * places))

        def law_in(case: Case) -> Law:
            return law_of(self._tree(group, case))

        return Cases(self.values, places, law_in, width=width, shared=self._laws)

    @override
    def joint(self, coupling: Coupling) -> Joint | None:
        if not isinstance(form := local_form(coupling), CoupledRegions):
            return None

        def joint(group: int, pair: Pair, draw: Draw) -> Pair:
            one, other = (
                LonePatch.of(
                    self._as_sealed(group, case),
                    self._read(group)[1],
                    self.values,
                    hidden=self._hidden,
                )
                for case in pair
            )
            form.author.redraw_patches(one, other, draw)
            return one.cells(), other.cells()

        return joint
