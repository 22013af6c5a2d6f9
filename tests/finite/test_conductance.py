import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import mixwell
import oracle
from mixwell.finite.cuts import _covering, conductance
from support import from_matrix, from_words


def of(chain):
    return conductance(mixwell.Problem(chain).finite)


def ratio_of(members, matrix, law):
    others = np.setdiff1d(range(len(law)), members)
    return law[members] @ matrix[members][:, others].sum(axis=1) / law[members].sum()


def test_the_least_ratio_of_all_light_sets():
    rng, compared = random.Random(1), 0
    for _ in range(150):
        rows = oracle.random_matrix(rng, size := rng.randint(2, 7))
        matrix = np.array(rows, float)
        law = oracle.stationary(oracle.lazy(matrix, 0.5))
        if law is None or law.max() > 1 - 1e-9:
            continue
        sets = [list(s) for k in range(1, size) for s in combinations(range(size), k)]
        light = [s for s in sets if 1e-9 < law[s].sum() <= 0.5 + 1e-12]
        found = of(from_matrix(rows))
        assert found.exact
        assert found.ratio == pytest.approx(min(ratio_of(s, matrix, law) for s in light))
        assert found.ratio == pytest.approx(ratio_of(found.members, matrix, law))
        assert found.mass == pytest.approx(law[found.members].sum())
        compared += 1
    assert compared > 80


def test_covering_sums():
    rng = np.random.default_rng(0)
    for size in 2, 3, 8, 9, 37:
        lows = rng.integers(size - 1, size=60)
        highs, amounts = rng.integers(lows + 1, size), rng.random(60)
        expected = [amounts[(lows <= k) & (k < highs)].sum() for k in range(size - 1)]
        assert _covering(lows, highs, amounts, size) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("hypercube --dimension 9", 1 / 18),
        ("walk --graph cycle:1000", 1 / 500),
        ("walk --graph torus:10x40", 20 / 800),
    ],
)
def test_sweeps_find_known_bottlenecks(words, expected):
    found = of(from_words(words))
    assert not found.exact
    assert found.ratio == pytest.approx(expected, rel=0.06)
    assert found.ratio >= expected * (1 - found.error)


@pytest.mark.parametrize("size", [4, 60])
def test_a_tiny_flow_keeps_its_digits(size):
    def step(x, draw):
        y = x + draw.choice([-1, 1])
        crossing = {x, y} == {size // 2 - 1, size // 2}
        return y if 0 <= y < size and (not crossing or draw.coin(Fraction(1, 10**40))) else x

    found = of(mixwell.chain_from_step(step, states=range(size)))
    assert found.ratio * 1e40 == pytest.approx(1 / size)
