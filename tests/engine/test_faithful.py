"""A compiled step does what it does in Python, or says that it cannot."""

import math
import os
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import mixwell
from mixwell import StepError, simulate
from mixwell.engine.draws.float_odometer import float_odometer
from mixwell.engine.jit.compiler import compile_driver
from mixwell.engine.running import loops
from mixwell.errors import Unfaithful
from mixwell.finite import enumerate_chain

pytestmark = pytest.mark.usefixtures("by_authors_code")

WHOLE = ["a", "b", "a", "b", "3", "-2", "2**40", "NARROW[a % 4]", "WORDS[b % 2]"]
REAL = ["THIRD", "SHARE", "0.1", "0.5", "ratio(a, 7)", "exp(ratio(b, 64))", "2**b", "a / 10"]
SCOPE = {
    "NARROW": np.array([100, -100, 3, 0], np.int8),
    "WORDS": np.array([5, 2**63 + 1], np.uint64),
    "THIRD": Fraction(1, 3),
    "SHARE": Fraction(7, 100),
    "ratio": mixwell.ratio,
    "exp": mixwell.exp,
    "math": math,
}
# a is as the sum around a vertex, up to that of a hub.
CASES = [(a, b) for a in (-7, -1, 0, 1, 3, 21, 64, 600, 2**31) for b in (-3, -1, 0, 2, 42, 64)]
KNOWN_TRAPS = [
    "int(SHARE * a == b)",
    "math.ceil(SHARE * a)",
    "int(0.1 * 3 > 0.3) + int(THIRD * a >= 1)",
    "(a * a * a) % 11",
    "(1 << b) % 7",
    "(NARROW[0] + a) // 2",
    "(2 ** (NARROW[2] + b % 8)) % 5",
    "int(WORDS[1] > a) + (a // b)",
    "(NARROW[0] > a) + (NARROW[2] > b)",
]


def whole(rng, depth):
    if depth == 0:
        return rng.choice(WHOLE)
    one, other, x, y = whole(rng, depth - 1), whole(rng, 0), real(rng, depth - 1), real(rng, 0)
    return rng.choice(
        [
            *(f"({one} {sign} {other})" for sign in ("+", "-", "*", "//", "%")),
            f"({one} {rng.choice(['<<', '>>'])} b)",
            f"({one}) ** 3",
            f"{rng.choice(['int', 'math.floor', 'round'])}(ratio({one}, 3) * SHARE)",
            f"int({x} {rng.choice(['<', '>=', '=='])} {y})",
        ]
    )


def real(rng, depth):
    if depth == 0:
        return rng.choice(REAL)
    x, y = real(rng, depth - 1), rng.choice([*REAL, "a", "b"])
    return rng.choice([*(f"({x} {sign} {y})" for sign in "+-*/"), f"min({x}, {y})", f"abs({x})"])


