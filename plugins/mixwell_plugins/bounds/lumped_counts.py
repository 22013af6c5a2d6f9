"""τ for two-valued models whose vertices are all alike, from counts of their values."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs
import numpy as np

import mixwell
from mixwell import (
    Array,
    Declined,
    Evidence,
    NotApplicable,
    Number,
    Pairwise,
    Problem,
    Result,
    Sealed,
    rates,
)
from mixwell.numbers import lower, to_ball, upper

if TYPE_CHECKING:
    from mixwell.finite import Crossing, Follower

# Every binomial coefficient of up to this many vertices is a float.
_MOST_FOR_ALL_STARTS = 1_000
_ROUNDINGS = 12
_FOR = "it is for two values on a complete or empty graph, with all vertices and edges alike"


@mixwell.component
class LumpedCounts:
    """τ itself for the hypercube, and for Ising and its like on a complete graph.

    From a start with k high values, two counts make a lumping that has the start alone in a block:
    the high values among those k vertices, and among the rest. Every k is followed, since k = n is
    not always the slowest. If that is over the budget, k = 0 and k = n give a lower bound, and an
    upper one too if heat-bath updates are monotone.

    >>> cube = mixwell.create("hypercube", dimension=100)
    >>> mixwell.analyze(cube, bounds="lumped-counts").mixing_time
    Bracket(lower=275, upper=275)
    """

    order = -1

    def evaluate(self, problem: Problem) -> Result:
        seal, target = _alike(problem)
        problem.skip_if_settled("name it with --bound")
        from mixwell.finite import Follower

        n, moving = seal.graph.n, mixwell.split_laziness(problem.chain)[1]
        steps = n * math.log(n) / 2 / max(float(moving), 1e-9) if n > 300 else 0
        setting_up = 10 * rates.FRACTION * n + 2 * rates.FRACTION * 4 * seal.graph.m
        problem.budget.require(setting_up + Follower.seconds(3 * n, steps), "following the counts")
        counts = _Counts.of(seal, target, problem)
        ends = [counts.follow(k) for k in ([0] if counts.flip_symmetric else [0, n])]
        if counts.flip_symmetric and not seal.graph.m:
            return _result(ends, "the distance from every start, by how many values have changed")
        rest = range(1, n // 2 + 1 if counts.flip_symmetric else n)
        least = max(end.lower for end in ends)
        seconds = sum(
            250 * rates.ARRAY_ROUND + 1.5 * Follower.seconds(5 * (k + 1) * (n - k + 1), least)
            for k in rest
            if (k + 1) * (n - k + 1) > 300
        )
        if n <= _MOST_FOR_ALL_STARTS and problem.budget.allows(seconds):
            every = [*ends, *map(counts.follow, rest)]
            return _result(every, "the distance from every start, by two counts of its values")
        how = "the distance from the two constant starts, by the count of each value"
        result = attrs.evolve(_result(ends, how), upper=None)
        if seal.rule != "metropolis" and (not seal.graph.m or target.attraction > 0):
            closing = counts.follower(0).closing_time(n, 0, np.arange(n + 1.0), problem.eps)
            if closing.upper is not None:
                how += "; and how far apart their mean counts are"
                return attrs.evolve(result, upper=closing.upper, how=how)
        return result


def _alike(problem: Problem) -> tuple[Sealed, Pairwise]:
    seal = mixwell.seal_of(problem.base)
    if not (seal and seal.is_glauber and isinstance(target := seal.target, Pairwise)):
        raise NotApplicable(_FOR)
    n = seal.graph.n
    if len(target.values) != 2 or seal.graph.m not in (0, n * (n - 1) // 2) or target.weighted:
        raise NotApplicable(_FOR)
    if not target.is_soft or len(target.vertex_tables[0]) > 1:
        raise NotApplicable(_FOR)
    return seal, target


def _same(one: Number, other: Number) -> bool:
    """Balls count only if they enclose e to the same power."""
    if isinstance(one, mixwell.Ball) and isinstance(other, mixwell.Ball):
        return one is other or (one.power is not None and one.power == other.power)
    return lower(one) == upper(other) and upper(one) == lower(other)


def _result(crossings: list[Crossing], how: str) -> Result:
    slowest = max(crossings, key=lambda crossing: crossing.lower)
    uppers = [crossing.upper for crossing in crossings if crossing.upper is not None]
    settled = len(uppers) == len(crossings)
    return Result(
        evidence=Evidence.NUMERICAL,
        lower=slowest.lower,
        upper=max(uppers) if settled else None,
        how=how if settled else f"{how}, as far as the budget and floating point allow",
        details={"distinct_starts": len(crossings), "curve": slowest.curve},
    )


@attrs.frozen(eq=False)
class _Counts:
    """`updates[a, b, m]` is the chance that a picked vertex goes from its value number a to b, when
    m vertices are high. `law` is the stationary law of m."""

    n: int
    updates: Array
    law: Array
    flip_symmetric: bool
    moving: Fraction
    problem: Problem

    @classmethod
    def of(cls, seal: Sealed, target: Pairwise, problem: Problem) -> _Counts:
        n, (low, high) = seal.graph.n, target.values
        updates = np.zeros((2, 2, n + 1))
        patches = mixwell.proofs.Patches(problem.base, problem.budget)
        # The chances come from the chain's own update. Without edges, the others do not matter.
        for others in range(n if seal.graph.m else 1):
            for own in 0, 1:
                state = [target.values[own], *[high] * others, *[low] * (n - 1 - others)]
                law = patches.law(0, tuple(state if seal.graph.m else state[:1]))
                counts = others + own if seal.graph.m else slice(None)
                for new in 0, 1:
                    updates[own, new, counts] = float(law.get((target.values[new],), 0))
        moving = mixwell.split_laziness(problem.chain)[1]
        if moving == 1 and not (updates[0, 0].any() or updates[1, 1].any()):
            raise Declined("every step flips a value, so the chain never mixes")
        edges, vertex = target.edge_table, target.vertex_tables[0][0]
        symmetric = _same(*vertex) and (not seal.graph.m or _same(edges[0, 0], edges[1, 1]))
        weights = [to_ball(1)]
        for m in range(n):
            gain = to_ball(vertex[1]) / vertex[0] * (n - m) / (m + 1)
            if seal.graph.m:
                gain *= (to_ball(edges[1, 1]) / edges[0, 1]) ** m
                gain *= (to_ball(edges[0, 1]) / edges[0, 0]) ** (n - 1 - m)
            weights.append(weights[-1] * gain)
        total = sum(weights)
        masses = np.array([float(weight / total) for weight in weights])
        return cls(n, updates, masses, symmetric, moving, problem)

    def follower(self, k: int) -> Follower:
        """On the pairs (i, j): i of the first k vertices are high, and j of the others."""
        from scipy.sparse import coo_array

        from mixwell.finite import Follower

        n, width = self.n, self.n - k + 1
        here = np.arange((k + 1) * width)
        i, j = np.divmod(here, width)
        (stays_low, rises), (falls, stays_high) = self.updates[:, :, i + j] / n
        moves = {
            width: (k - i) * rises,
            -width: i * falls,
            0: (n - i - j) * stays_low + (i + j) * stays_high,
        }
        shifts, chances = [*moves, 1, -1], np.r_[*moves.values(), (n - k - j) * rises, j * falls]
        heads, tails = np.add.outer(shifts, here).ravel(), np.tile(here, len(shifts))
        kept = chances > 0
        forward = coo_array((chances[kept], (heads[kept], tails[kept])), (len(here),) * 2)
        return Follower(forward.tocsr(), _ROUNDINGS, self.moving, self.problem.budget)

    def follow(self, k: int) -> Crossing:
        """From a start with k high values."""
        n, law = self.n, self.law
        if 0 < k < n:
            totals = np.add.outer(np.arange(k + 1), np.arange(n - k + 1))
            share = np.outer(_binomials(k), _binomials(n - k)) / _binomials(n)[totals]
            law = (share * law[totals]).ravel()
        return self.follower(k).mixing_time(k * (n - k + 1), law, _ROUNDINGS, self.problem.eps)


def _binomials(n: int) -> Array:
    return np.array([float(math.comb(n, k)) for k in range(n + 1)])
