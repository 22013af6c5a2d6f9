"""Plain steps as their users would write them, each at any size."""

import math
import random

import mixwell
from mixwell import Cells, chain_from_step


def rods(places):
    def step(x, draw):
        k = 1 + draw.integer(len(x) - 2)
        x[k] = int(draw.coin(0.4) and not x[k - 1] and not x[k + 1])
        return x

    return chain_from_step(step, start=[0] * places)


def paths(steps):
    tops = [min(i, steps - i) for i in range(steps + 1)]
    beside = [(i, j, 1) for k in range(steps) for i, j in ((k, k + 1), (k + 1, k))]
    return Cells([range(-top, top + 1, 2) for top in tops], beside)


def flip(h, draw):
    i = 1 + draw.integer(len(h) - 2)
    if h[i - 1] == h[i + 1]:
        h[i] = h[i - 1] + draw.choice([-1, 1])
    return h


def corner_flips(steps):
    return chain_from_step(flip, states=paths(steps))


def tables(columns, height):
    def step(x, draw):
        i = draw.integer(columns)
        j = (i + 1 + draw.integer(columns - 1)) % columns
        both = x[i] + x[j]
        x[i] = draw.choice(range(max(0, both - height), min(both, height) + 1))
        x[j] = both - x[i]
        return x

    space = Cells([range(height + 1)] * columns, total=columns * height // 2)
    return chain_from_step(step, states=space)


def hypergraph(vertices):
    chance, edges = random.Random(1), [[] for _ in range(vertices)]
    for _ in range(2):
        order = chance.sample(range(vertices), vertices)
        for k, v in enumerate(order):
            edges[v].append([u for u in order[k - k % 3 :][:3] if u != v])

    def step(x, draw):
        v = draw.integer(len(x))
        x[v] = int(draw.coin(0.2) and not any(all(x[u] for u in edge) for edge in edges[v]))
        return x

    return chain_from_step(step, start=[0] * vertices)


def wards(count, beds):
    def step(x, draw):
        k = draw.integer(count)
        if draw.coin(0.9 / 1.9):
            for ward in k, (k + 1) % count:
                if x[ward] < beds:
                    x[ward] += 1
                    break
        elif draw.integer(beds) < x[k]:
            x[k] -= 1
        return x

    return chain_from_step(step, start=[0] * count)


def queues(count, room):
    def step(x, draw):
        k = draw.weighted([0.8] + [1] * count)
        if (k == 0 or x[k - 1] > 0) and (k == count or x[k] < room):
            if k > 0:
                x[k - 1] -= 1
            if k < count:
                x[k] += 1
        return x

    return chain_from_step(step, states=Cells([range(room + 1)] * count))


def plane_partitions(side):
    def step(x, draw):
        k, rise = draw.integer(side * side), draw.choice([-1, 1])
        row, column = divmod(k, side)
        limit = side if rise > 0 else 0
        beside = x[k - rise] if 0 <= column - rise < side else limit
        behind = x[k - rise * side] if 0 <= row - rise < side else limit
        if x[k] not in (beside, behind):
            x[k] += rise
        return x

    cells = range(side * side)
    falls = [(k, k - 1, 0) for k in cells if k % side] + [(k, k - side, 0) for k in cells[side:]]
    return chain_from_step(step, states=Cells([range(side + 1)] * side**2, falls))


def ising(side, beta=0.25):
    def step(x, draw):
        row, column = divmod(v := draw.integer(side * side), side)
        field = x[v - side] + x[(v + side) % len(x)]
        field += x[row * side + (column - 1) % side] + x[row * side + (column + 1) % side]
        x[v] = 1 if draw.coin(1 / (1 + math.exp(-2 * beta * field))) else -1
        return x

    return mixwell.chain_from_step(step, start=[1] * side**2)
