"""No bound is ever on the wrong side of brute force."""

import random
from fractions import Fraction

import networkx as nx
import pytest

import mixwell
import oracle
from support import assert_brackets, from_matrix

EPSILONS = [Fraction(1, 4), Fraction(1, 2), Fraction(1, 100), Fraction(9, 10)]


def random_instance(rng):
    name = rng.choice(["colorings", "independent-sets", "ising", "walk"])
    size = rng.randint(1, {"colorings": 3, "ising": 4}.get(name, 6))
    graph = nx.gnp_random_graph(size, rng.random(), seed=rng.randrange(10**6))
    options = {
        "colorings": {
            "colors": rng.randint(min(size, 3), 5),
            "rule": rng.choice(["metropolis", "heat-bath"]),
        },
        "independent-sets": {
            "fugacity": rng.choice([Fraction(1, 5), Fraction(2, 3), 1, 3]),
            "rule": rng.choice(["heat-bath", "metropolis", "drag"]),
        },
        "ising": {
            "beta": Fraction(rng.randint(-6, 6), 10),
            "field": Fraction(rng.randint(-4, 4), 5),
        },
        "walk": {},
    }[name]
    hold = rng.choice([0, 0, Fraction(1, 2), Fraction(9, 10)])
    states, matrix = getattr(oracle, name.replace("-", "_"))(graph, **options)
    return (
        mixwell.create(name, graph=graph, lazy=hold, **options),
        states,
        oracle.lazy(matrix, hold),
    )


@pytest.mark.parametrize("seed", range(80))
def test_every_bound_on_random_graphs(seed):
    rng = random.Random(seed)
    chain, states, matrix = random_instance(rng)
    eps = rng.choice(EPSILONS)
    report, truth = mixwell.analyze(chain, eps), oracle.mixing_time(matrix, eps)
    assert report.states == len(states)
    assert report.mixing_time == mixwell.Bracket(truth, truth)
    assert_brackets(report, truth)
    for row in report.bounds:
        if row.upper is not None and "contraction" in row.details and len(states) > 1:
            rate = (1 - oracle.absolute_gap(matrix)) ** row.details.get("block", 1)
            assert row.details["contraction"] >= rate - 1e-7


@pytest.mark.parametrize("seed", range(80))
def test_every_bound_on_random_matrices(seed):
    rng = random.Random(seed)
    rows, eps = oracle.random_matrix(rng, rng.randint(1, 6)), rng.choice(EPSILONS)
    report, truth = mixwell.analyze(from_matrix(rows), eps), oracle.mixing_time(rows, eps)
    assert report.mixing_time == mixwell.Bracket(truth, truth)
    assert_brackets(report, truth)


FIVE_VERTICES = [graph for graph in nx.graph_atlas_g() if len(graph) == 5]
GRAPH_CHAINS = [
    ("colorings", {"colors": 3}),
    ("colorings", {"colors": 3, "rule": "heat-bath"}),
    ("independent-sets", {"fugacity": Fraction(1, 2)}),
    ("independent-sets", {"rule": "metropolis"}),
    ("independent-sets", {"rule": "drag"}),
    ("fixed-independent-sets", {"size": 2}),
    ("ising", {"beta": Fraction(1, 4), "field": Fraction(1, 10)}),
    ("potts", {"colors": 2, "beta": Fraction(-1, 2)}),
    ("matchings", {"fugacity": 2}),
    ("switch", {}),
    ("walk", {}),
    ("uniform-walk", {}),
]
# tests/benchmarks/exhaustive.py names these too, which takes several minutes.
SLOW = {"coalescence", "distinguishing", "lagged", "relaxation", "metric-search", "variance"}


def check_five_vertices(graph, name, options, bounds, eps=0.25):
    states, matrix = getattr(oracle, name.replace("-", "_"))(graph, **options)
    if not states:
        with pytest.raises(mixwell.InputError, match="has no"):
            mixwell.create(name, graph=graph, **options)
        return None
    chain = mixwell.create(name, graph=graph, **options)
    report, truth = (
        mixwell.analyze(chain, eps, bounds=bounds, budget=2),
        oracle.mixing_time(matrix, eps),
    )
    assert report.states == len(states)
    assert report.mixing_time == mixwell.Bracket(truth, truth)
    assert_brackets(report, truth)
    return report


@pytest.mark.parametrize(("name", "options"), GRAPH_CHAINS, ids=str)
def test_every_graph_on_five_vertices(name, options):
    assert len(FIVE_VERTICES) == 34
    bounds = [entry.name for entry in mixwell.plugins().all("bound") if entry.name not in SLOW]
    many_states = name in ("colorings", "ising", "potts")
    bounds = [bound for bound in bounds if not (many_states and "coupling" in bound)]
    for graph in FIVE_VERTICES:
        check_five_vertices(graph, name, options, bounds)
