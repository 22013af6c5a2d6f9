"""The Metropolis filter. Kernels may call it."""

from __future__ import annotations

from typing import Any

from mixwell.numbers import smaller
from mixwell.protocols import Draw


def metropolis_odds(proposed: Any, current: Any) -> tuple[Any, Any]:
    """Weights for rejecting and for accepting, so as to accept with min(1, `proposed` / `current`).

    >>> metropolis_odds(1, 4), metropolis_odds(4, 1)
    ((3, 1), (0, 1))
    """
    accept = smaller(proposed, current)
    # A ball less itself is not exactly 0.
    return 0 * current if accept is current else current - accept, accept


def accepts(proposed: Any, current: Any, draw: Draw) -> bool:
    """The Metropolis filter: True with probability min(1, `proposed` / `current`)."""
    return draw.weighted(metropolis_odds(proposed, current)) == 1
