"""Means are right, and their intervals hold as often as they claim."""

import itertools
import json
import math
from concurrent.futures import ThreadPoolExecutor

import attrs
import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

import mixwell
from mixwell.commands.expect.betting import Bets
from support import from_matrix

RING = mixwell.create("ising", graph="cycle:40", beta=0.5)
RING_BOND = (math.tanh(0.5) + math.tanh(0.5) ** 39) / (1 + math.tanh(0.5) ** 40)
IS_ONE = mixwell.Statistic(lambda block: block == 1, 0, 1)


def covers(found, truth):
    return found.interval[0] <= truth <= found.interval[1]


def with_only(*names, **bounds):
    """A registry with these samplers, and these bounds."""

    class Offer:
        @mixwell.hookimpl
        def mixwell_bounds(self):
            return bounds

    own = mixwell.Registry.of([mixwell.Plugin("test", "test", "0", Offer)])
    samplers = [entry for entry in mixwell.plugins().all("sampler") if entry.name in names]
    return mixwell.Registry((*samplers, *own.entries))


def test_a_listed_chain_has_an_exact_mean():
    weights = {
        x: math.exp(0.4 * sum(x[k] * x[k - 1] for k in range(5)) + 0.3 * sum(x))
        for x in itertools.product((-1, 1), repeat=5)
    }
    truth = sum(w * sum(x) / 5 for x, w in weights.items()) / sum(weights.values())
    magnet = mixwell.create("ising", graph="cycle:5", beta=0.4, field=0.3, scan="systematic")
    skewed = from_matrix([[0, 1, 0], [0, 0.5, 0.5], [1, 0, 0]])
    for chain, statistic, mean in (magnet, "magnetization", truth), (skewed, lambda x: x * x, 1.5):
        found = mixwell.expect(chain, statistic)
        assert (found.method, found.evidence, found.confidence) == ("exact", "numerical", None)
        assert covers(found, mean)
        assert found.interval[1] - found.interval[0] < 1e-9


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: (rng.random(n) < 0.5, 0.5),
        lambda rng, n: (rng.random(n) < 0.01, 0.01),
        lambda rng, n: (np.where(rng.random(n) < 0.01, 0, 0.9), 0.891),
        lambda rng, n: (rng.integers(40, 45, n) / 100, 0.42),
    ],
)
def test_the_interval_covers_even_where_a_normal_one_would_not(draw):
    rng, misses = np.random.default_rng(0), 0
    for _ in range(150):
        values, mean = draw(rng, 100)
        low, high = Bets(draw(rng, 20)[0] * 1.0).interval(values * 1.0, 0.1)
        misses += not low <= mean <= high
    assert misses <= binom.ppf(0.99, 150, 0.1)


def test_the_interval_narrows_with_the_variance():
    values = 0.5 + 0.02 * np.random.default_rng(0).standard_normal(20_400)
    low, high = Bets(values[:400]).interval(values[400:], 0.05)
    assert high - low < 1.7 * (2 * 1.96 * 0.02 / math.sqrt(20_000))
    assert low < 0.5 < high


def test_the_command_covers_at_its_stated_rate():
    coin, registry = from_matrix([[0.7, 0.3], [0.7, 0.3]]), with_only("listing")
    options = {"method": "sampling", "error": 0.05, "confidence": 0.7, "registry": registry}
    found = [mixwell.expect(coin, IS_ONE, seed=seed, **options) for seed in range(50)]
    assert sum(not covers(one, 0.3) for one in found) <= binom.ppf(0.99, 50, 0.3)
    assert all(one.interval[1] - one.interval[0] <= 0.1 for one in found)


def test_perfect_samples_cover_a_closed_form_on_any_executor():
    found = mixwell.expect(RING, "energy", seed=1)
    assert (found.evidence, found.confidence, found.remark) == ("statistical", 0.95, None)
    assert covers(found, -20 * RING_BOND)
    assert found.interval[1] - found.interval[0] < 0.008 * 40
    with ThreadPoolExecutor(3) as threads:
        assert mixwell.expect(RING, "energy", seed=1, executor=threads) == found


