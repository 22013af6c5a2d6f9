"""Labels, results in the user's own types, and remedies that can be followed."""

import json
import shlex
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mixwell
from mixwell.cli import main
from mixwell.report.sentences import instance_text

TURN = pd.DataFrame(np.roll(np.eye(3), 1, axis=1), list("ABC"), list("ABC"))


def test_a_state_goes_by_its_label():
    turn = mixwell.create("matrix", file=TURN)
    assert "".join(mixwell.trajectory(turn, 4, start="C")) == "CABCA"
    assert mixwell.simulate(turn, 1, start="C") == mixwell.simulate(turn, 0, start=0) == "A"
    assert mixwell.sample(turn, steps=2, start="C").samples == ["B"]
    seen = mixwell.trace(turn, 2, {"small": str.lower}, starts=["A", "C"])
    assert seen["small"].tolist() == [["b", "c"], ["a", "b"]]
    walk = mixwell.create("walk", graph=nx.DiGraph([(2, 1), (1, 7), (7, 2)]))
    assert mixwell.trajectory(walk, 3, start=1).tolist() == [1, 7, 2, 1]
    assert mixwell.trajectory(walk, 1).tolist() == [2, 1]
    assert set(mixwell.trace(walk, 3, seed=0)["state"].flat) == {1, 2, 7}
    with pytest.raises(mixwell.InputError, match="0 is not a state of this chain; one is 2"):
        mixwell.simulate(walk, 1, start=0)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_sampled_graph_keeps_its_names(kind):
    network = nx.cycle_graph("abcdef", kind)
    network.add_node("alone")
    drawn = mixwell.sample(mixwell.create("switch", graph=network), 2, steps=50, seed=0)
    found = drawn.to_networkx(1)
    assert (type(found), dict(found.degree)) == (kind, dict(network.degree))
    assert nx.utils.graphs_equal(kind(drawn.samples[1]), kind(found.edges))
    assert not nx.utils.graphs_equal(found, network)
    assert drawn.to_table(1).equals(nx.to_pandas_adjacency(found, dtype=int))
    assert drawn.to_frame().groupby("sample").size().tolist() == [6, 6]


def test_a_presence_matrix_comes_back_as_a_table():
    cells = [[1, 0, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1]]
    table = pd.DataFrame(cells, ["oak", "ash", "elm"], ["moth", "bee", "ant", "fly"])
    chain = mixwell.create("switch", graph=table)
    assert mixwell.sample(chain, steps=0).to_table().equals(table)
    others = list(map(mixwell.sample(chain, 5, steps=99, seed=1).to_table, range(5)))
    assert not all(other.equals(table) for other in others)
    for axis in 0, 1:
        assert all(other.sum(axis=axis).equals(table.sum(axis=axis)) for other in others)


def test_samples_bounds_and_sweeps_as_frames():
    chain = mixwell.create("colorings", graph=nx.path_graph("xyz"), colors=4)
    drawn = mixwell.sample(chain, 3, steps=9, seed=0)
    values = dict(drawn.to_networkx(2).nodes(data="value"))
    assert (
        drawn.to_frame().loc[2].to_dict()
        == values
        == dict(zip("xyz", drawn.samples[2], strict=True))
    )
    report = mixwell.analyze(mixwell.create("hypercube", dimension=4), bounds=["exact", "spectral"])
    assert pd.DataFrame(report.bounds).set_index("name").upper["exact"] == 5
    assert report.to_frame().upper["exact"] == 5
    swept = mixwell.sweep("hypercube", {"dimension": [2, 4]}, bounds="exact").to_frame()
    assert swept.set_index("dimension").upper.to_dict() == {2: 1, 4: 5}


ARCS = nx.DiGraph([("x", "y"), ("a", "b"), ("b", "c"), ("c", "a"), ("a", "c"), ("c", "sink")])


@pytest.mark.parametrize(
    ("name", "options", "kept"),
    [
        ("walk", {}, ["a", "b", "c"]),
        ("walk", {"directed": False}, ["a", "b", "c", "sink"]),
        ("independent-sets", {}, ["a", "b", "c", "sink"]),
    ],
)
def test_the_largest_component(name, options, kept):
    chain = mixwell.create(name, graph=ARCS, largest_component=True, **options)
    report = mixwell.analyze(chain, bounds="exact")
    assert (chain.graph.names, report.mixes) == (kept, True)
    assert f"{6 - len(kept)} vertices outside the largest" in report.notes[0]


