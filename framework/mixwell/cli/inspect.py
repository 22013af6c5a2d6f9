"""`mixwell inspect`."""

from __future__ import annotations

import click

from mixwell.cli import chains

command = chains.ChainGroup(
    "inspect",
    [
        chains.option(
            "--hitting",
            "STATE",
            "Mean times to this state; repeat for a set.",
            multiple=True,
            callback=lambda context, option, states: set(states) or None,
        ),
        chains.option(
            "--start", "STATE", "Also τ from here; with --hitting, visits and commute time."
        ),
        chains.option(
            "--curves", "T", "Distances from the stationary law up to time T.", type=chains.length
        ),
        chains.option(
            "--time",
            "T",
            "With --start, the law at time T; with --hitting, the chance of hitting by then.",
            type=chains.length,
        ),
        click.Option(["--reverse"], is_flag=True, help="Inspect the time reversal."),
        click.Option(["--cover"], is_flag=True, help="The cover time."),
        click.Option(["--exact"], is_flag=True, help="Answer in fractions."),
        chains.EPS,
        chains.budget_option("30"),
        chains.SEED,
        chains.HTML,
        chains.JSON,
    ],
)