@mixwell.component
class Slanted:
    """Certified samples that are as wrong as they may be, for a chain that stays at 0."""

    method = "certified"

    def plan(self, request):
        def job(seed, count, tick):
            return (np.random.default_rng(seed).random(count) < 0.2).astype(int)

        return mixwell.SamplingPlan(job=job, evidence="proved", how="", steps=1, eps=0.2)


@mixwell.component
class Costly:
    """Perfect samples of a fair coin, which claim to take long."""

    method = "perfect"

    def plan(self, request):
        def job(seed, count, tick):
            return np.random.default_rng(seed).integers(2, size=count)

        return mixwell.SamplingPlan(job=job, evidence="proved", how="", seconds=1e-4)


def sampling_by(sampler):
    entry = attrs.evolve(mixwell.plugins().find("sampler", "listing"), component=sampler)
    return {"method": "sampling", "registry": mixwell.Registry((entry,)), "seed": 0}


def test_the_bias_of_certified_samples_is_allowed_for():
    found = mixwell.expect(from_matrix([[1, 0], [1, 0]]), IS_ONE, error=0.3, **sampling_by(Slanted))
    assert found.mean > 0.1
    assert covers(found, 0)


def test_runs_from_costly_samples_cut_the_variance():
    coin = mixwell.chain_from_step(lambda x, draw: draw.integer(2), states=range(2))
    found = mixwell.expect(coin, IS_ONE, error=0.004, **sampling_by(Costly))
    assert "runs of" in found.how
    assert found.samples < 20_000
    assert covers(found, 0.5)


@mixwell.component
class TwoStateGap:
    def evaluate(self, problem):
        return problem.from_spectrum(mixwell.exact(0.2), 2, "the eigenvalues are 1 and 0.8")


def test_a_proved_gap_gives_a_guarantee_from_one_run():
    sticky = from_matrix([[0.85, 0.15], [0.05, 0.95]])
    options = {"error": 0.1, "confidence": 0.7, "registry": with_only(gap=TwoStateGap)}
    found = [mixwell.expect(sticky, IS_ONE, method="sampling", seed=k, **options) for k in range(6)]
    assert sum(not covers(one, 0.75) for one in found) <= 1
    assert (found[0].evidence, "looks 29 steps apart" in found[0].how) == ("statistical", True)
    assert 0.75 * 0.8 ** found[0].burn_in < 0.3 * 0.003


def test_a_range_is_never_assumed():
    def bond(x):
        return x[0] * x[1]

    unknown = mixwell.expect(RING, bond, seed=0, budget=1)
    assert (unknown.evidence, "--range" in unknown.remark) == ("estimate", True)
    declared = mixwell.expect(RING, bond, range="-1,1", error=0.05, seed=0)
    assert (declared.evidence, "from -1 to 1" in declared.condition) == ("conditional", True)
    assert covers(unknown, RING_BOND)
    assert covers(declared, RING_BOND)
    with pytest.raises(mixwell.InputError, match="outside its range"):
        mixwell.expect(RING, bond, range=(0, 1), seed=0)
    with pytest.raises(mixwell.Declined, match="give --range"):
        mixwell.expect(RING, bond, method="sampling")


def test_a_small_budget_widens_the_interval_and_says_so():
    found = mixwell.expect(RING, "energy", error=1e-4, budget=0.2, seed=0)
    assert (found.evidence, "--budget" in str(found)) == ("statistical", True)
    assert covers(found, -20 * RING_BOND)


def test_an_estimate_reports_its_diagnostics():
    found = mixwell.expect(RING, "energy", method="estimate", budget=0.4, seed=0)
    assert (found.evidence, found.r_hat < 1.01, found.burn_in > 0) == ("estimate", True, True)
    assert found.effective_samples > 400
    assert covers(found, -20 * RING_BOND)
    assert "R̂" in str(found)


