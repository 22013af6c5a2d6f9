"""Counters that work for any chain, or for any target."""

import mixwell
from mixwell_plugins.counters.cooling import ByCooling
from mixwell_plugins.counters.exact import CountByElimination, CountByListing, NoEdges


@mixwell.hookimpl
def mixwell_counters() -> dict[str, type]:
    return {
        "cooling": ByCooling,
        "elimination": CountByElimination,
        "listing": CountByListing,
        "no-edges": NoEdges,
    }
