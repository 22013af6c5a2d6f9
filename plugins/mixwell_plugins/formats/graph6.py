"""graph6 and sparse6, checked and then read by networkx."""

import re
from collections import Counter
from typing import Any

from mixwell import Graph, InputError, as_graph
from mixwell.io import InputFile, Reader, at_line, library_reader, quoted
from mixwell_plugins.formats.shared.sizes import check_size, choose

_GRAPH6 = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


def read_graph6(file: InputFile) -> Graph:
    import networkx as nx

    check_size(file)
    number, line = choose(list(file.lines()), file.hints.index)
    try:
        if not (code := _GRAPH6.fullmatch(line.strip())):
            raise InputError(f"{quoted(line)} is not graph6, which uses the characters ? to ~")
        with library_reader("graph6"):
            graph6: Any = nx.readwrite.graph6
            n, _ = graph6.data_to_n([byte - 63 for byte in code[2][:8].encode()])
            # An edge takes one bit in graph6, and in sparse6 the bits of a vertex's number.
            ones = sum((ord(x) - 63).bit_count() * k for x, k in Counter(code[2]).items())
            check_size(file, n + (6 * len(code[2]) // max(1, n.bit_length()) if code[1] else ones))
            parse: Any = nx.from_sparse6_bytes if code[1] else nx.from_graph6_bytes
            return as_graph(parse((code[1] + code[2]).encode()))
    except InputError as error:
        raise at_line(number, error) from None


READER = Reader(
    "graph6 and sparse6, with a graph on each line.",
    graph=read_graph6,
    extensions=(".g6", ".s6", ".graph6"),
    signature=r"\A>>(graph|sparse)6<<",
    hints=("index",),
)
