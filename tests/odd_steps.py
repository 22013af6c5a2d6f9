"""Small steps in odd but honest Python, made at random, and brute force to hold them against."""

import copy
import math
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

import mixwell
from mixwell import Cells, Declined, sampling

READS = [
    "x[{0}]",
    "x[{0} - len(x)]",
    "x[{0} : {0} + 1][0]",
    "x[::-1][~{0}]",
    "sum(x[{0} : {0} + 2])",
    "max(x[:{0}], default=0)",
    "at(x, {0})",
    "list(x)[{0}]",
    "remembered(tuple(x[{0} : {0} + 2]))",
    "TABLE[x[{0}]]",
    "{{v: v * v for v in range(-9, 9)}}[x[:][{0}]]",
    "x[x[{0}] % len(x)]",
    "int(np.array(x[{0} : {0} + 2], int).max())",
    "x[{0}:].count(1)",
    "int(str(x[:][{0}]))",
    "(1 in x[{0} : {0} + 2])",
    "next(v for k, v in enumerate(x) if k == {0})",
    "isinstance(x[:][{0}], int) * abs(-x[:][{0}])",
    "sorted(x[{0} : {0} + 2])[0]",
    "divmod(7, 1 + x[:][{0}] ** 2)[1]",
]
DRAWS = [
    "draw.integer(3)",
    "draw.integer(1 + abs({0}))",
    "draw.coin(0.3)",
    "draw.coin(1 / (2 + abs({0})))",
    "draw.coin(1 / (1 + mixwell.exp({0})))",
    "draw.coin(Fraction(min(2, abs({0})), 2))",
    "draw.weighted([2, abs({0}), 1])",
    "draw.choice([0, 1, 2, {0}])",
    "({0} if draw.coin(0.2) else draw.integer(3))",
    "(draw.coin(0.6) and {0})",
    "draw.choice(x[:2])",
]
WRITES = [
    "x[i] = new",
    "x[i - len(x)] = new",
    "x = x[:i] + [new] + x[i + 1 :]",
    "x = copy.copy(x); x[i] = new",
    "x[i : i + 1] = (new,)",
    "del x[i]; x.insert(i, new)",
    "x = [new if k == i else v for k, v in enumerate(x)]",
    "x[i] += new - x[i]",
    "x[i] = np.int64(new)",
]
FURTHER = [
    "x[i], x[j] = x[j], x[i]",
    "x[j] = x[i]",
    "x[j] = draw.choice(VALUES[j])",
    "x[:2] = sorted(x[:2])",
]
PICKS = ["draw.integer(N)", "draw.weighted(range(1, N + 1))", "draw.choice([*range(N), 0])"]


def generated(seed):
    """The step's source, the step, and the arguments that give its space."""
    chance = random.Random(seed)
    n, form = chance.randint(2, 4), chance.choice(["start", "free", "differences", "total"])
    count = chance.randint(2, 3 if n == 4 else 4)
    spaced = range(low := chance.randint(-2, 0), low + count * (gap := chance.randint(1, 2)), gap)
    values = [spaced if form != "free" or seed % 2 else [-1, 0, 3][:count]] * n

    def read():
        return chance.choice(READS).format(chance.choice(["i", "j", "j", "0"]))

    lines = [f"i = {chance.choice(PICKS)}", "j = (i + 1) % N"]
    if form == "total" or chance.random() < 0.3:
        lines[1] = "j = (i + 1 + draw.integer(N - 1)) % N"
    if chance.random() < 0.1:
        lines.insert(0, "if x[0] == VALUES[0][0] and draw.coin(0.5): return x")
    drawn = chance.choice(DRAWS).format(read())
    bounds, space = [], {}
    if form == "differences":
        bounds = [(*chance.sample(range(n), 2), gap * chance.randint(0, 2)) for _ in range(n)]
        fit = "all([*x[:i], v, *x[i + 1 :]][a] - (v if b == i else x[b]) <= c for a, b, c in BOUNDS"
        lines.append(f"options = [v for v in VALUES[i] if {fit} if i in (a, b))]")
    elif form == "total":
        lines.append(
            "both = x[i] + x[j]; options = [v for v in VALUES[i] if both - v in VALUES[j]]"
        )
    else:
        lines.append("options = VALUES[i]")
    if chance.random() < 0.05:
        lines.append("options = VALUES[i]")
    lines.append(f"new = options[{drawn} % len(options)]")
    if chance.random() < 0.4:
        lines.append(f"if draw.coin({chance.choice([0.5, 0.9])}): new = draw.choice(options)")
    if chance.random() < 0.3:
        lines.append(f"if {read()} > 0 and draw.coin(0.5): return x")
    lines.append(chance.choice(WRITES))
    if form == "total":
        lines.append("x[j] = both - new")
    elif form != "differences" and chance.random() < 0.3:
        lines.append(f"if draw.coin(0.3): {chance.choice(FURTHER)}")
    source = "\n    ".join(
        ["def step(x, draw):", *lines, chance.choice(["return x", "return (*x,)"])]
    )
    scope = globals() | {"N": n, "VALUES": values, "BOUNDS": bounds, "remembered": cache(max)}
    scope |= {"TABLE": chance.choices(range(3), k=12), "at": lambda x, k: x[k]}
    exec(source, scope | {"copy": copy, "Fraction": Fraction}, space)
    if form == "start":
        return source, space["step"], {"start": list(map(chance.choice, values))}
    total = sum(map(chance.choice, values)) if form == "total" else None
    return source, space["step"], {"states": Cells(values, bounds, total)}


