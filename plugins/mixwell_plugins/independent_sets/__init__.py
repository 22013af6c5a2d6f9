"""Independent sets of a graph."""

import mixwell
from mixwell_plugins.independent_sets.chain import IndependentSets


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"independent-sets": IndependentSets}
