"""Swendsen–Wang and Wolff steps are those of their definitions, compiled or not."""

import math
import random
from fractions import Fraction
from functools import cached_property

import networkx as nx
import numpy as np
import pytest

import cluster_oracle
import mixwell
from mixwell import sampling
from mixwell.engine.local.cluster_moves import EvenWolff
from mixwell.engine.local.steppers import reads_per_step, stepper_of
from mixwell.testing import audit_sampler

RULES = ["swendsen-wang", "wolff"]
SIGNED = nx.Graph()
SIGNED.add_weighted_edges_from([(0, 1, 1), (1, 2, -2), (0, 2, 0.5), (2, 3, 1), (1, 3, 1)])


def matrix_of(chain, states):
    named = [tuple(chain.values[k] for k in state) for state in states]
    rows = (mixwell.transitions(chain, state) for state in named)
    return np.array([[float(row.get(state, 0)) for state in named] for row in rows])


def brute(rule, *model):
    return getattr(cluster_oracle, rule.replace("-", "_"))(*model)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(20))
def test_the_step_is_the_definitions_and_keeps_the_target(seed, rule):
    name, options = cluster_oracle.random_magnet(random.Random(seed), signs=True, fields=True)
    model = cluster_oracle.magnet(**options)
    states, expected = brute(rule, *model)
    found = matrix_of(mixwell.create(name, rule=rule, **options), states)
    assert found == pytest.approx(expected, abs=1e-12)
    law = cluster_oracle.stationary(*model)[1]
    assert law @ found == pytest.approx(law)


@pytest.mark.parametrize("graph", [nx.cycle_graph(4), nx.diamond_graph()], ids=["even", "padded"])
@pytest.mark.parametrize("name", ["ising", "potts"])
def test_wolffs_step_without_marks_is_the_definitions(name, graph):
    options = {"graph": graph, "beta": 0.6} | ({"colors": 3} if name == "potts" else {})
    chain = mixwell.create(name, rule="wolff", **options)
    states, expected = brute("wolff", *cluster_oracle.magnet(**options))
    assert isinstance(stepper_of(chain).cluster_move, EvenWolff)
    assert matrix_of(chain, states) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("couplings", [None, [1, -2, 1]])
def test_a_lattice_gas_has_cluster_moves(rule, couplings):
    """3^(ab) on 0 and 1 is a bond of ½ ln 3, with a field of ½ ln 3 at each end."""
    graph = mixwell.as_graph("complete:3")
    target = mixwell.Pairwise(graph, (0, 1), lambda a, b: 3 ** (a * b), couplings=couplings)
    edges = map(tuple, graph.edges().tolist())
    bonds = {e: c * math.log(3) / 2 for e, c in zip(edges, couplings or [1] * 3, strict=True)}
    fields = [[0, sum(b for edge, b in bonds.items() if v in edge)] for v in range(3)]
    states, expected = brute(rule, 3, 2, bonds, fields)
    assert matrix_of(mixwell.chain_from_target(target, rule), states) == pytest.approx(expected)
    weights = np.array([float(target.weight(state)) for state in states])
    assert weights @ expected == pytest.approx(weights)
    entries = mixwell.compose.Bonds.of(target).fields[0]
    assert np.asarray(entries) == pytest.approx(np.ravel(fields))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("potts", {"graph": nx.cycle_graph(4), "colors": 3, "beta": 0.8}),
        ("ising", {"graph": SIGNED, "beta": 0.4, "field": (0.3, 0, -0.2, 0.1)}),
    ],
    ids=["potts", "signed"],
)
def test_compiled_steps_follow_the_definition(name, options, rule):
    chain = mixwell.create(name, rule=rule, **options)
    states, matrix = brute(rule, *cluster_oracle.magnet(**options))
    named = [tuple(chain.values[k] for k in state) for state in states]
    runner = sampling.chain_runner(chain, named[1], compiled=True)
    runs = np.repeat(runner.rows(named[1])[None], 40_000, axis=0)
    runner.advance(runs, sampling.streams_of(0, len(runs)), 2)
    law = dict(zip(named, (matrix @ matrix)[1], strict=True))
    assert audit_sampler(sampling.states_in(runs[:, 0]), law, risk=1e-4).passed


@pytest.mark.parametrize("rule", RULES)
def test_rules_are_refused_where_they_have_no_meaning(rule):
    with pytest.raises(mixwell.InputError, match="couplings of at least 0"):
        mixwell.create("potts", graph="cycle:4", colors=3, beta=-0.5, rule=rule)
    with pytest.raises(mixwell.InputError, match="couplings of at least 0"):
        mixwell.create("potts", graph=SIGNED, colors=3, beta=0.5, rule=rule)
    for schedule in {"scan": "systematic"}, {"region": "edge"}:
        with pytest.raises(mixwell.InputError, match="one vertex or region at a time"):
            mixwell.create("ising", graph="cycle:4", beta=0.5, rule=rule, **schedule)
    path = mixwell.as_graph("path:3")
    for target, reason in [
        (mixwell.Pairwise(path, range(3), mixwell.Alike(0)), "allow every pair"),
        (mixwell.Pairwise(path, range(3), lambda a, b: 3 - abs(a - b)), "ends are equal"),
        (mixwell.Factors([2], [((0,), [1, 2])]), "vertices and edges only"),
    ]:
        with pytest.raises(mixwell.InputError, match=reason):
            mixwell.chain_from_target(target, rule)


def test_a_subclass_may_wrap_the_step_and_is_then_not_derived():
    class Twice(mixwell.Model):
        rule = "swendsen-wang"

        @cached_property
        def target(self):
            return mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1), mixwell.Alike(2))

        def step(self, x, draw):
            return super().step(super().step(x, draw), draw)

    # One step parts equal spins with probability 1/4, and keeps unequal ones so with 1/2.
    row = mixwell.transitions(Twice(), (0, 0))
    assert row[0, 1] + row[1, 0] == Fraction(3, 4) * Fraction(1, 4) + Fraction(1, 4) / 2
    assert mixwell.seal_of(Twice()) is None


@pytest.mark.parametrize("rule", RULES)
def test_a_step_is_costed_as_a_sweep_and_the_target_is_still_known(rule):
    chain = mixwell.create("ising", graph="torus:20x20", beta=0.4, rule=rule)
    assert reads_per_step(chain) >= chain.graph.n + chain.graph.m
    assert mixwell.proofs.stationary_target(chain, mixwell.Budget()) == (
        mixwell.target_of(chain),
        None,
    )


@pytest.mark.parametrize("rule", RULES)
def test_numbers_that_are_made_on_demand_give_the_same_step(rule, monkeypatch):
    options = {"graph": SIGNED, "beta": 0.4, "field": (0.3, 0, -0.2, 0.1)}
    monkeypatch.setattr("mixwell.engine.local.bond_tables.MANY", 0)
    chain = mixwell.create("ising", rule=rule, **options)
    states, expected = brute(rule, *cluster_oracle.magnet(**options))
    assert matrix_of(chain, states) == pytest.approx(expected, abs=1e-12)
    for table in (
        stepper_of(chain).cluster_move.arcs.shut,
        stepper_of(chain).cluster_move.fields.entries,
    ):
        assert np.asarray(table) == pytest.approx([float(entry) for entry in table])
