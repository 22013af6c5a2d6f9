"""Heat-bath and Metropolis updates of one vertex, derived from a target.

They are defined on all assignments. A value of weight zero is never taken, and a vertex holds if it
has no other.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from mixwell.engine.local.conditionals import Conditional, TwoValued, conditional_of, positions_of
from mixwell.engine.local.filter import accepts
from mixwell.engine.local.sites import Site
from mixwell.graph import Array
from mixwell.numbers import NO_WEIGHT, Logarithm, Number, exp
from mixwell.protocols import Draw
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target

INDEXES_SAFELY = True
# A product of weights stays inside the floats while its logarithm is below this.
_MOST_LOG_WEIGHT = 600
# A machine word holds so many counts of four bits, each up to as much.
_MOST_PACKED = 15


class SiteUpdate(Protocol):
    @property
    def kinds(self) -> Array: ...
    def update(self, site: Site, draw: Draw) -> int: ...
    def reads(self, degree: float, values: int) -> float:
        """Roughly, the entries that one update looks at."""


def by_log_weights(logs: list[Any], draw: Draw) -> int:
    """A position in proportion to its weight, or −1 if all are zero. `logs` is overwritten."""
    best = logs[0]
    for k in range(1, len(logs)):
        best = logs[k] if float(logs[k]) > float(best) else best
    if float(best) < NO_WEIGHT:
        return -1
    for k in range(len(logs)):
        logs[k] = exp(logs[k] - best)
    return draw.weighted(logs)


def accepts_logs(proposed: Logarithm, current: Logarithm, draw: Draw) -> bool:
    if float(proposed) < NO_WEIGHT or float(current) < NO_WEIGHT:
        return float(proposed) > NO_WEIGHT
    if float(proposed) > float(current) + _MOST_LOG_WEIGHT:
        # Beside the proposed weight, the current one would be lost below the floats.
        return accepts(1, 1, draw)
    best = proposed if float(proposed) > float(current) else current
    return accepts(exp(proposed - best), exp(current - best), draw)


@attrs.frozen(eq=False)
class HeatBath:
    conditional: Conditional
    choices: Sequence[int]

    @property
    def kinds(self) -> Array:
        return self.conditional.kinds

    def reads(self, degree: float, values: int) -> float:
        return degree + 1 if isinstance(self.conditional, TwoValued) else values * (degree + 4)

    def update(self, site: Site, draw: Draw) -> int:
        logs = site.blank_weights()
        for position in range(len(logs)):
            logs[position] = self.conditional.log_weight(site, position)
        drawn = by_log_weights(logs, draw)
        return self.choices[drawn] if drawn >= 0 else site.value


@attrs.frozen(eq=False)
class SiteMetropolis(HeatBath):
    """Proposes any value, or if it `flips`, any other than the present one."""

    positions: list[int]
    flips: bool

    def reads(self, degree: float, values: int) -> float:
        return super().reads(degree, 2)

    def update(self, site: Site, draw: Draw) -> int:
        here, count = self.positions[site.value - self.choices[0]], len(self.choices)
        if not self.flips:
            there = draw.integer(count)
        else:
            there = 1 - here if count == 2 else (here + 1 + draw.integer(count - 1)) % count
        proposed = self.conditional.log_weight(site, there)
        if there != here and accepts_logs(proposed, self.conditional.log_weight(site, here), draw):
            return self.choices[there]
        return site.value


@attrs.frozen(eq=False)
class AlikeHeatBath:
    """Each neighbour multiplies its own value's weight by `gain`.

    Past `safe_degree` that might leave the floats, so the weights are read from `decay`, by how many
    neighbours each value is behind the best.
    """

    kinds: Array
    gain: Number
    powers: list[Number]
    safe_degree: int
    sign: int
    decay: list[Number]

    def reads(self, degree: float, values: int) -> float:
        return degree + values

    def update(self, site: Site, draw: Draw) -> int:
        weights = site.blank_weights()
        if len(site.around) < len(self.powers) and len(weights) <= _MOST_PACKED:
            # Four bits a value. In memory, each count would have to wait for the one before it.
            counts = 0
            for value in site.around:
                counts += 1 << 4 * int(value)
            for value in range(len(weights)):
                weights[value] = self.powers[counts & 15]
                counts >>= 4
            return draw.weighted(weights)
        if len(site.around) <= self.safe_degree:
            for value in range(len(weights)):
                weights[value] = 1
            for value in site.around:
                weights[value] *= self.gain
            return draw.weighted(weights)
        for value in site.around:
            weights[value] += self.sign
        best = max(weights)
        for value in range(len(weights)):
            weights[value] = self.decay[int(best - weights[value])]
        return draw.weighted(weights)


@attrs.frozen(eq=False)
class UnlikeHeatBath:
    """Where neighbours must differ and nothing else counts, any free value is as good."""

    kinds: Array
    width: int

    def reads(self, degree: float, values: int) -> float:
        return degree + values

    def update(self, site: Site, draw: Draw) -> int:
        free, count = site.blank_weights(), self.width
        if self.width <= _MOST_PACKED:
            taken = 0
            for value in site.around:
                taken |= 1 << int(value)
            for value in range(self.width):
                free[value] = 1 - (taken & 1)
                count -= taken & 1
                taken >>= 1
        else:
            for value in range(self.width):
                free[value] = 1
            for value in site.around:
                count -= int(free[value])
                free[value] = 0
        return draw.weighted(free) if count else site.value


@attrs.frozen(eq=False)
class UnlikeMetropolis(UnlikeHeatBath):
    def reads(self, degree: float, values: int) -> float:
        return degree

    def update(self, site: Site, draw: Draw) -> int:
        proposed = draw.integer(self.width)
        return site.value if proposed in site.around else proposed


def derive_update(target: Target, *, metropolis: bool, flips: bool) -> SiteUpdate:
    values, graph = target.values, target.graph
    flips = flips and len(values) > 1
    if isinstance(target, Pairwise) and target.alike is not None:
        kinds = np.zeros(graph.n, np.int8)
        if target.is_soft and not metropolis:
            return _alike_heat_bath(kinds, target.alike, graph.max_degree)
        if not target.is_soft and not (metropolis and flips):
            return (UnlikeMetropolis if metropolis else UnlikeHeatBath)(kinds, len(values))
    if metropolis:
        return SiteMetropolis(conditional_of(target), values, positions_of(values), flips)
    return HeatBath(conditional_of(target), values)


def _alike_heat_bath(kinds: Array, gain: Number, most_degree: int) -> AlikeHeatBath:
    strength = Logarithm.of(gain)
    sign = -1 if float(strength) < 0 else 1
    safe = min(16, int(_MOST_LOG_WEIGHT / (abs(float(strength)) + 1)))
    decay = [
        exp(strength * (-sign * k)) for k in range(most_degree + 1 if most_degree > safe else 1)
    ]
    powers = [exp(strength * k) for k in range(1 + min(safe, most_degree, _MOST_PACKED))]
    return AlikeHeatBath(kinds, gain, powers, safe, sign, decay)
