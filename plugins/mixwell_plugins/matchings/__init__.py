"""Matchings of a graph."""

import mixwell


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {}
