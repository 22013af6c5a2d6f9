"""Lower bounds for ferromagnets."""

import math
import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

import mixwell
import oracle
from mixwell.numbers import to_ball
from mixwell_plugins.spins import Ising
from mixwell_plugins.spins.slow_mixing import _log_mass
from support import finding, from_words, is_for_other_chains

BOUNDS = "balanced-bottleneck", ("magnetization-variance", {"runs": 30})


def test_the_complete_graph():
    n, beta = 1000, 0.0015
    row = finding(mixwell.create("ising", graph=f"complete:{n}", beta=beta), "balanced-bottleneck")
    plus = np.arange(n + 1)
    logs = beta * (2 * plus - n) ** 2 / 2 - gammaln(plus + 1) - gammaln(n - plus + 1)
    assert 0 < row.details["log_mass"] - (logs[n // 2] - logsumexp(logs)) < 6
    assert 10**50 <= row.lower < 10**51


@pytest.mark.parametrize(
    ("degree", "second", "beta", "digits"), [(50, "35.9", "0.04", 194), (6, "1.5", "1", 248)]
)
def test_regular_expanders(degree, second, beta, digits):
    n, beta = 10**4, to_ball(Fraction(beta))
    log_mass = _log_mass(n, beta * (n * degree // 2), beta * Fraction(second))
    assert math.floor((-log_mass - math.log(8)) / math.log(10)) == digits


def test_an_enormous_bound_can_be_shown():
    report = mixwell.analyze(from_words("ising --graph complete:60 --beta 900"), bounds=BOUNDS[0])
    assert report.mixing_time.lower == 10**300
    assert "e+300" in str(report)
    assert mixwell.to_json(report)


def test_random_ferromagnets_in_disguise():
    """Uneven couplings, some spins turned over, either rule, and holding."""
    answered = [0, 0]
    for seed in range(30):
        rng = random.Random(seed)
        graph = nx.gnp_random_graph(n := rng.randint(2, 5), 0.85, seed=seed)
        turns = [rng.choice([-1, 1]) for _ in graph]
        for u, v in graph.edges:
            graph[u][v]["weight"] = turns[u] * turns[v] * Fraction(rng.randint(4, 10), 4 * n)
        rule, hold = rng.choice(["heat-bath", "metropolis"]), rng.choice([0, Fraction(1, 2)])
        states = np.array(oracle.ising(graph, 0)[0])
        couplings = nx.to_numpy_array(graph)
        weights = np.exp(((states @ couplings) * states).sum(axis=1) / 2)
        odds = weights / weights[:, None] * ((states[:, None] != states).sum(axis=2) == 1)
        moves = (odds / (1 + odds) if rule == "heat-bath" else np.minimum(1, odds)) / n
        truth = oracle.mixing_time(oracle.lazy(moves + np.diag(1 - moves.sum(axis=1)), hold), 0.1)
        chain = mixwell.create("ising", graph=graph, beta=1, rule=rule, lazy=hold)
        law, turned = weights / weights.sum(), states @ turns
        for k, bound in enumerate(BOUNDS):
            row = finding(chain, bound, eps=0.1)
            assert "traceback" not in row.details, row.details["traceback"]
            answered[k] += bool(row.lower)
            assert truth is None or (row.lower or 0) <= truth, seed
            if "log_mass" in row.details:
                assert math.exp(row.details["log_mass"]) >= law[turned == -(n % 2)].sum()
            assert row.details.get("least_variance", 0) <= law @ turned**2
    assert min(answered) > 15


def test_the_variance_of_a_cold_torus():
    """By Onsager's formula it is about (0.9736 n)². Sweeps from the empty set soon come close."""
    chain = from_words("ising --graph torus:24x24 --beta 0.6")
    row = finding(chain, ("magnetization-variance", {"runs": 100}))
    assert 0.92 < row.details["least_variance"] / (0.9736 * 24**2) ** 2 < 1
    assert row.lower == math.ceil((row.details["least_variance"] - 1) * math.log(2))
    assert (row.evidence, row.confidence) == ("statistical", 0.99)
    assert "poorly connected" in finding(chain, "balanced-bottleneck").declined


def test_free_spins_have_the_variance_n():
    row = finding(from_words("ising --graph empty:50 --beta 1"), BOUNDS[1])
    assert row.details["least_variance"] == pytest.approx(50 * 0.01 ** (1 / 30))


class Turning(Ising):
    """It also turns every spin over, half the time."""

    def step(self, x, draw):
        x = list(mixwell.SiteChain.step(self, x, draw))
        return tuple(-spin for spin in x) if draw.coin(0.5) else tuple(x)


@pytest.mark.parametrize("bound", BOUNDS)
def test_chains_that_need_not_be_slow(bound):
    cold = "ising --graph complete:6 --beta 1"
    for chain in (
        from_words(f"{cold} --field 9"),
        from_words("ising --graph complete:6 --beta -1"),
        from_words(f"{cold} --rule wolff"),
        from_words(f"{cold} --rule swendsen-wang"),
        from_words("ising --graph empty:1 --beta 1"),
        from_words("potts --graph complete:4 --colors 3 --beta 2"),
        mixwell.LocalChain(from_words(cold), scan="systematic"),
        mixwell.LocalChain(from_words(cold), region=[range(6)]),
        Turning(mixwell.as_graph("complete:6"), Fraction(1)),
    ):
        assert is_for_other_chains(chain, bound)
    assert finding(from_words(cold), bound).lower
    for eps in 0.5, 0.9:
        assert is_for_other_chains(from_words(cold), bound, eps=eps)


def test_nothing_is_simulated_below_a_hopeless_lower_bound():
    report = mixwell.analyze(from_words("ising --graph complete:200 --beta 0.01"))
    assert report.at_least.bound == "balanced-bottleneck"
    for name in "coalescence", "distinguishing", "relaxation":
        assert not report.bound(name).applies
