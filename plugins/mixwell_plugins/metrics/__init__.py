"""Metrics that work for any chain."""

import mixwell
from mixwell_plugins.metrics.hamming import Hamming, WeightedHamming
from mixwell_plugins.metrics.l1 import L1
from mixwell_plugins.metrics.path import PathMetric
from mixwell_plugins.metrics.searched import SearchedMetric


@mixwell.hookimpl
def mixwell_metrics() -> dict[str, type]:
    return {
        "hamming": Hamming,
        "weighted-hamming": WeightedHamming,
        "l1": L1,
        "path": PathMetric,
        "searched": SearchedMetric,
    }
