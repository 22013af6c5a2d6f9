"""A damaged file gives a sound result or a one-line refusal, and nothing else."""

import io
import random
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

from mixwell.errors import InputError
from mixwell.io import as_graph, as_matrix, read_factors

ROUNDS = 250
PIECES = [
    *(bytes([byte]) for byte in b'0123 \n\n\t,,;"#%-./e[]{}<>\0\xff'),
    *(word.encode() for word in ["NaN", "1e999", "9" * 30, "é", "²", "٣", "\x1c", "Total", ""]),
]


def saved(save, value):
    stream = io.BytesIO()
    save(stream, value)
    return stream.getvalue()


def graph(path):
    found = as_graph(path)
    assert len(set(found.names)) == found.n
    assert found.arcs.weights is None or len(list(found.arcs.weights)) == len(found.arcs.tails)


def matrix(path):
    for relaxed in True, False:
        found = as_matrix(path, normalize=relaxed, absorbing=relaxed)
        assert len(set(found.labels)) == len(found.indptr) - 1 > max(found.indices)
        for start, stop in pairwise(found.indptr):
            assert sum(found.probabilities[start:stop]) == 1
            assert min(found.probabilities[start:stop]) > 0
            assert (np.diff(found.indices[start:stop]) > 0).all()


PAIR = nx.Graph([("a", "b", {"weight": 0.5})])
MTX = b"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 0.5\n2 1 0.5\n"
SAMPLES = [
    (graph, "txt", b"# note\n1 2\n2 3\n3 1\n"),
    (graph, "txt", b"4 3\n1 2 0.5\n2 3 1\n3 1 2\n"),
    (graph, "txt", b"0 1 {'weight': 2}\n1 2 {}\n"),
    (graph, "csv", b'Title\n\nsource,target,weight\n"a b",c,1/2\nc,d,3\n'),
    (graph, "csv:adjacency", b",a,b\na,0,1\nb,1,0\n"),
    (graph, "csv:header", b"3,2\n1,2\n2,3\n"),
    (graph, "col", b"c note\np edge 3 2\ne 1 2\ne 2 3 4\n"),
    (graph, "mtx", MTX),
    (graph, "g6", b"DQo\n"),
    (graph, "s6", b":Fa@x^\n"),
    (graph, "gml", "\n".join(nx.generate_gml(PAIR)).encode()),
    (graph, "graphml", saved(lambda stream, value: nx.write_graphml(value, stream), PAIR)),
    (graph, "npz", saved(scipy.sparse.save_npz, scipy.sparse.csr_array(np.eye(2)))),
    (matrix, "csv", b",a,b,Total\na,0.5,0.5,1\nb,1,0,1\n"),
    (matrix, "csv", b"0;1;2\n0,5;0,5;0\n1;0;0\n0;50%;1/2\n"),
    (matrix, "txt", b"0.5 0.5\n1 0\n"),
    (matrix, "txt", b"[[0.5, 0.5], [1, 0]]"),
    (matrix, "csv", b"from,to,p\na,b,1\nb,a,0.5\nb,b,0.5\n"),
    (matrix, "tra", b"2 3\n0 1 1\n1 0 1/2\n1 1 0.5\n"),
    (matrix, "mtx", MTX),
    (matrix, "npy", saved(np.save, np.eye(2))),
    (read_factors, "uai", b"MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 0.5 0.5 1\n"),
]


def mutate(data, draw):
    for _ in range(draw.randint(1, 4)):
        if draw.random() < 0.2:
            lines = data.split(b"\n")
            data = b"\n".join(draw.choices(lines, k=draw.randint(1, len(lines))))
        else:
            at = draw.randint(0, len(data))
            data = data[:at] + draw.choice(PIECES) + data[at + draw.choice([0, 1, 1, 4]) :]
    return data


def refusal(read, path):
    try:
        read(path)
    except InputError as error:
        return str(error)
    return None


@pytest.mark.parametrize(("read", "ending", "data"), SAMPLES, ids=[s[1] for s in SAMPLES])
def test_damaged_files(read, ending, data, write):
    suffix, colon, hint = ending.partition(":")
    draw = random.Random(data[:20])
    for _ in range(ROUNDS):
        path = write(mutate(data, draw), f"damaged.{suffix}")
        if message := refusal(read, path + colon + hint):
            assert message.startswith(path)
            assert len(message.splitlines()) == 1
