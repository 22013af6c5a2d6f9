"""Heat-bath and Metropolis updates of a whole region, derived from a target."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from mixwell import limits
from mixwell.engine.local.conditionals import logarithms, positions_of, strides_of
from mixwell.engine.local.site_updates import accepts_logs, by_log_weights
from mixwell.engine.primitives import Room, blank, cells
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.numbers import Logarithm
from mixwell.protocols import Draw
from mixwell.sealed.regions import Regions
from mixwell.sealed.targets import Target

INDEXES_SAFELY = True


@attrs.frozen(eq=False)
class RegionHeatBath:
    """A *filling* of a region is a number, whose digits are its vertices' positions among the values.

    Region r holds the `members` from `first_member[r]` on, and meets the `terms` from `first_term[r]`
    on. Term f has its table at `first_entry[f]` in `entries`, and its axes from `first_axis[f]` on.
    Each axis has a vertex, a stride and a size. `entries` start with the weights 0 and 1.
    """

    choices: Sequence[int]
    positions: list[int]
    first_member: Sequence[int]
    members: Sequence[int]
    first_term: Sequence[int]
    terms: Sequence[int]
    first_entry: Sequence[int]
    first_axis: Sequence[int]
    axis_vertices: Sequence[int]
    axis_strides: Sequence[int]
    axis_sizes: Sequence[int]
    entries: list[Logarithm]
    scratch: Room

    @property
    def reads(self) -> float:
        """Roughly, the table entries that one update looks at."""
        fillings = len(self.choices) ** np.diff(self.first_member)
        return float(np.mean(self._weighed(fillings) * 3 * np.diff(self.first_term)))

    def _weighed(self, fillings: Array) -> Array:
        return fillings

    def present(self, x: list[int], region: int) -> tuple[int, int]:
        """The region's filling, and how many it has."""
        filling, count = 0, 1
        for k in range(self.first_member[region], self.first_member[region + 1]):
            filling += count * self.positions[x[self.members[k]] - self.choices[0]]
            count *= len(self.choices)
        return filling, count

    def fill(self, x: list[int], region: int, filling: int) -> None:
        for k in range(self.first_member[region], self.first_member[region + 1]):
            x[self.members[k]] = self.choices[filling % len(self.choices)]
            filling //= len(self.choices)

    def log_weight(self, x: list[int], region: int) -> Logarithm:
        total = self.entries[1]
        for k in range(self.first_term[region], self.first_term[region + 1]):
            term = self.terms[k]
            at = self.first_entry[term]
            for axis in range(self.first_axis[term], self.first_axis[term + 1]):
                position = self.positions[x[self.axis_vertices[axis]] - self.choices[0]]
                if position >= self.axis_sizes[axis]:
                    return self.entries[0]
                at += position * self.axis_strides[axis]
            total += self.entries[at]
        return total

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        before, count = self.present(x, region)
        logs = cells(blank(self.scratch), 0, count)
        for filling in range(count):
            self.fill(x, region, filling)
            logs[filling] = self.log_weight(x, region)  # type: ignore[index]
        drawn = by_log_weights(logs, draw)  # type: ignore[arg-type]
        self.fill(x, region, drawn if drawn >= 0 else before)


@attrs.frozen(eq=False)
class RegionMetropolis(RegionHeatBath):
    """Proposes any filling."""

    def _weighed(self, fillings: Array) -> Array:
        return np.full(len(fillings), 2)

    def redraw(self, x: list[int], region: int, draw: Draw) -> None:
        (before, count), current = self.present(x, region), self.log_weight(x, region)
        proposed = draw.integer(count)
        self.fill(x, region, proposed)
        if proposed != before and not accepts_logs(self.log_weight(x, region), current, draw):
            self.fill(x, region, before)


def derive_region_update(target: Target, regions: Regions, *, metropolis: bool) -> RegionHeatBath:
    from scipy.sparse import csr_array

    values, largest = target.values, int(np.diff(regions.starts).max())
    if (fillings := len(values) ** min(largest, 64)) > limits.REGION_CONFIGURATIONS:
        raise InputError(
            f"a region of {largest:,} vertices with {len(values):,} values each is past the limit of "
            f"{limits.REGION_CONFIGURATIONS:,} ways to fill it; use a smaller --region"
        )
    entries, terms, axes = logarithms([[0, 1]]), [], []
    for scopes, table in target.factors:
        terms.append(np.tile([len(entries), table.ndim], (len(scopes), 1)))
        layout = np.tile(np.column_stack([strides_of(table.shape), table.shape]), (len(scopes), 1))
        axes.append(np.column_stack([scopes.ravel(), layout]))
        entries += logarithms([table.flat])
    (first_entry, arities), (vertices, strides, sizes) = np.vstack(terms).T, np.vstack(axes).T
    first_axis = np.r_[0, np.cumsum(arities)]
    shape = len(arities), target.graph.n
    on_terms = csr_array((np.ones(len(vertices), bool), vertices, first_axis), shape)
    met = csr_array(regions.matrix() @ on_terms.T)
    arrays = regions.starts, regions.members, met.indptr, met.indices, first_entry, first_axis
    tables = (np.ascontiguousarray(a, np.int64).data for a in (*arrays, vertices, strides, sizes))
    kind = RegionMetropolis if metropolis else RegionHeatBath
    return kind(values, positions_of(values), *tables, entries, Room(fillings))  # type: ignore[call-arg, arg-type]
