"""Proofs and thresholds in words."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from mixwell.components import flag
from mixwell.graph import counted
from mixwell.numbers import show
from mixwell.report.sentences import instance_text, steps_text
from mixwell.report.views.arguments import argument
from mixwell.report.views.obstacles import obstacle
from mixwell.report.views.parts import Numbered, Table, View

if TYPE_CHECKING:
    from mixwell.commands.proof import Proof
    from mixwell.commands.threshold import Threshold

_MOST_ROWS = 12


def prove(proof: Proof, *, verified: bool = False) -> View:
    parts: list[Table | Numbered | list[str]] = []
    steps, cases = argument(proof, _MOST_ROWS)
    if steps:
        steps[-1] += " ∎"
        parts.append(Numbered([step.replace("$", "") for step in steps]))
    if cases and cases.rows:
        parts.append(cases)
    if hindrance := obstacle(proof.counterexample):
        parts.append(hindrance)
    return View(
        proof_headline(proof, verified=verified), proof_scope(proof, verified=verified), parts
    )


def verify(verdict: Proof) -> View:
    return prove(verdict, verified=True)


def threshold(found: Threshold) -> View:
    answer, *rest = threshold_lines(found)
    return View(answer, rest)


def proof_headline(proof: Proof, *, verified: bool) -> str:
    if proof.formula:
        most = proof.facts["max_degree"]
        graphs = f"every simple, unweighted graph with n vertices and degrees of at most {most}"
        claim = f"on {graphs}, {proof.formula}"
    elif proof.time is not None and proof.eps is not None:
        claim = f"{proof.time:,g} units of time bring the chain within {show(proof.eps)}"
        claim += " of its stationary law, from any start"
    elif proof.steps is None or proof.eps is None:
        return f"{'Rejected' if verified else 'No proof'}: {proof.reason}."
    else:
        bring = "step brings" if proof.steps == 1 else "steps bring"
        claim = f"{steps_text(proof.steps, up=True)} {bring} the chain within {show(proof.eps)}"
        claim += " of its stationary law, from any start"
    if proof.condition:
        return f"Conditional, not proved: {claim}, if {proof.condition}."
    if getattr(proof, "sealed_only", False):
        return f"Verified for the sealed tables only: {claim}."
    return f"{'Verified' if verified else 'Proved'}: {claim}."


def proof_scope(proof: Proof, *, verified: bool) -> list[str]:
    if getattr(proof, "sealed_only", False):
        start = proof.facts.get("reachable_from")
        return [
            "This is about the chain that the tables sealed in the certificate define"
            + (f", on the states reachable from {start}" if start else "")
            + ". They were not compared with any code; --chain FILE.py:NAME does that."
        ]
    if proof.instance is None:
        return []
    lines = [instance_text(proof.instance)]
    if start := proof.facts.get("reachable_from"):
        lines[0] += f": only the states reachable from {start} are covered"
    for graph in proof.instance["options"].values():
        if verified and isinstance(graph, Mapping) and "sha256" in graph:
            sizes = (
                counted(graph["vertices"], "vertex", "vertices"),
                counted(graph["edges"], "edge"),
            )
            lines.append(
                f"The graph in the certificate has {sizes[0]}, {sizes[1]} and SHA-256 "
                f"{graph['sha256'][:16]}…; --graph compares it with yours."
            )
    return lines


def threshold_lines(found: Threshold) -> list[str]:
    """The answer first."""
    option = flag(found.option)
    if found.value is None:
        lines = [f"No proof was found for any {option} that was tried: {found.reason}."]
    else:
        reach = "as low as" if found.side == "least" else "as high as"
        lines = [f"There is a proof with {option} {reach} {_decimal(found.value)}."]
    if found.limit is not None:
        sign = ">" if found.side == "least" else "<"
        lines[0] += f" The argument's limit is exactly {option} {sign} {found.limit}."
    if found.textbook is not None:
        lines[0] += (
            f" The textbook's condition, {found.textbook_condition}, stops at "
            f"{_decimal(found.textbook)}."
        )
    if found.value is not None and found.instance is not None:
        bound = ""
        if found.steps is not None:
            bound = f"τ({show(found.eps)}) ≤ {steps_text(found.steps, up=True)}; "
        lines.append(f"{instance_text(found.instance)}: {bound}{found.how}.")
        if found.beyond is None:
            lines.append("No value beyond that was tried.")
        else:
            verdict = "it is unknown" if found.over_budget else "none was found"
            lines.append(f"At {_decimal(found.beyond)} {verdict}: {found.reason}.")
    if found.over_budget:
        where = "at some values" if found.value is None else "beyond that"
        names = ", ".join(found.over_budget)
        lines[0] += (
            f" The search was over the budget or a limit {where} ({names}), so more may be provable."
        )
    return lines


def _decimal(value: Fraction | float) -> str:
    return f"{value:,}" if type(value) is int else f"{float(value):.4g}"
