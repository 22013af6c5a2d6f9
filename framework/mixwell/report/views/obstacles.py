"""Why a coupling fails: the worst pair, and the moves that push it apart."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mixwell.graph import counted
from mixwell.report.sentences import value_text
from mixwell.spaces.listed import told_apart


def obstacle(example: object) -> list[str]:
    if not isinstance(example, Mapping):
        return []
    if example.get("spreads"):
        lines = [
            f"Take two states that differ only at vertex {example['vertex']}. They agree after a "
            f"step with probability {value_text(example['heals'])}, but these moves push them apart:"
        ]
        lines += [
            f"  with probability up to {value_text(move['probability'])}: they come to differ at "
            f"{move['vertex']} too (weight {value_text(move['weight'])})"
            for move in example["spreads"]
        ]
        if (rest := example["neighbors"] - len(example["spreads"])) > 0:
            lines.append(f"  and likewise at {counted(rest, 'more neighbour')}")
        return lines
    if "rises" in example:
        return _at_cells(example)
    if "region" in example:
        return _at_patch(example)
    if "moves_apart" not in example:
        return []
    (x, y), distance = told_apart(example["x"], example["y"]), value_text(example["distance"])
    if not example["moves_apart"]:
        return [
            f"From x = {x} and y = {y}, at distance {distance}, no move brings the pair closer."
        ]
    lines = [f"From x = {x} and y = {y}, at distance {distance}, these moves push the pair apart:"]
    for move in example["moves_apart"]:
        sides = f"x → {_change(example['x'], move['x'])}, y → {_change(example['y'], move['y'])}"
        chance, after = value_text(move["probability"]), value_text(move["distance"])
        lines.append(f"  with probability {chance}: {sides} (distance {after})")
    return lines


def _change(before: object, after: object) -> str:
    if before == after:
        return "stays"
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        return value_text({key: value for key, value in after.items() if before.get(key) != value})
    return told_apart(before, after)[1]


def _at_patch(example: Mapping[str, Any]) -> list[str]:
    x, y, region, vertex = (example[key] for key in ("x", "y", "region", "vertex"))

    def cells(side: Mapping[object, int]) -> str:
        return f"({', '.join(str(side[cell]) for cell in region)})"

    lines = [f"The region ({', '.join(map(str, region))}) is updated. It holds {cells(x)}."]
    if boundary := {name: value for name, value in x.items() if name not in region}:
        lines.append(f"Its boundary is {value_text(boundary)}.")
    lines.append(
        f"The two sides differ only at {vertex}, which is {x[vertex]} in x and {y[vertex]} in y."
    )
    if "cost" in example:
        lines.append(
            f"Afterwards they differ on average in {value_text(example['cost'])} of its cells."
        )
    for move in example.get("moves_apart", ()):
        sides = f"x → {cells(move['x'])}, y → {cells(move['y'])}"
        chance = value_text(move["probability"])
        lines.append(f"  with probability {chance}: {sides} (distance {move['distance']})")
    return lines


def _at_cells(example: Mapping[str, Any]) -> list[str]:
    apart = " and ".join(f"x[{k}] = {a} but y[{k}] = {b}" for k, a, b in example["differences"])
    lines = [f"Take two states that agree except that {apart}."]
    if not example["rises"]:
        return [f"{lines[0]} No move looks there."]
    lines[0] += " At worst, these moves add so much of their distance to it in a step:"
    for move in example["rises"]:
        where = ", ".join(f"x[{cell}] = {value}" for cell, value in sorted(move["where"].items()))
        cells = ", ".join(f"x[{cell}]" for cell in move["cells"])
        lines.append(f"  {move['rise']:+.4g}: the move of {cells}{where and ', where '}{where}")
    if (rest := example["moves"] - len(example["rises"])) > 0:
        lines.append(f"  and {counted(rest, 'more move')}, which add or remove less")
    return lines
