"""Chains made from events, against generators that are written out by brute force."""

import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.sparse import csr_array
from scipy.sparse.linalg import expm_multiply

import mixwell
import rate_oracle as models
from mixwell import Cells, InputError, chain_from_rates

TALLY = iter(range(10**6))
EXCHANGE = [
    ({0: -1, 1: +1}, lambda x: x[0] * (3 - x[0] - x[1] + 1)),
    ({0: +1, 1: -1}, lambda x: x[1] / 4),
]
SPACES = {
    "ranges": (
        [({0: +2}, 0.3), ({0: -1, 1: -1}, lambda x: max(x) + 1), ({1: +1}, sum)],
        [range(4), range(2, 5)],
        (0, 2),
    ),
    "differences": (
        [({0: +1}, 2), ({1: +1}, 1), ({0: -1}, 3), ({1: -2}, lambda x: x[-1])],
        Cells([range(4)] * 2, [(0, 1, 1)]),
        (0, 0),
    ),
    "total": (
        [({0: -1, 1: +1}, lambda x: x == [2, 1] or 0.5), ({0: +1, 1: -1}, 2)],
        Cells([range(4)] * 2, total=3),
        (3, 0),
    ),
    "reached": (EXCHANGE, None, (3, 0)),
}


def generator_of(events, states):
    rows = np.zeros((len(states), len(states)))
    for (x, state), (change, rate) in product(enumerate(states), events):
        moved = tuple(value + change.get(k, 0) for k, value in enumerate(state))
        if moved in states:
            rows[x, states.index(moved)] += rate(list(state)) if callable(rate) else rate
    return rows - np.diag(rows.sum(axis=1))


@pytest.mark.parametrize("name", SPACES)
def test_the_generator_is_that_of_the_events(name):
    events, states, start = SPACES[name]
    chain = chain_from_rates(events, start=start, states=states)
    found = mixwell.inspect(chain)
    assert found.states == {"ranges": 12, "differences": 13}.get(name, 4)
    assert found.matrix.toarray() == pytest.approx(generator_of(events, list(found.finite.states)))
    assert mixwell.simulate(chain, 0) == start == tuple(mixwell.trajectory(chain, 1)[0])


@pytest.mark.parametrize(
    ("events", "states", "cause"),
    [
        (
            [({0: +1}, 1), ({0: -1}, lambda x: x[0])],
            None,
            "may have no limit; give each cell one",
        ),
        ([({0: +1}, lambda x: 2 - x[0])], [range(4)], r"event 0: at x\[0\] = 3, its rate is -1"),
        ([({0: +1}, 1), ({0: -1}, lambda x: 1 / x[0])], [range(4)], "event 1: .* division by zero"),
        ([({0: +1}, lambda x: next(TALLY))], [range(4)], "nothing but"),
        ([({1: +1}, 1)], [range(4)], "changes cell 1"),
        ([(1, {0: +1})], [range(4)], "an event is a pair"),
        ([({0: +1}, 1)], [range(1, 4)], "not among the states"),
        ([({0: +1}, 0)], [range(4)], "no event"),
        ([({0: +1}, float("nan"))], [range(4)], "event 0"),
    ],
)
def test_events_that_make_no_chain_are_refused(events, states, cause, monkeypatch):
    monkeypatch.setattr("mixwell.compose.events._MOST_REACHED", 100)
    with pytest.raises(InputError, match=cause):
        chain_from_rates(events, start=[0], states=states)


def test_a_rate_that_reads_too_much_is_refused():
    with pytest.raises(InputError, match="reads 30 cells"):
        chain_from_rates([({0: +1}, sum)], start=[0] * 30, states=[range(9)] * 30)


def test_the_chance_of_a_limit_is_erlangs():
    ward = models.call_centre(servers=90, room=90)
    weights = np.cumprod([1, *(100 / k for k in range(1, 91))])
    for result in mixwell.analyze(ward, bounds="exact"), mixwell.inspect(ward):
        (limit,) = json.loads(mixwell.to_json(result))["instance"]["limits"]
        assert limit["chance"] == pytest.approx(weights[-1] / weights.sum())
        assert "at x[0] = 90 (numerical)" in result.notes[0]


def test_times_from_a_start_are_the_published_ones():
    for servers, time in (300, 2.7691), (100, 3.0872):
        known = mixwell.inspect(models.call_centre(servers)).mixing_time(start=(0,))
        assert (known.lower, known.upper) == pytest.approx((time, time), abs=6e-5)


def test_a_banded_law_is_the_same_compiled_or_not(monkeypatch):
    found = mixwell.inspect(models.gene(3, 1100))
    truth = expm_multiply(csr_array(found.matrix.T) * 0.5, np.eye(1, found.states, 1000)[0])
    for loading in 0, 1e9:
        monkeypatch.setattr(mixwell.rates, "LOADING", loading)
        assert found.law_at(0.5, (0, 1000)).array == pytest.approx(truth, abs=1e-13)


def test_boxes_give_a_time_and_perfect_samples():
    wards = models.wards(count=2, beds=3)
    report = mixwell.analyze(wards, bounds=["exact", "coalescence"])
    assert (
        report.mixing_time.upper < report.bound("coalescence").upper < 4 * report.mixing_time.upper
    )
    drawn = mixwell.sample(wards, 400, algorithm="cftp", seed=1)
    law = expm(50 * mixwell.inspect(wards).matrix.toarray())[0].reshape(4, 4).sum(axis=1)
    assert np.bincount(drawn.samples[:, 0]) / 400 == pytest.approx(law, abs=0.07)
    assert Fraction(wards.rate) == 2 * (3 + 2 * Fraction(27, 10))


@pytest.mark.parametrize("states", [None, [range(4)]])
def test_a_rate_that_needs_a_real_list_keeps_its_value(states):
    events = [({0: +1}, lambda x: 2 * (x[0] < 3)), ({0: -1}, lambda x: np.log1p(x).sum())]
    weights = np.cumprod([1, *(2 / np.log1p([1, 2, 3]))])
    found = mixwell.expect(mixwell.chain_from_rates(events, start=[0], states=states), sum)
    assert found.mean == pytest.approx(weights @ range(4) / weights.sum())


def test_a_start_that_the_events_never_reach_is_refused():
    chain = mixwell.chain_from_rates([({0: -1}, lambda x: x[0])], start=[3])
    with pytest.raises(mixwell.InputError, match="state"):
        mixwell.sample(chain, time=1, start=(5,))
