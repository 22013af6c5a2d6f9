"""Checks that a weighted Hamming distance contracts under moves that redraw regions.

Take two states that differ only at v, and make the same move in both. If v is among its places, that
leaves them at most its cost apart on its cells; and otherwise it changes nothing. With weights, a
move costs at most its total at its lightest cell's weight, and each cell's excess over that as often
as the cell may differ.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from mixwell.checker.charges import Charge, require_gain, require_weights
from mixwell.checker.claims import (
    Adviser,
    ByRegions,
    InfluenceTable,
    Limit,
    PatchCosts,
    Term,
    need,
    within,
)
from mixwell.checker.influences import check_influences
from mixwell.checker.moves import sealed_move
from mixwell.checker.tiles import Tile
from mixwell.sealed.regions import spans
from mixwell.sealed.seal import Sealed
from mixwell.sealed.targets import Target
from mixwell.values import Array

_OTHERS, _CHUNK = "a patch has other vertices than its region's", 2**14
_ABSENT, _PADDING = -1, -2


def check_regions(
    seal: Sealed, proof: ByRegions, gain: Fraction, adviser: Adviser
) -> dict[str, Any]:
    """`gain` is the share of a distance that a step must remove."""
    graph, weights, patches = seal.graph, proof.weights, proof.patches
    spread, count = require_weights(weights, graph), len(seal.regions or range(graph.n))
    listed = np.sort(np.concatenate([np.zeros(0, int), *(patch.regions for patch in patches)]))
    need(np.array_equal(listed, np.arange(count)), "each region must be listed exactly once")
    table, charges, held = list[Fraction](), list[Charge](), np.zeros(graph.n, int)
    for patch in patches:
        _require_form(seal, patch)
        cells = weights[patch.vertices[:, : patch.cells]]
        lightest = cells.min(axis=1, keepdims=True)
        columns = [(patch.totals, lightest)]
        for cell in np.flatnonzero((cells > lightest).any(axis=0)):
            columns.append(([row[cell] for row in patch.each], cells[:, [cell]] - lightest))
        for costs, amounts in columns:
            charges.append((patch.vertices, len(table) + np.arange(len(costs)), amounts))
            table += costs
        np.add.at(held, patch.vertices[:, : patch.cells].ravel(), 1)
    require_gain(graph, weights, held, table, charges, gain * count)
    if seal.regions is None:
        return {"spread": spread, "cases": _require_at_sites(seal, proof, adviser)}
    if seal.target is None:
        return {"spread": spread, "cases": sum(_require_cases(seal, p, adviser) for p in patches)}
    factors = _Incidence(seal.target)
    tiles = (Tile(seal, p.cells, factors.terms(p), factors.unordered, _limits(p)) for p in patches)
    return {"spread": spread, "cases": sum(tile.require(adviser) for tile in tiles)}


def _limits(patch: PatchCosts) -> list[Limit]:
    return list(map(Limit, patch.totals, patch.each))


def _require_form(seal: Sealed, patch: PatchCosts) -> None:
    """Its cells must be its regions', and in their order unless the move is derived."""
    cells, size, vertices = patch.cells, len(patch.totals), patch.vertices
    fits = 0 < cells <= size == len(patch.each) and set(map(len, patch.each)) == {cells}
    need(fits and vertices.shape == (len(patch.regions), size), "a patch has the wrong size")
    costs = [cost for row in (patch.totals, *patch.each) for cost in row]
    need(0 <= min(costs) <= max(costs) <= 2 * cells, "a cost is not one that its cells can have")
    need(len(vertices) and within(vertices, 0, seal.graph.n), _OTHERS)
    need(np.diff(np.sort(vertices)).all(), _OTHERS)
    written, stated = patch.regions[:, None], vertices[:, :cells]
    if seal.regions is not None:
        written = _rows(seal.regions.starts, seal.regions.members, patch.regions)
    if seal.target is not None:
        written, stated = np.sort(written), np.sort(stated)
    need(np.array_equal(written, stated), _OTHERS)


def _rows(starts: Array, items: Array, some: Array) -> Array:
    lengths = starts[some + 1] - starts[some]
    need((lengths == lengths[0]).all(), "the regions of a patch differ in shape")
    return items[starts[some, None] + np.arange(lengths[0])]  # type: ignore[no-any-return]


def _places(vertices: Array, rows: Array, wanted: Array) -> Array:
    """Where each wanted vertex stands in its row of `vertices`, or `_ABSENT`."""
    order = np.argsort(vertices)
    keys = (np.take_along_axis(vertices, order, 1) + (np.arange(len(order)) << 32)[:, None]).ravel()
    sought = wanted + (rows.astype(np.int64) << 32)
    at = np.searchsorted(keys, sought).clip(max=len(keys) - 1)
    return np.where(keys[at] == sought, order.ravel()[at], _ABSENT)


