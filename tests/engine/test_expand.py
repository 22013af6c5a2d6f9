import random
from fractions import Fraction as F

import pytest

import mixwell
from mixwell import OverBudget, StepError, law, tie
from mixwell.finite import enumerate_chain
from mixwell.numbers import lower, upper


def test_each_kind_of_draw():
    assert law(lambda d: d.choice("aab")) == {"a": F(2, 3), "b": F(1, 3)}
    assert law(lambda d: d.weighted([1, 0, 0.5])) == {0: F(2, 3), 2: F(1, 3)}
    assert law(lambda d: d.coin(1 / 3)) == {False: F(2, 3), True: F(1, 3)}
    assert law(lambda d: d.coin(0) or d.integer(1 + d.integer(2))) == {0: F(3, 4), 1: F(1, 4)}


def test_irrational_weights_give_tight_balls():
    p = law(lambda d: d.weighted([1, mixwell.exp(1)]))[0]
    assert F("0.26894142136999512") < lower(p) < upper(p) < F("0.26894142136999513")


def until_heads(x, draw):
    while not draw.coin(0.5):
        pass
    return x


@pytest.mark.parametrize(
    ("step", "error", "cause"),
    [
        (lambda x, d: d.coin(1.5), StepError, "3/2"),
        (lambda x, d: d.coin(float("nan")), StepError, "nan"),
        (lambda x, d: d.weighted([1, -1]), StepError, "-1"),
        (lambda x, d: d.weighted([0, 0]), StepError, "positive"),
        (lambda x, d: d.integer(0), StepError, "from 1 up"),
        (lambda x, d: d.choice([]), StepError, "one item"),
        (lambda x, d: [x], StepError, "hashable"),
        (lambda x, d: x + 1, StepError, "leaves the space: it goes from 1 to 2"),
        (lambda x, d: 1 // x, StepError, "failed at 0: ZeroDivisionError"),
        (lambda x, d, rng=random.Random(0): rng.randrange(2), StepError, "randomness"),  # noqa: B008
        (until_heads, OverBudget, "1,000 draws"),
    ],
)
def test_broken_steps_say_what_is_wrong(step, error, cause):
    with pytest.raises(error, match=cause):
        enumerate_chain(mixwell.chain_from_step(step, states=[0, 1]))


def tied_law(first, second):
    def both(draw):
        leader, follower = tie(draw)
        return first(leader), second(follower)

    return law(both)


def random_draw(rng, kind):
    size = rng.randint(1, 4)
    argument = {
        "integer": size,
        "coin": F(rng.randint(0, 4), 4),
        "weighted": [1 + rng.randrange(3)] + [rng.randrange(3) for _ in range(size)],
        "choice": [rng.choice("abcd") for _ in range(size)],
    }[kind]
    return lambda draw: getattr(draw, kind)(argument)


KINDS = ["integer", "coin", "weighted", "choice"]


@pytest.mark.parametrize("kind", KINDS)
def test_tied_draws_agree_as_often_as_possible(kind):
    rng = random.Random(kind)
    for _ in range(60):
        first, second = random_draw(rng, kind), random_draw(rng, kind)
        overlap = sum(min(p, law(second).get(x, 0)) for x, p in law(first).items())
        assert sum(p for (x, y), p in tied_law(first, second).items() if x == y) == overlap


def test_tied_steps_keep_both_marginals_whatever_they_draw():
    rng = random.Random(0)

    def random_step():
        one, two, three = (random_draw(rng, rng.choice(KINDS)) for _ in range(3))
        return lambda draw: (x := one(draw), two(draw) if x in (0, "a") else None, three(draw))

    for _ in range(60):
        steps = random_step(), random_step()
        joint = tied_law(*steps)
        for side, step in enumerate(steps):
            marginal = {}
            for pair, p in joint.items():
                marginal[pair[side]] = marginal.get(pair[side], 0) + p
            assert marginal == law(step)
