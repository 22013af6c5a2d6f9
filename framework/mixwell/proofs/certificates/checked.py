"""Hands a proof to the checker with its chain's seal, and keeps what was established."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice

import attrs
import numpy as np

from mixwell.capabilities import Listing
from mixwell.checker.claims import ByWeights, Rejected, need
from mixwell.checker.contraction import Facts, Reasoning, Rows, check_rate
from mixwell.engine.draws.expand import transitions
from mixwell.graph import Array
from mixwell.proofs.certificates.adviser import SearchingAdviser
from mixwell.proofs.certificates.fields import restored, stored
from mixwell.protocols import Chain, State, StateSpace
from mixwell.sealed.seal import Sealed
from mixwell.spaces import describe, pair_text, state_text


@attrs.frozen(eq=False)
class ListedSeal:
    """A listed chain as data. If its `space` cannot list itself, the `states` include only those
    that are `reachable_from` one."""

    states: Sequence[State]
    rows: Rows
    space: StateSpace
    reachable_from: str | None


@attrs.frozen(eq=False)
class Checked:
    """A `proof` that has passed for this `seal` at this `rate`."""

    seal: Sealed | ListedSeal
    proof: Reasoning
    rate: Fraction
    facts: Facts

    @cached_property
    def groups(self) -> tuple[Array, Array, list[list[Fraction]]]:
        """For a proof by weights, the vertices that have one degree and the same influences: the
        first of each group, the group of each vertex, and each group's influences."""
        assert isinstance(self.proof, ByWeights)
        assert isinstance(self.seal, Sealed)
        stated, graph = self.proof.influences, self.seal.graph
        joined, entries = np.flatnonzero(graph.degrees), np.zeros(graph.n, np.int64)
        least, most = (
            f.reduceat(stated.edges, graph.indptr[joined]) for f in (np.minimum, np.maximum)
        )
        entries[joined], mixed = least, dict[bytes, int]()
        for v in joined[least < most].tolist():
            key = stated.edges[graph.indptr[v] : graph.indptr[v + 1]].tobytes()
            entries[v] = mixed.setdefault(key, len(stated.table) + len(mixed))
        codes = np.unique(entries * len(stated.table) + stated.own, return_inverse=True)[1]
        _, firsts, group_of = np.unique(codes * (graph.max_degree + 1) + graph.degrees, True, True)
        tables = []
        for v in np.sort(firsts).tolist():
            arcs = stated.edges[graph.indptr[v] : graph.indptr[v + 1]]
            used = [stated.own[v], *(arcs if entries[v] >= len(stated.table) else arcs[:1])]
            tables.append([stated.table[k] for k in used])
        return np.sort(firsts), np.argsort(np.argsort(firsts))[group_of], tables


def checked(seal: Sealed | ListedSeal, proof: Reasoning, rate: Fraction) -> Checked:
    """Raises `Rejected` unless the checker accepts the proof."""
    try:
        data = seal if isinstance(seal, Sealed) else seal.rows
        return Checked(seal, proof, rate, check_rate(data, proof, rate, SearchingAdviser()))
    except Rejected as fault:
        if isinstance(seal, Sealed) or "pair" not in fault.details:
            raise
        x, y = (seal.states[k] for k in fault.details["pair"])
        one, other = pair_text(seal.space, x, y)
        example = {"counterexample": {"x": describe(seal.space, x), "y": describe(seal.space, y)}}
        raise Rejected(f"the plan for {one} and {other} {fault}", example) from None


def seal_on(states: Sequence[State], chain: Chain) -> ListedSeal:
    """The chain's exact rows on these states, which must include its own, and which it cannot leave."""
    space, positions = chain.space, {state: k for k, state in enumerate(states)}

    def position(state: State) -> int:
        if state not in positions:
            raise Rejected(f"the proof lacks the state {state_text(space, state)}")
        return positions[state]

    need(len(positions) == len(states), "a state is listed twice")
    for state in islice(_required(space), len(states) + 1):
        position(state)
    rows = [{position(y): p for y, p in transitions(chain, x).items()} for x in states]
    start = None if Listing.of(space).possible else state_text(space, space.member())
    return ListedSeal(states, rows, space, start)


def _required(space: StateSpace) -> Iterator[State]:
    listing = Listing.of(space)
    if listing.states:
        yield from listing.states()
    elif listing.blocks:
        for block in listing.blocks():
            yield from map(restored, block.tolist())
    else:
        yield space.member()


def states_named(listed: list[object], chain: Chain) -> list[State]:
    """The states that a certificate lists. One that JSON cannot hold is found by its written form."""
    states, pending = list(map(restored, listed)), list(islice(_required(chain.space), len(listed)))
    places = {json.dumps(item): k for k, item in enumerate(listed)}
    while pending and any("repr" in text for text in places):
        if (k := places.pop(json.dumps(stored(state := pending.pop())), None)) is not None:
            states[k] = state
            pending += transitions(chain, state)
    return states
