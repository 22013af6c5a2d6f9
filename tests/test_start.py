"""`analyze --start`: how a start is named, and what is said about it."""

import json
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mixwell
import oracle
from mixwell.start import as_start

HALF = Fraction(1, 2)
WEATHER = pd.DataFrame(
    [[0.9, 0.1, 0], [0.2, 0.7, 0.1], [0, 0.05, 0.95]], *[["dry day", "wet", "snow"]] * 2
)


@pytest.mark.parametrize("side", [5, 20])
def test_a_listed_chain_gets_its_time_from_a_state_or_a_law(side):
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))
    walk, size = mixwell.create("walk", graph=graph, lazy=HALF), side**2
    links = nx.to_numpy_array(graph)
    matrix, units = (np.eye(size) + links / links.sum(axis=1)[:, None]) / 2, np.eye(size)
    worst = oracle.mixing_time_from(matrix, units[0])
    for start, vector in [
        (size // 2 + side // 2, units[size // 2 + side // 2]),
        ({0: "1/3", size - 1: "2/3"}, (units[0] + 2 * units[-1]) / 3),
    ]:
        report, truth = (
            mixwell.analyze(walk, start=start, bounds="exact"),
            oracle.mixing_time_from(matrix, vector),
        )
        assert report.from_start == mixwell.Bracket(truth, truth)
        assert report.answer.steps == report.at_least.steps == truth < worst
        assert report.mixing_time == mixwell.Bracket(worst, worst)
        assert report.bound(report.answer.bound).start == "given"
        assert json.loads(mixwell.to_json(report))["from_start"] == {"lower": truth, "upper": truth}


def test_a_tie_from_a_start_is_settled_on_a_large_chain():
    """One step leaves a chance of exactly ¼ of not having been redrawn."""
    redraw = mixwell.chain_from_step(
        lambda x, draw: (x + 1) % 2 if draw.coin(Fraction(1, 4)) else min(x, 1), states=range(300)
    )
    assert mixwell.analyze(redraw, start=0, bounds="exact").from_start == mixwell.Bracket(1, 1)


def test_a_lower_bound_from_the_worst_start_says_nothing_of_another():
    magnet = mixwell.create("ising", graph="cycle:200", beta=0.1)
    report = mixwell.analyze(magnet, start="all:1", bounds=["influence", "coupon-collector"])
    assert report.mixing_time.lower > 1
    assert report.at_least is None
    assert report.answer.steps == report.mixing_time.upper
    assert "from the state all 1" in str(report)


def test_a_start_that_the_results_do_not_cover_is_refused():
    ring = mixwell.chain_from_step(lambda x, draw: (x + 2 * draw.choice([0, 1])) % 6, start=0)
    assert mixwell.analyze(ring, start=4).from_start.upper == 2
    with pytest.raises(mixwell.InputError, match="never reaches 1 from 0"):
        mixwell.analyze(ring, start=1)
    with pytest.raises(mixwell.InputError, match="never reaches 1 from 0"):
        mixwell.analyze(ring, start=1, bounds="spectral")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("law.csv", "state,probability\ndry day,0.25\nsnow,0.75\n"),
        ("law.csv", "\ufeffdry day;0,25\r\nsnow;0,75\r\nwet;0\r\n"),
        ("law.txt", '# Monday\n"dry day"\t25%\nsnow\t3/4'),
        ("law.csv", "Probability,note,State\n0.25,a,dry day\n0.75,b,snow"),
        ("law.csv", ",0\ndry day,0.25\nsnow,0.75\n"),
        ("law.json", '{"dry day": 0.25, "snow": "3/4"}'),
    ],
)
def test_a_law_in_a_file(name, text, tmp_path):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    space = mixwell.create("matrix", file=WEATHER).space
    series = pd.Series({"snow": 0.75, "dry day": 0.25})
    for given in path, str(path), series:
        assert as_start(space, given).law == {0: Fraction(1, 4), 2: Fraction(3, 4)}


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("1 -1 -1", {(1, -1, -1): 1}),
        ("1\n-1\n-1\n", {(1, -1, -1): 1}),
        ("c,a,b\n-1,1,-1", {(1, -1, -1): 1}),
        ("c,a,b,p\n-1,1,-1,0.5\n1,1,1,0.5", {(1, -1, -1): HALF, (1, 1, 1): HALF}),
        ("1,-1,-1,0.5\n1,1,1,0.5", {(1, -1, -1): HALF, (1, 1, 1): HALF}),
        ('state,p\n"(1, -1, -1)",0.5\nall:1,0.5', {(1, -1, -1): HALF, (1, 1, 1): HALF}),
    ],
)
def test_values_on_vertices_in_a_file(text, law, tmp_path):
    (path := tmp_path / "start.csv").write_text(text)
    space = mixwell.create("ising", graph=nx.path_graph("abc"), beta=0.1).space
    assert as_start(space, path).law == law
    assert as_start(space, {"c": -1, "a": 1, "b": -1}).law == {(1, -1, -1): 1}


