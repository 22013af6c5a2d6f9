"""Contraction checks, in exact or ball arithmetic."""

from mixwell.proofs.contraction import Contraction, check_contraction
from mixwell.proofs.geometry import Geometry, check_metric, refuse, shortest_paths
from mixwell.proofs.influences import Influences, influences_of
from mixwell.proofs.weights import Weighting, best_weights

__all__ = [
    "Contraction",
    "Geometry",
    "Influences",
    "Weighting",
    "best_weights",
    "check_contraction",
    "check_metric",
    "influences_of",
    "refuse",
    "shortest_paths",
]
