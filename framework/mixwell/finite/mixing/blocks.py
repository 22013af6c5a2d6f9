"""A power of a sparse stochastic matrix times a block of vectors, with its cost and its error."""

from __future__ import annotations

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from mixwell import rates
from mixwell.budget import check_clock, cores
from mixwell.graph import Array

if TYPE_CHECKING:
    from mixwell.finite.chain import Sparse

# As in `mixwell.engine.jit.sparse_products`, which is too slow to import just for this.
_ROW_BYTES = 128
LANES = _ROW_BYTES // 8
_CACHE_LINE, _CACHED_STATES = 64, 2**17
_THREAD_SECONDS, _PIECE_SECONDS = 1e-3, 0.05


class BlockProduct:
    """Multiplies blocks by a matrix whose entries are within a relative `error` of the truth.

    A block has a row for each state, and a column for each of its `lanes`: 16 doubles or 32
    singles, or one double if it is `single`. Whatever moves blocks in whole steps can stand in for
    this, if it gives its own `advance`, `seconds` and `drift`.
    """

    stride = 1
    """Fewer steps at a time would cost about as much."""

    def __init__(
        self,
        matrix: Sparse,
        error: float = 0,
        kind: type[np.floating[Any]] = np.float64,
        *,
        single: bool = False,
        threads: int | None = None,
    ) -> None:
        self.size, self.kind, limits = matrix.shape[0], kind, np.finfo(kind)
        self.lanes = 1 if single else _ROW_BYTES * 8 // limits.bits
        # Arithmetic near the smallest float is very slow. What is dropped is inside the allowance.
        self._negligible = float(limits.tiny) ** 0.5
        if kind is not np.float64:
            data = np.where(matrix.data < self._negligible, 0, matrix.data).astype(kind)
            matrix = csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
        self.matrix, self.compiled, self._threads = matrix, False, threads or cores()
        self.drift = error + (int(np.diff(matrix.indptr).max()) + 2) * float(limits.eps) / 2
        """A step multiplies each of its terms by a factor between e^±drift."""

    def seconds(self, steps: float) -> float:
        """The estimated cost for one block, on one core."""
        if self.lanes == 1:
            return steps * (self.matrix.nnz * rates.SPARSE + rates.ARRAY_ROUND / 4)
        entry = rates.SPARSE if self.size <= _CACHED_STATES else 2 * rates.SPARSE
        return steps * (entry * (self.matrix.nnz + 3 * self.size) + rates.ARRAY_ROUND / 4)

    def expect(self, steps: float) -> None:
        """Compile, if so many steps in all would repay it."""
        # Most of the compiler's cost is in loading it, which an earlier job may have paid.
        waiting = rates.LOADING / (20 if "numba" in sys.modules else 1)
        self.compiled = self.lanes > 1 and 5 * self.seconds(steps) > waiting

    def blank(self) -> Array:
        """Zeros, starting on a cache line so that no row straddles an extra one."""
        padded = np.zeros(self.size * self.lanes + _CACHE_LINE, self.kind)
        first = -padded.ctypes.data % _CACHE_LINE // padded.itemsize
        return padded[first : first + self.size * self.lanes].reshape(self.size, self.lanes)

    def advance(self, block: Array, spare: Array, steps: int) -> tuple[Array, Array]:
        """The block after so many steps, and a spare one. Both arguments are overwritten."""
        piece = max(1, int(_PIECE_SECONDS / BlockProduct.seconds(self, 1)))
        for done in range(0, steps, piece):
            block, spare = self._multiplied(block, spare, min(piece, steps - done))
            check_clock()
        return block, spare

    def _multiplied(self, block: Array, spare: Array, steps: int) -> tuple[Array, Array]:
        matrix = self.matrix
        if not self.compiled:
            for done in range(steps):
                block = matrix @ block
                if done % 64 == 63:
                    block[np.abs(block) < self._negligible] = 0
            return block, spare
        from mixwell.engine.jit.sparse_products import multiply_rows

        arrays = matrix.indptr, matrix.indices, matrix.data
        threads = min(self._threads, math.ceil(BlockProduct.seconds(self, 1) / _THREAD_SECONDS))
        if threads == 1:
            multiply_rows(*arrays, block, spare, 0, self.size, steps)
            return (spare, block) if steps % 2 else (block, spare)
        cuts = matrix.indptr.searchsorted(np.arange(threads) * (matrix.nnz // threads)).tolist()
        own, *others = pairwise([*cuts, self.size])
        with ThreadPoolExecutor(len(others)) as pool:
            for _ in range(steps):
                jobs = [pool.submit(multiply_rows, *arrays, block, spare, *o, 1) for o in others]
                multiply_rows(*arrays, block, spare, *own, 1)
                for job in jobs:
                    job.result()
                block, spare = spare, block
        return block, spare

    def distances(self, block: Array, law: Array) -> Array:
        """Each lane's total variation distance from the law."""
        if not self.compiled:
            return np.asarray(np.abs(block - law[:, None]).sum(axis=0) / 2)
        from mixwell.engine.jit.sparse_products import add_distances

        add_distances(block, law, distances := np.zeros(self.lanes))
        return distances

    def count_beyond(self, block: Array, size: float, counts: Array) -> None:
        """Add to each row's count the number of its entries that are not surely within this size."""
        below = np.nextafter(self.kind(size), self.kind(0))
        if not self.compiled:
            counts += (~(np.abs(block) <= below)).sum(axis=1, dtype=counts.dtype)
            return
        from mixwell.engine.jit.sparse_products import count_beyond

        count_beyond(block, below, counts)
