"""The units of the weights, and a constant in their logarithms, change no answer and no label."""

import itertools
import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell import Factors, Pairwise, exp

EDGES = [(0, 1, 1), (1, 2, 2), (2, 3, 1), (0, 2, 1)]
FAR = [10**15, 10**20]
SAMPLES = 2_000
BOUNDS = ["exact", "spectral", "influence", "coupon-collector"]


def scaled(name, scale, sign=1, **options):
    graph = nx.Graph()
    graph.add_weighted_edges_from((u, v, w * scale * (sign if u else 1)) for u, v, w in EDGES)
    if name in ("ising", "potts"):
        options["beta"] = Fraction(1, 5 * scale)
    return mixwell.create(name, graph=graph, **options)


def pairwise(c, couplings=None):
    def edge(a, b):
        return exp(c + Fraction(a == b, 4))

    graph = mixwell.as_graph("cycle:3")
    return mixwell.chain_from_target(Pairwise(graph, (0, 1), edge, lambda a: exp(c + a), couplings))


def rows(c):
    own = [[exp(c * v + a * (v - 1)) for a in range(3)] for v in range(3)]
    path = mixwell.as_graph("path:3")
    return mixwell.chain_from_target(Pairwise(path, range(3), mixwell.Alike(2), own))


def fields(c):
    path, own = mixwell.as_graph("path:3"), lambda a: exp(c + a)
    return mixwell.chain_from_target(Pairwise(path, (0, 1), vertex=own, fields=[1, -1, 2]))


def factors(c):
    table = [3 * exp(c + Fraction(k, 4)) for k in (0, 1, 3, 2)]
    return mixwell.chain_from_target(Factors([2] * 3, [((0, 1), table), ((1, 2), table)]))


def loop(c):
    graph = nx.Graph([(0, 1), (1, 2), (2, 2, {"weight": c})] if c else [(0, 1), (1, 2)])
    return mixwell.create("ising", graph=graph, beta=0.5)


def log_function(c):
    return mixwell.chain_from_weight(
        log_weight=lambda x: 2 * x[0] - x[1] + c, sites=2, rule="metropolis"
    )


def function(c):
    return mixwell.chain_from_weight(lambda x: 3 * exp(2 * x[0] + c), sites=2)


SCALED = {
    "potts": lambda s: scaled("potts", s, colors=3),
    "potts-field": lambda s: scaled("potts", s, -1, colors=3, field=0.5),
    "ising": lambda s: scaled("ising", s, field=0.3),
    "glass": lambda s: scaled("ising", s, -1, rule="metropolis"),
    "binary": lambda s: scaled("ising", s, binary=True),
    "swendsen-wang": lambda s: scaled("ising", s, rule="swendsen-wang"),
    "wolff": lambda s: scaled("potts", s, colors=3, rule="wolff"),
    "trees": lambda s: scaled("spanning-trees", s),
    "walk": lambda s: scaled("walk", s),
}
SHIFTED = {
    "coupled": lambda c: pairwise(c, [1, -1, 2]),
    **{make.__name__: make for make in (pairwise, rows, fields, factors, loop)},
    **{make.__name__: make for make in (log_function, function)},
}
CASES = [pytest.param(make, 1, FAR, id=name) for name, make in SCALED.items()]
CASES += [pytest.param(make, 0, [-(10**17), 10**20], id=name) for name, make in SHIFTED.items()]


def samples_by_each_sampler(chain):
    found = {}
    # Certified samples are runs as long as a bound says, and both of those are tested below.
    for name in {entry.name for entry in mixwell.plugins().all("sampler")} - {"certified"}:
        try:
            drawn = mixwell.sample(chain, 50, algorithm=name, seed=1)
        except mixwell.MixwellError:
            continue
        found[name] = drawn.method, drawn.evidence, np.asarray(drawn.samples).tolist()
    return found


