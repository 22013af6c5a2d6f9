"""τ in continuous time, and what may and may not be carried over from steps."""

import json
import math
import re
from fractions import Fraction

import attrs
import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import poisson

import mixwell
from mixwell import Continuous, InputError, Result
from mixwell.finite import enumerate_chain
from mixwell.finite.mixing.ticks import poisson_weights
from rate_oracle import MACHINE, distances, random_generator, require_sound
from support import SHARED, from_words

FLIP = mixwell.chain_from_step(lambda x, draw: 1 - x, states=[0, 1])


def rates(rows):
    return mixwell.create("rates", file=rows)


def holds(bracket, time, digits=6):
    """The time is given to so many decimal places."""
    slack = 10**-digits
    return bracket.lower - slack <= time <= bracket.upper + slack <= 1.001 * bracket.lower


def test_a_periodic_chain_mixes_in_continuous_time():
    assert holds(mixwell.analyze(rates([[-1, 1], [1, -1]])).mixing_time, math.log(2) / 2, 12)
    assert holds(mixwell.analyze(Continuous(FLIP, 10)).mixing_time, math.log(2) / 20, 12)


def test_the_machine():
    report = mixwell.analyze(rates(MACHINE))
    assert holds(report.mixing_time, 0.195845)
    assert report.answer.time == report.mixing_time.upper
    document = json.loads(mixwell.to_json(report))
    assert document["at_least"]["time"] == report.mixing_time.lower
    assert "step" not in mixwell.to_json(report) + str(report)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")
def test_the_files_of_model_checkers():
    cluster = mixwell.analyze(rates(SHARED / "data/cluster.sm.tra"), bounds="exact")
    assert holds(cluster.mixing_time, 23.187119)
    assert mixwell.analyze(rates(SHARED / "data/storm-ctmc.tra"), bounds="exact").mixes is False


