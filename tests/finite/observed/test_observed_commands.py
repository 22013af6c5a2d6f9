"""What each command says of a chain that was only observed."""

import json
import shlex

import numpy as np
import pytest

import mixwell
from mixwell import plots
from mixwell.compose import Metropolis, Product
from mixwell.io import as_matrix
from mixwell.report.sentences import instance_text
from mixwell.testing import audit_sampler
from observed_chains import (
    mixing_time,
    ring,
    run_of,
    some_chain,
    stationary,
    sticky,
    three_wells,
    wells,
)

TRUTH = np.array([[0.9, 0.1, 0], [0.2, 0.6, 0.2], [0, 0.05, 0.95]])


def seen(runs, **options):
    return mixwell.create("matrix", file=as_matrix(runs, sequences=True, absorbing=True), **options)


def report_on(runs, **options):
    return mixwell.analyze(seen(runs, **options), bounds="exact", budget=5)


@pytest.fixture(scope="module")
def run():
    return run_of(TRUTH, 30_000, np.random.default_rng(0))


def test_the_interval_holds_the_mixing_time_of_the_chain_that_was_observed():
    rng, upper_ends = np.random.default_rng(0), 0
    for _ in range(25):
        matrix = some_chain(rng, most=12)
        if len(set(run := run_of(matrix, int(10 ** rng.uniform(2, 4.3)), rng))) == len(matrix):
            fit, truth = report_on(run).fit, mixing_time(matrix)
            assert fit.lower <= truth <= (fit.upper or truth)
            upper_ends += fit.upper is not None
    assert upper_ends >= 20


def test_the_answer_is_the_interval_and_the_fit_is_an_estimate():
    report = report_on(run_of(sticky(2, 0.8), 10_000, np.random.default_rng(0)))
    assert report.at_least.steps <= 4 <= report.answer.steps <= 4 * report.at_least.steps
    assert (report.at_least.steps, report.answer.steps) == (report.fit.lower, report.fit.upper)
    answer = json.loads(mixwell.to_json(report))["answer"]
    assert (answer["evidence"], answer["confidence"]) == ("statistical", 0.99)
    text = " ".join(str(report).split())
    assert (
        f"fitted matrix needs {report.mixing_time.upper} steps, which is only an estimate" in text
    )
    assert "no fewer" not in text


def test_holding_and_a_lag_change_the_unit(run):
    lazy, strided = report_on(run, lazy=0.75).fit, report_on(run, lag=3)
    assert lazy.lower <= mixing_time(0.75 * np.eye(3) + TRUTH / 4) <= lazy.upper < 6 * lazy.lower
    assert strided.fit.lower <= mixing_time(np.linalg.matrix_power(TRUTH, 3)) <= strided.fit.upper
    assert strided.fit.details["transitions"] == 10_000
    assert f"({3 * strided.fit.upper} observations)" in " ".join(str(strided).split())


def test_a_given_start_gets_only_the_upper_end(run):
    report = mixwell.analyze(seen(run), bounds="exact", start=1)
    assert (report.answer.steps, report.at_least) == (report.fit.upper, None)


def test_counts_get_the_interval_of_their_runs(run):
    counts = np.zeros((3, 3), int)
    np.add.at(counts, (run[:-1], run[1:]), 1)
    table = mixwell.analyze(mixwell.create("matrix", file=counts, normalize=True), bounds="exact")
    assert table.answer == report_on(run).answer
    weights = mixwell.create("matrix", file=counts, normalize=True, counts=False)
    assert mixwell.analyze(weights, bounds="exact").answer.evidence == "numerical"


def test_declared_zeros_narrow_the_interval_and_are_held_against_the_data():
    run = run_of(ring(12), 5_000, np.random.default_rng(0))
    free, declared = report_on(run).fit, report_on(run, possible="cycle:12").fit
    assert free.lower <= declared.lower <= mixing_time(ring(12)) <= declared.upper < free.upper
    for graph, cause in (
        ("path:12", "was seen"),
        ("cycle:13", "never seen"),
        ("path:3", "no vertex"),
    ):
        with pytest.raises(mixwell.InputError, match=cause):
            seen(run, possible=graph)


def test_too_little_data_give_no_upper_end():
    periodic, cut_short = report_on(list("abab")), report_on(list("aabbabaabz"))
    assert (periodic.mixes, periodic.answer, cut_short.answer) == (None, None, None)
    assert "'z' (0 times)" in " ".join(str(cut_short).split())


def test_a_run_in_one_well_says_what_is_assumed():
    text = " ".join(str(report_on(run_of(wells(6, 1e-9), 2_000, np.random.default_rng(0)))).split())
    assert "no states but these 3" in text
    assert "a well that they never reached" in text


def test_runs_that_never_meet_are_the_finding(run):
    apart = [run[:2_000], run[:2_000] + 3]
    for result in report_on(apart), mixwell.inspect(seen(apart)):
        assert str(result).startswith("The runs never meet")
        assert "--largest-component" not in str(result)
    with pytest.raises(mixwell.Declined, match="the runs never meet"):
        mixwell.expect(seen(apart), float)
    assert "may be far slower" in report_on(apart, largest_component=True).notes[-1]


