"""Compiled steps, beside dwave-samplers, beside C, and beside each other."""

import ctypes
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from timing import Row, against, seconds

import mixwell

BETA = 0.2
GRAPHS = {"torus:32x32": 3, "regular:4,100000": 10, "torus:1000x1000": 10}
OTHERS = {
    "colorings": ({"colors": 9}, 0.7),
    "independent-sets": ({}, 0.7),
    "potts": ({"colors": 9, "beta": BETA}, 0.4),
}


def rate(run, steps, repeats=3):
    """Steps a second, from the difference of two runs so that setting up does not count."""
    return (
        2
        * steps
        / (seconds(lambda: run(3 * steps), repeats) - seconds(lambda: run(steps), repeats))
    )


def own_rate(chain):
    return rate(lambda steps: mixwell.simulate(chain, steps), 2 * 10**7)


def dwave_rate(graph):
    import dimod

    pairs = (*graph.edges().T, -np.ones(graph.m))
    model = dimod.BinaryQuadraticModel.from_numpy_vectors(np.zeros(graph.n), pairs, 0, "SPIN")
    options = {"proposal_acceptance_criteria": "Gibbs", "randomize_order": True}

    def run(steps):
        sampler = SimulatedAnnealingSampler()
        sampler.sample(model, beta_range=(BETA, BETA), num_sweeps=steps // graph.n, **options)

    return rate(run, 5 * 10**6 // graph.n * graph.n, 2)


@cache
def c_library():
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("heat_bath.c"), f"{folder}/heat_bath.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", built, "-lm"], check=True)
        return ctypes.CDLL(built)


def c_rate(graph):
    arrays = np.ones(graph.n, np.int8), graph.indptr, graph.indices
    fixed = *(array.ctypes for array in arrays), ctypes.c_int64(graph.n), ctypes.c_double(BETA)
    return rate(lambda steps: c_library().run(*fixed, ctypes.c_int64(steps)), 2 * 10**7)


def compared(work, ours, name, theirs, target):
    return Row(
        work, f"{ours / 1e6:.0f} M/s", f"{name} {theirs / 1e6:.1f} M/s", ours / theirs, target
    )


def steps():
    for name, target in GRAPHS.items():
        graph = mixwell.as_graph(name)
        ising = own_rate(mixwell.create("ising", graph=graph, beta=BETA))
        yield compared(f"ising step, {name}", ising, "dwave", dwave_rate(graph), target)
        if shutil.which("cc"):
            yield compared(f"ising step, {name}", ising, "C", c_rate(graph), 0.7)
        for other, (options, share) in OTHERS.items():
            ours = own_rate(mixwell.create(other, graph=graph, **options))
            yield compared(f"{other} step, {name}", ours, "our ising", ising, share)


def coupled():
    """So cold that the two sides never meet."""
    for name in "torus:32x32", "regular:4,100000":
        chain = mixwell.create("ising", graph=name, beta=1)
        pair = mixwell.Problem(chain).build("coupling", "shared-draws")
        ends = (1,) * chain.graph.n, (-1,) * chain.graph.n
        both = rate(lambda steps, p=pair, e=ends: mixwell.meeting_time(p, *e, limit=steps), 10**7)
        yield compared(f"coupled step, {name}", both, "one step", own_rate(chain), 0.4)


def threads():
    chain = mixwell.create("ising", graph="torus:32x32", beta=BETA)

    def run(count):
        with ThreadPoolExecutor(count) as pool:
            return seconds(lambda: mixwell.sample(chain, 400, steps=500_000, executor=pool))

    yield against("replicates on two threads", run(2), run(1), "one thread", 1.8)
