"""A local chain is asked once, and both its runs and its proofs rest on what it said."""

import copy
import random
from fractions import Fraction as F
from functools import cached_property

import attrs
import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell import LocalChain, analyze, prove, simulate
from mixwell.sampling.timed_runs import runner_of
from sealed.authors import WithBonds, catching, matching
from support import finding


def site_chain(update, graph="cycle:8", **members):
    members = {"graph": mixwell.as_graph(graph), "values": (0, 1), "compiles": False, **members}
    return type(
        "Own", (mixwell.SiteChain,), {"update": update, "__module__": __name__, **members}
    )()


def voter():
    class Voter(mixwell.SiteChain):
        graph, values = mixwell.as_graph("barabasi:30,1"), (0, 1)
        unordered = True

        def noise(self):
            return 0.9

        def update(self, site, draw):
            return draw.integer(2) if draw.coin(self.noise()) else draw.choice(site.around)

    return Voter(), ["noise", "update"]


def gas():
    class Gas(mixwell.RegionChain):
        graph, values, region = mixwell.as_graph("cycle:30"), (0, 1), "edge"

        def odds(self, patch, cell):
            return 3, 1 + sum(patch.around(cell))

        def redraw(self, patch, draw):
            for cell in range(patch.size):
                patch.set(cell, draw.weighted(self.odds(patch, cell)))

    return Gas(), ["odds", "redraw"]


def magnet():
    class Magnet(mixwell.Model):
        def bond(self, a, b):
            return 5 + a * b

        @property
        def target(self):
            return mixwell.Pairwise(
                mixwell.as_graph("cycle:30"), (-1, 1), lambda a, b: self.bond(a, b)
            )

    return Magnet(), ["bond", "target"]


@pytest.mark.parametrize("make", [voter, gas, magnet])
def test_once_sealed_the_authors_methods_are_not_needed(make):
    def outcomes(chain, ways):
        paths = [simulate(chain, 300, seed=seed, compiled=way) for seed in (1, 2) for way in ways]
        return prove(chain).steps, paths

    def broken(*_):
        raise AssertionError("the author's code was called")

    (steps, paths), (chain, methods) = outcomes(make()[0], [False, False]), make()
    assert mixwell.seal_of(chain)
    for name in methods:
        setattr(type(chain), name, broken)
    assert steps
    assert outcomes(chain, [False, True]) == (steps, paths)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("make", [voter, gas])
def test_the_seal_takes_the_path_of_the_authors_code(make, compiled, monkeypatch):
    sealed = simulate(make()[0], 500, seed=1, compiled=False)
    monkeypatch.setattr("mixwell.compose.asking._CASES_AT_ONCE", 0)
    chain = make()[0]
    assert len(mixwell.seal_of(chain).cases.trees) == 1
    assert simulate(chain, 500, seed=1, compiled=compiled) == sealed


@pytest.mark.parametrize("compiled", [False, True])
def test_unordered_neighbours_come_in_increasing_order(compiled):
    def update(self, site, draw):
        rising = 1
        for k in range(1, len(site.around)):
            rising &= site.around[k - 1] <= site.around[k]
        return draw.integer(20) if rising else 99

    chain = site_chain(update, "complete:40", values=range(20), unordered=True, compiles=True)
    assert len(set(simulate(chain, 400, seed=1, compiled=compiled))) > 5


@pytest.mark.parametrize(("update", "truth"), [(matching, 5_563), (catching, 5_565)])
def test_an_update_gets_a_real_list(update, truth):
    chain = site_chain(lambda _, site, draw: update(site, draw, F(999, 1000)))
    assert finding(chain, "exact").upper == truth
    assert truth <= finding(chain, "influence").upper < 20 * truth


