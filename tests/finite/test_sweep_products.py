"""A sweep's matrix, as a product of updates, is that of its step."""

import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell import limits
from mixwell.finite import enumerate_chain
from mixwell.finite.sweeps import Swept
from support import from_words


@pytest.mark.parametrize(
    "words",
    [
        "independent-sets --graph path:4 --fugacity 2/3 --region edge --scan systematic",
        "independent-sets --graph path:4 --scan checkerboard --lazy 1/3",
        "colorings --graph path:3 --colors 3 --scan systematic",
        "colorings --graph complete:3 --colors 3 --scan systematic --lazy 1/2",
        "independent-sets --graph path:3 --rule metropolis --region star --scan checkerboard",
    ],
)
def test_against_every_branch_of_the_whole_step(words):
    finite = enumerate_chain(chain := from_words(words))
    assert isinstance(finite, Swept)
    for state, exact, rough in zip(
        finite.states, finite.exact_rows, finite.matrix.toarray(), strict=True
    ):
        truth = {
            finite.states.positions[y]: p for y, p in mixwell.transitions(chain, state).items()
        }
        assert exact == truth
        assert set(np.flatnonzero(rough)) == truth.keys()
        assert all(abs(Fraction(rough[y]) / p - 1) <= finite.error for y, p in truth.items())


def test_a_sweep_with_a_billion_branches_from_each_state():
    graph = nx.complete_graph(6)
    finite = enumerate_chain(
        mixwell.create("ising", graph=graph, beta=0.2, region="edge", scan="systematic"),
        compiled=False,
    )
    spins = np.array(list(finite.states))
    weights, truth = np.exp(0.1 * spins.sum(axis=1) ** 2), np.eye(64)
    for edge in graph.edges:
        outside = np.delete(spins, edge, axis=1)
        moves = (outside[:, None] == outside).all(axis=2) * weights
        truth = truth @ (moves / moves.sum(axis=1, keepdims=True))
    assert np.allclose(finite.matrix.toarray(), truth, rtol=1e-12, atol=0)
    assert mixwell.finite.mixing_time(finite, Fraction(1, 100)).upper == oracle.mixing_time(
        truth, 0.01
    )


def test_a_product_below_the_range_of_floats_is_kept_and_marked():
    finite = enumerate_chain(
        from_words("independent-sets --graph empty:3 --fugacity 1e-200 --scan systematic")
    )
    assert (finite.matrix.nnz, finite.error) == (64, math.inf)


class Agreeing(mixwell.Assignments):
    def compatible(self, first, second):
        return first == second


class Turning(mixwell.SiteChain):
    graph, values = mixwell.as_graph("path:2"), (0, 1)
    space = Agreeing(graph, values)

    def update(self, site, draw):
        return 1 - site.value


def test_a_sweep_may_pass_through_states_outside_its_space():
    finite = enumerate_chain(mixwell.LocalChain(Turning(), scan="systematic"))
    assert finite.matrix.toarray().tolist() == [[0, 1], [1, 0]]


def test_too_dense_a_product_is_refused_from_a_few_rows(monkeypatch):
    monkeypatch.setattr(limits, "ARRAY_BYTES", 2**20)
    with pytest.raises(mixwell.OverBudget, match="updates of a sweep would pass the limit"):
        enumerate_chain(from_words("hypercube --dimension 8 --scan systematic"))
