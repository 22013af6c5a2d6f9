"""A traced step's part of a certificate: its moves as JSON, and the facts that it is printed with."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import attrs

from mixwell.budget import Budget
from mixwell.checker.claims import ByMoves, Rejected, need
from mixwell.compose.functions import chain_from_step
from mixwell.compose.local import plain_base
from mixwell.compose.tracing.sealing import traced_seal
from mixwell.engine.lazy import split_laziness
from mixwell.errors import Declined, OverBudget
from mixwell.numbers import Number
from mixwell.proofs.certificates.fields import fraction, wholes
from mixwell.protocols import Chain, Draw
from mixwell.sealed.moves import Fork, Plan
from mixwell.sealed.seal import Sealed
from mixwell.spaces import Cells

_TRACING = Budget(600.0)


def traced_to_check(chain: Chain) -> Sealed:
    try:
        seal = traced_seal(plain_base(chain), _TRACING)
    except OverBudget:
        raise
    except Declined as reason:
        raise Rejected(str(reason)) from None
    return attrs.evolve(seal, moving=split_laziness(chain)[1])


def store_moves(seal: Sealed, written: Callable[[Number], object]) -> dict[str, Any]:
    """Each of the `plans` refers to earlier ones by their positions."""
    ranges, plans = seal.ranges, list[dict[str, object]]()
    assert ranges is not None

    @cache
    def position(plan: Plan) -> int:
        if not isinstance(plan, Fork):
            plans.append({"writes": list(plan)})
        elif plan.place is None:
            following = list(map(position, plan.following))
            plans.append({"chances": list(map(written, plan.given)), "then": following})
        else:
            following = list(map(position, plan.following))
            plans.append({"reads": plan.place, "values": list(plan.given), "then": following})
        return len(plans) - 1

    return {
        "moving": str(seal.moving),
        "grown_from": seal.grown_from,
        "values": list(map(list, ranges.values)),
        "differences": [[*cells, most] for cells, most in ranges.differences.items()],
        "total": ranges.total,
        "moves": [[written(m.chance), list(m.places), position(m.plan)] for m in seal.moves],
        "plans": plans,
    }


def restore_moves(stored: Mapping[str, Any], read: Callable[[Any], Number]) -> Sealed:
    """The tables are traced as any step is, which shows that they are whole and keep their space."""
    chances = tuple(read(chance) for chance, _, _ in stored["moves"])
    plans = [plan | {"chances": [*map(read, plan.get("chances", ()))]} for plan in stored["plans"]]
    for at, plan in enumerate(plans):
        need(all(0 <= k < at for k in wholes(plan.get("then", []), "plans")), "a plan has a loop")

    def step(x: list[int], draw: Draw) -> list[int]:
        _, places, at = stored["moves"][draw.weighted(chances)]
        while "then" in (plan := plans[at]):
            if "reads" in plan:
                at = plan["then"][plan["values"].index(x[places[plan["reads"]]])]
            else:
                at = plan["then"][draw.weighted(plan["chances"])]
        for cell, value in zip(places, plan["writes"], strict=False):
            if value is not None:
                x[cell] = value
        return x

    space = Cells(stored["values"], stored["differences"], stored["total"])
    return attrs.evolve(
        traced_to_check(chain_from_step(step, states=space)),
        moving=fraction(stored["moving"], "the chance of moving"),
        grown_from=stored["grown_from"] and str(stored["grown_from"]),
    )


def moves_facts(facts: dict[str, Any], seal: Sealed, proof: ByMoves, most: int) -> dict[str, Any]:
    """The classes are the changes that gain alike to a few digits, with the worst first."""
    gains, weights, ranges = facts.pop("gains"), proof.weights.tolist(), seal.ranges
    assert ranges is not None
    classes = dict[str, dict[str, Any]]()
    for change in sorted(gains, key=gains.get):
        length = sum(weights[cell] for cell, _, _ in change)
        first = {"changes": 0, "least": length, "most": length, "gain": gains[change]}
        row = classes.setdefault(f"{float(gains[change]):.3g}", first | {"example": change})
        row |= {"least": min(row["least"], length), "most": max(row["most"], length)}
        row["changes"] += 1
    varying = [w for w, values in zip(weights, ranges.values, strict=True) if len(values) > 1]
    return facts | {
        "kind": "moves",
        "cells": len(weights),
        "values": max(map(len, ranges.values)),
        "differences": len(ranges.differences),
        "total": ranges.total,
        "reachable_from": seal.grown_from,
        "moves": len(seal.moves),
        "widest": max(len(move.places) for move in seal.moves),
        "by_position": proof.by_position,
        "lightest": min(varying, default=1),
        "heaviest": max(varying, default=1),
        "changes": len(gains),
        "gain": min(gains.values(), default=Fraction(1)),
        "classes": list(classes.values())[:most],
    }
