"""The commands, each declared once. Its options are in the module of its name in `cli`."""

from __future__ import annotations

from typing import NamedTuple


class Command(NamedTuple):
    """`result` is the class that it returns, and `view` the module of `report.views` whose function
    of the command's name shows that. Both go by name, so that one command imports no other."""

    summary: str | None
    """The line in `mixwell --help`, or None if it is for Python alone."""
    result: str | None = None
    view: str | None = None


COMMANDS = {
    "analyze": Command(
        "Say how long a chain must run, and how that is known.", "Report", "analysis"
    ),
    "inspect": Command(
        "Show a chain's classes, stationary law, spectrum and hitting times.",
        "Inspection",
        "inspection",
    ),
    "prove": Command("Find a path coupling proof, and write a certificate.", "Proof", "proofs"),
    "verify": Command("Check a certificate.", "Verdict", "proofs"),
    "threshold": Command(
        "Find how far an option can go while there is still a proof.", "Threshold", "proofs"
    ),
    "sweep": Command("Repeat an analysis over a range of options.", "Sweep", "runs"),
    "sample": Command("Draw samples, with a guarantee.", "Samples", "runs"),
    "count": Command("Count the states, or find the partition function.", "Count", "runs"),
    "expect": Command(
        "Find the mean of a statistic, with an interval.", "Expectation", "statistics"
    ),
    "pvalue": Command(
        "Test data against the stationary law, however slowly the chain mixes.",
        "Significance",
        "statistics",
    ),
    "check": Command(
        "Try the laws of the protocols on a chain and its components.", "Conformance", "checks"
    ),
    "plugins": Command("List the chains, bounds and other components that are installed."),
    "new": Command("Write a plugin package to start from."),
    "audit": Command(None, "Audit", "checks"),
}
SUMMARIES = {name: command.summary for name, command in COMMANDS.items() if command.summary}
