"""Bounds from simulation."""

import mixwell
from mixwell_plugins.simulation.bounds import Coalescence, Distinguishing, Lagged, Relaxation


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {
        "coalescence": Coalescence,
        "distinguishing": Distinguishing,
        "lagged": Lagged,
        "relaxation": Relaxation,
    }
