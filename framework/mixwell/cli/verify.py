"""`mixwell verify`."""

from __future__ import annotations

import click

from mixwell.cli import FAILED, chains
from mixwell.cli.output import Form
from mixwell.commands.verify import verify


def run(file: str, chain: str | None, graph: str | None, as_json: bool) -> int:
    verdict = verify(file, chain=chain, graph=graph)
    Form(as_json).deliver(verdict)
    return 0 if verdict.proved else FAILED


command = click.Command(
    "verify",
    callback=run,
    params=[
        click.Argument(["file"]),
        chains.option("--chain", "FILE.py:NAME", "The chain, if it is not an installed one."),
        chains.option("--graph", "GRAPH", "Also check that the certificate is about this graph."),
        chains.JSON,
    ],
)
