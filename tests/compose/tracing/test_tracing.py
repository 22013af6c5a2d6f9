import copy
import heapq
import random
from contextlib import suppress
from fractions import Fraction as F
from functools import cache
from itertools import count

import pytest

import mixwell
import plain_steps as steps
from mixwell import Cells, Declined, chain_from_step, traced_seal


def sealed_row(seal, x):
    row = {}
    for move in seal.moves:
        for cells, chance in move.law(tuple(x[k] for k in move.places)).items():
            changed = dict(zip(move.places, cells, strict=False))
            y = tuple(changed.get(k, value) for k, value in enumerate(x))
            row[y] = row.get(y, 0) + move.chance * chance
    return row


@cache
def larger(pair):
    return max(pair)


def written_as(write):
    def step(x, draw):
        k = draw.integer(3)
        return write(x, k, (larger(tuple(x[k : k + 2])) + draw.coin(0.3) + x[-1]) % 3)

    return step


def on_a_copy(make):
    def write(x, k, value):
        y = make(x)
        y[k - len(x)] = value
        return y

    return write


def by_slice(x, k, value):
    x[k : k + 1] = [value]
    return x


def by_pop(x, k, value):
    x.pop(k)
    x.insert(k, value)
    return x


WAYS = [
    *map(on_a_copy, [lambda x: x, list, copy.copy, copy.deepcopy, lambda x: x[:], list.copy]),
    lambda x, k, value: (*x[:k], value, *x[k + 1 :]),
    by_slice,
    by_pop,
]


@pytest.mark.parametrize("length", [4, 300])
@pytest.mark.parametrize("write", WAYS)
def test_the_seal_has_the_law_of_the_step(write, length):
    chain = chain_from_step(written_as(write), states=Cells([range(3)] * length))
    seal, chance = traced_seal(chain), random.Random(0)
    assert [len(move.places) for move in seal.moves] == [3, 3, 2 + (length > 4)]
    for _ in range(20):
        x = tuple(chance.choices(range(3), k=length))
        assert sealed_row(seal, x) == mixwell.transitions(chain, x)


def test_a_traced_seal_is_taken_for_no_other_kind():
    seal = traced_seal(chain := steps.rods(7))
    assert not any([seal.is_by_vertex, seal.picks_a_vertex, seal.is_glauber, seal.is_by_target])
    assert mixwell.seal_of(chain) is None
    assert seal.ranges.values == [(0,), *[(0, 1)] * 5, (0,)]


def test_like_moves_share_a_plan_and_each_case_is_run_twice():
    calls, inner = [], steps.ising(12).step.__wrapped__
    note = calls.append

    def step(x, draw):
        note(1)
        return inner(x, draw)

    seal = traced_seal(chain_from_step(step, start=[1] * 144))
    assert len({move.plan for move in seal.moves}) == 1
    assert len(calls) == 144 * (2 + 2 * 32)


def reads_everything(x, draw):
    ones = sum(x)
    x[draw.integer(len(x))] = int(draw.coin(1 / (2 + ones)))
    return x


def counts_on(x, draw):
    x[draw.integer(len(x))] += 1
    return x


def asks_a_type(x, draw):
    x[0] = int(type(x[:][1]) is int)
    x[1] = draw.integer(2)
    return x


def asks_identity(x, draw):
    y = list(x)
    x[0], x[1] = draw.integer(2), int(y[0] is y[1])
    return x


def edits_unseen(x, draw):
    x[0] = draw.integer(2)
    heapq.heapreplace(x, 0)
    return x


def keeps_time(clock):
    return lambda x, draw: [int(next(clock) > 10**9), *x[1:]]


def asks_if_true(x, draw):
    x[0] = draw.coin(0.99 if x[0] is True else 0.3)
    return x


def test_flags_in_the_start_are_replayed_as_flags():
    def step(x, draw):
        return [x[1], x[0] if x[0] is True else draw.integer(2)]

    with pytest.raises(Declined, match="real list"):
        traced_seal(chain_from_step(step, start=[True, False]))


