"""The Swendsen–Wang theorems: their reference values, their soundness, and where they must decline."""

import math
import random
from functools import cached_property

import networkx as nx
import pytest

import cluster_oracle
import mixwell
import oracle
from support import finding, from_words

ENTROPY, COUPLING, GAP = BOUNDS = [f"swendsen-wang-{way}" for way in ("entropy", "coupling", "gap")]


def swendsen_wang(words):
    return from_words(f"{words} --rule swendsen-wang")


def test_entropy_on_a_ring():
    ring = swendsen_wang("ising --graph cycle:6 --beta 0.4")
    matrix = cluster_oracle.swendsen_wang(*cluster_oracle.magnet(nx.cycle_graph(6), 0.4))[1]
    assert oracle.gap(matrix) == pytest.approx(0.704242, abs=1e-6)
    assert finding(ring, "exact").upper == oracle.mixing_time(matrix, 0.25) == 2
    # The closed form gives 939. Sums over the ring's own walks are smaller.
    assert 2 <= finding(ring, ENTROPY).upper <= 939


def test_coupling_on_a_ring():
    ring = swendsen_wang("ising --graph cycle:6 --beta 0.1")
    row = finding(ring, COUPLING, eps=0.01)
    assert (row.upper, finding(ring, "exact", eps=0.01).upper) == (5, 2)
    assert float(row.details["rate"]) == pytest.approx(0.221403, abs=1e-6)


@pytest.fixture(scope="module")
def large_torus():
    return mixwell.as_graph("torus:1000x1000")


@pytest.mark.parametrize(
    ("bound", "beta", "steps"),
    [(COUPLING, 0.1, 67), (ENTROPY, 0.2, 1_203), (ENTROPY, 0.25, 7_961), (ENTROPY, 0.3, 182_022)],
)
def test_a_million_spins(large_torus, bound, beta, steps):
    row = finding(
        mixwell.create("ising", graph=large_torus, beta=beta, rule="swendsen-wang"), bound
    )
    assert (row.evidence, row.upper) == ("proved", steps)


def test_the_coupling_reaches_its_threshold_on_the_grid():
    assert finding(swendsen_wang("ising --graph torus:6x6 --beta 0.1115"), COUPLING).upper
    assert finding(swendsen_wang("ising --graph torus:6x6 --beta 0.1116"), COUPLING).declined


def test_the_gap_of_a_potts_torus():
    row = finding(swendsen_wang("potts --graph torus:100x100 --colors 3 --beta 0.3"), GAP)

    def steps(influence):
        gap = (2 * math.exp(-0.6) + math.exp(-1.2)) / 3 * (1 - influence) / 2
        return math.ceil((5_000 * math.log(3) + 3_000 + math.log(2)) / -math.log1p(-gap))

    # The influences are worked out case by case, and are below tanh(B/2).
    assert row.upper == steps(row.details["influence"]) <= steps(4 * math.tanh(0.15)) == 85_761


@pytest.mark.parametrize(("graph", "classes"), [("empty:3", 1), ("cycle:5", 3), ("complete:5", 5)])
def test_the_gap_counts_its_classes(graph, classes):
    row = finding(swendsen_wang(f"ising --graph {graph} --beta 0.05"), GAP)
    assert row.details["classes"] == classes


def test_they_hold_on_random_signs_fields_and_graphs():
    answered = dict.fromkeys(BOUNDS, 0)
    for seed in range(60):
        rng, plain = random.Random(seed), seed % 2
        name, options = cluster_oracle.random_magnet(rng, signs=not plain, fields=not plain)
        hold, eps = rng.choice([0, 0, 0.5]), rng.choice([0.25, 0.7, 1e-6])
        chain = mixwell.create(name, rule="swendsen-wang", lazy=hold, **options)
        matrix = oracle.lazy(
            cluster_oracle.swendsen_wang(*cluster_oracle.magnet(**options))[1], hold
        )
        for bound in BOUNDS:
            row = finding(chain, bound, eps=eps)
            assert "traceback" not in row.details, row.details["traceback"]
            if row.upper is not None:
                answered[bound] += 1
                assert row.upper >= oracle.mixing_time(matrix, eps), (seed, bound)
                gap = row.details.get("least_gap") or row.details.get("entropy_share")
                assert (gap or 1 - row.details["rate"]) <= oracle.gap(matrix) + 1e-9, (seed, bound)
    assert min(answered.values()) >= 25


@pytest.mark.parametrize("bound", BOUNDS)
def test_with_no_edges_the_bound_is_one_step_and_not_zero(bound):
    assert finding(swendsen_wang("ising --graph empty:3 --beta 1"), bound).upper == 1


class Sluggish(mixwell.Model):
    """It names the rule, but has a step of its own, as a version with a ghost vertex would."""

    rule = "swendsen-wang"

    @cached_property
    def target(self):
        return mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1))

    def step(self, x, draw):
        return x if draw.coin(0.999) else super().step(x, draw)


@pytest.mark.parametrize(
    ("bounds", "chain", "reason"),
    [
        (BOUNDS, Sluggish(), "swendsen-wang"),
        (BOUNDS, from_words("ising --graph empty:20 --beta 0"), "swendsen-wang"),
        # This one has period 2.
        (BOUNDS, from_words("ising --graph empty:2 --beta 0 --rule wolff"), "swendsen-wang"),
        ([ENTROPY], swendsen_wang("potts --graph path:2 --colors 3 --beta 0.1"), "two values"),
        ([ENTROPY], swendsen_wang("ising --graph complete:30 --beta 0.04"), "too strong"),
        ([COUPLING, GAP], swendsen_wang("ising --graph cycle:3 --beta -0.1"), "ferromagnets"),
        ([COUPLING, GAP], swendsen_wang("ising --graph path:2 --beta 0.1 --field 1"), "no field"),
        # Past (Δ − 1)p = 1 the formula for r is negative.
        ([COUPLING], swendsen_wang("ising --graph complete:30 --beta 0.2"), "may not die out"),
        ([COUPLING], swendsen_wang("ising --graph complete:30 --beta 0.015"), "not fewer than 1"),
        ([GAP], swendsen_wang("potts --graph complete:30 --colors 3 --beta 0.1"), "influences"),
        ([GAP], swendsen_wang("potts --graph path:2 --colors 1 --beta 1"), "two colours or more"),
    ],
)
def test_each_hypothesis_is_checked(bounds, chain, reason):
    for bound in bounds:
        assert reason in finding(chain, bound).declined


def test_the_heaviest_edge_decides():
    graph = nx.cycle_graph(6)
    nx.set_edge_attributes(graph, dict.fromkeys(graph.edges, 1) | {(0, 1): 20}, "weight")
    chain = mixwell.create("ising", graph=graph, beta=0.1, rule="swendsen-wang")
    assert "not fewer than 1" in finding(chain, COUPLING).declined


@pytest.mark.parametrize("rule", ["swendsen-wang", "wolff"])
@pytest.mark.parametrize("bound", ["influence", "coupon-collector", "entropy-factorization"])
def test_theorems_on_single_sites_do_not_take_cluster_moves(bound, rule):
    chain = mixwell.create("ising", graph="cycle:40", beta=0.1, rule=rule)
    row = finding(chain, bound)
    assert row.declined
    assert "traceback" not in row.details
