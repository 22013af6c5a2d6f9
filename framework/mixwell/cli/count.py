"""`mixwell count`."""

from __future__ import annotations

from mixwell.budget import NAMED_SECONDS
from mixwell.cli import chains

command = chains.ChainGroup(
    "count",
    [
        chains.option(
            "--error", "NUMBER", "The relative error.", default="0.05", show_default=True
        ),
        chains.CONFIDENCE,
        chains.option("--method", "[exact|sampling]", "By default exact, if that is quick."),
        chains.option("--algorithm", "NAME", "Use only this counter; mixwell plugins lists them."),
        chains.budget_option(f"{NAMED_SECONDS:g}"),
        chains.SEED,
        chains.SCHEDULER,
        chains.JSON,
    ],
)
