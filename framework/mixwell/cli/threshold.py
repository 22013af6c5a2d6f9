"""`mixwell threshold`."""

from __future__ import annotations

from mixwell.budget import PROOF_SECONDS
from mixwell.cli import chains
from mixwell.cli.output import Form
from mixwell.cli.progress import progress_listener
from mixwell.graph import Graph
from mixwell.registry import installed


class _Varying(chains.ChainGroup):
    """A command that does not build its chain beforehand, as one of its options is missing."""

    def execute(
        self, name: str, lazy: str, options: chains.Options, values: chains.Options, form: Form
    ) -> int:
        options = installed().locate("chain", name).converted(options, partial=True)
        notes = [f"read {value!r}" for value in options.values() if type(value) is Graph]
        with progress_listener(notes) as listener:
            form.deliver(self.call(name, lazy=lazy, progress=listener, **values, **options))
        return 0


command = _Varying(
    "threshold",
    [
        chains.option(
            "--vary",
            "OPTION[=LOW..HIGH]",
            "The option to vary, such as colors or beta=0..2.",
            required=True,
        ),
        chains.EPS,
        chains.MAX_DEGREE,
        chains.COUPLING,
        chains.METRIC,
        chains.budget_option(f"{PROOF_SECONDS:g}"),
        chains.JSON,
    ],
)
