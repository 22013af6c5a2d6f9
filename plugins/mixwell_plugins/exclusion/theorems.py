"""Bounds on exclusion at any size, from the motion of one particle."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

import mixwell
from mixwell import (
    Array,
    Ball,
    Declined,
    Evidence,
    NotApplicable,
    Number,
    Problem,
    Result,
    rates,
    show,
)
from mixwell.numbers import ROUNDOFF, lower, steps_still_above, steps_to_shrink, to_arb
from mixwell_plugins.exclusion.chain import Exclusion

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Multiplying by this covers the roundings in any sum of positive floats that fits in memory.
_ROOM = 1 + 2.0**-23
_DENSE_UP_TO, _MODES, _ASCENTS = 300, 3, 20


def _connected(problem: Problem) -> Exclusion:
    chain = problem.of_family(Exclusion, "exclusion")
    from scipy.sparse.csgraph import connected_components

    if chain.particles in (0, chain.graph.n):
        raise NotApplicable("there is only one state")
    if connected_components(chain.graph.adjacency(), directed=False)[0] > 1:
        raise Declined("the graph is not connected, so the chain never mixes")
    return chain


@mixwell.component
class ExclusionGap:
    """For exclusion on any graph: its gap is that of one particle (Caputo, Liggett and Richthammer
    2010). That particle's slowest mode, added up over all of them, gives Wilson's lower bound.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = _connected(problem)
        from mixwell.proofs import second_eigenvalue

        n, k = chain.graph.n, chain.particles
        problem.budget.require(10 * rates.SORT * chain.graph.m, "weighing the edges")
        walk = _OneParticle.of(chain)
        gap = second_eigenvalue(walk.generator, problem.budget, margin=1e-3) - walk.error
        log_size = to_arb(n + 1).lgamma() - to_arb(k + 1).lgamma() - to_arb(n - k + 1).lgamma()
        why = f"the gap is one particle's, at least {show(float(gap))}"
        result = problem.from_spectrum(gap, Ball(log_size), why)
        return attrs.evolve(result, lower=walk.least_time(problem, k))


@attrs.frozen(eq=False)
class _OneParticle:
    """It crosses the edge from `tails[e]` to `heads[e]` with the chance `rates[e]`, to within a
    rounding. `generator` is I − P, to within `error` in every row's sum."""

    tails: Array
    heads: Array
    rates: Array
    generator: csr_array[Any, tuple[int, int]]
    error: Fraction

    @classmethod
    def of(cls, chain: Exclusion) -> _OneParticle:
        from scipy.sparse import coo_array, diags_array

        levels, (tails, heads), n = chain.strengths.levels, chain.edges.T, chain.graph.n
        counts = np.bincount(chain.edge_levels, minlength=len(levels)).tolist()
        total = sum(level * count for level, count in zip(levels, counts, strict=True))
        rates = np.array([float(level / total / 2) for level in levels])[chain.edge_levels]
        if rates.min() < 1e-100:
            raise Declined("some edges are too light for floating point")
        moves = coo_array((np.r_[rates, rates], (np.r_[tails, heads], np.r_[heads, tails])), (n, n))
        leaving = moves.sum(axis=1)
        error = 4 * (chain.graph.max_degree + 2) * ROUNDOFF * float(leaving.max())
        return cls(tails, heads, rates, (diags_array(leaving) - moves).tocsr(), Fraction(error))

    def slowest_mode(self, k: int) -> Array:
        """Nearly an eigenvector. Among those of one eigenvalue, it has a large sum over k vertices."""
        from scipy.linalg import eigh
        from scipy.sparse.linalg import eigsh

        n, shift = self.generator.shape[0], -1e-10 * self.generator.diagonal().max()
        if n <= _DENSE_UP_TO or self.generator.nnz > n**2 / 20:
            values, vectors = eigh(
                self.generator.toarray(), subset_by_index=(0, min(_MODES, n - 1))
            )
        else:
            start = np.random.default_rng(0).normal(size=n)
            values, vectors = eigsh(self.generator, _MODES + 1, sigma=shift, v0=start, tol=1e-9)
        order = np.argsort(values)[1:]
        basis = vectors[:, order[values[order] <= values[order[0]] * (1 + 1e-9) + 1e-300]]
        modes = []
        for mode in *basis.T[:_MODES], -basis[:, 0], basis.sum(axis=1):
            for _ in range(_ASCENTS):
                mode = basis @ basis[np.argsort(mode)[-k:]].sum(axis=0)
                mode /= np.linalg.norm(mode)
            modes.append(mode)
        return np.asarray(max(modes, key=lambda mode: np.sort(mode)[-k:].sum()))

    def least_time(self, problem: Problem, k: int) -> int:
        """By Wilson's bound, or by d(t) ≥ ½ (1 − gap)ᵗ. Both hold for whatever mode was found."""
        mode = self.slowest_mode(k)
        energy = float(self.rates @ (mode[self.tails] - mode[self.heads]) ** 2) * _ROOM
        variance = float(mode @ mode) / _ROOM - math.fsum(mode) ** 2 / len(mode) * _ROOM
        if variance < 0.5:
            return 0
        most_gap = Fraction(energy / variance * _ROOM)
        gap = float(mode @ (self.generator @ mode))
        residual = float(np.abs(self.generator @ mode - gap * mode).sum())
        slack = (residual + 4 * float(self.error) * np.abs(mode).sum()) * _ROOM
        height = math.fsum(np.sort(mode)[-k:]) / _ROOM
        by_mode = problem.least_by_eigenfunction(
            Fraction(height), 1 - Fraction(gap), Fraction(energy), Fraction(slack)
        )
        by_gap = steps_still_above(problem.slowed(1 - most_gap), Fraction(1, 2), problem.eps)
        return max(by_mode, by_gap)


@mixwell.component
class ExclusionPath:
    """For exclusion on a path, by a monotone coupling of the particles' running counts (after
    Wilson 2004). It needs n³ ln k steps, where the gap alone gives n⁴.
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        chain = problem.of_family(Exclusion, "exclusion")
        n, k = chain.graph.n, chain.particles
        if (
            chain.graph.m != n - 1
            or chain.graph.max_degree > 2
            or chain.strengths.edges is not None
        ):
            raise NotApplicable("it is for a path whose edges are alike")
        _connected(problem)
        inside = np.minimum(np.arange(1, n), np.arange(n - 1, 0, -1))
        area = np.minimum(inside, min(k, n - k)) @ np.sin(np.pi * inside / n)
        start = Fraction(float(area) / math.sin(math.pi / n) * _ROOM)
        gap: Number = Ball((1 - (1 / to_arb(n)).cos_pi()) / (n - 1))
        rate = problem.slowed(1 - min(lower(gap), Fraction(1)))
        return Result(
            evidence=Evidence.PROVED,
            upper=steps_to_shrink(rate, start, problem.eps),
            how=f"the area between the extreme states shrinks, so d(t) ≤ {show(start, up=True)} × "
            f"({show(rate, up=True)})ᵗ",
            details={"rate": float(rate)},
            transfer=mixwell.Decay(start, 1 - rate, "the area between the extreme states shrinks"),
        )
