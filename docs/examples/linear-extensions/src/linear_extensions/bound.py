from fractions import Fraction

import mixwell

from linear_extensions.chain import AdjacentSwaps


@mixwell.component
class BubleyDyer:
    """For linear-extensions, at any size: the footrule contracts by 1 − 6/(n³ − n)."""

    def evaluate(self, problem: mixwell.Problem) -> mixwell.Result:
        n = problem.of_family(AdjacentSwaps, "linear-extensions").elements
        rate, diameter = 1 - Fraction(6, n**3 - n), n**2 // 4
        return problem.from_rate(rate, diameter, "the footrule contracts")
