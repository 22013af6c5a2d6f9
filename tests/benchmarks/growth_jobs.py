"""The jobs of the group `growth`. Each has a size, and makes from any size the work to be timed."""

import random
from functools import partial

import networkx as nx
import numpy as np
from growth_inputs import (
    BIF,
    CNF,
    CUBIC,
    GLASS,
    HUBS,
    SLAB,
    STAR,
    STRIP,
    TORUS,
    TREE,
    UAI,
    drn,
    fields,
    named,
    node_link,
    presence,
    runs,
    saved,
    tra,
    visits,
    weighted,
    written,
)

import mixwell
from mixwell import distributions, io, martingales


def on(command, name, **options):
    """Creates the chain and runs the command. Options that are functions get the size, untimed."""

    def prepare(n):
        given = {key: value(n) if callable(value) else value for key, value in options.items()}
        return lambda: command(mixwell.create(name, **given))

    return prepare


def reading(read, file):
    return lambda n: partial(read, file(n))


def calling(function):
    return lambda n: partial(function, n)


def bound(name):
    def run(chain):
        (row,) = mixwell.analyze(chain, bounds=name).bounds
        assert not row.declined, row.declined

    return run


def drawing(algorithm, samples=4):
    return partial(mixwell.sample, samples=samples, algorithm=algorithm, seed=0)


def stepping(sweeps):
    return lambda chain: mixwell.sample(chain, steps=sweeps * len(chain.space.member()), seed=0)


def counting(algorithm):
    return partial(mixwell.count, algorithm=algorithm)


def testing(statistic):
    return lambda chain: mixwell.pvalue(
        chain, statistic, samples=19, spacing=len(chain.space.member()), seed=0
    )


def expecting(statistic):
    return lambda chain: mixwell.expect(chain, statistic, seed=0)


def inspecting(**options):
    return lambda chain: mixwell.inspect(chain, **options).summary


def ring(n):
    return mixwell.create("walk", graph=f"cycle:{n}")


def stopping(step, start, stop):
    chain = mixwell.chain_from_step(step, start=start)
    return martingales.optional_stopping(chain, lambda x: np.ravel(x)[-1], start=start, stop=stop)


def along_a_strip(x, draw):
    across, along = draw.choice([(1, 0), (-1, 0), (0, 1), (0, -1)])
    return (x[0] + across) % 6, x[1] + along


def tenth(n):
    return n // 10


def same(n):
    return n


