"""GraphML, checked and then read by networkx."""

import re
from typing import Any

from mixwell import Graph
from mixwell.io import InputFile, Reader, library_reader
from mixwell_plugins.formats.shared.attributes import as_listed
from mixwell_plugins.formats.shared.markup import checked_markup
from mixwell_plugins.formats.shared.sizes import choose


def read_graphml(file: InputFile) -> Graph:
    import networkx as nx

    data = checked_markup(file, "GraphML")
    reader: Any = nx.readwrite.graphml.GraphMLReader(force_multigraph=True)
    # networkx finds nothing outside the namespace, which files typed by hand leave out.
    namespace = f'<graphml xmlns="{reader.NS_GRAPHML}"'.encode()
    data = re.sub(rb"<graphml(?![^>]*xmlns\s*=)", namespace, data, count=1)

    def parse(oriented: bool) -> Any:
        markup = data
        if oriented:
            markup = re.sub(rb"""\s(edgedefault|directed)\s*=\s*["']\w+["']""", b"", markup)
            markup = re.sub(rb"<graph(?=[\s>])", b'<graph edgedefault="directed"', markup)
        with library_reader("GraphML"):
            return choose(list(reader(string=markup)), file.hints.index)

    return as_listed(parse)


READER = Reader(
    "GraphML.",
    graph=read_graphml,
    extensions=(".graphml", ".xml"),
    signature=r"<graphml[\s>]",
    hints=("index",),
)
