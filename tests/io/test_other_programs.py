"""Files as other programs write them, against the graph or matrix that they were written from."""

import io
import json
from fractions import Fraction

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from openpyxl import Workbook

from mixwell.errors import InputError
from mixwell.io import as_graph, as_matrix

HALF = Fraction(1, 2)
WEATHER = {("sun", "sun"): HALF, ("sun", "rain"): HALF, ("rain", "sun"): 1}
NUMBERED = {(0, 0): HALF, (0, 1): HALF, (1, 0): 1}


def totals(graph):
    """By the names of the ends, in either order if the graph is undirected."""
    tails, heads, codes, levels = graph.totals()
    pair = tuple if graph.arcs.directed else frozenset
    ends = zip(tails, heads, codes, strict=True)
    return {pair((graph.names[u], graph.names[v])): levels[code] for u, v, code in ends}


def undirected(**weights):
    return {frozenset(ends): weight for ends, weight in weights.items()}


def dump(layout):
    return lambda network, path: path.write_text(json.dumps(layout(network)))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize(
    ("ending", "save"),
    [
        ("net", nx.write_pajek),
        ("gexf", nx.write_gexf),
        ("dot", nx.nx_pydot.write_dot),
        ("json", dump(lambda network: nx.node_link_data(network, edges="links"))),
        ("json", dump(lambda network: nx.node_link_data(network, edges="edges"))),
        ("json", dump(nx.adjacency_data)),
        ("cyjs", dump(nx.cytoscape_data)),
    ],
)
def test_what_networkx_writes(kind, ending, save, tmp_path):
    network = kind()
    network.add_weighted_edges_from([("New York", "b", 0.5), ("b", "c", -2), ("c", "c", 3)])
    network.add_node("alone")
    save(network, path := tmp_path / f"g.{ending}")
    graph, original = as_graph(path), as_graph(network)
    assert (set(graph.names), totals(graph)) == (set(network), totals(original))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.adjlist", "# note\na b c\nb c\nc\n", undirected(ab=1, ac=1, bc=1)),
        ("a.adj", "a: b, c\nb: a\nc: a\n", undirected(ab=1, ac=1)),
        ("a.json", '{"a": ["b", "c"], "b": ["a"], "c": ["a"]}', undirected(ab=1, ac=1)),
        (
            "a.json",
            '{"nodes": [{"name": "a"}, {"name": "b"}],'
            '"links": [{"source": 0, "target": 1, "value": 4}]}',
            undirected(ab=4),
        ),
        (
            "a.dot",
            'graph { a:n -- {b "c"}; edge [weight=2]; subgraph s { edge [weight=5]; c -- d } d -- e }',
            undirected(ab=1, ac=1, cd=5, de=2),
        ),
        ("a.dot", "graph { a -- {b -- c} -- d }", undirected(ab=1, ac=1, bc=1, bd=1, cd=1)),
        ("a.dot", "strict graph { a -- b; b -- a; b -- c }", undirected(ab=1, bc=1)),
        ("a.dot", "graph { a -- b; b -- a; b -- c }", undirected(ab=2, bc=1)),
        (
            "a.net",
            '*Network x\n*Vertices 3\n1 "a"\n2 b\n3 "c"\n*Arcs\n*Edges\n1 2 c Blue\n*Edgeslist\n3 1 2',
            undirected(ab=1, ac=1, bc=1),
        ),
        ("a.net", "*Vertices 2\n*Matrix\n0 0.5\n3 0\n", {(1, 2): HALF, (2, 1): 3}),
        ("a.net", "*Vertices 2\n1 x\n2 x\n*Edges\n1 2\n", {frozenset((1, 2)): 1}),
        ("a.graph", "% note\n3 1 11 2\n7 7 3 5\n7 7\n7 7 1 5\n", {frozenset((1, 3)): 5}),
        ("a.graph", "3 1\n3\n\n1\n", {frozenset((1, 3)): 1}),
        ("a.gr", "c note\np tw 3 1\n1 3\n", {frozenset((1, 3)): 1}),
        ("a.txt", "3 2\n1\t2\n2\t3\n", {frozenset((1, 2)): 1, frozenset((2, 3)): 1}),
        ("a.txt", "3 2\n1\t2\t5\n2\t3\t1\n", {frozenset((1, 2)): 5, frozenset((2, 3)): 1}),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 +1.0e+0\n",
            {(2, 1): 1, (1, 2): -1},
        ),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 1\n2 1 7\n",
            {(2, 1): 7},
        ),
    ],
)
def test_graphs_by_hand(name, text, expected, write):
    assert totals(as_graph(write(text, name))) == expected