JOBS = {
    "analyze: ising, weights and fields, 3-d": (
        10_000,
        on(bound("influence"), "ising", graph=GLASS, beta=0.1, field=fields),
    ),
    "analyze: ising, entropy factorization, weights, hubs": (
        10_000,
        on(bound("entropy-factorization"), "ising", graph=weighted(HUBS, True), beta=0.01),
    ),
    "analyze: potts, systematic scan, hubs": (
        20_000,
        on(bound("scan-influence"), "potts", graph=HUBS, colors=3, beta=0.005, scan="systematic"),
    ),
    "analyze: ising, checkerboard, weights, 3-d": (
        10_000,
        on(bound("scan-influence"), "ising", graph=GLASS, beta=0.1, scan="checkerboard"),
    ),
    "analyze: ising, 2x2 regions": (
        4_000,
        on(bound("local-coupling"), "ising", graph=TORUS, beta=0.2, region="2x2"),
    ),
    "analyze: independent sets, edge regions": (
        4_000,
        on(bound("local-coupling"), "independent-sets", graph=CUBIC, fugacity=0.3, region="edge"),
    ),
    "analyze: independent sets, drag, local coupling": (
        4_000,
        on(bound("local-coupling"), "independent-sets", graph=CUBIC, fugacity=0.5, rule="drag"),
    ),
    "analyze: ising, Swendsen-Wang, 3-d": (
        100_000,
        on(bound("swendsen-wang-coupling"), "ising", graph=SLAB, beta=0.02, rule="swendsen-wang"),
    ),
    "analyze: colourings, unpicked vertices, hubs": (
        20_000,
        on(bound("coupon-collector"), "colorings", graph=HUBS, colors=20),
    ),
    "analyze: fixed independent sets": (
        100_000,
        on(
            bound("fixed-sets-theorem"),
            "fixed-independent-sets",
            graph=CUBIC,
            size=lambda n: n // 20,
        ),
    ),
    "analyze: spanning trees, weights": (
        3_000,
        on(bound("down-up"), "spanning-trees", graph=weighted(HUBS)),
    ),
    "analyze: switch, hubs": (20_000, on(bound("switch-theorem"), "switch", graph=HUBS)),
    "analyze: colourings, flips, every bound": (
        50_000,
        on(mixwell.analyze, "colorings", graph=SLAB, colors=12, rule="flip"),
    ),
    "analyze: matchings, hubs, every bound": (
        30_000,
        on(mixwell.analyze, "matchings", graph=HUBS, fugacity=0.5),
    ),
    "analyze: exclusion on a path, every bound": (
        30_000,
        on(mixwell.analyze, "exclusion", graph=named("path:{}"), particles=tenth),
    ),
    "analyze: transpositions, every bound": (
        100_000,
        on(mixwell.analyze, "shuffle", cards=same, rule="transpositions"),
    ),
    "analyze: Bayesian network": (500, on(bound("influence"), "spin-system", file=BIF)),
    "run: ising, Wolff, weights": (
        10_000,
        on(stepping(1), "ising", graph=weighted(SLAB), beta=0.1, rule="wolff"),
    ),
    "run: potts, 2x2x1 regions": (
        1_000,
        on(stepping(5), "potts", graph=SLAB, colors=3, beta=0.3, region="2x2x1"),
    ),
    "run: colourings, flips, 3-d": (
        10_000,
        on(stepping(10), "colorings", graph=SLAB, colors=12, rule="flip"),
    ),
    "run: matchings, hubs": (20_000, on(stepping(10), "matchings", graph=HUBS)),
    "run: exclusion, weights": (
        3_000,
        on(stepping(10), "exclusion", graph=weighted(HUBS), particles=tenth),
    ),
    "run: fixed independent sets": (
        5_000,
        on(stepping(10), "fixed-independent-sets", graph=CUBIC, size=tenth),
    ),
    "run: switch, hubs": (10_000, on(stepping(2), "switch", graph=HUBS)),
    "run: curveball, presence matrix": (
        5_000,
        on(stepping(1), "switch", graph=presence, rule="curveball"),
    ),
    "run: random transpositions": (
        50_000,
        on(stepping(10), "shuffle", cards=same, rule="transpositions"),
    ),
    "run: spin-system, clauses": (3_000, on(stepping(30), "spin-system", file=CNF)),
    "sample: cftp, weights and fields, 3-d": (
        5_000,
        on(drawing("cftp"), "ising", graph=GLASS, beta=0.1, field=fields),
    ),
    "sample: cftp, independent sets, hubs": (
        10_000,
        on(drawing("cftp"), "independent-sets", graph=HUBS, fugacity=0.1),
    ),
    "sample: cftp, Bayesian network": (1_000, on(drawing("cftp"), "spin-system", file=BIF)),
    "sample: random clusters, weights and fields": (
        5_000,
        on(drawing("random-cluster"), "ising", graph=weighted(SLAB), beta=0.5, field=fields),
    ),
    "sample: elimination, a tree with hubs": (
        1_000,
        on(drawing("elimination"), "potts", graph=TREE, colors=3, beta=1),
    ),
    "sample: certified, colourings, 3-d": (
        10_000,
        on(drawing("certified", 2), "colorings", graph=SLAB, colors=20),
    ),
    "sample: matchings": (5_000, on(drawing("line-graph"), "matchings", graph=CUBIC, fugacity=0.2)),
    "sample: spanning trees, weights": (
        3_000,
        on(drawing("loop-erased"), "spanning-trees", graph=weighted(HUBS)),
    ),
    "sample: pairing": (3_000, on(drawing("pairing", 100), "switch", graph=CUBIC)),
    "sample: listing, walk on hubs": (10_000, on(drawing("listing"), "walk", graph=HUBS)),
    "sample: writing CSV": (
        30_000,
        calling(
            lambda n: mixwell.sample(
                mixwell.create("ising", graph="petersen", beta=1), n, out="s.csv", seed=0
            )
        ),
    ),
    "expect: ising, weights": (1_000, on(expecting("energy"), "ising", graph=GLASS, beta=0.1)),
    "expect: independent sets, hubs": (
        1_000,
        on(expecting("size"), "independent-sets", graph=HUBS, fugacity=0.1),
    ),
    "pvalue: triangles, hubs": (2_000, on(testing("triangles"), "switch", graph=HUBS)),
    "pvalue: assortativity, curveball": (
        1_000,
        on(testing("assortativity"), "switch", graph=HUBS, rule="curveball"),
    ),
    "count: elimination, a strip": (
        1_000,
        on(counting("elimination"), "ising", graph=STRIP, beta=0.3),
    ),
    "count: elimination, a star": (
        1_000,
        on(counting("elimination"), "independent-sets", graph=STAR),
    ),
    "count: elimination, clauses": (1_000, on(counting("elimination"), "spin-system", file=CNF)),
    "count: matchings of a strip": (400, on(counting("line-graph"), "matchings", graph=STRIP)),
    "count: no edges, fields": (
        2_000,
        on(counting("no-edges"), "ising", graph=named("empty:{}"), beta=0, field=fields),
    ),
    "count: spanning trees of a strip": (
        10_000,
        on(counting("sparse-matrix-tree"), "spanning-trees", graph=STRIP),
    ),
    "inspect: walk on hubs, hitting times": (5_000, on(inspecting(hitting=0), "walk", graph=HUBS)),
    "inspect: weighted walk": (2_000, on(inspecting(), "walk", graph=weighted(HUBS))),
    "inspect: PRISM file": (3_000, on(inspecting(), "matrix", file=written("m.tra", tra))),
    "inspect: curves": (50, calling(lambda n: mixwell.inspect(ring(61)).curves(n))),
    "read: GraphML": (1_000, reading(io.as_graph, saved("g.graphml", nx.write_graphml))),
    "read: GEXF": (1_000, reading(io.as_graph, saved("g.gexf", nx.write_gexf))),
    "read: JSON": (3_000, reading(io.as_graph, saved("g.json", node_link))),
    "read: adjacency lists": (5_000, reading(io.as_graph, saved("g.adjlist", nx.write_adjlist))),
    "read: presence matrix": (3_000, reading(io.as_graph, written("visits.csv", visits))),
    "read: PRISM": (20_000, reading(io.as_matrix, written("m.tra", tra))),
    "read: Storm": (10_000, reading(io.as_matrix, written("m.drn", drn))),
    "read: observed runs": (20_000, reading(io.as_matrix, written("runs.csv", runs))),
    "read: UAI": (1_000, reading(io.read_factors, UAI)),
    "read: BIF": (1_000, reading(io.read_factors, BIF)),
    "read: CNF": (5_000, reading(io.read_factors, CNF)),
    "martingales: drift": (2_000, calling(lambda n: martingales.drift(ring(n), abs))),
    "martingales: stopping on a line": (
        1_000,
        calling(lambda n: stopping(lambda x, draw: x + draw.choice([-1, 1]), 0, {-n, n})),
    ),
    "martingales: stopping on a strip": (
        200,
        calling(lambda n: stopping(along_a_strip, (0, 0), lambda x: abs(x[1]) == n)),
    ),
    "martingales: pattern wait": (10_000, calling(lambda n: martingales.pattern_wait("HT" * n))),
    "martingales: Doob": (
        10,
        calling(lambda n: martingales.Doob(sum, [[1 / n] * n, *[[0.5, 0.5]] * 8]).steps),
    ),
    "optimal coupling, sampled": (
        2_000,
        calling(
            lambda n: distributions.optimal_coupling([1 / n] * n, [2 / n] * (n // 2)).sample(n)
        ),
    ),
    "audit of a sampler": (
        5_000,
        calling(
            lambda n: mixwell.testing.audit_sampler(
                lambda seed: random.Random(seed).randrange(50), range(50), samples=n
            )
        ),
    ),
    "trajectory": (
        10**6,
        calling(
            lambda n: mixwell.trajectory(
                mixwell.create("ising", graph="torus:8x8", beta=0.3), n, thin=64
            )
        ),
    ),
    "samples from counts": (
        200,
        calling(
            lambda n: mixwell.sampling.sample_by_counting(
                lambda x: 2 ** (9 - len(x)), (0, 1), 9, samples=n
            )
        ),
    ),
}
