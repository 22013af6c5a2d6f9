"""Trades, the bounds from the preprints, and exact counts and samples of graphs with given degrees."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import mixwell
import null_oracle
import oracle
from mixwell_plugins.switches.chain import Switch
from null_oracle import edges_of, presence
from support import finding

FINCH_SUMS = (
    [14, 13, 14, 10, 12, 2, 10, 1, 10, 11, 6, 2, 17],
    [4, 4, 11, 10, 10, 8, 9, 10, 8, 9, 3, 10, 4, 7, 9, 3, 3],
)
FINCHES = nx.bipartite.havel_hakimi_graph(*FINCH_SUMS, create_using=nx.Graph())
UNEVEN = presence([[1, 1, 0, 1], [0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]])


def switch(graph, **options):
    return mixwell.create("switch", graph=graph, **options)


@pytest.mark.parametrize("rule", ["swap", "curveball"])
@pytest.mark.parametrize("graph", [nx.path_graph(5), nx.cycle_graph(5), UNEVEN])
def test_the_step_is_the_one_that_the_theorem_is_about(graph, rule):
    chain, (states, matrix) = switch(graph, rule=rule), null_oracle.switch(graph, rule)
    place = {x: states.index(edges_of(chain, x)) for x in chain.space.states()}
    ours = np.zeros_like(matrix)
    for x in place:
        for y, p in mixwell.transitions(chain, x).items():
            ours[place[x], place[y]] = p
    assert np.allclose(ours, matrix)


@pytest.mark.parametrize(
    ("graph", "trades", "swaps"),
    [
        (FINCHES, 1_556, 74_656),
        (nx.karate_club_graph(), 39_400, 422_146),
        (nx.les_miserables_graph(), 829_058, 18_211_065),
        ("regular:3,1000", 2_177_699_120, 9_802_923_490),
        ("cycle:6", 47, 96),
    ],
)
def test_reference_bounds(graph, trades, swaps):
    for rule, steps in ("curveball", trades), ("swap", swaps):
        report = mixwell.analyze(switch(graph, rule=rule), bounds="switch-theorem")
        assert (report.answer.steps, report.answer.evidence) == (steps, "conditional")
        assert "preprint with a machine-generated proof" in report.answer.condition
        assert report.mixing_time.upper is None


@pytest.mark.parametrize(("rule", "gap", "time"), [("swap", 0.231875, 6), ("curveball", 1 / 3, 4)])
def test_reference_gaps(rule, gap, time):
    problem = mixwell.Problem(switch("cycle:6", rule=rule))
    matrix = problem.finite.matrix.toarray()
    assert (oracle.gap(matrix), oracle.mixing_time(matrix, 0.25)) == (
        pytest.approx(gap, 1e-5),
        time,
    )


def test_every_small_margin_is_counted_and_has_the_gap():
    alike = {}
    for cells in itertools.product([0, 1], repeat=12):
        matrix = np.reshape(cells, (3, 4))
        rows, columns = matrix.sum(axis=1).tolist(), matrix.sum(axis=0).tolist()
        if rows == sorted(rows) and columns == sorted(columns):
            alike.setdefault((*rows, *columns), []).append(matrix)
    for matrices in alike.values():
        for matrix, rule in (matrices[0], "swap"), (matrices[0].T, "curveball"):
            chain = switch(presence(matrix), rule=rule)
            assert mixwell.count(chain, algorithm="margins").count == len(matrices)
            row = finding(chain, "switch-theorem")
            if len(matrices) == 1:
                assert (row.upper, row.evidence) == (0, "proved")
            else:
                moves = mixwell.Problem(chain).finite.matrix.toarray()
                assert row.details["reversible_gap"] <= oracle.absolute_gap(moves) + 1e-12


def test_the_rarity_without_a_count_is_not_too_small():
    row = finding(switch(FINCHES), "switch-theorem", budget=0.01)
    by_rows = sum(math.log(math.comb(17, ones)) for ones in FINCH_SUMS[0])
    assert row.details["log_rarity"] == pytest.approx(by_rows)


def test_what_the_theorem_does_not_cover():
    class Stuck(Switch):
        def step(self, x, draw):
            return x

    assert not finding(Stuck(mixwell.as_graph("cycle:6")), "switch-theorem").applies
    for rule in "swap", "curveball":
        assert (
            "directed"
            in finding(switch(nx.cycle_graph(3, nx.DiGraph), rule=rule), "switch-theorem").declined
        )
    two_rows = switch(presence([[1, 0, 1], [0, 1, 0]]), rule="curveball")
    assert finding(two_rows, "switch-theorem", eps=Fraction(1, 10**9)).upper == 1


def test_the_finches():
    chain = switch(FINCHES)
    assert mixwell.count(chain).count == 67_149_106_137_567_626
    drawn = mixwell.sample(chain, 200, seed=1)
    assert (drawn.method, drawn.evidence) == ("perfect", "proved")
    assert len(set(drawn.states)) == 200
    assert all(state in chain.space for state in drawn.states)


@pytest.mark.parametrize(
    ("graph", "algorithm"),
    [
        (UNEVEN, "margins"),
        (presence([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]), "margins"),
        (UNEVEN, "pairing"),
        (nx.path_graph(6), "pairing"),
        (nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (0, 4)]), "pairing"),
    ],
)
def test_samples_are_uniform(graph, algorithm):
    chain = switch(graph)
    seen = Counter(mixwell.sample(chain, 3_000, algorithm=algorithm, seed=1).states)
    assert set(seen) == set(chain.space.states())
    assert chisquare(list(seen.values())).pvalue > 1e-3


def test_hopeless_exact_work_is_declined():
    with pytest.raises(mixwell.Declined, match="more than the budget"):
        mixwell.sample(switch(nx.karate_club_graph()), algorithm="pairing")
    dense = presence(np.random.default_rng(0).integers(2, size=(40, 40)))
    with pytest.raises(mixwell.Declined, match="more than the budget"):
        mixwell.count(switch(dense), algorithm="margins", budget=0.1)


def test_statistics_against_networkx():
    def both(graph, name, kind=nx.Graph):
        chain = switch(graph)
        states = [chain.observed(), chain.neutral()]
        assert states[1] in chain.space
        graphs = [kind(chain.space.describe(x)) for x in states]
        return chain.statistics()[name](np.array(states)), graphs

    directed = nx.gnp_random_graph(25, 0.3, seed=1, directed=True)
    for graph in nx.karate_club_graph(), directed:
        ours, graphs = both(graph, "triangles")
        assert ours.tolist() == [sum(nx.triangles(g).values()) / 3 for g in graphs]
    ours, graphs = both(nx.karate_club_graph(), "assortativity")
    assert np.allclose(ours, list(map(nx.degree_assortativity_coefficient, graphs)))
    ours, graphs = both(directed, "reciprocity", nx.DiGraph)
    assert np.allclose(ours, list(map(nx.reciprocity, graphs)))
    ours, graphs = both(FINCHES, "c-score")
    pairs = [itertools.combinations([set(g[v]) for v in range(13)], 2) for g in graphs]
    assert np.allclose(
        ours, [np.mean([len(a - b) * len(b - a) for a, b in each]) for each in pairs]
    )


def test_the_neutral_graph_shows_only_the_degrees():
    club = switch(nx.karate_club_graph())
    rewired = club.space.describe(mixwell.simulate(club, 500, seed=1))
    other = switch(nx.Graph(rewired[::-1]))
    assert edges_of(club, club.observed()) != edges_of(other, other.observed())
    assert edges_of(club, club.neutral()) == edges_of(other, other.neutral())


@pytest.mark.parametrize("graph", ["regular:5,20", nx.karate_club_graph(), FINCHES, UNEVEN])
def test_resemblance_counts_the_shared_edges(graph):
    chain = switch(graph)
    start, ends = chain.observed(), [mixwell.simulate(chain, 60, seed=k) for k in range(3)]
    shared = [len(edges_of(chain, start) & edges_of(chain, end)) for end in ends]
    assert chain.resemblance(start, np.array(ends)).tolist() == shared


def test_trades_compile():
    chain = switch(nx.karate_club_graph(), rule="curveball")
    assert len({mixwell.simulate(chain, 99, seed=1, compiled=how) for how in (True, False)}) == 1


def test_a_vertex_on_neither_side():
    graph = mixwell.Graph.from_arcs("abcde", [0, 1], [2, 3], sides=[0, 0, 1, 1, -1])
    assert len(set(mixwell.sample(switch(graph), 20, algorithm="pairing", seed=1).states)) == 2
