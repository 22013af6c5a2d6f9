"""States that lie far apart, from which runs show whether a chain forgets its start."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from mixwell.budget import check_clock
from mixwell.capabilities import Advice, Listing
from mixwell.compose.local import unscheduled
from mixwell.compose.model import target_of
from mixwell.compose.statistics import float_logarithms
from mixwell.engine.draws.sampler import Seed
from mixwell.engine.lazy import split_laziness
from mixwell.engine.running.batches import as_numbers
from mixwell.graph import Array, Graph
from mixwell.protocols import Chain, State
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target
from mixwell.spaces import Assignments, Listed
from mixwell.spaces.listed import at_rest

_Named = Iterator[tuple[str, State]]
_TRIES = 4
_MOST_LISTED = 2**20


def dispersed_starts(chain: Chain, most: int, seed: Seed) -> dict[State, str]:
    """Up to `most` states, each with a few words on what it is. The first is `member()`."""
    starts: dict[State, str] = {}
    for name, candidate in _candidates(chain, np.random.default_rng(seed)):
        check_clock()
        if (state := at_rest(candidate)) not in starts and state in chain.space:
            starts[state] = name
        if len(starts) == most:
            break
    return starts


def _candidates(chain: Chain, rng: np.random.Generator) -> _Named:
    space, advice = chain.space, Advice.of(split_laziness(chain)[0])
    yield "the default start", (member := space.member())
    for state in advice.extremes():
        yield "an extreme state", state
    if (target := target_of(unscheduled(chain))) is not None:
        yield from _turned_ends(target)
    listing = Listing.of(space)
    if not listing.possible:
        # Such a space may admit states that the chain never reaches.
        return
    if isinstance(space, Assignments):
        yield from _assignments(space, member, rng)
    elif listing.states and (isinstance(space, Listed) or not isinstance(member, tuple)):
        yield from _from_list(list(islice(listing.states(), _MOST_LISTED)), advice, rng)
    elif isinstance(member, tuple):
        yield "the default start reversed", member[::-1]
        for _ in range(_TRIES):
            yield "a random state", tuple(member[k] for k in rng.permutation(len(member)).tolist())


def _assignments(space: Assignments, member: State, rng: np.random.Generator) -> _Named:
    n, values = space.graph.n, np.array(space.values)
    for value in values[-1], values[0]:
        yield f"all {value}", np.full(n, value)
    odd = _odd_layers(space.graph)
    for one, other in (values[0], values[-1]), (values[-1], values[0]):
        yield f"a state that alternates {one} and {other}", np.where(odd, other, one)
    yield "a random state", rng.choice(values, n)
    for value in values[1:-1][:_TRIES]:
        yield f"all {value}", np.full(n, value)
    for _ in range(_TRIES):
        yield "a random state", rng.choice(values, n)
    held = np.unique(member, return_inverse=True)[1]
    for _ in range(_TRIES):
        yield "the default start with its values renamed", rng.permutation(values)[held]


def _turned_ends(target: Target) -> _Named:
    """For two values, some of which repel: the two states that satisfy the strongest couplings.

    Where none is frustrated, these are the ends of the order once the signs are turned.
    """
    from scipy.sparse import bmat, csr_array
    from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

    if len(target.values) != 2:
        return
    (pairs, couplings), n = _couplings(target), target.graph.n
    if not (couplings < 0).any():
        return
    signed = csr_array((couplings, tuple(np.sort(pairs).T)), (n, n))
    forest = signed.multiply(minimum_spanning_tree(-abs(signed)) < 0)
    # Each vertex has a turned copy, and an edge that repels joins a vertex to the other's copy.
    alike, unlike = forest > 0, forest < 0
    labels = connected_components(bmat([[alike, unlike], [unlike, alike]]), directed=False)[1]
    for turned in labels[:n] > labels[n:], labels[:n] < labels[n:]:
        yield "a state that satisfies the couplings", np.array(target.values)[turned.astype(int)]


def _couplings(target: Target) -> tuple[Array, Array]:
    """Pairs of vertices, and by how much each favours equal values. Hard ones are left out."""

    def coupling(table: Array) -> float:
        logs = float_logarithms(table)
        return float(logs.trace() - logs[::-1].trace()) if np.isfinite(logs).all() else 0

    if isinstance(target, Pairwise):
        powers = np.asarray(target.strengths.levels, float) if target.weighted else np.ones(1)
        return target.graph.edges(), coupling(target.edge_table) * powers[target.edge_levels]
    joint = [(scopes, table) for scopes, table in target.factors if table.shape == (2, 2)]
    pairs = np.concatenate([np.zeros((0, 2), int), *(scopes for scopes, _ in joint)])
    return pairs, np.repeat([coupling(table) for _, table in joint], [len(s) for s, _ in joint])


def _odd_layers(graph: Graph) -> Array:
    """One side of a bipartite graph: the vertices an odd distance from their component's first."""
    from scipy.sparse.csgraph import connected_components, dijkstra

    links = graph.adjacency()
    roots = np.unique(connected_components(links, directed=False)[1], return_index=True)[1]
    depths = dijkstra(links, directed=False, indices=roots, unweighted=True, min_only=True)
    return np.asarray(depths % 2 == 1)


def _from_list(states: list[State], advice: Advice, rng: np.random.Generator) -> _Named:
    if advice.resemblance:
        block, far = as_numbers(np.fromiter(states, object)), states[0]
        for _ in range(2):
            far = states[int(np.argmin(advice.resemblance(far, block)))]
            yield "a remote state", far
    yield "the last listed state", states[-1]
    for k in rng.permutation(len(states))[: 2 * _TRIES].tolist():
        yield "a random state", states[k]
