"""The binary arrays of numpy, scipy and MATLAB."""

from typing import Any

from mixwell import Graph, InputError, as_graph
from mixwell.io import Entries, InputFile, Reader
from mixwell_plugins.formats import sequences


def read_graph(file: InputFile) -> Graph:
    if file.hints.columns:
        raise InputError("an array is read as a matrix; save a list of links as CSV")
    return as_graph(_array(file), bipartite="bipartite" in file.hints)


def read_matrix(file: InputFile) -> Entries:
    shape = _array(file).shape
    is_run = len(shape) == 1 or min(shape, default=0) == 1 < max(shape)
    hinted = file.hints.columns or any(hint in file.hints for hint in sequences.READER.hints)
    return file.runs() if is_run or hinted else file.table()


def _array(file: InputFile) -> Any:
    if file.array is None:
        raise InputError("this is not a numpy file; write it with numpy.save")
    return file.array


READER = Reader(
    "An array in .npy, .npz or MATLAB's .mat.",
    graph=read_graph,
    matrix=read_matrix,
    resembles=lambda file: file.array is not None,
    hints=("bipartite", *sequences.READER.hints),
)
