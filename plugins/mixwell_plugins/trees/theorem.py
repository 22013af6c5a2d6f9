"""The down-up walk on a matroid's bases loses entropy at a known rate."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

import mixwell
from mixwell import Array, Ball, Evidence, Number, Problem, Result, rates
from mixwell.numbers import flint, to_arb
from mixwell_plugins.trees.chain import SpanningTrees
from mixwell_plugins.trees.counter import reduced_laplacian

_COUNTED_UP_TO = 40
_LEVEL_SECONDS = 10 * rates.FRACTION


@mixwell.component
class DownUp:
    """For spanning trees, at any size and with any weights: about r ln n steps.

    A step picks among r edges. It removes the share 1/r of the relative entropy, the gap is at least
    1/r, and no eigenvalue is negative (Cryan, Guo and Mousa 2021).

    >>> maze = mixwell.create("spanning-trees", graph="grid:300x300")
    >>> mixwell.analyze(maze, bounds="down-up").answer.steps
    1242957
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(SpanningTrees, "spanning trees")
        if not len(chain.spare_edges):
            return Result(evidence=Evidence.PROVED, upper=0, how="the graph is its only tree")
        problem.budget.require(len(chain.weights) * _LEVEL_SECONDS, "ranking the weights")
        share, rarity = Fraction(1, chain.rank), _log_rarity(chain)
        by_gap = problem.from_spectrum(share, rarity, f"the gap is at least 1/{chain.rank:,}")
        why = f"each step removes 1/{chain.rank:,} of the relative entropy"
        by_entropy = problem.from_entropy(share, rarity, why, by_gap.details)
        return min(by_entropy, by_gap, key=lambda result: result.upper or 0)


def _log_rarity(chain: SpanningTrees) -> Number:
    """A tree takes one edge at each vertex but the root, and any vertex will do as the root."""
    graph, weights = chain.graph, chain.weights
    rising = np.array(sorted(range(len(weights)), key=weights.__getitem__))
    ranks, others = np.argsort(rising)[chain.levels], np.arange(graph.n) != graph.degrees.argmax()

    def log_product(values: Array, of: list[Fraction] | range) -> Number:
        distinct, counts = np.unique(values[others], return_counts=True)
        each = zip(distinct.tolist(), counts.tolist(), strict=True)
        return sum(Ball(to_arb(of[value]).log()) * count for value, count in each)

    in_order = [weights[level] for level in rising]
    lightest = log_product(np.minimum.reduceat(ranks, graph.indptr[:-1]), in_order)
    if graph.n <= _COUNTED_UP_TO:
        total = flint().arb_mat([list(map(to_arb, row)) for row in reduced_laplacian(chain)]).det()
        # Weights of very different sizes may leave few digits.
        if total.rel_accuracy_bits() > 20:
            return Ball(total.log()) - lightest
    heaviest = log_product(np.maximum.reduceat(ranks, graph.indptr[:-1]), in_order)
    return log_product(graph.degrees, range(graph.n)) + heaviest - lightest
