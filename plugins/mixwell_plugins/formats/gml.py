"""GML, checked and then read by networkx."""

import re
from typing import Any

from mixwell import Graph
from mixwell.io import InputFile, Reader, at_line, library_reader, line_of
from mixwell_plugins.formats.shared.attributes import as_listed
from mixwell_plugins.formats.shared.sizes import check_size

_SKIPPED_GML = r'"[^"]*"|#.*'
_GML_GRAPH = re.compile(rf"{_SKIPPED_GML}|(\bgraph\s*\[)")
_GML_BARE_EXPONENT = re.compile(rf"{_SKIPPED_GML}|(?<=\s)([-+]?\d++)(?=[eE][-+]?\d)")
_GML_ODD_DIRECTION = re.compile(rf"{_SKIPPED_GML}|(\bdirected\s++(?![01][\s\]]))")


def read_gml(file: InputFile) -> Graph:
    import networkx as nx

    text = file.text
    check_size(file, text.count("node") + text.count("edge"))
    if odd := next((found for found in _GML_ODD_DIRECTION.finditer(text) if found[1]), None):
        raise at_line(line_of(text, odd.start()), "directed must be 0 or 1")
    # networkx reads 1e-05 as 1.
    text = _GML_BARE_EXPONENT.sub(lambda found: found[0] + (".0" if found[1] else ""), text)

    def parse(oriented: bool) -> Any:
        # It also refuses a repeated edge outside a multigraph.
        flag = " multigraph 1 directed 1 " if oriented else " multigraph 1 "
        flagged = _GML_GRAPH.sub(lambda found: found[0] + (flag if found[1] else ""), text)
        with library_reader("GML"):
            return nx.parse_gml(flagged, label="id")

    return as_listed(parse)


READER = Reader("GML.", graph=read_gml, extensions=(".gml",), signature=r"(?m)^[ \t]*graph\s*\[")
