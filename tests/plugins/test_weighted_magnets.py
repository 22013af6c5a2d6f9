"""Couplings and fields from arrays, files and quadratic models, few or many."""

import itertools
import math
import pickle
from fractions import Fraction
from types import SimpleNamespace

import attrs
import networkx as nx
import numpy as np
import pytest
from scipy import io, sparse

import mixwell
from mixwell import Budget, InputError, exact
from mixwell.engine.draws.sampler import stream_of
from mixwell.engine.running.loops import chain_runner
from mixwell.numbers import log
from mixwell.proofs import Patches, influences_of
from mixwell.values import MANY, Reals
from mixwell_plugins.counters.cooling import coolings_of
from support import finding, site_of


def gaussian(size, seed=0):
    upper = np.triu(np.random.default_rng(seed).normal(size=(size, size)), 1)
    return (upper + upper.T) / math.sqrt(size)


def check_law(chain, exponent):
    for x in itertools.product(chain.values, repeat=chain.graph.n):
        assert log(chain.weight(x)) == pytest.approx(exponent(np.array(x)), abs=1e-9)


class QuadraticModel:
    """The part of dimod's BinaryQuadraticModel that is read."""

    def __init__(self, linear, quadratic, offset, vartype):
        self.linear, self.quadratic, self.offset = linear, quadratic, offset
        self.variables, self.vartype = list(linear), SimpleNamespace(name=vartype)

    def to_numpy_vectors(self, variable_order):
        ends = np.array([[variable_order.index(v) for v in pair] for pair in self.quadratic]).T
        linear = np.array([self.linear[v] for v in variable_order])
        return linear, (*ends, np.array(list(self.quadratic.values()))), self.offset


def quadratic_model(vartype, field_of_c=0.25):
    linear = {"b": 0.5, "a": -1.0, "c": field_of_c}
    return QuadraticModel(linear, {("a", "b"): 0.3, ("c", "a"): -0.7}, 2.5, vartype)


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_quadratic_model_is_an_energy(vartype):
    def exponent(x):
        b, a, c = x
        return -0.4 * (0.5 * b - a + 0.25 * c + 0.3 * a * b - 0.7 * a * c + 2.5) + 2 * a

    chain = mixwell.create("ising", graph=quadratic_model(vartype), beta=0.4, field={"a": 2})
    assert chain.values == ((-1, 1) if vartype == "SPIN" else (0, 1))
    check_law(chain, exponent)


def test_a_quadratic_model_is_never_half_used():
    model = quadratic_model("SPIN")
    with pytest.raises(InputError, match="use ising"):
        mixwell.create("potts", graph=model, colors=3, beta=1)
    with pytest.raises(InputError, match="spins"):
        mixwell.create("ising", graph=model, beta=1, binary=True)
    report = mixwell.analyze(mixwell.create("independent-sets", graph=model), bounds="influence")
    assert "linear terms" in report.notes[0]


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_the_largest_component_keeps_its_linear_terms(vartype):
    model = QuadraticModel({"alone": 9.0, "a": -1.0, "b": 0.5}, {("a", "b"): 0.3}, 2.5, vartype)
    chain = mixwell.create("ising", graph=model, beta=1, largest_component=True)
    assert chain.values == ((-1, 1) if vartype == "SPIN" else (0, 1))
    check_law(chain, lambda x: -(-x[0] + 0.5 * x[1] + 0.3 * x[0] * x[1] + 2.5))


@pytest.mark.parametrize("field", [[7, 1, 0, 2, 7], "x=7,a=1,c=2", [1, 0, 2]])
def test_a_field_may_cover_more_than_the_largest_component(field):
    graph = nx.Graph()
    graph.add_nodes_from("xabcy")
    graph.add_edges_from(["xy", "ab", "bc"])
    chain = mixwell.create("ising", graph=graph, beta=1, field=field, largest_component=True)
    check_law(chain, lambda x: x[0] * x[1] + x[1] * x[2] + x[0] + 2 * x[2])


@pytest.mark.parametrize("field", [[1, 2, 3], "0=1"])
def test_all_graphs_have_one_field(field):
    assert mixwell.prove(mixwell.create("ising", max_degree=1, beta=0.1, field=1)).proved
    with pytest.raises(InputError, match="must be one number"):
        mixwell.create("ising", max_degree=1, beta=0.1, field=field)


