import gc
import time
from contextlib import suppress
from types import SimpleNamespace

import attrs
import networkx
import pytest

import mixwell
from mixwell import Budget, OverBudget, Problem
from mixwell.budget import check_clock
from mixwell.engine.running.loops import chain_runner
from support import from_words


def test_a_budget_cannot_be_changed_but_can_be_shared():
    budget = Budget(8, print)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        budget.seconds = 1
    assert budget.share(1 / 4) == Budget(2, print)
    assert (budget.at_most(3).seconds, budget.at_most(30).seconds) == (3, 8)


def test_a_view_has_its_own_budget_and_shares_what_is_computed():
    problem = Problem(mixwell.create("hypercube", dimension=6))
    brief = problem.under(problem.budget.share(1e-9))
    with pytest.raises(OverBudget):
        _ = brief.finite
    assert len(problem.finite) == len(brief.finite) == 64
    with pytest.raises(OverBudget):
        _ = brief.finite.exact_rows
    assert problem.finite.exact_rows is brief.finite.exact_rows
    with pytest.raises(OverBudget):
        _ = brief.finite.spectrum.ceiling
    assert problem.finite.spectrum.ceiling == brief.finite.spectrum.ceiling
    assert problem.budget == problem.finite.budget == Budget()


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only when a test moves it, and counts as work unless it `waits`."""

    def spend(seconds, *, waits=False):
        fake.now += seconds
        fake.worked += 0 if waits else seconds

    fake = SimpleNamespace(now=0.0, worked=0.0, spend=spend)
    times = SimpleNamespace(monotonic=lambda: fake.now, process_time=lambda: fake.worked)
    monkeypatch.setattr("mixwell.budget.time", times)
    return fake


def ring(on_step):
    def step(x, draw):
        on_step()
        return (x + draw.choice([-1, 0, 0, 1])) % 10**9

    return mixwell.chain_from_step(step, start=0)


def test_waiting_for_a_core_counts_for_less_than_work(clock):
    with Budget(10).task("work") as progress:
        clock.spend(100, waits=True)
        progress(0.5)
        clock.spend(21, waits=True)
        with pytest.raises(OverBudget, match=r"work was stopped after 30 s$"):
            progress(0.6)
    check_clock()


def test_one_expansion_of_a_step_with_many_draws_can_be_stopped(clock):
    def step(draw):
        clock.spend(0.01)
        return tuple(draw.coin(0.5) for _ in range(14))

    with pytest.raises(OverBudget, match="stopped after 15 s"), Budget().task("checking"):
        mixwell.law(step)
    assert clock.now < 15.1


def test_a_run_can_be_stopped_long_before_its_estimate_would_look(clock):
    with pytest.raises(OverBudget, match="stopped"), Budget().task("running"):
        mixwell.simulate(ring(lambda: clock.spend(0.1)), 10**5)
    assert clock.now < 30


def test_a_whole_analysis_ends_on_time_though_every_piece_overruns(clock):
    # The step is quick when it is measured, so only the clock can notice.
    report = mixwell.analyze(ring(lambda: clock.spend(0.002)))
    assert 15 < clock.now < 30
    assert any("was stopped" in row.declined for row in report.bounds if row.declined)


def test_a_slow_step_is_noticed_and_gets_fewer_runs():
    calls = []
    chain = ring(lambda: calls.append(time.sleep(0.002)))
    mixwell.analyze(chain, budget=0.2)
    # At the estimate of a few microseconds a step, the budget would allow 100,000.
    assert len(calls) < 1_000


def test_a_step_costs_more_for_each_draw_that_it_makes():
    def seconds(cards):
        chain = mixwell.create("shuffle", cards=cards, rule="riffle")
        return chain_runner(chain, chain.space.member()).seconds

    assert seconds(3000) > 50 * seconds(30)


def test_the_laws_are_under_the_clock(clock):
    found = mixwell.check(ring(lambda: clock.spend(0.05)))
    assert clock.now < 110
    assert not found.passed
    assert {one.status for one in found.laws} == {"passed", "untested"}


def test_running_out_of_memory_is_a_refusal():
    def exhaust():
        raise MemoryError

    rows = mixwell.analyze(ring(exhaust), bounds=["exact", "distinguishing"]).bounds
    assert all("ran out of memory" in row.declined and not row.details for row in rows)


def test_no_time_is_quoted_and_no_advice_given_on_a_lower_bound():
    club = mixwell.create("switch", graph=networkx.karate_club_graph())
    for chain in club, ring(lambda: None):
        with pytest.raises(OverBudget) as refusal:
            _ = Problem(chain, budget=Budget(0.05)).finite
        assert "--budget" not in str(refusal.value)
        assert "about" not in str(refusal.value)
    with pytest.raises(OverBudget, match=r"about 10 minutes.*raise --budget"):
        Budget().require(600, "work of a known size")


@pytest.mark.parametrize("bound", ["influence", "distinguishing"])
def test_work_on_every_edge_keeps_to_the_limit_of_memory(bound, monkeypatch):
    monkeypatch.setattr("mixwell.limits.ARRAY_BYTES", 2**20)
    chain = mixwell.create("independent-sets", graph="complete:300", fugacity=0.001)
    assert "memory" in mixwell.analyze(chain, bounds=bound).bounds[0].declined


def test_samples_of_a_slow_step_are_refused_though_its_estimate_fits():
    def step(x, draw):
        time.sleep(0.002)
        return (x + draw.choice([-1, 0, 1])) % 5

    chain = mixwell.chain_from_step(step, states=range(5))
    with pytest.raises(mixwell.Declined, match="such samples would take"):
        mixwell.sample(chain, samples=300, method="certified", budget=2)


@pytest.mark.parametrize(
    "words",
    [
        "ising --graph cycle:6 --beta 0.3",
        "ising --graph cycle:6 --beta 0.3 --lazy 0.5",
        "ising --graph cycle:6 --beta 0.3 --scan systematic",
        "ising --graph cycle:6 --beta 0.3 --region edge",
        "shuffle --cards 6 --rule riffle",
    ],
)
def test_a_path_does_not_depend_on_where_the_clock_cuts_it(words, monkeypatch):
    chain, ends = from_words(words), []
    for seconds in 1e-9, 1e3:
        monkeypatch.setattr("mixwell.engine.running.batches.PIECE_SECONDS", seconds)
        ends.append([mixwell.simulate(chain, 200, seed=k, compiled=False) for k in range(4)])
    assert ends[0] == ends[1]


def test_progress_is_a_share():
    heard = []
    with mixwell.Budget(1, lambda _, share: heard.append(share)).task("work") as progress:
        progress(-1e-9)
        progress(1.5)
    assert heard == [0, 0, 1, None]


def test_the_collectors_settings_are_left_as_they_were():
    was = gc.get_threshold()
    try:
        gc.set_threshold(700, 9, 8)
        with suppress(KeyError), mixwell.Budget().clock("work"):
            assert gc.get_threshold()[0] > 700
            raise KeyError
        assert gc.get_threshold() == (700, 9, 8)
    finally:
        gc.set_threshold(*was)
