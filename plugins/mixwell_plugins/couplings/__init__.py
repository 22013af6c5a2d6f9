"""Couplings that work for any chain."""

import mixwell
from mixwell_plugins.couplings.derived import AlongGeodesics, Optimal
from mixwell_plugins.couplings.shared_draws import SharedDraws


@mixwell.hookimpl
def mixwell_couplings() -> dict[str, type]:
    return {"shared-draws": SharedDraws, "optimal": Optimal, "geodesic": AlongGeodesics}
