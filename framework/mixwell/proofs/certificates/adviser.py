"""The searches that the checker asks for. It verifies whatever they find."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np

from mixwell.budget import check_clock
from mixwell.checker.claims import Limit, Plan, Rejected, Term
from mixwell.errors import ContradictionError
from mixwell.graph import Array
from mixwell.proofs.local.costs import cheapest_plan
from mixwell.proofs.local.shapes import PatchShape
from mixwell.proofs.path_coupling.transport import cheapest_flows
from mixwell.sealed.trees import Case

# The solver's tolerance is absolute, so probabilities are scaled to this.
_SCALE = 2.0**20


@contextmanager
def contradicting_rejection() -> Iterator[None]:
    """For checking what a search has just found. One of the two is at fault if they disagree."""
    try:
        yield
    except Rejected as reason:
        raise ContradictionError(
            f"a proof was found, but the checker rejects it: {reason}"
        ) from None


class SearchingAdviser:
    def __init__(self) -> None:
        self._shapes: dict[PatchShape, PatchShape] = {}

    def tick(self) -> None:
        check_clock()

    def plans(
        self, rows: Array, first: Array, second: Array, unit: int, limit: Limit
    ) -> Iterator[Plan]:
        yield cheapest_plan(rows, first, second)
        # Many plans may cost that least total, and not all of them keep each cell within its limit.
        # The search may have taken the two sides in the other order, and its limits may be exact.
        if min(limit.each) < min(limit.total, Fraction(1)):
            sinks, sources, masses = cheapest_plan(rows, second, first)
            yield sources, sinks, masses
            yield _balanced_plan(rows, first - second, unit, limit)

    def matches(
        self, more: Mapping[Case, Fraction], less: Mapping[Case, Fraction], costs: Sequence[int]
    ) -> Iterator[tuple[Case, Case]]:
        """The cheapest plan is a forest, and is made again by filling it from its leaves."""
        sums = [np.array([0, *side.values()], float).cumsum() for side in (more, less)]
        supply, demand = (np.diff(np.rint(s / s[-1] * _SCALE**2)).astype(int)[None] for s in sums)
        flows = cheapest_flows(supply, demand, np.reshape(costs, (1, len(more), -1)) / max(costs))
        used, sources, sinks = flows[0] > 0, list(more), list(less)
        while (leaves := used & ((used.sum(axis=0) == 1) | (used.sum(axis=1) == 1)[:, None])).any():
            yield from ((sources[i], sinks[j]) for i, j in np.argwhere(leaves).tolist())
            used &= ~leaves

    def symmetries(
        self, cells: int, terms: tuple[Term, ...], unordered: frozenset[int], ends: tuple[int, int]
    ) -> Iterator[list[int]]:
        shape = PatchShape(cells, 1 + max(max(places) for _, places in terms), terms, unordered)
        shape = self._shapes.setdefault(shape, shape)
        if shape.fingerprints[ends[0]] == shape.fingerprints[ends[1]]:
            yield from shape.isomorphisms(shape, ends)


def _balanced_plan(rows: Array, excess: Array, unit: int, limit: Limit) -> Plan:
    """The plan that leaves the most room under all the limits at once, by a linear program."""
    from scipy.optimize import linprog
    from scipy.sparse import block_array, coo_array

    sources, sinks = np.nonzero((excess > 0)[:, None] & (excess < 0))
    count, spare = len(sources), excess.clip(0).sum() / unit
    at = np.r_[sources, sinks], np.tile(np.arange(count), 2)
    ends = coo_array((np.ones(2 * count), at), (len(rows), count))
    # Each cell differs on all the excess, but for what is moved to a row with the same value there.
    agree = (rows[sources] == rows[sinks]).T.astype(float)
    needed = [spare - float(most) for most in limit.each] + [
        spare * len(agree) - float(limit.total)
    ]
    saved = coo_array(-np.vstack([agree, agree.sum(axis=0)]))
    blocks: Any = [[ends, None], [saved, coo_array(np.ones((len(needed), 1)))]]
    most = np.r_[abs(excess) / unit, -np.array(needed)] * _SCALE
    ranges = [(0, None)] * count + [(None, None)]
    solved: Any = linprog(np.r_[np.zeros(count), -1], block_array(blocks), most, bounds=ranges)
    masses = np.rint(solved.x[:-1].clip(0) * (unit / _SCALE)).astype(np.int64)
    left = abs(excess)
    for k in np.flatnonzero(masses):
        masses[k] = min(masses[k], left[sources[k]], left[sinks[k]])
        left[[sources[k], sinks[k]]] -= masses[k]
    return sources, sinks, masses
