"""Cases on which floating point, used carelessly, goes wrong."""

import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse.linalg

import mixwell
from mixwell.finite import spectrum
from mixwell.finite.hitting import first_passage as passage
from support import finding, from_words


def matrix(rows):
    return mixwell.create("matrix", file=rows)


@pytest.mark.parametrize(
    ("a", "steps"),
    [("0.1", 4), ("0.01", 35), ("0.001", 347), ("0.99", 35), ("0.25", 1), ("1e-9", 346_573_590)],
)
def test_two_states(a, steps):
    a = Fraction(a)
    report = mixwell.analyze(matrix([[1 - a, a], [a, 1 - a]]))
    assert report.mixing_time == mixwell.Bracket(steps, steps)


def test_zero_eigenvalues_do_not_mean_mixed():
    shift = mixwell.chain_from_step(
        lambda x, draw: (2 * x + draw.integer(2)) % 64, states=range(64)
    )
    found = mixwell.inspect(shift)
    assert found.eigenvalues.tolist() == [1] + [0] * 63
    assert (found.absolute_gap, found.mixing_time().upper) == (1, 6)


@pytest.mark.parametrize("e", [1e-15, 1e-17])
def test_nearly_uncoupled_blocks(e):
    rows = [[0.5, 0.5, 0, 0], [0.5, 0.5 - e, e, 0], [0, 3 * e, 0.5 - 3 * e, 0.5], [0, 0, 0.5, 0.5]]
    found = mixwell.inspect(matrix(rows))
    assert found.stationary.array == pytest.approx(np.array([3, 3, 1, 1]) / 8, rel=1e-12)
    assert found.hitting_times(2)[0] == pytest.approx(2 / e, rel=1e-9)


def test_a_drifting_path():
    def step(x, draw):
        return min(199, max(0, x - 1 + draw.weighted([1, 10, 9])))

    found = mixwell.inspect(mixwell.chain_from_step(step, states=range(200)))
    assert found.eigenvalues[1] == pytest.approx(0.799963, abs=1e-6)
    assert found.mixing_time() == mixwell.Bracket(516, 516)


def test_two_extreme_laws():
    found = mixwell.inspect(
        matrix([[1, 0, 0, 0], [0.25, 0.25, 0.5, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    )
    assert (found.mixes, found.stationary, found.classes) == (False, None, [[0], [1], [2, 3]])
    assert list(map(dict, found.stationary_laws)) == [{0: 1}, {2: 0.5, 3: 0.5}]
    assert [ends[1] for ends in found.absorption] == pytest.approx([1 / 3, 2 / 3])
    assert found.hitting_times(0)[1] == math.inf


def test_transient_states_still_mix():
    found = mixwell.inspect(matrix([[0, 1, 0], [0.5, 0, 0.5], [0, 0, 1]]), hitting=2)
    assert (found.mixes, found.hitting.array.tolist()) == (True, [4, 3, 0])


def test_tiny_exits():
    found = mixwell.inspect(matrix([[1, 1e-20, 3e-20], [0, 1, 0], [0, 0, 1]]))
    assert found.absorption[0][0] == pytest.approx(0.25, rel=1e-14)


def test_one_state(cli, tmp_path):
    assert mixwell.analyze(matrix([[1]])).mixing_time == mixwell.Bracket(0, 0)
    found = cli("inspect walk --graph empty:1 --hitting 0 --start 0 --cover --curves 1 --json").json
    assert (found["absolute_gap"], found["cover_time"]["upper"]) == (1, 0)


def test_solvers_that_do_not_converge_give_no_number(monkeypatch):
    monkeypatch.setattr(passage, "conjugate_gradients", lambda matrix, right, *_: right)
    monkeypatch.setattr(scipy.sparse.linalg, "gcrotmk", lambda system, right, **_: (right, 0))
    monkeypatch.setattr(spectrum, "lanczos_ends", lambda *_: None)
    chain = from_words("walk --graph regular:5,9000")
    found = mixwell.inspect(chain, hitting=0, budget=3)
    assert (found.summary["hitting"], found.summary["absolute_gap"]) == (None, None)
    assert "converged" in found.summary["declined"]["hitting"]
    assert finding(chain, "spectral", budget=3).declined


@pytest.mark.parametrize(
    ("graph", "far", "steps"), [("path:3000", 2999, 2999**2), ("complete:500", 1, 499)]
)
def test_large_hitting_times_against_closed_forms(graph, far, steps):
    found = mixwell.inspect(mixwell.create("walk", graph=graph))
    assert found.hitting_times(0)[far] == pytest.approx(steps, rel=1e-7)
    assert found.visits(far, 0).array.sum() == pytest.approx(steps, rel=1e-7)


def test_a_large_chain_that_is_not_reversible():
    def step(x, draw):
        return (3 * x + draw.weighted([1, 2, 4])) % 1000

    found = mixwell.inspect(mixwell.chain_from_step(step, states=range(1000)))
    dense = found.finite.matrix.toarray()
    truth = np.linalg.solve(np.eye(999) - dense[1:, 1:], np.ones(999))
    assert found.hitting_times(0).array[1:] == pytest.approx(truth, rel=1e-7)
    assert not found.reversible


def test_a_large_chain_needs_no_dense_matrix():
    found = mixwell.inspect(from_words("colorings --graph cycle:11 --colors 4"))
    assert (found.states, round(found.absolute_gap, 8)) == (177_144, 0.01979319)


@pytest.mark.parametrize(("size", "odds", "state"), [(20, 10**20 - 1, 2), (700, 1, 60)])
def test_tiny_masses_of_a_chain_that_is_not_reversible(size, odds, state):
    def step(x, draw):
        return (x + 1) % size * draw.weighted([odds, 1])

    chain = mixwell.chain_from_step(step, states=range(size))
    truth = (1 + odds) ** (state + 1) / odds
    assert mixwell.inspect(chain).return_time(state) == pytest.approx(truth, rel=1e-9)
    if size > 600:
        with pytest.raises(mixwell.Declined, match="smallest"):
            mixwell.inspect(chain, budget=0.15).return_time(state)


def test_a_law_whose_smallest_masses_are_out_of_reach_is_given_with_its_error():
    def step(x, draw):
        return (x + 1) % 12_000 * draw.integer(2)

    found = mixwell.inspect(mixwell.chain_from_step(step, states=range(12_000)))
    assert 0 < found.stationary_error < 1e-6
    assert found.stationary[3] == pytest.approx(1 / 16, abs=found.stationary_error)
    assert found.return_time(3) == pytest.approx(16)
    with pytest.raises(mixwell.Declined, match=r"limit of 4 GB$"):
        found.return_time(5_000)
