"""P-values that need no mixing."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

import mixwell
from mixwell.commands.pvalue.data import state_from_text
from support import from_matrix, from_words


class Drift:
    """On 0 … 7, with a uniform stationary law. It barely moves."""

    space = mixwell.Listed(range(8))

    def step(self, x, draw):
        return min(7, max(0, x + (-1, 0, 1)[draw.weighted((1, 8, 1))]))


class Spike(Drift):
    """Half of the mass is on 1 … 10, each of which falls to 0 in one step."""

    space = mixwell.Listed(range(11))

    def step(self, x, draw):
        return 0 if x else 1 + draw.integer(10)


def assert_valid(p_values):
    for level in 0.1, 0.2, 0.3, 0.5, 0.7:
        assert (np.array(p_values) <= level).sum() <= binom.isf(1e-4, len(p_values), level)


@pytest.mark.parametrize("tail", ["upper", "both"])
def test_data_from_the_null_on_a_chain_that_barely_moves(tail):
    options = {"samples": 9, "spacing": 2, "tail": tail}
    found = [mixwell.pvalue(Drift(), float, start=k % 8, seed=k, **options) for k in range(320)]
    assert_valid([each.p_value for each in found])


def test_the_plain_rank_would_not_be_valid_where_this_is():
    """Every run of one step from a leaf ends lower, so that rank gives the least p half the time."""
    starts = [0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0, 9, 0, 10] * 15
    options = {"samples": 9, "spacing": 1}
    p_values = [
        mixwell.pvalue(Spike(), float, start=x, seed=k, **options).p_value
        for k, x in enumerate(starts)
    ]
    assert_valid(p_values)
    # With no ties at the top, the level is nearly reached.
    assert sum(p <= 0.1 for p in p_values) > 12


@pytest.mark.parametrize("tail", ["upper", "lower"])
def test_data_that_never_moves_ties_with_itself_where_the_terms_cancel(tail):
    """Half of the edges agree, so the energy is 0 but for rounding."""
    up, down = Fraction(11, 10), Fraction(10, 11)
    tables = {(v, v + 1): [[up, down], [down, up]] for v in range(20)}
    frozen = mixwell.create("spin-system", file=tables, lazy=1 - Fraction(1, 10**12))
    options = {"tail": tail, "samples": 19, "spacing": 1, "seed": 1}
    for seed in range(4):
        changes = np.random.default_rng(seed).permutation([0, 1] * 10)
        data = (0, *(changes.cumsum() % 2).tolist())
        assert mixwell.pvalue(frozen, "energy", start=data, **options).p_value == 1


def test_the_spacing_does_not_depend_on_the_data():
    club = mixwell.create("switch", graph=nx.karate_club_graph())
    rewired = nx.empty_graph(34)
    rewired.add_edges_from(club.space.describe(mixwell.simulate(club, 900, seed=1)))
    other, options = mixwell.create("switch", graph=rewired), {"samples": 9, "seed": 1}
    one, two = (mixwell.pvalue(chain, "triangles", **options) for chain in (club, other))
    assert (one.observed, one.spacing) == (45, two.spacing)
    assert one.spacing > 78
    spacings = {mixwell.pvalue(Drift(), float, start=x, **options).spacing for x in (0, 3, 7)}
    assert len(spacings) == 1
    built = (mixwell.chain_from_step(Drift().step, start=x) for x in (0, 4))
    assert {mixwell.pvalue(chain, float, **options).spacing for chain in built} == {100}


def test_a_quick_chain_gives_the_binomial_tail():
    coins = mixwell.create("ising", graph="empty:10", beta=0)
    options = {"start": (1,) * 7 + (-1,) * 3, "spacing": 40, "seed": 1}
    upper, lower, both = (
        mixwell.pvalue(coins, "magnetization", tail=tail, **options)
        for tail in ("upper", "lower", "both")
    )
    assert upper.p_value == pytest.approx(binom.sf(6, 10, 0.5), abs=0.04)
    assert lower.p_value == pytest.approx(binom.cdf(7, 10, 0.5), abs=0.03)
    assert both.p_value == 2 * upper.p_value
    assert (upper.null_mean, upper.null_sd) == pytest.approx((0, 0.1**0.5), abs=0.04)
    assert (upper.evidence, upper.remark) == ("statistical", None)


def test_slow_mixing_is_said_to_cost_power():
    slow = mixwell.pvalue(Drift(), float, start=7, spacing=1, seed=1)
    assert slow.effective_samples < 100
    assert "only the power of a test with" in slow.remark
    frozen = mixwell.pvalue(from_matrix([[1, 0], [0, 1]]), float, start=1, samples=9, spacing=1)
    assert (frozen.p_value, frozen.evidence) == (1, "statistical")
    assert "never changed" in frozen.remark
    halves = from_matrix([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]])
    assert "has not mixed" in mixwell.pvalue(halves, float, start=3, samples=19, seed=1).remark


@pytest.mark.parametrize(
    "chain",
    [
        from_matrix([[1, 2, 1], [1, 1, 2], [2, 1, 1]]),
        from_words("shuffle --cards 4"),
        from_words("shuffle --cards 30"),
        from_words("shuffle --cards 30 --rule riffle"),
        from_words("ising --graph path:3 --beta 1 --scan systematic"),
        mixwell.Product(Drift(), from_words("shuffle --cards 3")),
    ],
)
def test_a_chain_that_is_not_reversible_is_refused(chain):
    with pytest.raises(mixwell.Declined, match="reversib"):
        mixwell.pvalue(chain, lambda x: 0, start=chain.space.member(), spacing=1, budget=1)


def test_a_subclass_loses_the_proof_and_sampled_balance_is_a_condition():
    class Turning(Drift):
        def step(self, x, draw):
            return (x + draw.integer(2)) % 8

    with pytest.raises(mixwell.Declined, match="not reversible"):
        mixwell.pvalue(Turning(), float, start=0)
    deck = from_words("shuffle --cards 14 --rule transpositions")
    found = mixwell.pvalue(deck, lambda x: x[0], start=deck.space.member(), samples=9, spacing=5)
    assert (found.evidence, found.condition) == (
        "conditional",
        "the chain is reversible, which was only sampled",
    )
    lazy = mixwell.Lazy(from_words("spanning-trees --graph grid:5x5"), Fraction(1, 2))
    found = mixwell.pvalue(lazy, "leaves", start=lazy.space.member(), samples=9, spacing=5)
    assert found.evidence == "statistical"


def test_the_command(cli, tmp_path):
    found = cli(
        "pvalue switch --graph grid:4x4 --statistic triangles --tail lower --samples 19 --seed 1 --json"
    ).json
    assert (found["format"], found["observed"]) == ("mixwell.pvalue", 0)
    assert found["p_value"] == (1 + found["extreme"]) / 20
    assert found["null_mean"] > 0 < found["null_sd"]
    (data := tmp_path / "spins.csv").write_text("2,0,1\n1,-1,-1\n")
    (script := tmp_path / "own.py").write_text("def last(x):\n    return x[2]\n")
    magnet = f"pvalue ising --graph path:3 --beta 0.1 --samples 9 --statistic {script}:last"
    assert "= 1, with a p-value" in cli(magnet, "--start", data, "--html", tmp_path / "p.html").out
    assert "p-value" in (tmp_path / "p.html").read_text()
    assert cli(magnet, "--start=1,1,-1", "--json").json["observed"] == -1
    (path := tmp_path / "path.txt").write_text("30 10\n10 20\n")
    (script := tmp_path / "place.py").write_text("def place(x):\n    return x\n")
    walk = f"pvalue walk --graph {path} --statistic {script}:place --samples 9 --spacing 1 --json"
    assert cli(walk, "--start", 20).json["observed"] == 20
    for more, complaint in [
        ("", "--start"),
        ("--start 1,1", "state"),
        ("--start missing.csv", "neither"),
        ("--start 1,1,1 --tail up", "--tail"),
        ("--start 1,1,1 --spacing 0", "--spacing"),
    ]:
        failed = cli(f"{magnet} {more}")
        assert failed.status == 2
        assert complaint in failed.err


def test_a_false_claim_of_reversibility_is_caught():
    class Turning:
        space = mixwell.Reachable(0)

        def step(self, x, draw):
            return (x + draw.integer(2)) % 3

        def weight(self, x):
            return 1

        def reversibility(self):
            return "it looks symmetric"

    with pytest.raises(mixwell.Declined, match="not reversible"):
        mixwell.pvalue(Turning(), statistic=float, start=0, seed=1)
    with pytest.raises(mixwell.testing.Violation, match="way back"):
        [law() for law in mixwell.testing.laws(Turning())]


@pytest.mark.parametrize(
    ("name", "options"),
    [("colorings", {"colors": 3, "rule": "flip"}), ("independent-sets", {"rule": "drag"})],
)
def test_a_model_with_a_step_of_its_own_is_checked_on_its_matrix(name, options):
    chain = mixwell.create(name, graph="path:3", **options)
    found = mixwell.pvalue(chain, sum, start=(0, 1, 0), samples=9, spacing=2, seed=1)
    assert "detailed balance was checked on all" in found.how
    assert found.condition is None


def test_data_on_a_vertex_that_the_chain_lacks_is_named(tmp_path):
    (data := tmp_path / "data.csv").write_text("0,1,2\n1,1,1")
    chain = mixwell.create("ising", graph="path:2", beta=0.1)
    with pytest.raises(mixwell.InputError, match=r"names .2., which is not"):
        state_from_text(chain.space, str(data))
