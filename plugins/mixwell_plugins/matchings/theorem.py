"""Gaps of the chain on matchings, at any size."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

import mixwell
from mixwell import Ball, Declined, Problem, Result, show
from mixwell.numbers import to_arb
from mixwell_plugins.matchings.chain import Matchings


@mixwell.component
class MatchingsTheorem:
    """For matchings, at any size: polynomial, but far from sharp.

    Unwinding the paths and cycles in which two matchings differ gives canonical paths of at most n
    moves, with congestion at most 2mn max(1, λ)² (Jerrum and Sinclair 1996). The chain is lazy, and
    1/π_min is at most (1 + λ)^m max(1, 1/λ)^(n/2). Here n counts the vertices that have an edge.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Matchings, "matchings")
        one, n = Fraction(1), _touched(chain)
        congestion = max(one, 2 * chain.graph.m * n * max(one, chain.fugacity) ** 2)
        why = f"canonical paths have congestion at most {show(congestion, up=True)}"
        details = {"congestion": congestion}
        return problem.from_spectrum(1 / congestion, _log_rarity(chain), why, details)


@mixwell.component
class DiluteMatchings:
    """For matchings with λ < 1, at any size: the gap is at least (1 − λ)/(2m).

    Matchings are the independent sets of the line graph, which has no eigenvalue below −2. Slides
    can only widen the gap.

    >>> dimers = mixwell.create("matchings", graph="torus:100x100", fugacity="1/2")
    >>> mixwell.analyze(dimers, bounds="dilute-matchings").mixing_time.upper < 4.7e8
    True
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Matchings, "matchings")
        if chain.fugacity >= 1:
            raise Declined("it needs a fugacity below 1")
        gap = (1 - chain.fugacity) / (2 * max(1, chain.graph.m))
        why = "the line graph has no eigenvalue below −2"
        return problem.from_spectrum(gap, _log_rarity(chain), why)


def _touched(chain: Matchings) -> int:
    return int(np.count_nonzero(chain.graph.degrees))


def _log_rarity(chain: Matchings) -> Ball:
    lightest = _touched(chain) // 2 * to_arb(min(chain.fugacity, 1)).log()
    return Ball(chain.graph.m * to_arb(chain.fugacity).log1p() - lightest)
