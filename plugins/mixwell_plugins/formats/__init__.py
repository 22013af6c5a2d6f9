"""The file formats, one reader to a module."""

from importlib import import_module

import mixwell

# Where two of them fit a file, the earlier one reads it.
_MODULES = {
    "mtx": "matrix_market",
    "graphml": "graphml",
    "gexf": "gexf",
    "graph6": "graph6",
    "json": "json_graph",
    "dimacs": "dimacs",
    "pajek": "pajek",
    "dot": "graphviz",
    "gml": "gml",
    "metis": "metis",
    "adjlist": "adjacency_list",
    "tra": "tra",
    "drn": "drn",
    "cnf": "cnf",
    "bif": "bif",
    "uai": "uai",
    "numpy": "arrays",
    "adjacency": "adjacency",
    "biadjacency": "biadjacency",
    "edges": "edges",
    "sequences": "sequences",
    "list": "move_list",
    "table": "table",
}


@mixwell.hookimpl
def mixwell_readers() -> dict[str, object]:
    return {name: import_module(f"{__name__}.{module}").READER for name, module in _MODULES.items()}
