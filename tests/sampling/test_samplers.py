"""Every sampler follows π, by a test that biased ones fail."""

import csv
import json
import math
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from itertools import count, product
from multiprocessing import get_context

import attrs
import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell.engine.draws.sampler import streams_of
from mixwell.engine.running.batches import states_in, unheard
from mixwell.sampling import sample_by_counting
from mixwell.sampling.closing import from_the_past
from mixwell.sampling.envelopes import envelope_of
from mixwell.sampling.from_counters import attempt
from mixwell.testing import audit_sampler
from support import from_words

SAMPLES = 20_000
GRAPH = nx.Graph([(0, 1), (1, 2), (2, 3), (0, 2)])
CASES = [
    ("ising", {"beta": 0.5, "field": 0.2}),
    ("ising", {"beta": -0.4}),
    ("independent-sets", {"fugacity": 2}),
    ("independent-sets", {"fugacity": 0.5, "rule": "drag"}),
    ("potts", {"colors": 3, "beta": 0.7}),
    ("potts", {"colors": 3, "beta": -0.8}),
    ("colorings", {"colors": 5}),
]
WAYS = [{"algorithm": name} for name in ("listing", "elimination", "cftp")] + [
    {"method": "certified"}
]


def fits(states, law):
    return audit_sampler(states, law, risk=1e-4).passed


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_samples_follow_the_oracles_law(name, options, way):
    states, matrix = getattr(oracle, name.replace("-", "_"))(GRAPH, **options)
    drawn = mixwell.sample(mixwell.create(name, graph=GRAPH, **options), SAMPLES, **way, seed=0)
    assert fits(drawn.states, dict(zip(states, oracle.stationary(matrix), strict=True)))


@pytest.mark.parametrize(
    ("words", "way"),
    [
        *(("matchings --graph grid:2x3 --fugacity 2", way) for way in WAYS),
        ("independent-sets --graph grid:2x3 --fugacity 3 --lazy 0.5", {"algorithm": "cftp"}),
        ("switch --graph cycle:6", {"method": "certified"}),
        ("shuffle --cards 4 --rule riffle", {"steps": 20}),
        ("fixed-independent-sets --graph cycle:8 --size 2", {"method": "certified"}),
        ("walk --graph star:5", {}),
    ],
    ids=str,
)
def test_other_chains(words, way):
    chain = from_words(words)
    assert fits(mixwell.sample(chain, SAMPLES, **way, seed=0).states, chain)


def test_a_reducible_chain_is_sampled_by_its_weights():
    chain = from_words("colorings --graph cycle:6 --colors 3")
    assert fits(mixwell.sample(chain, SAMPLES, seed=0).states, chain.space.states())
    with pytest.raises(mixwell.Declined, match="never mixes"):
        mixwell.sample(chain, method="certified", seed=0)


@attrs.frozen
class Sticky:
    """Two steps of [[3/4, 1/4], [1, 0]], which are monotone although one is not."""

    space = mixwell.Listed([0, 1])

    def step(self, x, draw):
        return draw.weighted((13, 3) if x == 0 else (3, 1))

    def extremes(self):
        return 0, 1

    def precedes(self, x, y):
        return x <= y


def forwards(envelope, samples):
    runs, streams = envelope.opened(samples), streams_of(0, samples)
    while (pending := ~envelope.closed(runs)).any():
        some, theirs = runs[pending], streams[pending]
        envelope.runner.advance(some, theirs, 1)
        runs[pending], streams[pending] = some, theirs
    return envelope.block(runs)


def redrawn(envelope, samples):
    runs = envelope.opened(samples)
    for age in count():
        if not (pending := ~envelope.closed(runs)).any():
            return envelope.block(runs)
        some = envelope.opened(pending.sum())
        envelope.runner.advance(some, streams_of(age, len(some)), 2**age)
        runs[pending] = some


def from_one_step_back(envelope, samples):
    return from_the_past(envelope, 1, 10**6, 0, samples, unheard)


@pytest.mark.parametrize(
    ("draw", "right"), [(from_one_step_back, True), (forwards, False), (redrawn, False)]
)
def test_the_same_test_fails_the_tempting_shortcuts(draw, right):
    chain = mixwell.create("independent-sets", graph="path:2", fugacity=1)
    envelope = envelope_of(chain, mixwell.Budget())
    envelope.runner.compiled = True
    assert fits(states_in(draw(envelope, SAMPLES)), chain) == right


def test_any_monotone_chain():
    drawn = mixwell.sample(Sticky(), SAMPLES, algorithm="cftp", seed=0)
    assert fits(drawn.states, {0: 4, 1: 1})


def test_a_false_order_is_refused():
    class Flipping(Sticky):
        extremes = Sticky.extremes

        def step(self, x, draw):
            return draw.weighted((3, 1) if x == 0 else (1, 0))

    with pytest.raises(mixwell.StepError, match="breaks the order"):
        mixwell.sample(Flipping(), algorithm="cftp", seed=0)


def test_a_perfect_sampler_that_runs_out_stops(cli, tmp_path):
    cold = from_words("ising --graph torus:6x6 --beta 0.5")
    with pytest.raises(mixwell.OverBudget, match="bias"):
        from_the_past(envelope_of(cold, mixwell.Budget()), 64, 1000, 0, 50, unheard)
    result = cli(
        "sample ising --graph torus:41x41 --beta -2 --budget 0.5 --seed 0 --out", tmp_path / "s.csv"
    )
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert "did not close" in result.err
    assert "--steps" in result.err


