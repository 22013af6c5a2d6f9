"""A chain made from a bare step function."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import attrs
import numpy as np

from mixwell.engine.kernel import InPlace
from mixwell.errors import InputError
from mixwell.protocols import Chain, Draw, State, StateSpace
from mixwell.spaces import Cells, Listed, Reachable

_NOTHING = object()


@attrs.frozen
class FunctionChain:
    """A chain given by a step function."""

    step: Callable[[State, Draw], State]
    space: StateSpace


def chain_from_step(
    step: Callable[[State, Draw], State],
    *,
    start: State = _NOTHING,
    states: Iterable[State] | StateSpace | None = None,
) -> Chain:
    """Make a chain from `step(state, draw)`, and either all its `states` or one `start`.

    With only a start, results are about the states that it reaches. If states are given as lists
    or as `Cells`, the step receives a list that it may edit and return.

    Args:
        step: Returns the next state, and takes all its randomness from `draw`.
        start: One state.
        states: Every state, or a space.

    Returns:
        The chain, for any other function to take.

    Examples:
        >>> ring = chain_from_step(lambda x, draw: (x + draw.choice([-1, 1])) % 5, states=range(5))
        >>> 4 in ring.space
        True
    """
    if (start is _NOTHING) == (states is None):
        raise InputError("give chain_from_step either start= or states=")
    space: StateSpace
    if states is None:
        space = Reachable(start)
    elif isinstance(states, StateSpace):
        space = states
    else:
        listed = list(states)
        space, start = Listed(listed), next(iter(listed), None)
    try:
        hash(space.member())
    except TypeError:
        raise InputError("states must be hashable, or flat lists of hashable values") from None
    on_lists = isinstance(start, list | np.ndarray) or isinstance(space, Cells)
    if on_lists and not isinstance(step, InPlace):
        step = InPlace(step)
    return FunctionChain(step, space)
