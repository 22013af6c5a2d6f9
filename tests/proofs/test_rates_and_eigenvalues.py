"""From a gap or an entropy rate to τ, and certified eigenvalues."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import diags_array

import mixwell
from mixwell import Budget, Declined, OverBudget, Problem
from mixwell.proofs import largest_eigenvalue, least_eigenvalue, second_eigenvalue

HALF = Fraction(1, 2)


def problem(**options):
    return Problem(mixwell.create("hypercube", dimension=2, **options), eps="1/100")


def test_the_two_formulas():
    gap = problem().from_spectrum(Fraction(1, 10), 3000, "")
    assert gap.upper == math.ceil((1500 + math.log(50)) / -math.log(0.9))
    entropy = problem().from_entropy(Fraction(1, 10**12), 7, "")
    assert entropy.upper == math.ceil(math.log(35_000) / -math.log1p(-1e-12))


def test_a_perfect_step_still_takes_one_and_one_state_takes_none():
    for method in problem().from_spectrum, problem().from_entropy:
        assert (method(1, 2, "").upper, method(0, 0, "").upper) == (1, 0)
        with pytest.raises(Declined):
            method(0, 2, "")


def test_holding_slows_the_rate_and_lifts_negative_eigenvalues():
    lazy = problem(lazy=HALF)
    assert lazy.from_entropy(1, 2, "").upper == problem().from_entropy(HALF, 2, "").upper
    with pytest.raises(Declined, match="lazy"):
        problem().from_spectrum(1, 2, "", negative=1)
    halved = problem().from_spectrum(HALF, 2, "").upper
    assert lazy.from_spectrum(1, 2, "", negative=1).upper == halved
    assert problem(lazy="1/4").from_spectrum(1, 2, "", negative=1).upper == halved


@pytest.mark.parametrize("size", [1, 2, 30, 400])
def test_dense_ends(size):
    half = np.random.default_rng(size).normal(size=(size, size))
    values = np.linalg.eigvalsh(matrix := half + half.T)
    assert 0 < values[0] - least_eigenvalue(matrix, Budget()) < 1e-3 * abs(values[0])
    assert 0 < largest_eigenvalue(matrix, Budget()) - values[-1] < 1e-3 * abs(values[-1])


@pytest.mark.parametrize("side", [4, 50])
def test_grids_against_the_closed_form(side):
    graph = mixwell.as_graph(f"grid:{side}x{side}")
    adjacency, angle = graph.adjacency(), math.pi / (side + 1)
    assert 0 < -4 * math.cos(angle) - least_eigenvalue(adjacency, Budget()) < 0.01
    laplacian = (diags_array(graph.degrees.astype(float)) - adjacency).tocsr()
    assert 0.98 < second_eigenvalue(laplacian, Budget()) / (2 - 2 * math.cos(math.pi / side)) < 1


@pytest.mark.parametrize("name", ["cycle:10", "cycle:4000"])
def test_a_wrong_estimate_proves_nothing(name):
    with pytest.raises(Declined, match="certified"):
        least_eigenvalue(mixwell.as_graph(name).adjacency(), Budget(), estimate=-1.5)


def test_refusals():
    with pytest.raises(ValueError, match="transpose"):
        least_eigenvalue(np.array([[0.0, 5.0], [0.0, 0.0]]), Budget())
    with pytest.raises(OverBudget):
        least_eigenvalue(mixwell.as_graph("regular:3,30000").adjacency(), Budget())