@pytest.mark.parametrize("seed", range(12))
def test_stiff_generators_agree_with_high_precision(seed):
    rows, eps = random_generator(seed), [0.25, 0.01, 0.6][seed // 4]
    bounds = ["exact", "spectral", "conductance", "doeblin", "canonical-paths"]
    require_sound(mixwell.analyze(rates(rows), eps, start=1, bounds=bounds), rows, 1)


def test_a_barrier_too_high_for_floats():
    slow = Fraction(1, 10**8)
    rows = [
        [0, slow, 0, 0, 0],
        [1, 0, slow, 0, 0],
        [0, 1, 0, 1, 0],
        [0, 0, slow, 0, 1],
        [0, 0, 0, slow, 0],
    ]
    for x, row in enumerate(rows):
        row[x] = -sum(row)
    report = mixwell.analyze(rates(rows), start=0, bounds="exact")
    require_sound(report, rows, 0)
    assert report.mixing_time.lower > 1e15


def test_a_large_chain_is_followed_and_sketched():
    """On the cube, each coordinate is forgotten at the rate 1/n, and all starts are alike."""
    from scipy.optimize import brentq
    from scipy.stats import binom

    def distance(t):
        k = np.arange(11)
        return abs(binom.pmf(k, 10, -math.expm1(-t / 10) / 2) - binom.pmf(k, 10, 0.5)).sum() / 2

    truth = brentq(lambda t: distance(t) - 0.25, 1, 100)
    cube = mixwell.create("hypercube", dimension=10, continuous=True)
    assert holds(mixwell.inspect(cube).mixing_time(start=(0,) * 10), truth)
    report = mixwell.analyze(
        cube, bounds=[("sketch", {"vectors": 64}), "hypercube-theorem", "influence", "coalescence"]
    )
    assert (
        0.98 * truth
        < report.mixing_time.lower
        <= truth
        <= report.bound("sketch").upper
        < 1.6 * truth
    )
    for name in "hypercube-theorem", "influence":
        assert report.bound(name).upper == pytest.approx(10 * math.log(40), rel=1e-5)
        assert report.bound(name).lower is None
    # All have met once each coordinate has been picked.
    quantile = -10 * math.log(1 - 0.75**0.1)
    assert quantile <= report.bound("coalescence").upper < 1.25 * quantile
    assert not re.search(r"\bsteps?\b|sweep", str(report))


@pytest.mark.parametrize("mean", [1e-9, 0.3, 7, 5000.5])
def test_poisson_weights(mean):
    weights = poisson_weights(mean, 1e-17)
    assert weights == pytest.approx(poisson.pmf(np.arange(len(weights)), mean), abs=1e-17, rel=1e-9)
    assert poisson.sf(len(weights) - 1, mean) < 2e-17


@pytest.mark.parametrize(("rate", "block"), [(Fraction(1, 2), 1), (Fraction(1, 3), 4), (0, 3)])
def test_a_decay_in_blocks_is_above_its_poisson_mean(rate, block):
    time = mixwell.Decay.in_blocks(9, rate, block, "").time(Fraction(1, 4), Fraction(2))
    counts = np.arange(500)
    mean = poisson.pmf(counts, 2 * time) @ (9 * float(rate) ** (counts // block))
    assert 0.0001 < mean <= 0.25


class Counting:
    def evaluate(self, problem):
        return Result(evidence="proved", lower=1, upper=1)


class Forgetful(Counting):
    continuous = True


class Transferring(Forgetful):
    def evaluate(self, problem):
        decay = mixwell.Decay(Fraction(1, 2), Fraction(1), "the lazy flip forgets at once")
        return attrs.evolve(super().evaluate(problem), transfer=decay)


def test_a_bound_is_declined_unless_it_says_how_it_transfers():
    report = mixwell.analyze(Continuous(FLIP), bounds=[Counting(), Forgetful(), Transferring()])
    assert ["no transfer" in (row.declined or "") for row in report.bounds] == [False, True, True]
    assert attrs.astuple(report.mixing_time) == (None, 0.346574)


@attrs.frozen
class Twice:
    inner: object

    @property
    def space(self):
        return self.inner.space

    def step(self, x, draw):
        return self.inner.step(self.inner.step(x, draw), draw)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda chain: mixwell.Lazy(chain, 0.5),
        lambda chain: mixwell.Product(chain, chain),
        lambda chain: mixwell.Metropolis(chain, lambda x: 1 + x),
        lambda chain: mixwell.chain_from_step(lambda x, draw: chain.step(x, draw), start=0),
        lambda chain: Continuous(Twice(chain)),
        mixwell.Reversed,
        Continuous,
        Twice,
    ],
)
def test_no_wrapper_turns_times_into_steps(wrap):
    for use in mixwell.analyze, mixwell.inspect, lambda chain: mixwell.simulate(chain, 50, seed=1):
        with pytest.raises(InputError, match=r"continuous time|discrete time"):
            use(wrap(rates(MACHINE)))


def test_what_needs_steps_is_refused():
    with pytest.raises(InputError, match="leave out --lazy"):
        mixwell.create("rates", file=MACHINE, lazy=0.5)
    with pytest.raises(InputError, match="discrete time"):
        mixwell.count(rates(MACHINE))
    with pytest.raises(InputError, match="has no steps"):
        enumerate_chain(rates(MACHINE))
    with pytest.raises(InputError, match="own unit of time"):
        mixwell.analyze(
            mixwell.create("matrix", file=[[5, 2], [3, 9]], counts=True, continuous=True)
        )


def test_an_inspection_is_in_time():
    found, generator = mixwell.inspect(rates(MACHINE), exact=True), np.array(MACHINE, float)
    assert list(found.stationary.values()) == [Fraction(k, 56) for k in (29, 20, 7)]
    assert list(found.holding_times.values()) == [Fraction(1, k) for k in (3, 5, 7)]
    assert list(found.hitting_times(2).values()) == [1, 1, 0]
    assert found.return_time(2) == Fraction(8, 7)
    assert list(found.visits(0, 2).values()) == [Fraction(5, 7), Fraction(2, 7), 0]
    found = mixwell.inspect(rates(MACHINE), start=0, hitting=2, time=0.3, curves=1, cover=True)
    assert found.gap == pytest.approx(7)
    assert found.eigenvalues == pytest.approx([0, -7, -8])
    assert found.law_at(0.3, 0).array == pytest.approx(expm(0.3 * generator)[0])
    assert found.law_at(1e12, 0).array == pytest.approx(found.stationary.array)
    assert found.hitting_chances(2, 0.3)[0] == pytest.approx(-math.expm1(-0.3))
    assert found.curves(1).distance[4] == pytest.approx(max(distances(MACHINE, 0.2)))
    assert not re.search("step|period", str(found) + mixwell.to_json(found))
    backwards = mixwell.inspect(rates(MACHINE), reverse=True)
    assert backwards.law_at(1e-6, 0)[1] == pytest.approx(1e-6 * 4 * 20 / 29, rel=1e-4)


@pytest.mark.parametrize("listed", [False, True])
def test_runs_follow_the_law_at_a_time(listed):
    from mixwell.engine.draws.sampler import streams_of
    from mixwell.sampling.timed_runs import runner_of

    runner = runner_of(rates(MACHINE), 0, 1e9 if listed else 0)
    assert (runner.jumps is not None) == listed
    runs, streams = runner.rows(*[0] * 3000)[:, None], streams_of(1, 3000)
    runner.advance(runs, streams, 0.05)
    runner.advance(runs, streams, 0.1)
    shares = np.bincount(runs.ravel()) / 3000
    assert shares == pytest.approx(expm(0.15 * np.array(MACHINE))[0], abs=0.025)


def test_the_commands_that_run_take_times():
    chain = rates(MACHINE)
    assert mixwell.simulate(chain, 0.0, start=2) == 2
    assert len(mixwell.trajectory(chain, 0.3, thin=0.1, seed=1)) == 4
    looks = mixwell.trace(chain, 200, thin=0.5, burn=0.5, seed=1)["state"]
    assert np.mean(looks == 0) == pytest.approx(29 / 56, abs=0.06)
    drawn = mixwell.sample(chain, 500, time=0.01, start=2, seed=1)
    assert (drawn.method, drawn.time, drawn.steps) == ("time", 0.01, None)
    assert drawn.states.count(2) / 500 == pytest.approx(math.exp(-0.07), abs=0.04)
    sure = mixwell.sample(chain, 5, method="certified", seed=1)
    assert distances(MACHINE, sure.time)[0] == pytest.approx(0.001, rel=1e-3)
    assert "step" not in mixwell.to_json(sure) + str(sure) + str(drawn)
    with pytest.raises(InputError, match="give --time"):
        mixwell.sample(chain, steps=3)
    assert mixwell.expect(chain, lambda x: x == 2).mean == pytest.approx(1 / 8)
    guess = mixwell.expect(chain, lambda x: x == 2, method="estimate", budget=0.2, seed=1)
    assert guess.mean == pytest.approx(1 / 8, abs=0.02)
    assert "step" not in str(guess)


def test_a_sweep_and_its_pictures_are_in_time():
    found = mixwell.sweep("hypercube", {"dimension": [1, 2]}, continuous=True, bounds="exact")
    assert found.rows[0]["answer_time"] == pytest.approx(math.log(2), rel=1e-5)
    assert mixwell.plots.sweep(found).axes[0].get_ylabel() == "time"
    figure = mixwell.plots.distance(mixwell.analyze(rates(MACHINE), bounds="exact"))
    times, values = figure.axes[0].lines[0].get_data()
    assert values[30] == pytest.approx(max(distances(MACHINE, times[30])))
    assert figure.axes[-1].get_xlabel().startswith("time")


def test_discrete_documents_keep_their_keys():
    chain = mixwell.create("hypercube", dimension=2)
    for result in (
        mixwell.analyze(chain, bounds="exact"),
        mixwell.sample(chain),
        mixwell.prove(chain),
    ):
        assert not re.search('"(time|clock_rate|continuous|transfer)"', mixwell.to_json(result))
        assert '"steps"' in mixwell.to_json(result)


@pytest.mark.parametrize(
    "words",
    [
        "colorings --graph path:2 --colors 4",
        "independent-sets --graph cycle:4 --fugacity 1/2",
        "ising --graph path:3 --beta 0.3",
        "ising --graph path:3 --beta 0.1 --rule swendsen-wang",
        "matchings --graph path:4 --fugacity 1/2",
        "exclusion --graph path:4 --particles 2",
        "spanning-trees --graph cycle:4",
        "shuffle --cards 3 --rule transpositions",
        "shuffle --cards 3 --rule top-to-random",
    ],
)
def test_each_theorem_holds_in_time(words):
    """The runner stops with an error if an upper bound is below the exact time."""
    theorems = [
        entry.name
        for entry in mixwell.discover(only_bundled=True).all("bound")
        if entry.planning.continuous and ".bounds." not in entry.component.__module__
    ]
    report = mixwell.analyze(Continuous(from_words(words), 3), 0.01, bounds=["exact", *theorems])
    times = [row.upper for row in report.bounds if row.name in theorems and row.upper]
    assert min(times) >= report.bound("exact").lower > 0
