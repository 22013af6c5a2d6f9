"""Sweeps in a fixed order: their influences, and their coalescence."""

import math
import random
from contextlib import suppress
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import cases
import mixwell
import oracle
from mixwell import LocalChain, sampling
from mixwell_plugins.bounds import ScanInfluence
from support import finding, from_words, is_for_other_chains


def scanned(words, scan="systematic", **options):
    return LocalChain(from_words(words), scan=scan, **options)


def test_the_six_cycle():
    ring = cases.swept(nx.cycle_graph(6), beta=Fraction(2, 5))
    for eps, truth, bound in (0.25, 2, 5), (0.01, 6, 9):
        assert ring.mixing_time(eps) == truth
        assert finding(ring.chain, "scan-influence", eps=eps).upper == bound


@pytest.mark.parametrize("eps", [Fraction(1, 4), Fraction(1, 10**400)])
def test_a_checkerboard_falls_by_the_square_of_the_radius(eps):
    """The same closed form gives 97 sweeps for a million sites."""
    radius = math.tanh(0.5) * 2

    def sweeps(n, log_eps):
        return 1 + math.ceil(
            (log_eps - math.log(n * (radius + radius**2) / 2)) / math.log(radius**2)
        )

    chain = scanned("ising --graph torus:100x100 --beta 0.25", "checkerboard")
    row = finding(chain, "scan-influence", eps=eps)
    assert row.upper == sweeps(10**4, -math.log(eps.denominator))
    assert row.details["sweeps_followed"] < 30
    assert sweeps(10**6, math.log(0.25)) == 97


def random_model(rng):
    """Pair tables with no symmetry, so that the rows of R differ from its columns."""
    count, rule = rng.choice([2, 3]), rng.choice(["heat-bath", "metropolis"])
    graph = nx.gnp_random_graph(n := rng.randint(1, 7 - count), 0.6, seed=rng.randrange(10**6))
    tables = [((v,), np.array([rng.randint(1, 9) for _ in range(count)])) for v in graph]
    for edge in graph.edges:
        tables.append(
            (edge, np.array([rng.randint(3, 7) for _ in range(count**2)]).reshape(count, -1))
        )
    states = list(product(range(count), repeat=n))
    weights = np.array(
        [math.prod(int(t[tuple(x[v] for v in s)]) for s, t in tables) for x in states]
    )
    if rule == "heat-bath":
        matrix = oracle.heat_bath([count] * n, dict(zip(states, weights, strict=True)).get)[1]
    else:
        beside = (np.array(states)[:, None] != states).sum(axis=2) == 1
        matrix = beside * np.minimum(1, weights / weights[:, None]) / count / n
    return mixwell.chain_from_target(mixwell.Factors([count] * n, tables), rule), states, matrix


def test_random_models_orders_and_rules():
    answered = 0
    for seed in range(60):
        base, states, matrix = random_model(rng := random.Random(seed))
        chain = LocalChain(base, scan=rng.choice(["systematic", "checkerboard"]))
        hold, eps = rng.choice([0, 0, 0.75]), rng.choice([0.25, 1e-8])
        matrix = oracle.lazy(oracle.sweep(states, matrix, mixwell.seal_of(chain).visits), hold)
        problem = mixwell.Problem(mixwell.Lazy(chain, hold) if hold else chain, eps)
        with suppress(mixwell.Declined):
            assert ScanInfluence().evaluate(problem).upper >= oracle.mixing_time(matrix, eps), seed
            answered += 1
    assert answered > 35


def test_a_hub_whose_row_is_above_one():
    """Each leaf moves the hub by θ and the hub each leaf, so a sweep shrinks by 9θ²."""
    row = finding(scanned("ising --graph star:10 --beta 0.3"), "scan-influence", eps=1e-9)
    assert row.details["rate"] == pytest.approx(9 * math.tanh(0.3) ** 2)


