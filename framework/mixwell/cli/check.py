"""`mixwell check`."""

from __future__ import annotations

from typing import Any

import mixwell
from mixwell.cli import FAILED, chains
from mixwell.cli.output import deliver
from mixwell.protocols import Chain


def run(chain: Chain, bound: list[Any], as_json: bool, **options: Any) -> int:
    found = mixwell.check(chain, bounds=bound, **options)
    deliver(found, as_json=as_json)
    return 0 if found.passed else FAILED


command = chains.ChainGroup(
    "check", run, [chains.COUPLING, chains.METRIC, chains.BOUND, chains.JSON]
)
