"""The lazy walk on bit strings, and its textbook coupling."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

import mixwell
from mixwell import Array, Declined, Draw, Graph, Problem, Result, State
from mixwell.compose import PairwiseSupport
from mixwell.limits import VERTICES


@attrs.frozen
class BitStrings(PairwiseSupport):
    def describe(self, state: State) -> str:
        return "".join(map(str, state))

    def symmetries(self) -> Iterable[Callable[[Array], Array]]:
        """Flipping the first bit, and rotating: together they lead from any string to any other."""
        return lambda block: block ^ (np.arange(self.graph.n) == 0), lambda b: np.roll(b, 1, axis=1)


@mixwell.component
class Hypercube(mixwell.Model):
    """Bit strings, uniformly: pick a coordinate and a bit, and set it."""

    dimension: int = attrs.field(validator=mixwell.within(1, VERTICES))
    """The number of bits."""

    @staticmethod
    def awkward_cases() -> dict[str, dict[str, object]]:
        return {"hypercube": {"dimension": 4}, "lazy-hypercube": {"dimension": 4, "lazy": 0.9}}

    @cached_property
    def target(self) -> mixwell.Pairwise:
        return mixwell.Pairwise(Graph.from_arcs(range(self.dimension), [], []), (0, 1))

    @cached_property
    def space(self) -> BitStrings:
        return BitStrings(self.graph, self.values, self.target)


@mixwell.component
class OppositeFlips:
    """For the hypercube: use one coordinate; where the bits differ, exactly one side flips.

    With Hamming distance, β = 1 − 1/n.
    """

    chain: Hypercube
    all_pairs = True

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.chain, Hypercube):
            raise Declined("it is for the hypercube")

    @mixwell.kernel
    def step(self, x: list[int], y: list[int], draw: Draw) -> tuple[list[int], list[int]]:
        k, flip = draw.integer(len(x)), draw.integer(2)
        y[k] ^= flip if x[k] == y[k] else 1 - flip
        x[k] ^= flip
        return x, y


@mixwell.component
class HypercubeTheorem:
    """For the hypercube, at any size: d(t) ≤ n (1 − 1/n)ᵗ, the chance of an unpicked coordinate.

    The number of ones less the number of zeros gives Wilson's lower bound.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        n = problem.of_family(Hypercube, "the hypercube").dimension
        rate = 1 - Fraction(1, n)
        result = problem.from_rate(rate, n, "a picked coordinate is forgotten")
        return attrs.evolve(result, lower=problem.least_by_eigenfunction(n, rate, 2))
