"""`mixwell.count`."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

import attrs

from mixwell.budget import NAMED_SECONDS, Listener
from mixwell.commands.counters import CountRequest, Total
from mixwell.components import describe_instance
from mixwell.compose.conditions import supposing
from mixwell.compose.local import unscheduled
from mixwell.compose.product import sole_factor
from mixwell.errors import Declined, InputError
from mixwell.numbers import Numeral, exact
from mixwell.protocols import Chain
from mixwell.registry import Registry
from mixwell.results import Displayed
from mixwell.runner import pose
from mixwell.sampling.workers import Workers

METHODS = ("exact", "sampling")


@attrs.frozen(kw_only=True)
class Count(Total, Displayed):
    """What `count` returns: a `Total`, with the `instance` and the `seed` that it is for."""

    instance: Mapping[str, Any]
    seed: int


def count(
    chain: Chain,
    *,
    error: Numeral = 0.05,
    confidence: Numeral = 0.95,
    method: str | None = None,
    algorithm: str | None = None,
    budget: Numeral | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Count:
    """Count the chain's states, or add up their weights: exactly if that is quick, and otherwise
    from samples, to within a factor 1 + `error`.

    Raises `Declined` if neither fits the `budget`, 300 s on one core.

    Args:
        chain: The chain, from `create` or of your own.
        error: The relative error that a count from samples may have.
        confidence: The least probability that the interval holds the truth.
        method: "exact" or "sampling".
        algorithm: The name of the one algorithm to use.
        budget: The seconds of one core that the work may take.
        seed: Fixes every random choice.
        executor: Where runs are made. By default, on the local cores.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        The sum of the chain's weights as `log_count`, and as `count` if it is known exactly.

    Examples:
        >>> import mixwell
        >>> count(mixwell.create("independent-sets", graph="grid:8x8")).count
        660647962955
    """
    seconds = NAMED_SECONDS if budget is None else budget
    problem = pose(chain, 0.25, None, None, seconds, seed, registry, progress)
    error, confidence = exact(error), exact(confidence)
    if not (1e-9 < error < 1e9 and 0 < confidence < 1 - 1e-15):
        raise InputError("--error must be positive, and --confidence strictly between 0 and 1")
    if method not in (None, *METHODS):
        raise InputError(f"unknown --method {method!r}; choose from {', '.join(METHODS)}")
    request = CountRequest(
        chain=unscheduled(sole_factor(chain)),
        error=error,
        confidence=confidence,
        budget=problem.budget,
        seed=seed,
        workers=Workers(executor, progress),
        registry=problem.registry,
        method=method,
        algorithms=(algorithm,) if algorithm else (),
    )
    try:
        total = attrs.asdict(supposing(request.choose(), chain), recurse=False)
    except Declined as reason:
        raise Declined(f"no count with a guarantee ({reason})", reason.details) from None
    return Count(instance=describe_instance(chain, problem.registry), seed=seed, **total)
