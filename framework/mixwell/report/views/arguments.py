"""A proof as numbered steps and a table of its cases. Formulas stand between dollar signs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from mixwell.graph import counted
from mixwell.numbers import show
from mixwell.report.sentences import steps_text
from mixwell.report.views.parts import Table
from mixwell.transfers import in_words_of_time

if TYPE_CHECKING:
    from mixwell.commands.proof import Proof

Facts = Mapping[str, Any]


def argument(proof: Proof, most_rows: int) -> tuple[list[str], Table | None]:
    facts = proof.facts
    if proof.contraction is None or proof.eps is None or proof.certificate is None:
        return [], None
    if facts.get("states") == 1:
        return ["There is only one state."], None
    steps, table = _PREMISES[facts["kind"]](proof, facts)
    steps = _space(facts) + steps
    steps.append(
        "Composing these couplings along shortest paths contracts every pair alike (Bubley and Dyer)."
    )
    if proof.formula:
        steps[-1] += f" No two states are more than $n$ apart, so ${proof.formula}$."
        return steps, table
    time = "t" if proof.block == 1 else f"{{⌊t/{proof.block}⌋}}"
    spread = _up(facts["spread"])
    steps[-1] += (
        f" No two states are more than ${spread}$ times the least distance apart, so "
        f"$d(t) ≤ β^{time} × {spread}$."
    )
    if rings := facts.get("rings"):
        opening = (
            f"The chain is a discrete one that moves when a clock of rate ${show(rings)}$ rings."
        )
        steps = [opening, *(in_words_of_time(step, rings) for step in steps)]
        steps[-1] = steps[-1].replace("$d(t) ≤ ", "after $t$ rings the distance is at most $")
        steps.append(f"The number of rings by the time $t$ is Poisson, so ${facts['decay']}$.")
    length = steps_text(proof.steps if proof.time is None else proof.time, up=True)
    steps.append(f"That is at most ${show(proof.eps)}$ from $t = {length}$ on.")
    shown = table.rows[:most_rows]
    unit, total = _totals(facts)
    covered = sum(row[unit] for row in facts["classes"][:most_rows]) if unit else len(shown)
    rest = " The certificate has the rest." if covered < total else ""
    return steps, Table(table.headers, shown, table.right, table.caption + rest)


def _totals(facts: Facts) -> tuple[str | None, int]:
    """What the table's rows count, and how many of them there are."""
    units = {"weights": "vertices", "pairs": "pairs", "windows": "windows", "moves": "changes"}
    unit = units.get(facts["kind"])
    return unit, facts[unit] if unit else facts["rows"]


def _up(value: Fraction | None) -> str:
    assert value is not None
    return show(value, up=True)


def _down(value: Fraction) -> str:
    return _up(-value).removeprefix("-") if value > 0 else show(value)


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _between(low: int, high: int) -> str:
    return f"{'of' if low == high else 'from'} {_span(low, high)}"


def _table(caption: str, rows: list[dict[str, str]]) -> Table:
    """All its columns but the last hold numbers."""
    headers = list(rows[0]) if rows else [""]
    return Table(headers, [list(row.values()) for row in rows], headers[:-1], caption)


def _states(facts: Facts) -> str:
    return "assignments" if facts.get("forbidden") is None else "states"


def _space(facts: Facts) -> list[str]:
    """The step that says which assignments the proof is about, unless it is about all."""
    if (value := facts.get("forbidden")) is None:
        return []
    return [
        f"The states are the assignments in which no two neighbours both have the value {value}. No "
        "update leaves them, and any two are joined through them by changing each differing vertex "
        "once."
    ]


def _weighted_hamming(facts: Facts) -> str:
    if facts["lightest"] == facts["heaviest"] == 1:
        return (
            f"Give each of the $n = {facts['vertices']:,}$ vertices the weight $w = 1$, so that the "
            f"distance between two {_states(facts)} is the number of vertices where they differ."
        )
    return (
        f"Give each of the $n = {facts['vertices']:,}$ vertices a weight $w$ "
        f"{_between(facts['lightest'], facts['heaviest'])}. Let the distance between two "
        f"{_states(facts)} be the weight of the vertices where they differ."
    )


def _together(facts: Facts, what: str) -> str:
    verb = "Update" if facts["moving"] == 1 else "Hold together, or update"
    return f"{verb} the same {what} in both"


def _coupling(facts: Facts) -> str:
    if name := facts.get("coupling"):
        return f"under the coupling {name.replace('$', '')}, whose marginals were checked"
    return "under the best coupling of the two updates"


def _shrinks(proof: Proof, gain: str, picks: str) -> str:
    moving = proof.facts["moving"]
    gain = f"({gain})" if "/" in gain and gain[0] != "(" else gain
    share = gain if moving == 1 else f"{show(moving)} × {gain}"
    beta, meaning = _up(proof.contraction), ", where $R$ counts the regions" * (picks == "R")
    return f"So the distance shrinks on average by $β = 1 − {share}/{picks} = {beta}${meaning}."


