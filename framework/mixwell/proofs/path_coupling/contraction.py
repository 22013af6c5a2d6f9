"""The path coupling condition, checked on every adjacent pair."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.engine.draws.expand import Row
from mixwell.finite.enumeration import require_listable
from mixwell.numbers import round_up
from mixwell.proofs.path_coupling.geodesic_coupling import on_all_pairs
from mixwell.proofs.path_coupling.joint_laws import JointLaws, Pair, pair_seconds
from mixwell.proofs.path_coupling.optimal_coupling import OptimalCoupling
from mixwell.proofs.path_coupling.path_metric import Geometry, check_metric
from mixwell.proofs.path_coupling.plans import Plans
from mixwell.proofs.path_coupling.rows import (
    BALL_UNIT,
    WholeRows,
    common_unit,
    exact_rows,
    units_below,
)
from mixwell.proofs.path_coupling.transport import Transport
from mixwell.protocols import Chain, Coupling, Metric

_LARGEST_UNIT = 2**1000


@attrs.frozen(eq=False)
class Contraction:
    """A checked contraction: under the `plans`, E φ(X, Y) ≤ `rate` × φ(x, y) after `block` steps
    from each adjacent pair of the `geometry`."""

    geometry: Geometry
    plans: Plans
    block: int = 1

    @cached_property
    def _worst(self) -> tuple[Fraction, int | None]:
        return self.plans.worst(self.geometry.units)

    @property
    def rate(self) -> Fraction:
        """Exact, unless probabilities had to be rounded; it is then rounded up."""
        return round_up(self._worst[0]) if self.plans.loose else self._worst[0]

    @property
    def worst(self) -> int | None:
        """The place in `plans.pairs` of a pair at which the rate is reached."""
        return self._worst[1]


def check_contraction(
    coupling: Coupling, metric: Metric, chain: Chain, budget: Budget, block: int = 1
) -> Contraction:
    """The `Contraction` of a `coupling` under a `metric`, over a `block` of steps. The metric is
    checked, and so are the coupling's marginals on each adjacent pair.

    The caller must still check that the metric's space contains the chain's.
    """
    require_listable(metric.space)
    optimal = isinstance(coupling, OptimalCoupling) and coupling.metric is metric
    each = pair_seconds(chain, metric.space.member(), budget)
    geometry = check_metric(metric, budget, each / (10 if optimal else 1))
    rows = exact_rows(chain, geometry.space, geometry.states, budget)
    if optimal:
        return optimal_contraction(geometry, WholeRows.after(rows, block, budget), budget, block)
    if block > 1:
        coupling, width = on_all_pairs(coupling, metric), max(map(len, rows))
        reached = min(len(rows) ** 2, width ** min(block - 1, 64))
        expanding = each * min(len(rows) ** 2, reached * len(geometry.pairs))
        stepping = 1.5 * rates.FRACTION * len(geometry.pairs) * (block - 1) * reached * width
        budget.require(expanding + stepping, f"coupling {block:,} steps at a time")
    joint = JointLaws(coupling, geometry.space, geometry.states, rows)
    step = joint.law if block == 1 else cache(joint.law)
    laws = []
    with budget.task(f"checking {len(geometry.pairs):,} adjacent pairs") as progress:
        for pair in map(tuple, geometry.pairs.tolist()):
            laws.append(_repeated(step, pair, block))
            progress(len(laws) / len(geometry.pairs))
    return Contraction(geometry, _plans_of(geometry, laws, joint.slack * block), block)


def optimal_contraction(
    geometry: Geometry, rows: WholeRows, budget: Budget, block: int = 1
) -> Contraction:
    """The `Contraction` of a `geometry` when each adjacent pair's `rows`, which are for a `block` of
    steps, are coupled by least-cost transport."""
    pairs, symmetric = geometry.pairs, geometry.symmetric
    pairs = pairs[pairs[:, 0] < pairs[:, 1]] if symmetric else pairs
    what = f"coupling {len(pairs):,} adjacent pairs"
    width = rows.matrix.nnz / len(geometry.states)
    budget.require(len(pairs) * Transport.seconds(width) / 2, what, memory=len(pairs) * width * 200)
    with budget.task(what) as progress:
        plans = Transport(rows, pairs, symmetric=symmetric).solve(geometry.units, progress)
    return Contraction(geometry, plans, block)


def _repeated(step: Callable[[Pair], Row], pair: Pair, block: int) -> Row:
    law = step(pair)
    for _ in range(block - 1):
        earlier, law = law, defaultdict(int)
        for cell, p in earlier.items():
            for after, q in step(cell).items():
                law[after] += p * q
    return law


def _plans_of(geometry: Geometry, laws: list[Row], slack: Fraction) -> Plans:
    exact_unit = None if slack else common_unit(laws, _LARGEST_UNIT)
    unit, starts, cells, mass, loose = exact_unit or BALL_UNIT, [0], [], list[int](), 0
    for law in laws:
        # The margin lets a checker whose balls differ from ours accept every cell.
        whole = {cell: units_below(p, unit) - (not exact_unit) for cell, p in law.items()}
        whole = {cell: amount for cell, amount in whole.items() if amount > 0}
        loose = max(loose, unit - sum(whole.values()))
        apart = [cell for cell in whole if cell[0] != cell[1]]
        cells += apart
        mass += (whole[cell] for cell in apart)
        starts.append(len(cells))
    table = np.array(cells, np.int32).reshape(-1, 2)
    loose += math.ceil(slack * unit)
    return Plans(geometry.pairs, np.array(starts), table, np.array(mass, object), unit, loose)