def test_a_target_weighs_a_state_by_its_own_factors():
    target = WithBonds(mixwell.as_graph("cycle:6"), (0, 1), mixwell.Alike(F(11, 10)))
    plain = mixwell.Pairwise(target.graph, (0, 1), mixwell.Alike(22))
    own, true = (LocalChain(mixwell.chain_from_target(t), region="edge") for t in (target, plain))
    truth = finding(true, "exact").upper
    assert finding(own, "exact").upper == truth <= finding(own, "entropy-factorization").upper


def test_a_wrapped_drag_is_still_a_drag():
    drag = mixwell.create("independent-sets", graph="path:2", fugacity=1000, rule="drag")
    assert mixwell.transitions(LocalChain(drag), (1, 0)) == mixwell.transitions(drag, (1, 0))
    paths = nx.disjoint_union_all([nx.path_graph(3)] * 20)
    many = LocalChain(mixwell.create("independent-sets", graph=paths, fugacity=100, rule="drag"))
    middles = mixwell.sample(many, 200, seed=1).samples[:, 1::3]
    assert middles.mean() == pytest.approx(100 / 10301, abs=0.005)
    with pytest.raises(mixwell.InputError, match="need not keep this model's target"):
        LocalChain(drag, scan="systematic")


def test_a_space_that_lacks_its_member_is_refused():
    @attrs.frozen
    class Covers(mixwell.Assignments):
        def compatible(self, first, second):
            return first + second > 0

    def update(self, site, draw):
        return 1 if 0 in site.around else draw.weighted((1, 100))

    space = cached_property(lambda self: Covers(self.graph, self.values))
    for command in analyze, mixwell.sample, mixwell.count:
        with pytest.raises(mixwell.StepError, match="not in the space"):
            command(site_chain(update, "complete:60", space=space))


