"""An author's target, read once into the data that a seal holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import product
from operator import mul
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from mixwell import limits
from mixwell.compose.all_graphs import stars_for
from mixwell.errors import InputError, StepError
from mixwell.graph import Array
from mixwell.numbers import Logarithm, Number, identity_of, is_possible
from mixwell.sealed.factors import Factors
from mixwell.sealed.pairwise import Alike, Pairwise, Tabulated
from mixwell.sealed.targets import Target, Weight, Weights, checked_weight

# Floats hold the logarithms of the weights to nine places, if they are at most this.
_WIDEST_LOG_SPAN = 10**7
_FARTHEST_LOG_LEVEL = 1_000
_read: WeakKeyDictionary[Target, Target | None] = WeakKeyDictionary()


def as_stated(target: object) -> Target:
    """The same weights, in just one of our two classes, with no function of the author's left.

    A table's common factor moves into `constant` where floats would lose the entries' differences.
    """
    if not isinstance(target, Target):
        raise StepError("a model's target must be a mixwell.Pairwise or a mixwell.Factors")
    if target not in _read:
        _read[target] = stated = _as_data(target)
        _read[stated] = None
    return _read[target] or target


def _as_data(target: Target) -> Target:
    if isinstance(target, Pairwise):
        fields = {field.alias: getattr(target, field.name) for field in attrs.fields(Pairwise)}
        fields["graph"] = stars_for(target.graph)
        plain = _tabulated(Pairwise(**fields))
        if type(target) is Pairwise or _tables_of(target) == _tables_of(plain):
            return _with_level_vertices(_with_level_edges(plain))
    return _with_level_tables(target if type(target) is Factors else _by_its_factors(target))


def _tabulated(target: Pairwise) -> Pairwise:
    values, edge, vertex = target.values, target.edge, target.vertex
    if type(edge) is not Alike:
        if len(values) > (most := limits.TABULATED_VALUES):
            raise InputError(f"this needs a table of the edges' weights, so at most {most} values")
        edge = Tabulated({pair: checked_weight(edge(*pair)) for pair in product(values, repeat=2)})
    if callable(vertex):
        vertex = Tabulated({(value,): checked_weight(vertex(value)) for value in values})
    return attrs.evolve(target, edge=edge, vertex=vertex, couplings=target.strengths)


def _tables_of(target: Target) -> object:
    tables = [(s.tolist(), t.shape, list(map(identity_of, t.flat))) for s, t in target.factors]
    return tables, identity_of(target.constant)


def weights_key(target: Target) -> object:
    """Equal for two stated targets only if they have the same states and weights."""
    alike = target.alike if isinstance(target, Pairwise) else None
    weights = _tables_of(target) if alike is None else [*map(identity_of, (alike, target.constant))]
    return target.graph.digest, list(target.values), weights


def _by_its_factors(target: Target) -> Factors:
    """A class of the author's weighs a state by its `factors`, whatever else it says."""
    if list(target.values) != list(range(len(target.values))):
        raise InputError("a target that gives its own factors needs the values 0, 1, 2 …")
    sizes = [len(target.values)] * target.graph.n
    tables: list[tuple[Sequence[int], Weights]] = [((), target.constant)]
    for scopes, table in target.factors:
        for scope in scopes.tolist():
            tables.append((scope, table))
            for vertex, size in zip(scope, table.shape, strict=True):
                sizes[vertex] = size
    return Factors(sizes, tables, target.graph.names)


def _common_factor(entries: Iterable[Number], power: float = 1) -> Number | None:
    """What to divide a table by, if its entries to this `power` are all very far from 1."""
    possible = list(filter(is_possible, entries))
    logs = [float(Logarithm.of(entry)) * power for entry in possible] or [0]
    factor = None
    if min(logs) > _FARTHEST_LOG_LEVEL or max(logs) < -_FARTHEST_LOG_LEVEL:
        factor = possible[0]
        logs = [float(Logarithm.of(_divided(entry, factor))) * power for entry in possible]
    if max(logs) - min(logs) > _WIDEST_LOG_SPAN:
        raise InputError(
            f"two weights in one table differ by a factor of over e^{_WIDEST_LOG_SPAN:,}, beside "
            "which floats would lose the others; to forbid a value, give it the weight 0"
        )
    return factor


def _divided(weight: Weight, factor: Number) -> Number:
    weight = checked_weight(weight)
    return (Logarithm.of(weight) - Logarithm.of(factor)).number if is_possible(weight) else 0


def _over(
    factor: Number, weights: Callable[..., Weight], keys: Iterable[tuple[int, ...]]
) -> Tabulated:
    return Tabulated({key: _divided(weights(*key), factor) for key in keys})


def _largest(numbers: Sequence[Fraction]) -> float:
    return float(abs(np.asarray(numbers, float)).max())


def _total(levels: Sequence[Fraction], codes: Array) -> Fraction:
    return sum(map(mul, np.bincount(codes).tolist(), levels), Fraction(0))


def _with_level_edges(target: Pairwise) -> Pairwise:
    edge, levels = target.edge, target.strengths.levels
    entries = edge.weights.values() if isinstance(edge, Tabulated) else [edge(0, 0), 1]
    if (factor := _common_factor(entries, _largest(levels))) is None:  # type: ignore[arg-type]
        return target
    moved = Logarithm.of(factor) * _total(levels, target.edge_levels)
    constant = (Logarithm.of(target.constant) + moved).number
    level = _over(factor, edge, product(target.values, repeat=2))
    return attrs.evolve(target, edge=level, constant=constant)


def _with_level_vertices(target: Pairwise) -> Pairwise:
    if target.vertex is None:
        return target
    rows, row_of = target.stated_rows
    power = 1 if target.fields is None else _largest(target.coded_fields[1])
    common = [_common_factor(row, power) for row in rows]
    if all(factor is None for factor in common):
        return target
    factors = [1 if factor is None else factor for factor in common]
    counts = np.bincount(row_of).tolist()
    if target.fields is not None:
        counts = [_total(target.coded_fields[1], target.coded_fields[0])]
    moved = (Logarithm.of(f) * count for f, count in zip(factors, counts, strict=True))
    constant = sum(moved, Logarithm.of(target.constant)).number
    if callable(target.vertex):
        vertex = _over(factors[0], target.vertex, product(target.values))
        return attrs.evolve(target, vertex=vertex, constant=constant)
    level = [[_divided(w, f) for w in row] for row, f in zip(rows, factors, strict=True)]
    return attrs.evolve(target, vertex=[level[row] for row in row_of], constant=constant)


def _with_level_tables(target: Factors) -> Factors:
    common = [_common_factor(table.flat) for _, table in target.factors]
    if all(factor is None for factor in common):
        return target
    tables: list[tuple[Sequence[int], Weights]] = [((), target.constant)]
    for (scopes, table), factor in zip(target.factors, common, strict=True):
        entries = table if factor is None else [_divided(entry, factor) for entry in table.flat]
        tables += [(scope, entries) for scope in scopes.tolist()]
        if factor is not None:
            tables.append(((), (Logarithm.of(factor) * len(scopes)).number))
    return attrs.evolve(target, tables=tables)
