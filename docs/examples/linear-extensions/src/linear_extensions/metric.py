from collections.abc import Iterator
from itertools import combinations

import mixwell

from linear_extensions.chain import AdjacentSwaps
from linear_extensions.space import Extensions

Order = tuple[int, ...]


@mixwell.component
class Footrule:
    """For linear-extensions: half the total distance by which the elements are displaced."""

    chain: AdjacentSwaps
    least_distance = 1

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.chain, AdjacentSwaps):
            raise mixwell.Declined("it is for linear-extensions")

    @property
    def space(self) -> Extensions:
        return self.chain.space

    @property
    def diameter(self) -> int:
        return self.chain.elements**2 // 4

    def distance(self, x: Order, y: Order) -> int:
        return sum(abs(k - y.index(element)) for k, element in enumerate(x)) // 2

    def adjacent(self, x: Order) -> Iterator[Order]:
        """Any two elements exchanged, however far apart."""
        for i, j in combinations(range(len(x)), 2):
            y = (*x[:i], x[j], *x[i + 1 : j], x[i], *x[j + 1 :])
            if y in self.space:
                yield y
