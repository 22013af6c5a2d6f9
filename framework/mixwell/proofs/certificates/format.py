"""An argument as a certificate, and the form that every certificate has."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any, cast

import numpy as np

import mixwell
from mixwell.proofs.certificates.arguments import Argument, LocalSupport
from mixwell.proofs.checker.fields import Certificate, Instance, need, stored
from mixwell.proofs.local.bounded_degree import DegreeCosts
from mixwell.proofs.local.windows import Windows
from mixwell.proofs.path_coupling.contraction import Contraction

FORMAT = "mixwell.certificate"
FORMAT_VERSION = 2


def certificate_of(argument: Argument, eps: Fraction, instance: Instance) -> Certificate:
    if isinstance(argument.support, Contraction):
        proof = _pairs(argument.support)
    elif isinstance(argument.support, LocalSupport):
        proof = _local(argument.support)
    else:
        proof = {"kind": "weights", "weights": argument.support[1].weights.tolist()}
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "mixwell_version": mixwell.__version__,
        "eps": str(eps),
        "steps": None if argument.for_all_graphs else argument.steps(eps),
        "block": argument.block,
        "contraction": str(argument.rate),
        "instance": instance,
        "proof": proof,
    }


def _pairs(found: Contraction) -> dict[str, object]:
    plans = found.plans
    cells = np.column_stack([plans.cells, plans.mass]).ravel().tolist()
    lengths = found.geometry.units[*plans.pairs.T].tolist()
    spans = pairwise(plans.starts.tolist())
    return {
        "kind": "pairs",
        "symmetric": plans.symmetric,
        "unit": plans.unit,
        "states": [stored(state) for state in found.geometry.states],
        "pairs": [
            [x, y, length, cells[3 * first : 3 * end]]
            for (x, y), length, (first, end) in zip(
                plans.pairs.tolist(), lengths, spans, strict=True
            )
        ],
    }


def _local(support: LocalSupport) -> dict[str, object]:
    found, chosen = support.analysis, support.chosen
    if isinstance(found, DegreeCosts):
        costs = {"own": list(map(str, found.own)), "neighbor": list(map(str, found.neighbor))}
        return {"kind": "degrees", "redraws_neighbors": found.redraws_neighbors, **costs}
    assert chosen is not None
    if isinstance(found, Windows):
        return {"kind": "windows", **found.tables(), "lengths": chosen.tolist()}
    even = chosen.min() == chosen.max()
    patches = [
        {
            "cells": patch.cells,
            "costs": list(map(str, patch.totals)),
            "cell_costs": None if even else [list(map(str, row)) for row in patch.each],
            "regions": patch.regions.tolist(),
            "vertices": patch.vertices.tolist(),
        }
        for patch in found.patches
    ]
    return {"kind": "regions", "weights": chosen.tolist(), "patches": patches}


def well_formed(document: Mapping[str, Any]) -> Certificate:
    """Damage to the parts and their types is found here, so that no later error is taken for it."""
    _require_parts(document, eps=str, block=int, contraction=str, instance=dict, proof=dict)
    _require_parts(document["instance"], chain=str, installed=bool, lazy=str, options=dict)
    _require_parts(proof := document["proof"], kind=str)
    _require_parts(document, steps=type(None) if proof["kind"] == "degrees" else int)
    if proof["kind"] == "weights":
        _require_parts(proof, weights=list)
    elif proof["kind"] == "pairs":
        _require_parts(proof, symmetric=bool, unit=int, states=list, pairs=list)
        for pair in proof["pairs"]:
            fits = type(pair) is list and len(pair) == 4 and type(pair[3]) is list
            need(fits and len(pair[3]) % 3 == 0, "the certificate is damaged: a pair is misshapen")
    return cast(Certificate, document)


def _require_parts(whole: Mapping[str, object], **kinds: type) -> None:
    for part, kind in kinds.items():
        fits = type(whole.get(part)) is kind
        need(fits, f"the certificate is damaged: {part} is missing, or of the wrong type")