@pytest.mark.parametrize("way", [{"algorithm": "cftp"}, {"steps": 20_000}], ids=str)
def test_one_seed_gives_one_result_on_any_executor(way):
    draw = partial(
        mixwell.sample, from_words("ising --graph torus:12x12 --beta 0.35"), 700, seed=3, **way
    )
    local = draw().samples
    for pool in (
        ThreadPoolExecutor(1),
        ThreadPoolExecutor(5),
        ProcessPoolExecutor(1, get_context("spawn")),
    ):
        with pool:
            assert np.array_equal(draw(executor=pool).samples, local)
    assert not np.array_equal(draw(seed=4).samples, local)
    assert len(np.unique(local, axis=0)) == 700


def test_files_hold_the_same_samples_under_the_users_names(cli, tmp_path):
    (graph := tmp_path / "g.csv").write_text("=1+1,Zoë\nZoë,<b>\n", encoding="utf-8")
    line = f"sample independent-sets --graph {graph} --samples 50 --seed 2"
    printed = cli(f"{line} --json").json
    for suffix in "npy", "csv", "jsonl":
        assert cli(f"{line} --out", tmp_path / f"s.{suffix}").status == 0
    header, *rows = csv.reader((tmp_path / "s.csv").read_text(encoding="utf-8").splitlines())
    lines = list(map(json.loads, (tmp_path / "s.jsonl").read_text().splitlines()))
    assert header == ["'=1+1", "Zoë", "<b>"]
    assert list(lines[0]) == json.loads((tmp_path / "s.npy.json").read_text())["columns"]
    assert list(lines[0]) == ["=1+1", "Zoë", "<b>"]
    for found in (
        np.load(tmp_path / "s.npy"),
        np.array(rows, int),
        [list(x.values()) for x in lines],
    ):
        assert np.array_equal(found, printed["samples"])
    assert cli(line).out.splitlines()[1:] == [",".join(row) for row in rows]


def test_fixed_sets_come_as_occupations(cli):
    found = cli(
        "sample fixed-independent-sets --graph cycle:9 --size 3 --samples 9 --seed 0 --json"
    ).json
    assert np.array(found["samples"]).sum(axis=1).tolist() == [3] * 9


@pytest.mark.parametrize(
    "options",
    [
        "--samples 0",
        "--method steps",
        "--method perfect --steps 3",
        "--out s.txt",
        "--out no/such/s.csv",
    ],
)
def test_bad_options(cli, options):
    result = cli(f"sample hypercube --dimension 3 {options}")
    assert (result.status, result.err.count("\n")) == (2, 1)


@pytest.mark.parametrize(("thin", "draws"), [(1, 60_000), (7, 3_000)])
def test_a_trajectory_follows_the_chain(thin, draws):
    chain = from_words("independent-sets --graph path:3 --fugacity 2")
    states, matrix = oracle.independent_sets(nx.path_graph(3), 2)
    path = states_in(mixwell.trajectory(chain, thin * draws, thin=thin, seed=0))
    after_empty = [y for x, y in zip(path, path[1:], strict=False) if x == states[0]]  # noqa: RUF007
    assert len(path) == draws + 1
    assert fits(
        after_empty, dict(zip(states, np.linalg.matrix_power(matrix, thin)[0], strict=True))
    )


@pytest.mark.filterwarnings("ignore")
def test_arviz_takes_a_trace():
    arviz = pytest.importorskip("arviz")
    magnet = from_words("ising --graph cycle:30 --beta 0.2")
    found = mixwell.trace(
        magnet, 500, {"bond": lambda x: np.mean(x[1:] * x[:-1])}, thin=60, burn=600, seed=0
    )
    assert arviz.rhat(found["bond"]) < 1.02
    assert found["bond"].mean() == pytest.approx(math.tanh(0.2), abs=0.02)


def test_sampling_from_a_noisy_counter_is_exactly_uniform():
    sets = [x for x in product((0, 1), repeat=5) if (1, 1) not in zip(x, x[1:], strict=False)]  # noqa: RUF007
    error = Fraction(1, 20)

    def counter(first):
        return sum(x[: len(first)] == first for x in sets) * (1 + error * (-1) ** (hash(first) % 3))

    law = mixwell.law(partial(attempt, counter, (0, 1), 5, error))
    assert law.pop(None) < Fraction(2, 3)
    assert (sorted(law), len(set(law.values()))) == (sets, 1)
    assert fits(sample_by_counting(counter, (0, 1), 5, error=error, samples=600, seed=0), sets)
    with pytest.raises(mixwell.Declined, match="off by more"):
        sample_by_counting(counter, (0, 1), 5, samples=50, seed=0)


def test_perfect_colorings_of_a_graph_too_large_to_search():
    chain = from_words("colorings --graph regular:3,30000 --colors 20")
    assert mixwell.sample(chain, algorithm="cftp", seed=0).states[0] in chain.space
    with pytest.raises(mixwell.Declined, match=r"at least 10\^\d\d\d"):
        mixwell.sample(from_words("colorings --graph torus:30x30 --colors 5"), algorithm="listing")