def test_declared_sides(write):
    for text in "*Vertices 3 1\n*Matrix\n1 1\n", "p ocr 1 2 2\n1 2\n1 3\n":
        graph = as_graph(write(text, "a.gr"))
        assert (graph.sides.tolist(), graph.degrees.tolist()) == ([0, 1, 1], [2, 1, 1])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.graph", "3 2\n2\n1\n", "counts 2 edges, but 1 follow"),
        ("a.graph", "3 1\n2\n3\n\n", "at both its ends"),
        ("a.net", "*Vertices 2\n*Arcs\n1 2\n*Edges\n1 2\n", "mixed"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "line 3: vertices run from 1 to 2"),
        ("a.dot", "graph { a -- b", "not valid Graphviz"),
        (
            "a.json",
            '{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 2}]}',
            "end at a node",
        ),
        ("a.json", "[1, 2]", "holds no graph"),
        ("a.gexf", '<!DOCTYPE a [<!ENTITY b "c">]><gexf></gexf>', "entities"),
        ("a.adj", "0 1 1\n1 0 0\n1 0 0\n", "line 3: .*:adjacency"),
        ("a.tgf", "1 2\n2 3\n", "Trivial Graph Format"),
        ("a.parquet", b"PAR1\0", "Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "old .xls workbook"),
        ("a.mat", b"MATLAB 7.3 MAT-file", "-v7"),
        ("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n1e-400\n", "float's range"),
    ],
)
def test_refusals(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        as_graph(write(content, name))


@pytest.mark.parametrize(("top", "mark"), [("34 78", ""), ("p edge 34 78", "e ")])
def test_a_list_both_ways_that_is_cut_in_half(top, mark, write):
    arcs = sorted(nx.karate_club_graph().to_directed().edges)
    lines = [top, *(f"{mark}{u + 1} {v + 1}" for u, v in arcs)]
    assert as_graph(write("\n".join(lines))).m == 78
    with pytest.raises(InputError, match="stops half way"):
        as_graph(write("\n".join(lines[:79])))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, write):
    text = "from\tto\r\nZoë\t×€\r\n×€\tÅse\r\n"
    assert as_graph(write(text.encode(encoding))).names == ["Zoë", "×€", "Åse"]
    assert as_graph(write("p edge 2 1\ne 1 2".encode(encoding))).m == 1


def test_igraph_and_frames():
    network = igraph.Graph.TupleList([("a", "b", 0.5), ("b", "c", 2)], weights=True)
    frame = pd.DataFrame(
        {"year": [1999, 2000], "to": ["b", "c"], "from": ["a", "b"], "w": [0.5, 2]}
    )
    square = nx.to_pandas_adjacency(network.to_networkx(vertex_attr_hashable="name"))
    for value in (
        network,
        frame,
        square,
        square.iloc[::-1],
        frame[["from", "to", "w"]].set_axis([0, 1, 2], axis=1),
    ):
        assert totals(as_graph(value)) == undirected(ab=HALF, bc=2)
    assert "set aside the column 'year'" in as_graph(frame).summary(["weights"])
    assert as_graph(igraph.Graph.Full_Bipartite(1, 2)).sides.tolist() == [0, 1, 1]
    assert as_graph(igraph.Graph([(0, 1)], directed=True)).arcs.directed


PRESENT = np.array([[1, 0, 1, 1], [0, 1, 1, 0], [1, 0, 0, 0]])
LABELLED = pd.DataFrame(PRESENT, ["oak", "ash", "elm"], ["moth", "bee", "ant", "fly"])


