"""Corners of each format, which are read as their own programs read them, or refused by name."""

import json
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from mixwell.errors import InputError
from mixwell.io import as_graph, read_factors

PAJEK = "*Vertices 3\n*Edges\n"
NODES = {"nodes": [{"id": "a"}, {"id": "b"}]}
AB = {"source": "a", "target": "b"}
XML = '<graphml><graph edgedefault="{}"><node id="a" {}/></graph></graphml>'
HUGIN = 'net\n{\n}\nnode rain\n{\n  states = ("yes" "no");\n}\n'
XMLBIF = '<?xml version="1.0"?>\n<BIF VERSION="0.3"><NETWORK></NETWORK></BIF>'
CNF = "p cnf 2 1\n1 2 0\n"


def totals(graph):
    tails, heads, codes, levels = graph.totals()
    names = graph.names
    return {f"{names[u]}{names[v]}": levels[k] for u, v, k in zip(tails, heads, codes, strict=True)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*Vertices 2\n*Matrix\n0.000000e+00 2.5e+00\n2.5e+00 -0.0\n", {"12": 2.5}),
        (PAJEK + '1 2 c Blue\n2 3 4 l "a b" w 2\n', {"12": 1, "23": 4}),
        ({"elements": {"nodes": [{"data": x} for x in NODES["nodes"]], "edges": [{"data": AB}] * 2}},
         {"ab": 2}),
        (NODES | {"links": [AB | {"key": 0}] * 2}, {"ab": 2}),
        (NODES | {"adjacency": [[{"id": "b"}], [{"id": "a"}]]}, {"ab": 1}),
        (nx.adjacency_data(nx.MultiGraph(["ab", "ab", "aa", "aa"])), {"ab": 2, "aa": 2}),
        (nx.cytoscape_data(nx.MultiGraph([(1, 2), (1, 2)])), {"12": 2}),
        ({"ann": ["x", "y"], "bo": ["y", "z"], "x": []}, {"annx": 1, "anny": 1, "boy": 1, "boz": 1}),
        ("graph { subgraph s { a b } c -- subgraph s { } }", {"ac": 1, "bc": 1}),
        ("graph { subgraph s { edge [weight=3] } subgraph s { a -- b } b -- c }", {"ab": 3, "bc": 1}),
        ("strict graph { a -- b [weight=2]; edge [weight=5]; b -- a; b -- c }", {"ab": 2, "bc": 5}),
        ("graph { a -- b [key=k]; a -- b [key=k, weight=3]; a -- b }", {"ab": 4}),
        ('graph { a [label=<{{{{{{"<b>--</b>>]; a -- b # {{{{{{\n}', {"ab": 1}),
    ],
)  # fmt: skip
def test_links(write, text, expected):
    assert totals(as_graph(write(text if isinstance(text, str) else json.dumps(text)))) == expected


