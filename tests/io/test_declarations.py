"""What a file declares about its graph is read, and checked against what follows."""

import networkx as nx
import pytest

from mixwell import InputError, as_graph

RING = "".join(f"{v} {v % 11 + 1}\n" for v in range(1, 11))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "p edge 11 20\n" + "".join(f"e {line}\n" for line in RING.splitlines()),
            "20 edges, but 10",
        ),
        ("% sym unweighted\n% 20 11 11\n" + RING, "line 2: this counts 20 links, but 10"),
        ("% bip unweighted\n% 20 11 11\n" + RING, "line 2: this counts 20 links, but 10"),
        ("# Nodes: 11 Edges: 20\n" + RING, "line 1: this counts 20 edges, but 10"),
        ("11 20\n" + RING.replace("\n", " 1\n"), "20 links, but 10"),
        ("14 20\n" + RING, "10 follow and not 20"),
        ("20 19\n" + RING, "10 follow and not 19"),
        ("4 4\nann bo\nbo cy\n", "4 links, but 2"),
        ("% bip unweighted\n% 2 1 2\n1 1\n2 2\n", "column 1 should run from 1 to 1"),
        ("% sym dynamic\n1 2 +1 5\n1 2 -1 6\n", "come and go"),
        ("Source,Target,Type\n0,1,Directed\n1,2,Undirected\n", "mixed"),
    ],
    ids=range(11),
)
def test_a_file_that_belies_its_header_is_refused(text, cause, write):
    with pytest.raises(InputError, match=cause):
        as_graph(write(text))


def test_konect(write):
    graph = as_graph(write("% bip posweighted\n% 2 2 3\n1 1 0.5 99\n2 3 2 100\n"))
    assert (graph.names, graph.sides.tolist()) == (["L1", "L2", "R1", "R2", "R3"], [0, 0, 1, 1, 1])
    assert (graph.edges().tolist(), list(graph.arcs.weights)) == ([[0, 2], [1, 4]], [0.5, 2])
    assert graph.summary(["weights", "sides"]).endswith("set aside timestamps")
    graph = as_graph(write("% sym positive\n% 3 4 4\n1 2\n2 1\n2 3\n"))
    assert (graph.n, sorted(graph.strengths().levels)) == (4, [1, 2])


@pytest.mark.parametrize("time", [1999, 20240131, 1700000000, 1700000000000])
def test_a_column_of_times_needs_a_hint(time, write):
    path = write(f"1 2 {time}\n2 3 {time}\n")
    with pytest.raises(InputError, match=":timestamps"):
        as_graph(path).strengths()
    assert as_graph(path + ":weights").strengths().levels == [time]
    assert as_graph(path + ":timestamps").strengths().levels == [1]
    assert as_graph(write(f"from to weight\n1 2 {time}\n")).strengths().levels == [time]


@pytest.mark.parametrize(
    ("hint", "levels"), [("directed", [1]), ("undirected", [1, 2]), ("simple", [1])]
)
def test_hints_say_what_a_reversed_link_means(hint, levels, write):
    graph = as_graph(write("0 1\n1 0\n1 2\n") + f":{hint}")
    assert (sorted(graph.strengths().levels), graph.source) == (levels, f"sample.txt:{hint}")


@pytest.mark.parametrize(
    ("generate", "says"),
    [(nx.generate_gml, "directed 1"), (nx.generate_graphml, ' edgedefault="directed"')],
)
def test_markup_that_lists_edges_both_ways_doubles_nothing(generate, says, write):
    both = "\n".join(generate(nx.path_graph(3).to_directed())).replace(says, "")
    twice = "\n".join(generate(nx.MultiGraph([(0, 1), (1, 2)] * 2)))
    for text, strength in (both, 1), (twice, 2):
        graph = as_graph(write(text))
        assert (graph.arcs.directed, graph.strengths().levels) == (False, [strength])


def test_columns_that_are_not_read_are_named(write):
    graph = as_graph(write("# directed: no\nsource,target,time\n1,2,5\n2,3,6\n"))
    assert graph.summary().endswith("edges); set aside the column 'time'")


def test_sides_come_from_the_attribute_bipartite(write):
    network = nx.complete_bipartite_graph(1, 2)
    for source in network, write("\n".join(nx.generate_graphml(network))):
        assert as_graph(source).sides.tolist() == [0, 1, 1]
    network.add_node("new")
    assert as_graph(network).sides.tolist() == [0, 1, 1, -1]


def test_times_that_count_from_zero_are_told_from_weights(write):
    def graph(vertices, times, hint=""):
        rows = (f"{k % vertices} {(k + 1) % vertices} {time}\n" for k, time in enumerate(times))
        return as_graph(write("".join(rows)) + hint)

    rising, mixed = range(20, 220, 20), [60, 20, 140, 40, 200, 80, 100, 180, 120, 160]
    with pytest.raises(InputError, match=":timestamps"):
        graph(5, rising).strengths()
    assert graph(5, rising, ":timestamps").strengths().levels == [2]
    assert sum(graph(5, rising, ":weights").strengths().levels) == sum(rising)
    for unsure in graph(10, rising), graph(5, mixed), graph(3, [1, 1, 2, 2, 3, 3]):
        with pytest.raises(InputError, match=":timestamps"):
            unsure.strengths()
    for sure in graph(10, mixed), graph(10, rising, ":weights"), graph(3, [1, 2, 3]):
        assert len(sure.strengths().levels) == sure.m
    assert graph(10, rising).summary().endswith("edges); set aside weights")
