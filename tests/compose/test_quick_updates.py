"""The quicker forms of derived updates keep their laws, on both sides of each limit."""

from fractions import Fraction

import networkx as nx
import pytest

import mixwell
from support import site_of


@pytest.mark.parametrize("gain", [0, Fraction(1, 3), Fraction(5, 2)])
@pytest.mark.parametrize("colors", [2, 15, 16])
@pytest.mark.parametrize("degree", [14, 15, 16, 17])
def test_the_law_at_a_hub(gain, colors, degree):
    graph = mixwell.as_graph(nx.star_graph(degree))
    chain = mixwell.chain_from_target(mixwell.Pairwise(graph, range(colors), mixwell.Alike(gain)))
    for leaves in [colors - 1] * degree, [0] * degree, [k % (colors - 1) for k in range(degree)]:
        weights = [gain ** leaves.count(color) for color in range(colors)]
        site = site_of(chain, [0, *leaves], 0)
        assert mixwell.law(lambda draw, site=site: chain.update(site, draw)) == {
            color: Fraction(weight, sum(weights)) for color, weight in enumerate(weights) if weight
        }


def test_a_full_word_when_compiled():
    chain = mixwell.create("potts", graph="complete:16", colors=15, beta=0.4)
    ends = [
        mixwell.simulate(chain, 300, start=(14,) * 16, seed=1, compiled=compiled)
        for compiled in (False, True)
    ]
    assert ends[0] == ends[1]


@pytest.mark.parametrize("leaves", [(0, 0, 0), (0, 1, 0), (1, 1, 1)])
@pytest.mark.parametrize("own", [0, 1])
def test_an_occupied_neighbour_blocks(own, leaves):
    chain = mixwell.create("independent-sets", graph=nx.star_graph(3), fugacity=2)
    found = mixwell.law(lambda draw: chain.update(site_of(chain, [own, *leaves], 0), draw))
    assert found == ({0: 1} if any(leaves) else {0: Fraction(1, 3), 1: Fraction(2, 3)})
