"""Each quick loop does what the seal says, in every case, on irregular graphs."""

from fractions import Fraction as F
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell.engine.draws.sampler import streams_of
from mixwell.engine.local.steppers import stepper_of
from mixwell.engine.running.loops import chain_runner
from support import site_of


def irregular(seed, size, weighted=False):
    """With an isolated vertex, and several degrees up to 4."""
    rng = np.random.default_rng(seed)
    while True:
        graph = nx.gnp_random_graph(size - 1, 0.5, seed=rng)
        if len({degree for _, degree in graph.degree}) > 2 and max(dict(graph.degree).values()) < 5:
            break
    graph.add_node(size - 1)
    for edge in graph.edges if weighted else ():
        graph.edges[edge]["weight"] = F(int(rng.integers(-8, 9)) or 1, 8)
    return graph


def fields(seed):
    return np.random.default_rng(seed).integers(-4, 5, 6) / 10


class Follower(mixwell.SiteChain):
    values = (3, -1)

    def __init__(self, graph):
        self.graph, self.kinds = mixwell.as_graph(graph), np.arange(6) % 2 - 1

    def update(self, site, draw):
        if site.around and draw.coin(F(1, 3 + site.kind)):
            return site.around[-1] if site.value == 3 else draw.choice(site.around)
        return self.values[draw.weighted((1, 2))]


def ising(seed, weighted=False, **options):
    return mixwell.create("ising", graph=irregular(seed, 6, weighted), beta=0.2, **options)


def potts(seed, **options):
    return mixwell.create(
        "potts", graph=irregular(seed, 5), colors=3, beta=0.3, field=0.2, **options
    )


LOOPS = {
    "Thresholds": lambda seed: ising(seed, field=0.1, scan="systematic"),
    "LogOdds": lambda seed: ising(seed, True, field=fields(seed), scan="systematic"),
    "RandomScan by sums": lambda seed: ising(seed, rule="metropolis"),
    "RandomScan by digits": potts,
    "Sweeping": lambda seed: potts(seed, scan="checkerboard"),
    "SiteTable": lambda seed: Follower(irregular(seed, 6)),
}


def law_by_weights(seal, x, vertex):
    """Heat-bath, or Metropolis that flips."""
    weight = {a: float(seal.target.weight((*x[:vertex], a, *x[vertex + 1 :]))) for a in seal.values}
    if seal.rule == "heat-bath":
        return [weight[a] / sum(weight.values()) for a in seal.values]
    flip = min(1, weight[-x[vertex]] / weight[x[vertex]])
    return [1 - flip if a == x[vertex] else flip for a in seal.values]


def true_law(chain, seal, x, vertex):
    if seal.target:
        return law_by_weights(seal, x, vertex)
    law = mixwell.law(lambda draw: chain.update(site_of(chain, x, vertex), draw))
    return [float(law.get(a, 0)) for a in seal.values]


def assert_the_law_in_every_case(chain, seal, sites):
    cases = {
        (vertex, x[vertex], *site_of(sites, x, vertex).around): x
        for x in product(seal.values, repeat=seal.graph.n)
        for vertex in range(seal.graph.n)
    }
    for (vertex, *_), x in cases.items():
        law = mixwell.law(partial(sites.update, site_of(sites, x, vertex)))
        found = [float(law.get(a, 0)) for a in seal.values]
        assert found == pytest.approx(true_law(chain, seal, x, vertex))


@pytest.mark.parametrize("loop", LOOPS)
def test_a_quick_loop_follows_the_seal(loop):
    """From every state it takes the path of the plain step, whose law is right in every case."""
    for seed in range(3):
        chain = LOOPS[loop](seed)
        seal, sites = mixwell.seal_of(chain), stepper_of(mixwell.unscheduled(chain))
        states = list(product(seal.values, repeat=seal.graph.n))
        states *= 1_500 // len(states)
        quick, ends = chain_runner(chain, states[0], True), []
        for runner in quick, quick.with_mover(quick.mover):
            runs = runner.rows(*states)[:, None]
            runner.compiled = runner is quick
            runner.advance(runs, streams_of(seed, len(runs)), 1 if seal.scan != "random" else 4)
            ends.append(runs)
        program = quick.program[1]
        used = program, getattr(program, "update", None), getattr(sites.own, "to_compile", None)
        assert loop.split()[0] in [type(part).__name__ for part in used]
        assert (ends[0] == ends[1]).all()
        assert_the_law_in_every_case(chain, seal, sites)