@pytest.mark.parametrize(
    ("beta", "statistic", "words"),
    [(1, "magnetization", "disagree on magnetization"), (0.7, "energy", "disagree on")],
)
def test_an_estimate_is_withheld_if_the_starts_disagree(beta, statistic, words):
    cold = mixwell.create("ising", graph="torus:10x10", beta=beta)
    with pytest.raises(mixwell.Declined, match=f"withheld.*{words}"):
        mixwell.expect(cold, statistic, method="estimate", budget=0.3, seed=0)


def test_a_statistic_that_never_varied_has_no_estimate():
    with pytest.raises(mixwell.Declined, match="always 0"):
        mixwell.expect(RING, lambda x: sum(x) == 40, method="estimate", budget=0.1, seed=0)


def test_the_command_line(cli, tmp_path):
    line = "expect matchings --graph path:3 --statistic size"
    result = cli(line, "--json", "--html", tmp_path / "mean.html").json
    assert (result["format"], result["evidence"]) == ("mixwell.expect", "numerical")
    assert result["interval"][0] < 2 / 3 < result["interval"][1]
    assert "The mean of size is 0.6666667" in (tmp_path / "mean.html").read_text()
    assert cli(line, "--json").json["seed"] != result["seed"]
    for wrong in "--error 0", "--confidence 1", "--range 2,1", "--range 1", "--method best":
        assert cli(f"{line} {wrong}").status == 2


def test_a_sweep_of_means(cli, tmp_path):
    line = "sweep independent-sets --graph empty:2 --vary fugacity=1,3 --run expect --json"
    rows = cli(line, "--statistic", "size", "--html", tmp_path / "sweep.html").json["rows"]
    assert [row["mean"] for row in rows] == pytest.approx([1, 1.5])
    assert "needs --statistic" in cli(line).err


def test_a_chain_with_several_laws_has_no_mean():
    walk = mixwell.create("walk", graph=nx.Graph([(0, 1), (1, 2), (3, 4)]), lazy=0.5)
    with pytest.raises(mixwell.Declined, match=r"no one mean.*--largest-component"):
        mixwell.expect(walk, lambda vertex: vertex, seed=0)


@pytest.mark.parametrize("method", ["exact", "sampling", "estimate"])
def test_the_marginals_hold_together(method):
    chain = mixwell.create("independent-sets", graph=nx.path_graph("abc"), fugacity=2)
    found = mixwell.expect(chain, "marginals", method=method, error=0.02, seed=1)
    frame, truth = found.to_frame(), np.array([5, 6, 9, 2, 5, 6]) / 11
    assert frame.index.tolist() == [f"{vertex} = {k}" for vertex in "abc" for k in (0, 1)]
    assert ((frame.low <= truth) & (truth <= frame.high) & (frame.high - frame.low <= 0.04)).all()
    assert "b = 1" in str(found)
    assert json.loads(mixwell.to_json(found))["mean"] == frame["mean"].tolist()


def test_many_intervals_share_the_risk():
    """At this confidence, separate intervals for twelve coins would seldom all hold."""
    coins, held = mixwell.create("hypercube", dimension=12), 0
    each = mixwell.Statistic(lambda block: block == 1, 0, 1, labels=range(12))
    for seed in range(8):
        found = mixwell.expect(coins, each, method="sampling", error=0.1, confidence=0.1, seed=seed)
        held += (found.interval[0] <= 0.5).all() and (found.interval[1] >= 0.5).all()
    assert held >= 5


def test_a_function_may_give_a_mapping():
    chain = mixwell.create("walk", graph="star:4", lazy=0.5)
    found = mixwell.expect(chain, lambda x: {"hub": x == 0, "label": x})
    law = mixwell.inspect(chain).stationary
    assert found.labels == ["hub", "label"]
    assert found.mean == pytest.approx([law[0], sum(x * p for x, p in law.items())])
    with pytest.raises(mixwell.InputError, match="gave 2 values, and elsewhere 1"):
        mixwell.expect(chain, lambda x: [0] * (1 + (x > 0)))
