"""Both sides of τ for the shuffles that swap two cards, at any size."""

from __future__ import annotations

from fractions import Fraction

import attrs

import mixwell
from mixwell import Ball, Evidence, NotApplicable, Problem, Result
from mixwell.numbers import lower, steps_to_shrink, to_arb, upper
from mixwell_plugins.shuffles.theorems import cards_under


def _several_cards(problem: Problem, rule: str) -> int:
    if (n := cards_under(problem, rule)) < 3:
        raise NotApplicable("it is for three cards or more")
    return n


@mixwell.component
class RandomTranspositions:
    """For random transpositions, at any size: the gap is 2/n, and the number of cards in their
    first places gives Wilson's lower bound.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        n = _several_cards(problem, "transpositions")
        rate, log_size = 1 - Fraction(2, n), Ball(to_arb(n + 1).lgamma())
        result = problem.from_spectrum(1 - rate, log_size, "the gap is 2/n", negative=rate)
        return attrs.evolve(result, lower=problem.least_by_eigenfunction(n - 1, rate, 4))


@mixwell.component
class AdjacentTranspositions:
    """For adjacent transpositions, at any size, after Wilson 2004.

    Two decks are coupled so that a card's two places move until they meet, which takes as long as
    their slowest mode says. Where the top half of the deck has gone gives the lower bound.

    >>> deck = mixwell.create("shuffle", cards=52, rule="adjacent")
    >>> mixwell.analyze(deck, bounds="adjacent-transpositions").mixing_time
    Bracket(lower=38585, upper=143314)
    """

    def evaluate(self, problem: Problem) -> Result:
        n = _several_cards(problem, "adjacent")
        angle = to_arb(Fraction(1, 2 * n))
        gap, next_gap = (Ball(2 * (j * angle).sin_pi() ** 2 / (n - 1)) for j in (1, 2))
        # The sum of cos(π(x − ½)/n) over the top half of the places, and a step's mean square.
        height = Ball((2 * (n // 2) * angle).sin_pi() / (2 * angle.sin_pi()))
        least = problem.least_by_eigenfunction(height, 1 - gap, gap * n / 2)
        first = Ball(2 * angle.cot_pi() ** 2 / n)
        rest = Ball(to_arb(n * (n - 1) // 2).sqrt() * n / 2)
        rates = [Ball(to_arb(problem.slowed(1 - lower(each)))) for each in (gap, next_gap)]
        low, high = 0, steps_to_shrink(rates[0], first + rest, problem.eps)
        while low < high:
            t = (low + high) // 2
            if upper(first * rates[0] ** t + rest * rates[1] ** t) <= problem.eps:
                high = t
            else:
                low = t + 1
        return Result(
            evidence=Evidence.PROVED,
            lower=least,
            upper=high,
            how="above, each card's places in two coupled decks meet; below, the top half lingers",
            details={"least_gap": float(1 - rates[0])},
        )
