"""Each law is seen to fail, with a smallest counterexample."""

import random
from fractions import Fraction
from itertools import count
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell import Result, limits
from mixwell.testing import Violation, audit_sampler, laws
from mixwell_plugins.couplings import SharedDraws
from mixwell_plugins.metrics import Hamming
from mixwell_plugins.spins import Ising
from support import from_words

CUBE = from_words("hypercube --dimension 2")


def variant(base, *arguments, **members):
    return type("Wrong", (base,), members)(*arguments)


def space(**members):
    return variant(mixwell.Listed, range(4), **members)


def turn(x, draw):
    return (x + draw.integer(2)) % 4


def chain(step=turn, on=None, **members):
    return SimpleNamespace(space=on or space(), step=step, **members)


def magnet(**members):
    return variant(Ising, "path:3", 0.5, **members)


def voter(self, site, draw):
    return draw.choice([-1, 1, *site.around])


UNDERSTATED = magnet(update=voter, influence=lambda *_: (0, Fraction(1, 9)))


def metric(**members):
    return variant(Hamming, CUBE, **members)


def coupling(step):
    return SimpleNamespace(chain=chain(), step=step, all_pairs=True)


def bound(**result):
    return SimpleNamespace(evaluate=lambda problem: Result(evidence="proved", **result))


def peeking(x, draw):
    return (x + (draw.integer(2) if hasattr(draw, "wheels") else draw.coin(0.3))) % 4


@mixwell.kernel
def overflowing(x, draw):
    return ((x + 4) * 2**61 * 3 // 2**61 + draw.integer(2)) % 5


class Careless(SharedDraws):
    @mixwell.kernel
    def step(self, x, y, draw):
        k, bit = draw.integer(2), draw.integer(2)
        x[k], y[k] = bit, bit if (x[0] + 1) * 2**62 * 4 else 1 - bit
        return x, y


WRONG = {
    "member-belongs": (space(member=lambda self: 9), 9),
    "lists-its-states-once": (space(states=lambda self: [0, 1, 2, 3, 3, 2]), 2),
    "size-is-not-overstated": (space(least_log_size=lambda self: 2.0), None),
    "extension-contains-it": (space(extension=lambda self: mixwell.Listed([0, 3])), 1),
    "rows-sum-to-one": (chain(lambda x, draw: int(draw.coin(x / 1.5))), 2),
    "randomness-comes-from-draw": (chain(lambda x, draw: x + (random.random() > 2)), 0),
    "steps-stay-in-the-space": (chain(lambda x, draw: 2 * x), 2),
    "target-is-stationary": (chain(weight=lambda x: 1 + (x == 2)), 2),
    "space-is-connected": (chain(lambda x, draw: x ^ draw.integer(2)), 0),
    "sampling-agrees-with-expanding": (chain(peeking), 0),
    "compiling-changes-nothing": (chain(overflowing, mixwell.Listed(range(5))), 0),
    "symmetries-are-true": (chain(on=space(symmetries=lambda self: [lambda x: 3 - x])), 0),
    "order-is-kept": (chain(extremes=lambda: (0, 3), precedes=lambda x, y: x <= y), None),
    "update-is-in-balance-with-the-target": (magnet(update=voter), None),
    "influences-are-not-understated": (UNDERSTATED, None),
    "marginals-follow-the-chain": (coupling(lambda x, y, draw: (turn(x, draw), y)), 0),
    "equal-states-stay-together": (coupling(lambda x, y, draw: (turn(x, draw), turn(y, draw))), 0),
    "only-equal-states-are-at-distance-zero": (
        metric(distance=lambda _, x, y: x[0] ^ y[0]),
        (0, 0),
    ),
    "triangle-inequality-holds": (metric(distance=lambda *a: Hamming.distance(*a) ** 2), (0, 0)),
    "diameter-and-least-distance-hold": (metric(diameter=1), (0, 0)),
    "is-the-path-metric-of-its-pairs": (metric(adjacent=lambda self, x: [(1 - x[0], x[1])]), "00"),
    "geodesics-are-shortest": (metric(geodesic=lambda _, x, y: [x] if x == y else [x, y]), (0, 0)),
    "bulk-distances-agree": (
        metric(distances=lambda _, xs: (np.zeros((len(xs),) * 2, int), 1)),
        (0, 0),
    ),
    "holds-on-periodic": (bound(upper=10**9), None),
    "holds-on-slow": (bound(upper=34), None),
    "holds-on-one-state": (bound(lower=1), None),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_plugin_fails_its_law(name):
    component, smallest = WRONG[name]
    with pytest.raises(Violation) as caught:
        next(law for law in laws(component) if law.name == name)()
    assert caught.value.counterexample.get("x") == smallest
    assert "failed with" not in str(caught.value)


def test_a_coupling_that_compiles_to_something_else():
    with pytest.raises(Violation, match=r"test_wrong_plugins.py:\d+ overflows"):
        laws(Careless(CUBE))[-1]()


def test_every_law_has_a_wrong_plugin():
    right = [
        UNDERSTATED,
        WRONG["order-is-kept"][0],
        from_words("colorings --graph path:2 --colors 3"),
        CUBE,
    ]
    names = {law.name for law in laws(*right, SharedDraws(CUBE), Hamming(CUBE))}
    assert names == {name for name in WRONG if not name.startswith("holds-on")}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("while x:\n        pass\n    return 1", "never ends"),
        ("while draw.coin(1):\n        pass", "never end"),
        ("return random.randrange(2)", "take all randomness from `draw`"),
    ],
)
def test_steps_that_break_the_rules_are_named(cli, tmp_path, monkeypatch, body, message):
    monkeypatch.setattr(limits, "STEP_SECONDS", 0.2)
    (script := tmp_path / "idea.py").write_text(
        f"import random, mixwell\ndef step(x, draw):\n    {body}\n"
        "chain = mixwell.chain_from_step(step, states=[0, 1])\n"
    )
    checked, analysed = cli(f"check {script}:chain --json"), cli(f"analyze {script}:chain --json")
    assert checked.status == 1
    assert any(message in (law["message"] or "") for law in checked.json["laws"])
    assert message in analysed.err + analysed.out