def presence(graph):
    left = np.count_nonzero(graph.sides == 0)
    return graph.adjacency().toarray()[:left, left:].tolist()


@pytest.mark.parametrize(
    "text",
    [
        LABELLED.to_csv(),
        LABELLED.to_csv(sep=";", index_label="site"),
        LABELLED.to_csv(sep=" ", index_label=False),
        LABELLED.to_csv(index=False),
        LABELLED.to_csv(header=False),
        LABELLED.to_csv(sep=" ", header=False, index=False),
        LABELLED.astype(bool).to_csv(),
        LABELLED.astype(float).to_csv(sep=";", decimal=","),
        LABELLED.to_csv().replace(",0", ","),
        LABELLED.assign(Total=LABELLED.sum(axis=1)).to_csv(),
        "Visits in May,,,,\n,,,,\n" + LABELLED.to_csv().replace("\nash", "\n,,,,\nash"),
        pd.DataFrame(PRESENT).to_csv(),
        pd.DataFrame(PRESENT, [1, 2, 3], ["V1", "V2", "V3", "V4"]).to_csv(),
        pd.DataFrame(PRESENT).to_csv(index=False),
        LABELLED.set_axis([11, 25, 40]).to_csv(index_label="plot"),
    ],
)
def test_presence_matrices(text, write):
    graph = as_graph(write(text))
    assert (presence(graph), graph.arcs.weights) == (PRESENT.tolist(), None)


@pytest.mark.parametrize(
    "text",
    [
        "0 1 1\n1 0 1\n",
        "0 1 0.5\n1 0 1\n",
        "a b 1\nb c 0\n",
        "name1,name2,seen,year,remark\nann,bo,1,1999,old\nbo,cy,0,2001,new\n",
        '"% asym unweighted"\n"% 1 2 2"\n"1"\t"2"\n',
    ],
)
def test_lists_that_resemble_presence_matrices(text, write):
    assert as_graph(write(text)).sides is None


def test_presence_objects_and_hints(write):
    assert as_graph(LABELLED).names == [*LABELLED.index, *LABELLED.columns]
    for value in LABELLED, PRESENT, scipy.sparse.csr_array(PRESENT):
        assert presence(as_graph(value)) == PRESENT.tolist()
    assert set(as_graph(write((3 * LABELLED).to_csv())).arcs.weights) == {3}
    assert presence(as_graph(write("0 1 1\n1 0 0\n"))) == [[0, 1, 1], [1, 0, 0]]
    assert presence(as_graph(write("0 1\n1 0\n1 1\n") + ":biadjacency")) == [[0, 1], [1, 0], [1, 1]]
    for square in LABELLED.iloc[:, :3].to_csv(), "1 0 1\n0 1 1\n1 0 0\n":
        with pytest.raises(InputError, match=":biadjacency"):
            as_graph(write(square))
        assert presence(as_graph(write(square) + ":biadjacency")) == PRESENT[:, :3].tolist()
    with pytest.raises(InputError, match="must be square"):
        as_graph(np.array([[0, 1], [1, 2], [2, 0]]))


def workbook(**sheets):
    book, stream = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


TABLE = [[None, "sun", "rain"], ["sun", 0.5, 0.5], ["rain", 1, 0]]


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Weather, by day"], [], *([None, *row] for row in TABLE)],
        [["", "SUN", "Rain"], ["sun", "50%", "0,5"], [], ["rain", 1]],
        [["from", "to", "p"], *([*move, float(p)] for move, p in WEATHER.items())],
        [["state"], ["sun"], ["sun"], ["rain"], ["sun"]],
    ],
)
def test_workbooks(rows, write, moves_of):
    assert moves_of(as_matrix(write(workbook(P=rows), "a.xlsx"))) == WEATHER


