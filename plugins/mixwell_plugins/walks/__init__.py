"""Random walks."""

import mixwell
from mixwell_plugins.walks.hypercube import Hypercube, OppositeFlips
from mixwell_plugins.walks.walk import Walk


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"hypercube": Hypercube, "walk": Walk}


@mixwell.hookimpl
def mixwell_couplings() -> dict[str, type]:
    return {"opposite-flips": OppositeFlips}
