"""The law at a time beside scipy and stormpy, and runs beside rebop. Each is on one thread.

With `table`, it prints τ and the bounds for the manual's models. With `random N`, it holds so many
stiff generators against a matrix exponential in high precision.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.stats import poisson
from timing import against, one_core

import mixwell

sys.path.insert(0, str(Path(__file__).parents[1]))
import rate_oracle as models


def cpu_seconds(*works, repeats=5):
    """The least for each, taken in turn, after a round that warms the caches."""
    rounds = []
    for _ in range(repeats + 1):
        rounds.append([])
        for work in works:
            start = time.process_time()
            work()
            rounds[-1].append(time.process_time() - start)
    return np.min(rounds[1:], axis=0)


def by_storm(generator, start):
    import stormpy

    builder, moves = stormpy.SparseMatrixBuilder(*generator.shape), generator.tocoo()
    for x, y, rate in zip(moves.row.tolist(), moves.col.tolist(), moves.data.tolist(), strict=True):
        if x != y:
            builder.add_next_value(x, y, rate)
    labels = stormpy.StateLabeling(generator.shape[0])
    labels.add_label("init")
    labels.add_label_to_state("init", start)
    parts = stormpy.SparseModelComponents(builder.build(), labels, rate_transitions=True)
    model, environment = stormpy.SparseCtmc(parts), stormpy.Environment()
    nowhere = stormpy.BitVector(generator.shape[0], False)
    return lambda t: stormpy.compute_transient_probabilities(
        environment, model, ~nowhere, nowhere, t
    )


def law_at_a_time(horizon=380):
    import numba  # noqa: F401  Its loading is not timed, any more than the peers'.

    found, full = mixwell.inspect(models.queues_in_line()), (30, 30, 30)
    generator, start = found.matrix, found.names.locate(full)
    rate = -generator.diagonal().min()
    forward = csr_array((eye_array(found.states) + generator / rate).T)

    def loop():
        law, total = np.eye(1, found.states, start)[0], np.zeros(found.states)
        counts = np.arange(poisson.isf(1e-12, rate * horizon) + 1)
        for weight in poisson.pmf(counts, rate * horizon):
            total += weight * law
            law = forward @ law
        return total

    storm, law = by_storm(generator, start), found.law_at(horizon, full).array
    assert abs(law - loop()).sum() < 1e-9
    assert abs(law - storm(horizon)).sum() < 1e-4
    ours, *peers = cpu_seconds(lambda: found.law_at(horizon, full), loop, lambda: storm(horizon))
    for name, peer in zip(["a scipy loop", "stormpy"], peers, strict=True):
        yield against(f"law at the time {horizon}, three queues", ours, peer, name, 2)


def events(horizon=2e6):
    import rebop

    peer, chain = rebop.Gillespie(), models.gene()
    peer.add_reaction(2, [], ["m"])
    peer.add_reaction(1, ["m"], [])
    peer.add_reaction(2, ["m"], ["m", "p"])
    peer.add_reaction(0.2, ["p"], [])
    for count, target in (1, 1), (64, 2):
        ours, theirs = cpu_seconds(
            lambda n=count: mixwell.trace(
                chain, 1, thin=horizon / n, chains=n, start=(0, 0), seed=1
            ),
            lambda n=count: [peer.run({"m": 0, "p": 0}, horizon / n, 1, rng=k) for k in range(n)],
        )
        yield against(
            f"24 million events of a gene, in {count} runs", ours, theirs, "rebop", target
        )


def rows():
    with one_core():
        yield from law_at_a_time()
        yield from events()


def table():
    queues = models.queues_in_line()
    for name, chain, start in [
        ("three queues, empty", queues, (0, 0, 0)),
        ("three queues, full", queues, (30, 30, 30)),
        ("a server for each job", models.call_centre(300), (0,)),
        ("100 servers", models.call_centre(100), (0,)),
        ("a gene", models.gene(), (0, 0)),
        ("20 wards", models.wards(), None),
    ]:
        began, report = time.process_time(), mixwell.analyze(chain, start=start)
        rows = report.bounds
        if start and len(start) < 3:
            rows += mixwell.analyze(chain, start=start, bounds="influence").bounds
        print(f"{name}, in {time.process_time() - began:.1f} s:", *report.notes)
        for row in rows:
            if row.declined is None:
                print("   ", row.name, row.lower, row.upper, row.evidence)


def random(count):
    for seed in range(count):
        generator, eps = models.random_generator(seed), [0.25, 0.01, 0.6, 1e-6][seed % 4]
        chain = mixwell.create("rates", file=generator)
        bounds = ["exact", "sketch", "spectral", "conductance", "doeblin", "canonical-paths"]
        models.require_sound(
            mixwell.analyze(chain, eps, start=1, bounds=bounds, budget=1), generator, 1
        )
    print(count, "generators agree")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["table"]:
            table()
        case ["random", count]:
            random(int(count))
        case _:
            print(*rows(), sep="\n")
