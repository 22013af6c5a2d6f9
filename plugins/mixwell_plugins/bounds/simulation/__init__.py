"""Bounds from simulation."""

import mixwell
from mixwell_plugins.bounds.simulation.coalescence import Coalescence
from mixwell_plugins.bounds.simulation.distinguishing import Distinguishing
from mixwell_plugins.bounds.simulation.lagged import Lagged
from mixwell_plugins.bounds.simulation.relaxation import Relaxation
from mixwell_plugins.bounds.simulation.stationary_copy import StationaryCopy


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {
        "coalescence": Coalescence,
        "distinguishing": Distinguishing,
        "lagged": Lagged,
        "relaxation": Relaxation,
        "stationary-copy": StationaryCopy,
    }
