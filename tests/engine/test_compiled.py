"""The compiled readers against the same step run uncompiled."""

import os
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chisquare

import mixwell
from mixwell import StepError, kernel, meeting_time, simulate
from mixwell.engine.draws.sampler import sampler
from mixwell.finite import enumerate_chain
from mixwell.sampling import copy_within
from mixwell_plugins.colorings import ColorSwap
from mixwell_plugins.couplings import SharedDraws
from support import from_words

CHAINS = [
    "colorings --graph cycle:5 --colors 4",
    "colorings --graph cycle:5 --colors 4 --rule heat-bath --lazy 0.3",
    "independent-sets --graph petersen --rule drag --fugacity 3/2",
    "ising --graph star:6 --beta 0.4 --field -0.2",
    "walk --graph barabasi:30,2",
]


@pytest.mark.parametrize("words", CHAINS)
def test_one_seed_gives_one_path(words):
    chain = from_words(words)
    ends = [simulate(chain, 1500, seed=seed, compiled=True) for seed in range(4)]
    assert ends == [simulate(chain, 1500, seed=seed, compiled=False) for seed in range(4)]
    assert len(set(ends)) > 1


@pytest.mark.parametrize("words", CHAINS)
def test_both_expanders_give_one_matrix(words):
    quick, exact = (enumerate_chain(from_words(words), compiled=way) for way in (True, False))
    assert exact.error < quick.error < 1e-13
    assert np.allclose(quick.matrix.toarray(), exact.matrix.toarray(), rtol=quick.error, atol=0)


def test_coupled_runs_agree():
    pair = (0, 1, 0, 1, 2), (3, 2, 4, 0, 1)
    for coupling in (
        ColorSwap(from_words("colorings --graph cycle:5 --colors 5")),
        SharedDraws(from_words("colorings --graph cycle:5 --colors 5 --rule heat-bath")),
    ):
        quick, slow = (
            [meeting_time(coupling, *pair, limit=40, seed=seed, compiled=way) for seed in range(12)]
            for way in (True, False)
        )
        assert quick == slow
        assert len(set(quick)) > 3


def test_samples_follow_the_expanded_row():
    def step(draw):
        return draw.weighted([1, 0, 2, 4]), draw.coin(0.3), draw.choice("aab")

    draw, row = sampler(0), mixwell.law(step)
    counts = Counter(step(draw) for _ in range(20_000))
    assert (
        chisquare([counts[x] for x in row], [20_000 * float(p) for p in row.values()]).pvalue > 1e-3
    )


@kernel
def slide(x, draw):
    x[draw.choice([k for k in range(len(x)) if k == 0 or x[k - 1]])] = draw.integer(3)
    return x


def test_a_bare_kernel_that_allocates_is_explored_from_its_start():
    finite = enumerate_chain(mixwell.chain_from_step(slide, start=[0] * 5), compiled=True)
    assert finite.states.array is not None
    assert (len(finite), finite.whole) == (3**5, False)


def test_a_branch_that_floats_lose_is_kept():
    almost = 1 - Fraction(1, 10**20)
    sticky = kernel(lambda x, draw: x if draw.coin(almost) else 1 - x)
    finite = enumerate_chain(mixwell.chain_from_step(sticky, states=[0, 1]), compiled=True)
    assert finite.structure.mixes
    assert finite.matrix[0, 1] == 1e-20


def test_a_step_that_cannot_compile_is_pointed_at():
    @kernel
    def step(x, draw):
        return int(Fraction(x + 1)) % 3

    line = step.__wrapped__.__code__.co_firstlineno + 2
    with pytest.raises(StepError, match=rf"test_compiled.py:{line}: .*Fraction"):
        simulate(mixwell.chain_from_step(step, start=0), 1, compiled=True, seed=0)


def test_an_edit_in_another_file_is_never_served_stale(tmp_path):
    (tmp_path / "main.py").write_text(
        "import mixwell, helper\n"
        "step = mixwell.kernel(lambda x, draw: helper.move(x))\n"
        "print(mixwell.simulate(mixwell.chain_from_step(step, start=0), 10, compiled=True))\n"
    )

    def run(constant, sign):
        (tmp_path / "helper.py").write_text(
            f"BY = [{constant}]\ndef move(x): return x {sign} BY[0]\n"
        )
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
        command = [sys.executable, "-B", "main.py"]
        out = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return int(out.split()[-1]), "data loaded" in out

    assert run(1, "+") == (10, False)
    assert run(2, "+") == (20, False)
    assert run(1, "-") == (-10, False)
    assert run(1, "+") == (10, True)