def test_the_influences_are_read_by_rows():
    """The hub has 3 free colours at the least, and a leaf 6. Columns would swap their parts."""
    chain = scanned("colorings --graph star:5 --colors 7 --rule heat-bath")
    rate = 4 * Fraction(1, 3) * Fraction(1, 6)
    totals = [1 + 4 / 6, *((1 + 4 / 6) * rate**t for t in range(1, 9))]
    eps = totals[3] * 1.001
    assert finding(chain, "scan-influence", eps=eps).upper == 4
    assert finding(chain, "scan-influence", eps=eps / 1.002).upper == 5


@pytest.mark.parametrize(
    "words",
    [
        # It flips every spin in each sweep. Only a vertex's influence on itself shows that.
        "ising --graph path:3 --beta 0 --rule metropolis",
        # It is frozen, so no two of its states are adjacent.
        "colorings --graph complete:3 --colors 3 --rule heat-bath",
        "ising --graph grid:30x30 --beta 0.28",
    ],
)
def test_strong_influences_prove_nothing(words):
    with pytest.raises(mixwell.Declined, match="too strong"):
        ScanInfluence().evaluate(mixwell.Problem(scanned(words)))


def test_other_schedules_are_declined():
    words = "ising --graph torus:4x4 --beta 0.1"
    tiles = scanned(words, region="2x2")
    for chain in from_words(words), scanned(words, "random"), tiles:
        assert is_for_other_chains(chain, "scan-influence")
    assert is_for_other_chains(tiles, "coalescence")


def signed(colors):
    """A frustrated ring with a chord, whose edges all differ."""
    couplings = {(0, 1): 1.5, (1, 2): -1, (2, 3): 2, (0, 3): 0.5, (0, 2): 0.25}
    graph = nx.empty_graph(4)
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in couplings.items())

    def weight(x):
        return math.exp(sum(j * (x[u] == x[v]) for (u, v), j in couplings.items()))

    chain = mixwell.create("potts", graph=graph, colors=colors, beta=1)
    return chain, *oracle.heat_bath([colors] * 4, weight)


@pytest.mark.parametrize(
    ("model", "scan"),
    [
        ("glass", "random"),
        ("signed", "systematic"),
        ("glass", "systematic"),
        ("magnet", "checkerboard"),
        ("sets", "systematic"),
    ],
)
def test_coalescence_bounds_the_time(model, scan):
    ring = nx.cycle_graph(6)
    base, states, matrix = {
        "signed": lambda: signed(3),
        "glass": lambda: signed(2),
        "magnet": lambda: (
            from_words("ising --graph cycle:6 --beta 0.8"),
            *oracle.ising(ring, 0.8),
        ),
        "sets": lambda: (
            from_words("independent-sets --graph cycle:6 --fugacity 4"),
            *oracle.independent_sets(ring, 4),
        ),
    }[model]()
    chain = LocalChain(base, scan=scan)
    if scan != "random":
        matrix = oracle.sweep(states, matrix, mixwell.seal_of(chain).visits)
    row, truth = (
        finding(chain, ("coalescence", {"runs": 100}), eps=0.1),
        oracle.mixing_time(matrix, 0.1),
    )
    assert row.evidence == "statistical", row
    assert truth <= row.upper <= 8 * truth


def test_two_values_with_signs_are_enclosed_by_their_own_heat_bath():
    """Coupling from the past gives the target only if the enclosed update is the true one."""
    graph, couplings = mixwell.as_graph("complete:3"), [1, -2, 0.5]
    table, rows = [[1, 2], [2, 7]], [[3, 1], [1, 4], [2, 1]]
    target = mixwell.Pairwise(graph, (0, 1), lambda a, b: table[a][b], rows, couplings)
    envelope = sampling.envelope_of(mixwell.chain_from_target(target), mixwell.Budget())
    drawn = sampling.from_the_past(envelope, 2, 10**4, 0, 3_000, lambda _: None)
    weights = np.array(
        [
            math.prod(rows[v][x[v]] for v in range(3))
            * math.prod(
                table[x[u]][x[v]] ** j for (u, v), j in zip(graph.edges(), couplings, strict=True)
            )
            for x in product((0, 1), repeat=3)
        ]
    )
    counts = np.bincount(drawn @ [4, 2, 1], minlength=8)
    assert chisquare(counts, 3_000 * weights / weights.sum()).pvalue > 0.001
