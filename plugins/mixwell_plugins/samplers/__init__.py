"""Samplers that work for any chain, or for any target."""

import mixwell
from mixwell_plugins.samplers.by_runs import Certified, FromThePast
from mixwell_plugins.samplers.direct import ByElimination, ByListing
from mixwell_plugins.samplers.products import ByFactors
from mixwell_plugins.samplers.random_cluster import ThroughRandomClusters


@mixwell.hookimpl
def mixwell_samplers() -> dict[str, type]:
    return {
        "certified": Certified,
        "cftp": FromThePast,
        "elimination": ByElimination,
        "by-factor": ByFactors,
        "listing": ByListing,
        "random-cluster": ThroughRandomClusters,
    }
