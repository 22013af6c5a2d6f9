"""The chain that a matrix of rates describes."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import mixwell
from mixwell.io import RateMatrix, as_rates
from mixwell_plugins.matrices.chain import Matrix


@mixwell.component
class Rates(mixwell.ContinuousChain):
    """Your own chain in continuous time: entry (x, y) is the rate of going from x to y.

    >>> chain = mixwell.create("rates", file=[[-1, 1], [1, -1]])
    >>> mixwell.analyze(chain, bounds="exact").answer.time
    0.346574
    """

    file: RateMatrix
    """A generator or a table with an empty diagonal, in any file that `matrix` reads; a
    from,to,rate list; or a CTMC from PRISM or Storm."""
    transpose: bool = False
    """Read a generator whose columns sum to 0."""

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "file", as_rates(self.file, transpose=self.transpose))

    @cached_property
    def base(self) -> Matrix:
        return Matrix(file=self.file.uniformised)

    @property
    def rate(self) -> Fraction:
        return self.file.rate

    def notes(self) -> Iterator[str]:
        states = len(self.file.uniformised.labels)
        yield f"read {self.file.source or 'rates'} ({states:,} state{'s' * (states > 1)})"
        yield from self.file.uniformised.notes

    def remedy(self) -> str:
        return (
            "add rates that join them; mixwell inspect shows the classes, and where each start ends"
        )
