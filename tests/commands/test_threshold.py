import math
from fractions import Fraction

import pytest

import mixwell
from support import SHARED, needs_shared


def test_ising_on_the_torus_reaches_the_threshold_of_the_tree(cli):
    found = cli("threshold ising --graph torus:32x32 --vary beta --json").json
    assert found["value"] == math.floor(math.atanh(1 / 3) * 1e4) / 1e4
    assert found["textbook"] == pytest.approx(math.atanh(1 / 4))


def test_hamming_distance_stops_where_four_influences_reach_one():
    found = mixwell.threshold("ising", vary="beta", graph="torus:5x5", metric="hamming")
    assert float(found.value) == math.floor(math.atanh(0.5) / 2 * 1e4) / 1e4
    assert not found.over_budget


def test_a_contraction_that_was_rounded_up_to_1_is_no_limit():
    # On a cycle the influences add up to tanh 2β, which is under 1 at every β.
    found = mixwell.threshold("ising", vary="beta", graph="cycle:10")
    assert found.limit is None
    assert "rounded" in found.reason


def test_a_value_over_the_budget_is_not_a_failure():
    options = {"max_degree": 1, "coupling": "shared-draws", "budget": 0.1}
    found = mixwell.threshold("colorings", vary="colors=4..9", **options)
    assert found.over_budget == ("local-coupling",)
    assert "over the budget" in str(found).splitlines()[0]
    assert f"At {found.beyond} it is unknown" in str(found)


def test_independent_sets_on_a_star_follow_the_spectral_radius():
    found = mixwell.threshold("independent-sets", vary="fugacity", graph="star:17")
    assert (found.value, found.beyond) == (Fraction("0.3333"), Fraction("0.3334"))
    assert found.textbook == pytest.approx(1 / 15)


def test_a_named_coupling_has_its_own_threshold():
    options = {"vary": "colors", "graph": "path:2"}
    assert mixwell.threshold("colorings", coupling="shared-draws", **options).value == 4
    assert mixwell.threshold("colorings", coupling="color-swap", **options).value == 3


def test_proofs_are_found_between_a_failure_and_a_value_over_the_budget():
    # Under shared draws Δ = 1 needs 4 colours. The ladder goes from 3 to 6, which has too many cases.
    options = {"max_degree": 1, "coupling": "shared-draws", "budget": 0.1}
    beyond = mixwell.create("colorings", colors=6, max_degree=1)
    assert "budget" in mixwell.prove(beyond, coupling="shared-draws", budget=0.1).reason
    found = mixwell.threshold("colorings", vary="colors", **options)
    assert (found.value, found.beyond) == (4, 3)


@needs_shared
@pytest.mark.parametrize(
    ("graph", "most", "textbook"), [("anna.col", 73, 143), ("as20graph.txt", 1460, 2917)]
)
def test_colors_on_real_graphs(graph, most, textbook):
    found = mixwell.threshold("colorings", vary="colors", graph=SHARED / "data" / graph)
    assert (found.value, found.textbook) == (most, textbook)


@needs_shared
def test_ising_on_a_real_graph():
    found = mixwell.threshold("ising", vary="beta=0.01..0.025", graph=SHARED / "data/as20graph.txt")
    # Influences end at 0.0215.
    assert found.value == Fraction("0.025")
    assert found.textbook == pytest.approx(0.00069, abs=5e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("colorings --graph cycle:5 --vary color", "did you mean colors"),
        ("colorings --graph cycle:5 --vary colors --colors 4", "leave it out"),
        ("colorings --graph cycle:5 --vary colors=9..3", "to a larger one"),
        ("colorings --graph cycle:5 --vary colors=1.5..3", "whole number"),
        ("colorings --graph cycle:5 --vary colors=4", "LOW..HIGH"),
        ("colorings --vary colors", "needs --graph"),
        ("colorings --graph cycle:5 --vary colors --eps 2", "--eps"),
    ],
)
def test_bad_input(cli, line, cause):
    result = cli(f"threshold {line}")
    assert result.status == 2
    assert cause in result.err


VOTER = """
from fractions import Fraction
import mixwell

@mixwell.component
class Voter(mixwell.SiteChain):
    '''Is 1 with chance 1/2 + pull × (neighbours at 1 − neighbours at 0)/2.'''

    graph: mixwell.Graph
    pull: Fraction
    scale: int = 1
    noise: int = 0
    values = (0, 1)

    def __attrs_post_init__(self):
        if self.noise and self.pull > 0.9:
            raise ValueError("too strong")

    def update(self, site, draw):
        lead = sum(2 * value - 1 for value in site.around)
        return int(draw.coin(Fraction(1, 2) + self.pull * self.scale * lead / 2))

    @staticmethod
    def textbook_limits(graph, scale, **_):
        return {"pull": (Fraction(1, scale * graph.max_degree), "most", "pull × scale < 1/Δ")}
"""


@pytest.fixture
def voter(tmp_path):
    (tmp_path / "voter.py").write_text(VOTER)
    return f"{tmp_path / 'voter.py'}:Voter"


@pytest.mark.parametrize("options", [{}, {"noise": 1}])
def test_values_with_no_chain_are_passed_over(voter, options):
    # Each of two neighbours has the influence `pull`, and past 1/2 a probability passes 1.
    found = mixwell.threshold(voter, vary="pull", graph="cycle:5", **options)
    assert (found.value, found.beyond) == (Fraction("0.4999"), Fraction(1, 2))


def test_a_range_may_hold_negative_values(voter, cli):
    found = cli(f"threshold {voter} --graph cycle:5 --vary pull=-3..3 --json").json
    assert (found["value"], found["side"]) == (0.4999, "most")
    found = mixwell.threshold("ising", vary="beta=-1..0.1", graph="torus:9x9", field=0)
    assert (found.value, found.side) == (Fraction("-0.3465"), "least")
    found = mixwell.threshold("colorings", vary="colors=20..30", graph="star:10")
    assert (found.value, found.beyond) == (20, None)


def test_the_textbook_sees_defaults_and_is_silent_on_options_that_it_ignores(voter):
    def textbook(**options):
        return mixwell.threshold(voter, vary="pull=0..0.1", graph="cycle:5", **options).textbook

    assert (textbook(), textbook(scale=2), textbook(lazy=0.5)) == (0.5, 0.25, 0.5)
    assert (textbook(noise=0), textbook(noise=1)) == (0.5, None)
