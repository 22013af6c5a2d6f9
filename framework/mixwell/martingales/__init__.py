"""Martingales of a chain, optional stopping, patterns and Doob's martingale."""

from mixwell.martingales.classics import Ruin, gamblers_ruin, pattern_wait
from mixwell.martingales.doob import Doob, azuma, edge_exposure
from mixwell.martingales.drifts import Drift, drift
from mixwell.martingales.stopping import Stopping, optional_stopping

__all__ = [
    "Doob",
    "Drift",
    "Ruin",
    "Stopping",
    "azuma",
    "drift",
    "edge_exposure",
    "gamblers_ruin",
    "optional_stopping",
    "pattern_wait",
]