def edges_of(graph):
    return frozenset(map(frozenset, graph.edges))


def test_the_audit_catches_double_edge_swap_and_passes_switch():
    switch = from_words("switch --graph cycle:6")
    graphs = [edges_of(nx.Graph(switch.space.describe(x))) for x in switch.space.states()]

    def swapped(seed):
        return edges_of(nx.double_edge_swap(nx.cycle_graph(6), 15, 10**5, seed))

    verdict = audit_sampler(swapped, graphs, samples=3000)
    assert not verdict.passed
    assert not nx.is_connected(nx.Graph(map(tuple, verdict.oversampled[0].state)))
    assert nx.is_connected(nx.Graph(map(tuple, verdict.undersampled[0].state)))
    assert audit_sampler(
        mixwell.sample(switch, 10_000, steps=50, seed=0).states, switch.space.states()
    ).passed


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (mixwell.StepError("the queue never ends"), "failed"),
        (mixwell.OverBudget("too many draws for today"), "untested"),
    ],
)
def test_the_words_of_an_error_do_not_change_a_verdict(error, status):
    def step(x, draw):
        raise error

    found = mixwell.check(mixwell.chain_from_step(step, states=[0, 1]), bounds="exact")
    statuses = {law.name: law.status for law in found.laws}
    assert (statuses["rows-sum-to-one"], statuses["holds-on-tie"]) == (status, "passed")


def test_the_audit_keeps_its_risk():
    rng, law = np.random.default_rng(0), 0.6 ** np.arange(25)
    draws = (rng.choice(25, 200, p=law / law.sum()).tolist() for _ in range(300))
    assert (
        sum(not audit_sampler(one, dict(enumerate(law)), risk=0.05).passed for one in draws) <= 15
    )


def test_a_sample_outside_the_target():
    numbers = count()
    verdict = audit_sampler(lambda seed: next(numbers) % 4, range(3), samples=40)
    assert (verdict.passed, verdict.strays, verdict.oversampled[0].state) == (False, 10, 3)
