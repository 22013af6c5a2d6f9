"""The textbook's theorems about colourings, by the largest degree Δ."""

from __future__ import annotations

from fractions import Fraction

import mixwell
from mixwell import Declined, NotApplicable, Problem, Result, show
from mixwell_plugins.colorings.chain import Colorings


def _with_spare_colors(problem: Problem, chain: Colorings, multiple: int | Fraction) -> Result:
    colors, degree, n = chain.colors, chain.graph.max_degree, chain.graph.n
    limit = f"{multiple.numerator}Δ/{multiple.denominator}".removesuffix("/1")
    if colors <= multiple * degree:
        raise Declined(f"it needs more than {limit} = {show(multiple * degree)} colours")
    choices = colors - degree if chain.rule == "heat-bath" else colors
    rate = 1 - Fraction(colors - multiple * degree, choices * n)
    return problem.from_rate(rate, n, f"there are more than {limit} colours")


@mixwell.component
class TwoDelta:
    """For colourings with q > 2Δ, at any size.

    Hamming distance contracts by 1 − (q − 2Δ)/(qn) under color-swap, and by
    1 − (q − 2Δ)/((q − Δ)n) for the heat-bath rule (Jerrum 1995; Bubley and Dyer 1997).
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Colorings, "colorings")
        if chain.rule == "flip":
            raise NotApplicable("it is for rules that recolour one vertex")
        return _with_spare_colors(problem, chain, 2)


@mixwell.component
class ThreeDelta:
    """For Metropolis colourings with q > 3Δ, at any size.

    Hamming distance contracts by 1 − (q − 3Δ)/(qn) if both sides make the same proposal.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Colorings, "colorings")
        if chain.rule != "metropolis":
            raise NotApplicable("it is for --rule metropolis")
        return _with_spare_colors(problem, chain, 3)


@mixwell.component
class FlipTheorem:
    """For the flip rule of colourings with q > 11Δ/6, at any size.

    Hamming distance contracts by 1 − (q − 11Δ/6)/(qn) (Vigoda 2000). That does not pass to the rules
    that recolour one vertex.

    >>> flips = mixwell.create("colorings", graph="cycle:4", colors=4, rule="flip")
    >>> mixwell.analyze(flips, bounds="flip-theorem").mixing_time.upper
    132
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Colorings, "colorings")
        if chain.rule != "flip":
            raise NotApplicable("it is for --rule flip")
        return _with_spare_colors(problem, chain, Fraction(11, 6))
