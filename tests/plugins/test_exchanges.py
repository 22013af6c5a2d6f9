"""Adjacent transpositions, exclusion and Wilson's bound."""

from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell.finite import enumerate_chain
from support import finding, from_matrix, from_words


def time_by_tokens(n):
    """Where (n/2) u_t falls to 1/4, by iterating on the pairs of places."""
    pairs = {pair: k for k, pair in enumerate(combinations(range(n), 2))}
    moves = np.eye(len(pairs))
    for (a, b), k in pairs.items():
        for moved in (a - 1, b), (a + 1, b), (a, b - 1), (a, b + 1):
            if min(moved) >= 0 and max(moved) < n:
                moves[k, k] -= 1 / (2 * n - 2)
            if moved in pairs:
                moves[k, pairs[moved]] += 1 / (2 * n - 2)
    apart, t = np.ones(len(pairs)), 0
    while n / 2 * apart.max() > 1 / 4:
        apart, t = moves @ apart, t + 1
    return t


@pytest.mark.parametrize("cards", [3, 4, 5, 9, 16])
def test_the_slowest_mode_all_but_equals_the_tokens_chain(cards):
    deck = mixwell.create("shuffle", cards=cards, rule="adjacent")
    assert 0 <= finding(deck, "adjacent-transpositions").upper - time_by_tokens(cards) <= 1


def test_adjacent_transpositions():
    assert finding(from_words("shuffle --cards 5 --rule adjacent"), "exact").upper == 25
    assert time_by_tokens(5) == 56
    row = finding(from_words("shuffle --cards 52 --rule adjacent"), "adjacent-transpositions")
    assert (row.lower, row.upper) == (38_585, 143_314)


def test_half_filled_exclusion_on_a_large_grid():
    row = finding(from_words("exclusion --graph grid:100x100 --particles 5000"), "exclusion-gap")
    assert 1.6e8 <= row.lower < row.upper <= 1.4e11


@pytest.mark.parametrize("seed", range(12))
def test_exclusion_has_the_gap_of_one_particle(seed):
    graph = nx.connected_watts_strogatz_graph(7, 2 + seed % 3, 0.5, seed=seed)
    for k, edge in enumerate(graph.edges):
        graph.edges[edge]["weight"] = 1 + k * (seed + 1) % 5
    particles = 1 + seed % 6
    chain = mixwell.create("exclusion", graph=graph, particles=particles)
    states, matrix = oracle.exclusion(graph, particles)
    finite = enumerate_chain(chain, compiled=seed == 3)
    order = [finite.states.positions[state] for state in states]
    assert finite.matrix[order][:, order].toarray() == pytest.approx(matrix)
    row = finding(chain, "exclusion-gap", eps=0.1)
    assert row.details["least_gap"] == pytest.approx(oracle.gap(matrix), rel=1e-6)
    assert row.lower <= oracle.mixing_time(matrix, 0.1) <= row.upper


def test_wilson_s_bound_beats_the_gap_for_many_particles():
    chain = from_words("exclusion --graph path:400 --particles 200")
    report = mixwell.analyze(chain, bounds=["exclusion-gap", "exclusion-path"])
    relaxation = 399 / (1 - np.cos(np.pi / 400))
    assert 2 * relaxation < report.mixing_time.lower < report.mixing_time.upper < 20 * relaxation


def test_exclusion_s_theorems_check_the_graph():
    weighted = nx.Graph([(0, 1, {"weight": 100}), (1, 2)])
    split = nx.disjoint_union(nx.cycle_graph(3), nx.path_graph(2))
    for graph in weighted, split, nx.star_graph(3):
        chain = mixwell.create("exclusion", graph=graph, particles=1)
        assert finding(chain, "exclusion-path").declined
    chain = mixwell.create("exclusion", graph=split, particles=1)
    assert "not connected" in finding(chain, "exclusion-gap").declined
    for particles in 0, 3:
        chain = mixwell.create("exclusion", graph="path:3", particles=particles)
        assert mixwell.analyze(chain).mixing_time == mixwell.Bracket(0, 0)
    with pytest.raises(mixwell.InputError, match="at most 3"):
        mixwell.create("exclusion", graph="path:3", particles=4)
    with pytest.raises(mixwell.InputError, match="positive"):
        mixwell.create("exclusion", graph=nx.Graph([(0, 1, {"weight": -1})]), particles=1)


def wilson(chain, function, **options):
    return finding(chain, ("wilson", {"function": function}), **options)


@pytest.mark.parametrize("lazy", [0, Fraction(2, 3)])
def test_an_author_s_function_gives_the_theorem_s_number(lazy):
    for n, evidence in (8, "numerical"), (40, "conditional"):
        cube = mixwell.create("hypercube", dimension=n, lazy=lazy)
        row = wilson(cube, lambda x: 2 * sum(x) - len(x), budget=1)
        theorem = finding(cube, "hypercube-theorem").lower
        assert row.evidence == evidence
        # Where the states are only searched, the largest jump that was found is doubled.
        assert row.lower == theorem if n == 8 else 0.75 * theorem < row.lower < theorem


def test_a_function_that_is_no_eigenfunction_pays_for_it():
    cube = from_words("hypercube --dimension 8")
    assert "too weak" in wilson(cube, lambda x: sum(x) + 1000).declined
    assert wilson(cube, lambda x: 1).declined
    assert "finite" in wilson(cube, lambda x: float("nan")).declined
    assert "not 0 to 1" in wilson(from_matrix([[1, 9], [9, 1]]), lambda x: 2 * x - 1).declined
    rough = wilson(cube, lambda x: sum(x) - 4 + x[0] * x[1] / 10)
    assert 0 < rough.lower <= wilson(cube, lambda x: sum(x) - 4).lower