def test_all_graphs_have_no_largest_component(capsys):
    assert main(shlex.split("prove colorings --max-degree 3 --colors 7 --largest-component"))
    assert "leave out --largest-component" in capsys.readouterr().err


def test_a_link_that_weighs_nothing_joins_nothing():
    network = nx.Graph([(0, 1, {"weight": 0}), (1, 2, {"weight": 2}), (2, 3, {"weight": 1})])
    walk = mixwell.create("walk", graph=network, largest_component=True)
    assert mixwell.transitions(walk, 1) == {0: Fraction(2, 3), 2: Fraction(1, 3)}


def test_the_largest_closed_class():
    moves = nx.DiGraph(["ab", "bc", "ca", "cx", "cy", "xx", "yz", "zy", "zz"])
    chain = mixwell.create("matrix", file=moves, normalize=True, largest_component=True)
    assert chain.file.labels == ["y", "z"]
    assert mixwell.transitions(chain, 1) == {0: Fraction(1, 2), 1: Fraction(1, 2)}


@pytest.mark.parametrize("weight", [1, 3])
def test_teleporting_is_pagerank(weight):
    network = ARCS.copy()
    network["a"]["b"]["weight"] = weight
    walk = mixwell.create("walk", graph=network, teleport=0.15)
    rows = [[mixwell.transitions(walk, x).get(y, 0) for y in range(6)] for x in range(6)]
    assert np.array(rows, float) == pytest.approx(nx.google_matrix(network, 0.85))
    assert len({mixwell.simulate(walk, 99, seed=1, compiled=c) for c in (False, True)}) == 1


def run(words, capsys):
    assert main(words) == 0
    return capsys.readouterr().out


def test_an_instance_line_can_be_pasted_back(tmp_path, capsys):
    (path := tmp_path / "my friends.txt").write_text("x y\na b\nb c\nc a\n")
    options = {"graph": f"{path}:no-header", "teleport": "0.123456789", "largest_component": True}
    first = mixwell.analyze(mixwell.create("walk", lazy="1/3", **options), bounds="exact")
    words = shlex.split(instance_text(first.instance))
    again = json.loads(run(["analyze", *words, "--bound", "exact", "--json"], capsys))
    assert (again["states"], again["instance"]) == (
        3,
        json.loads(mixwell.to_json(first))["instance"],
    )


def test_a_certificate_names_the_file_that_its_component_came_from(tmp_path):
    (path := tmp_path / "g.txt").write_text("0 1\n2 3\n3 4\n")
    proof = mixwell.prove(mixwell.create("ising", graph=path, beta=0.1, largest_component=True))
    line = instance_text(mixwell.verify(proof.certificate).instance)
    assert line.startswith("ising --graph g.txt --largest-component ")


def test_certificates_of_new_inputs(tmp_path):
    files = {
        "g.net": "*Vertices 5\n*Edges\n1 2\n2 3\n3 1\n4 5\n",
        "rows.txt": "0.5 0.5\n0.25 0.75\n",
        "f.cnf": "p cnf 3 1\n1 -2 3 0\n",
        "n.bif": "variable a {type discrete [2] {x, y};} probability (a) {table 0.3, 0.7;}",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    graph, rows, formula, network = (tmp_path / name for name in files)
    for chain in (
        mixwell.create("matrix", file=rows, largest_component=True),
        mixwell.create("spin-system", file=formula),
        mixwell.create("spin-system", file=network),
        mixwell.create("independent-sets", graph="empty:3", largest_component=True),
        mixwell.create("walk", graph=graph, teleport=0.25, largest_component=True),
    ):
        mixwell.prove(chain).save(certificate := tmp_path / "proof.json")
        assert mixwell.verify(certificate).proved
        assert mixwell.verify(certificate, chain=chain).proved
    assert "largest component only" in str(mixwell.verify(certificate, graph=graph))
    assert not mixwell.verify(certificate, graph="path:3").proved
