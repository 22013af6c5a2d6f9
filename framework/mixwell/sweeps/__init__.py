"""One analysis over a range of options."""

from mixwell.sweeps.sweeping import Sweep, sweep

__all__ = ["Sweep", "sweep"]
