"""`mixwell sample`."""

from __future__ import annotations

from mixwell.cli import chains
from mixwell.cli.output import Form
from mixwell.protocols import Chain
from mixwell.report.sentences import printable


class _Sampling(chains.ChainGroup):
    def run(self, chain: Chain, values: chains.Options, form: Form) -> int:
        drawn = self.call(chain, **values)
        # The samples are then the result, so that they can be piped.
        form.deliver(drawn, stderr=drawn.out is None)
        if not form.as_json and drawn.block_of_states is not None:
            from mixwell.commands.sample_files import csv_text

            for text in csv_text(chain.space, [drawn.block_of_states], printable):
                print(text.replace("\r\n", "\n"), end="")
        return 0


command = _Sampling(
    "sample",
    [
        chains.option("--samples", "K", "How many.", type=int, default=1, show_default=True),
        chains.option(
            "--method", "[perfect|certified|steps|time]", "By default the strongest that fits."
        ),
        chains.option("--algorithm", "NAME", "Use only this sampler; mixwell plugins lists them."),
        chains.option(
            "--eps", "NUMBER", "For certified samples.", default="0.001", show_default=True
        ),
        chains.option("--steps", "T", "Run this long, with no guarantee.", type=int),
        chains.option("--time", "T", "The same, in continuous time."),
        chains.option("--out", "FILE", "Write .npy, .csv or .jsonl, instead of printing CSV."),
        chains.budget_option("60"),
        chains.option("--seed", "INTEGER", "Repeats earlier samples.  [default: fresh]", type=int),
        chains.SCHEDULER,
        chains.HTML,
        chains.JSON,
    ],
)
