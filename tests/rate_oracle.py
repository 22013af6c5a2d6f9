"""Chains in continuous time, and their distances by a matrix exponential in high precision."""

from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

import mixwell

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


def queues_in_line(count=3, room=30, start=0):
    events = [
        ({0: +1}, 0.8),
        *(({k: -1, k + 1: +1}, 1) for k in range(count - 1)),
        ({count - 1: -1}, 1),
    ]
    return mixwell.chain_from_rates(events, start=[start] * count, states=[range(room + 1)] * count)


def gene(most_mrna=20, most_protein=150):
    events = [
        ({0: +1}, 2),
        ({0: -1}, lambda x: x[0]),
        ({1: +1}, lambda x: 2 * x[0]),
        ({1: -1}, lambda x: Fraction(x[1], 5)),
    ]
    room = [range(most_mrna + 1), range(most_protein + 1)]
    return mixwell.chain_from_rates(events, start=[0, 0], states=room)


def call_centre(servers, room=300):
    events = [
        ({0: +1}, 100),
        ({0: -1}, lambda x: min(x[0], servers)),
        ({0: -1}, lambda x: max(0, x[0] - servers) / 2),
    ]
    return mixwell.chain_from_rates(events, start=[0], states=[range(room + 1)])


def wards(count=20, beds=30):
    """An arrival at a full ward goes to the next."""
    events, arrivals = [], Fraction(9, 10) * beds
    for k in range(count):
        events += [({k: +1}, arrivals), ({k: -1}, lambda x, k=k: x[k])]
        events += [({(k + 1) % count: +1}, lambda x, k=k: arrivals * (x[k] == beds))]
    return mixwell.chain_from_rates(events, start=[0] * count, states=[range(beds + 1)] * count)
