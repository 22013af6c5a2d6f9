"""`mixwell analyze`."""

from __future__ import annotations

from typing import Any

from mixwell.budget import DEFAULT_SECONDS, NAMED_SECONDS
from mixwell.cli import chains
from mixwell.protocols import Chain
from mixwell.report import to_json
from mixwell.runner import analyze


def run(chain: Chain, bound: list[Any], as_json: bool, **options: Any) -> None:
    report = analyze(chain, bounds=bound, **options)
    if as_json:
        print(to_json(report))
    else:
        from mixwell.report.terminal import print_report

        print_report(report, explain=bool(bound or options["coupling"] or options["metric"]))


command = chains.ChainGroup(
    "analyze",
    run,
    [
        chains.EPS,
        chains.option("--bound", "NAME", "Run only this bound. May be repeated.", multiple=True),
        chains.COUPLING,
        chains.METRIC,
        chains.budget_option(f"{DEFAULT_SECONDS:g}, or {NAMED_SECONDS:g} with --bound"),
        chains.SEED,
        chains.JSON,
    ],
)
