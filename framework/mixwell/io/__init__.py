"""Graphs, transition matrices and factor models from files and Python objects."""

from mixwell.io.factors import FactorModel, as_factors, read_factors
from mixwell.io.graph_files import read_graph
from mixwell.io.graphs import as_graph
from mixwell.io.matrices import as_matrix
from mixwell.io.stochastic import TransitionMatrix

__all__ = [
    "FactorModel",
    "TransitionMatrix",
    "as_factors",
    "as_graph",
    "as_matrix",
    "read_factors",
    "read_graph",
]