@pytest.mark.parametrize(("make", "plain", "others"), CASES)
def test_every_sampler_gives_the_same_samples(make, plain, others):
    expected = samples_by_each_sampler(make(plain))
    assert any(method == "perfect" for method, *_ in expected.values())
    for other in others:
        assert samples_by_each_sampler(make(other)) == expected


def bounds_of(chain):
    analysis = mixwell.analyze(chain, seed=1, bounds=BOUNDS)
    return [(row.name, row.evidence, row.lower, row.upper) for row in analysis.bounds]


@pytest.mark.parametrize(("make", "plain", "others"), CASES)
def test_every_bound_is_the_same(make, plain, others):
    assert bounds_of(make(others[-1])) == bounds_of(make(plain))


@pytest.mark.parametrize("name", ["potts", "glass"])
@pytest.mark.parametrize("method", ["exact", "sampling"])
def test_counts_are_the_same(name, method):
    plain, far = (mixwell.count(SCALED[name](s), method=method, seed=1) for s in (1, 10**20))
    assert far.evidence == plain.evidence
    assert far.log_interval == pytest.approx(plain.log_interval)


@pytest.mark.parametrize("method", ["exact", "sampling"])
@pytest.mark.parametrize("constant", [10**6, -(10**17)])
def test_a_count_holds_the_constant(method, constant):
    spins = itertools.product((0, 1), repeat=3)
    plain = sum(math.exp(sum(x) + sum(x[k] == x[k - 1] for k in range(3)) / 4) for x in spins)
    low, high = mixwell.count(pairwise(constant), method=method, seed=1).log_interval
    assert low <= 6 * constant + Fraction(math.log(plain)) <= high


def test_perfect_samples_have_the_right_law():
    graph = nx.Graph([(0, 1, {"weight": 10**16}), (1, 2, {"weight": 2 * 10**16})])
    potts = mixwell.create("potts", graph=graph, colors=3, beta=Fraction(1, 10**16))
    drawn = mixwell.sample(potts, SAMPLES, algorithm="cftp", seed=1).samples
    assert np.mean(drawn[:, 0] == drawn[:, 1]) == pytest.approx(math.e / (math.e + 2), abs=0.04)
    drawn = mixwell.sample(log_function(-(10**17)), SAMPLES, seed=1).samples
    assert drawn[:, 0].mean() == pytest.approx(1 / (1 + math.exp(-2)), abs=0.03)


@pytest.mark.parametrize(("make", "plain"), [(SCALED["potts"], 1), (SHIFTED["coupled"], 0)])
def test_compiled_runs_take_the_same_path(make, plain):
    expected = mixwell.simulate(make(plain), 300, seed=1, compiled=False)
    assert mixwell.simulate(make(10**20), 300, seed=1, compiled=True) == expected


def test_log_weights_that_round_to_one_float_are_told_apart():
    chain = mixwell.chain_from_weight(log_weight=lambda x: 10**20 + 5_000 * x[0], sites=1)
    assert mixwell.simulate(chain, 1, seed=1) == (1,)


def test_tables_whose_differences_cancel_beyond_floats_are_refused():
    tables = [((0,), [1, exp(10**17)]), ((0,), [1, exp(2 - 10**17)])]
    with pytest.raises(mixwell.InputError, match="give it the weight 0"):
        mixwell.sample(mixwell.chain_from_target(Factors([2], tables)), 1)


@pytest.mark.parametrize("options", [{"scan": "systematic"}, {"rule": "swendsen-wang"}])
def test_sweeps_and_clusters_on_many_couplings_take_the_same_path(options):
    def end(scale):
        graph, rng = (
            nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30)),
            np.random.default_rng(0),
        )
        for _, _, data in graph.edges(data=True):
            data["weight"] = int(rng.integers(-(10**6), 10**6)) * scale
        chain = mixwell.create("ising", graph=graph, beta=Fraction(1, 10**6 * scale), **options)
        return mixwell.simulate(chain, 20, seed=1, compiled=True)

    assert end(10**20) == end(1)