class Unscripted(Exception):
    pass


class Scripted:
    def __init__(self, outcomes):
        self.outcomes = iter(outcomes)

    def weighted(self, weights):
        if (outcome := next(self.outcomes, None)) is None:
            raise Unscripted(list(map(float, weights)))
        return outcome

    def integer(self, n):
        return self.weighted([1] * n)

    def coin(self, p):
        return bool(self.weighted([1 - float(p), p]))

    def choice(self, items):
        return items[self.integer(len(items))]


def row_of(step, x, outcomes=()):
    try:
        return Counter({tuple(map(int, step(list(x), Scripted(outcomes)))): 1.0})
    except Unscripted as asked:
        (weights,), row = asked.args, Counter()
    for k in np.flatnonzero(weights).tolist():
        for y, p in row_of(step, x, (*outcomes, k)).items():
            row[y] += p * weights[k] / sum(weights)
    return row


def brute_force(step, start=None, states=None):
    """The states and the matrix, or None if the step leaves its space."""
    listed = [tuple(start)] if start else [x for x in product(*states.values) if x in states]
    rows = []
    for x in listed:
        rows.append(row_of(step, x))
        if (new := [y for y in rows[-1] if y not in listed]) and states:
            return None
        listed += new
    return listed, np.array([[row[y] for y in listed] for row in rows])


def distance_after(matrix, t):
    limit = np.linalg.matrix_power((matrix + np.eye(len(matrix))) / 2, 2**20)[0]
    return abs(np.linalg.matrix_power(matrix, t) - limit).sum(axis=1).max() / 2


def trial(seed):
    """Fails if brute force contradicts a guarantee, and else names those that were given."""
    source, step, space = generated(seed)
    chain, truth = mixwell.chain_from_step(step, **space), brute_force(step, **space)
    try:
        seal = mixwell.traced_seal(chain)
    except Declined as reason:
        return ["leaves its space" if truth is None else f"declined: {str(reason)[:40]}"]
    assert truth is not None, source
    (states, matrix), given = truth, ["traced"]
    for x, row in zip(states, matrix, strict=True):
        sealed = np.zeros(len(states))
        for move in seal.moves:
            for cells, p in move.law(tuple(x[k] for k in move.places)).items():
                changed = dict(zip(move.places, cells, strict=False))
                y = tuple(changed.get(k, value) for k, value in enumerate(x))
                sealed[states.index(y)] += float(move.chance * p)
        assert np.allclose(sealed, row, rtol=0, atol=1e-12), source
    second = sorted([0, *abs(np.linalg.eigvals(matrix))])[-2]
    report = mixwell.analyze(
        chain, 0.05, bounds=["influence", "local-coupling", "coupon-collector"]
    )
    for row in report.bounds:
        assert "traceback" not in row.details, (source, row.details["traceback"])
        if row.upper is not None:
            # A repeated eigenvalue is found only to a root of the rounding error.
            assert second <= row.details["contraction"] + 1e-3, source
            assert distance_after(matrix, row.upper) <= 0.05, source
            given.append("contraction")
        if row.lower is not None and second < 1 - 1e-9:
            assert distance_after(matrix, row.lower - 1) > 0.05, source
            given.append("lower bound")
    return given + _boxes(chain, states, matrix, seed, source)


def _boxes(chain, states, matrix, seed, source):
    """On shared uniform numbers, the box must hold the run from each state, step by step."""
    try:
        envelope = sampling.envelope_of(chain, mixwell.Budget())
    except Declined:
        return []
    envelope.runner.compiled = False
    some = random.Random(seed).sample(states, min(len(states), 12))
    runs = np.array([envelope.everything, *([x, x] for x in some)])
    streams = sampling.streams_of(seed, 1).repeat(len(runs), axis=0)
    for _ in range(5 * math.prod(envelope.everything.shape)):
        envelope.runner.advance(runs, streams, 1)
        assert ((runs[0, 0] <= runs) & (runs <= runs[0, 1])).all(), source
        assert (runs[1:, 0] == runs[1:, 1]).all(), source
        before, some = some, list(map(tuple, runs[1:, 0].tolist()))
        assert matrix[[*map(states.index, before)], [*map(states.index, some)]].all(), source
    return ["closed box"] * int(envelope.closed(runs[:1])[0])
