"""`mixwell.inspect`."""

from __future__ import annotations

import attrs

from mixwell.budget import NAMED_SECONDS, Listener
from mixwell.commands.inspect.in_time import TimedInspection
from mixwell.commands.inspect.inspection import Inspection, Questions
from mixwell.errors import Declined, InputError
from mixwell.finite.chances import Amount
from mixwell.finite.naming import Name
from mixwell.finite.reversal import Reversed
from mixwell.protocols import Chain
from mixwell.registry import Registry
from mixwell.results import Length
from mixwell.runner import pose


def inspect(
    chain: Chain,
    *,
    hitting: Name = None,
    start: Name = None,
    curves: Length | None = None,
    cover: bool = False,
    time: Length | None = None,
    reverse: bool = False,
    exact: bool = False,
    eps: Amount | str = 0.25,
    budget: float | None = None,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Inspection:
    """List the chain's states, and answer questions about it. With `exact`, in fractions.
    With `reverse`, they are about its time reversal.

    A vertex or a matrix's row goes by its name. Where a set of states will do, pass a `set` or a
    test function. Where a starting law will do, pass a mapping from states to probabilities.

    Args:
        chain: The chain, from `create` or of your own.
        hitting: A state or a set, for the mean times to reach it.
        start: A state, for the mixing time and other quantities from there.
        curves: The last time for which distances from the stationary law are shown.
        cover: Whether to show the cover time.
        time: A time, for the law from `start` or the chance of `hitting` by then.
        reverse: Whether to inspect the time reversal.
        exact: Whether to work in fractions.
        eps: The total variation distance to reach, as a number or as text such as "1/100".
        budget: The seconds that any one piece of work may be expected to take.
        seed: Fixes every random choice.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        An inspection. The questions above choose what it prints; its methods answer any other.

    Examples:
        >>> import mixwell
        >>> ring = inspect(mixwell.create("walk", graph="cycle:5"), exact=True)
        >>> ring.period, str(ring.hitting_times(0)[2])
        (1, '6')
    """
    seconds = NAMED_SECONDS / 10 if budget is None else budget
    problem = pose(chain, eps, None, None, seconds, seed, registry, progress, in_time=True)
    if time is not None and start is None and hitting is None:
        raise InputError("--time needs --start, --hitting or both")
    if reverse:
        problem = attrs.evolve(
            problem, chain=(backwards := Reversed(problem.chain, problem.budget))
        )
        if exact and backwards.error:
            raise Declined(
                "the reversal is irrational or too large for fractions; leave out --exact"
            )
    kind = TimedInspection if problem.timed else Inspection
    return kind(problem, exact, Questions(hitting, start, curves, cover, time, reverse))
