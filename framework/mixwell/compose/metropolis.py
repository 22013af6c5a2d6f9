"""Any chain, filtered to have the stationary law that you ask for."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import attrs
import numpy as np

from mixwell.engine.draws.expand import Row, transitions
from mixwell.engine.draws.sampler import sampler
from mixwell.engine.local.filter import accepts
from mixwell.errors import StepError
from mixwell.numbers import Number, number, upper
from mixwell.protocols import Chain, Draw, State, StateSpace
from mixwell.spaces import state_text
from mixwell.wrappers import Wrapper

_SEARCH_STEPS = 10_000
_USE_EXP = "write the target with mixwell.exp or fractions, which do not underflow"


@attrs.frozen
class Metropolis(Wrapper):
    """The chain that proposes y by a step Ψ of `base`, and accepts with the chance min(1, h(y) Ψ(y,
    x) / (h(x) Ψ(x, y))).

    h is `target`. Ψ comes from expanding the step, so `base` need not be symmetric. Saying that it
    is `symmetric` saves that work. A state of weight zero accepts every proposal.

    >>> import mixwell
    >>> line = mixwell.create("walk", graph="path:3")
    >>> law = mixwell.inspect(Metropolis(line, lambda x: 2**x), exact=True).stationary
    >>> [str(p) for p in law.values()]
    ['1/7', '2/7', '4/7']
    """

    base: Chain
    target: Callable[[State], Number | float]
    symmetric: bool = False

    @property
    def space(self) -> StateSpace:
        return self.base.space

    @cached_property
    def _proposals(self) -> Callable[[State], Row]:
        return lru_cache(2**14)(partial(transitions, self.base))

    @cached_property
    def _is_ever_positive(self) -> bool:
        """Whether a run of `base` meets a state of positive weight."""
        state, draw = self.space.member(), sampler(0)
        for _ in range(_SEARCH_STEPS):
            if self.target(state):
                return True
            state = self.base.step(state, draw)
        return False

    def weight(self, state: State) -> Number:
        given = self.target(state)
        if isinstance(given, float | np.floating) and 0 <= float(given) < sys.float_info.min:
            if given:
                where = state_text(self.space, state)
                raise StepError(f"the target weight of {where} underflows; {_USE_EXP}")
            if not self._is_ever_positive:
                raise StepError(f"the target is 0.0 at every state that was tried; {_USE_EXP}")
        if upper(weight := number(given)) < 0:
            raise StepError(f"the target weight of {state_text(self.space, state)} is negative")
        return weight

    def step(self, x: State, draw: Draw) -> State:
        y = self.base.step(x, draw)
        if y == x or not (current := self.weight(x)):
            return y
        proposed = self.weight(y)
        if not self.symmetric:
            current *= self._proposals(x)[y]
            proposed *= self._proposals(y).get(x, 0)
        return y if accepts(proposed, current, draw) else x
