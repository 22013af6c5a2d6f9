"""Intervals and bounds hold at least as often as they claim."""

import math

import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell.engine.running import batches
from mixwell_plugins.bounds.simulation.coalescence import safe_rank
from mixwell_plugins.counters import ladder
from support import finding, from_matrix, from_words

SEEDS = range(200)


@pytest.fixture
def compiled_at_once(monkeypatch):
    """Many short jobs would each start in Python. A seed gives the same runs either way."""
    monkeypatch.setattr(batches, "COMPILE_FROM", 0)


@pytest.mark.parametrize(
    ("words", "total"),
    [
        *(
            (f"independent-sets --graph grid:{n}x{n}", total)
            for n, total in enumerate([2, 7, 63, 1234, 55447, 5598861, 1280128950], 1)
        ),
        ("colorings --graph petersen --colors 3", 120),
        ("colorings --graph petersen --colors 10", 2_055_598_560),
        ("matchings --graph complete:8", 764),
        ("switch --graph regular:3,8", 19_355),
        ("shuffle --cards 52", math.factorial(52)),
        ("hypercube --dimension 100", 2**100),
        ("independent-sets --graph complete:90 --fugacity 1/3", 31),
        ("walk --graph cycle:8", 8),
    ],
)
def test_exact_counts(words, total):
    found = mixwell.count(from_words(words))
    assert (found.count, found.evidence) == (total, "proved")
    assert found.log_interval[0] <= math.log(total) <= found.log_interval[1]


def test_the_published_partition_function(cli):
    found = cli("count ising --graph torus:10x10 --beta 10/23 --json").json
    assert found["log_interval"] == pytest.approx([92.750216286] * 2, abs=1e-9)


def covers(chain, truth, **options):
    low, high = mixwell.count(chain, method="sampling", **options).log_interval
    assert high - low <= 2 * math.log1p(options["error"]) + 1e-9
    return low <= truth <= high


@pytest.mark.parametrize(
    "words",
    [
        "colorings --graph petersen --colors 7",
        "independent-sets --graph grid:4x4 --fugacity 1/2 --rule drag",
        "matchings --graph grid:3x3",
        "ising --graph torus:4x4 --beta -0.3 --field 0.2",
        "ising --graph cycle:5 --beta 0",
        "potts --graph petersen --colors 3 --beta 0.5 --lazy 0.5",
    ],
)
@pytest.mark.usefixtures("compiled_at_once")
def test_counts_from_samples(words):
    chain = from_words(words)
    assert covers(chain, mixwell.count(chain).log_count, error=0.15)


@pytest.mark.usefixtures("compiled_at_once")
def test_count_intervals_cover():
    chain = from_words("independent-sets --graph path:2 --fugacity 1/2")
    hits = [covers(chain, math.log(2), error=0.4, confidence=0.8, seed=seed) for seed in range(40)]
    assert sum(hits) >= 0.8 * len(hits)


def test_a_count_that_is_out_of_reach_is_declined(cli):
    result = cli("count ising --graph torus:200x200 --beta 0.2 --budget 5")
    assert (result.status, result.out) == (1, "")
    assert cli("count switch --graph petersen --budget 0.1").status == 1


@pytest.mark.parametrize(
    ("words", "matrix"),
    [
        ("ising --graph path:3 --beta 0.4", oracle.ising(nx.path_graph(3), 0.4)[1]),
        # Here coalescence is exactly τ's own tail, so nothing but the statistics protects it.
        (
            "ising --graph empty:1 --beta 0 --field 9 --lazy 0.98",
            oracle.lazy(oracle.ising(nx.empty_graph(1), 0, 9)[1], 0.98),
        ),
    ],
    ids=["loose", "tight"],
)
def test_coalescence_holds_as_often_as_it_claims(words, matrix):
    chain, truth = from_words(words), oracle.mixing_time(matrix, 0.25)
    bound = "coalescence", {"confidence": 0.9, "runs": 20}
    uppers = [finding(chain, bound, seed=seed).upper for seed in SEEDS]
    assert sum(upper >= truth for upper in uppers) >= 0.9 * len(SEEDS)
    assert sorted(uppers)[100] < 4 * truth


