"""Graphs with given degrees."""

import mixwell
from mixwell_plugins.switches.chain import Switch


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"switch": Switch}
