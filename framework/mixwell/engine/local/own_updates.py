"""An author's update as it runs: by the seal's tree wherever there is one, and else by their code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from mixwell.engine.draws.trees import follow
from mixwell.engine.local.forests import table_of
from mixwell.engine.local.patches import RegionLayout
from mixwell.engine.local.sites import Site
from mixwell.engine.primitives import Room, among, in_order
from mixwell.graph import Array
from mixwell.protocols import Draw
from mixwell.sealed.seal import Sealed

INDEXES_SAFELY = True


@attrs.frozen(eq=False)
class AsGiven:
    """Leaves a site's neighbours in the graph's order."""

    def arranged(self, site: Site) -> Site:
        return site


@attrs.frozen(eq=False)
class Increasing:
    """Puts their values in increasing order."""

    sorted_values: Room
    counting: Array

    def arranged(self, site: Site) -> Site:
        around = in_order(site.around, self.sorted_values, self.counting)
        return Site(site.value, around, site.kind, site.room)


def arrangement_for(seal: Sealed) -> AsGiven | Increasing:
    """Each that is returned has working memory of its own."""
    if seal.cases is None or not seal.cases.unordered:
        return AsGiven()
    most = seal.graph.max_degree + 1
    return Increasing(Room(most, np.int64), np.arange(most, dtype=np.int32))


@attrs.frozen(eq=False)
class SiteCode:
    author: Any
    values: Sequence[int]
    arrangement: AsGiven | Increasing

    def update(self, site: Site, draw: Draw) -> int:
        return among(self.author.update(self.arrangement.arranged(site), draw), self)


@attrs.frozen(eq=False)
class RegionCode:
    author: Any
    layout: RegionLayout

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        self.author.redraw(self.layout.patch(x, region), draw)


@attrs.define(eq=False)
class OwnUpdate:
    """In Python it looks each case up. The compiler takes `to_compile` in its place."""

    seal: Sealed
    code: Any
    reads: float
    _compiled: tuple[int, object] = attrs.field(default=(-1, None), init=False)

    @property
    def to_compile(self) -> object:
        """The trees, once every case has been asked, and until then the author's code."""
        assert self.seal.cases is not None
        if self._compiled[0] != (asked := len(self.seal.cases.trees)):
            self._compiled = asked, table_of(self.seal) or self.code
        return self._compiled[1]

    def update(self, site: Site, draw: Draw) -> int:
        cases = self.seal.cases
        assert cases is not None
        around = sorted(site.around) if cases.unordered else site.around
        if (tree := cases.trees.get((site.kind, (site.value, *around)))) is None:
            return self.code.update(site, draw)  # type: ignore[no-any-return]
        return follow(tree, draw)[0]

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        assert self.seal.cases is not None
        cells, reads = self.code.layout.places(region)
        key = int(self.seal.cases.kinds[region]), tuple(x[v] for v in (*cells, *reads))
        if (tree := self.seal.cases.trees.get(key)) is None:
            self.code.redraw(x, region, draw)
        else:
            for vertex, value in zip(cells, follow(tree, draw), strict=True):
                x[vertex] = value
