"""Presence matrices."""

import re

from mixwell import Graph
from mixwell.io import InputFile, Reader
from mixwell_plugins.formats import matrix_market


def read_presence(file: InputFile) -> Graph:
    is_market = re.match(matrix_market.READER.signature, file.head)
    return matrix_market.read_graph(file) if is_market else file.presence()


READER = Reader(
    "A presence matrix, whose rows and columns are two sides.",
    graph=read_presence,
    resembles=lambda file: file.holds("presence"),
    hints=("bipartite",),
)
