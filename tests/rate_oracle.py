"""Random generators, and their distances by a matrix exponential in high precision."""

from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

MACHINE = [[-3, 2, 1], [4, -5, 1], [1, 6, -7]]


def random_generator(seed, decades=8):
    """A ring, a line or a star with some further moves, and sometimes a state that is never entered."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 9))
    moves = [(x, (x + 1) % size) for x in range(size)]
    if seed % 3:
        moves = [(x, x - 1 if seed % 3 == 1 else 0) for x in range(1, size)]
        moves += [(y, x) for x, y in moves[: size - 1 - (seed % 5 == 0)]]
    moves += rng.integers(size, size=(int(rng.integers(3)), 2)).tolist()
    rows = [[Fraction(0)] * size for _ in range(size)]
    for x, y in moves:
        rate = int(rng.integers(1, 10)) * Fraction(10) ** int(rng.integers(decades) - decades // 2)
        rows[x][y] += rate
        rows[x][x] -= rate
    return rows


def distances(rows, time):
    """From each start."""
    size, before = len(rows), ctx.prec
    exact = [[fmpq(*Fraction(rate).as_integer_ratio()) for rate in row] for row in rows]
    balance = fmpq_mat([[1, *row[1:]] for row in exact]).transpose()
    law = balance.solve(fmpq_mat([[int(x == 0)] for x in range(size)])).entries()
    ctx.prec = 600
    try:
        laws = (arb_mat(fmpq_mat(exact)) * arb(time)).exp().tolist()
        return [float(sum(abs(p - q) for p, q in zip(row, law, strict=True)) / 2) for row in laws]
    finally:
        ctx.prec = before


def require_sound(report, rows, start=None):
    """Every row holds, and the exact one is narrow."""
    for row in report.bounds:
        starts = slice(None) if row.start == "worst" else slice(start, start + 1)
        if row.upper is not None:
            assert max(distances(rows, row.upper)[starts]) <= report.eps, row
        if row.lower:
            assert max(distances(rows, row.lower)[starts]) > report.eps, row
    for known in filter(None, [report.mixing_time, report.from_start]):
        assert known.lower <= known.upper <= 1.001 * known.lower
