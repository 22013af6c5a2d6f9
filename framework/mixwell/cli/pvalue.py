"""`mixwell pvalue`."""

from __future__ import annotations

from mixwell.cli import chains
from mixwell.cli.output import Form
from mixwell.protocols import Chain

_START = "The data: a state's numbers, or a file of them. For switch it is the graph itself."


class _Testing(chains.ChainGroup):
    def run(self, chain: Chain, values: chains.Options, form: Form) -> int:
        from mixwell.commands.pvalue.data import with_data_read

        return super().run(chain, with_data_read(chain.space, values), form)


command = _Testing(
    "pvalue",
    [
        chains.statistic_option("triangles, c-score or energy"),
        chains.option("--start", "STATE", _START),
        chains.option(
            "--tail", "[upper|lower|both]", "What is extreme.", default="upper", show_default=True
        ),
        chains.option(
            "--samples", "K", "To rank the data among.", type=int, default=999, show_default=True
        ),
        chains.option("--spacing", "T", "Steps between samples.  [default: by a pilot]", type=int),
        chains.budget_option("60"),
        chains.FRESH_SEED,
        chains.SCHEDULER,
        chains.HTML,
        chains.JSON,
    ],
)