def _by_weights(proof: Proof, facts: Facts) -> tuple[list[str], Table]:
    sources = [
        f"for {counted(count, 'kind')} of neighbourhood, {how}"
        for count, how in (
            (facts["derived"], "by trying every case"),
            (facts["from_tables"], "from the target's weights"),
            (facts["by_formula"], "by the chain's own formula"),
        )
        if count
    ]
    load = _up(facts["load"])
    rows = [
        {
            "degree": f"{row['degree']:,}",
            "vertices": f"{row['vertices']:,}",
            "weight": _span(row["lightest"], row["heaviest"]),
            "R[u, u]": _up(row["own"]),
            "R[u, v], for a neighbour v": _up(row["neighbor"]),
        }
        for row in facts["classes"]
    ]
    return [
        _weighted_hamming(facts),
        "Take two assignments, allowed or not, that differ only at $v$. "
        f"{_together(facts, 'vertex $u$')}, agreeing as often as possible. They then differ at $u$ "
        "with probability at most $R[u, v]$, "
        f"which is at most ${_up(facts['strongest'])}$ for a neighbour. $R$ is known "
        f"{'; and '.join(sources)}.",
        f"At every $v$, $Σ_u w_u R[u, v] ≤ {load} w_v$. {_shrinks(proof, f'(1 − {load})', 'n')}",
    ], _table("The influences on a vertex u, by its degree and kind.", rows)


def _by_pairs(proof: Proof, facts: Facts) -> tuple[list[str], Table]:
    steps = "one step" if proof.block == 1 else f"{proof.block} steps"
    rows = [
        {
            "pairs": f"{row['pairs']:,}",
            "length": f"{row['length']:,}",
            "contraction": _up(row["rate"]),
            "one of them": " and ".join(row["example"]),
        }
        for row in facts["classes"]
    ]
    return [
        f"Among {facts['states']:,} states that include the chain's and that it cannot leave, call "
        f"{facts['pairs']:,} ordered pairs adjacent, and give each a length "
        f"{_between(facts['shortest'], facts['longest'])}. Let distance be the length of the "
        f"shortest path; it is at most {facts['diameter']:,}.",
        f"For each adjacent pair, the certificate has a coupling of {steps}. Its marginals are the "
        f"chain's, and it leaves the pair at most $β = {_up(proof.contraction)}$ times its length "
        "apart on average.",
    ], _table(
        "The adjacent pairs, in classes of one length and contraction, the worst first.", rows
    )


def _by_regions(proof: Proof, facts: Facts) -> tuple[list[str], Table]:
    gain, rows = _down(facts["gain"]), []
    for row in facts["classes"]:
        cells = {
            "regions": f"{row['regions']:,}",
            "cells": str(row["cells"]),
            "v in": "region" if row["inside"] else "boundary",
            "places": str(row["places"]),
        }
        # A certificate has the costs, but not the cases that reach them.
        if "worst" not in row:
            rows.append(cells | {"cost": _up(row["cost"])})
            continue
        worst = "any"
        if row["worst"]:
            values = [str(a) if a == b else f"{a}→{b}" for a, b in zip(*row["worst"], strict=True)]
            worst = f"{' '.join(values[: row['cells']])} | {' '.join(values[row['cells'] :])}"
        cells |= {"cases": f"{row['cases']:,}", "cost": _up(row["cost"])}
        rows.append(cells | {"worst case: cells | boundary": worst})
    tried = f"Up to symmetry they have {facts['cases']:,} cases, and trying each gives the costs."
    return [
        _weighted_hamming(facts),
        f"Take two that differ only at $v$. {_together(facts, 'region $B$')}, {_coupling(facts)}. "
        "Let the cost $c(B, v)$ be the most that this leaves them apart "
        "on $B$, on average. It is 0 unless $v$ is in $B$ or its boundary.",
        f"The $R = {facts['regions']:,}$ regions make {counted(facts['shapes'], 'shape')} of patch. "
        + (tried if facts["cases"] else "The costs follow from the target's weights."),
        f"At every $v$, $Σ_{{B ∋ v}} w_v − Σ_B c(B, v) ≥ {gain} w_v$. {_shrinks(proof, gain, 'R')}",
    ], _table(
        "The costs at unit weights, by the shape of the patch and the place of v in it.", rows
    )


