"""The flip rule for colourings, and Vigoda's theorem."""

import random
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import chisquare

import mixwell
import oracle
from mixwell import sampling
from mixwell_plugins.colorings import Colorings, FlipTheorem
from support import finding, from_words, is_for_other_chains


def flips(graph, colors):
    return mixwell.create("colorings", graph=graph, colors=colors, rule="flip")


def true_row(graph, colors, x):
    row = Counter()
    for v in graph:
        for changes, p in oracle.kempe_flips(graph, colors, x, v):
            row[tuple(changes.get(u, x[u]) for u in graph)] += p / len(graph)
    row[x] += 1 - row.total()
    return {y: p for y, p in row.items() if p > 1e-12}


@pytest.mark.parametrize(
    ("graph", "colors"), [(nx.cycle_graph(4), 4), (nx.path_graph(7), 3), (nx.wheel_graph(7), 3)]
)
def test_the_uniform_law_is_stationary(graph, colors):
    chain, (states, matrix) = flips(graph, colors), oracle.colorings(graph, colors, "flip")
    rows = [mixwell.transitions(chain, x) for x in states]
    exact = np.array([[row.get(y, 0) for y in states] for row in rows])
    assert (exact == exact.T).all()
    assert (exact.sum(axis=0) == 1).all()
    assert exact.astype(float) == pytest.approx(matrix)


def test_hamming_distance_contracts_on_all_assignments():
    """By a linear programme over the couplings, on trees and on graphs with cycles."""
    rng, tight = random.Random(0), 0
    for seed in range(60):
        n = rng.randint(2, 8)
        graph = nx.gnm_random_graph(n, n + rng.randint(-1, 2), seed=seed)
        degree = max(dict(graph.degree).values())
        chain = flips(graph, colors := 11 * degree // 6 + 1)
        x, v = [rng.randrange(min(colors, 3)) for _ in graph], max(graph, key=graph.degree)
        pair = tuple(x), (*x[:v], (x[v] + 1) % colors, *x[v + 1 :])
        one, other = (true_row(graph, colors, state) for state in pair)
        row = mixwell.law(lambda draw: tuple(chain.step(list(x), draw)))  # noqa: B023
        assert {y: float(p) for y, p in row.items()} == pytest.approx(one)
        costs = (np.array(list(one))[:, None] != list(other)).sum(axis=2)
        sums = np.r_[
            np.eye(len(one)).repeat(len(other), axis=1), np.tile(np.eye(len(other)), len(one))
        ]
        least = linprog(costs.ravel(), A_eq=sums, b_eq=[*one.values(), *other.values()]).fun
        rate = finding(chain, "flip-theorem").details["rate"]
        assert least <= rate + 1e-9
        tight += (least - rate) * n * colors > -1
    assert tight


def test_the_four_cycle():
    matrix = oracle.colorings(nx.cycle_graph(4), 4, "flip")[1]
    assert oracle.gap(matrix) == pytest.approx(0.097944, abs=1e-6)
    report = mixwell.analyze(flips("cycle:4", 4), bounds=["exact", "flip-theorem"])
    assert (report.bound("exact").upper, report.bound("flip-theorem").upper) == (12, 132)


def test_the_limit_is_strict():
    assert finding(flips("star:13", 22), "flip-theorem").declined
    rate = finding(flips("star:13", 23), "flip-theorem").details["rate"]
    assert rate == 1 - Fraction(1, 23 * 13)


def test_each_theorem_keeps_to_its_rule():
    class Slower(Colorings):
        def _flip(self, x, draw):
            return x

    assert is_for_other_chains(from_words("colorings --graph path:3 --colors 9"), "flip-theorem")
    assert is_for_other_chains(Slower(mixwell.as_graph("path:3"), 9, "flip"), "flip-theorem")
    for bound in "two-delta", "three-delta", "influence":
        assert is_for_other_chains(flips("path:3", 9), bound)


def test_compiled_flips_follow_python_and_are_uniform():
    chain, ends = flips("path:7", 3), []
    start = chain.space.member()
    for compiled, count in (False, 3), (True, 4_000):
        runner = sampling.chain_runner(chain, start, compiled)
        runs = runner.rows(*[start] * count)[:, None]
        runner.advance(runs, sampling.streams_of(1, 4_000)[:count], 1_500)
        ends.append(runs[:, 0])
    assert (ends[0] == ends[1][:3]).all()
    counts = np.unique(ends[1], axis=0, return_counts=True)[1]
    assert len(counts) == 3 * 2**6
    assert chisquare(counts).pvalue > 0.001


def test_perfect_samples_do_not_depend_on_the_rule():
    samples = mixwell.sample(flips("path:2", 4), 600, method="perfect", seed=0)
    counts = Counter(map(tuple, samples.states))
    assert len(counts) == 12
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_a_million_vertices_of_degree_twelve():
    graph = mixwell.Graph.from_arcs(range(10**6), [0] * 12, range(1, 13))
    steps = FlipTheorem().evaluate(mixwell.Problem(flips(graph, 23))).upper
    assert 349 * 10**6 < steps <= 350 * 10**6