DRIVER = """
def law_of(draw, k, a, b, law):
    more = True
    while more:
        outcome = update(k, a, b, draw)
        law[0, outcome & 1] = outcome >> 1
        law[1, outcome & 1] += draw.chances[draw.dial[0]]
        more = draw.turn()
    return 0
"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_random_updates_have_the_python_law_or_are_refused():
    rng = random.Random(11)
    updates = [(value, "THIRD") for value in KNOWN_TRAPS]
    updates += [(whole(rng, 2), f"min(1, abs({real(rng, 1)}))") for _ in range(24)]
    lines = ["def update(k, a, b, draw):"]
    for k, (value, chance) in enumerate(updates):
        lines += [f"    if k == {k}: return 2 * (int({value}) % 1009) + int(draw.coin({chance}))"]
    scope = {**SCOPE, "__name__": "written"}
    exec("\n".join([*lines, "    return 0"]), scope)
    update, law = scope["update"], np.zeros((2, 2))
    exec(DRIVER, engine := {"update": update, "INDEXES_SAFELY": True, "__name__": "written"})
    code, (draw, *_) = compile_driver(engine["law_of"], float_odometer(), 0, 0, 0, law)
    agreed, refused = [0] * len(updates), 0
    for k in range(len(updates)):
        for a, b in CASES:
            law[:], draw.dial[:] = 0, 0
            try:
                code(draw, k, a, b, law)
            except Unfaithful:
                refused += 1
                continue
            try:
                exact = mixwell.law(lambda draw: update(k, a, b, draw))  # noqa: B023
            except (OverflowError, ValueError):
                # numpy will not mix its scalars with some whole numbers. That is seen in Python.
                assert "NARROW" in str(updates[k]) or "WORDS" in str(updates[k])
                continue
            found = {2 * int(law[0, side]) + side: law[1, side] for side in (0, 1)}
            for outcome in {*found, *exact}:
                expected = pytest.approx(float(exact.get(outcome, 0)), abs=1e-12)
                assert found.get(outcome, 0) == expected, (updates[k], a, b)
            agreed[k] += 1
    assert sum(agreed) >= 900
    assert sum(count > 0 for count in agreed) >= 28
    assert refused >= 100


@mixwell.component
class Gas(mixwell.SiteChain):
    """Weight 2 for each edge with both ends occupied."""

    graph: mixwell.Graph
    values = (0, 1)

    def update(self, site, draw):
        return draw.weighted((1, 2 ** sum(site.around)))


class Magnet(Gas):
    values = (-1, 1)

    def update(self, site, draw):
        gain = -site.value * sum(site.around)
        if draw.integer(2):
            return -site.value if draw.coin(min(1, 2**gain)) else site.value
        weights = site.blank_weights()
        for value in site.around:
            weights[(value + 1) // 2] += mixwell.ratio(1, 4)
        return 2 * draw.weighted(weights) - 1 if weights[0] != weights[1] else site.value


@pytest.mark.parametrize("chain", [Gas("star:300"), Magnet("cycle:40000"), Magnet("star:1500")])
def test_powers_compile_and_are_right(chain):
    quick, slow = (simulate(chain, 6000, seed=1, compiled=way) for way in (True, False))
    assert quick == slow != chain.space.member()


def test_a_hub_beyond_floats_is_run_in_python_or_refused():
    chain, full = Gas("star:2000"), (1,) * Gas("star:2000").graph.n
    end = simulate(chain, 60_000, start=full, seed=1)
    assert end[0] == 1
    assert np.mean(end) == pytest.approx(2 / 3, abs=0.04)
    with pytest.raises(Unfaithful, match=r"test_faithful.py:\d+ overflows.*compiles = False"):
        simulate(chain, 10**9, start=full)


def test_a_fraction_that_decides_a_branch_gives_the_exact_matrix():
    share = Fraction(7, 100)
    step = mixwell.kernel(lambda x, draw: x if x == share * 600 else (x + draw.integer(2)) % 50)
    finite = enumerate_chain(mixwell.chain_from_step(step, states=range(50)), compiled=True)
    assert finite.matrix[42, 42] == 1


class Stray(Gas):
    def update(self, site, draw):
        return 256 if draw.integer(3000) == 0 else draw.integer(2)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_value_that_the_chain_lacks_is_an_error(compiled):
    with pytest.raises(StepError, match="not one of the chain's values"):
        simulate(Stray("cycle:5"), 40_000, seed=0, compiled=compiled)


def test_a_store_that_the_state_is_too_narrow_for_is_refused():
    @mixwell.kernel
    def step(x, draw):
        x[0] = 256 if draw.integer(50_000) == 0 else 1
        return x

    chain = mixwell.chain_from_step(step, states=mixwell.Assignments(Gas("path:2").graph, (0, 1)))
    with pytest.raises(Unfaithful, match=r"test_faithful.py:\d+"):
        simulate(chain, 10**6, seed=0, compiled=True)


def test_a_call_with_no_guard_is_run_in_python():
    table = np.array([100, 100], np.int8)
    step = mixwell.kernel(lambda x, draw: (x + int(np.square(table)[0])) % 1009)
    chain = mixwell.chain_from_step(step, start=0)
    assert simulate(chain, 50_000) == 50_000 * 16 % 1009


def test_paths_are_compared_at_the_hub_of_a_large_graph(monkeypatch):
    chain = Magnet("star:40000")
    runner = loops.chain_runner(chain, start := chain.space.member(), compiled=True)
    rows, streams = runner.rows(start)[None], np.ones((1, 4), np.uint64)
    runner.advance(rows, streams, 1)
    honest, runner.agreeing = Magnet.update, set()

    def altered(self, site, draw):
        return honest(self, site, draw) * (-1 if len(site.around) > 1 and draw.integer(2) else 1)

    monkeypatch.setattr(Magnet, "update", altered)
    with pytest.raises(Unfaithful, match="another path"):
        runner.advance(rows, streams, 1)


def test_a_damaged_or_unwritable_cache_is_only_a_delay(tmp_path):
    (tmp_path / "main.py").write_text(
        """
import os, pathlib
from mixwell.engine.jit.cache import cached

def double(x):
    return 2 * x

def hits():
    assert (code := cached(double))(21) == 42
    return sum(code.stats.cache_hits.values())

assert (hits(), hits()) == (0, 1)
flipped = lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:]
for ending, damage in zip("iicc", [lambda d: b"", lambda d: d[:40], lambda d: d[:99], flipped]):
    (path,) = pathlib.Path("cache").rglob(f"*.nb{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert (hits(), hits()) == (0, 1)
for path in list(pathlib.Path("cache").rglob("*.nb?")):
    path.unlink()
    path.mkdir()
assert (hits(), hits()) == (0, 0)
"""
    )
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "main.py"], cwd=tmp_path, env=environment, check=True)
