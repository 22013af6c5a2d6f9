"""The textbook's identities and inequalities, on random chains of every kind."""

import math
import random
from fractions import Fraction
from itertools import combinations, pairwise, product

import numpy as np
import pytest

import mixwell
import oracle
from mixwell.distributions import optimal_coupling, total_variation
from support import finding, from_matrix, from_words

SEEDS = range(30)
STEPS = 8


def random_chain(seed, wanted=lambda found: True, reversible=False):
    rng = random.Random(seed)
    while True:
        rows = oracle.random_matrix(rng, rng.randint(2, 6))
        if reversible:
            both = np.array(rows) + np.array(rows).T
            rows = (both / both.sum(axis=1, keepdims=True)).tolist()
        if wanted(found := mixwell.inspect(from_matrix(rows), exact=True)):
            return rng, np.array(rows), found


def irreducible(found):
    return found.irreducible


@pytest.mark.parametrize("seed", SEEDS)
def test_distances(seed):
    _, rows, found = random_chain(seed, lambda found: found.stationary)
    curves, law = found.curves(STEPS), found.stationary.array
    d, between = curves.distance, curves.between
    assert (law @ rows == law).all()
    for t in range(STEPS + 1):
        power = np.linalg.matrix_power(rows, t)
        assert d[t] == max(total_variation(row, law).distance for row in power)
        assert between[t] == max(total_variation(*two).distance for two in product(power, repeat=2))
        assert curves.relative[t] == abs(power[:, law > 0] / law[law > 0] - 1).max()
        assert d[t] <= between[t] <= 2 * d[t]
        assert d[t] >= (1 - found.absolute_gap) ** t / 2 - 1e-9
    assert all(later <= earlier for earlier, later in pairwise(d))
    for s, t in product(range(STEPS // 2 + 1), repeat=2):
        assert between[s + t] <= between[s] * between[t]
        assert d[s + t] <= d[s] * between[t]
    floats = mixwell.inspect(found.chain).curves(STEPS)
    assert floats.between == pytest.approx(between, abs=1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_mixing_from_a_given_law(seed):
    rng, rows, found = random_chain(seed, lambda found: found.mixes)
    start = dict(enumerate(oracle.random_matrix(rng, len(rows))[0]))
    eps = rng.choice([Fraction(1, 4), Fraction(1, 2), Fraction(1, 50)])
    law, t = np.array(list(start.values())), 0
    while total_variation(law, found.stationary).distance > eps:
        law, t = law @ rows, t + 1
    assert found.mixing_time(eps, start) == mixwell.Bracket(t, t)
    assert found.curves(t, start).distance[t] <= eps
    each = [found.mixing_time(eps, x).upper for x in range(len(rows))]
    assert max(each) == found.mixing_time(eps).upper


@pytest.mark.parametrize("seed", SEEDS)
def test_reversibility(seed):
    _, rows, found = random_chain(seed, reversible=seed % 3 == 0)
    law = sum(np.array([one.get(x, 0) for x in range(len(rows))]) for one in found.stationary_laws)
    flows = law[:, None] * rows
    assert (law @ rows == law).all()
    assert found.reversible == (flows == flows.T).all() == mixwell.inspect(found.chain).reversible
    assert found.reversible or flows[found.violation] > flows.T[found.violation]
    assert found.laziness == rows.diagonal().min()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gap_of_a_reversible_chain(seed):
    rng, rows, found = random_chain(seed, irreducible, reversible=True)
    law, size, gap = found.stationary.array, len(rows), found.gap
    values = {x: rng.randint(-3, 3) + 7 * (x == 0) for x in range(size)}
    assert found.dirichlet_form(values) / found.variance(values) >= gap - 1e-12
    sets = [list(s) for k in range(1, size) for s in combinations(range(size), k)]
    ratios = [law[s] @ (1 - rows[s][:, s].sum(axis=1)) / law[s].sum() for s in sets]
    phi = min(ratio for ratio, s in zip(ratios, sets, strict=True) if 2 * law[s].sum() <= 1)
    assert found.conductance.ratio == phi
    assert phi**2 / 2 - 1e-12 <= gap <= 2 * phi + 1e-12
    rate, curves = 1 - found.absolute_gap, found.curves(STEPS)
    for t in range(STEPS + 1):
        assert curves.distance[t] <= rate**t * math.sqrt(1 / law.min() - 1) / 2 + 1e-12
        assert curves.relative[t] <= rate**t / law.min() + 1e-12

    lazy, other = mixwell.Lazy(found.chain, 0.5), from_matrix([[1] * size] * size)
    bounds = ["exact", "conductance", "canonical-paths", ("comparison", {"against": other})]
    report = mixwell.analyze(lazy, bounds=[*bounds, "decomposition", "doeblin"])
    steps, logarithm = report.mixing_time.upper, math.log(4 / law.min())
    for row in report.bounds:
        assert row.details.get("least_gap", 0) <= gap / 2 + 1e-12
        assert row.upper >= steps
    assert report.bound("conductance").upper <= math.ceil(2 * logarithm / (phi / 2) ** 2)
    paths = report.bound("canonical-paths")
    assert paths.upper <= math.ceil(paths.details["congestion"] * logarithm)
    for ratio, s in zip(ratios, sets, strict=True):
        assert steps >= (Fraction(3, 4) - law[s].sum()) / (ratio / 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_doeblins_constants(seed):
    _, _, found = random_chain(seed, lambda found: found.mixes)
    details = finding(found.chain, "doeblin").details
    for t, distance in enumerate(found.curves(20).distance):
        assert distance <= details["C"] * details["alpha"] ** t


@pytest.mark.parametrize("seed", SEEDS)
def test_hitting_times(seed):
    rng, rows, found = random_chain(seed, irreducible)
    i, j = rng.sample(range(len(rows)), 2)
    times, law, commute = found.hitting_times(j).array, found.stationary, found.commute_time(i, j)
    assert all(times[x] == (x != j) * (1 + rows[x] @ times) for x in range(len(rows)))
    assert found.return_time(j) == 1 + rows[j] @ times == 1 / law[j]
    assert found.visits(j, i)[j] == law[j] * commute
    there_and_back = found.visits(i, j).array + found.visits(j, i).array
    assert there_and_back.tolist() == [p * commute for p in law.values()]
    assert sum(found.arrivals(0, {i, j}).values()) == 1
    floats = mixwell.inspect(found.chain)
    assert floats.visits(i, j).array == pytest.approx(found.visits(i, j).array, rel=1e-12)
    assert floats.hitting_times(lambda x: x == j).array == pytest.approx(times, rel=1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_absorption(seed):
    _, rows, found = random_chain(seed, lambda found: len(found.closed_classes) > 1)
    late = np.linalg.matrix_power(rows.astype(float), 2**14)
    for members, ends in zip(found.closed_classes, found.absorption, strict=True):
        assert ends.array == pytest.approx(late[:, members].sum(axis=1), abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_cover_times(seed):
    _, rows, found = random_chain(seed, irreducible)

    def step(state, draw):
        return (y := draw.weighted(rows[state[0]].tolist())), state[1] | {y}

    def from_start(x):
        seen = mixwell.chain_from_step(step, start=(x, frozenset([x])))
        return mixwell.inspect(seen).hitting_times(lambda s: len(s[1]) == len(rows)).array[0]

    assert found.cover_time.upper == pytest.approx(max(map(from_start, range(len(rows)))))


@pytest.mark.parametrize(
    ("graph", "truth"), [("cycle:40", 40 * 39 / 2), ("complete:50", 49 * sum(1 / np.arange(1, 50)))]
)
def test_large_cover_times(graph, truth):
    cover = mixwell.inspect(mixwell.create("walk", graph=graph)).cover_time
    assert truth / 2.1 < cover.lower <= truth <= cover.upper
    assert abs(cover.estimate - truth) < 4 * cover.standard_error


@pytest.mark.parametrize("seed", SEEDS)
def test_total_variation_and_its_coupling(seed):
    p, q = oracle.random_matrix(random.Random(seed), 5)[:2]
    found, joint = total_variation(p, q), optimal_coupling(p, q)
    gaps = np.array(p) - q
    assert found.distance == abs(gaps).sum() / 2 == gaps[list(found.event)].sum()
    assert found.distance == max(gaps @ signs for signs in product((-1, 1), repeat=5)) / 2
    table = np.array([[joint.table.get((x, y), 0) for y in range(5)] for x in range(5)])
    assert (table.sum(axis=1).tolist(), table.sum(axis=0).tolist()) == (p, q)
    assert 1 - table.trace() == found.distance
    assert mixwell.law(joint.draw) == joint.table
    assert mixwell.testing.audit_sampler(joint.sample(3000, seed), joint.table, risk=1e-5).passed


def test_the_hypercubes_textbook_values():
    cube = from_words("hypercube --dimension 4")
    found = mixwell.inspect(cube, exact=True)
    assert found.conductance.ratio == Fraction(1, 8)
    assert sorted(set(found.eigenvalues.round(12) + 0)) == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ("hypercube --dimension 3 --hitting 011", "011"),
        ("hypercube --dimension 3 --hitting 0,1,1", "011"),
        ("ising --graph path:2 --beta 1 --hitting '-1 1'", {"0": -1, "1": 1}),
        ("ising --graph path:2 --beta 1 --hitting '{0: -1, 1: 1}'", {"0": -1, "1": 1}),
        ("matchings --graph path:3 --hitting '[[1, 2]]'", [[1, 2]]),
    ],
)
def test_states_as_people_type_them(cli, line, state):
    times = cli(f"inspect {line} --json").json["hitting"]
    assert [entry["state"] for entry in times if entry["steps"] == 0] == [state]


def test_vertices_go_by_name_and_not_by_position(cli, tmp_path):
    (tmp_path / "g.txt").write_text("2 1\n1 0\n0 7\n")
    found = cli("inspect walk --hitting 2 --exact --json --graph", tmp_path / "g.txt").json
    assert {str(e["state"]): e["exact"] for e in found["hitting"]} == {
        "2": "0",
        "1": "5",
        "0": "8",
        "7": "9",
    }
    assert cli("inspect walk --hitting 3 --graph", tmp_path / "g.txt").status == 2
    assert cli("inspect ising --graph path:2 --beta 1 --exact").status == 1


@pytest.mark.parametrize("size", [12, 1_100])
def test_the_frame_the_matrix_and_the_eigenvectors_are_in_one_order(size):
    found = mixwell.inspect(mixwell.create("walk", graph=f"barabasi:{size},3", lazy=0.5), hitting=0)
    frame, matrix = found.to_frame(), found.matrix
    assert frame.stationary.to_dict() == dict(found.stationary)
    assert (frame.hitting - matrix @ frame.hitting).to_numpy()[1:] == pytest.approx(1)
    values, vectors = found.eigenvectors(3)
    assert values[:2] == pytest.approx([1, 1 - found.gap])
    assert matrix @ vectors == pytest.approx(vectors * values, abs=1e-9)
    law = found.eigenvectors(1, left=True)[1][:, 0]
    assert law / law.sum() == pytest.approx(frame.stationary.to_numpy())
