"""Random walks."""

import mixwell
from mixwell_plugins.walks.hypercube import Hypercube, HypercubeTheorem, OppositeFlips
from mixwell_plugins.walks.uniform import UniformWalk
from mixwell_plugins.walks.walk import Walk


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"hypercube": Hypercube, "uniform-walk": UniformWalk, "walk": Walk}


@mixwell.hookimpl
def mixwell_couplings() -> dict[str, type]:
    return {"opposite-flips": OppositeFlips}


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {"hypercube-theorem": HypercubeTheorem}
