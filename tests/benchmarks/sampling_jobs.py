"""What people run through `mixwell.sample`, each job beside its fastest peer, in CPU time."""

import itertools
import math
import os
import time
from functools import partial

import dimod
import igraph
import mcising
import networkit
import networkx as nx
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from timing import Row, against

import mixwell

CRITICAL = math.log(1 + math.sqrt(2)) / 2
SIDES = 32, 256
# A timed run takes about so long.
SECONDS = 0.25
# A random scan of this many steps is long enough to get its table of cases.
LONG = 3 * 10**7


def cpu(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def rate(run, first=1):
    """Units a second for `run(units)`, less what a short run takes, so that setting up does not
    count. `first` units must be enough to have it compiled."""
    run(first)
    units, short = first, min(cpu(partial(run, first)) for _ in range(2))
    while (spent := cpu(partial(run, units := 2 * units))) < short + max(3 * short, SECONDS):
        pass
    return (units - first) / (min(spent, cpu(partial(run, units))) - short)


def own_rate(chain, runs=1, first=10**5):
    """Steps a second, over all the runs."""
    options = {"method": "steps", "seed": 1, "budget": 10**6}
    return runs * rate(lambda steps: mixwell.sample(chain, runs, steps=steps, **options), first)


def sweep_rate(chain, runs):
    """Sites a second. The warm-up is what makes the shorter runs use compiled code."""
    return chain.space.graph.n * own_rate(chain, runs, 1 + 10**6 // chain.space.graph.n // runs)


def compared(work, ours, name, theirs, target):
    shown = [
        f"{each / 1e6:,.1f} M/s" if each > 1e6 else f"{each:,.0f}/s" for each in (ours, theirs)
    ]
    return Row(work, shown[0], f"{name} {shown[1]}", ours / theirs, target)


def dwave_rate(graph, beta, **options):
    couplings = {(u, v): -weight for u, v, weight in graph.edges(data="weight", default=1)}
    model, sampler = dimod.BQM.from_ising({}, couplings), SimulatedAnnealingSampler()
    options |= {"beta_range": (beta, beta), "seed": 1}
    return len(graph) * rate(lambda sweeps: sampler.sample(model, num_sweeps=sweeps, **options))


def lattice(side, algorithm):
    simulation = mcising.IsingSimulation(side, 1, 0, 0, 0, 1, algorithm)
    # From noise, Wolff's clusters would stay small for thousands of steps. Ours start in order too.
    simulation.set_spins(np.ones((side, side), np.int8))
    sweep = partial(simulation.sweep, temperature=1 / CRITICAL)
    sweep(300)
    return sweep


def torus(side):
    return nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side, periodic=True))


def with_gaussians(graph, deviation=1.0):
    weights = np.random.default_rng(0).normal(0, deviation, graph.size()).tolist()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return graph


def metropolis_scan(graph, beta):
    return mixwell.create("ising", graph=graph, beta=beta, rule="metropolis", scan="systematic")


def scans():
    for side in SIDES:
        name, peer = f"torus:{side}x{side}", side**2 * rate(lattice(side, "metropolis"))
        chain = metropolis_scan(name, CRITICAL)
        for runs, target in (64, 4), (1, 2):
            ours = sweep_rate(chain, runs)
            yield compared(f"ising scans, {name}, {runs} at once", ours, "mcising", peer, target)


def coupled_scans():
    jobs = {f"torus:{side}x{side}": (with_gaussians(torus(side)), 4, 2) for side in SIDES}
    jobs["complete:500"] = with_gaussians(nx.complete_graph(500), 500**-0.5), 3, 3
    for name, (graph, *targets) in jobs.items():
        chain, peer = metropolis_scan(graph, 1), dwave_rate(graph, 1)
        for runs, target in zip((64, 1), targets, strict=True):
            work = f"Gaussian couplings, {name}, {runs} at once"
            yield compared(work, sweep_rate(chain, runs), "dwave", peer, target)


