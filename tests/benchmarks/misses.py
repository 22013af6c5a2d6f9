"""How often `sketch` and `stationary-copy` miss, on small chains and at a risk of 0.2.

python tests/benchmarks/misses.py [CHAINS]
"""

import sys
from collections import Counter
from fractions import Fraction

import numpy as np
from scipy.stats import binom

import mixwell

KINDS = "sparse", "dense", "nearly reducible", "nearly periodic", "periodic", "reducible"
BOUNDS = {
    "sketch, no rows followed": ("sketch", {"rows": 0, "vectors": 32}),
    "sketch, one row followed": ("sketch", {"rows": 1, "vectors": 32}),
    "stationary-copy": ("stationary-copy", {"runs": 12}),
}


def weights_of(kind, rng):
    size = int(rng.integers(2, 11))
    weights, side = rng.integers(1, 9, (size, size)) * 20, np.arange(size) % 2
    across = side[:, None] != side
    if kind == "sparse":
        weights *= rng.random((size, size)) < 0.3
        weights[np.arange(size), rng.integers(size, size=size)] += 20
    elif kind != "dense":
        weights[across if "reducible" in kind else ~across] = "nearly" in kind
    return weights


def time_from(matrix, starts, eps):
    """Infinite if they do not come near one stationary law."""
    size = len(matrix)
    if np.linalg.matrix_rank(matrix - np.eye(size)) < size - 1:
        return np.inf
    law = np.linalg.lstsq(np.c_[matrix - np.eye(size), np.ones(size)].T, np.eye(size + 1)[-1])[0]
    for t in range(5_000):
        if np.abs(starts - law).sum(axis=1).max() / 2 <= eps + 1e-12:
            return t
        starts = starts @ matrix
    return np.inf


def main(chains):
    tally = Counter()
    for seed in range(chains):
        rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
        weights, eps = weights_of(kind, rng), Fraction(1, int(rng.choice([2, 4, 10])))
        rows = [[Fraction(weight, sum(row)) for weight in row] for row in weights.tolist()]
        chain = mixwell.create("matrix", file=rows)
        matrix, units = weights / weights.sum(axis=1, keepdims=True), np.eye(len(weights))
        for label, (name, options) in BOUNDS.items():
            start, bound = None if name == "sketch" else 0, (name, {**options, "confidence": "0.8"})
            report = mixwell.analyze(chain, eps, start=start, bounds=[bound], seed=seed, budget=0.1)
            assert "traceback" not in report.bound(name).details
            # A miss that a guarantee shows up is withdrawn, and counts all the same.
            if (row := report.bound(name)).upper is not None or "withdrawn" in row.details:
                truth = time_from(matrix, units if start is None else units[:1], eps)
                tally[label, kind, "answered"] += 1
                tally[label, kind, "missed"] += row.upper is None or row.upper < truth
    for label in BOUNDS:
        for kind in KINDS:
            answered, missed = (tally[label, kind, word] for word in ("answered", "missed"))
            print(f"{label}, {kind}: {answered} answered and {missed} missed")
            assert missed <= binom.isf(1e-4, -(-chains // len(KINDS)), 0.2)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3_000)
