"""The sketch, and the block product under it, against dense matrices."""

import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import mixwell
import oracle
from mixwell.finite import enumerate_chain, sketch
from mixwell.finite.mixing.blocks import BlockProduct
from mixwell.finite.mixing.sketch import failing_rows, passing_chance
from support import from_matrix

QUARTER = Fraction(1, 4)


def random_moves(size, moves, seed):
    heads = np.random.default_rng(seed).integers(size, size=moves * size)
    tails = np.repeat(np.arange(size), moves)
    return csr_array((np.full(len(heads), 1 / moves), (tails, heads)), shape=(size, size))


def worst_distances(matrix, steps):
    law, power = oracle.stationary(matrix), np.eye(len(matrix))
    for _ in range(steps + 1):
        yield np.abs(power - law).sum(axis=1).max() / 2
        power = power @ matrix


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_block_product_is_within_its_drift(kind, threads, compiled, monkeypatch):
    monkeypatch.setattr("mixwell.finite.mixing.blocks._THREAD_SECONDS", 1e-9)
    matrix = random_moves(203, 7, seed=1)
    product = BlockProduct(matrix, 0, kind, threads=threads)
    product.compiled, block = compiled, product.blank()
    block[:] = np.random.default_rng(2).standard_cauchy(block.shape)
    power = np.linalg.matrix_power(matrix.toarray().astype(np.longdouble), 5)
    truth, allowance = power @ block, 5 * product.drift * (power @ np.abs(block))
    moved = product.advance(block, product.blank(), 5)[0]
    assert moved.dtype == kind
    assert (np.abs(moved - truth) <= allowance).all()
    product.count_beyond(moved, 1.5, counts := np.ones(203, np.uint16))
    assert counts.tolist() == (1 + (np.abs(moved) > 1.5).sum(axis=1)).tolist()


def test_long_runs_and_small_distances_get_doubles():
    singles, doubles = (
        BlockProduct(random_moves(999, 5, 0), 0, k) for k in (np.float32, np.float64)
    )
    assert 0.5 < passing_chance(doubles, 20, 0.25) < passing_chance(singles, 20, 0.25) < 0.52
    assert passing_chance(singles, 10**5, 0.25) > 0.6 > passing_chance(doubles, 10**5, 0.25)
    assert passing_chance(singles, 20, 1e-5) > 0.6 > passing_chance(doubles, 20, 1e-5)


def test_a_row_just_too_far_passes_about_as_often_as_the_risk():
    finite = enumerate_chain(from_matrix([["9/10", "1/10"], ["1/10", "9/10"]]))
    radius, rng = 0.999 * 0.8**3 / 2, np.random.default_rng(0)
    tests = (
        failing_rows(finite, finite.product(), np.array([3]), radius, 32, 0.2, rng)
        for _ in range(1000)
    )
    # Of 32 fair coins, at most 13 come up tails with the chance 0.189.
    assert 150 < sum(0 not in next(failing) for failing in tests) < 230


@pytest.mark.parametrize("rows", [0, 2])
def test_it_misses_no_more_often_than_it_says(rows):
    misses = tried = 0
    for seed in range(120):
        rng = random.Random(seed)
        matrix = oracle.random_matrix(rng, rng.randint(2, 9))
        finite, truth = enumerate_chain(from_matrix(matrix)), oracle.mixing_time(matrix, QUARTER)
        if truth is None:
            with pytest.raises(mixwell.Declined, match="never mixes"):
                sketch(finite, QUARTER, 0.2, seed)
            continue
        found = sketch(finite, QUARTER, 0.2, seed, vectors=32, rows=rows)
        assert found.lower <= truth
        assert found.upper <= 4 * truth + 2
        misses, tried = misses + (found.upper < truth), tried + 1
    assert tried > 60
    assert misses <= 0.2 * tried


def test_one_slow_start_among_many_is_found():
    """A path of 30 states leads into a chain that mixes in under ten steps."""
    matrix = random_moves(4_000, 5, seed=3).tolil()
    matrix.resize((4_030, 4_030))
    matrix[np.arange(4_000, 4_030), np.arange(3_999, 4_029)] = 1
    report = mixwell.analyze(mixwell.create("matrix", file=matrix.tocsr()), bounds="sketch")
    assert report.bound("sketch/slowest").details["slowest_start"] == 4_029
    assert report.bound("sketch/slowest").evidence == "numerical"
    assert 33 < report.mixing_time.lower == report.answer.steps < 40
    assert (report.answer.evidence, report.answer.confidence) == ("statistical", 0.99)
    assert report.mixing_time.upper is None


def test_it_is_close_on_a_chain_that_is_not_reversible():
    matrix = random_moves(300, 2, seed=4)
    truth = next(t for t, d in enumerate(worst_distances(matrix.toarray(), 99)) if d <= 0.01)
    report = mixwell.analyze(mixwell.create("matrix", file=matrix), 0.01, bounds="sketch")
    assert truth - 1 <= report.mixing_time.lower <= truth <= report.answer.steps <= truth + 2


def test_a_scan_is_not_listed_as_random_picks(monkeypatch):
    monkeypatch.setattr("mixwell.finite.tabulated._DIRECT_FROM", 1)
    chain = mixwell.create("ising", graph=COUPLINGS, beta=0.4, scan="systematic")
    assert enumerate_chain(chain).matrix.nnz == 64


def test_a_refusal_quotes_a_budget_that_is_enough():
    walk = mixwell.create("walk", graph="grid:40x40", lazy="1/2")
    finite = enumerate_chain(walk)
    with pytest.raises(mixwell.OverBudget, match="raise --budget") as refusal:
        sketch(finite.under(mixwell.Budget(0.02)), QUARTER, 0.01, 0)
    quoted = mixwell.Budget(refusal.value.details["estimated_seconds"])
    assert sketch(finite.under(quoted), QUARTER, 0.01, 0).upper is not None


def weight(x):
    return 0 if x[0] == x[1] <= 0 else 1.5 ** (x[0] * x[-1]) + abs(sum(x))


COUPLINGS = nx.Graph([(0, 1, {"weight": 0.7}), (1, 2, {"weight": -1.3}), (0, 2, {"weight": 2})])


@pytest.mark.parametrize(
    "gibbs",
    [
        lambda: mixwell.chain_from_weight(weight, sites=4),
        lambda: mixwell.chain_from_weight(weight, sites=3, values=(-1, 2, 5)),
        lambda: mixwell.create("ising", graph=COUPLINGS, beta=0.4, field=0.3),
        lambda: mixwell.create("potts", graph=COUPLINGS, beta=0.4, colors=3),
    ],
)
def test_a_gibbs_sampler_is_listed_from_its_weights_as_from_its_step(gibbs, monkeypatch):
    chain = mixwell.Lazy(gibbs(), QUARTER)
    stepped = enumerate_chain(chain)
    monkeypatch.setattr("mixwell.finite.tabulated._DIRECT_FROM", 1)
    weighed = enumerate_chain(chain)
    order = [stepped.states.positions[state] for state in weighed.states]
    assert (len(weighed), weighed.matrix.nnz) == (len(stepped), stepped.matrix.nnz)
    assert weighed.error > stepped.error
    truth = stepped.matrix.toarray()[np.ix_(order, order)]
    assert weighed.matrix.toarray() == pytest.approx(truth, rel=1e-13, abs=0)
