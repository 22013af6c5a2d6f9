"""A hopeless trial ends early, and one that is on its way does not."""

import re

import numpy as np
import pytest

import mixwell
from mixwell_plugins.samplers.stalling import Watch
from support import from_words


def stopped_at(doubt):
    watch, rng, sites = Watch(10**6, "envelope"), np.random.default_rng(0), np.arange(10_000)
    for now in np.geomspace(1, 10**6, 700).astype(int).tolist():
        try:
            watch(now, sites < doubt(now, rng))
        except mixwell.Declined:
            return now
    return None


def test_a_plateau_is_given_up_after_a_tenth_of_the_time():
    assert 10**5 <= stopped_at(lambda t, rng: rng.normal(9_000, 20)) < 1.3 * 10**5


@pytest.mark.parametrize(
    "doubt",
    [
        lambda t, rng: 10_000 * (1 - t / 10**6),
        lambda t, rng: 10_000 * (1 - (t / 10**6) ** 0.3),
        lambda t, rng: 10_000 * np.exp(-t / 10**5),
        lambda t, rng: rng.normal(5_000, 500),
        lambda t, rng: rng.normal(150, 2),
        lambda t, rng: 50,
    ],
    ids=["steady", "slowing", "geometric", "swinging", "small", "a few stuck"],
)
def test_a_run_that_may_close_goes_on(doubt):
    assert stopped_at(doubt) is None


def test_a_named_algorithm_waits_the_whole_time():
    def steps(**options):
        cold = from_words("ising --graph regular:4,500 --beta -1.5")
        with pytest.raises(mixwell.Declined) as caught:
            mixwell.sample(cold, method="perfect", budget=0.5, seed=0, **options)
        return int(re.search(r"did not close in ([\d,]+)", str(caught.value))[1].replace(",", ""))

    assert 5 * steps() < steps(algorithm="cftp")
