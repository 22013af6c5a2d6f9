"""Gephi's GEXF, checked and then read by networkx."""

import io
import re
from typing import Any

from mixwell import Graph, InputError
from mixwell.io import (
    InputFile,
    Reader,
    library_reader,
)
from mixwell_plugins.formats.shared.attributes import (
    as_listed,
)
from mixwell_plugins.formats.shared.markup import checked_markup


def read_gexf(file: InputFile) -> Graph:
    import networkx as nx

    data = checked_markup(file, "GEXF")
    if re.search(rb"""<graph\s[^>]*\bmode\s*=\s*["']dynamic""", data):
        raise InputError("its edges come and go; save the graph at one time")
    # Gephi marks each edge, and may leave the graph unmarked.
    marked = re.search(rb"""<edge\s[^>]*\btype\s*=\s*["'](directed|mutual)""", data)

    def parse(oriented: bool) -> Any:
        markup = data
        if oriented:
            markup = re.sub(rb"""\stype\s*=\s*["']undirected["']""", b"", markup)
        if oriented or (marked and b"defaultedgetype" not in data):
            markup = re.sub(rb"""\sdefaultedgetype\s*=\s*["']\w+["']""", b"", markup)
            markup = re.sub(rb"<graph(?=[\s>])", b'<graph defaultedgetype="directed"', markup)
        with library_reader("GEXF"):
            return nx.read_gexf(io.BytesIO(markup))

    return as_listed(parse)


READER = Reader("Gephi's GEXF.", graph=read_gexf, extensions=(".gexf",), signature=r"<gexf[\s>]")
