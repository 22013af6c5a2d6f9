"""The steps of Swendsen and Wang and of Wolff, derived from a target.

An edge is *satisfied* if its ends are as its bond B prefers them: equal if B > 0, and unequal if
B < 0. Only a satisfied edge can open, which it does with probability 1 − e^(−|B|).

The loops toss a coin whether or not its outcome is certain. Compiled, that is quicker than to
branch, and a certain coin adds no case when the step is expanded.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import attrs
import numpy as np

from mixwell.engine.local.bond_tables import BondArcs, FieldTable, bond_arcs, field_table, unsigned
from mixwell.engine.local.bonds import Bonds
from mixwell.engine.local.site_updates import accepts_logs, by_log_weights
from mixwell.engine.primitives import Fixed, Room, as_left, blank, neighbor_values
from mixwell.engine.slots import even_slots
from mixwell.errors import InputError, NotApplicable
from mixwell.protocols import Draw
from mixwell.sealed.targets import Target

INDEXES_SAFELY = True


class ClusterMove(Protocol):
    @property
    def reads(self) -> float:
        """Roughly, the entries that one step looks at."""

    def move(self, x: list[int], draw: Draw) -> None: ...


def _carried(value: int, old: int, new: int) -> int:
    """What becomes of a value when another in its cluster goes from `old` to `new`."""
    return value if old == new else old + new - value


def _another(choices: Sequence[int], old: int, draw: Draw) -> int:
    new = choices[draw.integer(len(choices) - 1)]
    return choices[len(choices) - 1] if new == old else new


def _root(parents: list[int], vertex: int) -> int:
    """It shortens the path. Nearly every root is within two hops, so the loop is seldom entered."""
    top = parents[parents[vertex]]
    while parents[top] != top:
        parents[top] = parents[parents[top]]
        top = parents[top]
    parents[vertex] = top
    return top


@attrs.frozen(eq=False)
class SwendsenWang:
    """With no field and no negative bond, each cluster takes a uniform value.

    `arcs` has each edge once, from its later end, in the order of those `near_ends`.
    """

    arcs: BondArcs
    near_ends: Sequence[int]
    choices: Sequence[int]
    forest: Room
    meetings: Room

    @property
    def reads(self) -> float:
        return 2 * self.arcs.vertex_count + 3 * len(self.near_ends)

    def join(self, x: list[int], draw: Draw) -> list[int]:
        """Open the edges. Each vertex gets an earlier parent in its cluster, or is its own."""
        parents: list[int] = as_left(self.forest)
        arcs, pairs, count = self.arcs, as_left(self.meetings), 0
        arcs.check(x)
        for vertex in range(len(x)):
            parents[vertex] = vertex
        # Most open edges only add a vertex to a tree. The few that join two trees are put off.
        for arc in range(len(self.near_ends)):
            near, far = self.near_ends[arc], arcs.far_ends[arc]
            closed = draw.coin(arcs.shut[arcs.codes[arc] ^ (x[near] == x[far])])
            mine, theirs = parents[near], parents[far]
            # The shift puts a closed edge's offer past every vertex.
            parents[near] = min(mine, theirs + (closed << 32))
            pairs[count], pairs[count + 1] = mine, theirs
            count += 2 * ((mine != near) & (mine != theirs) & (not closed))
        for k in range(0, count, 2):
            one, other = _root(parents, pairs[k]), _root(parents, pairs[k + 1])
            parents[max(one, other)] = min(one, other)
        return parents

    def move(self, x: list[int], draw: Draw) -> None:
        parents, count = self.join(x, draw), len(self.choices)
        for vertex in range(len(x)):
            parent = parents[vertex]
            x[vertex] = self.choices[draw.integer(count if parent == vertex else 1)]
            x[vertex] = x[parent]


@attrs.frozen(eq=False)
class WeighedSwendsenWang(SwendsenWang):
    """Each cluster's first vertex takes a value by the odds that the fields give the whole cluster,
    and carries the others with it."""

    fields: FieldTable
    links: Room
    odds: Room

    @property
    def reads(self) -> float:
        each = 6 + 2 * len(self.choices) if self.fields.pulls else 6
        return each * self.arcs.vertex_count + 3 * len(self.near_ends)

    def move(self, x: list[int], draw: Draw) -> None:
        parents, following = self.join(x, draw), as_left(self.links)
        # Each cluster becomes a ring: a vertex is put in just after its parent.
        for vertex in range(len(x)):
            following[vertex] = vertex
            following[vertex] = following[parents[vertex]]
            following[parents[vertex]] = vertex
        for root in range(len(x)):
            if parents[root] == root:
                old, new = x[root], self.choices[self.pick(x, following, root, draw)]
                x[root], vertex = new, following[root]
                while vertex != root:
                    x[vertex] = _carried(x[vertex], old, new)
                    vertex = following[vertex]

    def pick(self, x: list[int], following: list[int], root: int, draw: Draw) -> int:
        if not self.fields.pulls:
            return draw.integer(len(self.choices))
        logs = blank(self.odds)
        for position in range(len(logs)):
            new, vertex = self.choices[position], following[root]
            total = self.fields.at(root, new)
            while vertex != root:
                total += self.fields.at(vertex, _carried(x[vertex], x[root], new))
                vertex = following[vertex]
            logs[position] = total
        return by_log_weights(logs, draw)


@attrs.frozen(eq=False)
class Wolff:
    """Grow the cluster of a uniform vertex, and propose any other value for that vertex, which
    carries the cluster with it. The Metropolis filter on the fields decides.

    The arcs of vertex v run from `first_arc[v]` on. `marks` is all zeros between steps, so that a
    small cluster costs little on a large graph.
    """

    arcs: BondArcs
    first_arc: Sequence[int]
    choices: Sequence[int]
    fields: FieldTable
    queue: Room
    marks: Room
    frontier: Room

    @property
    def reads(self) -> float:
        """The cluster may be the whole graph."""
        return len(self.first_arc) + len(self.arcs.far_ends)

    def move(self, x: list[int], draw: Draw) -> None:
        self.arcs.check(x)
        if len(self.choices) == 1:
            return
        members, inside = as_left(self.queue), as_left(self.marks)
        members[0] = draw.integer(len(x))
        old = x[members[0]]
        new = _another(self.choices, old, draw)
        size = self.grow(x, members, inside, draw)
        if self.fields.pulls and not self.accepts(x, members, size, new, draw):
            new = old
        for k in range(size):
            x[members[k]] = _carried(x[members[k]], old, new)
            inside[members[k]] = 0

    def grow(self, x: list[int], members: list[int], inside: list[int], draw: Draw) -> int:
        """From `members[0]`, a layer at a time. Returns the cluster's size."""
        arcs, leaving, done, size = self.arcs, as_left(self.frontier), 0, 1
        inside[members[0]] = 1
        while done < size:
            count = 0
            for k in range(done, size):
                vertex = members[k]
                value, arc, end = x[vertex], self.first_arc[vertex], self.first_arc[vertex + 1]
                for seen in neighbor_values(x, arcs.far_ends, arc, end):
                    satisfied = (arcs.codes[arc] ^ (seen == value)) & 1
                    leaving[count] = arc
                    count += satisfied & ~inside[arcs.far_ends[arc]]
                    arc += 1
            done = size
            for k in range(count):
                far = arcs.far_ends[leaving[k]]
                taken = inside[far]
                joins = not draw.coin(arcs.shut[(arcs.codes[leaving[k]] | 1) ^ taken])
                members[size], inside[far] = far, taken + joins
                size += joins
        return size

    def accepts(self, x: list[int], members: list[int], size: int, new: int, draw: Draw) -> bool:
        old = x[members[0]]
        proposed, current = self.fields.at(members[0], new), self.fields.at(members[0], old)
        for k in range(1, size):
            proposed += self.fields.at(members[k], _carried(x[members[k]], old, new))
            current += self.fields.at(members[k], x[members[k]])
        return accepts_logs(proposed, current, draw)


