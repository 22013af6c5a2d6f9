from fractions import Fraction as F

import attrs
import networkx as nx
import pytest

import mixwell
from mixwell_plugins.couplings import SharedDraws
from mixwell_plugins.metrics import Hamming, PathMetric
from support import finding, from_words

CUBE = from_words("hypercube --dimension 3")


def test_the_two_couplings_for_colourings():
    chain = from_words("colorings --graph cycle:4 --colors 5")
    shared = finding(chain, "path-coupling", coupling="shared-draws", metric="hamming")
    assert shared.details["contraction"] == F(21, 20)
    assert shared.declined
    assert sum(m["probability"] for m in shared.details["counterexample"]["moves_apart"]) == F(
        4, 20
    )
    swapped = finding(chain, "path-coupling", coupling="color-swap", metric="hamming")
    assert (swapped.details["contraction"], swapped.upper) == (F(19, 20), 55)


@pytest.mark.parametrize("coupling", ["shared-draws", "opposite-flips"])
@pytest.mark.parametrize(("hold", "rate"), [(0, F(2, 3)), (F(1, 4), F(3, 4))])
def test_the_hypercube(coupling, hold, rate):
    row = finding(mixwell.Lazy(CUBE, hold), "path-coupling", coupling=coupling)
    assert row.details["contraction"] == rate


def test_a_coupling_built_on_the_lazy_chain_is_not_slowed_twice():
    lazy = mixwell.Lazy(CUBE, F(1, 4))
    assert finding(lazy, "path-coupling", coupling=SharedDraws(lazy)).details["contraction"] == F(
        3, 4
    )


@attrs.frozen
class Copies:
    chain: mixwell.Chain

    def step(self, x, y, draw):
        return (moved := self.chain.step(x, draw)), moved


@pytest.mark.parametrize("words", ["hypercube --dimension 3", "ising --graph path:2 --beta 0.1"])
def test_a_wrong_marginal(words):
    chain = from_words(words)
    row = finding(chain, "path-coupling", coupling=Copies(chain))
    example = row.details["counterexample"]
    assert "wrong marginal" in row.declined
    assert example["side"] == "y"
    assert abs(float(example["coupling"] - example["chain"])) > 1e-3


def test_a_coupling_of_another_chain():
    hot, cold = (from_words(f"ising --graph path:2 --beta {beta}") for beta in ("0.1", "0.1000001"))
    assert "wrong marginal" in finding(cold, "path-coupling", coupling=SharedDraws(hot)).declined


def test_hamming_is_no_path_metric_on_proper_colourings():
    chain = from_words("colorings --graph path:2 --colors 3")
    row = finding(chain, "path-coupling", metric=Hamming(chain, extend=False))
    example = row.details["counterexample"]
    assert (example["distance"], example["path_length"]) == (2, 3)
    assert list(example["x"].values()) == list(example["y"].values())[::-1]


def test_a_metric_that_understates_its_diameter():
    class Modest(Hamming):
        diameter = 1

    assert "diameter" in finding(CUBE, "path-coupling", metric=Modest(CUBE)).declined


def test_a_metric_that_leaves_out_states():
    chain = mixwell.chain_from_step(
        lambda x, draw: draw.integer(2) if x < 2 else x, states=range(3)
    )
    metric = PathMetric(chain, over=mixwell.Listed([0, 1]))
    assert "lacks the chain's state 2" in finding(chain, "path-coupling", metric=metric).declined


def test_weights_rescue_a_star():
    chain = from_words("independent-sets --graph star:5 --fugacity 1/2")
    assert finding(chain, "path-coupling", metric="hamming").declined
    weighted = finding(
        chain, "path-coupling", metric=("weighted-hamming", {"weights": "2,1,1,1,1"})
    )
    assert weighted.details["contraction"] == 1 - (1 - F(2, 3)) / 5
    assert finding(chain, "path-coupling", metric="weighted-hamming").upper <= weighted.upper


@pytest.mark.parametrize("back", [F(7, 2), F(1, 3**40)])
def test_an_asymmetric_path_metric_against_networkx(back):
    chain = from_words("walk --graph cycle:5 --lazy 0.5")
    lengths = {(x, (x + 1) % 5): F(x + 1) for x in range(5)} | {(1, 0): back}
    arcs, metric = (
        nx.DiGraph([(*pair, {"weight": w}) for pair, w in lengths.items()]),
        PathMetric(chain, lengths),
    )
    for x, row in nx.all_pairs_dijkstra_path_length(arcs):
        assert {y: metric.distance(x, y) for y in range(5)} == row
    assert finding(chain, "path-coupling", metric=metric).details["diameter"] == metric.diameter
