"""Chains with known mixing times, and runs of them, made without mixwell."""

from bisect import bisect
from itertools import accumulate

import numpy as np
from scipy.special import rel_entr


def stationary(matrix):
    equations = np.vstack([matrix.T - np.eye(len(matrix)), np.ones(len(matrix))])
    return np.linalg.lstsq(equations, np.eye(len(matrix) + 1)[-1])[0]


def mixing_time(matrix, eps=0.25):
    """By bisection, so that slow chains are quick."""
    law = stationary(matrix)

    def is_far(steps):
        return abs(np.linalg.matrix_power(matrix, steps) - law).sum(axis=1).max() / 2 > eps

    steps = 0
    if not is_far(0):
        return 0
    top = next((k for k in range(40) if not is_far(2**k)), 40)
    for exponent in reversed(range(top)):
        steps += 2**exponent * is_far(steps + 2**exponent)
    return int(steps) + 1


def run_of(matrix, moves, rng, start=0):
    rows = np.cumsum(matrix, axis=1)[:, :-1].tolist()
    chances = rng.random(moves).tolist()
    return np.array(list(accumulate(chances, lambda x, u: bisect(rows[x], u), initial=start)))


def sticky(size, hold):
    return hold * np.eye(size) + (1 - hold) / size


def wells(size, crossing):
    side = np.arange(size) % 2
    weights = np.where(side[:, None] == side, 1 - crossing, crossing)
    return weights / weights.sum(axis=1, keepdims=True)


def ring(size, forward=0.25, backward=0.25):
    stay = np.eye(size)
    moves = forward * np.roll(stay, 1, axis=1) + backward * np.roll(stay, -1, axis=1)
    return moves + (1 - forward - backward) * stay


def some_chain(rng, most=30):
    """Sticky, with wells, with a rare and slow state, sparse, or circling."""
    size = int(np.exp(rng.uniform(np.log(2), np.log(most + 1))))
    match rng.integers(6):
        case 0:
            return sticky(size, rng.choice([0, 0.5, 0.9, 0.99]))
        case 1:
            return wells(size, 10 ** rng.uniform(-3, -1))
        case 2:
            matrix = rng.dirichlet(np.ones(size), size)
            matrix[:, -1] *= 10 ** rng.uniform(-3, -1)
            matrix[-1, -1] = 10 ** rng.uniform(-1, 2)
        case 3:
            matrix = rng.dirichlet(np.full(size, 0.2), size) + 0.05 * ring(size)
        case 4:
            return ring(size, rng.uniform(0.3, 0.9), rng.uniform(0, 0.05))
        case _:
            return ring(size, *[10 ** rng.uniform(-2, -0.5)] * 2)
    return matrix / matrix.sum(axis=1, keepdims=True)


def three_wells(depth=2.0):
    """A Metropolis walk on 100 states in a row, and the well that each state is in."""
    energy = depth * np.cos(np.linspace(0, 6 * np.pi, 100)) / 2
    ups, downs = (np.minimum(1, np.exp(sign * np.diff(energy))) / 2 for sign in (-1, 1))
    matrix = np.diag(ups, 1) + np.diag(downs, -1)
    return matrix + np.diag(1 - matrix.sum(axis=1)), np.arange(100) * 3 // 100


def extreme_matrices(plausible, rng, count):
    """Matrices on the edge of the confidence set. Their rows all lean towards one random function,
    or each to its own side of it, or away from that side."""
    size, shares, (low, high) = len(plausible), plausible.shares, plausible.box
    for _ in range(count):
        pull = rng.normal(size=size) if rng.random() < 0.5 else rng.integers(2, size=size) - 0.5
        ways = [np.ones(size), np.sign(pull), -np.sign(pull)]
        pulls = [*(np.outer(way, pull) for way in ways), np.eye(size), -np.eye(size)][
            rng.integers(5)
        ]
        goal = (shares + 1e-6 * plausible.possible) * np.exp(rng.choice([1, 5, 20]) * pulls)
        goal /= goal.sum(axis=1, keepdims=True)
        inside, outside = np.zeros((size, 1)), np.ones((size, 1))
        for _ in range(30):
            middle = (inside + outside) / 2
            rows = shares + middle * (goal - shares)
            near = rel_entr(shares, rows).sum(axis=1) <= plausible.radii
            kept = (near & ((low <= rows) & (rows <= high)).all(axis=1))[:, None]
            inside, outside = np.where(kept, middle, inside), np.where(kept, outside, middle)
        rows = shares + inside * (goal - shares)
        yield plausible.moving * rows + (1 - plausible.moving) * np.eye(size)
