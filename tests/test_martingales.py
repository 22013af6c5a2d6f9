import math
import random
from fractions import Fraction

import networkx as nx
import pytest

import mixwell
import oracle
from mixwell.finite import solve_exactly
from mixwell.martingales import (
    Doob,
    drift,
    edge_exposure,
    gamblers_ruin,
    optional_stopping,
    pattern_wait,
)
from support import from_matrix


def walk(win=Fraction(1, 2)):
    return mixwell.chain_from_step(lambda x, draw: x + 2 * draw.coin(win) - 1, start=0)


@pytest.mark.parametrize(("down", "up"), [(1, 1), (2, 5), (7, 3)])
@pytest.mark.parametrize("win", [Fraction(1, 2), Fraction(1, 3), Fraction(9, 10)])
def test_gamblers_ruin(down, up, win):
    found = optional_stopping(
        walk(win), lambda x: x, per_step=1 - 2 * win, start=0, stop={-down, up}
    )
    assert (found.kind, found.initial, found.final) == ("martingale", 0, 0)
    assert (found.exits[-down], found.mean_time) == gamblers_ruin(down, up, win)
    if 2 * win == 1:
        assert gamblers_ruin(down, up) == (Fraction(up, down + up), down * up)


def test_a_finite_stopping_time_is_not_enough():
    with pytest.raises(mixwell.Declined, match="not enough"):
        optional_stopping(walk(), lambda x: x, start=0, stop={1}, budget=0.1)
    found = optional_stopping(
        walk(), lambda x, t: x * x - t, start=0, stop={1}, limit=9, timed=True
    )
    assert (found.condition, found.kind, found.final) == ("T is bounded", "martingale", 0)


def test_a_chain_that_may_never_stop():
    trap = from_matrix([[0, 1, 1], [0, 1, 0], [0, 0, 1]])
    with pytest.raises(mixwell.Declined, match="reach 2"):
        optional_stopping(trap, lambda x: 0, start=0, stop={1})


@pytest.mark.parametrize("seed", range(60))
def test_the_theorem_on_random_chains(seed):
    rng = random.Random(seed)
    rows, values = oracle.random_matrix(rng, 4), [rng.randint(0, 3) for _ in range(4)]
    chain, slope, limit = from_matrix(rows), rng.choice([-3, 0, 3]), rng.choice([None, 5])
    drifts = [
        sum(map(Fraction.__mul__, row, values)) - f for row, f in zip(rows, values, strict=True)
    ]
    found = drift(chain, values.__getitem__)
    assert list(found.values.values()) == drifts
    assert (found.rises is None, found.falls is None) == (max(drifts) <= 0, min(drifts) >= 0)
    try:
        stop = optional_stopping(
            chain, values.__getitem__, start=0, stop={3}, per_step=slope, limit=limit
        )
    except mixwell.Declined:
        assert slope == 0 or limit is None
    else:
        sign = (stop.final > stop.initial) - (stop.final < stop.initial)
        assert sign == {"=": 0, "≥": 1, "≤": -1}[stop.relation]


def test_a_timed_drift():
    ring = mixwell.create("walk", graph="cycle:4")
    assert drift(ring, lambda x, t: (-1) ** (x + t), times=range(3)).kind == "martingale"
    assert drift(ring, lambda x, t: -t, times=[0]).kind == "supermartingale"


@pytest.mark.parametrize("pattern", ["HH", "HT", "HTH", "abca", "aabaa", ""])
def test_pattern_waits_against_hitting_times(pattern):
    letters = {"H": 0.5, "T": 0.5} if "H" in pattern else {"a": 0.2, "b": 0.5, "c": 0.3}

    def step(seen, draw):
        text = seen + list(letters)[draw.weighted(list(letters.values()))]
        return next(text[k:] for k in range(len(text) + 1) if pattern.startswith(text[k:]))

    times = mixwell.inspect(mixwell.chain_from_step(step, start=""), exact=True).hitting_times(
        pattern
    )
    assert pattern_wait(pattern, letters) == times[""]
    assert times[""] == {"HH": 6, "HT": 4, "HTH": 10}.get(pattern, times[""])


def chromatic_number(graph):
    return next(q for q in range(1, 5) if oracle.colorings(graph, q)[0])


def test_edge_exposure_and_azuma():
    doob = edge_exposure(chromatic_number, 3)
    assert doob.mean == 2
    assert doob.path((1, 1, 1)) == [2, Fraction(9, 4), Fraction(5, 2), 3]
    triangles = edge_exposure(lambda graph: sum(nx.triangles(graph).values()) // 3, 5, 0.3)
    assert triangles.mean == 10 * Fraction(3, 10) ** 3
    for found in doob, triangles, Doob(sum, [{-1: 0.5, 1: 0.5}] * 12):
        for deviation in 0.5, 1, 4, 8:
            assert found.tail(deviation) <= found.azuma(deviation)
    assert Doob(sum, [{-1: 0.5, 1: 0.5}] * 12).tail(12) == Fraction(1, 2**11)


@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("band", [1, 4, 5])
def test_exact_solutions_satisfy_their_equations(band, left):
    rng, size = random.Random(band), 14
    near = [range(max(0, i - band), min(size, i + band + 1)) for i in range(size)]
    rows = [{j: Fraction(rng.randrange(4), 40) for j in row if rng.random() < 0.8} for row in near]
    right = [rng.randrange(5) for _ in rows]
    found = solve_exactly(rows, right, left=left)
    assert {type(x) for x in found} == {Fraction}
    for i in range(size):
        entries = (rows[j].get(i, 0) if left else rows[i].get(j, 0) for j in range(size))
        assert found[i] - sum(p * x for p, x in zip(entries, found, strict=True)) == right[i]


def test_an_exact_solution_with_a_zero_pivot():
    assert solve_exactly([{0: 1, 1: 1}, {0: 1}], [2, 3]) == [-5, -2]


def test_pattern_waits_against_the_plain_sum():
    rng, odds = random.Random(0), {"a": Fraction(3, 2), "b": Fraction(3)}
    for length in [*range(12)] * 20:
        word = "".join(rng.choices("ab", [4, 1], k=length))
        borders = [word[:k] for k in range(1, length + 1) if word.endswith(word[:k])]
        truth = sum(math.prod(map(odds.get, border)) for border in borders)
        assert pattern_wait(word, {"a": "2/3", "b": "1/3"}) == truth
    assert pattern_wait("HT" * 5_000) == (4**5_001 - 4) // 3


@pytest.mark.parametrize(("budget", "kind"), [(5, Fraction), (0.2, float)])
def test_stopping_in_a_strip_falls_back_on_floats(budget, kind):
    def step(x, draw):
        across, along = draw.choice([(1, 0), (-1, 0), (0, 1), (0, -1)])
        return (x[0] + across) % 10, x[1] + along

    strip = mixwell.chain_from_step(step, start=(0, 0))
    found = optional_stopping(
        strip, lambda x: x[1], start=(0, 0), stop=lambda x: x[1] in (-10, 20), budget=budget
    )
    assert (found.kind, found.proved, type(found.mean_time)) == ("martingale", True, kind)
    assert found.mean_time == pytest.approx(2 * 10 * 20, rel=1e-9)
    assert sum(p for x, p in found.exits.items() if x[1] > 0) == pytest.approx(1 / 3, rel=1e-9)
