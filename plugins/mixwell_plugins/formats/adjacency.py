"""Adjacency matrices."""

from mixwell import Graph, as_graph
from mixwell.io import InputFile, Reader


def read_adjacency(file: InputFile) -> Graph:
    return as_graph(file.table() if file.array is None else file.array)


READER = Reader("An adjacency matrix, written out as a table.", graph=read_adjacency)
