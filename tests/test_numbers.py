import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

from mixwell import InputError, exact, exp, show
from mixwell.errors import Undecided
from mixwell.numbers import lower, round_up, steps_still_above, steps_to_shrink, upper


@pytest.mark.parametrize(
    "given", ["0.25", "1/4", " 1 / 4", "2.5e-1", ".25", 0.25, np.float32(0.25)]
)
def test_spellings_of_a_quarter(given):
    assert exact(given) == Fraction(1, 4)


@pytest.mark.parametrize("given", ["", "abc", "1/0", "nan", math.inf, "1e999999999", "9" * 2000])
def test_bad_numbers(given):
    with pytest.raises(InputError):
        exact(given)


def test_balls_enclose_and_refuse_to_guess():
    series = sum(Fraction(1, math.factorial(k)) for k in range(80))
    for ball in exp(1), pickle.loads(pickle.dumps(exp(1))):
        assert lower(ball) < series < upper(ball) < lower(ball) + Fraction(1, 10**60)
    with pytest.raises(Undecided):
        _ = exp(1) * exp(-1) < 1
    assert lower(exp(-(10**12))) == 0 < upper(exp(-(10**12)))


def test_steps_agree_with_counting_and_err_safely_at_ties():
    rng = random.Random(0)
    for _ in range(300):
        rate, start = Fraction(rng.randrange(8), 8), Fraction(rng.randint(1, 32), 2)
        goal = Fraction(1, rng.choice([1, 2, 4, 64, 100]))
        truth = next(t for t in range(999) if start * rate**t <= goal)
        assert steps_to_shrink(rate, start, goal) == truth
        assert truth - 1 <= steps_still_above(rate, start, goal) <= truth


def test_rates_near_one_stay_visibly_below_it():
    rate = 1 - Fraction(1, 3 * 10**12)
    assert rate <= round_up(rate) < 1
    assert rate <= Fraction(show(rate, up=True)) < 1


def test_a_float_stands_for_the_nearest_simple_fraction_that_rounds_to_it():
    rng = random.Random(0)
    simple = [
        rng.randint(-(10**k), 10**k) / rng.randint(1, 1_100_000)
        for k in range(14)
        for _ in range(200)
    ]
    beside = [math.nextafter(value, 0) for value in simple]
    for value in *simple, *beside, 0.0, 5e-324, 1e-6, 1 / 1_000_001, 2048.0, 1e300:
        nearest = Fraction(value).limit_denominator(10**6)
        assert exact(value) == (nearest if float(nearest) == value else Fraction(repr(value)))