def _chunks(patch: PatchCosts) -> Iterator[tuple[Array, Array]]:
    for first in range(0, len(patch.regions), _CHUNK):
        yield patch.regions[first : first + _CHUNK], patch.vertices[first : first + _CHUNK]


def _require_at_sites(seal: Sealed, proof: ByRegions, adviser: Adviser) -> int:
    """With one cell, the costs are influences."""
    graph, table = seal.graph, list[Fraction]()
    own, edges = np.zeros(graph.n, int), np.zeros(len(graph.indices), int)
    for patch in proof.patches:
        arcs = _rows(graph.indptr, np.arange(len(edges)), patch.regions)
        need(np.array_equal(graph.indices[arcs], patch.vertices[:, 1:]), _OTHERS)
        own[patch.regions], edges[arcs] = len(table), len(table) + 1 + np.arange(arcs.shape[1])
        table += [min(total, Fraction(1)) for total in patch.totals]
    facts = check_influences(seal, InfluenceTable(table, own, edges), adviser, in_space=True)
    return int(facts["cases"])


def _require_cases(seal: Sealed, patch: PatchCosts, adviser: Adviser) -> int:
    """For an author's moves, which must all have one kind and read the same places."""
    cases, graph, size = seal.cases, seal.graph, len(patch.totals)
    assert cases is not None
    forms = set[tuple[int, ...]]()
    links = set[bytes]()
    for regions, vertices in _chunks(patch):
        rows = np.arange(len(regions))[:, None]
        reads = _places(vertices, rows, _rows(cases.first_read, cases.reads, regions))
        forms.update(map(tuple, _distinct(np.column_stack([cases.kinds[regions], reads])).tolist()))
        # The last column is for neighbours that are not among the places.
        joined = np.zeros((len(regions), patch.cells, size + 1), bool)
        if seal.allowed is not None:
            cells, arcs = spans(graph.indptr, vertices[:, : patch.cells].ravel())
            rows, cells = np.divmod(cells, patch.cells)
            joined[rows, cells, _places(vertices, rows, graph.indices[arcs])] = True
        links.update(one.tobytes() for one in _distinct(joined))
    need(len(forms) == len(links) == 1, "the regions of a patch differ in shape")
    kind, *read = forms.pop()
    need(_ABSENT not in read, _OTHERS)
    move = sealed_move(seal, kind, patch.cells, size, read)
    move.allowed, move.edges = seal.allowed, np.argwhere(joined[0, :, :size]).tolist()
    move.exposed = np.flatnonzero(joined[0, :, size]).tolist()
    move.require_closed()
    limits = enumerate(_limits(patch))
    return sum(move.require(place, limit, adviser, "a patch's cost") for place, limit in limits)


def _distinct(rows: Array) -> Array:
    flat = rows.reshape(len(rows), -1)
    changed = rows[np.r_[True, (flat[1:] != flat[:-1]).any(axis=1)]]
    return np.array(list({row.tobytes(): row for row in changed}.values()))


class _Incidence:
    """A target's factors, one a row, and those that each vertex is in."""

    def __init__(self, target: Target) -> None:
        factors = target.factors
        widest = max(table.ndim for _, table in factors)
        padding = [((0, 0), (0, widest - table.ndim)) for _, table in factors]
        self.scopes = np.vstack(
            [
                np.pad(f.scopes, pad, constant_values=-1)
                for f, pad in zip(factors, padding, strict=True)
            ]
        )
        self.labels = np.arange(len(factors)).repeat([len(scopes) for scopes, _ in factors])
        order = np.argsort(self.scopes, axis=None, kind="stable")
        self.starts = np.searchsorted(self.scopes.ravel()[order], np.arange(target.graph.n + 1))
        self.factor_at = order // widest
        self.unordered = frozenset(k for k, factor in enumerate(factors) if factor.is_symmetric)

    def terms(self, patch: PatchCosts) -> tuple[Term, ...]:
        """The factors that meet its cells, once they are seen to be the same for all its regions."""
        forms = set[tuple[Term, ...]]()
        for regions, vertices in _chunks(patch):
            cells, at = spans(self.starts, vertices[:, : patch.cells].ravel())
            (rows, cells), factors = np.divmod(cells, patch.cells), self.factor_at[at]
            scopes = self.scopes[factors]
            places = np.where(scopes < 0, _PADDING, _places(vertices, rows[:, None], scopes))
            need(not (places == _ABSENT).any(), _OTHERS)
            # A factor is met once for each of its cells, and counts at the first.
            first = ((places < 0) | (places >= cells[:, None])).all(axis=1)
            counts = np.bincount(rows[first], minlength=len(regions))
            need((counts == counts[0]).all(), "the regions of a patch differ in shape")
            met = np.column_stack([self.labels[factors], places])[first]
            for form in _distinct(met.reshape(len(regions), counts[0], -1)).tolist():
                terms = ((k, [place for place in on if place >= 0]) for k, *on in form)
                forms.add(Tile.in_order(terms, self.unordered))
        need(len(forms) == 1, "the regions of a patch differ in shape")
        return forms.pop()
