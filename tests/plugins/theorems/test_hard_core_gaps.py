"""Independent sets and matchings: the least eigenvalue, and the drag rule."""

import math
import random
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell_plugins.independent_sets import IndependentSets
from support import finding, from_words, is_for_other_chains

PETERSEN, HALF, QUARTER = nx.petersen_graph(), Fraction(1, 2), Fraction(1, 4)
BOUNDS = "least-eigenvalue", "drag-theorem"


def test_the_petersen_graph_by_its_least_eigenvalue():
    chain = mixwell.create("independent-sets", graph=PETERSEN, fugacity=0.75)
    row, matrix = finding(chain, "least-eigenvalue"), oracle.independent_sets(PETERSEN, 0.75)[1]
    assert row.details["least_gap"] == pytest.approx(1 / 70)
    assert oracle.gap(matrix) == pytest.approx(0.042799, abs=1e-6)
    assert oracle.mixing_time(matrix, QUARTER) == 36

    def steps(largest_set):
        rarity = 10 * math.log(1.75) + largest_set * math.log(4 / 3)
        return mixwell.Problem(chain).from_spectrum(Fraction(1, 70), Fraction(rarity), "").upper

    assert (steps(10), steps(5)) == (343, row.upper)


def test_the_petersen_graph_by_drags():
    chain = mixwell.create("independent-sets", graph=PETERSEN, rule="drag")
    assert oracle.mixing_time(oracle.independent_sets(PETERSEN, 1, "drag")[1], QUARTER) == 26
    assert finding(chain, "drag-theorem").upper == 146


def test_the_torus():
    words = "independent-sets --graph torus:100x100 --fugacity 0.8"
    assert 95e4 < finding(from_words(f"{words} --rule drag"), "drag-theorem").upper <= 96e4
    assert 8.1e8 < finding(from_words(words), "drag-theorem").upper <= 8.2e8
    dimers = from_words("matchings --graph torus:100x100 --fugacity 1/2")
    assert 4.6e8 < finding(dimers, "dilute-matchings").upper <= 4.7e8


def test_matchings_of_a_small_grid():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(2, 4))
    matrix = oracle.matchings(graph, HALF)[1]
    assert oracle.gap(matrix) == pytest.approx(0.109324, abs=1e-6)
    row = finding(mixwell.create("matchings", graph=graph, fugacity=HALF), "dilute-matchings")
    assert row.details["least_gap"] == 1 / 40
    assert row.upper >= oracle.mixing_time(matrix, QUARTER) == 17


def test_lattices_of_triangles_need_no_factorisation():
    triangular = nx.convert_node_labels_to_integers(nx.triangular_lattice_graph(6, 12, True))
    kagome = nx.line_graph(nx.hexagonal_lattice_graph(4, 4, True))
    for graph, gap in (triangular, 0.2), (kagome, 0.6):
        chain = mixwell.create("independent-sets", graph=graph, fugacity=0.4)
        row = finding(chain, "least-eigenvalue")
        assert row.details["generator_gap"] == gap
        assert "triangles" in row.how


class Flipping(mixwell.Model):
    rule, flips, target = "metropolis", True, None

    def __init__(self, target):
        self.target = target


def own_model(rng):
    """With its own fugacities, either value as the occupied one, and edges that weigh something."""
    graph = nx.gnp_random_graph(n := rng.randint(1, 6), rng.random(), seed=rng.randrange(10**6))
    rows = [[rng.choice([1, 2, 5, 9]), rng.choice([1, 2, 3])] for _ in graph]
    rows = [rows[0]] * n if rng.random() < 0.4 else rows
    table = np.array([[3, rng.choice([2, 3, 3])], [rng.choice([2, 3]), 0]])
    if pairwise := rng.random() < 0.5:
        table[1, 0] = table[0, 1]
    if rng.random() < 0.5:
        rows, table = [row[::-1] for row in rows], np.flip(table)
    table, edges = table.tolist(), list(graph.edges)
    if pairwise:
        target = mixwell.Pairwise(mixwell.as_graph(graph), (0, 1), lambda a, b: table[a][b], rows)
    else:
        alone = [((v,), row) for v, row in enumerate(rows)]
        target = mixwell.Factors([2] * n, alone + [(edge, table) for edge in edges])

    def weight(x):
        return math.prod([rows[v][x[v]] for v in graph] + [table[x[u]][x[v]] for u, v in edges])

    rule = rng.choice(["heat-bath", "metropolis", "flips"])
    states = [x for x in product((0, 1), repeat=n) if weight(x)]
    weights, differ = np.array(list(map(weight, states))), np.array(states)[:, None] != states
    odds = weights / weights[:, None] * (differ.sum(axis=2) == 1)
    moves = odds / (1 + odds) if rule == "heat-bath" else np.minimum(1, odds)
    moves /= n * (2 if rule == "metropolis" else 1)
    chain = Flipping(target) if rule == "flips" else mixwell.chain_from_target(target, rule)
    return chain, moves + np.diag(1 - moves.sum(axis=1)), weights.sum() / weights.min()