def test_small_jobs_never_load_the_compiler():
    script = (
        "import sys, mixwell\n"
        "mixwell.analyze(mixwell.create('colorings', graph='path:3', colors=4))\n"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


class Stubborn(mixwell.SiteChain):
    graph, values, attraction = mixwell.as_graph("cycle:600"), (0, 1), 1

    def update(self, site, draw):
        return draw.weighted([Fraction(5 - sum(site.around), 9), Fraction(4, 9)])


@pytest.mark.usefixtures("by_authors_code")
def test_an_update_that_cannot_be_compiled_may_stay_in_python():
    with pytest.raises(mixwell.StepError, match=r"test_compiled.py:\d+.*compiles = False"):
        mixwell.simulate(Stubborn(), 60_000, seed=0)
    assert mixwell.analyze(Stubborn()).mixing_time.upper

    class Plain(Stubborn):
        compiles = False

    assert len(mixwell.simulate(Plain(), 60_000, seed=0)) == 600
    assert mixwell.sample(Plain(), algorithm="cftp", seed=0).method == "perfect"


class Reader(mixwell.SiteChain):
    graph, values = mixwell.as_graph("barabasi:30,2"), tuple(range(5))

    def update(self, site, draw):
        around, wanted = site.around, draw.integer(5)
        total = around.count(wanted) + 2 * (wanted in around) + 3 * (1 not in around)
        total += len(around) + sum(around) + around[0] + 2 * around[-1] + draw.choice(around)
        for value in around:
            total += value * wanted
        return (total + max(around) - min(around)) % 5


@pytest.mark.usefixtures("by_authors_code")
def test_all_that_the_neighbours_offer_compiles():
    quick, slow = (simulate(Reader(), 500, seed=1, compiled=way) for way in (True, False))
    assert quick == slow
    assert len(set(quick)) == 5


def keeps_a_slice(x, draw):
    old = x[:]
    x[draw.integer(len(x))] = draw.integer(2)
    return old if sum(x) > 2 else x


def joins_lists(x, draw):
    x[:] = (x + x)[1 : len(x) + 1]
    return x


def stores_a_float(x, draw):
    x[draw.integer(len(x))] = draw.integer(4) / 2
    return x


def rotates(x, draw):
    k = draw.integer(len(x) - sum(x[:1]))
    for place, value in enumerate(list(x[k:]) + list(x[:k])):
        x[place] = value
    return x


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (keeps_a_slice, r"test_compiled.py:\d+: this slice would be a view"),
        (stores_a_float, "whole numbers"),
    ],
)
def test_a_step_that_would_change_its_meaning_is_not_compiled(step, message):
    chain = mixwell.chain_from_step(mixwell.kernel(step), start=[0, 0, 1, 0])
    with pytest.raises(mixwell.StepError, match=message):
        mixwell.sample(chain, 2, steps=60_000, seed=0)


def test_arithmetic_on_the_whole_state_is_left_to_python():
    chain = mixwell.chain_from_step(mixwell.kernel(joins_lists), start=[0, 1, 2])
    assert mixwell.simulate(chain, 60_001) == (1, 2, 0)


def test_copies_of_slices_compile():
    chain = mixwell.chain_from_step(mixwell.kernel(rotates), start=[0, 2, 1, 3])
    assert (
        len({mixwell.simulate(chain, 99, compiled=compiled, seed=0) for compiled in (False, True)})
        == 1
    )


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (mixwell.kernel(stores_a_float), "whole numbers"),
        (lambda x, draw: [random.random()], "randomness"),
        (lambda x, draw: [draw.random()], "draw has integer"),
    ],
)
def test_short_runs_check_the_step_too(step, message):
    with pytest.raises(mixwell.StepError, match=message):
        mixwell.sample(mixwell.chain_from_step(step, start=[0, 0]), 20, steps=20, seed=0)


@pytest.mark.parametrize("compiled", [False, True])
def test_copying_within_a_state(compiled):
    @mixwell.kernel
    def step(x, draw):
        copy_within(x, x[0], x[1], x[2])
        return x

    def after(*where):
        chain = mixwell.chain_from_step(step, start=(*where, 10, 11, 12, 13))
        return mixwell.simulate(chain, 1, compiled=compiled)[3:]

    assert after(4, 3, 3) == (10, 10, 11, 12)
    assert after(3, 4, 3) == (11, 12, 13, 13)
    assert after(7, 7, 0) == (10, 11, 12, 13)
    for outside in (5, 3, 3), (3, 5, 3), (-1, 3, 1), (3, 3, -1):
        with pytest.raises(mixwell.StepError, match="not within"):
            after(*outside)