def test_three_wells_seen_by_their_labels_get_a_lag_that_works():
    matrix, well = three_wells()
    run = well[run_of(matrix, 200_000, np.random.default_rng(0))]
    report = report_on(run)
    assert (report.answer, report.at_least) == (None, None)
    lag = report.fit.details["suggested_lag"]
    assert f"--lag {lag}" in report.fit.declined
    fit = report_on(run, lag=lag).fit
    assert (fit.lower - 1) * lag < mixing_time(matrix) <= fit.upper * lag
    with pytest.raises(mixwell.Declined, match="not those of a Markov chain"):
        mixwell.expect(seen(run), float)
    assert "Intervals are withheld" in " ".join(str(mixwell.inspect(seen(run))).split())
    slowest = plots.time_scales(report).axes[0].lines[0].get_ydata()
    assert slowest[-1] > 3 * slowest[0]


def test_other_kinds_of_memory_are_found():
    rng = np.random.default_rng(0)
    hidden = run_of(sticky(2, 0.99), 20_000, rng)
    blurred = 10 * (hidden ^ (rng.random(len(hidden)) < 0.25)) + rng.integers(10, size=len(hidden))
    with_momentum = np.cumsum(2 * run_of(sticky(2, 0.5), 2_000, rng) - 1) % 7
    for run in blurred, with_momentum:
        assert "not those of a Markov chain" in report_on(run).fit.declined


def test_means_the_stationary_law_and_hitting_times_allow_for_the_data(run):
    chain, law = seen(run), stationary(TRUTH)
    mean = mixwell.expect(chain, float)
    assert (mean.evidence, mean.confidence) == ("statistical", 0.95)
    assert mean.interval[0] < law @ [0, 1, 2] < mean.interval[1] < mean.interval[0] + 0.5
    found = mixwell.inspect(chain, hitting=2)
    assert all(low < law[x] < high < low + 0.25 for x, (low, high) in found.intervals().items())
    low, high = found.intervals(2)[0]
    assert low < 25 < high < 2 * low
    stored = json.loads(mixwell.to_json(found))["fit"]["hitting"][0]
    assert stored == {"state": 0, "low": low, "high": high}
    assert f"{found.stationary[0]:.7g}" not in str(found)


@pytest.mark.parametrize(
    "wrap",
    [lambda c: Product(c, c), lambda c: Metropolis(c, lambda x: x + 1)],
    ids=["product", "mh"],
)
def test_no_wrapper_hides_a_fit(wrap, run):
    chain = wrap(seen(run[:2_000]))
    report = mixwell.analyze(chain, bounds="exact")
    assert (report.answer, report.at_least) == (None, None)
    assert "only an estimate" in " ".join(str(report).split())
    assert mixwell.expect(chain, lambda x: 1.0 * (x == 0)).evidence == "conditional"


def test_every_other_command_is_conditional_on_the_fit(run):
    chain = seen(run[:2_000], lag=2, possible="complete:3")
    proof = mixwell.prove(chain)
    certificate = json.loads(json.dumps(proof.certificate))
    results = proof, mixwell.verify(certificate), mixwell.verify(certificate, chain=chain)
    for result in *results, mixwell.sample(chain, 3, seed=0), mixwell.count(chain):
        assert "the fitted matrix is exactly" in result.condition


def test_a_sweep_over_lags_calls_the_fit_an_estimate(run):
    matrix = as_matrix(run, sequences=True)
    one, two = mixwell.sweep("matrix", {"lag": [1, 4]}, file=matrix, bounds="exact").rows
    assert (one["evidence"], one["answer_evidence"]) == ("estimate", "statistical")
    assert two["fit.upper"] == two["answer_steps"] < one["answer_steps"]


def test_no_option_loses_a_value(cli, tmp_path):
    (one := tmp_path / "a.txt").write_text("a b b a a")
    (two := tmp_path / "b c.txt").write_text("b a b")
    instance = cli("analyze matrix --bound exact --json", "--file", one, "--file", two).json[
        "instance"
    ]
    assert "read 2 runs of 3 to 5 observations, over 2 states" in instance["notes"]
    assert shlex.split(instance_text(instance))[:5] == [
        "matrix",
        "--file",
        str(one),
        "--file",
        str(two),
    ]
    for words in (
        "analyze walk --graph cycle:5 --graph cycle:7",
        "analyze walk --graph cycle:5 --eps=0.1 --eps 0.2",
        "sample walk --graph cycle:5 --directed --no-directed",
        "verify proof.json --graph cycle:5 --graph cycle:7",
    ):
        assert "can be given only once" in cli(words).err


@pytest.mark.parametrize("matrix", [sticky(8, 0.8), ring(7, 0.5, 0.5), wells(10, 0.03)])
def test_an_audit_allows_for_a_trace(matrix):
    rng, states = np.random.default_rng(0), range(len(matrix))
    for _ in range(5):
        verdict = audit_sampler(run_of(matrix, 10_000, rng).tolist(), states)
        assert verdict.passed
        assert verdict.spacing > 1
    lopsided = {x: 1 + 9 * (x == 0) for x in states}
    assert not audit_sampler(run_of(matrix, 30_000, rng).tolist(), lopsided).passed


def test_an_audit_thins_no_independent_samples_and_refuses_a_stuck_trace():
    rng = np.random.default_rng(0)
    for size in 2, 30, 3_000:
        law = rng.dirichlet(np.ones(size))
        drawn = rng.choice(size, 3_000, p=law).tolist()
        assert audit_sampler(drawn, dict(enumerate(law))).spacing == 1
    with pytest.raises(mixwell.Declined, match="depend on each other"):
        audit_sampler(run_of(sticky(4, 0.99), 1_000, rng).tolist(), range(4))