def test_anyones_model_of_independent_sets():
    answered = dict.fromkeys(BOUNDS, 0)
    for seed in range(150):
        chain, matrix, rarity = own_model(random.Random(seed))
        for row in mixwell.analyze(chain, 0.001, bounds=BOUNDS).bounds:
            assert "traceback" not in row.details, row.details["traceback"]
            if row.upper is not None:
                answered[row.name] += 1
                assert row.details["least_gap"] <= oracle.gap(matrix) + 1e-12, seed
                assert row.details["log_rarity"] >= math.log(rarity) - 1e-12, seed
                assert row.upper >= oracle.mixing_time(matrix, 0.001), seed
    assert min(answered.values()) > 40


@pytest.mark.parametrize("rule", ["heat-bath", "metropolis", "drag"])
def test_a_limit_is_strict(rule):
    """On K₄,₄ the least eigenvalue gives λ < 1/3, and drags give λ < 1."""
    for bound, limit in zip(BOUNDS, (Fraction(1, 3), 1), strict=True):
        options = {"graph": nx.complete_bipartite_graph(4, 4), "rule": rule, "lazy": HALF}
        for fugacity in limit * Fraction(99, 100), limit, 50:
            chain = mixwell.create("independent-sets", fugacity=fugacity, **options)
            row = finding(chain, bound)
            assert (row.upper is not None) == (fugacity < limit)
            assert "traceback" not in row.details


@pytest.mark.parametrize("bound", BOUNDS)
def test_a_gap_does_not_bound_a_periodic_chain(bound):
    words = "independent-sets --graph empty:3 --rule metropolis"
    assert "--lazy" in finding(from_words(words), bound).declined
    assert finding(from_words(f"{words} --lazy 1/2"), bound).upper


class Sticky(IndependentSets):
    def update(self, site, draw):
        return super().update(site, draw) if draw.coin(0.001) else site.value


@pytest.mark.parametrize("bound", BOUNDS)
def test_other_chains_are_not_taken_for_it(bound):
    graph = mixwell.as_graph("path:3")
    implication, soft = [[1, 1], [0, 1]], [[1, 1], [1, Fraction(1, 2)]]
    for chain in (
        Sticky(graph, HALF),
        Sticky(graph, HALF, "drag"),
        mixwell.LocalChain(IndependentSets(graph, HALF), scan="systematic"),
        from_words("colorings --graph path:3 --colors 2"),
        from_words("ising --graph path:3 --beta 2"),
        mixwell.create("spin-system", file={(0, 1): implication}),
        mixwell.create("spin-system", file={(0, 1): [[1, 1], [1, 0]], (1, 2): [[0, 1], [1, 1]]}),
        mixwell.create("spin-system", file={(0, 1): [[1, 1], [1, 0]], (1, 2): soft}),
    ):
        assert is_for_other_chains(chain, bound)


def test_drags_are_for_one_fugacity():
    rows = [[1, 1], [2, 1]]
    target = mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1), lambda a, b: 1 - a * b, rows)
    assert is_for_other_chains(mixwell.chain_from_target(target), "drag-theorem")


def test_dilute_matchings_need_a_fugacity_below_one_and_see_no_parallel_edges():
    assert finding(from_words("matchings --graph cycle:4"), "dilute-matchings").declined
    doubled = nx.MultiGraph([*nx.cycle_graph(4).edges] * 3)
    chain = mixwell.create("matchings", graph=doubled, fugacity=0.9)
    report = mixwell.analyze(chain, bounds=["exact", "dilute-matchings"])
    assert report.states == 7
    assert report.bound("dilute-matchings").details["least_gap"] == pytest.approx(0.1 / 8)
