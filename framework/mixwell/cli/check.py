"""`mixwell check`."""

from __future__ import annotations

from mixwell.cli import FAILED, chains
from mixwell.cli.output import Form
from mixwell.protocols import Chain


class _Checking(chains.ChainGroup):
    def run(self, chain: Chain, values: chains.Options, form: Form) -> int:
        form.deliver(found := self.call(chain, **values))
        return 0 if found.passed else FAILED


command = _Checking("check", [chains.COUPLING, chains.METRIC, chains.BOUND, chains.JSON])
