"""`mixwell expect`."""

from __future__ import annotations

from mixwell.cli import chains

command = chains.ChainGroup(
    "expect",
    [
        chains.statistic_option("magnetization, abs-magnetization, energy, size or marginals"),
        chains.option(
            "--error", "NUMBER", "Half the interval's width.  [default: 0.004 × the range]"
        ),
        chains.CONFIDENCE,
        chains.option("--range", "LOW,HIGH", "The values that your own function can take."),
        chains.option(
            "--method", "[exact|sampling|estimate]", "By default the strongest that fits."
        ),
        chains.budget_option("60"),
        chains.FRESH_SEED,
        chains.SCHEDULER,
        chains.HTML,
        chains.JSON,
    ],
)
