"""The run that encloses every set of open edges of a ferromagnet."""

from __future__ import annotations

import attrs
import numpy as np

import mixwell
from mixwell import Array, Target
from mixwell.compose import unsigned
from mixwell.sampling import Envelope, Room, Runner
from mixwell_plugins.samplers.edge_sweeps import DISPUTED, OPEN, EdgeSweeps
from mixwell_plugins.samplers.ferromagnets import Ferromagnet

# With fewer edges in all the samples, they are drawn before the compiler would have loaded.
_COMPILE_FROM_EDGES = 400
# A sweep's cost in steps of Swendsen and Wang, until trial runs have measured it.
_EFFORT = 8


@attrs.frozen(eq=False, kw_only=True)
class EdgeEnvelope(Envelope):
    """A run is one row, with an entry for each of the magnet's edges. A step is a sweep."""

    magnet: Ferromagnet

    def doubts(self, runs: Array) -> Array:
        return np.asarray(runs[:, 0] == DISPUTED)

    def block(self, runs: Array) -> Array:
        return np.asarray(runs[:, 0] == OPEN)


def edge_envelope(target: Target, samples: int = 1) -> EdgeEnvelope:
    """Raises `NotApplicable` unless the target is a ferromagnet."""
    magnet, graph = Ferromagnet.of(target), target.graph
    count = len(magnet.tails)
    # The runner takes only its pace from this chain, whose step is a sweep of the same graph.
    pacer = mixwell.chain_from_target(mixwell.Pairwise(graph, (0, 1)), "swendsen-wang")
    compiled = True if samples * (count + 4) >= _COMPILE_FROM_EDGES else None
    runner = Runner(_sweeps(magnet), pacer, (0,) * graph.n, True, _EFFORT, compiled)
    everything = np.full((1, count), DISPUTED, np.int8)
    return EdgeEnvelope(runner, everything, "random-cluster model", "it is monotone", magnet=magnet)


def _sweeps(magnet: Ferromagnet) -> EdgeSweeps:
    opens, stays_closed = -np.expm1(-magnet.strengths), np.exp(-magnet.strengths)
    if_apart = opens / (opens + len(magnet.values) * stays_closed)
    near, far = np.r_[magnet.tails, magnet.heads], np.r_[magnet.heads, magnet.tails]
    arcs = np.argsort(near, kind="stable")[: np.count_nonzero(near != magnet.ghost)]
    size = magnet.ghost + 1
    return EdgeSweeps(
        tails=unsigned(magnet.tails),
        heads=unsigned(magnet.heads),
        if_apart=np.minimum(if_apart, opens).data,
        if_joined=opens.data,
        first_arc=unsigned(np.searchsorted(near[arcs], np.arange(size + 1))),
        far_ends=unsigned(far[arcs]),
        arc_edges=unsigned(np.tile(np.arange(len(opens)), 2)[arcs]),
        ghost=magnet.ghost,
        seen=Room(size, np.uint32),
        queue=Room(2 * (size + 1), np.uint32),
    )
