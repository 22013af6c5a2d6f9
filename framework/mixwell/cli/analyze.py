"""`mixwell analyze`."""

from __future__ import annotations

import click

from mixwell.budget import DEFAULT_SECONDS, NAMED_SECONDS
from mixwell.cli import chains
from mixwell.cli.output import Form
from mixwell.protocols import Chain


class _Analyzing(chains.ChainGroup):
    def run(self, chain: Chain, values: chains.Options, form: Form) -> int:
        named = any(values[kind] for kind in ("bounds", "coupling", "metric"))
        every = bool(values.pop("all"))
        form.deliver(self.call(chain, **values), explain=named, all=every)
        return 0


command = _Analyzing(
    "analyze",
    [
        chains.EPS,
        chains.option(
            "--start",
            "STATE",
            "Answer for this start, not the worst: a state, all:VALUE, default, or a file of a "
            "state or of states and their probabilities.",
        ),
        chains.BOUND,
        chains.COUPLING,
        chains.METRIC,
        chains.budget_option(f"{DEFAULT_SECONDS:g}, or {NAMED_SECONDS:g} with --bound"),
        chains.SEED,
        chains.SCHEDULER,
        click.Option(["--all"], is_flag=True, help="Show every bound, not only those that decide."),
        chains.HTML,
        chains.JSON,
    ],
)
