"""Chains that redraw one uniformly picked region at a time, by their author's own rule."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from mixwell.compose.all_graphs import bound_of, stars_for
from mixwell.compose.asking import Asker, current_stepper, values_of
from mixwell.compose.changes import read_for_good
from mixwell.compose.regions import Region, regions_of
from mixwell.compose.supports import safe_constraint
from mixwell.delegation import delegated
from mixwell.engine.local.own_updates import OwnUpdate, RegionCode
from mixwell.engine.local.patches import LonePatch, Patch, RegionLayout
from mixwell.engine.local.steppers import RegionStepper
from mixwell.errors import InputError
from mixwell.graph import Array, Graph
from mixwell.protocols import Draw
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case, CaseTrees
from mixwell.spaces import Assignments


class RegionChain(ABC):
    """Base for a chain whose step picks a region uniformly and redraws it.

    A subclass gives `graph`, `values`, `region` and `redraw`. As `redraw` sees only a `Patch`, it is
    certain to change one region and read only its neighbours, which is what proofs at any size rest
    on.
    """

    if TYPE_CHECKING:
        # A subclass may give these as fields, class attributes or properties.
        @property
        def graph(self) -> Graph: ...
        @property
        def values(self) -> Sequence[int]: ...
        @property
        def region(self) -> Region: ...

    compiles = True
    """False keeps a rule that numba cannot take in Python."""
    reads_boundary = True
    """False hides the neighbours outside the region, which leaves far fewer cases to try."""

    @abstractmethod
    def redraw(self, patch: Patch, draw: Draw) -> None:
        """Give the cells their new values. It must be defined for all assignments."""

    @cached_property
    def space(self) -> Assignments:
        return Assignments(read_for_good(self, "graph"), read_for_good(self, "values"))

    @delegated
    def step(self) -> Callable[..., object]:
        """Picks a region, and redraws it as the chain's seal says."""
        return current_stepper(self, _seal_regions).step  # type: ignore[no-any-return]


def _seal_regions(chain: RegionChain) -> RegionStepper:
    graph, hidden, most = stars_for(chain.graph), not chain.reads_boundary, bound_of(chain.graph)
    if most is not None and not (hidden and chain.region == "star"):
        raise InputError(
            "--max-degree needs a random scan that updates one vertex, or one star without reading "
            "its boundary"
        )
    values = values_of(chain)
    regions = regions_of(graph, chain.region)
    layout = RegionLayout.of(regions, values, hidden=hidden)
    first_read = np.asarray(layout.first_outside)[regions.starts]
    kinds, counts = _kinds(layout)
    run = partial(_on_patch, chain, counts, values, hidden)
    asker = Asker(chain.redraw, run, values, chain.graph)
    seal = Sealed(
        graph=graph,
        values=values,
        cases=CaseTrees(kinds, first_read, np.asarray(layout.outside), False, asker.trees, asker),
        regions=regions,
        allowed=safe_constraint(chain.space, chain.graph, values),
        max_degree=most,
    )
    asker.begin(seal)
    reads = 8 + (2 * len(layout.cells) + len(layout.outside)) / len(regions)
    own = OwnUpdate(seal, RegionCode(chain, layout), reads)
    return RegionStepper(seal, chain.space, chain.compiles, own)


def _kinds(layout: RegionLayout) -> tuple[Array, list[list[int]]]:
    """Each region's kind, and for each kind how many neighbours each cell has outside.

    That is all by which `redraw` can tell two regions apart.
    """
    starts, outside = np.asarray(layout.first_cell), np.diff(layout.first_outside)
    sizes = np.diff(starts)
    kinds, counts = np.empty(len(sizes), np.int32), list[list[int]]()
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        some = np.flatnonzero(sizes == size)
        rows = np.ascontiguousarray(outside[starts[some, None] + np.arange(size)])
        if (rows == rows[0]).all():
            distinct, which = rows[:1], np.zeros(len(some), int)
        else:
            distinct, which = np.unique(rows, axis=0, return_inverse=True)
        kinds[some] = len(counts) + which.ravel()
        counts += distinct.tolist()
    return kinds, counts


def _on_patch(
    chain: RegionChain,
    counts: list[list[int]],
    values: Sequence[int],
    hidden: bool,
    kind: int,
    case: Case,
    draw: Draw,
) -> Case:
    patch = LonePatch.of(case, counts[kind], values, hidden=hidden)
    chain.redraw(patch, draw)
    return patch.cells()
