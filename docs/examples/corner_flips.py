"""Lattice paths that flip one corner at a time, with a coupling and a metric for them."""

from functools import cached_property

import mixwell


@mixwell.component
class CornerFlips:
    """Paths of steps up and down from height 0 to height 0. A state lists the heights."""

    length: int = 60

    @cached_property
    def space(self):
        n = self.length
        heights = [range(-min(i, n - i), min(i, n - i) + 1, 2) for i in range(n + 1)]
        slopes = [(i, i + 1, 1) for i in range(n)] + [(i + 1, i, 1) for i in range(n)]
        return mixwell.Cells(heights, differences=slopes)

    @mixwell.kernel
    def step(self, h, draw):
        return pushed(h, 1 + draw.integer(self.length - 1), 2 * draw.integer(2) - 1)


def pushed(h, i, way):
    """The path with any corner at i pushed up or down."""
    if h[i - 1] == h[i + 1]:
        h[i] = h[i - 1] + way
    return h


@mixwell.component
class SamePush:
    """Both paths are pushed at the same place, and the same way."""

    chain: CornerFlips

    @mixwell.kernel
    def step(self, x, y, draw):
        i, way = 1 + draw.integer(self.chain.length - 1), 2 * draw.integer(2) - 1
        return pushed(x, i, way), pushed(y, i, way)


@mixwell.component
class Area:
    """The squares between two paths. One in column i counts as 1 + bulge × i × (n − i)."""

    chain: CornerFlips
    bulge: int = 0

    @property
    def space(self):
        return self.chain.space

    def distance(self, x, y):
        n = self.chain.length
        return sum((1 + self.bulge * i * (n - i)) * abs(x[i] - y[i]) // 2 for i in range(n))

    def adjacent(self, x):
        moved = (tuple(pushed(list(x), i, way)) for i in range(1, len(x) - 1) for way in (-1, 1))
        return [y for y in moved if y != x]

    @property
    def diameter(self):
        top = [min(i, self.chain.length - i) for i in range(self.chain.length + 1)]
        return self.distance(top, [-height for height in top])

    least_distance = 1
