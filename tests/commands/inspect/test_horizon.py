"""Laws and hitting chances at a given time, separation, and the time reversal."""

from fractions import Fraction as F

import numpy as np
import pytest

import mixwell
import oracle
from support import from_matrix, from_words

WEIGHTS = np.array([[1, 3, 0, 0], [0, 1, 2, 1], [2, 0, 1, 1], [3, 0, 1, 0]])
CHAIN, MATRIX = from_matrix(WEIGHTS.tolist()), WEIGHTS / 4


@pytest.mark.parametrize(("exact", "time"), [(True, 0), (True, 5), (False, 2), (False, 13)])
def test_against_powers_of_the_matrix(exact, time):
    found, power = mixwell.inspect(CHAIN, exact=exact), np.linalg.matrix_power
    law = found.law_at(time, {0: 0.25, 2: 0.75}).array
    assert law.astype(float) == pytest.approx([0.25, 0, 0.75, 0] @ power(MATRIX, time))
    missed = power(MATRIX[:3, :3], time).sum(axis=1)
    assert found.hitting_chances(3, time).array.astype(float) == pytest.approx([*(1 - missed), 1])
    assert all(type(p) is F for p in law) == exact


def test_a_very_late_time_keeps_its_digits():
    law = mixwell.inspect(CHAIN).law_at(10**15, 0).array
    assert law == pytest.approx(oracle.stationary(MATRIX), rel=1e-12)
    with pytest.raises(mixwell.OverBudget):
        mixwell.inspect(CHAIN, exact=True).law_at(10**15, 0)
    with pytest.raises(mixwell.InputError, match="--time"):
        mixwell.inspect(CHAIN).law_at(-1, 0)


def test_separation_on_the_cube_is_the_chance_of_an_unpicked_coordinate():
    curves = mixwell.inspect(from_words("hypercube --dimension 3"), exact=True).curves(7)
    unpicked = [3 * F(2, 3) ** t - 3 * F(1, 3) ** t + (t == 0) for t in range(8)]
    assert curves.separation == unpicked


def test_the_reversal():
    backwards, law = mixwell.Reversed(CHAIN), oracle.stationary(MATRIX)
    rows = [[mixwell.transitions(backwards, x).get(y, 0) for y in range(4)] for x in range(4)]
    assert np.array(rows, float) == pytest.approx(MATRIX.T * law / law[:, None])
    assert mixwell.transitions(mixwell.Reversed(backwards), 0) == {0: F(1, 4), 1: F(3, 4)}
    with pytest.raises(mixwell.Declined, match="irreducible"):
        mixwell.Reversed(from_matrix([[1, 1], [0, 1]]))


def test_an_irrational_reversal_says_that_it_is_rounded():
    sweeps = from_words("ising --graph path:3 --beta 0.4 --field 0.2 --scan systematic")
    found = mixwell.inspect(sweeps, reverse=True)
    assert "rounded" in found.notes[-1]
    # The graph is symmetric, so the reversal is the same sweep from the other end.
    forwards = mixwell.inspect(sweeps).law_at(1, (1, -1, -1))
    for state, p in found.law_at(1, (-1, -1, 1)).items():
        assert p == pytest.approx(forwards[state[::-1]])
    with pytest.raises(mixwell.Declined, match="--exact"):
        mixwell.inspect(sweeps, reverse=True, exact=True)


def test_the_command(cli):
    line = "inspect shuffle --cards 3 --start 0,1,2 --hitting 2,0,1 --time 1 --exact --json"
    for more, chance in ("", "0"), (" --reverse", "1/3"):
        found = cli(line + more).json
        assert found["instance"]["chain"] == "shuffle"
        assert {str(e["state"]): e["exact"] for e in found["law"]}["[2, 0, 1]"] == chance
        assert {str(e["state"]): e["exact"] for e in found["hitting_chances"]}[
            "[0, 1, 2]"
        ] == chance
    assert cli("inspect shuffle --cards 3 --time 1").status == 2