def test_all_runs_must_close_when_there_are_few():
    assert (safe_rank(16, 0.25, 0.01), safe_rank(17, 0.25, 0.01)) == (17, 17)


def test_coalescence_needs_a_random_map():
    rows = [[1] * 100 + [0], *[[0, 1] * 50 + [0]] * 99, [0] + [1] * 100]
    assert "no order" in finding(from_matrix(rows), "coalescence", coupling="optimal").declined
    assert finding(from_words("colorings --graph cycle:5 --colors 9"), "coalescence").declined
    many = from_words("colorings --graph star:30 --colors 1500")
    assert "no order" in finding(many, "coalescence").declined


@pytest.mark.parametrize(
    ("words", "eps"),
    [
        ("hypercube --dimension 9", 0.1),
        ("switch --graph cycle:8", 0.1),
        ("ising --graph cycle:9 --beta 0.5", 0.25),
        ("walk --graph cycle:61 --lazy 0.5", 0.1),
    ],
)
def test_simulation_against_the_exact_time(words, eps):
    chain, bounds = from_words(words), ["distinguishing", "relaxation", "lagged"]
    coupling = "optimal" if "walk" in words else None
    report = mixwell.analyze(chain, eps, bounds=bounds, coupling=coupling, budget=4)
    truth = finding(chain, "exact", eps=eps).upper
    assert truth / 8 < report.bound("distinguishing").lower <= truth
    assert truth / 3 < report.bound("relaxation").upper < 3 * truth
    assert report.bound("lagged").declined or report.bound("lagged").upper > 0.8 * truth
    assert not any(row.guaranteed for row in report.bounds)


def test_lagged_is_exact_in_the_mean_for_a_lazy_jump():
    jump = mixwell.chain_from_step(lambda x, draw: 1 if draw.coin(0.02) else x, states=[0, 1])
    found = finding(jump, ("lagged", {"runs": 2000}))
    assert (found.evidence, found.start) == ("estimate", "0")
    assert found.upper == pytest.approx(math.log(0.25) / math.log(0.98), rel=0.1)


def test_a_large_switch_chain_gets_what_can_honestly_be_given(cli):
    found = cli("analyze switch --graph regular:4,300 --budget 2 --json").json
    rows = {row["name"]: row for row in found["bounds"]}
    assert found["mixing_time"] == {"lower": None, "upper": None}
    assert (rows["distinguishing"]["evidence"], rows["relaxation"]["evidence"]) == (
        "statistical",
        "estimate",
    )
    # Each step removes an edge with probability 2/m, so the overlap fades near (m/2) ln m.
    assert 600 < rows["distinguishing"]["lower"] < rows["relaxation"]["upper"] < 4_000


def test_no_sample_serves_two_factors_of_one_product(monkeypatch):
    seen = {}

    def spy(name, function):
        def wrapper(*arguments):
            seen[name] = arguments[-1]
            return function(*arguments)

        return wrapper

    monkeypatch.setattr(ladder.Ladder, "_log_means", spy("down", ladder.Ladder._log_means))
    monkeypatch.setattr(ladder, "_log_inverse_share", spy("last", ladder._log_inverse_share))
    assert covers(from_words("independent-sets --graph empty:1"), math.log(2), error=0.02)
    assert abs(np.corrcoef(seen["down"].ravel(), seen["last"].ravel())[0, 1]) < 0.2


def test_the_count_of_a_product_is_the_product_of_the_counts():
    sets = mixwell.create("independent-sets", graph="path:2", fugacity=3, scan="systematic")
    ring = mixwell.create("walk", graph="cycle:5")
    assert mixwell.count(mixwell.Product(sets, mixwell.Product(ring, sets))).count == 7 * 5 * 7
