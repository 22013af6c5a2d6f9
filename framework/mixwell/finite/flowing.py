"""Where a listed chain in continuous time is after any time, by the Poisson sum of its steps."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from mixwell import rates
from mixwell.budget import Budget
from mixwell.finite.chain import Sparse
from mixwell.finite.horizon import stochastic_power
from mixwell.finite.mixing.ticks import PoissonProduct, tick_matrix, uniformised
from mixwell.graph import Array

_MEAN_AT_ONCE = 10**6


def flow(
    matrix: Sparse, rings: float, budget: Budget, *, forward: bool, vectors: int = 1
) -> Callable[[Array], Array]:
    """What takes columns of functions, or if `forward` of laws, on by the time in which the clock
    rings so often on average. The budget must allow for so many `vectors` in all."""
    matrix, busiest = uniformised(matrix)
    if not (mean := rings * busiest):
        return np.copy
    size, halvings, pieces = (
        matrix.shape[0],
        max(0, math.frexp(mean)[1]),
        math.ceil(mean / _MEAN_AT_ONCE),
    )
    stepping = (
        vectors * (mean + 9 * mean**0.5 + 9) * (matrix.nnz * rates.SPARSE + rates.ARRAY_ROUND / 4)
    )
    squaring = (halvings + 8) * (rates.ARRAY_ROUND + rates.DENSE * size**3)
    if squaring < stepping:
        budget.require(squaring, "following the chain", memory=32 * size**2)
        dense = stochastic_power(tick_matrix(matrix, mean / 2**halvings), 2**halvings)
        return (dense.T if forward else dense).__matmul__
    budget.require(stepping, "following the chain")
    product = PoissonProduct(
        csr_array(matrix.T) if forward else matrix, 0, mean / pieces, single=True
    )

    def moved(block: Array) -> Array:
        block = np.array(block, float, order="C")
        for _ in range(pieces):
            block = product.advance(block, np.empty_like(block), 1)[0]
        return block

    return moved
