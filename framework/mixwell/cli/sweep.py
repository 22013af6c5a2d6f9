"""`mixwell sweep`."""

from __future__ import annotations

import sys
from typing import cast

from mixwell.cli import chains
from mixwell.cli.output import Form
from mixwell.cli.progress import progress_listener
from mixwell.commands.sweep.ranges import values_in
from mixwell.errors import InputError


class _Sweeping(chains.ChainGroup):
    """A command that does not build its chain beforehand, as some of its options vary."""

    def execute(
        self, name: str, lazy: str, options: chains.Options, values: chains.Options, form: Form
    ) -> int:
        vary = {}
        for option, sign, listed in (
            text.partition("=") for text in cast("tuple[str, ...]", values.pop("vary"))
        ):
            if not (sign and listed) or option in vary:
                raise InputError(
                    "--vary takes OPTION=VALUES, such as colors=5..9, once for an option"
                )
            vary[option] = listed
        form.check(None, [values_in(listed) for listed in vary.values()])
        values["lazy"] = None if lazy == "0" else lazy
        given = {key: value for key, value in values.items() if value is not None}
        # After a signal, loky's helper process frees the pool's locks, and would warn that it did.
        sys.warnoptions.append("ignore:resource_tracker")
        with progress_listener() as listener:
            found = self.call(name, vary, progress=listener, **given, **options)
        form.deliver(found)
        return 0


_VARY = (
    "Such as colors=5..9, beta=0.1,0.3 or beta=0..1:0.1, or graph=cycle:{4..10}. May be repeated."
)
command = _Sweeping(
    "sweep",
    [
        chains.option("--vary", "OPTION=VALUES", _VARY, multiple=True, required=True),
        chains.option(
            "--run",
            "[analyze|prove|inspect|count|expect|pvalue]",
            "What to repeat.  [default: analyze]",
        ),
        chains.option("--out", "FILE", "Write .csv or .jsonl. An interrupted sweep then resumes."),
        chains.option("--eps", "NUMBER", "For analyze and prove.  [default: 1/4]"),
        chains.BOUND,
        chains.COUPLING,
        chains.METRIC,
        chains.option("--error", "NUMBER", "For count and expect."),
        chains.option("--confidence", "NUMBER", "For count and expect.  [default: 0.95]"),
        chains.option("--statistic", "S", "For expect and pvalue."),
        chains.option("--range", "LOW,HIGH", "For expect."),
        chains.option("--start", "STATE", "For pvalue: the data."),
        chains.option("--tail", "[upper|lower|both]", "For pvalue.  [default: upper]"),
        chains.option("--samples", "K", "For pvalue.  [default: 999]"),
        chains.option("--spacing", "T", "For pvalue.  [default: by a pilot]"),
        chains.budget_option("that of what is run"),
        chains.option("--seed", "INTEGER", "Fixes every random choice.", type=int),
        chains.SCHEDULER,
        chains.HTML,
        chains.JSON,
    ],
)
