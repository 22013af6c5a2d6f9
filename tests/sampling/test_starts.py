"""Dispersed starts include both wells of a magnet whose spins were renamed."""

import itertools

import numpy as np
import pytest

import mixwell
from mixwell import sampling

SIGNS = np.random.default_rng(0).choice([-1, 1], 40)


def as_ising():
    couplings = np.triu(np.outer(SIGNS, SIGNS), 1)
    return mixwell.create("ising", graph=couplings, beta=0.1, field=1.2 * SIGNS)


def as_tables():
    pairs = itertools.combinations(range(40), 2)
    tables = [((u, v), [2, 1, 1, 2] if SIGNS[u] == SIGNS[v] else [1, 2, 2, 1]) for u, v in pairs]
    return mixwell.chain_from_target(mixwell.Factors([2] * 40, tables))


@pytest.mark.parametrize("make", [as_ising, as_tables])
def test_both_ends_of_the_turned_order_are_starts(make):
    starts = {tuple(np.array(x) == 1) for x in sampling.dispersed_starts(make(), 4, 0)}
    assert {tuple(SIGNS == 1), tuple(SIGNS != 1)} <= starts


def test_a_hidden_well_gets_no_estimate():
    # The well against the field holds the chain for over 10⁸ steps.
    report = mixwell.analyze(as_ising(), bounds=["distinguishing", "relaxation"], budget=0.5)
    assert report.at_least.steps > 10_000
    assert [row.upper for row in report.bounds] == [None, None]
