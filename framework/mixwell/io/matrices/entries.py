"""A square matrix as its source gives it, before anyone asks whether it is stochastic."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import attrs
import numpy as np

from mixwell.graph import Array
from mixwell.io.matrices.runs import ObservedRuns
from mixwell.io.text.cells import Numbers

if TYPE_CHECKING:
    from scipy.sparse import coo_array, csc_array, csr_array

Matrix: TypeAlias = "Array | coo_array | csc_array | csr_array"


def is_matrix(value: object) -> TypeGuard[Matrix]:
    """Whether it is numpy's, or one of scipy's sparse kinds."""
    return hasattr(value, "shape") and hasattr(value, "dtype")


@attrs.frozen(eq=False)
class Entries:
    """A matrix as a reader gives it, before its rows are checked or rescaled.

    It has `values` at (`rows`, `columns`), which are positions in `labels`. The rest is zero.
    `lines` gives the file's line for a row, and `undefined` lists the rows that are all NaN.
    A format in which repeated entries add up is `additive`. A source of runs has no values, and
    gives what was `observed`. If the source says that the values are rates, `rates` tells how it does.
    """

    labels: Sequence[Hashable]
    rows: Array
    columns: Array
    values: Numbers
    notes: tuple[str, ...] = ()
    lines: Mapping[int, int] = attrs.field(factory=dict)
    undefined: frozenset[int] = frozenset()
    additive: bool = False
    observed: ObservedRuns | None = None
    rates: str = ""

    @classmethod
    def of_runs(cls, runs: ObservedRuns) -> Entries:
        none = np.zeros(0, int)
        return cls(runs.labels, none, none, Numbers(none, [], Fraction(0)), observed=runs)
