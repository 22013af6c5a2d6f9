"""Chains that are given by their matrix or their weights, and so need no expanding."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mixwell import limits, rates
from mixwell.budget import Budget
from mixwell.capabilities import Listing
from mixwell.compose.model import target_of
from mixwell.compose.statistics import log_weights_of
from mixwell.compose.tables import matrix_behind
from mixwell.compose.weight_functions import WeightChain, relative_logarithms
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.steppers import seal_of
from mixwell.finite.chain import TINY, FiniteChain, held
from mixwell.finite.states import States
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF
from mixwell.protocols import Chain, State
from mixwell.sealed.pairwise import Pairwise

# Smaller matrices are expanded from their step, like any other chain.
_DIRECT_FROM = 2_000
# Covers the logarithms of two weights, which are floats only below 10⁴.
_WEIGHT_ERROR = 4e5 * ROUNDOFF


def from_table(chain: Chain, budget: Budget) -> FiniteChain | None:
    """The enumerated chain, if its step draws from a large matrix, whose rows are its space."""
    base, moving = split_laziness(chain)
    if finite := _from_weights(chain, budget):
        return finite
    table, blocks = matrix_behind(base.step), Listing.of(base.space).blocks
    if table is None or blocks is None or len(table.indices) < _DIRECT_FROM:
        return None
    if not np.array_equal(np.concatenate(list(blocks())), np.arange(len(table.labels))):
        return None
    n, layout = len(table.labels), (table.indices.astype(np.int32), table.indptr.astype(np.int32))
    matrix = held(csr_array((table.floats, *layout), shape=(n, n)), moving)
    error = 12 * ROUNDOFF if matrix.data.min() > TINY else math.inf
    return FiniteChain(chain, States(np.arange(n)), matrix, error, budget, whole=True)


def _from_weights(chain: Chain, budget: Budget) -> FiniteChain | None:
    """For a Gibbs sampler of a function, or of edges with their own strengths. Its step would
    weigh each state exactly at each site, and here each is weighed once."""
    base, seal = split_laziness(chain)[0], seal_of(chain)
    weigh: Callable[[Array], Any]
    if type(base) is WeightChain and base.rule == "heat-bath":
        sites, values, error = base.graph.n, np.array(base.values), _WEIGHT_ERROR
        weigh = partial(_each, base.weigh.logarithm)
    elif (
        seal
        and seal.is_glauber
        and seal.rule == "heat-bath"
        and isinstance(target := target_of(base), Pairwise)
        and target.weighted
        and target.graph.n < 64
    ):
        sites, values = target.graph.n, np.array(target.values)
        weigh = by_tables = log_weights_of(target, with_constant=False)
        error = 4 * by_tables.error + 2_000 * ROUNDOFF
    else:
        return None
    if not _DIRECT_FROM <= (size := len(values) ** sites) <= limits.STATES:
        return None
    entries, label = size * sites * len(values), f"weighing {size:,} states"
    budget.require(2 * rates.CALL * size + rates.SORT * entries, label, memory=40 * entries)
    rows = values[np.indices((len(values),) * sites, np.int16).reshape(sites, -1).T]
    logs: list[float | Fraction] = []
    with budget.task(label) as progress:
        for part in np.array_split(rows, 1 + size // 256):
            logs.extend(weigh(part))
            progress(len(logs) / size)
    table = relative_logarithms(logs).reshape((len(values),) * sites)
    numbers, possible = (
        np.arange(size, dtype=np.int32).reshape(table.shape),
        np.flatnonzero(table > -math.inf),
    )
    if np.ptp(table.flat[possible]) > -math.log(TINY) / 2:
        return None
    matrix = csr_array((size, size))
    for site in range(sites):
        # A line holds the states that differ only at this site.
        weights, lines = (
            np.moveaxis(x, site, -1).reshape(-1, len(values)) for x in (np.exp(table), numbers)
        )
        chances = weights / weights.sum(axis=1, keepdims=True).clip(min=TINY) / sites
        tails, heads = np.repeat(lines, len(values)), np.tile(lines, len(values)).ravel()
        matrix = matrix + csr_array(
            (np.tile(chances, len(values)).ravel(), (tails, heads)), (size, size)
        )
    matrix = held(matrix[possible][:, possible], split_laziness(chain)[1]).sorted_indices()
    error = error if matrix.data.min() > TINY else math.inf
    return FiniteChain(chain, States(rows[possible]), matrix, error, budget, whole=True)


def _each(logarithm: Callable[[State], float | Fraction], rows: Array) -> list[float | Fraction]:
    return list(map(logarithm, map(tuple, rows.tolist())))
