"""The coupling of all pairs that a coupling of adjacent pairs implies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import pairwise

import attrs

from mixwell.capabilities import Pairing
from mixwell.engine.draws.expand import Row, joint_transitions
from mixwell.proofs.path_coupling.optimal_coupling import draw_from
from mixwell.proofs.path_coupling.path_metric import geodesic, refuse
from mixwell.protocols import Chain, Coupling, Draw, Metric, State

_KEPT = 2**14


@attrs.frozen(eq=False)
class GeodesicCoupling:
    """The coupling of all pairs that `base` gives. It moves x, then each next state on a shortest
    path of the `metric` to y, conditionally on the one before.

    If `base` contracts adjacent pairs by β, this contracts every pair by β.
    """

    base: Coupling
    metric: Metric
    all_pairs = True

    @property
    def chain(self) -> Chain:
        return self.base.chain

    def step(self, x: State, y: State, draw: Draw) -> tuple[State, State]:
        if x == y:
            return (moved := self.chain.step(x, draw)), moved
        first, *others = self._links(x, y)
        moved, last = self.base.step(*first, draw)
        for link in others:
            if last not in (given := self._conditionals(*link)):
                reason = "the coupling has a wrong marginal: from {x} and {y} it misses a move"
                refuse(reason, self.metric.space, *link)
            last = draw_from(given[last], draw)
        return moved, last

    @cached_property
    def _links(self) -> Callable[[State, State], list[tuple[State, State]]]:
        return lru_cache(64)(lambda x, y: list(pairwise(geodesic(self.metric, x, y))))

    @cached_property
    def _conditionals(self) -> Callable[[State, State], dict[State, Row]]:
        return lru_cache(_KEPT)(self._condition)

    def _condition(self, x: State, y: State) -> dict[State, Row]:
        given: defaultdict[State, Row] = defaultdict(dict)
        for (left, right), chance in joint_transitions(self.base, x, y).items():
            given[left][right] = chance
        return dict(given)


def on_all_pairs(coupling: Coupling, metric: Metric) -> Coupling:
    """The `coupling` itself if it is valid on all pairs, and else its `GeodesicCoupling` by the
    `metric`."""
    return coupling if Pairing.of(coupling).all_pairs else GeodesicCoupling(coupling, metric)
