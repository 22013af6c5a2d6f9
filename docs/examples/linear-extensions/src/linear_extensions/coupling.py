import mixwell

from linear_extensions.chain import AdjacentSwaps


@mixwell.component
class MirroredSwap:
    """For linear-extensions: the same move on both sides, unless one swap there would join them."""

    chain: AdjacentSwaps
    all_pairs = True

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.chain, AdjacentSwaps):
            raise mixwell.Declined("it is for linear-extensions")

    @mixwell.kernel
    def step(self, x: list[int], y: list[int], draw: mixwell.Draw) -> tuple[list[int], list[int]]:
        k, go = draw.weighted(self.chain.odds), draw.integer(2) == 1
        mirrored = x[k] == y[k + 1] and x[k + 1] == y[k]
        if go:
            self.chain.swap(x, k)
        if go != mirrored:
            self.chain.swap(y, k)
        return x, y
