"""`mixwell analyze`."""

from __future__ import annotations

from typing import Any

from mixwell.budget import DEFAULT_SECONDS, NAMED_SECONDS
from mixwell.cli import chains
from mixwell.cli.output import deliver
from mixwell.protocols import Chain
from mixwell.runner import analyze


def run(chain: Chain, bound: list[Any], as_json: bool, html: str | None, **options: Any) -> None:
    explain = bool(bound or options["coupling"] or options["metric"])
    deliver(analyze(chain, bounds=bound, **options), as_json=as_json, html=html, explain=explain)


command = chains.ChainGroup(
    "analyze",
    run,
    [
        chains.EPS,
        chains.BOUND,
        chains.COUPLING,
        chains.METRIC,
        chains.budget_option(f"{DEFAULT_SECONDS:g}, or {NAMED_SECONDS:g} with --bound"),
        chains.SEED,
        chains.SCHEDULER,
        chains.HTML,
        chains.JSON,
    ],
)