def test_a_slice_may_be_weights():
    def step(x, draw):
        x[0] = draw.weighted([1, *x[1:3]])
        return x

    seal = traced_seal(chain_from_step(step, states=Cells([range(3)] * 3)))
    assert sealed_row(seal, (0, 2, 0)) == {(0, 2, 0): F(1, 3), (1, 2, 0): F(2, 3)}


def catches_a_refusal(x, draw):
    with suppress(Exception):
        x[0] = draw.integer(10**12) % 2
    return x


def redraws(x, draw):
    while draw.coin(0.5):
        pass
    return x


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (reads_everything, r"line \d+ of test_tracing.py \(`ones = sum\(x\)`\). Draw where"),
        (counts_on, "takes 1,024 values or more"),
        (asks_a_type, "real list"),
        (asks_identity, "real list"),
        (asks_if_true, "real list"),
        (lambda x, draw: [random.random() < 2, *x[1:]], "random generator"),
        (keeps_time(count()), "changes `clock`"),
        (lambda x, draw: x[1:], "as long as its state"),
        (lambda x, draw: [0.5, *x[1:]], "writes 0.5"),
        (lambda x, draw: [1 // x[0], *x[1:]], "ZeroDivisionError"),
        (lambda x, draw: draw.integer(10**12) and x, "too many"),
        (catches_a_refusal, "too many"),
        (redraws, "one draw.choice"),
    ],
)
def test_a_step_that_cannot_be_followed_is_declined(step, reason):
    with pytest.raises(Declined, match=reason):
        traced_seal(chain_from_step(step, start=[0] * 300))


def test_an_edit_that_the_list_cannot_log_is_noticed():
    with pytest.raises(Declined):
        traced_seal(
            chain_from_step(edits_unseen, states=Cells([range(2)] * 300)), mixwell.Budget(0.5)
        )


def careless_flip(h, draw):
    """It never reads the neighbour on its right, which its move can leave too far away."""
    i = 2 + draw.integer(len(h) - 4)
    if abs(h[i - 1]) < 2:
        h[i] = h[i - 1] + draw.choice([-1, 1])
    return h


@pytest.mark.parametrize(
    ("step", "space", "fault"),
    [
        (careless_flip, steps.paths(20), "may pass 1"),
        (counts_on, Cells([range(5)] * 3), "cannot be 5"),
        (lambda x, draw: [0, *x[1:]], Cells([range(2)] * 3, total=1), "the total changes"),
    ],
)
def test_a_step_that_leaves_its_space_is_declined(step, space, fault):
    with pytest.raises(Declined, match=f"leaves its space.*{fault}"):
        traced_seal(chain_from_step(step, states=space))


@pytest.mark.parametrize("seen", [lambda x: x, list])
def test_a_step_that_never_ends_in_a_case_that_it_cannot_reach(seen, monkeypatch):
    def hop(x, draw):
        free = k = draw.integer(4)
        cells = seen(x)
        while cells[free]:
            free = (free + 1) % 4
        x[k], x[free] = 0, x[k]
        return x

    monkeypatch.setattr(mixwell.limits, "STEP_SECONDS", 0.4)
    with pytest.raises(Declined, match="never end"):
        traced_seal(chain_from_step(hop, start=[1, 0, 0, 0]))


def test_an_identity_that_no_replay_would_meet_is_declined():
    def sticks(x, draw):
        y = x[:]
        if not all(v is y[0] for v in y):
            x[draw.integer(len(x))] = draw.integer(2)
        return x

    def defaults(x, draw, bias=None):
        chance = 0.5 if bias is None else bias
        x[draw.integer(len(x))] = int(draw.coin(chance))
        return x

    cells = mixwell.Cells([(0, 1)] * 40)
    stuck, free = (mixwell.chain_from_step(step, states=cells) for step in (sticks, defaults))
    assert "uses `is`" in mixwell.analyze(stuck, bounds="influence").bounds[0].declined
    assert mixwell.prove(free).proved
