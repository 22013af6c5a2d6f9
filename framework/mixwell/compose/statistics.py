"""Functions of a state that come with their range, and the one that every target has."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.numbers import NO_WEIGHT, ROUNDOFF, Logarithm
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target

_CELLS_AT_ONCE = 2**22


@attrs.frozen
class Statistic:
    """A named number for each state. `function` takes states, one a row, and gives their numbers.

    The statistic is that number, cut off at `low` and `high`, so its range holds by definition.
    A number that is seen outside the range is taken for a mistake, and is an error.

    >>> Statistic(lambda block: block.sum(axis=1), 0, 2)(np.array([[0, 1], [1, 1]])).tolist()
    [1.0, 2.0]
    """

    function: Callable[[Array], Array]
    low: float = attrs.field(default=-math.inf, converter=float)
    high: float = attrs.field(default=math.inf, converter=float)
    name: str = "the statistic"
    seconds: float = attrs.field(default=0, kw_only=True)
    """For one state, if that is far more than reading it takes. Bounds then do not watch it."""
    labels: Sequence[Hashable] | None = attrs.field(default=None, kw_only=True)
    """If it gives many numbers for each state, what they are called. `expect` takes such a one."""

    def __attrs_post_init__(self) -> None:
        if not self.low <= self.high:
            raise InputError(f"a range must rise, but goes from {self.low:g} to {self.high:g}")

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    def __call__(self, block: Array) -> Array:
        found, each = np.asarray(self.function(block)), (len(self.labels),) if self.labels else ()
        # Many indicators would take eight times the memory as floats.
        found = found if each and found.dtype == bool else found.astype(float, copy=False)
        if found.shape != (len(block), *each):
            numbers = f"{each[0]:,} numbers" if each else "one number"
            raise InputError(f"{self.name} must give {numbers} for each state")
        if len(wrong := found[~np.isfinite(found)]):
            raise InputError(f"{self.name} must be finite, but is {wrong[0]} at some state")
        if len(wrong := found[(found < self.low) | (found > self.high)]):
            raise InputError(
                f"{self.name} is {wrong[0]:g} at some state, "
                f"outside its range from {self.low:g} to {self.high:g}"
            )
        return found


def float_logarithms(table: Array) -> Array:
    logs = np.vectorize(Logarithm.of, [object])(table).astype(float)
    return np.where(logs < NO_WEIGHT, -np.inf, logs)


def _ends(logs: Array) -> Array:
    """The least and the greatest, of those whose weight is not 0."""
    possible = logs[np.isfinite(logs)]
    return np.array([possible.min(), possible.max()]) if len(possible) else np.zeros(2)


@attrs.frozen
class LogWeights:
    """From states, one a row, to the logarithms of their weights, each to within `error`."""

    of_few: Callable[[Array], Array]
    at_once: int
    constant: float
    least: float
    most: float
    error: float

    def __call__(self, block: Array) -> Array:
        pieces = np.split(block, range(self.at_once, len(block), self.at_once))
        logs: Array = np.concatenate([self.of_few(piece) for piece in pieces])
        return logs + self.constant

    def negated(self, block: Array) -> Array:
        return 0.0 - self(block)


def log_weights_of(target: Target, *, with_constant: bool = True) -> LogWeights:
    """Their range is the sum of their terms' ranges."""
    if isinstance(target, Pairwise):
        logs, row_of = target.rough_vertex_logs, target.vertex_tables[1]
        terms = [np.c_[logs.min(axis=1), logs.max(axis=1)][row_of], _edge_ends(target)]
        of_few = partial(_pairwise_log_weights, target, logs)
        cells = target.graph.n + target.graph.m
    else:
        factors = [(scopes, float_logarithms(table)) for scopes, table in target.factors]
        terms = [len(scopes) * _ends(logs)[None] for scopes, logs in factors]
        of_few = partial(_factor_log_weights, factors)
        cells = sum(scopes.size for scopes, _ in factors)
    constant = float(Logarithm.of(target.constant)) if with_constant else 0
    ends = np.concatenate([*terms, [[constant, constant]]])
    (least, most), error = ends.sum(axis=0), 2 * (cells + 8) * ROUNDOFF * float(abs(ends).sum())
    at_once = max(1, _CELLS_AT_ONCE // cells)
    return LogWeights(of_few, at_once, constant, least - error, most + error, error)


def energy_of(target: Target) -> Statistic:
    """Minus the natural logarithm of a state's weight.

    >>> import mixwell
    >>> energy = energy_of(mixwell.create("ising", graph="path:3", beta=0.5).target)
    >>> energy(np.array([[1, 1, 1], [1, -1, 1]])).tolist()
    [-1.0, 1.0]
    """
    logs = log_weights_of(target)
    return Statistic(logs.negated, -logs.most, -logs.least, "energy")


def _edge_ends(target: Pairwise) -> Array:
    """For each distinct coupling: the least and most that its edges add to a weight's logarithm."""
    if target.alike is not None:
        return target.graph.m * _ends(float_logarithms(np.array([target.alike, 1], object)))[None]
    ends = _ends(float_logarithms(target.edge_table))
    if not target.weighted:
        return target.graph.m * ends[None]
    levels = np.array(target.strengths.levels, float)
    counts = np.bincount(target.edge_levels, minlength=len(levels))
    return np.sort(np.outer(levels * counts, ends))


def _pairwise_log_weights(target: Pairwise, vertex_logs: Array, block: Array) -> Array:
    own = vertex_logs[target.vertex_tables[1], np.searchsorted(target.values, block)]
    return own.sum(axis=1) + target.edge_log_weights(block)  # type: ignore[no-any-return]


def _factor_log_weights(factors: list[tuple[Array, Array]], block: Array) -> Array:
    total = np.zeros(len(block))
    for scopes, logs in factors:
        total += logs[tuple(block[:, column] for column in scopes.T)].sum(axis=1)
    return total
