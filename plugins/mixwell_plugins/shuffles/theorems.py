"""What is known in closed form about shuffles."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import pairwise

import mixwell
from mixwell import Declined, Evidence, NotApplicable, Problem, Result, rates
from mixwell_plugins.shuffles.chain import Shuffle


def cards_under(problem: Problem, rule: str) -> int:
    chain = problem.of_family(Shuffle, "shuffles")
    if chain.rule != rule:
        raise NotApplicable(f"it is for --rule {rule}")
    return chain.cards


@mixwell.component
class TopToRandom:
    """For top-to-random shuffles, at any size: d(t) ≤ n (1 − 1/n)ᵗ (Aldous and Diaconis 1986).

    The deck is uniform once the bottom card has risen and been put back, which takes as long as
    collecting n coupons.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        n = cards_under(problem, "top-to-random")
        return problem.from_rate(1 - Fraction(1, n), n, "the cards under the last one are shuffled")


@mixwell.component
class RisingSequences:
    """τ itself for riffle shuffles, in fractions.

    After t riffles, an order with r rising sequences has the probability C(2ᵗ + n − r, n) / 2ᵗⁿ, and
    the Eulerian numbers count such orders (Bayer and Diaconis 1992).

    >>> deck = mixwell.create("shuffle", cards=52, rule="riffle")
    >>> mixwell.analyze(deck, bounds="rising-sequences").mixing_time
    Bracket(lower=8, upper=8)
    """

    order = -1

    def evaluate(self, problem: Problem) -> Result:
        n = cards_under(problem, "riffle")
        if problem.chain is not problem.base:
            raise Declined("the formula is for riffles without --lazy")
        times = 2 * n.bit_length() + (1 // problem.eps).bit_length() + 1
        each = 10 * rates.PYTHON + 0.3 * rates.BIT * (n * times) ** 1.5
        problem.budget.require(times * n * each, "the exact sums")
        orders, distances = _eulerian(n), list[Fraction]()
        with problem.budget.task("the exact sums") as progress:
            while not distances or distances[-1] > problem.eps:
                distances.append(_distance(orders, 2 ** len(distances)))
                progress(min(1, len(distances) / times))
        steps = len(distances) - 1
        distances += [_distance(orders, 2**t) for t in (steps + 1, steps + 2)]
        return Result(
            evidence=Evidence.PROVED,
            lower=steps,
            upper=steps,
            how="the exact distance, by the number of rising sequences",
            details={
                "distances": list(map(float, distances)),
                "curve": list(enumerate(map(float, distances))),
            },
        )


def _eulerian(n: int) -> list[int]:
    """How many orders of n cards have 1, 2, … n rising sequences."""
    counts = [1]
    for size in range(2, n + 1):
        pairs = enumerate(pairwise([0, *counts, 0]))
        counts = [(size - k) * fewer + (k + 1) * same for k, (fewer, same) in pairs]
    return counts


def _distance(orders: list[int], packets: int) -> Fraction:
    """The excess probability of the orders with few rising sequences."""
    n = len(orders)
    every, outcomes = math.factorial(n), packets**n
    ways, likely, mass = math.comb(packets + n - 1, n), 0, 0
    for rising, count in enumerate(orders, 1):
        if ways * every <= outcomes:
            break
        likely, mass = likely + count, mass + count * ways
        ways = ways * (packets - rising) // (packets + n - rising)
    return Fraction(mass, outcomes) - Fraction(likely, every)
