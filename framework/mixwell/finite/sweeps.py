"""A sweep's matrix as the product of those of its updates, since its branches multiply."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from types import MethodType

import attrs
import numpy as np
from scipy.sparse import eye_array, vstack

from mixwell import rates
from mixwell.budget import Budget
from mixwell.engine.kernel import InPlace, Kernel, is_kernel
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.steppers import (
    SweepStepper,
    stepper_of,
)
from mixwell.finite.chain import TINY, FiniteChain, Sparse, held
from mixwell.finite.linalg import pushed
from mixwell.numbers import ROUNDOFF, Number
from mixwell.protocols import Chain, Draw, State, StateSpace

# Times this, two entries from `TINY` to 1 have a product that floats hold in full.
_LIFT = 2.0**1000
_SCOUTS, _BLOCK_ENTRIES = 16, 2**21
_LABEL = "multiplying the updates of a sweep"


@attrs.frozen
class _Visit:
    """What a sweep does at one of its regions."""

    sweeps: SweepStepper
    region: int

    @property
    def space(self) -> StateSpace:
        return self.sweeps.space

    def reads(self) -> float:
        return self.sweeps.at_random.reads

    @cached_property
    def step(self) -> Callable[[State, Draw], State]:
        return MethodType(
            (Kernel if is_kernel(self.sweeps.step) else InPlace)(_Visit._redraw), self
        )

    def _redraw(self, x: list[int], draw: Draw) -> list[int]:
        self.sweeps.at_random.redraw(x, self.region, draw)
        return x


def visits_of(chain: Chain) -> list[Chain]:
    """The updates that make up one step, if it is a sweep, and otherwise none."""
    sweeps = stepper_of(split_laziness(chain)[0])
    return [_Visit(sweeps, k) for k in sweeps.visits] if isinstance(sweeps, SweepStepper) else []


class Swept(FiniteChain):
    """`expand` gives each of the `visits` as a chain on one list of states."""

    def __init__(
        self,
        chain: Chain,
        visits: list[Chain],
        expand: Callable[[Chain], FiniteChain],
        budget: Budget,
    ) -> None:
        self._updates = [expand(visits[0])]
        states, error = self._updates[0].states, 4 * ROUNDOFF
        starts = eye_array(len(states), format="csr")
        # A few rows go first, and show what all of them will take.
        scouts = starts[np.random.default_rng(0).permutation(len(states))[:_SCOUTS]]
        scale, self._terms = len(states) / scouts.shape[0], 0.0
        with budget.task(_LABEL) as progress:
            for done, visit in enumerate(visits):
                if done:
                    self._updates.append(expand(visit))
                update = self._updates[-1]
                terms = scale * float(np.diff(update.matrix.indptr)[scouts.indices].sum())
                scouts, self._terms = _product(scouts, update.matrix), self._terms + terms
                entries, later = scale * scouts.nnz, terms * (len(visits) - done - 1)
                seconds = rates.GATHER * (self._terms + later) + 2 * rates.ARC * entries
                budget.require(seconds, _LABEL, memory=36 * entries, at_least=True)
                error += update.error + (np.bincount(update.matrix.indices).max() + 1) * ROUNDOFF
                progress(0)
            blocks, height = [], max(1, int(_BLOCK_ENTRIES * len(states) / entries))
            for first in range(0, len(states), height):
                rows = starts[first : first + height]
                for update in self._updates:
                    rows = _product(rows, update.matrix)
                    error = error if rows.data.min() > TINY else math.inf
                blocks.append(rows.sorted_indices())
                progress(first / len(states))
        matrix = held(vstack(blocks, format="csr"), split_laziness(chain)[1])
        # Relative errors compound, to at most e^error − 1.
        error = 1.01 * error if error < 0.01 and matrix.data.min() > TINY else math.inf
        super().__init__(chain, states, matrix, float(error), budget, whole=True)

    @cached_property
    def exact_rows(self) -> list[dict[int, Number]]:
        label, moving = f"{_LABEL} exactly", split_laziness(self.chain)[1]
        entries = sum(update.matrix.nnz for update in self._updates)
        self.budget.require(3 * rates.BRANCH * entries + rates.FRACTION * self._terms, label)
        rows: list[dict[int, Number]] = []
        with self.budget.task(label) as progress:
            updates = [update.under(self.budget).exact_rows for update in self._updates]
            for start in range(len(self)):
                row: dict[int, Number] = {start: moving}
                for update in updates:
                    row = pushed(row, update)
                if moving < 1:
                    row[start] = row.get(start, 0) + 1 - moving
                rows.append(row if len(row) > 1 else dict.fromkeys(row, Fraction(1)))
                progress(start / len(self))
        return rows


def _product(first: Sparse, second: Sparse) -> Sparse:
    product = (_LIFT * first) @ second
    product.data /= _LIFT
    np.maximum(product.data, TINY, out=product.data)
    return product
