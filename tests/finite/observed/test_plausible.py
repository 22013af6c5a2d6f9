"""The bounds for observed chains, against matrices on the edge of the confidence set."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import rel_entr
from scipy.stats import multinomial

from mixwell.budget import Budget
from mixwell.finite.observed import mixing
from mixwell.finite.observed.averages import hitting_intervals, mean_intervals
from mixwell.finite.observed.plausible import PlausibleMatrices
from observed_chains import extreme_matrices, mixing_time, some_chain, stationary, sticky


def plausible_after(counts, risk=0.01, moving=1.0):
    return PlausibleMatrices(np.array(counts), np.ones(np.shape(counts), bool), risk, moving)


def test_the_box_is_that_of_the_beta_mixture():
    low, high = plausible_after([[900, 100], [50, 1950]], risk=0.005).box
    assert [low[0, 1], high[0, 1]] == pytest.approx([0.063438, 0.146803], abs=1e-6)
    assert [low[1, 0], high[1, 0]] == pytest.approx([0.012401, 0.043899], abs=1e-6)


@pytest.mark.parametrize("row", [(0.5, 0.3, 0.2), (0.9, 0.09, 0.01)])
def test_a_row_is_ruled_out_no_more_often_than_its_risk(row):
    """Every outcome of 12 draws is a row of one table, with three possible moves in each."""
    outcomes = np.array([(a, b, 12 - a - b) for a in range(13) for b in range(13 - a)])
    counts = np.pad(outcomes, [(0, 0), (0, len(outcomes) - 3)])
    possible = np.broadcast_to(np.arange(len(counts)) < 3, counts.shape)
    found = PlausibleMatrices(counts, possible, risk=0.2 * len(counts))
    low, high = (end[:, :3] for end in found.box)
    near = rel_entr(found.shares[:, :3], row).sum(axis=1) <= found.radii
    inside = near & ((low <= row) & (row <= high)).all(axis=1)
    assert 0 < multinomial.pmf(outcomes, 12, row)[~inside].sum() <= 0.2


def test_least_is_just_below_what_an_optimiser_finds():
    rng = np.random.default_rng(1)
    found = plausible_after(rng.multinomial(3_000, rng.dirichlet(np.ones(6), 6)))
    values = rng.random(6)
    for x, bound in enumerate(found.least(values[:, None])[:, 0]):
        shares, radius = found.shares[x], found.radii[x]
        best = minimize(
            lambda p: p @ values,
            shares,
            bounds=np.column_stack([found.box[0][x], found.box[1][x]]),
            constraints=[
                {"type": "eq", "fun": lambda p: p.sum() - 1},
                {"type": "ineq", "fun": lambda p, q=shares, r=radius: r - rel_entr(q, p).sum()},
            ],
        ).fun
        assert best - 0.25 * (shares @ values - best) < bound <= best + 1e-6


@pytest.mark.parametrize("seed", range(12))
def test_no_plausible_matrix_breaks_a_bound(seed):
    rng = np.random.default_rng(seed)
    truth, eps = some_chain(rng, most=5), rng.choice([0.05, 0.25, 0.6])
    counts = rng.multinomial(int(10 ** rng.uniform(2.5, 6)), truth)
    found = plausible_after(counts, moving=rng.choice([1, 0.3]))
    lower, upper = mixing.mixing_interval(found, eps, Budget(1))
    means, times = mean_intervals(found, np.eye(len(truth))), hitting_intervals(found, [0])
    for matrix in extreme_matrices(found, rng, 25):
        assert lower <= mixing_time(matrix, eps) <= upper
        assert (means[0] <= stationary(matrix)).all()
        assert (stationary(matrix) <= means[1]).all()
        steps = np.linalg.inv(np.eye(len(truth) - 1) - matrix[1:, 1:]).sum(axis=1)
        assert (times[0][1:] <= steps).all()
        assert (steps <= times[1][1:]).all()


@pytest.mark.parametrize("hold", [0.9, 1 - 1e-5])
def test_with_ample_data_the_ends_close_in(hold):
    truth = sticky(10, hold)
    found = plausible_after(np.rint(truth * 1e6 / (1 - hold)).astype(int))
    lower, upper = mixing.mixing_interval(found, 0.25, Budget(0.5))
    assert lower <= mixing_time(truth) <= upper <= 1.25 * lower


def test_a_lower_bound_goes_on_past_the_steps_that_were_taken():
    found = plausible_after([[10**6, 0], [0, 10**6]])
    slowest = np.array([[0, 1], [1, 0]]) * found.box[1] + np.eye(2) * found.box[0]
    lower, upper = mixing.mixing_interval(found, 0.25, Budget(0.1))
    assert upper is None
    assert mixing_time(slowest) / 3 < lower <= mixing_time(slowest)