def cooling(self, site, draw):
    self.calls += 1
    return draw.weighted([1, (1 + self.calls // 2000) ** sum(site.around)])


def logging(self, site, draw):
    self.log.append(site.value)
    return draw.integer(2) if len(self.log) < 10**4 else site.value


IMPURE = {
    "changes `calls`": cooling,
    "changes `log`": logging,
    "changes `rng`": lambda self, site, draw: draw.integer(2) * (self.rng.random() > 1e-9),
    "calls a random generator": lambda _, site, draw: draw.integer(2) * (random.random() > 1e-9),
    "does not do the same twice": lambda _, site, draw: random.SystemRandom().randrange(2),
}


@pytest.mark.parametrize("graph", ["cycle:3", "torus:20x20"])
@pytest.mark.parametrize("fault", IMPURE)
def test_an_impure_update_gets_no_guarantee(fault, graph):
    chain = site_chain(IMPURE[fault], graph, calls=0, log=[], rng=np.random.default_rng(0))
    assert fault in prove(chain).reason
    assert analyze(chain, bounds=["exact", "coupon-collector"]).mixing_time == mixwell.Bracket()


def test_a_plain_step_that_calls_random_is_not_listed():
    def step(x, draw):
        return draw.integer(2) if np.random.random() > 1e-9 else x

    assert "random generator" in finding(mixwell.chain_from_step(step, start=0), "exact").declined


def test_an_update_may_keep_a_cache():
    def update(self, site, draw):
        odds = self.known.setdefault(ones := sum(site.around), (4, 1 + ones))
        return draw.weighted(odds)

    assert prove(site_chain(update, known={})).proved


def peeking(self, site, draw):
    try:
        size = self.graph.n
    except Exception:
        size = 1
    return draw.integer(2) if draw.coin(F(1, size)) else site.value


def counting_kinds(self, site, draw):
    return draw.integer(2) if draw.coin(F(1, len(self.kinds))) else site.value


def sizing_the_space(self, site, draw):
    return draw.integer(2) if draw.coin(F(1, len(self.space.member()))) else site.value


@pytest.mark.parametrize("update", [peeking, counting_kinds, sizing_the_space])
def test_a_theorem_for_all_graphs_cannot_depend_on_one(update):
    assert "reads its graph" in prove(site_chain(update, mixwell.all_graphs(1))).reason


def test_a_chain_is_sealed_again_once_its_author_changes_it():
    table = [F(1, 2)]

    def update(self, site, draw):
        return site.value if draw.coin(self.hold * table[0]) else draw.integer(2)

    def holding(chain):
        return 2 * mixwell.transitions(chain, (0,))[0,] - 1

    chain = site_chain(update, "empty:1", hold=F(1, 2))
    swept = LocalChain(chain, scan="systematic")
    assert holding(chain) == holding(swept) == F(1, 4)
    chain.hold = F(1, 5)
    assert holding(chain) == holding(swept) == F(1, 10)
    table[0] = 1
    assert holding(swept) == F(1, 5)
    twin = copy.copy(chain)
    twin.hold = 0
    assert (holding(twin), holding(chain)) == (0, F(1, 5))


def bound_by_influence(chain):
    return analyze(chain, bounds="influence").mixing_time.upper


def copying(chance):
    return lambda self, site, draw: site.around[0] if draw.coin(chance(self)) else draw.integer(2)


@pytest.mark.parametrize(
    ("chance", "change"),
    [
        (lambda c: c.held["array"][0], lambda c: c.held["array"].fill(0.9)),
        (lambda c: c.held["graph"][0][1]["p"], lambda c: c.held["graph"].add_edge(0, 1, p=0.9)),
        (lambda c: c.helper(), lambda c: setattr(type(c), "helper", lambda _: 0.9)),
        (lambda c: 0.1, lambda c: setattr(type(c), "update", copying(lambda _: 0.9))),
        (lambda c: 0.1, lambda c: c.kinds.fill(1)),
    ],
)
def test_a_command_takes_in_a_change_however_deep(chance, change):
    def update(self, site, draw):
        return copying(lambda c: 0.9 if site.kind else chance(c))(self, site, draw)

    held = {"array": np.array([0.1]), "graph": nx.Graph([(0, 1, {"p": 0.1})])}
    chain = site_chain(update, "path:2", held=held, helper=lambda _: 0.1)
    seal, lazy = mixwell.seal_of(chain), mixwell.Lazy(chain, 0)
    assert bound_by_influence(lazy) == 4
    assert mixwell.seal_of(chain) is seal
    change(chain)
    assert bound_by_influence(lazy) == 41  # The least t with 2 × 0.95ᵗ ≤ 1/4.


@pytest.mark.parametrize(
    ("name", "value", "named"), [("weight_alike", 9, "target"), ("rule", "metropolis", "rule")]
)
def test_a_model_that_has_changed_is_refused(name, value, named):
    class Pair(mixwell.Model):
        weight_alike = 2

        @property
        def target(self):
            alike = mixwell.Alike(self.weight_alike)
            return mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1), alike)

    model = Pair()
    assert bound_by_influence(model) == bound_by_influence(model) == 6
    setattr(model, name, value)
    with pytest.raises(mixwell.InputError, match=f"{named} has changed"):
        bound_by_influence(model)


def test_a_chain_whose_graph_has_changed_is_refused():
    chain = site_chain(copying(lambda _: 0.1))
    assert bound_by_influence(chain)
    chain.graph = mixwell.as_graph("cycle:30")
    with pytest.raises(mixwell.InputError, match="graph has changed"):
        bound_by_influence(chain)


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"kinds": np.full(8, 0.9)}, "one whole number for each vertex"),
        ({"values": (-0.5, 0.5)}, "distinct whole numbers"),
        ({"values": (0, 1, 1)}, "distinct whole numbers"),
        ({"values": (False, True)}, "0 and 1 for False and True"),
    ],
)
def test_nothing_that_an_update_sees_is_rounded_or_left_out(members, reason):
    with pytest.raises(mixwell.StepError, match=reason):
        bound_by_influence(site_chain(copying(lambda _: 0.1), **members))


