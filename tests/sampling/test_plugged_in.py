"""Samplers and counters come from plugins."""

from math import comb
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import mixwell
from mixwell.testing import audit_sampler


@mixwell.component
class Subsets:
    """Bits with a fixed number of ones: swap two places."""

    size: int
    ones: int

    @property
    def space(self):
        return mixwell.Reachable((1,) * self.ones + (0,) * (self.size - self.ones))

    def step(self, x, draw):
        y, one, other = list(x), draw.integer(self.size), draw.integer(self.size)
        y[one], y[other] = y[other], y[one]
        return tuple(y)


def subsets(request):
    return mixwell.Problem(request.chain).of_family(Subsets, "subsets")


@mixwell.component
class Shuffled:
    method = "perfect"

    def plan(self, request):
        start = subsets(request).space.member()

        def job(seed, count, tick):
            return np.random.default_rng(seed).permuted(np.tile(start, (count, 1)), axis=1)

        return mixwell.SamplingPlan(
            job=job, evidence="proved", how="by shuffling", cells=len(start)
        )


@mixwell.component
class Binomial:
    method = "exact"

    def count(self, request):
        chain = subsets(request)
        return mixwell.Total.exactly(comb(chain.size, chain.ones), "a binomial coefficient")


@mixwell.component
class Broken:
    method, order = "exact", -1

    def count(self, request):
        raise KeyError("oops")


@pytest.fixture(scope="module")
def registry():
    hooks = SimpleNamespace(
        mixwell_samplers=mixwell.hookimpl(lambda: {"shuffled": Shuffled}),
        mixwell_counters=mixwell.hookimpl(lambda: {"binomial": Binomial, "broken": Broken}),
    )
    added = mixwell.Registry.of([mixwell.Plugin("subsets", "subsets", "1", lambda: hooks)])
    assert not added.faults
    return attrs.evolve(added, entries=mixwell.plugins().entries + added.entries)


def test_sample_and_count_use_a_plugins_own(registry):
    drawn = mixwell.sample(Subsets(500, 20), 3, registry=registry, seed=0)
    assert (drawn.method, drawn.how) == (
        "perfect",
        "by shuffling, on the word of the package subsets",
    )
    assert [sum(x) for x in drawn.states] == [20] * 3
    assert mixwell.count(Subsets(500, 20), registry=registry).count == comb(500, 20)


def test_an_algorithm_can_be_named(registry):
    small = Subsets(5, 2)
    for algorithm, words in ("shuffled", "shuffling"), ("listing", "all 10 states"):
        drawn = mixwell.sample(small, 2_000, algorithm=algorithm, registry=registry, seed=0)
        assert words in drawn.how
        assert audit_sampler(drawn.states, small).passed
    assert "listing" in mixwell.count(small, algorithm="listing", registry=registry).how
    with pytest.raises(mixwell.InputError, match="did you mean shuffled"):
        mixwell.sample(small, algorithm="shufled", registry=registry)
    with pytest.raises(mixwell.Declined, match="failed with KeyError"):
        mixwell.count(small, algorithm="broken", registry=registry)


def test_they_leave_other_chains_alone(registry):
    assert mixwell.count(mixwell.create("hypercube", dimension=5), registry=registry).count == 32


def test_far_apart_starts_alone_declare_no_order():
    class Noisy(mixwell.SiteChain):
        graph, values = mixwell.as_graph("path:3"), (0, 1)

        def update(self, site, draw):
            return draw.weighted((1, 1 + sum(site.around)))

        def extremes(self):
            return [(0, 0, 0), (1, 1, 1), (0, 1, 0)]

    assert mixwell.sample(Noisy(), algorithm="cftp").method == "perfect"
    for law in mixwell.testing.laws(Noisy()):
        law()


@pytest.mark.parametrize("command", [mixwell.sample, mixwell.count])
def test_a_named_algorithm_that_delegates_is_not_passed_over(command):
    with pytest.raises(mixwell.Declined, match="line-graph"):
        command(mixwell.create("ising", graph="cycle:5", beta=1), algorithm="line-graph")


def test_a_named_algorithm_that_delegates_may_ask_any_other():
    chain = mixwell.create("matchings", graph="cycle:5")
    assert mixwell.count(chain, algorithm="line-graph").count == 11
    drawn = mixwell.sample(chain, 300, algorithm="line-graph", seed=0)
    assert (drawn.method, len(set(drawn.states))) == ("perfect", 11)


def test_very_many_samples_come_from_the_quicker_sampler():
    chain = mixwell.create("potts", graph="petersen", colors=3, beta=1)
    assert "summing out" in mixwell.sample(chain, 10, seed=0).how
    assert "59,049 states" in mixwell.sample(chain, 2_000_000, seed=0).how
