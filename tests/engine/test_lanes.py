"""Sweeps in lanes, and the other quick loops, take the same paths as the plain step."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import mixwell
import oracle
from mixwell.engine.draws.sampler import sampler, stream_of, streams_of
from mixwell.engine.running import shortcuts
from mixwell.engine.running.batches import draw_sites
from mixwell.engine.running.cases import RandomScan
from mixwell.engine.running.loops import SiteMover, chain_runner


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ising", {"beta": 0.4, "field": -0.3, "scan": "systematic"}),
        ("ising", {"beta": -0.7, "rule": "metropolis", "scan": "checkerboard"}),
        ("independent-sets", {"fugacity": 2, "scan": "systematic"}),
    ],
)
@pytest.mark.parametrize("count", [1, 23, 70])
def test_each_lane_follows_the_step_itself(name, options, count):
    graph = nx.disjoint_union(nx.barabasi_albert_graph(69, 2, seed=1), nx.empty_graph(1))
    chain, ends = mixwell.create(name, graph=graph, **options), []
    for compiled in True, False:
        runner, streams = chain_runner(chain, chain.space.member(), compiled), streams_of(3, count)
        runs = np.repeat(runner.rows(chain.space.member())[None], count, axis=0)
        assert isinstance(runner, shortcuts.LaneRunner)
        assert (runner.advance(runs, streams, 3) == 3).all()
        ends.append((runs.tolist(), streams.tolist()))
    assert ends[0] == ends[1]


def coupled(graph, deviation=1.0):
    rng = np.random.default_rng(0)
    for edge in graph.edges:
        graph.edges[edge]["weight"] = rng.normal(0, deviation)
    return graph


def with_hubs(edges=2):
    return nx.disjoint_union(nx.barabasi_albert_graph(69, edges, seed=1), nx.empty_graph(1))


def ising(graph, **options):
    return mixwell.create("ising", graph=graph, **{"beta": 0.4, "scan": "systematic", **options})


def assert_as_the_plain_loop(chain, kind, count, steps):
    """Compared often, since paths that part on the same draws soon meet again."""
    quick = chain_runner(chain, chain.space.member(), True)
    assert type(quick) is kind
    paths = []
    for runner in quick, quick.with_mover(quick.mover):
        runs = np.repeat(runner.rows(chain.space.member())[None], count, axis=0)
        streams, path = streams_of(3, count), []
        for _ in range(200):
            runner.advance(runs, streams, steps)
            path.append(runs.tobytes() + streams.tobytes())
        paths.append(path)
    assert paths[0] == paths[1]


FIELDS = np.random.default_rng(1).normal(size=70).tolist()
SWEEPS = {
    "table": lambda: ising(with_hubs(), rule="metropolis"),
    "wide table": lambda: ising(with_hubs(4), beta=-0.1, rule="metropolis", scan="checkerboard"),
    "lattice": lambda: ising("torus:5x7", rule="metropolis"),
    "coupled lattice": lambda: ising(coupled(nx.grid_2d_graph(5, 7, True)), rule="metropolis"),
    "couplings": lambda: ising(coupled(with_hubs()), field=FIELDS),
    "binary": lambda: ising(coupled(with_hubs()), field=FIELDS, binary=True),
    "metropolis": lambda: ising(coupled(with_hubs()), rule="metropolis", scan="checkerboard"),
    "fields alone": lambda: ising(with_hubs(), field=FIELDS, rule="metropolis"),
    "one vast field": lambda: ising(coupled(with_hubs()), field=[1000, *FIELDS[1:]]),
    "vast couplings": lambda: ising(coupled(with_hubs()), beta=200, rule="metropolis"),
    "dense": lambda: ising(coupled(nx.complete_graph(40), 0.3), rule="metropolis"),
}


@pytest.mark.parametrize("name", SWEEPS)
def test_close_calls_in_a_sweep_are_settled_as_the_step_would(name):
    """64 runs go abreast and 15 alone. That makes dozens of calls too close for the top bits."""
    assert_as_the_plain_loop(SWEEPS[name](), shortcuts.LaneRunner, 79, 2)


def three_valued(graph):
    table = [[9, 1, 1], [1, 2, 1], [1, 1, 3]]
    target = mixwell.Pairwise(mixwell.as_graph(graph), (-1, 0, 2), lambda a, b: table[a][b])
    return mixwell.chain_from_target(target)


def of_factors(size):
    rng, sizes = np.random.default_rng(2), [2, *[size] * 7]
    scopes = [*nx.cycle_graph(7).edges, (0, 2, 4), (3,)]
    tables = [(scope, rng.integers(1, 9, [sizes[v] for v in scope])) for scope in scopes]
    tables.append(((1, 0), [[1, 0], *[[1, 2]] * (size - 1)]))
    return mixwell.chain_from_target(mixwell.Factors(sizes, tables))


CASES = {
    "by sum, with a hub": lambda: ising(nx.wheel_graph(120), rule="metropolis", scan="random"),
    "one kind, several degrees": lambda: three_valued(nx.grid_2d_graph(4, 5)),
    "potts in a field": lambda: mixwell.create(
        "potts", graph="grid:4x5", colors=3, beta=1, field=1
    ),
    "two-valued factors": lambda: of_factors(2),
    "factors with a zero": lambda: of_factors(3),
    "sweeps of many colours": lambda: mixwell.create(
        "potts", graph="path:9", colors=12, beta=1, scan="systematic"
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_table_of_cases_gives_what_the_step_would(name):
    chain = CASES[name]()
    assert isinstance(chain_runner(chain, chain.space.member(), True).program[1], RandomScan)
    assert_as_the_plain_loop(chain, shortcuts.CaseRunner, 2, 1_500)


def test_a_run_keeps_its_path_when_the_table_takes_over(monkeypatch):
    chain = CASES["potts in a field"]()
    runner = chain_runner(chain, start := chain.space.member())
    monkeypatch.setattr(shortcuts, "_TABLE_FROM_SECONDS", 100_000 * runner.seconds)
    run, stream = runner.rows(start)[None], stream_of(5)
    for _ in range(2):
        runner.advance(run, stream, 2**16)
    assert runner.agreeing == {SiteMover, RandomScan}
    assert tuple(run[0, 0]) == mixwell.simulate(chain, 2**17, seed=5, compiled=True)


def test_sites_drawn_four_to_a_word_are_uniform_and_independent():
    sites, draw, seen = [0] * 6, sampler(0), Counter()
    for _ in range(12_000):
        draw_sites(sites, 3, draw)
        seen[tuple(sites)] += 1
    assert len(seen) == 3**6
    assert chisquare(list(seen.values())).pvalue > 0.001


def test_neighbouring_lanes_are_independent():
    chain = mixwell.create("ising", graph="path:2", beta=0.5, scan="systematic")
    drawn = mixwell.sample(chain, 6_400, method="steps", steps=30, seed=1).samples
    states, matrix = oracle.ising(nx.path_graph(2), 0.5)
    codes = np.array([states.index(tuple(x)) for x in drawn.tolist()])
    law = oracle.stationary(np.array(matrix, float))
    seen = np.bincount(4 * codes[::2] + codes[1::2], minlength=16)
    assert chisquare(seen, 3_200 * np.outer(law, law).ravel()).pvalue > 0.001
