"""Graphs, transition matrices and factor models from files and Python objects."""

from mixwell.io.graphs import as_graph

__all__ = ["as_graph"]
