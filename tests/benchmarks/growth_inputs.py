"""Graphs and files of any size, for the group `growth`."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

import mixwell

# Each input has fresh numbers, so that no cache of them helps the smaller size.
RNG = np.random.default_rng(0)


def named(pattern, per=1):
    """A graph of n vertices, where the name's free number stands for `per` of them."""
    return lambda n: mixwell.as_graph(pattern.format(n // per))


HUBS, TREE, CUBIC = named("barabasi:{},3"), named("barabasi:{},1"), named("regular:3,{}")
SLAB, TORUS = named("torus:10x10x{}", 100), named("torus:20x{}", 20)
STRIP, STAR = named("grid:4x{}", 4), named("star:{}")


def weighted(graph, signed=False):
    def make(n):
        edges = graph(n).edges()
        weights = RNG.uniform(-1 if signed else 0.5, 1, len(edges))
        return mixwell.as_graph(
            csr_array((np.tile(weights, 2), (edges.T.ravel(), edges.T[::-1].ravel())))
        )

    return make


GLASS = weighted(SLAB, signed=True)


def fields(n):
    return RNG.uniform(0, 0.2, n)


def presence(n):
    return mixwell.as_graph(RNG.random((n, 30)) < 0.2, biadjacency=True)


def written(name, lines):
    """Makes a file from `lines(n)`."""

    def make(n):
        Path(name).write_text("\n".join(lines(n)) + "\n")
        return name

    return make


def saved(name, write):
    """Makes a file of a networkx graph with hubs."""

    def make(n):
        write(nx.Graph(HUBS(n).edges().tolist()), name)
        return name

    return make


def uai(n):
    """Three values each, and a table of its own on every three variables in a row."""
    tables = RNG.integers(90, 100, (n - 2, 27))
    yield from ["MARKOV", str(n), "3 " * n, str(n - 2)]
    yield from (f"3 {k} {k + 1} {k + 2}" for k in range(n - 2))
    yield from ("27 " + " ".join(map(str, table)) for table in tables.tolist())


def cnf(n):
    yield f"p cnf {n} {n - 2}"
    yield from (f"{k} -{k + 1} {k + 2} 0" for k in range(1, n - 1))


def bif(n):
    yield "network chain {}"
    yield from (f"variable v{k} {{ type discrete [ 2 ] {{ no, yes }}; }}" for k in range(n))
    yield "probability ( v0 ) { table 0.5, 0.5; }"
    for k in range(1, n):
        yield f"probability ( v{k} | v{k - 1} ) {{ (no) 0.6, 0.4; (yes) 0.3, 0.7; }}"


def tra(n):
    yield f"{n} {2 * n}"
    yield from (f"{k} {(step * k + 1) % n} 0.5" for k in range(n) for step in (1, 2))


def drn(n):
    yield f"@type: DTMC\n@parameters\n\n@reward_models\n\n@nr_states\n{n}\n@model"
    yield from (f"state {k}\n\taction 0\n\t\t{k} : 0.5\n\t\t{(k + 1) % n} : 0.5" for k in range(n))


def runs(n):
    yield "id,time,state"
    states = RNG.integers(9, size=n).tolist()
    yield from (f"p{k // 50},{k % 50},s{state}" for k, state in enumerate(states))


def visits(n):
    yield "," + ",".join(f"species{k}" for k in range(30))
    rows = RNG.integers(2, size=(n, 30)).tolist()
    yield from (f"site{k}," + ",".join(map(str, row)) for k, row in enumerate(rows))


def node_link(graph, name):
    Path(name).write_text(json.dumps(nx.node_link_data(graph, edges="links")))


UAI, CNF, BIF = written("m.uai", uai), written("m.cnf", cnf), written("m.bif", bif)
