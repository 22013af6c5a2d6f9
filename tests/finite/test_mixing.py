import math
import random
from fractions import Fraction as F

import attrs
import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell.finite import enumerate_chain, mixing_time
from mixwell.spaces.automorphisms import automorphisms, join_orbits
from support import finding, from_matrix, from_words


def tau(chain, eps=F(1, 4)):
    row = finding(chain, "exact", eps=eps)
    assert row.lower == row.upper, row
    return row.upper


def flip(a):
    return from_matrix([[1 - a, a], [a, 1 - a]])


@pytest.mark.parametrize(("a", "steps"), [("0.1", 4), ("0.01", 35), ("0.001", 347), ("0.99", 35)])
def test_two_states(a, steps):
    assert tau(flip(F(a))) == steps


def test_a_chain_too_slow_for_floats():
    assert tau(flip(F(1, 10**9))) == math.ceil(math.log(0.5) / math.log1p(-2e-9))


def test_an_eps_too_small_for_floats():
    # d(t) = 2^-(t+1)
    assert tau(flip(F(1, 4)), F(1, 2**200)) == 199


@pytest.mark.parametrize(("nudge", "later"), [(0, 0), (F(1, 10**40), 0), (-F(1, 10**40), 1)])
def test_ties_count_as_mixed_and_near_ties_do_not(nudge, later):
    assert tau(flip(F(1, 3)), F(1, 2 * 3**5) + nudge) == 5 + later
    assert tau(from_words("walk --graph complete:210"), F(1, 210) + nudge) == 1 + later
    assert tau(from_words("hypercube --dimension 8"), F(255, 256) + nudge) == later


def test_a_near_tie_with_irrational_weights():
    # One spin in a field is stationary after a step, and starts 1/(1 + e^-2) away.
    start = F("0.880797077977882444059729141302396795206384298")
    spin = from_words("ising --graph path:1 --beta 1 --field 1")
    assert (tau(spin, start), tau(spin, start + F(1, 10**44))) == (1, 0)


def test_one_state():
    assert tau(from_matrix([[1]])) == 0


def test_a_law_that_spans_hundreds_of_orders():
    def step(x, draw):
        return min(199, max(0, x + draw.weighted([0.05, 0.5, 0.45]) - 1))

    report = mixwell.analyze(mixwell.chain_from_step(step, states=range(200)))
    assert report.mixing_time == mixwell.Bracket(516, 516)
    assert 1 - report.bound("spectral").details["absolute_gap"] == pytest.approx(0.799963, abs=1e-6)


@pytest.mark.parametrize("size", [250, 800])
def test_large_chains_that_are_not_reversible(size):
    rng = random.Random(size)
    arcs = [[(x + 1) % size, x, rng.randrange(size), rng.randrange(size)] for x in range(size)]
    matrix = np.array([np.bincount(row, minlength=size) / 4 for row in arcs])
    chain = mixwell.chain_from_step(lambda x, draw: draw.choice(arcs[x]), states=range(size))
    law = enumerate_chain(chain).stationary
    error = np.abs(law.probabilities - oracle.stationary(matrix)).sum() / 2
    assert error <= law.distance_error < 1e-7
    truth, spectral = oracle.mixing_time(matrix, 0.01), finding(chain, "spectral", eps=0.01)
    assert tau(chain, 0.01) == truth
    assert 1 < spectral.lower <= truth <= spectral.upper


@pytest.mark.parametrize("graph", ["barabasi:210,1", "grid:15x16"])
def test_symmetry_changes_nothing_but_the_work(graph):
    finite = enumerate_chain(from_words(f"walk --graph {graph} --lazy 0.5"))
    reduced, full = (mixing_time(finite, F(1, 4), symmetry=way) for way in (True, False))
    assert reduced.starts < full.starts
    assert reduced.upper == full.upper == oracle.mixing_time(finite.matrix.toarray(), 0.25)


def test_a_false_symmetry_is_not_used():
    @attrs.frozen
    class Ring(mixwell.Listed):
        def symmetries(self):
            return [lambda x: (x + 1) % 300, lambda x: 0]

    def step(x, draw):
        return x if x == 150 and draw.coin(0.99) else draw.choice([0, (x + 1) % 300])

    finite = enumerate_chain(mixwell.chain_from_step(step, states=Ring(range(300))))
    assert (
        mixing_time(finite, F(1, 4)).upper
        == oracle.mixing_time(finite.matrix.toarray(), 0.25)
        > 100
    )


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.frucht_graph(), nx.grid_2d_graph(3, 4)])
def test_automorphisms_give_the_orbits_that_networkx_finds(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    orbit = np.arange(len(graph))
    for permutation in automorphisms(mixwell.as_graph(graph)):
        orbit = join_orbits(orbit, permutation)
    every = list(nx.vf2pp_all_isomorphisms(graph, graph))
    assert orbit.tolist() == [min(image[v] for image in every) for v in graph]


def test_over_budget_it_keeps_the_lower_bound_that_it_has():
    chain = from_words("walk --graph barabasi:3000,2 --lazy 0.5")
    partial = finding(chain, "exact", budget=0.1)
    assert partial.upper is None
    assert "--budget" in partial.how
    assert 1 < partial.lower <= tau(chain)


@pytest.mark.parametrize("rarity", [295, 299])
def test_moves_too_rare_for_floats_give_a_lower_bound(rarity):
    """Here d(t) = (1 − 2a)ᵗ/2, so τ is ln 2/(2a) to many digits."""
    row = finding(flip(F(1, 10**rarity)), "exact")
    assert (row.evidence, row.upper) == ("proved", None)
    assert 0.7 < row.lower / (math.log(2) / 2 * 10**rarity) < 1
    assert finding(flip(F(1, 10**rarity)), "exact", eps=F(1, 2)).declined


def test_one_trap_gives_no_lower_bound():
    rare = F(1, 10**400)
    assert finding(from_matrix([[1 - rare, rare], [F(1, 2), F(1, 2)]]), "exact").declined
