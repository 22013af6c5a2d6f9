"""The metric to use when none is named."""

from mixwell import Assignments, Chain, Metric
from mixwell_plugins.metrics.hamming import Hamming
from mixwell_plugins.metrics.path import PathMetric


def natural_metric(chain: Chain) -> Metric:
    return (Hamming if isinstance(chain.space, Assignments) else PathMetric)(chain)
