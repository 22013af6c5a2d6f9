"""The chain that a coupling makes on unequal pairs, and when it leaves them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import permutations

import attrs
import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import dijkstra

from mixwell import Array, Budget, Coupling, Number, OverBudget, rates
from mixwell.finite import FiniteChain, Sparse, is_rational, solve_exactly
from mixwell.numbers import ROUNDOFF, steps_to_shrink, upper
from mixwell.proofs import JointLaws, pair_seconds

Pair = tuple[int, int]
_EXACT_MEAN_UP_TO = 400
_TAIL_KEPT = 2_000


@attrs.frozen(eq=False)
class Meeting:
    """`steps` is the least t at which every pair has surely met with probability at least 1 − ε.

    `tail[t]` is the largest P(X_t ≠ Y_t), for the first steps.
    """

    steps: int
    tail: list[float]


class PairChain:
    """`laws[k]` is the exact law of the next pair from `pairs[k]`, by positions of states."""

    def __init__(self, finite: FiniteChain, coupling: Coupling, budget: Budget) -> None:
        count, self.budget = len(finite) * (len(finite) - 1), budget
        each = 1.5 * pair_seconds(finite.chain, finite.states[0], budget)
        self._label, entries = f"coupling all {count:,} pairs", finite.matrix.nnz / len(finite)
        budget.require(count * each, self._label, memory=count * 200 * entries)
        self._joint = JointLaws(coupling, finite.chain.space, finite.states, finite.exact_rows)
        self.pairs: list[Pair] = list(permutations(range(len(finite)), 2))

    def each_law(self) -> Iterator[dict[Pair, Number]]:
        """For a check that may end at the first pair."""
        with self.budget.task(self._label) as progress:
            for done, pair in enumerate(self.pairs):
                yield self._joint.law(pair)
                progress(done / len(self.pairs))

    @cached_property
    def laws(self) -> list[dict[Pair, Number]]:
        return list(self.each_law())

    @property
    def slack(self) -> Fraction:
        """The doubt in the marginals of the laws that have been worked out."""
        return self._joint.slack

    @cached_property
    def _apart(self) -> list[dict[int, Fraction]]:
        """At least the probability of going to each unequal pair."""
        at = {pair: k for k, pair in enumerate(self.pairs)}
        return [{at[cell]: upper(p) for cell, p in law.items() if cell in at} for law in self.laws]

    @cached_property
    def matrix(self) -> Sparse:
        """That in floats, rounded up."""
        entries = np.nextafter([float(p) for row in self._apart for p in row.values()], 2)
        indices = np.array([k for row in self._apart for k in row], np.int32)
        indptr = np.cumsum([0, *map(len, self._apart)], dtype=np.int32)
        return csr_array((entries, indices, indptr), shape=(len(self.pairs),) * 2)

    def never_meets(self) -> Pair | None:
        """A pair from which no moves lead to agreement, if there is one."""
        exits = [k for k, law in enumerate(self.laws) if any(i == j for i, j in law)]
        if not exits:
            return next(iter(self.pairs), None)
        reach = dijkstra(self.matrix.T, indices=exits, unweighted=True, min_only=True)
        return next((self.pairs[k] for k in np.flatnonzero(np.isinf(reach))), None)

    def meeting(self, eps: Fraction) -> Meeting:
        """All terms are positive, so each product's relative error is bounded and charged."""
        matrix, apart, tail = self.matrix, np.ones(len(self.pairs)), list[float]()
        if not self.pairs:
            return Meeting(0, [0.0])
        growth = 1 + (int(np.diff(matrix.indptr).max()) + 4) * 2 * ROUNDOFF
        # The marginals' doubt, and underflow, are added in each step.
        leak = float(self.slack) * 2 + 1e-300
        most = int(self.budget.seconds / (rates.ARRAY_ROUND + rates.SPARSE * matrix.nnz))
        goal, steps, last = float(np.nextafter(float(eps), 0)), 0, 1.0
        with self.budget.task("following the pairs") as progress:
            while (largest := float(apart.max())) > goal:
                if steps == most:
                    return Meeting(self._extrapolated(steps, largest, eps), tail)
                if steps < _TAIL_KEPT:
                    tail.append(largest)
                apart, steps, last = matrix @ apart * growth + leak, steps + 1, largest
                if steps % 256 == 0:
                    progress(max(steps / most, math.log(largest) / math.log(max(goal, 1e-300))))
        if steps < _TAIL_KEPT:
            tail.append(largest)
        if last <= float(eps) * (1 + 1e-9) and self._ties(steps - 1, eps):
            steps -= 1
        return Meeting(steps, tail)

    def _extrapolated(self, steps: int, largest: float, eps: Fraction) -> int:
        """The largest tail is submultiplicative."""
        if largest >= 1:
            raise OverBudget(f"some pair may not have met after {steps:,} steps")
        return steps * steps_to_shrink(Fraction(largest), 1, eps)

    def _ties(self, steps: int, eps: Fraction) -> bool:
        seconds = 1.5 * rates.FRACTION * steps**1.5 * self.matrix.nnz
        if self.slack or not self.budget.allows(seconds):
            return False
        apart: Sequence[Fraction | int] = [1] * len(self.pairs)
        for _ in range(steps):
            apart = [sum(p * apart[k] for k, p in row.items()) for row in self._apart]
        return max(apart) <= eps

    def mean_times(self) -> Sequence[Fraction] | Array | None:
        """From each pair: fractions if that is quick, else floats; None if the solver fails."""
        size = len(self.pairs)
        if size <= _EXACT_MEAN_UP_TO and is_rational(self.laws):
            return [upper(time) for time in solve_exactly(self._apart, [1] * size)]

        from scipy.sparse.linalg import gmres

        sparse: Sparse = csr_array(eye_array(size) - self.matrix)
        found = gmres(sparse, np.ones(size), rtol=0, atol=1e-9, restart=60, maxiter=50)[0]
        # The inverse is nonnegative, so the largest residual bounds the relative error.
        return found if np.abs(sparse @ found - 1).max() < 1e-7 else None
