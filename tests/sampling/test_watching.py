"""Runs that stay apart give a lower bound, which holds as often as it claims, and no estimate."""

import math
from types import SimpleNamespace

import attrs
import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

import mixwell
from mixwell_plugins.bounds.simulation.distinguishing import Distinguishing, last_look_apart
from support import SHARED, finding, from_matrix, from_words, needs_shared

SIMULATED = ["distinguishing", "lagged", "relaxation"]
GRIDS = SHARED / "data/Grids_12.uai"


def estimates(report):
    return [row.upper for row in report.bounds if row.evidence == "estimate"]


def assert_stuck(report, least):
    row = report.bound("distinguishing")
    assert (row.evidence, row.still_apart, estimates(report)) == ("statistical", True, [])
    assert row.lower >= least
    assert str(report).startswith(f"At least {row.lower:,} steps")


@pytest.mark.parametrize(
    ("name", "options", "least"),
    [
        ("ising", {"graph": "torus:32x32", "beta": 0.6}, 100_000),
        ("ising", {"graph": "torus:8x8", "beta": -1}, 100_000),
        ("potts", {"graph": "torus:8x8", "colors": 4, "beta": 2}, 10_000),
        ("independent-sets", {"graph": nx.complete_bipartite_graph(30, 30)}, 10_000),
        pytest.param("spin-system", {"file": GRIDS}, 50_000, marks=needs_shared),
    ],
)
def test_slow_models_get_a_lower_bound_and_no_estimate(name, options, least):
    """With a tenth of the default budget."""
    chain = mixwell.create(name, **options)
    assert_stuck(mixwell.analyze(chain, bounds=SIMULATED, budget=0.5), least)


def test_a_poor_early_look_does_not_cost_the_later_ones():
    chain = mixwell.create("independent-sets", graph=nx.complete_bipartite_graph(30, 30))
    for seed in range(1, 4):
        assert finding(chain, "distinguishing", budget=0.2, seed=seed).lower > 10_000


def test_adjacent_swaps_of_a_full_deck():
    report = mixwell.analyze(from_words("shuffle --cards 52 --rule adjacent"))
    assert report.bound("distinguishing").lower >= 10_000
    # Wilson's bound, from the slowest eigenvalue alone.
    assert all(steps >= 38_585 for steps in estimates(report))
    assert report.bound("distinguishing").details["watched"]["sites"] == 52


def test_a_barbell():
    walk = mixwell.create("walk", graph=nx.barbell_graph(30, 3), lazy=0.5)
    truth, report = finding(walk, "exact").upper, mixwell.analyze(walk, bounds=SIMULATED, budget=1)
    assert truth / 3 < report.bound("distinguishing").lower <= truth
    assert truth / 2 < report.bound("relaxation").upper < 2 * truth


@pytest.mark.parametrize("form", [int, str, lambda x: frozenset({x}), lambda x: ("at", (x,))])
def test_traps_that_are_equally_near_the_only_start(form):
    places = {form(x): x for x in range(3)}

    def step(state, draw):
        return form(1 + draw.integer(2)) if not places[state] else state

    chain = mixwell.chain_from_step(step, start=form(0))
    # Asked directly, so that the states are never listed.
    found = Distinguishing().evaluate(mixwell.Problem(chain, budget=mixwell.Budget(0.5)))
    assert (found.still_apart, found.lower > 100) == (True, True)


@attrs.frozen
class OneFrozen:
    space = mixwell.Assignments(mixwell.as_graph("empty:200"), (0, 1))

    @mixwell.kernel
    def step(self, x, draw):
        k = draw.integer(len(x))
        if k != 77 or draw.integer(10**9) == 0:
            x[k] = draw.integer(2)
        return x


def test_one_frozen_site_among_many_that_mix():
    report = mixwell.analyze(OneFrozen(), bounds=SIMULATED, budget=1)
    assert_stuck(report, 10_000)
    assert report.bound("distinguishing").details["statistic"] == "site 77"


def parity(block):
    return block.sum(axis=1) % 2


@attrs.frozen
class TwoFlips:
    offers: bool
    space = mixwell.Assignments(mixwell.as_graph("empty:41"), (0, 1))

    @mixwell.kernel
    def step(self, x, draw):
        for _ in range(2):
            k = draw.integer(len(x))
            x[k] = 1 - x[k]
        return x

    def statistics(self):
        return {"parity": parity} if self.offers else {}


@pytest.mark.parametrize("offered", [False, True])
def test_a_statistic_that_no_site_shows(offered):
    bounds = ["relaxation", ("distinguishing", {} if offered else {"statistic": parity})]
    report = mixwell.analyze(TwoFlips(offered), bounds=bounds, budget=0.5)
    assert_stuck(report, 10_000)
    assert ("parity" if offered else "the given statistic") in report.bound("distinguishing").how


def test_a_statistic_must_give_a_number_for_each_state():
    with pytest.raises(mixwell.InputError, match="one number for each state"):
        finding(from_words("hypercube --dimension 5"), ("distinguishing", {"statistic": np.sum}))


def test_the_lower_bound_holds_as_often_as_it_claims():
    """With two states the test loses nothing, so only the statistics protect it."""
    chain, truth = from_matrix([[19, 1], [1, 19]]), math.ceil(math.log(0.5) / math.log(0.9))
    bound = "distinguishing", {"confidence": 0.8, "runs": 60}
    lowers = np.array([finding(chain, bound, seed=seed).lower for seed in range(30)])
    assert (lowers > truth).sum() <= binom.ppf(0.999, 30, 0.2)
    assert np.median(lowers) > truth / 2


def test_many_looks_at_the_edge_of_the_claim_share_one_risk():
    rng, eps, wrong = np.random.default_rng(0), mixwell.ratio(1, 4), 0
    for guesses in rng.binomial(400, 0.75, (1000, 30)):
        found = SimpleNamespace(heads=range(400), rules=guesses, right_guesses=guesses.item)
        wrong += last_look_apart(found, eps, 0.2) is not None
    assert 100 < wrong <= binom.ppf(0.999, 1000, 0.2)
