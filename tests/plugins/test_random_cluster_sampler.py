"""Perfect samples through the random-cluster model."""

import math
import random
from itertools import product

import networkx as nx
import numpy as np
import pytest

import cluster_oracle
import mixwell
from mixwell import sampling
from mixwell.sampling.workers import packed, unpack
from mixwell.testing import audit_sampler
from mixwell_plugins.samplers.edge_envelope import edge_envelope
from support import from_words

HOW = "by coupling its random-cluster model from the past"


def weighted(*edges):
    graph = nx.empty_graph(4)
    graph.add_weighted_edges_from(edges)
    return graph


UNEVEN = weighted((0, 1, 1), (1, 2, 2), (0, 2, 0.5), (2, 3, 1), (1, 3, 0))
BALANCED = weighted((0, 1, -1), (1, 2, -2), (0, 2, 0.5), (2, 3, -1))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ising", {"graph": nx.complete_graph(5), "beta": 0.3}),
        ("ising", {"graph": UNEVEN, "beta": 0.5, "field": (-0.3, 0, -0.1, -0.4)}),
        ("ising", {"graph": nx.cycle_graph(6), "beta": -0.6}),
        ("ising", {"graph": BALANCED, "beta": 0.4, "field": (0.3, -0.2, 0, -0.1)}),
        ("ising", {"graph": nx.empty_graph(2), "beta": 0.4}),
        ("potts", {"graph": nx.complete_graph(4), "colors": 3, "beta": 0.9}),
        ("potts", {"graph": UNEVEN, "colors": 3, "beta": 0.7, "field": 0.5}),
    ],
)
def test_samples_follow_the_enumerated_law(name, options):
    chain = mixwell.create(name, rule="wolff", **options)
    drawn = mixwell.sample(chain, 60_000, algorithm="random-cluster", seed=0)
    states, law = cluster_oracle.stationary(*cluster_oracle.magnet(**options))
    named = [tuple(chain.values[k] for k in state) for state in states]
    assert drawn.evidence == "proved"
    assert audit_sampler(drawn.states, dict(zip(named, law, strict=True)), risk=1e-4).passed


@pytest.mark.parametrize("seed", range(6))
def test_a_sweep_moves_both_copies_by_the_heat_bath_rule(seed):
    """Against a plain search in each copy, on the same uniform numbers."""
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(12, 22, seed=seed)
    chain = mixwell.create("potts", graph=graph, colors=4, beta=1.1, field=0.2 * (seed % 2))
    envelope = edge_envelope(chain.target)
    magnet, streams = envelope.magnet, sampling.streams_of(seed, 1)
    edges = list(zip(magnet.tails.tolist(), magnet.heads.tolist(), strict=True))
    runs = np.array([[[rng.randrange(3) for _ in edges]]], np.int8)
    copies = [nx.empty_graph(13), nx.empty_graph(13)]
    for least, copy in enumerate(copies, 1):
        copy.add_edges_from(e for e, state in zip(edges, runs[0, 0], strict=True) if state >= least)
    bits = np.random.SFC64()
    bits.state = {**bits.state, "state": {"state": streams[0].copy()}}
    for _, (edge, strength) in product(range(2), zip(edges, magnet.strengths, strict=True)):
        point, p = np.random.Generator(bits).random(), 1 - math.exp(-strength)
        for copy in copies:
            copy.remove_edges_from([edge])
            if point < (p if nx.has_path(copy, *edge) else p / (p + 4 * (1 - p))):
                copy.add_edge(*edge)
    envelope.runner.advance(runs, streams, 2)
    assert runs[0, 0].tolist() == [sum(copy.has_edge(*e) for copy in copies) for e in edges]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("ising --graph cycle:5 --beta -0.5", "frustrated"),
        ("ising --graph path:2 --beta 0.5 --field 1,-1", "frustrated"),
        ("potts --graph cycle:4 --colors 3 --beta -0.5", "negative"),
        ("potts --graph cycle:4 --colors 3 --beta 0.5 --field -1", "one and the same"),
        ("independent-sets --graph cycle:4", "every pair"),
    ],
)
def test_it_declines_what_is_no_ferromagnet(words, reason):
    with pytest.raises(mixwell.Declined, match=reason):
        mixwell.sample(from_words(words), algorithm="random-cluster")


@pytest.mark.parametrize(
    "words",
    [
        "ising --graph torus:128x128 --beta 0.4407",
        "potts --graph torus:32x32 --colors 3 --beta 1.005",
    ],
)
def test_it_is_the_default_at_the_critical_point(words):
    drawn = mixwell.sample(from_words(words), 10, seed=0)
    assert (drawn.method, drawn.how, len(drawn.samples)) == ("perfect", HOW, 10)


def test_cold_samples_have_onsagers_magnetization():
    drawn = mixwell.sample(from_words("ising --graph torus:128x128 --beta 0.6"), 10, seed=0)
    means = drawn.samples.mean(axis=1)
    assert abs(means).mean() == pytest.approx((1 - math.sinh(1.2) ** -4) ** (1 / 8), abs=0.003)
    assert means.min() < 0 < means.max()


def test_many_colors_need_no_table():
    chain = from_words("potts --graph torus:30x30 --colors 1000 --beta 1")
    assert mixwell.sample(chain, seed=0).how == HOW


def test_its_tables_survive_the_way_to_another_process():
    magnet = from_words("ising --graph torus:20x20 --beta 0.5")
    sweeps = edge_envelope(magnet.target).runner.mover
    arrived = unpack(packed(sweeps))
    assert list(arrived.far_ends) == list(sweeps.far_ends)
    assert list(arrived.if_apart) == list(sweeps.if_apart)


def kaufman(side, beta):
    """ln Z of the Ising model on a square torus (Kaufman 1949)."""
    angles = np.pi * np.arange(2 * side) / side
    gammas = np.arccosh(math.cosh(2 * beta) / math.tanh(2 * beta) - np.cos(angles))
    gammas[0] = 2 * beta + math.log(math.tanh(beta))
    parts = [(2 * f(side * gammas[k::2] / 2)).prod() for f in (np.cosh, np.sinh) for k in (0, 1)]
    return math.log(sum(parts) / 2) + side**2 / 2 * math.log(2 * math.sinh(2 * beta))


def test_a_count_at_the_critical_point_covers_kaufmans_closed_form():
    small = mixwell.count(from_words("ising --graph torus:4x4 --beta 0.4407"))
    assert small.log_count == pytest.approx(kaufman(4, 0.4407))
    chain = from_words("ising --graph torus:16x16 --beta 0.4407 --rule swendsen-wang")
    low, high = mixwell.count(chain, method="sampling", error=1, seed=0).log_interval
    assert low < kaufman(16, 0.4407) < high
