"""Whether a function of a chain is a martingale."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Literal

import attrs

from mixwell.budget import Budget
from mixwell.finite import enumerate_chain
from mixwell.finite.naming import Name, Names
from mixwell.numbers import Ball, Number, lower, number, surely_positive
from mixwell.protocols import Chain

Kind = Literal["martingale", "submartingale", "supermartingale", "neither"]


@attrs.frozen
class Drift:
    """What `drift` returns. `values` holds E[f(next)] − f(now) for each state, or each (state,
    time), and `kind` says whether f is a martingale, a sub- or supermartingale, or neither.

    It is highest at `rises` and lowest at `falls`; each is None if there is no drift that way. If
    `proved` is False, some drifts are irrational and could only be shown to be below 1e-60 or so.
    """

    kind: Kind
    values: Mapping[Name, Number] = attrs.field(repr=False)
    rises: Name
    falls: Name
    proved: bool

    @classmethod
    def of(cls, values: Mapping[Name, Number]) -> Drift:
        ups = {key: lower(value) for key, value in values.items() if surely_positive(value)}
        downs = {key: lower(-value) for key, value in values.items() if surely_positive(-value)}
        kind: Kind = "neither" if downs else "submartingale"
        if not ups:
            kind = "supermartingale" if downs else "martingale"
        balls = [key for key, value in values.items() if isinstance(value, Ball)]
        return cls(
            kind,
            values,
            max(ups, key=ups.__getitem__, default=None),
            max(downs, key=downs.__getitem__, default=None),
            proved=all(key in ups or key in downs for key in balls),
        )


def drift(
    chain: Chain,
    function: Callable[..., Number | float],
    *,
    times: Iterable[int] | None = None,
    budget: float = 30,
) -> Drift:
    """The drift Pf − f of `function(state)`, or of `function(state, t)` at the given `times`.

    >>> import mixwell
    >>> found = drift(mixwell.create("walk", graph="path:5"), lambda x: x)
    >>> found.kind, found.rises, found.falls
    ('neither', 0, 4)
    """
    finite = enumerate_chain(chain, Budget(budget))
    names, rows = Names(finite).all, finite.exact_rows

    def drifts(
        now: list[Number | float], later: list[Number | float]
    ) -> Iterable[tuple[Name, Number]]:
        for name, row, value in zip(names, rows, map(number, now), strict=True):
            yield name, sum(p * (number(later[y]) - value) for y, p in row.items())

    if times is None:
        values = list(map(function, names))
        return Drift.of(dict(drifts(values, values)))
    found: dict[Name, Number] = {}
    for t in times:
        now, later = ([function(name, when) for name in names] for when in (t, t + 1))
        found |= {(name, t): value for name, value in drifts(now, later)}
    return Drift.of(found)
