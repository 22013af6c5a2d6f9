"""What an update of one vertex sees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mixwell.engine.primitives import Room, blank, neighbor_values
from mixwell.graph import Array

if TYPE_CHECKING:
    from mixwell.engine.local.steppers import SiteStepper

INDEXES_SAFELY = True


class Site(NamedTuple):
    """All that an update may know: its vertex's value and kind, and the neighbours' values.

    `around` follows the neighbours' order in the graph, unless the chain sets `unordered`.
    """

    value: int
    around: Sequence[int]
    kind: int
    room: Room

    def blank_weights(self) -> list[Any]:
        """A zero for each of the chain's values, to fill in and pass to `draw.weighted`.

        Compiled, this allocates nothing, and a second call clears and returns the same list.
        """
        return blank(self.room)


def site_at(chain: SiteStepper, x: Sequence[int] | Array, vertex: int) -> Site:
    """The site of a vertex that is known to be there."""
    graph = chain.graph
    around = neighbor_values(x, graph.ends, graph.starts[vertex], graph.starts[vertex + 1])
    return Site(x[vertex], around, int(chain.site_kinds[vertex]), chain.room)