def test_a_certificate_keeps_the_linear_terms():
    chain = mixwell.create("ising", graph=quadratic_model("BINARY"), beta=0.4)
    certificate = mixwell.prove(chain).certificate
    assert mixwell.verify(certificate).proved
    assert mixwell.verify(certificate, chain=chain).proved
    other = mixwell.create("ising", graph=quadratic_model("BINARY", 0.5), beta=0.4)
    assert not mixwell.verify(certificate, chain=other).proved


@pytest.mark.parametrize("part", [np.triu, np.tril, np.array])
@pytest.mark.parametrize("binary", [False, True])
def test_a_diagonal_and_either_triangle(part, binary):
    matrix, fields = gaussian(4) + np.diag([0.5, 0, -2, 0.5]), np.arange(4) / 3
    chain = mixwell.create("ising", graph=part(matrix), beta=0.7, field=fields, binary=binary)
    check_law(chain, lambda x: 0.7 * x @ np.triu(matrix) @ x + fields @ x)


def test_every_source_of_many_couplings_gives_the_same_fractions(tmp_path):
    matrix = gaussian(70)
    matrix[0, 1] = matrix[1, 0] = 1 / 3
    network = nx.from_numpy_array(matrix)
    np.save(tmp_path / "a.npy", matrix)
    io.mmwrite(tmp_path / "a.mtx", sparse.coo_array(matrix), precision=17)
    lines = [f"{u} {v} {w!r}\n" for u, v, w in network.edges(data="weight")]
    (tmp_path / "a.txt").write_text("".join(lines))
    wanted = list(map(exact, matrix[matrix != 0]))
    for source in matrix, sparse.csr_array(np.tril(matrix)), network, *tmp_path.iterdir():
        found = mixwell.as_graph(source).strengths()
        assert isinstance(found.levels, Reals), source
        assert (np.asarray(found.levels)[found.edges] == matrix[matrix != 0]).all()
        assert [found.levels[k] for k in found.edges[:200].tolist()] == wanted[:200]
    assert wanted[0] == Fraction(1, 3)


def test_repeats_among_many_couplings_add_up_exactly():
    network = nx.MultiGraph(nx.from_numpy_array(matrix := gaussian(70)))
    network.add_weighted_edges_from([(0, 1, 0.1), (0, 2, matrix[0, 2]), (5, 5, 0.5)])
    found = mixwell.as_graph(network).strengths()
    first, second, third = map(exact, matrix[0, 1:4])
    assert [found.levels[k] for k in found.edges[:3]] == [first + exact(0.1), 2 * second, third]
    assert found.loops == 0.5


def test_fields_by_name_and_from_files(tmp_path):
    graph, wanted = nx.path_graph(["x", 7, "z"]), (Fraction(1, 2), -1, 0)
    np.save(tmp_path / "a.npy", np.array(wanted, float))
    (tmp_path / "b.txt").write_text("0.5\n-1\n0\n")
    (tmp_path / "c.csv").write_text("vertex,field\n7,-1\nx,1/2\n")
    for given in "7=-1,x=0.5", {7: -1, "x": 0.5}, "1/2,-1,0", *map(str, tmp_path.iterdir()):
        assert mixwell.create("ising", graph=graph, beta=1, field=given).field == wanted
    potts = mixwell.create("potts", graph=graph, colors=3, beta=0, field="z=2")
    check_law(potts, lambda x: 2 * (x[2] == 0))


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("9=1", "not a vertex"),
        ("1=1,1=2", "twice"),
        ("1,2", "each of the 3"),
        ("absent.txt", "absent.txt"),
        (np.array([0, np.nan, 0]), "finite"),
        (np.zeros((3, 2)), "not a number"),
        ([0, 0, -2000], "at most 1,000"),
    ],
)
def test_fields_that_are_refused(field, message):
    with pytest.raises(InputError, match=message):
        mixwell.create("ising", graph="path:3", beta=1, field=field)