def test_two_lines_of_a_law_are_not_taken_for_names_and_values(tmp_path):
    (path := tmp_path / "start.csv").write_text("0,1,0,0.5\n1,0,1,0.5")
    space = mixwell.create("independent-sets", graph="path:3").space
    assert as_start(space, path).law == {(0, 1, 0): HALF, (1, 0, 1): HALF}


def test_a_vertex_goes_by_its_name_and_not_its_position():
    space = mixwell.create("walk", graph=nx.path_graph([7, 0, 1])).space
    assert [list(as_start(space, name).law) for name in (7, "0", "1.0")] == [[0], [1], [2]]
    with pytest.raises(mixwell.InputError, match="is not a state"):
        as_start(space, 2)


@pytest.mark.parametrize(
    ("start", "complaint"),
    [
        ("fog", "'fog' is not a state of this chain; one is dry day"),
        (0, "is not a state"),
        ({"wet": 0.5, "snow": 0.4}, "add up to 9/10"),
        ({"wet": 1.5, "snow": -0.5}, "negative"),
        (pd.Series([0.5, 0.5], ["wet", "wet"]), "wet is given twice"),
        ({}, "add up to 0"),
    ],
)
def test_a_bad_start_is_refused(start, complaint):
    with pytest.raises(mixwell.InputError, match=complaint):
        mixwell.analyze(mixwell.create("matrix", file=WEATHER), start=start)


@pytest.mark.parametrize(
    ("name", "options", "bound"),
    [
        ("ising", {"graph": "complete:4", "beta": 0.2, "field": 1}, "entropy-factorization"),
        ("ising", {"graph": "path:4", "beta": 0.5, "field": 1}, "spectral"),
        ("independent-sets", {"graph": "cycle:6", "fugacity": 0.1}, "least-eigenvalue"),
        ("independent-sets", {"graph": "cycle:6", "fugacity": 0.1}, "sparse-gap"),
    ],
)
def test_a_likely_start_gets_a_better_bound_from_its_own_weight(name, options, bound):
    chain = mixwell.create(name, **options)
    found = mixwell.inspect(chain)
    rare, *_, next_likeliest, likeliest = sorted(found.stationary, key=found.stationary.get)
    for start in {likeliest: 1}, {likeliest: 0.99, next_likeliest: 0.01}:
        report = mixwell.analyze(chain, 0.01, start=start, bounds=bound)
        row = report.bound(f"{bound}/start")
        assert found.mixing_time(0.01, start).lower <= row.upper < report.mixing_time.upper
        assert (report.answer.steps, row.start) == (row.upper, "given")
        truth = np.log(sum(p * p / found.stationary[x] for x, p in start.items()))
        assert truth <= float(row.how.split("= ")[1]) < truth + 2
    assert mixwell.analyze(chain, 0.01, start=rare, bounds=bound).answer.steps >= row.upper


def test_certified_samples_use_the_bound_for_their_own_start():
    chain = mixwell.create("ising", graph="path:4", beta=0.3, field=-1)
    drawn = mixwell.sample(chain, method="certified", seed=1)
    found = mixwell.inspect(chain, eps=0.001)
    assert drawn.steps == found.mixing_time(start="default").upper < found.mixing_time().lower


def test_a_chosen_coupling_is_not_taken_on_trust():
    chain = mixwell.create("ising", graph="path:3", beta=0.3)
    report = mixwell.analyze(
        chain, start="all:1", bounds=[("stationary-copy", {"runs": 20})], coupling="optimal"
    )
    assert report.answer.evidence == "conditional"


def test_the_picture_is_of_the_given_start():
    walk = mixwell.create("walk", graph="path:9", lazy=HALF)
    truth = mixwell.inspect(walk).curves(20, start=4).distance
    for result in mixwell.inspect(walk, start=4), mixwell.analyze(walk, start=4, bounds="exact"):
        figure = mixwell.plots.distance(result)
        assert figure.axes[0].get_ylabel() == "d(t) from the state 4"
        assert figure.axes[0].lines[0].get_ydata()[:9] == pytest.approx(truth[:9])
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_meeting_a_stationary_copy_misses_no_more_often_than_it_says():
    """Here the chance of not having met is the distance itself, ½ × 0.9ᵗ, so τ = 7."""
    chain = mixwell.chain_from_step(
        lambda x, draw: draw.choice([0, 1]) if draw.coin(Fraction(1, 10)) else x, states=[0, 1]
    )
    bounds = [("stationary-copy", {"confidence": "0.8", "runs": 20})]
    reports = (mixwell.analyze(chain, start=0, bounds=bounds, seed=seed) for seed in range(100))
    assert 4 <= sum(report.answer.steps < 7 for report in reports) <= 20
