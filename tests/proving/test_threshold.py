import math
from fractions import Fraction

import pytest

import mixwell
from support import SHARED, needs_shared


def test_ising_on_the_torus_stops_where_four_influences_reach_one(cli):
    found = cli("threshold ising --graph torus:32x32 --vary beta --json").json
    assert found["value"] == math.floor(math.atanh(0.5) / 2 * 1e4) / 1e4
    assert found["textbook"] == pytest.approx(math.atanh(1 / 4))


def test_independent_sets_on_a_star_follow_the_spectral_radius():
    found = mixwell.threshold("independent-sets", vary="fugacity", graph="star:17")
    assert (found.value, found.beyond) == (Fraction("0.3333"), Fraction("0.3334"))
    assert found.textbook == pytest.approx(1 / 15)


def test_a_named_coupling_has_its_own_threshold():
    options = {"vary": "colors", "graph": "path:2"}
    assert mixwell.threshold("colorings", coupling="shared-draws", **options).value == 4
    assert mixwell.threshold("colorings", coupling="color-swap", **options).value == 3


@needs_shared
@pytest.mark.parametrize(
    ("graph", "most", "textbook"), [("anna.col", 73, 143), ("as20graph.txt", 1460, 2917)]
)
def test_colors_on_real_graphs(graph, most, textbook):
    found = mixwell.threshold("colorings", vary="colors", graph=SHARED / "data" / graph)
    assert (found.value, found.textbook) == (most, textbook)


@needs_shared
def test_ising_on_a_real_graph():
    found = mixwell.threshold("ising", vary="beta", graph=SHARED / "data/as20graph.txt")
    assert found.value >= 0.0215
    assert found.textbook == pytest.approx(0.00069, abs=5e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("colorings --graph cycle:5 --vary color", "did you mean colors"),
        ("colorings --graph cycle:5 --vary colors --colors 4", "leave it out"),
        ("colorings --vary colors", "needs --graph"),
        ("colorings --graph cycle:5 --vary colors --eps 2", "--eps"),
    ],
)
def test_bad_input(cli, line, cause):
    result = cli(f"threshold {line}")
    assert result.status == 2
    assert cause in result.err
