"""Chains for a law that is given as a function."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import pytest
from scipy.stats import chisquare

import mixwell


def weight(x):
    return 0 if x[0] == x[2] == 5 else 1 + (x[0] + 1) * abs(x[1] - 2 * x[2])


VALUES = -1, 0, 5
WEIGHTS = {x: weight(x) for x in itertools.product(VALUES, repeat=3) if weight(x)}
TOTAL = sum(WEIGHTS.values())


@pytest.mark.parametrize("rule", ["heat-bath", "metropolis"])
@pytest.mark.parametrize("scan", ["random", "systematic"])
def test_the_weights_are_stationary(rule, scan):
    chain = mixwell.chain_from_weight(
        weight, sites=["a", "b", "c"], values=VALUES, rule=rule, scan=scan
    )
    assert set(chain.space.states()) == set(WEIGHTS)
    after = Counter()
    for x, mass in WEIGHTS.items():
        for y, chance in mixwell.transitions(chain, x).items():
            after[y] += mass * chance
    assert after == WEIGHTS
    assert mixwell.count(chain).count == TOTAL


def test_log_weights_may_be_huge_or_minus_infinity():
    def log_weight(x):
        return 5_000 + math.log(weight(x)) if weight(x) else -math.inf

    chain = mixwell.chain_from_weight(log_weight=log_weight, sites=3, values=VALUES)
    seen = Counter(mixwell.sample(chain, 20_000, seed=0).states)
    expected = [20_000 * mass / TOTAL for mass in WEIGHTS.values()]
    assert chisquare([seen[x] for x in WEIGHTS], expected).pvalue > 0.001
    assert mixwell.simulate(chain, 200, seed=0) in WEIGHTS
    assert mixwell.count(chain).log_count == pytest.approx(5_000 + math.log(TOTAL), abs=1e-9)


@pytest.mark.parametrize("rule", ["heat-bath", "metropolis"])
def test_it_mixes_as_the_same_model_stated_by_tables_does(rule):
    def log_weight(x):
        return Fraction(1, 5) * sum(x[k] * x[k - 1] for k in range(4))

    chain = mixwell.chain_from_weight(log_weight=log_weight, sites=4, values=(-1, 1), rule=rule)
    magnet = mixwell.create("ising", graph="cycle:4", beta=0.2, rule=rule)
    exact = mixwell.analyze(magnet, bounds="exact").mixing_time
    assert exact.upper is not None
    assert mixwell.analyze(chain).mixing_time == exact


@pytest.mark.parametrize(
    "make",
    [
        lambda f: mixwell.chain_from_weight(f, sites=12, scan="systematic"),
        lambda f: mixwell.Metropolis(mixwell.create("hypercube", dimension=12), f),
    ],
)
def test_perfect_samples_call_the_function_once_at_each_state(make):
    calls = []
    drawn = mixwell.sample(make(lambda x: calls.append(x) or 1 + sum(x)), 10, seed=0)
    assert drawn.method == "perfect"
    assert 2**12 <= len(calls) < 2**12 + 20


def test_a_false_claim_of_symmetry_is_not_trusted():
    chain = mixwell.Metropolis(mixwell.create("walk", graph="path:3"), lambda x: 1, symmetric=True)
    assert mixwell.expect(chain, lambda x: x == 1).mean == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weight": lambda x: -1}, "not negative"),
        ({"log_weight": lambda x: math.nan}, "is nan"),
        ({"weight": lambda x: None}, "is None"),
        ({"weight": lambda x: x[9]}, "IndexError"),
        ({"weight": lambda x: 0}, "every state the weight 0"),
        ({"weight": lambda x: 0, "sites": 40}, "start="),
        ({"weight": sum, "start": (0, 0)}, "positive weight"),
        ({"weight": sum, "log_weight": sum}, "one function"),
        ({"weight": sum, "values": (1, 0)}, "increasing"),
        ({"weight": sum, "sites": 0}, "from 1 up"),
    ],
)
def test_what_is_refused(options, words):
    with pytest.raises(mixwell.MixwellError, match=words):
        mixwell.chain_from_weight(**{"sites": 2, **options})


def test_a_cluster_rule_is_refused_for_a_function():
    with pytest.raises(mixwell.InputError, match=r"choose from heat-bath, metropolis$"):
        mixwell.chain_from_weight(lambda x: 1, sites=2, rule="wolff")
