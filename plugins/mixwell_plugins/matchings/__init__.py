"""Matchings of a graph."""

import mixwell
from mixwell_plugins.matchings.chain import Matchings


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"matchings": Matchings}
