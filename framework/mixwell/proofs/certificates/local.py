"""Checks the certificates of local proofs: by regions, by windows and by degrees.

The weights and lengths come from a search, which is not trusted. The costs are computed again from
the chain, and every number that the certificate states must be at least the true one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import TypeVar, cast

import numpy as np

from mixwell.budget import Budget
from mixwell.compose.all_graphs import max_degree_of
from mixwell.engine.lazy import split_laziness
from mixwell.graph import Array
from mixwell.numbers import show
from mixwell.proofs import checker
from mixwell.proofs.certificates.arguments import LocalSupport
from mixwell.proofs.checker.fields import (
    MOST_CLASSES,
    Certificate,
    Facts,
    Rejected,
    fraction,
    items,
    need,
    whole,
    wholes,
)
from mixwell.proofs.local.bounded_degree import degree_costs, degree_gains
from mixwell.proofs.local.gains import HEAVIEST, PatchCosts, least_gain
from mixwell.proofs.local.patches import Patches
from mixwell.proofs.local.region_costs import RegionCosts, region_costs
from mixwell.proofs.local.windows import WINDOW_UNIT, Windows, windows_of
from mixwell.protocols import Chain

Analysis = TypeVar("Analysis")
_CHECKING_SECONDS = 3_600.0


def check(certificate: Certificate, chain: Chain, support: object = None) -> Facts:
    """As `checker.check`, for any kind of proof.

    A fresh `support` spares trying the cases again. If it is for an author's coupling, they are tried
    all the same, and the facts then describe that coupling.
    """
    fresh = support if isinstance(support, LocalSupport) else None
    kind, most = certificate["proof"]["kind"], max_degree_of(chain)
    need((kind == "degrees") == (most is not None), "the proof is about other graphs")
    if most is not None:
        return _check_degrees(certificate, chain, most, fresh)
    local = {"regions": partial(_check_regions, fresh), "windows": partial(_check_windows, fresh)}
    return checker.check(certificate, chain, local)


def _true_and_shown(
    fresh: LocalSupport | None, find: Callable[[Budget], Analysis]
) -> tuple[Analysis, Analysis, Facts]:
    """What the certificate is held against, what was proved, and a fact that names its coupling."""
    if fresh is None:
        true = find(Budget(_CHECKING_SECONDS))
        return true, true, {}
    shown = cast(Analysis, fresh.analysis)
    if fresh.coupling is None:
        return shown, shown, {}
    return find(Budget(_CHECKING_SECONDS)), shown, {"coupling": fresh.coupling}


def _costs(value: object, length: int) -> list[Fraction]:
    return [fraction(entry, "a cost") for entry in items(value, "the costs", length)]


def _positions(value: object, count: int, what: str) -> Array:
    listed = wholes(value, what)
    need(all(0 <= k < count for k in listed), f"{what} must be numbered from 0 to {count - 1:,}")
    return np.array(listed, np.int64)


def _require_gain(gain: Fraction, claimed: Fraction, picks: Fraction, where: str) -> None:
    rate = 1 - gain * picks
    need(
        rate <= claimed,
        f"{where} contracts only by {show(rate, up=True)}, not by β = {show(claimed)}",
    )


def _check_regions(
    fresh: LocalSupport | None, proof: Mapping[str, object], whole_chain: Chain, claimed: Fraction
) -> Facts:
    chain, moving = split_laziness(whole_chain)
    true, shown, named = _true_and_shown(fresh, partial(region_costs, chain))
    listed = wholes(items(proof.get("weights"), "the weights", true.graph.n), "the weights")
    need(0 < min(listed) <= max(listed) <= HEAVIEST, f"every weight must be from 1 to {HEAVIEST:,}")
    even = min(listed) == max(listed)
    patches = [_patch(one, true, even=even) for one in items(proof.get("patches"), "the patches")]
    regions = np.sort(np.concatenate([np.zeros(0, int), *(patch.regions for patch in patches)]))
    need(np.array_equal(regions, np.arange(true.count)), "each region must be listed exactly once")
    gain, vertex = least_gain(patches, np.array(listed, np.int64))
    _require_gain(
        gain, claimed, moving / true.count, f"a change at vertex {true.graph.names[vertex]}"
    )
    table = shown.table()
    return {
        "kind": "regions",
        "condition": true.seal.condition,
        "spread": Fraction(sum(listed), min(listed)),
        "gain": gain,
        "moving": moving,
        "vertices": true.graph.n,
        "regions": true.count,
        "lightest": min(listed),
        "heaviest": max(listed),
        "classes": table[:MOST_CLASSES],
        "cases": sum(row["cases"] for row in table),
        "shapes": len(true.shapes),
        "rows": len(table),
        **named,
    }


def _patch(entry: object, true: RegionCosts, *, even: bool) -> PatchCosts:
    """As the certificate has it, once it is seen to understate nothing."""
    if type(entry) is not dict or type(entry.get("costs")) is not list:
        raise Rejected("a patch is misshapen")
    size, regions = len(entry["costs"]), _positions(entry.get("regions"), true.count, "the regions")
    cells = whole(entry.get("cells"), "the number of cells", 1, size)
    totals, each = _costs(entry["costs"], size), [[Fraction(1)] * cells] * size
    rows = items(entry.get("vertices"), "the patches", len(regions))
    listed = [vertex for row in rows for vertex in items(row, "a patch's vertices", size)]
    vertices = _positions(listed, true.graph.n, "the vertices").reshape(-1, size)
    if not even:
        each = [
            _costs(row, cells) for row in items(entry.get("cell_costs"), "the cells' costs", size)
        ]
    for shape, (shaped, costs) in enumerate(zip(true.shapes, true.costs, strict=True)):
        _, theirs, mine = np.intersect1d(regions, shaped.regions, return_indices=True)
        if not len(mine):
            continue
        need((cells, size) == (shaped.shape.cells, shaped.shape.size), "a patch has the wrong size")
        sides = vertices[theirs], shaped.vertices[mine]
        # The places may come in another order, as that depends on which isomorphism was found.
        places = np.take_along_axis(np.argsort(sides[1]), np.argsort(np.argsort(sides[0])), axis=1)
        same = (np.take_along_axis(sides[1], places, axis=1) == sides[0]).all()
        need(
            same and (places[:, :cells] < cells).all(),
            "a patch has other vertices than its region's",
        )
        for order in {tuple(row) for row in places.tolist()}:
            for place, cost in enumerate(costs[p] for p in order):
                by_cell = even or all(
                    each[place][k] >= min(1, cost.each[order[k]]) for k in range(cells)
                )
                if totals[place] < cost.total or not by_cell:
                    example = true.example(shape, cost) or None
                    raise Rejected(
                        f"a patch's cost is understated: it is {show(cost.total, up=True)} in all, "
                        f"where the certificate has {show(totals[place])}",
                        {"counterexample": example},
                    )
    need(
        max(totals) <= 2 * cells and max(map(max, each)) <= 1,
        "a cost is more than its cells can differ",
    )
    return PatchCosts(cells, regions, vertices, totals, each)


def _check_windows(
    fresh: LocalSupport | None, proof: Mapping[str, object], whole_chain: Chain, claimed: Fraction
) -> Facts:
    chain, moving = split_laziness(whole_chain)
    radius = whole(proof.get("radius"), "the radius", 1, 9)
    true = _true_and_shown(fresh, lambda budget: windows_of(Patches(chain, budget), radius))[0]
    for key, table in true.tables().items():
        need(proof.get(key) == table, f"the certificate's {key} are not the chain's")
    lengths = wholes(items(proof.get("lengths"), "the lengths", len(true.keys)), "the lengths")
    need(0 < min(lengths) <= max(lengths) < 2**62, "every length must be positive")
    n, (gain, worst) = true.sides[0] * true.sides[1], true.least_gain(np.array(lengths, np.int64))
    _require_gain(gain, claimed, moving / n, f"window {worst}")
    return {
        "kind": "windows",
        "spread": Fraction(n * max(lengths), min(lengths)),
        "gain": gain,
        "moving": moving,
        "vertices": n,
        "radius": radius,
        "windows": len(lengths),
        "cases": len(true.window_of),
        "shortest": min(lengths),
        "longest": max(lengths),
        "offsets": true.offsets,
        "classes": _window_classes(true, lengths),
    }


def _window_classes(found: Windows, lengths: list[int]) -> list[dict[str, object]]:
    """Windows of one length, with the shortest first."""
    drifts, rows = found.drifts(np.array(lengths, np.int64)), list[dict[str, object]]()
    for length in sorted(set(lengths))[:MOST_CLASSES]:
        alike = np.flatnonzero(np.equal(lengths, length))
        gain = Fraction(-int(drifts[alike].max()), 2 * WINDOW_UNIT * length)
        example = found.keys[alike[0]].tolist()
        rows.append({"windows": len(alike), "length": length, "gain": gain, "example": example})
    return rows


def _check_degrees(
    certificate: Certificate, whole_chain: Chain, most: int, fresh: LocalSupport | None
) -> Facts:
    (chain, moving), proof = split_laziness(whole_chain), certificate["proof"]
    true, shown, named = _true_and_shown(fresh, partial(degree_costs, chain, most))
    own, neighbor = (_costs(proof.get(key), most + 1) for key in ("own", "neighbor"))
    for degree, shape in enumerate(true.shape_of):
        first, *others = (cost.total for cost in true.found.costs[shape])
        enough = own[degree] >= first and neighbor[degree] >= max(others, default=0)
        need(enough, f"a cost is understated at degree {degree}")
    need(
        proof.get("redraws_neighbors") is true.redraws_neighbors, "the proof is about other regions"
    )
    gain = moving * min(degree_gains(own, neighbor, true.redraws_neighbors))
    claimed = 1 - fraction(certificate["contraction"], "the contraction")
    need(
        0 < claimed <= gain,
        f"a disagreement shrinks only by {show(gain)}/n, not by {show(claimed)}/n",
    )
    need(0 < fraction(certificate["eps"], "ε") < 1, "ε must lie strictly between 0 and 1")
    need(
        certificate["steps"] is None and certificate["block"] == 1,
        "it holds for no one number of steps",
    )
    return {
        "kind": "degrees",
        "condition": true.found.seal.condition,
        "gain": claimed,
        "moving": moving,
        "max_degree": most,
        "own": own,
        "neighbor": neighbor,
        "redraws_neighbors": true.redraws_neighbors,
        "gains": degree_gains(own, neighbor, true.redraws_neighbors),
        "cases": [sum(cost.cases for cost in shown.found.costs[k]) for k in shown.shape_of],
        **named,
    }
