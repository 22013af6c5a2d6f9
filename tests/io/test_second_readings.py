"""A file that could mean two things gets a question, and each answer gives the right graph."""

import random
import re

import igraph
import networkx as nx
import pandas as pd
import pytest

import mixwell
from mixwell.errors import InputError
from mixwell.io import as_graph

PAIRS = [(1, 2), (1, 3), (2, 3), (2, 4), (3, 4), (4, 1)]
NETWORK = nx.gnm_random_graph(30, 90, seed=1)
EDGES = {frozenset(edge) for edge in NETWORK.edges}


def table(rows, header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in rows)


def question(value):
    with pytest.raises(InputError) as refusal:
        as_graph(value)
    return str(refusal.value)


def switch_states(graph):
    return len(mixwell.Problem(mixwell.create("switch", graph=graph)).finite)


@pytest.mark.parametrize("header", ["", "when,one,two\n"])
@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("time", [lambda k: 1000 + 20 * k, lambda k: k // 20])
def test_times_among_the_ends(write, edges_of, header, position, time):
    edges = random.Random(1).sample(list(NETWORK.edges), 90)
    rows = [[*edge[:position], time(k), *edge[position:]] for k, edge in enumerate(edges)]
    path = write(table(rows, header))
    advice = re.search(r"if so, add (:\S+)", question(path))[1]
    assert edges_of(graph := as_graph(path + advice)) == EDGES
    assert graph.arcs.weights is None
    names = re.search(r"if so, name the columns (.*?) \(", question(pd.DataFrame(rows)))[1]
    assert edges_of(as_graph(pd.DataFrame(rows, columns=names.split(", ")))) == EDGES


@pytest.mark.parametrize("header", ["t,i,j\n", "time,person1,person2\n", "time,source,target\n"])
def test_a_header_may_put_the_time_first(write, edges_of, header):
    rows = [(20 * k, *edge) for k, edge in enumerate(NETWORK.edges)]
    assert edges_of(as_graph(write(table(rows, header)))) == EDGES


@pytest.mark.parametrize("seed", range(20))
def test_plain_weighted_graphs_raise_no_question(write, seed):
    rng, n = random.Random(seed), 12 * (seed + 1)
    network = [nx.gnm_random_graph(n, 3 * n, seed), nx.barabasi_albert_graph(n, 2, seed)][seed % 2]
    rows = [(*edge, rng.randint(1, [5, n, 1000][seed % 3])) for edge in network.edges]
    assert as_graph(write(table(rows))).m == len(network.edges)


def test_columns_by_role(write, edges_of):
    path = write("9:00 x ann bo 2\n9:30 y bo cy 3\n9:45 z cy ann 5\n")
    graph = as_graph(path + ":columns=time,-,target,source,weight:directed")
    arcs = graph.arcs
    assert (graph.names[arcs.tails[0]], graph.names[arcs.heads[0]], arcs.weights[0]) == (
        "bo",
        "ann",
        2,
    )
    assert graph.unread == ("timestamps", "column 2")
    for hint, cause in [
        ("source,target", "names 2 columns, and the file has 5"),
        ("source,-,-,-,-", "needs a source and a target"),
        ("source,target,source", "twice"),
        ("from,to", "not the role"),
    ]:
        assert cause in question(f"{path}:columns={hint}")
    path = write("1 ann bo\n2 bo cy\n")
    assert ":columns=time,source,target" in question(path)
    assert as_graph(path + ":columns=time,source,target").names == ["ann", "bo", "cy"]


@pytest.mark.parametrize(
    ("text", "hint"),
    [("NaN,ann,bo\n2,bo,cy\n", ":columns=time,source,target"), ("ann,bo,NaN\nbo,cy,2\n", "")],
)
def test_a_damaged_first_link_is_not_dropped_as_a_header(write, text, hint):
    assert "may be a header or a link" in question(write(text) + hint)


def test_a_header_that_names_two_things(write):
    path = write(table(PAIRS, "user_id,item_id\n"))
    assert re.search(":bipartite.*:columns=source,target ", question(path))
    assert switch_states(path + ":bipartite") == 34
    assert switch_states(path + ":columns=source,target") == 1
    assert "bipartite=True" in question(frame := pd.read_csv(path))
    assert switch_states(as_graph(frame, bipartite=True)) == 34
    for header in "GeneA,GeneB", "user_id_1,user_id_2", "x,y", "from_city,to_city", "node,neighbor":
        assert as_graph(write(table(PAIRS, header + "\n"))).n == 4


def test_two_sides_that_each_count_from_one(write):
    network = nx.bipartite.random_graph(20, 50, 0.3, seed=1)
    path = write(table((u + 1, v - 19) for u, v in network.edges))
    assert ":bipartite" in question(path)
    graph = as_graph(path + ":bipartite")
    assert (graph.n, graph.m, graph.sides.sum()) == (70, len(network.edges), 50)
    assert "count two sides" in question(write("2 3 3\n1 1 5\n2 3 4\n1 2 1\n"))


@pytest.mark.parametrize("header", ["", "smoker,ill,well\n"])
def test_a_small_table_of_counts(write, header):
    path = write(header + "no,36,20\nyes,24,18\n")
    assert ":biadjacency" in question(path)
    graph = as_graph(path + ":biadjacency")
    assert (graph.sides.tolist(), list(graph.arcs.weights)) == ([0, 0, 1, 1], [36, 20, 24, 18])


@pytest.mark.parametrize("format", ["gml", "graphml"])
def test_igraph_marks_sides_by_type(tmp_path, format):
    network = igraph.Graph.Bipartite([0] * 4 + [1] * 4, [(u - 1, v + 3) for u, v in PAIRS])
    network.vs["type"] = [int(side) if format == "gml" else side for side in network.vs["type"]]
    network.write(path := str(tmp_path / f"ratings.{format}"))
    assert switch_states(path) == 34
    network.add_edge(0, 1)
    network.write(path)
    assert "set aside the vertices' type" in as_graph(path).summary()
