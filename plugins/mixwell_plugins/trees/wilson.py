"""Perfect samples of spanning trees, by Wilson's algorithm."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

import mixwell
from mixwell import Array, Draw, Evidence, rates, sampling
from mixwell.compose import Moves
from mixwell_plugins.trees.chain import SpanningTrees
from mixwell_plugins.trees.space import NO_PARENT, ROOT

if TYPE_CHECKING:
    from mixwell import SampleRequest, SamplingPlan
    from mixwell.sampling import Runner, Seed, Tick

INDEXES_SAFELY = True

# For a move of the walk, and for each weight that it reads.
_MOVE_SECONDS, _WEIGHT_SECONDS = rates.ARC, 3 * rates.COMPILED_READ
_PILOTS, _PILOT_CELLS = 16, 2**17
_WALKING = "walking until the tree is whole"


@attrs.frozen(eq=False)
class _Walks:
    """A run's row has each vertex's last exit, then whether it is in the tree, and then the vertex
    that the walk set out from and the one that it is at. So a run can pause after any move."""

    moves: Moves

    def run(self, copies: Any, draw: Draw, sites: Any, steps: int) -> int:
        row = copies[0]
        n = len(row) // 2 - 1
        source, vertex, done = int(row[2 * n]), int(row[2 * n + 1]), 0
        while source < n and done < steps:
            if row[n + vertex]:
                # Following last exits erases the loops.
                vertex = source
                while not row[n + vertex]:
                    row[n + vertex] = 1
                    vertex = int(row[vertex])
                source += 1
                vertex = min(source, n - 1)
            else:
                following = self.move(vertex, draw)
                row[vertex] = following
                vertex, done = following, done + 1
        row[2 * n], row[2 * n + 1] = source, vertex
        if source == n:
            _hang_from_root(row)
        return done

    def move(self, vertex: int, draw: Draw) -> int:
        return self.moves.uniformly(vertex, draw)


def _hang_from_root(parents: Any) -> None:
    """Reverse the path from the states' root to the vertex that the tree grew from."""
    vertex, child = ROOT, NO_PARENT
    while vertex != NO_PARENT:
        parent = int(parents[vertex])
        parents[vertex] = child
        vertex, child = parent, vertex


@attrs.frozen(eq=False)
class _WeightedWalks(_Walks):
    def move(self, vertex: int, draw: Draw) -> int:
        return self.moves.by_weight(vertex, draw)


@attrs.frozen(eq=False)
class _EvenWalks(_Walks):
    """Holding changes no tree, and spares each move the wait for its vertex's degree."""

    slots: Sequence[int]
    width: int

    def move(self, vertex: int, draw: Draw) -> int:
        return self.slots[self.width * vertex + draw.integer(self.width)]


@mixwell.component
class LoopErasedWalks:
    """For spanning trees: from each vertex, walk until the tree is met, and add the path without
    its loops (Wilson 1996).

    >>> mixwell.sample(mixwell.create("spanning-trees", graph="grid:5x5")).method
    'perfect'
    """

    method = "perfect"

    def plan(self, request: SampleRequest) -> SamplingPlan:
        chain = mixwell.Problem(request.chain).of_family(SpanningTrees, "spanning trees")
        graph, budget = chain.graph, request.budget
        walks, each = _Walks(Moves(graph.indptr, graph.indices)), _MOVE_SECONDS
        if len(chain.weights) > 1:
            weights = np.array(chain.weights, object)[chain.levels].tolist()
            walks = _WeightedWalks(Moves(graph.indptr, graph.indices, weights))
            each += _WEIGHT_SECONDS * float(np.square(graph.degrees, dtype=float).sum()) / graph.m
        elif (slots := sampling.even_slots(graph)) is not None:
            walks = _EvenWalks(walks.moves, slots, graph.max_degree)
        runner = sampling.Runner(walks, chain, chain.space.member(), numeric=True)
        runner.effort = each / runner.seconds
        pilots, spent = max(1, min(_PILOTS, _PILOT_CELLS // graph.n)), 0.0
        with budget.task(_WALKING) as progress:

            def tick(seconds: float) -> None:
                nonlocal spent
                spent += seconds
                budget.require(spent, _WALKING, at_least=True)
                progress(0)

            _draw(runner, sampling.branch(request.seed, 0), pilots, tick)
        return mixwell.SamplingPlan(
            job=partial(_draw, runner),
            evidence=Evidence.PROVED,
            how="by loop-erased random walks",
            seconds=spent / pilots,
            cells=2 * graph.n + 2,
        )


def _draw(runner: Runner, seed: Seed, count: int, tick: Tick) -> Array:
    """No walk is ever given up, as that would favour the trees that come quickly."""
    n = len(runner.like)
    runs = np.zeros((count, 1, 2 * n + 2), runner.rows(runner.like).dtype)
    streams, heads = sampling.streams_of(seed, count), runner.mover.moves.heads
    # The law is the same from any first vertex, and a typical one is hit sooner than a corner.
    firsts = np.random.default_rng(sampling.branch(seed, 0)).choice(np.r_[heads, ROOT], count)
    runs[np.arange(count), 0, firsts], runs[np.arange(count), 0, n + firsts] = NO_PARENT, 1
    steps = 2 * n
    while len(going := np.flatnonzero(runs[:, 0, 2 * n] < n)):
        some, their_streams = runs[going], streams[going]
        runner.advance(some, their_streams, steps, tick)
        runs[going], streams[going] = some, their_streams
        steps += steps // 2
    return runs[:, 0, :n]