@attrs.frozen(eq=False)
class EvenWolff:
    """For equal, positive bonds and no field, on a graph whose degrees are nearly equal.

    No move is refused, so a vertex changes as it joins, and needs no mark. Each has `width` slots
    in `arcs`, with itself in those that its neighbours leave.
    """

    arcs: BondArcs
    width: Fixed
    choices: Sequence[int]
    queue: Room
    frontier: Room

    @property
    def reads(self) -> float:
        return self.arcs.vertex_count + len(self.arcs.far_ends)

    def move(self, x: list[int], draw: Draw) -> None:
        self.arcs.check(x)
        members, reached, done, size = as_left(self.queue), as_left(self.frontier), 0, 1
        members[0] = draw.integer(len(x))
        old = x[members[0]]
        x[members[0]] = new = _another(self.choices, old, draw)
        while done < size:
            count = 0
            while done < size:
                first = self.width() * members[done]
                for slot in range(self.width()):
                    reached[count] = far = self.arcs.far_ends[first + slot]
                    count += x[far] == old
                done += 1
            for k in range(count):
                members[size] = far = reached[k]
                joins = not draw.coin(self.arcs.shut[int(x[far] == old)])
                x[far] += (new - old) * joins
                size += joins


def _wolff(bonds: Bonds) -> Wolff | EvenWolff:
    graph, values = bonds.graph, bonds.target.values
    arcs, width = bond_arcs(bonds, slice(None)), graph.max_degree
    queue, frontier = Room(graph.n + 1, np.uint32), Room(2 * graph.m + 2, np.uint32)
    is_plain = len(bonds.signs) == 1 and bonds.signs[0] > 0 and not bonds.has_fields
    if is_plain and len(values) > 1 and (slots := even_slots(graph)) is not None:
        return EvenWolff(attrs.evolve(arcs, far_ends=slots), Fixed(width), values, queue, frontier)
    marks = Room(graph.n, np.uint8)
    return Wolff(arcs, graph.starts, values, field_table(bonds), queue, marks, frontier)


def derive_cluster_move(target: Target, rule: str) -> ClusterMove:
    try:
        bonds = Bonds.of(target)
    except NotApplicable as reason:
        raise InputError(f"--rule {rule} has no clusters to move here: {reason}") from None
    values, graph = target.values, target.graph
    if bonds.repels and len(values) > 2:
        raise InputError(
            f"--rule {rule} needs couplings of at least 0 when there are more than two colours, as "
            "a negative one does not tie its ends together; use --rule heat-bath"
        )
    if rule == "wolff":
        return _wolff(bonds)
    vertices, ends = Room(graph.n + 1, np.uint32), Room(2 * graph.m + 2, np.uint32)
    near_ends = np.repeat(np.arange(graph.n, dtype=np.uint32), graph.degrees)
    backwards = graph.indices < near_ends
    parts = bond_arcs(bonds, backwards), unsigned(near_ends[backwards]), values, vertices, ends
    if bonds.repels or bonds.has_fields:
        odds = Room(len(values) if bonds.has_fields else 0)
        return WeighedSwendsenWang(*parts, field_table(bonds), vertices, odds)
    return SwendsenWang(*parts)
