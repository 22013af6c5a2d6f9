"""Couplings that follow from a metric."""

from __future__ import annotations

from functools import cached_property

import mixwell
from mixwell import Chain, Coupling, Draw, InputError, Metric, Problem, State


@mixwell.component
class Optimal:
    """For any chain: the least-cost transport between the two rows, under the metric.

    Its β is one minus the least Ollivier curvature, and no coupling's is smaller.

    >>> chain = mixwell.create("colorings", graph="path:3", colors=5)
    >>> found = mixwell.analyze(chain, bounds="path-coupling", coupling="optimal")
    >>> found.bounds[0].details["contraction"]
    Fraction(14, 15)
    """

    chain: Chain
    metric: Metric | None = None
    """By default, the one that was chosen, or else the chain's."""
    all_pairs = True
    # One side holding while the other moves can be far better than holding together.
    sees_laziness = True

    @cached_property
    def solved(self) -> Coupling:
        from mixwell.proofs import OptimalCoupling

        return OptimalCoupling(self.chain, self.metric or Problem(self.chain).chosen_metric())

    def step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        return self.solved.step(x, y, draw)


@mixwell.component
class AlongGeodesics:
    """For any chain: another coupling on adjacent pairs only, composed along a shortest path."""

    problem: Problem
    along: str | None = None
    """The coupling of adjacent pairs. By default the chain's own, or shared-draws."""

    all_pairs = True

    def __attrs_post_init__(self) -> None:
        _ = self._composed

    @cached_property
    def _composed(self) -> Coupling:
        from mixwell.proofs import GeodesicCoupling

        problem = self.problem
        if self.along is not None and self.along.endswith("geodesic"):
            raise InputError("--along must name another coupling")
        base = problem.build("coupling", self.along or problem.default("coupling"))
        return GeodesicCoupling(base, problem.chosen_metric())

    @property
    def chain(self) -> Chain:
        return self._composed.chain

    def step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        return self._composed.step(x, y, draw)
