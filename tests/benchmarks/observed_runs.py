"""How often the interval for observed runs misses, how the Markov test does, and the speed.

Name any of coverage, edges, memory and speed, or none for all. `speed` needs deeptime.
"""

import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

import mixwell
from mixwell.budget import Budget
from mixwell.finite.observed.averages import hitting_intervals, mean_intervals
from mixwell.finite.observed.mixing import mixing_interval
from mixwell.finite.observed.plausible import PlausibleMatrices
from mixwell.io import as_matrix

sys.path.insert(0, str(Path(__file__).parents[1]))
from observed_chains import (
    extreme_matrices,
    mixing_time,
    run_of,
    some_chain,
    stationary,
    sticky,
    three_wells,
)


def fit_of(run, **options):
    matrix = as_matrix(run, sequences=True, absorbing=True, **options)
    return mixwell.analyze(mixwell.create("matrix", file=matrix), bounds="exact", budget=5).fit


def coverage(trials=1_300):
    tally, rng = Counter(), np.random.default_rng(0)
    for _ in range(trials):
        matrix = some_chain(rng)
        run = run_of(matrix, int(10 ** rng.uniform(2, 5)), rng)
        fit, truth = fit_of(run), mixing_time(matrix)
        tally["trials"] += 1
        tally["rejected as not Markov"] += fit.declined is not None
        if len(set(run)) == len(matrix) and fit.declined is None:
            tally["saw every state, and got an interval"] += 1
            tally["missed"] += not fit.lower <= truth <= (fit.upper or truth)
            tally["with no upper end"] += fit.upper is None
    print(dict(tally))
    fits = [fit_of(run_of(sticky(2, 0.8), 10_000, rng)) for _ in range(100)]
    print("two states, 10,000 moves:", Counter((fit.lower, fit.upper) for fit in fits))


def edges(trials=300):
    """Tries to break each bound with matrices on the edge of the confidence set."""
    tally, rng = Counter(), np.random.default_rng(0)
    for _ in range(trials):
        truth, eps = some_chain(rng, most=12), rng.choice([0.01, 0.1, 0.25, 0.6])
        counts = rng.multinomial(int(10 ** rng.uniform(1.5, 8)), truth)
        possible = (truth > 0) | (rng.random() < 0.7)
        found = PlausibleMatrices(counts, possible, 0.01, rng.choice([1, 0.2]))
        lower, upper = mixing_interval(found, eps, Budget(1))
        low, high = mean_intervals(found, np.eye(len(truth)))
        least, most = (end[1:] for end in hitting_intervals(found, [0]))
        for matrix in extreme_matrices(found, rng, 40):
            if np.linalg.cond(np.eye(len(truth) - 1) - matrix[1:, 1:]) > 1e9:
                continue  # The brute force would be the less accurate.
            steps, law = mixing_time(matrix, eps), stationary(matrix)
            times = np.linalg.inv(np.eye(len(truth) - 1) - matrix[1:, 1:]).sum(axis=1)
            tally["matrices"] += 1
            tally["τ outside"] += not lower <= steps <= (upper or steps)
            tally["τ on an end"] += steps in (lower, upper)
            tally["law outside"] += not ((low - 1e-9 <= law) & (law <= high + 1e-9)).all()
            tally["hitting time outside"] += not (
                (least <= times * (1 + 1e-6)) & (times <= most)
            ).all()
    print(dict(tally))


def memory(trials=20):
    rng = np.random.default_rng(0)
    for depth in 2, 5:
        matrix, well = three_wells(depth)
        truth = mixing_time(matrix)
        for moves in 10**4, 10**5, 10**6:
            tally = Counter()
            for _ in range(trials if moves < 10**6 else trials // 4):
                fit = fit_of(run := well[run_of(matrix, moves, rng, start=50)])
                tally["trials"] += 1
                tally["rejected"] += fit.declined is not None
                if lag := fit.details.get("suggested_lag"):
                    fit = fit_of(run, lag=lag)
                    tally["given a lag"] += 1
                    tally["right at that lag"] += (
                        (fit.lower - 1) * lag < truth <= (fit.upper or truth) * lag
                    )
            print(f"three wells, τ = {truth:,}, {moves:,} moves:", dict(tally))


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def speed():
    from deeptime.markov import TransitionCountEstimator

    for hold in 0, 0.95, 0.5:
        run = run_of(sticky(200, hold), 10**6 - 1, np.random.default_rng(0))
        counter = TransitionCountEstimator(1, "sliding")
        jobs = partial(counter.fit, run), partial(as_matrix, run, sequences=True)
        peer, ours = np.min([[seconds(job) for job in jobs] for _ in range(30)], axis=0)
        print(f"counting, h = {hold}: {ours:.4f} s; deeptime takes {peer / ours:.1f} times as long")
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "run.txt"), run, "%d")
        took = seconds(lambda: print(mixwell.analyze(mixwell.create("matrix", file=path)).answer))
    print(f"from a file to the answer: {took:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("coverage", "edges", "memory", "speed"):
        {"coverage": coverage, "edges": edges, "memory": memory, "speed": speed}[name]()
