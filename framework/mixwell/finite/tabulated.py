"""Chains that are given by their matrix, and so need no expanding."""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse import csr_array

from mixwell.budget import Budget
from mixwell.capabilities import Listing
from mixwell.compose.tables import matrix_behind
from mixwell.engine.lazy import split_laziness
from mixwell.finite.chain import TINY, FiniteChain, held
from mixwell.finite.states import States
from mixwell.numbers import ROUNDOFF
from mixwell.protocols import Chain

# Smaller matrices are expanded from their step, like any other chain.
_DIRECT_FROM = 2_000


def from_table(chain: Chain, budget: Budget) -> FiniteChain | None:
    """The enumerated chain, if its step draws from a large matrix, whose rows are its space."""
    base, moving = split_laziness(chain)
    table, blocks = matrix_behind(base.step), Listing.of(base.space).blocks
    if table is None or blocks is None or len(table.indices) < _DIRECT_FROM:
        return None
    if not np.array_equal(np.concatenate(list(blocks())), np.arange(len(table.labels))):
        return None
    n, layout = len(table.labels), (table.indices.astype(np.int32), table.indptr.astype(np.int32))
    matrix = held(csr_array((table.floats, *layout), shape=(n, n)), moving)
    error = 12 * ROUNDOFF if matrix.data.min() > TINY else math.inf
    return FiniteChain(chain, States(np.arange(n)), matrix, error, budget, whole=True)
