"""An argument as a certificate, and the form that every certificate has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, cast

import numpy as np

import mixwell
from mixwell.checker.claims import (
    ByDegrees,
    ByMoves,
    ByPairs,
    ByRegions,
    ByWeights,
    ByWindows,
    need,
)
from mixwell.proofs.certificates.arguments import Argument, LocalSupport
from mixwell.proofs.certificates.checked import ListedSeal
from mixwell.proofs.certificates.fields import Certificate, StoredInstance, stored
from mixwell.proofs.certificates.seals import store_seal
from mixwell.proofs.local.windows import Windows

FORMAT = "mixwell.certificate"
FORMAT_VERSION = 3


def certificate_of(
    argument: Argument, eps: Fraction, instance: StoredInstance, condition: str | None
) -> Certificate:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "mixwell_version": mixwell.__version__,
        "eps": str(eps),
        "steps": None if argument.for_all_graphs else argument.checked_steps(eps),
        "block": argument.block,
        "contraction": str(argument.rate),
        "instance": instance,
        "proof": _proof(argument),
        "seal": {"condition": condition, **store_seal(argument.checked.seal, instance)},
    }


def _texts(numbers: Iterable[Fraction]) -> list[str]:
    return list(map(str, numbers))


def _proof(argument: Argument) -> dict[str, object]:
    """It has all the tables that are needed to redo the arithmetic without mixwell."""
    found, support = argument.checked, argument.support
    seal, proof = found.seal, found.proof
    if isinstance(seal, ListedSeal):
        assert isinstance(proof, ByPairs)
        return {
            "kind": "pairs",
            "symmetric": proof.symmetric,
            "unit": proof.unit,
            "states": list(map(stored, seal.states)),
            "pairs": list(map(list, proof.pairs)),
            "loose": found.facts["loose"],
        }
    if isinstance(proof, ByWeights):
        _, table_of, tables = found.groups
        return {
            "kind": "weights",
            "weights": proof.weights.tolist(),
            "influences": list(map(_texts, tables)),
            "table_of": table_of.tolist(),
            "supposed": np.unique(table_of[proof.influences.supposed]).tolist(),
        }
    if isinstance(proof, ByMoves):
        return {
            "kind": "moves",
            "by_position": proof.by_position,
            "weights": proof.weights.tolist(),
        }
    if isinstance(proof, ByDegrees):
        costs = {"own": _texts(proof.own), "neighbor": _texts(proof.neighbor)}
        return {"kind": "degrees", "redraws_neighbors": seal.regions is not None, **costs}
    if isinstance(proof, ByWindows):
        tables_of = cast(Windows, cast(LocalSupport, support).analysis).tables
        return {"kind": "windows", **tables_of(), "lengths": proof.lengths.tolist()}
    assert isinstance(proof, ByRegions)
    even = proof.weights.min() == proof.weights.max()
    patches = [
        {
            "cells": patch.cells,
            "costs": _texts(patch.totals),
            "cell_costs": None if even else list(map(_texts, patch.each)),
            "regions": patch.regions.tolist(),
            "vertices": patch.vertices.tolist(),
        }
        for patch in proof.patches
    ]
    return {"kind": "regions", "weights": proof.weights.tolist(), "patches": patches}


def well_formed(document: Mapping[str, Any]) -> Certificate:
    """Damage to the parts and their types is found here, so that no later error is taken for it."""
    _require_parts(document, eps=str, block=int, contraction=str, instance=dict, proof=dict)
    _require_parts(document["instance"], chain=str, installed=bool, lazy=str, options=dict)
    _require_parts(proof := document["proof"], kind=str)
    _require_parts(document, steps=type(None) if proof["kind"] == "degrees" else int)
    if document["format_version"] >= 3:
        _require_parts(document, seal=dict)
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
