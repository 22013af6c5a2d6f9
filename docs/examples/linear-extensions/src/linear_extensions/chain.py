from functools import cached_property

import attrs
import mixwell
import networkx as nx

from linear_extensions.space import Extensions


@mixwell.component
class AdjacentSwaps:
    """Linear extensions of a partial order, uniformly: swap two neighbours, half the time."""

    elements: int = attrs.field(validator=mixwell.within(2, 1000))
    """The elements are numbered from 0."""
    before: tuple[str, ...] = ()
    """Pairs such as 0-1,0-2, in each of which the first must come before the second."""

    default_coupling = "mirrored-swap"
    default_metric = "footrule"

    def __attrs_post_init__(self) -> None:
        if not nx.is_directed_acyclic_graph(self.space.order):
            raise mixwell.InputError("--before has a cycle, so it is no partial order")

    @cached_property
    def space(self) -> Extensions:
        order = nx.empty_graph(self.elements, nx.DiGraph)
        for pair in self.before:
            ends = [int(end) if end.isdecimal() else None for end in pair.strip().split("-")]
            if len(ends) != 2 or not all(end in order for end in ends):
                raise mixwell.InputError(f"--before: {pair!r} is not a pair of elements like 0-1")
            order.add_edge(*ends)
        return Extensions(order)

    @cached_property
    def ordered(self) -> mixwell.Array:
        return nx.to_numpy_array(self.space.order, dtype=bool)

    @cached_property
    def odds(self) -> list[int]:
        """Favouring the middle is what makes the chain contract."""
        return [k * (self.elements - k) for k in range(1, self.elements)]

    def swap(self, x: list[int], k: int) -> None:
        if not self.ordered[x[k], x[k + 1]]:
            x[k], x[k + 1] = x[k + 1], x[k]

    @mixwell.kernel
    def step(self, x: list[int], draw: mixwell.Draw) -> list[int]:
        k = draw.weighted(self.odds)
        if draw.integer(2):
            self.swap(x, k)
        return x

    def weight(self, state: tuple[int, ...]) -> int:
        return 1