def clusters():
    for side in SIDES:
        name = f"torus:{side}x{side}"
        ising = partial(mixwell.create, "ising", graph=name, beta=CRITICAL)
        ours = side**2 * own_rate(ising(rule="swendsen-wang"), first=10**7 // side**2)
        peer = side**2 * rate(lattice(side, "swendsen_wang"))
        yield compared(f"Swendsen–Wang sites, {name}", ours, "mcising", peer, 2)
        # At stationarity both flip clusters of the same mean size.
        ours = own_rate(ising(rule="wolff"), first=10**7 // side**2)
        yield compared(f"Wolff clusters, {name}", ours, "mcising", rate(lattice(side, "wolff")), 2)


def with_hubs():
    """The edge list that $HUB_NETWORK names, or else a made-up network of the same kind."""
    if path := os.environ.get("HUB_NETWORK"):
        name, graph = os.path.basename(path), nx.read_edgelist(path, nodetype=int)
    else:
        name, degrees = "a power law", [1 + int(1500 / k**0.85) for k in range(1, 6500)]
        graph = nx.expected_degree_graph(degrees, seed=0)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return name, nx.convert_node_labels_to_integers(graph)


def null_models():
    name, graph = with_hubs()
    ours = own_rate(mixwell.create("switch", graph=graph))
    peer = rate(igraph.Graph(list(graph.edges)).rewire, 1000)
    yield compared(f"switches, {name}", ours, "igraph", peer, 2)

    networkit.setNumberOfThreads(1)
    theirs, trades = networkit.nxadapter.nx2nk(graph), networkit.randomization

    def uniformly(count):
        pairs = trades.CurveballUniformTradeGenerator(count, len(graph)).generate()
        trades.Curveball(theirs).run(pairs)

    in_rounds = len(graph) // 2 * rate(lambda rounds: trades.GlobalCurveball(theirs, rounds).run())
    ours = own_rate(mixwell.create("switch", graph=graph, rule="curveball"))
    yield compared(f"Curveball trades, {name}", ours, "NetworKit", rate(uniformly, 1000), 2)
    yield compared(f"Curveball trades, {name}", ours, "NetworKit's global trades", in_rounds, 2)


def spanning_trees():
    chain = mixwell.create("spanning-trees", graph="grid:300x300")
    ours = rate(lambda count: mixwell.sample(chain, count, seed=1, budget=10**6))
    grid = networkit.nxadapter.nx2nk(nx.grid_2d_graph(300, 300))
    grid.indexEdges()
    networkit.setNumberOfThreads(1)
    spread = math.log(2 * grid.numberOfEdges() * grid.numberOfNodes())

    def by_wilson(count):
        """This estimator draws spread / 2ε² trees by Wilson's algorithm, and counts their edges."""
        networkit.centrality.ApproxSpanningEdge(grid, math.sqrt(spread / (2 * count - 1))).run()

    yield compared("spanning trees, grid:300x300", ours, "NetworKit", rate(by_wilson), 2)


def random_scans():
    options = {"proposal_acceptance_criteria": "Gibbs", "randomize_order": True}
    for degree in 5, 10:
        graphs = {
            "degree": nx.random_regular_graph(degree, 900, seed=0),
            "mean degree": nx.gnm_random_graph(900, 450 * degree, seed=0),
        }
        for kind, graph in graphs.items():
            ours = own_rate(mixwell.create("ising", graph=graph, beta=0.1), first=LONG)
            peer = dwave_rate(graph, 0.1, **options)
            yield compared(f"random-scan ising, {kind} {degree}", ours, "dwave", peer, 4)


def other_models():
    graph = torus(32)
    ising = own_rate(mixwell.create("ising", graph=graph, beta=0.2), first=LONG)
    tables = dict.fromkeys(graph.edges, ((3, 2), (2, 3)))
    chains = {
        "potts with 9 colours": mixwell.create("potts", graph=graph, colors=9, beta=0.2),
        "pairwise spin-system": mixwell.create("spin-system", file=tables),
    }
    for name, chain in chains.items():
        yield compared(f"{name}, torus:32x32", own_rate(chain, first=LONG), "our ising", ising, 0.5)


def listing():
    couplings = np.random.default_rng(0).normal(0, 0.3, (15, 15))

    def log_weight(state):
        x = np.array(state)
        return float(x @ couplings @ x)

    def perfectly():
        chain = mixwell.chain_from_weight(log_weight=log_weight, sites=15)
        mixwell.sample(chain, 1000, method="perfect", seed=1)

    def once_each():
        return list(map(log_weight, itertools.product((0, 1), repeat=15)))

    ours, peer = (min(cpu(work) for _ in range(3)) for work in (perfectly, once_each))
    yield against("perfect samples of a log-weight on 15 bits", ours, peer, "one call a state", 0.5)


GROUPS = [scans, coupled_scans, clusters, null_models, spanning_trees, random_scans]
GROUPS += [other_models, listing]