@pytest.mark.parametrize(("word", "directed"), [("false", False), ("True", True), (0, False)])
def test_json_directions(write, word, directed):
    graph = as_graph(write(json.dumps(NODES | {"links": [AB], "directed": word})))
    assert graph.arcs.directed is directed


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.net", PAJEK + "1 2 NA\n", "'NA' is not a number"),
        ("a.net", PAJEK + "1 2 1 [3-5]\n", "comes and goes"),
        ("a.net", '*Vertices 2\n1 "a" [1-3, 7]\n*Edges\n1 2\n', "comes and goes"),
        ("a.net", PAJEK + "1 2 1 5\n", "expected two ends"),
        ("a.net", '*Vertices 2\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "hates"\n2 1\n', "second relation"),
        ("a.net", HUGIN, "Hugin"),
        ("a.xml", XMLBIF, "XMLBIF"),
        ("a.json", {"source": [1, 2], "target": [2, 3]}, "columns of a table"),
        ("a.json", NODES | {"links": [AB], "directed": "no"}, "true or false"),
        ("a.json", NODES | {"links": [AB | {"directed": True}], "directed": False}, "mixed"),
        ("a.json", NODES | {"links": [AB | {"weight": None}]}, "weight of null"),
        ("a.json", '{"a": ["b"], "a": ["c"]}', "stands twice"),
        ("a.json", {"type": "BinaryQuadraticModel", "linear_biases": [0]}, "dimod's JSON"),
        ("a.txt", "# vartype=SPIN\n0 1 1.0\n", "dimod's COO"),
        ("a.gml", 'graph [ directed "false" node [ id 0 ] ]', "0 or 1"),
        ("a.graphml", XML.format("Directed", ""), "directed or undirected"),
        ("a.graphml", XML.format("directed", 'start="3"'), "comes and goes"),
        ("a.gr", "p hs 3 2\n1 2\n1 2 3\n", "hypergraph"),
        ("a.hgr", "p htd 3 1\n1 2 3\n", "hypergraph"),
        ("a.hgr", "2 3\n1 2\n2 3\n", "hypergraph"),
        ("a.gr", "p tw 3 1\n1 2 3\n", "expected an edge"),
        ("a.adj", "a b #N/A\nb a\n", "spreadsheet's error"),
        ("a.csv", ",x,y,z\n#REF!,1,0,1\nb,0,1,1\n", "spreadsheet's error"),
        ("a.dot", "graph { a -> b }", "use one kind"),
        ("a.dot", "graph { a -- b [weight=1e3] }", "has no value"),
        ("a.dot", "graph { a [label=<}}}}}}>] " + "{" * 7 + "}" * 8, "nested past the limit"),
        ("a.dot", 'graph { a [label=<">] ' + "{" * 7 + "}" * 7 + ' b [label=<">] }', "nested past"),
        ("a.dot", "graph { a # }}}}}}\n" + "{" * 7 + "}" * 8, "nested past the limit"),
    ],
)
def test_refused_graphs(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        as_graph(write(text if isinstance(text, str) else json.dumps(text), name))


def test_what_is_not_kept_is_named(write):
    assert (
        "set aside the lines that start with n"
        in as_graph(write("p edge 2 1\nn 1 7\ne 1 2\n")).summary()
    )
    assert "set aside the second edge that wraps" in as_graph("torus:2x5").summary()
    assert "set aside" not in as_graph("torus:3x5").summary() + as_graph("grid:2x5").summary()


def test_graphviz_defaults_give_sides(write):
    text = "graph { node [bipartite=0]; a; b; node [bipartite=1]; a -- x; b -- x }"
    assert as_graph(write(text)).sides.tolist() == [0, 0, 1]


def test_a_matrix_inside_a_struct(tmp_path):
    ring = scipy.sparse.csc_array(nx.to_numpy_array(nx.cycle_graph(5)))
    problem = {"title": "a ring", "A": ring, "id": 7, "aux": {"notes": "none"}}
    scipy.io.savemat(path := tmp_path / "ring.mat", {"Problem": problem})
    assert as_graph(path).m == 5
    scipy.io.savemat(path, {"Problem": problem | {"aux": {"xy": np.ones((5, 2))}}})
    with pytest.raises(InputError, match=r"'Problem\.A', 'Problem\.aux\.xy'"):
        as_graph(path)
    assert as_graph(f"{path}:Problem.A").m == 5


TOP = "moth,bee,ant,fly"
ROWS = "1,0,1,1", "0,1,1,0", "1,0,0,0"
TREES = ["oak", "ash", "elm"]


@pytest.mark.parametrize(
    ("top", "row", "labels", "names"),
    [
        (f"site,{TOP}", "{1},{0}", ["oak", "", "elm"], ["oak", "L2", "elm", "moth"]),
        ("site,moth,,ant,fly", "{1},{0}", TREES, [*TREES, "moth", "R2"]),
        ("site,moth,bee,ant,", "{1},{0}", TREES, [*TREES, "moth", "bee", "ant", "R4"]),
        (f"{TOP},site", "{0},{1}", TREES, [*TREES, "moth"]),
        (f"{TOP},", "{0},{1}", TREES, [*TREES, "moth"]),
        ("", "{0},{1}", TREES, [*TREES, "R1"]),
        (f"site,{TOP},remarks", "{1},{0},{2}", TREES, [*TREES, "moth"]),
        (f"site,remarks,{TOP}", "{1},{2},{0}", TREES, [*TREES, "moth"]),
        (f"remarks,site,{TOP}", "{2},{1},{0}", TREES, [*TREES, "moth"]),
        (f"{TOP},site,remarks", "{0},{1},{2}", TREES, [*TREES, "moth"]),
        (f"plot,{TOP},remarks", "{1},{0},by {1}", [11, 25, 40], [11, 25, 40, "moth"]),
    ],
)
def test_presence_tables_as_people_keep_them(write, top, row, labels, names):
    rows = map(row.format, ROWS, labels, ["wet", "", "wet"])
    graph = as_graph(write("\n".join([top, *rows])))
    assert graph.names[: len(names)] == names
    present = graph.adjacency().toarray()[:3, 3:].astype(int)
    assert tuple(",".join(map(str, row)) for row in present) == ROWS
    assert ("'remarks'" in graph.summary()) == ("remarks" in top)


def test_unlabelled_totals_are_no_row(write):
    rows = map("{},{}".format, [*TREES, ""], [*ROWS, "2,1,2,1"])
    assert as_graph(write("\n".join([f"site,{TOP}", *rows]))).n == 7


@pytest.mark.parametrize(
    "line", ["c p weight {} {} 0", " c\tp\tweight\t{}\t{}\t0", "C P WEIGHT {} {}"]
)
def test_weights_of_literals(write, line):
    model = read_factors(write(f"{CNF}{line.format(1, 0.25)}\n{line.format(-1, 0.75)}\n"))
    assert model.tables[-1] == (Fraction(3, 4), Fraction(1, 4))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.cnf", CNF + "c p weight x 0.3 0\n", "expected `c p weight"),
        ("a.cnf", CNF + "w 1 0.3\n", "`w` lines"),
        ("a.cnf", CNF.replace("cnf", "wcnf") + "w 1 0.3 0\n", "`w` lines"),
        ("a.cnf", CNF + "c weights 0.3 0.7 1 1\n", "miniC2D"),
        ("a.cnf", CNF + "x1 -2 0\n", "XOR"),
        ("a.cnf", "p cnf 2 1\ne 1 2 0\n1 2 0\n", "quantifiers"),
        ("a.xml", XMLBIF, "XMLBIF"),
        ("a.net", HUGIN, "Hugin"),
        ("a.uai", "BAYES 1 2 1 1 0 2 1 3", "do not sum to 1.*write MARKOV"),
        ("a.uai", "BAYES 2 2 2 1 1 0 2 .5 .5", "last in just one table"),
    ],
)
def test_refused_models(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_factors(write(text, name))


def test_rounded_probabilities_are_remarked(write):
    assert read_factors(write("BAYES 1 2 1 1 0 2 .25 .75")).notes == ()
    assert "miss 1 by up to 0.01" in read_factors(write("BAYES 1 3 1 1 0 3 .33 .33 .33")).notes[0]
    assert read_factors(write("MARKOV 1 2 1 1 0 2 1 3")).tables == ((1, 3),)
