import json
import math
import runpy
from collections import Counter
from fractions import Fraction

import attrs
import numpy as np
import pytest

import mixwell
import odd_steps
import plain_steps as steps
from mixwell import Cells, chain_from_step
from mixwell.report.latex import to_latex
from support import ROOT

EXAMPLE = runpy.run_path(str(ROOT / "docs/examples/corner_flips.py"))
LOCAL = ["influence", "local-coupling"]


def local(chain, **choices):
    return mixwell.analyze(chain, bounds="local-coupling", **choices).bounds[0]


@pytest.mark.parametrize(
    "chain",
    [steps.rods(9), steps.corner_flips(8), steps.tables(4, 4), steps.hypergraph(6), steps.ising(3)],
    ids=["rods", "corner flips", "tables", "hypergraph", "ising"],
)
@pytest.mark.parametrize("hold", [0, 0.5])
def test_small_sizes_agree_with_exact(chain, hold):
    chain = mixwell.Lazy(chain, hold) if hold else chain
    report = mixwell.analyze(chain, bounds=["exact", "local-coupling", "coupon-collector"])
    tau = report.bound("exact").upper
    assert (
        (report.bound("coupon-collector").lower or 0) <= tau <= report.bound("local-coupling").upper
    )


@pytest.mark.parametrize(
    ("chain", "gain"),
    [
        (steps.rods(500), 0.2 / 498),
        (steps.corner_flips(30), (1 - math.cos(math.pi / 30)) / 29),
        (steps.tables(6, 4), 1 / 15),
        (steps.hypergraph(300), 0.2 / 300),
        (steps.ising(8), (1 - 2 * math.tanh(0.5)) / 64),
    ],
    ids=["rods", "corner flips", "tables", "hypergraph", "ising"],
)
def test_the_contraction_is_the_known_one(chain, gain):
    assert float(1 - local(chain).details["contraction"]) == pytest.approx(gain, rel=2e-4)


def test_unpicked_cells_give_a_lower_bound_at_any_size():
    report = mixwell.analyze(steps.rods(1000), bounds=["influence", "coupon-collector"])
    assert 700 < report.mixing_time.lower < report.mixing_time.upper


def test_generated_steps_get_no_false_guarantee():
    given = Counter(one for seed in range(12) for one in odd_steps.trial(seed))
    assert min(given["contraction"], given["closed box"], given["lower bound"]) > 3


def test_values_with_no_order_contract_in_hamming_distance():
    def step(x, draw):
        k = draw.integer(len(x))
        x[k] = 5 * x[k - 1] % 7 if draw.coin(0.9) else draw.integer(7)
        return x

    row = local(chain_from_step(step, start=[0] * 20))
    assert (row.details["metric"], row.details["contraction"]) == ("hamming", Fraction(199, 200))
    assert "does not contract" in local(chain_from_step(step, start=[0] * 20), metric="l1").declined


def test_a_move_of_several_cells_gets_the_best_coupling():
    """To match the outcomes in increasing order would part both cells, and not just one."""

    def step(x, draw):
        pairs = [[(0, 0), (1, 2)], [(0, 2), (2, 0)]][x[2]]
        return [*draw.choice(pairs), draw.integer(2)]

    chain = chain_from_step(step, states=Cells([range(3), range(3), range(2)]))
    row = local(chain, metric=("weighted-hamming", {"weights": [1, 1, 4]}))
    assert row.details["contraction"] == Fraction(1, 4)


def test_differences_around_a_cycle_of_zero_are_refused():
    def step(x, draw):
        """Its two cells are tied, so that no pair is adjacent and every one would contract."""
        if 0 <= (moved := x[0] + draw.choice([-1, 0, 1])) <= 9:
            x[0] = x[1] = moved
        return x

    chain = chain_from_step(step, states=Cells([range(10)] * 2, [(0, 1, 0), (1, 0, 0)]))
    assert "add up to 0" in local(chain).declined


def test_a_ruled_space_takes_only_l1():
    assert "takes the metric l1" in local(steps.tables(4, 4), metric="hamming").declined


def test_a_failing_pair_shows_its_moves():
    proof = mixwell.prove(steps.corner_flips(40), metric=("l1", {"weights": [1] * 41}), budget=0.3)
    assert proof.contraction == 1
    assert "x[2] = -2 but y[2] = 0" in str(proof)
    assert sorted(move["rise"] * 39 for move in proof.counterexample["rises"]) == [-1, 0.5, 0.5]


@pytest.mark.parametrize("chain", [steps.corner_flips(6), steps.tables(3, 2), steps.rods(6)])
def test_l1_gives_the_same_proof_pair_by_pair(chain):
    both = mixwell.analyze(
        chain, bounds=["local-coupling", "path-coupling"], metric="l1", coupling="optimal"
    )
    by_moves, by_pairs = (both.bound(name).details for name in ("local-coupling", "path-coupling"))
    assert float(by_pairs["contraction"]) <= by_moves["contraction"] + 1e-9 < 1


