"""Compiled Ising steps beside dwave-samplers, on one thread. Needs the `benchmark` extra."""

import time

from dwave.samplers import SimulatedAnnealingSampler

import mixwell

BETA = 0.2


def rate(run, steps):
    """Steps a second, from the difference of two runs so that setting up does not count."""

    def seconds(count):
        start = time.perf_counter()
        run(count)
        return time.perf_counter() - start

    run(steps)
    return (
        2
        * steps
        / (min(seconds(3 * steps) for _ in range(3)) - min(seconds(steps) for _ in range(3)))
    )


def compare(name):
    chain = mixwell.create("ising", graph=name, beta=BETA)
    size = chain.graph.n
    couplings = dict.fromkeys(map(tuple, chain.graph.edges().tolist()), -1)

    def peer(steps):
        SimulatedAnnealingSampler().sample_ising(
            {},
            couplings,
            beta_range=(BETA, BETA),
            num_sweeps=steps // size,
            proposal_acceptance_criteria="Gibbs",
            randomize_order=True,
        )

    theirs = rate(peer, 10**7 // size * size)
    ours = rate(lambda steps: mixwell.simulate(chain, steps), 3 * 10**7)
    print(
        f"{name}: mixwell {ours / 1e6:.0f} M/s, dwave {theirs / 1e6:.1f} M/s, {ours / theirs:.1f}×"
    )


if __name__ == "__main__":
    compare("torus:32x32")
