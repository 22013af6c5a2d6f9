"""Spin systems."""

import mixwell
from mixwell_plugins.spins.ising import Ising


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"ising": Ising}
