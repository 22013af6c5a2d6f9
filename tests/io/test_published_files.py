"""Published files, which cannot ship with the project, against their known figures."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

import mixwell
from mixwell.errors import InputError
from mixwell.io import as_graph, as_matrix, read_factors

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the published files are absent")


@pytest.mark.parametrize(
    ("name", "vertices", "edges"),
    [
        ("myciel3.col", 11, 20),
        ("myciel4.col", 23, 71),
        ("queen5_5.col", 25, 160),
        ("anna.col", 138, 493),
        ("homer.col", 561, 1628),
        ("as20graph.txt", 6474, 12572),
        ("ca-GrQc-comma-copy.txt", 5242, 14484),
        ("karate.mtx", 34, 78),
        ("karate.gml", 34, 78),
        ("jagmesh7.mtx", 1138, 3156),
        ("Abilene.graphml", 11, 14),
        ("graph5.g6:34", 5, 10),
        ("out.moreno_crime_crime", 1380, 1476),
        ("G11.txt", 800, 1600),
        ("sampleMaxCut.txt", 3, 2),
        ("M_PL_036.csv", 22, 30),
        ("karate.graph", 34, 78),
        ("karate.dot", 34, 78),
        ("dolphins.net", 62, 159),
        ("gerrymandria.json", 64, 112),
    ],
)
def test_graph_sizes(name, vertices, edges):
    graph = as_graph(DATA / name)
    assert (graph.n, graph.m) == (vertices, edges)


@pytest.mark.parametrize(
    ("name", "degree", "radius"), [("anna.col", 71, 17.686), ("as20graph.txt", 1458, 46.318)]
)
def test_spectral_radius(name, degree, radius):
    graph = as_graph(DATA / name)
    assert graph.max_degree == degree
    assert eigsh(graph.adjacency(), 1, which="LA")[0][0] == pytest.approx(radius, abs=5e-4)


def test_structure():
    assert "1,323 loops" in as_graph(DATA / "as20graph.txt").summary()
    assert connected_components(as_graph(DATA / "ca-GrQc-comma-copy.txt").adjacency())[0] == 355
    assert np.count_nonzero(as_graph(DATA / "homer.col").degrees == 0) == 5
    assert as_graph(DATA / "karate.mtx").digest == as_graph(DATA / "karate.gml").digest


@pytest.mark.parametrize(
    ("name", "states", "rescaled"),
    [
        ("pandas_us_states_48.csv", 48, False),
        ("pandas_attribution_absorbing.csv", 18, False),
        ("rounded_chutes_ladders.csv", 101, True),
        ("dice.exact.tra", 13, False),
        ("lec3.tra", 6, False),
        ("markov-transition.xlsx", 27, False),
        ("dtraj.dat", 20, False),
    ],
)
def test_matrix_sizes(name, states, rescaled):
    matrix = as_matrix(DATA / name)
    assert (len(matrix.labels), "rescaled" in str(matrix.notes)) == (states, rescaled)


def test_matrix_contents(moves_of):
    matrix = as_matrix(DATA / "pandas_us_states_48.csv")
    floats = csr_array((np.array(matrix.probabilities[:], float), matrix.indices, matrix.indptr))
    moduli = np.sort(abs(np.linalg.eigvals(floats.toarray())))
    assert 1 - moduli[-2] == pytest.approx(0.0263242, abs=1e-7)
    moves = moves_of(as_matrix(DATA / "pandas_attribution_absorbing.csv"))
    assert {a for (a, b), p in moves.items() if a == b and p == 1} == {"Null", "Conversion"}
    assert len(as_matrix(DATA / "counts_literacy.csv", normalize=True, absorbing=True).labels) == 5


@pytest.mark.parametrize(
    ("read", "name", "cause"),
    [
        (as_graph, "graph5.g6", "34 graphs; choose which"),
        (as_matrix, "semicolon_supermarket.csv", "'checkout' has no row"),
        (as_matrix, "counts_literacy.csv", "counts.*--normalize.*'Story' has no row.*--absorbing"),
        (as_matrix, "percent_credit_ratings.csv", "negative.*not square.*percentages"),
        (as_matrix, "robot.tra", "decision process"),
    ],
)
def test_refusals(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read(DATA / name)


def test_partition_function():
    model = read_factors(DATA / "Grids_12.uai")
    assert model.cardinalities == (2,) * 100
    table, held, log_scale = np.ones(()), [], 0.0
    for variable in range(100):
        for scope, entries in zip(model.scopes, model.tables, strict=True):
            if min(scope) == variable:
                both = sorted({*held, *scope})
                factor = np.array(entries, float).reshape([2] * len(scope))
                axes = [[both.index(v) for v in part] for part in (held, scope, both)]
                table, held = np.einsum(table, axes[0], factor, axes[1], axes[2]), both
        table, held = table.sum(axis=0), held[1:]
        log_scale += np.log(table.max())
        table = table / table.max()
    assert log_scale == pytest.approx(697.881206, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "degree", "radius"),
    [("anna.col", 71, 72.576), ("homer.col", 99, 100.554), ("as20graph.txt", 1458, 1459.008)],
)
def test_signless_laplacian_radius(name, degree, radius):
    graph = as_graph(DATA / name)
    both = graph.adjacency() + diags_array(graph.degrees.astype(float))
    assert graph.max_degree == degree
    assert eigsh(both, 1, which="LA")[0][0] == pytest.approx(radius, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("M_PL_036.csv", 16),
        ("karate.graph", 21),
        ("karate.dot", 21),
        ("dolphins.net", 65),
        ("gerrymandria.json", 51),
    ],
)
def test_lazy_walks(name, steps):
    walk = mixwell.create("walk", graph=DATA / name, lazy=0.5)
    assert mixwell.analyze(walk, bounds="exact").mixing_time.upper == steps


def test_other_programs_matrices(moves_of):
    credit = mixwell.create("matrix", file=DATA / "credit-transition.mat")
    assert mixwell.analyze(credit, bounds="exact").mixing_time.upper == 148
    workbook = mixwell.create("matrix", file=DATA / "markov-transition.xlsx")
    assert "3 closed classes" in mixwell.analyze(workbook, bounds="exact").reason
    for name in "storm-die.tra", "dice.pm.rows.tra":
        assert moves_of(as_matrix(DATA / name)) == moves_of(as_matrix(DATA / "dice.exact.tra"))
    assert as_matrix(DATA / "lec3.tra").labels == [f"s={k}" for k in range(6)]
    counted = as_matrix(DATA / "C_1_lag.dat", normalize=True)
    assert moves_of(as_matrix(DATA / "dtraj.dat")) == moves_of(counted)


def test_formula_and_network():
    formula, asia = (
        mixwell.create("spin-system", file=DATA / x) for x in ("uf20-01.cnf", "asia.bif")
    )
    assert (mixwell.count(formula).count, mixwell.count(asia).count) == (8, 1)
    assert "reducible" in mixwell.analyze(asia, bounds="exact").reason


@pytest.mark.parametrize(
    ("name", "hint", "vertices", "edges"),
    [
        ("InVS13.dat", ":columns=time,source,target", 92, 755),
        ("email-Eu-Dept1.txt", ":timestamps", 101, 471),
        ("filmtrust-ratings_0.txt", ":bipartite", 459 + 1107, 10435),
        ("team-contingency.csv", ":biadjacency", 4, 4),
    ],
)
def test_files_with_two_readings(name, hint, vertices, edges):
    with pytest.raises(InputError, match=hint):
        as_graph(DATA / name).strengths()
    graph = as_graph(f"{DATA / name}{hint}")
    assert (graph.n, graph.m) == (vertices, edges)


def test_suitesparse_struct():
    assert as_graph(DATA / "karate-suitesparse.mat").digest == as_graph(DATA / "karate.mtx").digest
