"""A chain run backwards in time."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import NAMED_SECONDS, Budget
from mixwell.errors import Declined
from mixwell.finite.chain import FiniteChain
from mixwell.finite.chances import Chances
from mixwell.finite.enumeration import enumerate_chain
from mixwell.finite.hitting.times import class_law
from mixwell.finite.stationary import TRUSTED_LOG_ERROR
from mixwell.graph import Array
from mixwell.protocols import Chain, Draw, State, StateSpace
from mixwell.wrappers import Wrapper

_SHARE_FOR_FRACTIONS = 1 / 10


@attrs.frozen(eq=False, init=False)
class Reversed(Wrapper):
    """The time reversal of an irreducible `base`: from x to y with the chance π(y) P(y, x) / π(x).

    It lists the chain. Its chances are fractions if π can be found in them quickly. Otherwise they
    are rounded, and `error` bounds their relative error.

    >>> import mixwell
    >>> turn = mixwell.chain_from_step(lambda x, draw: (x + draw.coin(0.25)) % 3, states=range(3))
    >>> mixwell.transitions(Reversed(turn), 1)
    {0: Fraction(1, 4), 1: Fraction(3, 4)}
    """

    base: Chain
    error: float = attrs.field(init=False)
    _rows: dict[State, tuple[list[State], list[Fraction]]] = attrs.field(init=False, repr=False)

    def __init__(self, base: Chain, budget: Budget | None = None) -> None:
        finite = enumerate_chain(base, budget or Budget(NAMED_SECONDS / 10))
        if not finite.structure.irreducible:
            raise Declined("only an irreducible chain has one time reversal")
        finite.budget.require(rates.FRACTION * finite.matrix.nnz, "reversing the chain")
        chances, states = Chances(finite), list(finite.states)
        flows, error = _flows(finite)
        order = np.argsort(chances.heads, kind="stable")
        sources = [states[tail] for tail in chances.tails[order].tolist()]
        weights = list(map(Fraction, flows[order].tolist()))
        spans = zip(states, pairwise(finite.transposed.indptr.tolist()), strict=True)
        rows = {state: (sources[first:end], weights[first:end]) for state, (first, end) in spans}
        for name, value in ("base", base), ("error", error), ("_rows", rows):
            object.__setattr__(self, name, value)

    @property
    def space(self) -> StateSpace:
        return self.base.space

    def step(self, state: State, draw: Draw) -> State:
        sources, flows = self._rows[state]
        return sources[draw.weighted(flows)]

    def notes(self) -> Iterator[str]:
        if self.error:
            yield f"the reversal's chances are rounded, by a relative {self.error:.1g} or so"


def _flows(finite: FiniteChain) -> tuple[Array, float]:
    """For each move from y to x, π(y) P(y, x) times a factor that depends only on x."""
    exact = Chances(finite, exact=True).under(finite.budget.share(_SHARE_FOR_FRACTIONS))
    try:
        return exact.data * class_law(exact, np.arange(len(finite)))[exact.tails], 0.0
    except Declined:
        law = finite.stationary
        if law.log_error > TRUSTED_LOG_ERROR:
            raise Declined(
                "the smallest stationary masses are too uncertain to reverse by"
            ) from None
        ratios = np.exp(law.logs[exact.tails] - law.logs[exact.heads])
        return finite.matrix.data * ratios, 5 * law.log_error + 3 * finite.error
