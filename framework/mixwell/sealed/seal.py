"""The seal: all that runs and proofs know of a local chain."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, final

import attrs

from mixwell.sealed.moves import Move, Ranges
from mixwell.sealed.regions import Regions
from mixwell.sealed.targets import Target
from mixwell.sealed.trees import CaseTrees
from mixwell.values import Array

if TYPE_CHECKING:
    from mixwell.graph import Graph

Scan = Literal["random", "systematic", "checkerboard"]
LOCAL_RULES = ("heat-bath", "metropolis")
CLUSTER_RULES = ("swendsen-wang", "wolff")


@final
@attrs.frozen(eq=False, kw_only=True)
class Sealed:
    """A local chain as data. Its runs and its proofs both read this, so they are about one chain.

    Each vertex of the `graph` holds one of the `values`. A move redraws one of the `regions`, or one
    vertex if there are none. It does so by a `rule` for the `target`, whose states are then just the
    chain's, or else by the author's own `cases`. A traced step has `moves` instead, on the
    states that its `ranges` allow, and a graph without edges.

    >>> import mixwell
    >>> seal = mixwell.seal_of(mixwell.create("ising", graph="cycle:5", beta=1, lazy=0.25))
    >>> seal.rule, seal.picks_a_vertex, seal.moving
    ('heat-bath', True, Fraction(3, 4))
    """

    graph: Graph
    values: Sequence[int]
    rule: str | None = None
    """"heat-bath", "metropolis", "swendsen-wang" or "wolff"; None for an author's update."""
    target: Target | None = None
    flips: bool = False
    """Whether "metropolis" at one vertex proposes only values other than the present one."""
    cases: CaseTrees | None = None
    regions: Regions | None = None
    moves: tuple[Move, ...] = ()
    ranges: Ranges | None = None
    grown_from: str | None = None
    """The start, in words, if the ranges are only known to hold the states that it reaches."""
    scan: Scan = "random"
    visits: Array | None = None
    """Unless the scan is random, the moves in the order in which one step makes them all."""
    moving: Fraction = Fraction(1)
    """The probability that a step does not hold."""
    allowed: Array | None = None
    """Which pairs of positions an edge allows, if there are two values, one may stand beside either,
    and that is the space's only rule. Hamming distance is then a path metric on the space itself."""
    max_degree: int | None = None
    """If set, the chain runs on any graph of at most this degree, and `graph` has a star of each
    degree from 0 up, with the centres first."""
    condition: str | None = None
    """What must be true for this to be the chain's seal, if something was only sampled."""

    @property
    def forbidden(self) -> int | None:
        """The value that is not `allowed` at both ends of an edge."""
        return None if self.allowed is None else self.values[int(self.allowed[0, 0])]

    @property
    def is_by_target(self) -> bool:
        """Whether each move is heat-bath or Metropolis for the `target`."""
        return self.rule in LOCAL_RULES

    @property
    def is_by_vertex(self) -> bool:
        """Whether each move redraws one vertex, seeing only its neighbours."""
        return self.regions is None and not self.moves and self.rule not in CLUSTER_RULES

    @property
    def picks_a_vertex(self) -> bool:
        """Whether a step that does not hold redraws one uniformly picked vertex."""
        return self.is_by_vertex and self.scan == "random"

    @property
    def is_glauber(self) -> bool:
        """Whether it `picks_a_vertex`, and redraws it by heat-bath or Metropolis for the `target`."""
        return self.picks_a_vertex and self.is_by_target
