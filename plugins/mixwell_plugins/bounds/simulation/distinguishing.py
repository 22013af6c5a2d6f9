"""A lower bound from runs that still give away their start."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import mixwell
from mixwell import Array, Declined, Evidence, Problem, Result
from mixwell_plugins.bounds.simulation.shared import Confident
from mixwell_plugins.bounds.simulation.watching import Watched, normal_gap, watched


def last_look_apart(found: Watched, eps: Fraction, risk: float) -> int | None:
    """The last look at which the start is guessed with probability over 1/2 + ε, but for this risk.

    Half of the risk goes to the first look, and the rest is shared equally. A look that passes
    hands its share on to the next, so the first false claim can use only the shares since the last
    look at which a claim would have been false. No share counts twice, so the risks add to the whole.
    """
    from scipy.special import bdtrc

    runs, looks = len(found.heads), len(found.rules)
    chance = min(1, float(Fraction(1, 2) + eps) + 1e-15)
    last, share = None, risk / 2
    for k in range(looks):
        share += risk / 2 / looks
        if bdtrc(found.right_guesses(k) - 1, runs, chance) <= share * (1 - 1e-9):
            last = k
        else:
            share = 0
    return last


@mixwell.component
class Distinguishing(Confident):
    """A lower bound for any chain, from runs that stay apart.

    A coin picks one of two starts. If the state at time t lets us guess which with probability over
    1/2 + ε, then the two laws are over 2ε apart, and so d(t) > ε. The count of right guesses is
    binomial. Separate trial runs, from dispersed starts, choose the two and how to guess.

    >>> cold = mixwell.create("ising", graph="torus:6x6", beta=1)
    >>> mixwell.analyze(cold, bounds="distinguishing", budget=0.5).at_least.steps > 100_000
    True
    """

    statistic: Callable[[Array], Array] | None = None
    """One more to watch: from states, one a row, to a number for each."""

    def evaluate(self, problem: Problem) -> Result:
        if 2 * problem.eps >= 1:
            raise Declined("it needs ε below 1/2")
        found = watched(self, problem, self.statistic, risk := float(1 - self.confidence))
        if (look := last_look_apart(found, problem.eps, risk)) is None:
            raise Declined(f"no statistic told the starts apart; {found.what}")
        rule, runs = found.rules[look], len(found.heads)
        statistic = found.watchlist.name(rule.column)
        apart = look == len(found.rules) - 1 or found.still_apart(normal_gap(problem))
        how = (
            f"the start could still be guessed in {found.right_guesses(look):,} of {runs:,} runs, "
            f"judging by {statistic}"
        )
        if apart:
            how += "; they were still apart when they stopped"
        return Result(
            evidence=Evidence.STATISTICAL,
            confidence=float(self.confidence),
            lower=rule.time + 1,
            still_apart=apart,
            how=how,
            details={**found.details, "statistic": statistic, "run_length": found.times[-1]},
        )
