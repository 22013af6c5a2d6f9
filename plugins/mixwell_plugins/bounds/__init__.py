"""Bounds that work for any chain."""

import mixwell
from mixwell_plugins.bounds.exact import Exact
from mixwell_plugins.bounds.influence import Influence
from mixwell_plugins.bounds.path_coupling import PathCoupling
from mixwell_plugins.bounds.spectral import Spectral, SpectralProbe


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {
        "exact": Exact,
        "influence": Influence,
        "path-coupling": PathCoupling,
        "spectral": Spectral,
        "spectral-probe": SpectralProbe,
    }
