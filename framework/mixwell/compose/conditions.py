"""What a chain's results rest on, whichever wrappers it is in."""

from __future__ import annotations

from typing import Any, TypeVar

import attrs

from mixwell.compose.lumped import Lumped
from mixwell.compose.tables import MatrixChain
from mixwell.protocols import Chain
from mixwell.results import Evidence
from mixwell.wrappers import chains_within

Found = TypeVar("Found")
_RIGHT_FIT = "the fitted matrix is exactly that of the chain which was observed"


def joined(*conditions: str | None) -> str | None:
    """All that are given, as one condition."""
    return ", and ".join(dict.fromkeys(filter(None, conditions))) or None


def is_fitted(chain: Chain) -> bool:
    """Whether it is, or holds, a matrix that is fitted to observed moves."""
    matrices = (part for part in chains_within(chain) if isinstance(part, MatrixChain))
    return any(part.transition_matrix.departures is not None for part in matrices)


def condition_of(chain: Chain, *, about_fit: bool = False) -> str | None:
    """What must be true for the chain to be the one that its author means. A result that is said
    to be `about_fit` does not need a fitted matrix to be right."""
    lumpings = (part.condition for part in chains_within(chain) if isinstance(part, Lumped))
    return joined(*lumpings, _RIGHT_FIT if not about_fit and is_fitted(chain) else None)


def supposing(found: Found, chain: Chain, *, about_fit: bool = False) -> Found:
    """A result with `evidence` and a `condition`, made conditional if the chain is."""
    result: Any = found
    condition = condition_of(chain, about_fit=about_fit)
    if condition is None or result.evidence is Evidence.ESTIMATE:
        return found
    if condition not in (result.condition or ""):
        condition = joined(result.condition, condition)
        result = attrs.evolve(result, evidence=Evidence.CONDITIONAL, condition=condition)
    return result  # type: ignore[no-any-return]
