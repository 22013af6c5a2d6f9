"""A certificate's proof, as the checker takes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from mixwell.checker.claims import (
    ByDegrees,
    ByMoves,
    ByPairs,
    ByRegions,
    ByWeights,
    ByWindows,
    InfluenceTable,
    PatchCosts,
    need,
    within,
)
from mixwell.checker.contraction import Reasoning
from mixwell.checker.sites import SiteLaws
from mixwell.numbers import lower, upper
from mixwell.proofs.certificates.adviser import SearchingAdviser
from mixwell.proofs.certificates.checked import Checked, ListedSeal
from mixwell.proofs.certificates.fields import array, fraction, items, whole, wholes
from mixwell.proofs.local.influences import rounded_up
from mixwell.sealed.seal import Sealed

Part = Mapping[str, Any]


def reasoning_in(proof: Part, seal: Sealed | ListedSeal, block: int) -> Reasoning:
    if isinstance(seal, ListedSeal):
        for pair in proof["pairs"]:
            wholes([*pair[:3], *pair[3]], "a pair's states, length and plan")
        return ByPairs(proof["pairs"], proof["unit"], proof["symmetric"], block)
    need(proof["kind"] in _READERS, "the kind of proof is unknown")
    need(block == 1, "a local proof takes one step at a time")
    return _READERS[proof["kind"]](proof, seal)


def _costs(value: object, length: int | None = None) -> list[Fraction]:
    return [fraction(entry, "a cost") for entry in items(value, "the costs", length)]


def _weights(proof: Part, seal: Sealed) -> ByWeights:
    graph, tables = seal.graph, items(proof.get("influences"), "the influences")
    table_of = array(proof.get("table_of"), "table_of")
    sizes = np.array([len(items(table, "a table")) for table in tables], int)
    fits = len(table_of) == graph.n and within(table_of, 0, len(tables)) and sizes.all()
    need(fits, "a table of influences is missing")
    numbers: dict[str, int] = {}
    texts = (str(entry) if type(entry) is str else "" for table in tables for entry in table)
    flat = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int32)
    first, last = (np.cumsum(sizes) - sizes)[table_of], (np.cumsum(sizes) - 1)[table_of]
    entries = np.arange(len(graph.indices)) + (first + 1 - graph.indptr[:-1]).repeat(graph.degrees)
    np.minimum(entries, last.repeat(graph.degrees), out=entries)
    supposed = np.flatnonzero(np.isin(table_of, array(proof.get("supposed", []), "supposed")))
    table = [rounded_up(fraction(text, "an influence")) for text in numbers]
    stated = InfluenceTable(table, flat[first], flat[entries], supposed)
    return ByWeights(array(proof.get("weights"), "the weights"), stated)


def _regions(proof: Part, seal: Sealed) -> ByRegions:
    weights, patches = array(proof.get("weights"), "the weights"), []
    for patch in items(proof.get("patches"), "the patches"):
        need(type(patch) is dict, "a patch is misshapen")
        totals = _costs(patch.get("costs"))
        cells = whole(patch.get("cells"), "the number of cells", 1, len(totals))
        each = [[Fraction(1)] * cells] * len(totals)
        if patch.get("cell_costs") is not None:
            each = [_costs(row, cells) for row in items(patch["cell_costs"], "the cells' costs")]
        else:
            need(len(set(weights.tolist())) < 2, "unequal weights need the cells' costs")
        regions = array(patch.get("regions"), "the regions")
        vertices = array(patch.get("vertices"), "a patch's vertices", len(totals))
        patches.append(PatchCosts(cells, regions, vertices, totals, each))
    return ByRegions(weights, patches)


def _windows(proof: Part, seal: Sealed) -> ByWindows:
    whole(proof.get("radius"), "the radius", 1, 9)
    rows, columns = (whole(side, "a side", 1) for side in items(proof.get("sides"), "the sides", 2))
    offsets = array(proof.get("offsets"), "the offsets", 2)
    windows = array(proof.get("windows"), "the windows", len(offsets) + 2)
    return ByWindows((rows, columns), offsets, windows, array(proof.get("lengths"), "the lengths"))


def _degrees(proof: Part, seal: Sealed) -> ByDegrees:
    stars = seal.regions is not None
    need(proof.get("redraws_neighbors") is stars, "the proof is about other regions")
    return ByDegrees(_costs(proof.get("own")), _costs(proof.get("neighbor")))


def _moves(proof: Part, seal: Sealed) -> ByMoves:
    need(type(proof.get("by_position")) is bool, "by_position must be true or false")
    return ByMoves(array(proof.get("weights"), "the weights"), proof["by_position"])


_READERS: Mapping[str, Callable[[Part, Sealed], Reasoning]] = {
    "weights": _weights,
    "moves": _moves,
    "regions": _regions,
    "windows": _windows,
    "degrees": _degrees,
}


def require_true_tables(proof: Part, found: Checked) -> None:
    """The checker has no use for these, but a referee who redoes the arithmetic takes them as given."""
    seal = found.seal
    if isinstance(seal, ListedSeal):
        loose = wholes(
            items(
                proof.get("loose", found.facts["loose"]), "the loose masses", len(proof["pairs"])
            ),
            "the loose masses",
        )
        # Another computation of irrational rows may round a unit or two the other way.
        slack = 2 * len(seal.rows) * any(lower(p) < upper(p) for r in seal.rows for p in r.values())
        enough = all(
            a >= max(0, b - slack) for a, b in zip(loose, found.facts["loose"], strict=True)
        )
        need(enough, "a loose mass is understated")
    elif proof.get("edges") is not None:
        need(proof["edges"] == seal.graph.edges().tolist(), "the edges are not the chain's")
    elif proof["kind"] == "windows":
        value, unit = seal.forbidden, whole(proof.get("unit"), "the unit", 1)
        forbidden = None if value is None else [value, value]
        need(proof.get("forbidden") == forbidden, "the forbidden pair is not the chain's")
        move = SiteLaws(seal, SearchingAdviser()).move(0, in_space=True)
        for row in items(proof.get("laws"), "the laws"):
            *case, law = items(row, "a law", len(move.sizes) + 1)
            need(
                type(law) is dict and all(a in seal.values for a in wholes(case, "a case")),
                "a law is misshapen",
            )
            positions = tuple(map(seal.values.index, case))
            for k, after in enumerate(seal.values if move.permits(positions) else ()):
                low, high = wholes(items(law.get(str(after), [0, 0]), "a chance", 2), "a chance")
                p = move.law(positions).get((k,), 0)
                need(low <= upper(p) * unit and lower(p) * unit <= high, "a law is not the chain's")