def test_sheets_and_formulas(write, moves_of):
    path = write(workbook(table=TABLE, edges=[["from", "to"], ["a b", "c"]]), "a.xlsx")
    with pytest.raises(InputError, match="'table', 'edges'; add :NAME"):
        as_matrix(path)
    assert moves_of(as_matrix(path + ":table")) == WEATHER
    assert as_graph(path + ":edges:directed").names == ["a b", "c"]
    with pytest.raises(InputError, match="line 3: a formula has no saved value"):
        as_matrix(write(workbook(P=[*TABLE[:2], ["rain", 1, "=1-B3"]]), "b.xlsx"))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csc_array])
def test_matlab(packed, form, tmp_path, moves_of):
    content = {"P": form([[0.5, 0.5], [1, 0]]), "n": 2, "names": ["a", "b"], "more": {"x": 1}}
    scipy.io.savemat(path := tmp_path / "a.mat", content, do_compression=packed)
    assert moves_of(as_matrix(path)) == NUMBERED
    scipy.io.savemat(path, content | {"Q": np.eye(2)}, do_compression=packed)
    with pytest.raises(InputError, match="'P', 'Q'; add :NAME"):
        as_matrix(path)
    assert moves_of(as_matrix(f"{path}:P")) == NUMBERED


DRN = (
    "// by hand\n@type: DTMC\n@parameters\n\n@reward_models\nsteps\n@nr_states\n2\n@model\n"
    "state 0 [1] init\n\taction 0 [0]\n\t\t0 : 1/2\n\t\t1 : 0.5\nstate 1\n\taction 0\n\t\t0 : 1\n"
)


@pytest.mark.parametrize("text", [DRN, "dtmc\n0 0 0.5\n0 1 0.5\n1 0 1\n"])
def test_storm(text, write, moves_of):
    assert moves_of(as_matrix(write(text))) == NUMBERED
    with pytest.raises(InputError, match="continuous-time"):
        as_matrix(write(text.replace("DTMC", "CTMC").replace("dtmc", "ctmc")))


def test_prism_rows_and_names(write, moves_of):
    path = write("2 3\n0 0.5:0 0.5:1:go\n1 1:0\n", "a.tra")
    assert moves_of(as_matrix(path)) == NUMBERED
    write("(x,on)\n0:(0,true)\n1:(7,false)\n", "a.sta")
    assert as_matrix(path).labels == ["x=0,on=true", "x=7,on=false"]
    write("(x)\n0:(0)\n", "a.sta")
    with pytest.raises(InputError, match=r"a\.sta: it must give 2 different states"):
        as_matrix(path)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.5,sun\n1,0,rain\n",
        "sun,rain\n0.5,0.5,sun\n1,0,rain\n",
        "rain,sun,state\n0.5,0.5,sun\n0,1,rain\n",
        "sun\train\t\n0.5\t0.5\tsun\n1\t0\train\n",
    ],
)
def test_labels_in_the_last_column(text, write, moves_of):
    assert moves_of(as_matrix(write(text))) == WEATHER


def test_rounding_that_explains_a_row(write):
    short = np.float32([1, 2, 4]) / np.float32(7)
    in_full = ",".join(map(repr, short.tolist()))
    for text in "0.99877,0.0012346\n0.5,0.5\n", f"{in_full}\n" * 3, "0.33333334,0.6666666\n1,0":
        assert "rounding left" in as_matrix(write(text)).notes[0]
    for text in "0.99875,0.0012346\n0.5,0.5\n", "0.3333333,0.6666\n1,0\n", "0.5,0.4\n1,0\n":
        with pytest.raises(InputError, match="sums to"):
            as_matrix(write(text))
    tiny = "%%MatrixMarket matrix array real general\n2 2\n+1.0\n1\n1e-300\n0\n"
    assert float(as_matrix(write(tiny)).probabilities[1]) == pytest.approx(1e-300, abs=0)


@pytest.mark.parametrize("columns", ["Sunny,Rain", "S,R", "Sny,Rny", "Sunny,Rainy wether"])
def test_names_that_differ_are_not_called_absorbing(columns, write):
    with pytest.raises(InputError, match="name the states alike") as refusal:
        as_matrix(write(f",{columns}\nSunny,0.5,0.5\nRainy weather,1,0\n"), absorbing=True)
    assert "absorbing" not in str(refusal.value).partition("sample.txt")[2]