def test_an_authors_chain_coupling_and_metric():
    chain = EXAMPLE["CornerFlips"](16)
    own = {"coupling": EXAMPLE["SamePush"](chain), "metric": EXAMPLE["Area"](chain, 1)}
    # The weights' second difference is −2, and the heaviest is 65.
    assert local(chain, **own).details["contraction"] == 1 - Fraction(1, 65 * 15)


def test_a_metric_of_another_form_is_declined():
    class Squared(EXAMPLE["Area"]):
        def distance(self, x, y):
            return super().distance(x, y) ** 2

    chain = EXAMPLE["CornerFlips"](8)
    assert "one of them with weights" in local(chain, metric=Squared(chain)).declined


@attrs.frozen
class Joint:
    chain: object
    step: object


def pushing(choose):
    def step(x, y, draw):
        i, up, j, other = choose(draw)
        return tuple(EXAMPLE["pushed"]([*x], 1 + i, up)), tuple(
            EXAMPLE["pushed"]([*y], 1 + j, other)
        )

    return step


@pytest.mark.parametrize(
    ("choose", "reason"),
    [
        (lambda d: (i := d.integer(7), up := d.choice([-1, 1]), 6 - i, up), "different moves"),
        (lambda d: (i := d.integer(7), d.choice([-1, 1]), i, 1), "y does not follow"),
        (lambda d: (i := d.integer(7), d.choice([-1, 1]), i, d.choice([-1, 1])), "agree on all"),
    ],
)
def test_false_couplings_are_refused(choose, reason):
    chain = EXAMPLE["CornerFlips"](8)
    assert reason in local(chain, coupling=Joint(chain, pushing(choose))).declined


def test_no_part_of_a_coupling_of_unlike_moves_is_free():
    """Its sides step opposite ways. To charge only the moves that meet would give τ ≤ 21."""

    def moved(x, by):
        return (min(100, max(0, x[0] + by)),)

    chain = chain_from_step(
        lambda x, d: moved(x, d.choice([-1, 0, 0, 1])), states=Cells([range(101)])
    )

    def step(x, y, draw):
        one, other = draw.choice([(-1, 0), (0, -1), (1, 0), (0, 1)])
        return moved(x, one), moved(y, other)

    for metric in "hamming", "l1":
        assert (
            "does not contract" in local(chain, coupling=Joint(chain, step), metric=metric).declined
        )


def test_a_changed_step_is_traced_afresh():
    settings = [{"chance": 0.1}]

    def step(x, draw):
        k = draw.integer(len(x))
        x[k] = x[k - 1] if draw.coin(settings[0]["chance"]) else draw.integer(2)
        return x

    chain = chain_from_step(step, start=[0] * 10)
    assert local(chain).details["contraction"] == Fraction(91, 100)
    settings[0]["chance"] = 0.5
    assert local(chain).details["contraction"] == Fraction(95, 100)


def irrational(x, draw):
    k = draw.integer(len(x))
    x[k] = int(draw.coin(1 / (1 + mixwell.exp(x[k - 1]))))
    return x


@pytest.mark.parametrize(
    "chain",
    [
        mixwell.Lazy(steps.rods(100), 0.5),
        steps.corner_flips(24),
        steps.tables(14, 2),
        chain_from_step(irrational, start=[0] * 60),
    ],
)
def test_certificates_are_checked_with_the_chain_and_without(chain):
    proof = mixwell.prove(chain, metric="l1", budget=0.3)
    document = json.loads(json.dumps(proof.certificate))
    assert document["proof"]["kind"] == "moves"
    assert r"\end{proof}" in to_latex(proof)
    for subject in chain, None:
        assert mixwell.verify(document, chain=subject).steps == proof.steps
        rate = Fraction(document["contraction"])
        bolder = document | {"contraction": str(rate - (1 - rate) / 100)}
        assert not mixwell.verify(bolder, chain=subject).proved
    assert not mixwell.verify(document, chain=steps.rods(30)).proved


@pytest.mark.parametrize(
    "damage",
    [
        lambda seal: seal["values"].__setitem__(3, [0]),
        lambda seal: seal["plans"][-1].update(then=[10**6]),
        lambda seal: seal["plans"][0].update(writes=[7]),
        lambda seal: seal.update(total=1),
        lambda seal: seal.pop("moves"),
    ],
)
def test_damaged_tables_are_rejected(damage):
    document = json.loads(
        json.dumps(mixwell.prove(chain := steps.rods(60), metric="l1").certificate)
    )
    damage(document["seal"])
    assert not np.any([mixwell.verify(document, chain=one).proved for one in (chain, None)])