def test_rows_that_a_wrapper_has_listed_last_for_one_command():
    chance = [F(1, 10)]
    coin = mixwell.chain_from_step(lambda x, draw: int(draw.coin(chance[0])), states=[0, 1])
    filtered, clocked = mixwell.Metropolis(coin, lambda x: 1), mixwell.Continuous(coin)
    for chance[0] in F(1, 10), F(9, 10):
        assert mixwell.expect(filtered, lambda x: x).mean == pytest.approx(1 / 2)
        analyze(clocked, bounds="doeblin")
        assert runner_of(clocked, 0, 1e9).jumps.stays[0] == pytest.approx(1 / chance[0])


def test_a_certificate_is_held_against_the_chain_as_it_is_now():
    held = {"array": np.array([0.1])}
    chain = site_chain(copying(lambda _: held["array"][0]), "cycle:40")
    assert mixwell.verify(proof := prove(chain), chain=chain).proved
    held["array"].fill(0.9)
    assert not mixwell.verify(proof, chain=chain).proved


def test_values_may_be_an_array():
    chain = site_chain(copying(lambda _: 0.9), "path:2", values=np.array([1, 0]))
    assert bound_by_influence(chain) == 41


def test_a_borrowed_step_on_other_states_has_no_seal():
    sets = mixwell.create("colorings", graph="complete:3", colors=3)
    assert mixwell.seal_of(mixwell.chain_from_step(sets.step, states=sets.space))
    assert mixwell.seal_of(mixwell.chain_from_step(sets.step, start=(0, 1, 2))) is None


def test_a_refusal_for_want_of_time_says_so():
    rng, table = np.random.default_rng(1), np.ones((2,) * 5, int)
    table[1, 1, 1, 1, 1] = 0
    edges = [
        tuple(sorted(e)) for _ in range(2) for e in rng.permutation(10).reshape(-1, 5).tolist()
    ]
    factors = dict.fromkeys(edges, table.tolist()) | {(v,): [1, F(1, 100)] for v in range(10)}
    chain = mixwell.create("spin-system", file=factors)
    assert "raise --budget" in finding(chain, "influence", budget=0.02).declined
    assert finding(chain, "influence", budget=60).evidence == "proved"


def test_a_choice_from_the_seal_is_tied_by_value():
    class Tied:
        all_pairs = True

        def __init__(self, chain):
            self.chain = chain

        @mixwell.kernel
        def step(self, x, y, draw):
            leader, follower = mixwell.tie(draw)
            return self.chain.step(x, leader), self.chain.step(y, follower)

    chain = site_chain(lambda _, site, draw: draw.choice(site.around), "cycle:3", compiles=True)
    # Vertex 0 sees (0, 1) in one state and (1, 0) in the other, so the two always agree there.
    pair, coupling = ((0, 0, 1), (0, 1, 0)), Tied(chain)
    assert all(x[0] == y[0] for x, y in mixwell.joint_transitions(coupling, *pair))
    quick, slow = (
        [
            mixwell.meeting_time(coupling, *pair, limit=9, seed=seed, compiled=way)
            for seed in range(20)
        ]
        for way in (True, False)
    )
    assert quick == slow


def test_a_chain_with_both_bases_keeps_a_seal_for_each_step():
    class Both(mixwell.SiteChain, mixwell.RegionChain):
        graph, values, region = mixwell.as_graph("path:2"), (0, 1), "edge"

        def update(self, site, draw):
            return 1

        def redraw(self, patch, draw):
            patch.set(0, 0)
            patch.set(1, 0)

        def step(self, x, draw):
            base = mixwell.SiteChain if draw.coin(F(1, 2)) else mixwell.RegionChain
            return base.step(self, x, draw)

    assert mixwell.transitions(Both(), (1, 1)) == {(1, 1): F(1, 2), (0, 0): F(1, 2)}
