"""Distances from many starts, by pushing batches of them through the sparse matrix."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock
from typing import TYPE_CHECKING

import numpy as np

from mixwell import rates
from mixwell.budget import cores
from mixwell.finite.mixing.blocks import LANES, BlockProduct
from mixwell.finite.mixing.error_bounds import Ruler, Window
from mixwell.graph import Array

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain

_UNCHECKED_STEPS, _LONGEST_STRIDE = 4, 32


class Pusher:
    def __init__(self, finite: FiniteChain, ruler: Ruler, window: Window) -> None:
        self.forward = finite.transposed
        self.law, self.window = finite.stationary.probabilities, window
        self.ruler = ruler.summing(int(np.diff(self.forward.indptr).max()))
        self._lock, self._stop = Lock(), Event()

    def seconds(self, starts: int, steps: float) -> float:
        """The estimated cost."""
        uncompiled = self._uncompiled_seconds(starts, steps)
        return min(uncompiled, rates.LOADING + uncompiled / 4)

    def _uncompiled_seconds(self, starts: int, steps: float) -> float:
        entries = LANES * (self.forward.nnz + 3 * len(self.law))
        each = 0.4 * rates.SPARSE * entries + rates.ARRAY_ROUND
        return float(-(-starts // LANES) * steps * each)

    def run(
        self, starts: Array, limit: float, expected: float, progress: Callable[[float], None]
    ) -> bool:
        """Follow each start until it has mixed; False if one was cut off at `limit` steps."""
        batches = np.split(starts, range(LANES, len(starts), LANES))
        product = BlockProduct(self.forward, threads=max(1, cores() // len(batches)))
        product.expect(len(batches) * expected)

        def follow(number: int) -> bool:
            def report(t: int) -> None:
                progress((number + min(1, t / expected)) / len(batches))

            return self._follow(batches[number], limit, product, report)

        pool = ThreadPoolExecutor(min(len(batches), cores()))
        try:
            return min(pool.map(follow, range(len(batches))))
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)
            self._stop.clear()

    def _follow(
        self, starts: Array, limit: float, product: BlockProduct, report: Callable[[int], None]
    ) -> bool:
        laws, spare = product.blank(), product.blank()
        laws[np.resize(starts, LANES), np.arange(LANES)] = 1
        distances, t = 1 - self.law[starts], 0
        while not self._stop.is_set():
            unmixed, unsettled = (
                self.ruler.unmixed(distances, t),
                self.ruler.unsettled(distances, t),
            )
            with self._lock:
                if unmixed.any():
                    self.window.saw_unmixed(starts[distances.argmax()], t)
                if not unsettled.all():
                    self.window.saw_mixed(starts[~unsettled], t)
            if not unsettled.any() or (self.ruler.exhausted(t) and not unmixed.any()):
                return True
            if t >= limit:
                break
            # Before the slowest start so far has mixed, these can only be confirmed as quicker.
            lower = self.window.lower
            steps = max(
                1, min(max(_UNCHECKED_STEPS, lower // 3 - t, t // 4), lower - t, _LONGEST_STRIDE)
            )
            laws, spare = product.advance(laws, spare, steps)
            distances = product.distances(laws, self.law)[: len(starts)]
            t += steps
            report(t)
        return False