def _by_windows(proof: Proof, facts: Facts) -> tuple[list[str], Table]:
    gain, rows = _down(facts["gain"]), []
    usual = Counter(a for row in facts["classes"] for a in row["example"][2:]).most_common(1)[0][0]
    for row in facts["classes"]:
        a, b, *around = row["example"]
        places: dict[int, list[str]] = {}
        for (i, j), value in zip(facts["offsets"], around, strict=True):
            places.setdefault(value, []).append(f"({i},{j})")
        others = [
            f"{value} at {' '.join(some)}" for value, some in places.items() if value != usual
        ]
        rows.append(
            {
                "windows": f"{row['windows']:,}",
                "length": f"{row['length']:,}",
                "gain": _down(row["gain"]),
                "one of them": ", ".join([f"{a}→{b}", *others]),
            }
        )
    return [
        f"Call two states adjacent if they differ at one of the $n = {facts['vertices']:,}$ vertices. "
        f"Their window is that change, with the values within {facts['radius']} of it. Give each of "
        f"the {facts['windows']:,} windows a length {_between(facts['shortest'], facts['longest'])}, "
        "and let distance be the length of the shortest path.",
        f"{_together(facts, 'vertex')}, agreeing as often as possible. They then differ at two "
        "vertices at most. Bound their distance by making those changes in turn, and by the mean "
        "of the two orders where both are allowed.",
        f"In all {facts['cases']:,} ways to fill the ball of radius {facts['radius'] + 1}, $n$ times "
        f"the expected fall in distance is at least ${gain}$ times the window's length. "
        + _shrinks(proof, gain, "n"),
    ], _table(f"The windows by length. Values that are not shown are {usual}.", rows)


def _by_degrees(proof: Proof, facts: Facts) -> tuple[list[str], Table]:
    stars = facts["redraws_neighbors"]
    columns = zip(facts["cases"], facts["own"], facts["neighbor"], facts["gains"], strict=True)
    rows = [
        {
            "degree d": str(d),
            "cases": f"{cases:,}",
            "a(d)": _up(own),
            "b(d)": _up(near),
            "k(d)": _down(gain),
        }
        for d, (cases, own, near, gain) in enumerate(columns)
    ]
    gain, what = _down(min(facts["gains"])), "star" if stars else "vertex"
    gain = gain if facts["moving"] == 1 else f"{show(facts['moving'])} × {gain}"
    return [
        f"Let the distance between two {_states(facts)} be the number of vertices where they differ, "
        f"and take two that differ only at $v$. {_together(facts, what)}, {_coupling(facts)}.",
        f"Let the {'centre' if stars else 'vertex'} have degree $d$. The update leaves them on average "
        f"at most $a(d)$ apart on the {what} if it is $v$, and at most $b(d)$ apart if it is a "
        "neighbour of $v$. That holds in every case; edges among the neighbours only rule cases out.",
        "If $v$ has degree $d$, the distance therefore falls on average by at least $k(d)/n$ in an "
        f"update, where $k(d) = 1 − a(d) {'+ d (1 − max b)' if stars else '− d max b'}$. "
        f"So each step shrinks it by $1 − k/n$, with $k = {gain}$.",
    ], _table("The costs, by degree.", rows)


def _by_moves(proof: Proof, facts: Facts) -> tuple[list[str], Table]:
    rows = [
        {
            "changes": f"{row['changes']:,}",
            "distance": _span(row["least"], row["most"]),
            "contraction": _up(1 - facts["moving"] * row["gain"]),
            "one of them": ", ".join(f"x[{cell}]: {a} or {b}" for cell, a, b in row["example"]),
        }
        for row in facts["classes"]
    ]
    rule, verb = "", "Make" if facts["moving"] == 1 else "Hold together, or make"
    if facts["differences"]:
        rule = f", that meet {counted(facts['differences'], 'bound')} on their differences"
    change = "one cell by one position" if facts["by_position"] else "one cell"
    if facts["total"] is not None:
        rule = f", that add up to {facts['total']:,}"
        change = "one cell up by one position and another down"
    count = "the positions by which they differ" if facts["by_position"] else "1 if they differ"
    return [
        f"The step was traced on the lists of $n = {facts['cells']:,}$ cells, each with at most "
        f"{facts['values']:,} values{rule}. It picks one of {counted(facts['moves'], 'move')}, with "
        f"chances $p_m$ that do not depend on the state. A move looks at no more than "
        f"{counted(facts['widest'], 'cell')}, and never leaves those lists.",
        f"Give each cell a weight $w$ {_between(facts['lightest'], facts['heaviest'])}. Let each add "
        f"to the distance between two lists its weight times {count} there. That is the length of "
        f"the shortest path of changes that move {change}.",
        f"Take two lists that differ by one change $a$. {verb} the same move $m$ in both, "
        f"{_coupling(facts)}. Let $c_m(a)$ be the most that this adds to their distance $w(a)$ on "
        "average, whatever the move's other cells hold.",
        f"For each of the {facts['changes']:,} changes, $Σ_m p_m c_m(a) ≤ −{_down(facts['gain'])} "
        f"w(a)$. So the distance shrinks on average by $β = {_up(proof.contraction)}$ in a step.",
    ], _table("The changes, in classes of one contraction, the worst first.", rows)


_PREMISES = {
    "moves": _by_moves,
    "weights": _by_weights,
    "pairs": _by_pairs,
    "regions": _by_regions,
    "windows": _by_windows,
    "degrees": _by_degrees,
}
