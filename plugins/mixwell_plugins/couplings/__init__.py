"""Couplings that work for any chain."""

import mixwell
from mixwell_plugins.couplings.derived import AlongGeodesics, Optimal
from mixwell_plugins.couplings.shared_draws import SharedDraws


@mixwell.hookimpl
def mixwell_couplings() -> dict[str, type]:
    return {"shared-draws": SharedDraws, "optimal": Optimal, "geodesic": AlongGeodesics}


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    from mixwell_plugins.bounds.meeting import CouplingLemma, Variance
    from mixwell_plugins.bounds.path_coupling import MetricSearch

    return {"coupling-lemma": CouplingLemma, "metric-search": MetricSearch, "variance": Variance}
