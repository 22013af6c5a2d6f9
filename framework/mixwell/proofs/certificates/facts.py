"""What a checked proof is printed with: its sizes, and a table of its cases in classes."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from mixwell.checker.claims import ByDegrees, ByMoves, ByPairs, ByRegions, ByWeights, ByWindows
from mixwell.checker.contraction import Facts
from mixwell.checker.degrees import degree_gains
from mixwell.proofs.certificates.checked import Checked, ListedSeal
from mixwell.proofs.certificates.traced import moves_facts
from mixwell.proofs.local.bounded_degree import DegreeCosts
from mixwell.proofs.local.region_costs import RegionCosts
from mixwell.sealed.seal import Sealed
from mixwell.spaces import pair_text

if TYPE_CHECKING:
    from mixwell.proofs.certificates.arguments import LocalSupport

MOST_CLASSES = 60


def facts_of(found: Checked, support: LocalSupport | None = None) -> Facts:
    """A search's `support` adds its worst cases, and the name of its coupling."""
    seal, proof = found.seal, found.proof
    if isinstance(seal, ListedSeal):
        assert isinstance(proof, ByPairs)
        return _pairs(found, seal, proof)
    gain, searched = (1 - found.rate) / seal.moving, support and support.analysis
    facts = found.facts | {
        "moving": seal.moving,
        "condition": seal.condition or found.facts.get("condition"),
    }
    # Influences, and the costs of derived regions, hold for all assignments.
    if not isinstance(proof, ByWeights) and (seal.regions is None or seal.cases):
        facts["forbidden"] = seal.forbidden
    if support and support.coupling:
        facts["coupling"] = support.coupling
    if isinstance(proof, ByMoves):
        return moves_facts(facts, seal, proof, MOST_CLASSES)
    if isinstance(proof, ByDegrees):
        if isinstance(searched, DegreeCosts):
            costs = (searched.found.costs[k] for k in searched.shape_of)
            facts["cases"] = [sum(cost.cases for cost in some) for some in costs]
        stars = seal.regions is not None
        return facts | {
            "kind": "degrees",
            "gain": 1 - found.rate,
            "max_degree": seal.max_degree,
            "own": proof.own,
            "neighbor": proof.neighbor,
            "redraws_neighbors": stars,
            "gains": degree_gains(proof.own, proof.neighbor, stars),
        }
    facts["vertices"] = seal.graph.n
    if isinstance(proof, ByWindows):
        return _windows(facts, seal, proof)
    assert isinstance(proof, ByWeights | ByRegions)
    facts |= {"lightest": int(proof.weights.min()), "heaviest": int(proof.weights.max())}
    if isinstance(proof, ByWeights):
        return facts | _weights(found, seal, proof) | {"load": 1 - gain * seal.graph.n}
    count, rows = sum(len(patch.regions) for patch in proof.patches), _cost_rows(proof)
    if isinstance(searched, RegionCosts):
        rows = list(map(dict, searched.table()))
        facts["cases"] = sum(row["cases"] for row in rows)
    return facts | {
        "kind": "regions",
        "gain": gain * count,
        "regions": count,
        "classes": rows[:MOST_CLASSES],
        "shapes": len(proof.patches),
        "rows": len(rows),
    }


def _cost_rows(proof: ByRegions) -> list[Facts]:
    rows = []
    for patch in proof.patches:
        places = Counter((place < patch.cells, cost) for place, cost in enumerate(patch.totals))
        sizes = {"regions": len(patch.regions), "cells": patch.cells}
        rows += [sizes | {"inside": a, "cost": b, "places": k} for (a, b), k in places.items()]
    return rows


def _weights(found: Checked, seal: Sealed, proof: ByWeights) -> Facts:
    """The classes are the groups of vertices, with the commonest first."""
    (firsts, group_of, tables), rows = found.groups, []
    for group in np.argsort(-np.bincount(group_of), kind="stable")[:MOST_CLASSES].tolist():
        some = proof.weights[group_of == group]
        rows.append(
            {
                "degree": int(seal.graph.degrees[firsts[group]]),
                "vertices": len(some),
                "lightest": int(some.min()),
                "heaviest": int(some.max()),
                "own": tables[group][0],
                "neighbor": max(tables[group][1:], default=Fraction(0)),
            }
        )
    across = np.flatnonzero(np.bincount(proof.influences.edges)).tolist()
    return {
        "kind": "weights",
        "strongest": max((proof.influences.table[k] for k in across), default=0),
        "from_tables": max(0, len(firsts) - found.facts["derived"]) if seal.target else 0,
        "by_formula": len(np.unique(group_of[proof.influences.supposed])),
        "classes": rows,
    }


def _windows(facts: Facts, seal: Sealed, proof: ByWindows) -> Facts:
    """The classes are the windows of one length, with the shortest first."""
    gains, rows = facts.pop("gains"), []
    for length in np.unique(proof.lengths)[:MOST_CLASSES].tolist():
        alike = np.flatnonzero(proof.lengths == length)
        gain, example = min(gains[k] for k in alike), proof.windows[alike[0]].tolist()
        rows.append({"windows": len(alike), "length": length, "gain": gain, "example": example})
    (height, width), ball, radius = proof.sides, {0}, 0
    window = [down % height * width + across % width for down, across in proof.offsets.tolist()]
    while not ball.issuperset(window) and radius < len(window):
        ball, radius = ball.union(*map(seal.graph.neighbors, ball)), radius + 1
    return facts | {
        "kind": "windows",
        "gain": min(gains),
        "radius": radius,
        "windows": len(gains),
        "shortest": int(proof.lengths.min()),
        "longest": int(proof.lengths.max()),
        "offsets": list(map(tuple, proof.offsets.tolist())),
        "classes": rows,
    }


def _pairs(found: Checked, seal: ListedSeal, proof: ByPairs) -> Facts:
    """The classes are the pairs of one length and cost, with the worst first."""
    classes: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for (x, y, length, _), cost in zip(proof.pairs, found.facts["costs"], strict=True):
        classes.setdefault((length, cost), []).append((x, y))
    rates = {(length, cost): Fraction(cost, length * proof.unit) for length, cost in classes}
    lengths = [length for length, _ in classes] or [1]
    return {
        "kind": "pairs",
        "spread": found.facts["spread"],
        "rate": max(rates.values(), default=Fraction(0)),
        "states": len(seal.states),
        "pairs": len(proof.pairs) * (1 + proof.symmetric),
        "shortest": min(lengths),
        "longest": max(lengths),
        "diameter": found.facts["diameter"],
        "reachable_from": seal.reachable_from,
        "classes": [
            {
                "pairs": len(classes[key]) * (1 + proof.symmetric),
                "length": key[0],
                "rate": rates[key],
                "example": pair_text(seal.space, *(seal.states[k] for k in classes[key][0])),
            }
            for key in sorted(classes, key=lambda key: (-rates[key], key[0]))[:MOST_CLASSES]
        ],
    }