@pytest.mark.parametrize("binary", [False, True])
def test_many_fields_and_couplings_give_the_right_update(binary):
    rng, size = np.random.default_rng(1), MANY + 100
    upper = sparse.diags_array([rng.normal(size=size), rng.normal(size=size - 1)], offsets=[0, 1])
    fields = rng.normal(size=size)
    chain = mixwell.create("ising", graph=upper, beta=0.5, field=fields, binary=binary)
    assert isinstance(chain.field, Reals)
    chain, x = pickle.loads(pickle.dumps(chain)), rng.choice(chain.values, size)
    for vertex in 0, 1234, size - 1:
        low, high = (np.where(np.arange(size) == vertex, value, x) for value in chain.values)
        odds = 0.5 * (high @ upper @ high - low @ upper @ low) + fields @ (high - low)
        site = site_of(chain, x.tolist(), vertex)
        chance = mixwell.law(lambda draw, site=site: chain.update(site, draw))[1]
        assert float(chance) == pytest.approx(1 / (1 + math.exp(-odds)))
    rows, row_of = chain.target.vertex_tables
    for vertex in 0, 77:
        exactly = list(map(log, rows[row_of[vertex]]))
        assert chain.target.rough_vertex_logs[row_of[vertex]] == pytest.approx(exactly)


@pytest.mark.parametrize("name", ["ising", "potts"])
def test_many_couplings_are_rounded_up_and_the_checker_agrees(name):
    matrix, options = gaussian(65), {"colors": 3} if name == "potts" else {}
    matrix[0, 1] = matrix[1, 0] = 1e-40
    chain = mixwell.create(name, graph=matrix, beta=0.1, **options)
    found = influences_of(Patches(chain, Budget()))
    bounds = np.array(found.table, float)[found.edges]
    true = np.tanh(abs(matrix[matrix != 0]) * (0.1 if name == "ising" else 0.05))
    assert (true <= bounds).all()
    assert (bounds <= 1.004 * true + 1e-9).all()
    assert mixwell.verify(mixwell.prove(chain).certificate).proved


def test_a_spin_glass_and_a_boltzmann_machine():
    glass = mixwell.create("ising", graph=(matrix := gaussian(400)), beta=0.2)
    row = finding(glass, "entropy-factorization")
    assert 1 < row.details["width"] / np.ptp(np.linalg.eigvalsh(0.2 * matrix)) < 1.001
    assert row.upper <= 60 * 400
    weights = np.random.default_rng(0).normal(0, 0.03, (784, 500))
    sides = sparse.block_array(
        [[None, sparse.csr_array(weights)], [sparse.csr_array(weights.T), None]]
    )
    machine = mixwell.create("ising", graph=sides, beta=1, binary=True, scan="checkerboard")
    row = finding(machine, "entropy-factorization")
    assert 1 < row.details["width"] / (np.linalg.norm(weights, 2) / 2) < 1.001
    assert row.upper == 17


@pytest.mark.parametrize("rule", ["heat-bath", "swendsen-wang"])
def test_numbers_in_bulk_step_as_the_exact_ones_do(rule):
    upper, fields = np.triu(gaussian(66)), np.random.default_rng(2).normal(size=66)
    chain = mixwell.create("ising", graph=upper, beta=0.5, field=fields, binary=True, rule=rule)
    assert isinstance(chain.target.strengths.levels, Reals)
    exactly = mixwell.Graph.from_arcs(
        range(66), *upper.nonzero(), weights=list(map(exact, upper[upper != 0]))
    )
    ends = []
    for one, compiled in (chain, True), (attrs.evolve(chain, graph=exactly), False):
        runner = attrs.evolve(chain_runner(one, start := (0,) * 66), compiled=compiled)
        runs = runner.rows(start)[None]
        runner.advance(runs, stream_of(3), 100 if rule == "heat-bath" else 3)
        ends.append(runs.ravel().tolist())
    assert ends[0] == ends[1] != list(start)


def test_fields_are_applied_once_when_a_hard_model_is_cooled():
    hard = mixwell.Pairwise(
        mixwell.as_graph("path:2"), (0, 1), lambda a, b: 1 - a * b, lambda a: 2**a, fields=[2, 3]
    )
    assert coolings_of(hard)[0].target_at(0).weight((0, 1)) == hard.weight((0, 1)) == 8


@pytest.mark.parametrize("kinds", [3, 10**12])
def test_a_large_matrix_with_and_without_repeats(kinds):
    matrix = np.triu(np.random.default_rng(0).integers(1, kinds + 1, (500, 500))) / 4
    found = mixwell.as_graph(matrix).strengths()
    across = np.triu(matrix, 1) + np.triu(matrix, 1).T
    assert (np.asarray(found.levels, float)[found.edges] == across[across != 0]).all()
    assert (len(found.levels), found.loops) == (min(kinds, 124_750), np.trace(matrix))
