"""Spanning trees: the two steps, the theorem, counts and samples."""

import math
import random
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import mixwell
import null_oracle
import oracle
from mixwell_plugins.trees.chain import SpanningTrees
from null_oracle import WEIGHTED, edges_of, tree_weights
from support import finding


def trees(graph, **options):
    return mixwell.create("spanning-trees", graph=graph, **options)


def small_graphs():
    rng = random.Random(0)
    for graph in nx.graph_atlas_g()[1:53]:
        if nx.is_connected(graph) and len(graph.edges) < 9:
            graph = nx.Graph(graph)
            if rng.random() < 0.6:
                nx.set_edge_attributes(
                    graph, {e: rng.choice([1, 2, 90]) for e in graph.edges}, "weight"
                )
            yield graph
    yield nx.grid_2d_graph(2, 4)


@pytest.mark.parametrize("rule", ["cut", "cycle"])
def test_steps_weights_counts_and_the_bound_against_brute_force(rule):
    for graph in small_graphs():
        chain, (states, matrix) = trees(graph, rule=rule), null_oracle.spanning_trees(graph, rule)
        weights, listed = tree_weights(graph), list(chain.space.states())
        assert Counter(edges_of(chain, x) for x in listed) == Counter(states)
        assert chain.space.least_log_size() <= math.log(len(states))
        place = {x: states.index(edges_of(chain, x)) for x in listed}
        ours = np.zeros_like(matrix)
        for x in listed:
            assert x in chain.space
            assert chain.weight(x) == weights[edges_of(chain, x)]
            for y, p in mixwell.transitions(chain, x).items():
                ours[place[x], place[y]] = p
        assert np.allclose(ours, matrix)
        assert mixwell.count(chain).count == sum(weights.values())
        for eps in Fraction(1, 4), Fraction(1, 1000):
            assert finding(chain, "down-up", eps=eps).upper >= oracle.mixing_time(matrix, eps)


def test_a_state_must_be_a_tree():
    space = trees("cycle:4").space
    assert (-1, 0, 1, 2) in space
    assert not any(x in space for x in [(-1, 2, 1, 0), (-1, 0, 0, 0), (1, 0, 1, 2), (-1, -1, 1, 2)])


def test_reference_values():
    report = mixwell.analyze(trees("complete:5"), bounds=["exact", "down-up"])
    assert report.mixing_time.upper == 5
    assert oracle.gap(null_oracle.spanning_trees(nx.complete_graph(5))[1]) == pytest.approx(
        0.296152, abs=1e-6
    )
    # The gap gives 11 here, and entropy 13.
    rarity = report.bound("down-up").details["log_rarity"]
    assert (report.bound("down-up").upper, rarity) == (11, pytest.approx(math.log(125)))
    assert mixwell.Problem(trees("complete:5")).from_entropy(Fraction(1, 4), rarity, "").upper == 13
    row = finding(trees("grid:300x300"), "down-up")
    rarity = 3 * math.log(2) + math.log(2) + 4 * 298 * math.log(3) + (298**2 - 1) * math.log(4)
    assert row.evidence == "proved"
    assert row.upper == math.ceil(math.log(8 * rarity) / -math.log1p(-1 / 89_999)) < 1_300_000


def test_the_rarity_of_a_large_weighted_graph_is_not_too_small():
    graph = nx.les_miserables_graph()
    lightest = sum(math.log(w) for *_, w in nx.minimum_spanning_tree(graph).edges(data="weight"))
    truth = mixwell.count(trees(graph)).log_count - lightest
    assert truth <= finding(trees(graph), "down-up").details["log_rarity"] < 2 * truth


def test_what_the_theorem_and_the_model_do_not_cover():
    class Stuck(SpanningTrees):
        def step(self, x, draw):
            return x

    assert not finding(Stuck(mixwell.as_graph("complete:4")), "down-up").applies
    assert finding(trees("cycle:3", rule="cycle"), "down-up").upper == 1
    assert finding(trees("star:5"), "down-up").upper == 0
    with pytest.raises(mixwell.InputError, match="not connected"):
        trees("empty:2")
    signed = nx.Graph([(0, 1, {"weight": -1}), (1, 2, {"weight": 1})])
    with pytest.raises(mixwell.InputError, match="positive weights"):
        trees(signed)
    assert "set aside weights" in mixwell.count(trees(signed, weighted=False)).notes[0]
    assert mixwell.count(trees(nx.MultiGraph([(0, 1), (0, 1), (1, 2), (2, 0)]))).count == 5


def test_large_counts_against_closed_forms():
    waves = 2 - 2 * np.cos(np.pi * np.arange(60) / 60)
    truth = np.log(np.add.outer(waves, waves).ravel()[1:]).sum() - math.log(3600)
    found = mixwell.count(trees("grid:60x60"))
    low, high = found.log_interval
    assert found.evidence == "numerical"
    assert low < truth < high < low + 1e-4
    assert mixwell.count(trees("complete:40")).count == 40**38
    low, high = mixwell.count(trees(WEIGHTED), algorithm="sparse-matrix-tree").log_interval
    assert low < math.log(sum(tree_weights(WEIGHTED).values())) < high < low + 1e-9


def test_floats_are_not_trusted_across_a_faint_bridge():
    graph = nx.barbell_graph(3, 0)
    graph.edges[2, 3]["weight"] = Fraction(1, 10**17)
    assert mixwell.count(trees(graph)).count == Fraction(9, 10**17)
    with pytest.raises(mixwell.Declined, match="differ too much"):
        mixwell.count(trees(graph), algorithm="sparse-matrix-tree")


@pytest.mark.parametrize(
    "graph",
    [nx.grid_2d_graph(2, 3), nx.diamond_graph(), WEIGHTED],
    ids=["plain", "holding", "weighted"],
)
def test_samples_follow_the_weights(graph):
    chain, weights = trees(graph), tree_weights(graph)
    drawn = mixwell.sample(chain, 2_000, seed=1)
    assert (drawn.method, drawn.how) == ("perfect", "by loop-erased random walks")
    seen, total = Counter(edges_of(chain, x) for x in drawn.states), sum(weights.values())
    expected = [float(2_000 * w / total) for w in weights.values()]
    assert chisquare([seen[tree] for tree in weights], expected).pvalue > 1e-3


def test_long_cycles_and_leaves():
    chain = trees("grid:9x9", rule="cycle")
    start = chain.space.member()
    end = mixwell.simulate(chain, 500, seed=1)
    assert end in chain.space
    leaves = sum(degree == 1 for _, degree in nx.Graph(chain.space.describe(end)).degree)
    assert chain.statistics()["leaves"](np.array([end])) == [leaves]
    shared = len(edges_of(chain, start) & edges_of(chain, end))
    assert chain.resemblance(start, np.array([start, end])).tolist() == [80, shared]


def test_the_step_compiles():
    chain = trees(WEIGHTED)
    assert len({mixwell.simulate(chain, 99, seed=1, compiled=how) for how in (True, False)}) == 1
