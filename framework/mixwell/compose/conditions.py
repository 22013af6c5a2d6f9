"""What a chain's results rest on, whichever wrappers it is in."""

from __future__ import annotations

from typing import Any, TypeVar

import attrs

from mixwell.compose.lumped import Lumped
from mixwell.protocols import Chain
from mixwell.results import Evidence
from mixwell.wrappers import chains_within

Found = TypeVar("Found")


def joined(*conditions: str | None) -> str | None:
    """All that are given, as one condition."""
    return ", and ".join(dict.fromkeys(filter(None, conditions))) or None


def condition_of(chain: Chain) -> str | None:
    """What must be true for the chain to be the one that its author means."""
    return joined(*(part.condition for part in chains_within(chain) if isinstance(part, Lumped)))


def supposing(found: Found, chain: Chain) -> Found:
    """A result with `evidence` and a `condition`, made conditional if the chain is."""
    result: Any = found
    condition = condition_of(chain)
    if condition is None or result.evidence is Evidence.ESTIMATE:
        return found
    if condition not in (result.condition or ""):
        condition = joined(result.condition, condition)
        result = attrs.evolve(result, evidence=Evidence.CONDITIONAL, condition=condition)
    return result  # type: ignore[no-any-return]
